title: Every classifier, with its default search, under nested cross-validation
readings:
  - Every method has the same folds, the rbf kernel, its own default space and the sweep optimizer.
  - The default spaces were designed on sonar, haberman, heart-c, wpbc, votes, ionosphere and liver.

datasets: [sonar, haberman, heart-c, wpbc, votes, ionosphere, liver, australian, breast, breast-w,
           hepatitis, pima, spect, wdbc, iris, wine, new-thyroid]
methods:
  TWSVM: {classifier: twsvm}
  TBSVM: {classifier: tbsvm}
  PinTSVM: {classifier: pintsvm}
  WLTSVM: {classifier: wltsvm}
  HFTSVM: {classifier: hftsvm}
  OFTSVM: {classifier: oftsvm}
  IFTSVM: {classifier: iftsvm}
  LSTSVM: {classifier: lstsvm}
  RELSTSVM: {classifier: relstsvm}
  FLSTSVM: {classifier: flstsvm}
  LSLMTSVM: {classifier: lslmtsvm}
  PTSVM: {classifier: ptsvm}
  LSPTSVM: {classifier: lsptsvm}
  GEPSVM: {classifier: gepsvm}
  SVM: {classifier: svm}
protocol: {folds: 10, tuning: nested, inner_folds: 5}

quick:
  budget: 16
  protocol.folds: 2
