title: TWSVM's defaults on data that played no part in their design
readings:
  - SVC is scikit-learn's, fitted afresh for each point and inner fold of an 8 × 8 grid, as GridSearchCV does.

datasets: [australian, breast, breast-w, german-numeric, hepatitis, pima, spect, wdbc, iris, wine,
           new-thyroid, glass, vehicle]
methods:
  TWSVM: {classifier: twsvm}
  TWSVM with afsa: {classifier: twsvm, optimizer: afsa}
  SVM: {classifier: svm}
  SVC on a grid:
    classifier: "sklearn.svm:SVC"
    optimizer: grid
    space:
      C: {low: 2^-3, high: 2^11, scale: log, steps: 8}
      gamma: {low: 2^-11, high: 2^3, scale: log, steps: 8}
protocol: {folds: 10, tuning: nested, inner_folds: 5}

quick:
  budget: 16
  protocol.folds: 2
