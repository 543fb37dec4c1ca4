title: OFTSVM on noisy points in the plane
paper: >-
  Ren Jianhua, Liu Xiaoshuai, Meng Xiangfu, Wang Wei (2016). Research on optional membership-based fuzzy
  twin support vector machine. doi:10.3969/j.issn.1000-386x.2016.02.033
readings:
  - The 500 points are two unit Gaussians centred at ±(1.25, 1.25), with a tenth of the labels flipped.
  - The parameters are those that the paper states for its UCI sets.
  - The paper trains on the first 10% of rows, which in sonar are all one class. A stratified 10% is drawn ten times.
  - Features are standardised.
  - SVM takes the first penalty, C = 50, and TWSVM the first two.
  - oftsvm_tuned repeats the comparison with every method tuned.

datasets: [gaussians]
classifier: {kernel: rbf, sigma: 5}
optimizer: none
methods:
  OFTSVM:
    classifier: {name: oftsvm, c1: 50, c2: 80, c3: 40, c4: 75, theta: 0.41, rule: kernel}
  SVM:
    classifier: {name: svm, c: 50}
  TWSVM:
    classifier: {name: twsvm, c1: 50, c2: 80, rule: kernel}
  TBSVM:
    classifier: {name: tbsvm, c1: 50, c2: 80, c3: 40, c4: 75, rule: kernel}
  HFTSVM:
    classifier: {name: hftsvm, c1: 50, c2: 80, c3: 40, c4: 75, rule: kernel}

protocol: {split: holdout, train_fraction: 0.1, repeats: 10, duplicates: split}
preprocess: {scale: standard}
metrics: [accuracy, fit_seconds, ties]
surfaces: true

claims:
  - {method: OFTSVM, beats: [SVM, TWSVM, TBSVM, HFTSVM], text: OFTSVM is the most accurate of the five}
  - {method: OFTSVM, beats: TWSVM, datasets: [gaussians], by: 5, text: OFTSVM leads TWSVM by 5 points on the synthetic set}
  - {method: OFTSVM, beats: TBSVM, datasets: [gaussians], by: 3, text: OFTSVM leads TBSVM by 3 points on the synthetic set}
  - {method: OFTSVM, beats: HFTSVM, datasets: [gaussians], by: 1, text: OFTSVM leads HFTSVM by 1 point on the synthetic set}
  - {method: OFTSVM, beats: HFTSVM, metric: seconds, text: OFTSVM is faster than HFTSVM}
  - {method: OFTSVM, beats: SVM, metric: seconds, text: OFTSVM is far faster than SVM}

quick:
  protocol.repeats: 3
