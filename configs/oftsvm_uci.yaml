title: OFTSVM on six UCI datasets
paper: >-
  Ren Jianhua, Liu Xiaoshuai, Meng Xiangfu, Wang Wei (2016). Research on optional membership-based fuzzy
  twin support vector machine. doi:10.3969/j.issn.1000-386x.2016.02.033
readings:
  - Only sonar and pima are named in the paper's text; the other four UCI sets are our choice.
  - The paper trains on the first 10% of rows, which in sonar are all one class. A stratified 10% is drawn ten times.
  - Features are standardised.
  - SVM takes the first penalty, C = 50, and TWSVM the first two.
  - oftsvm_tuned repeats the comparison with every method tuned.

datasets: [sonar, pima, heart-statlog, ionosphere, australian, german-numeric]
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

claims:
  - {method: OFTSVM, beats: [SVM, TWSVM, TBSVM, HFTSVM], text: OFTSVM is the most accurate of the five}
  - {method: OFTSVM, beats: TWSVM, datasets: [sonar], by: 3, text: OFTSVM leads TWSVM by 3 points on sonar}
  - {method: OFTSVM, beats: HFTSVM, datasets: [sonar], level: true, text: OFTSVM and HFTSVM are level on sonar}
  - {method: OFTSVM, beats: TWSVM, datasets: [pima], by: 5, text: OFTSVM leads TWSVM by 5 points on pima}
  - {method: OFTSVM, beats: HFTSVM, datasets: [pima], by: 3, text: OFTSVM leads HFTSVM by 3 points on pima}
  - method: OFTSVM
    beats: [SVM, TWSVM, TBSVM, HFTSVM]
    datasets: [pima, australian, german-numeric]
    text: OFTSVM is the most accurate on the larger sets
  - {method: OFTSVM, beats: HFTSVM, metric: seconds, datasets: [pima], text: OFTSVM is faster than HFTSVM on pima}
  - method: OFTSVM
    beats: HFTSVM
    metric: seconds
    datasets: [sonar]
    level: true
    text: OFTSVM and HFTSVM take the same time on sonar
  - method: TWSVM
    beats: OFTSVM
    metric: seconds
    datasets: [sonar, pima]
    on: each
    text: OFTSVM is slower than TWSVM on sonar and pima

quick:
  protocol.repeats: 3
