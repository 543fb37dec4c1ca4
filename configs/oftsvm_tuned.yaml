title: The OFTSVM comparison with every method tuned alike
paper: >-
  Ren Jianhua, Liu Xiaoshuai, Meng Xiangfu, Wang Wei (2016). Research on optional membership-based fuzzy
  twin support vector machine. doi:10.3969/j.issn.1000-386x.2016.02.033
readings:
  - >-
    This is not the paper's protocol. Its fixed ridges of 40 and 75 swamp so few training rows, so here one
    grid chooses each method's penalty, ridge, width and distance rule, on inner folds of the training rows.
  - The two planes share their penalty and their ridge. TWSVM keeps its ridge of 1e-4, or it would be TBSVM.
  - The 500 points are two unit Gaussians centred at ±(1.25, 1.25), with a tenth of the labels flipped.
  - Only sonar and pima are named in the paper's text; the other four UCI sets are our choice.
  - The paper trains on the first 10% of rows, which in sonar are all one class. A stratified 10% is drawn ten times.
  - Features are standardised.

datasets: [gaussians, sonar, pima, heart-statlog, ionosphere, australian, german-numeric]
optimizer: grid
space:
  c1: &penalty {low: 2^-8, high: 2^8, scale: log, steps: 9}
  c2: {same_as: c1}
  c3: {low: 2^-8, high: 2^8, scale: log, steps: 5}
  c4: {same_as: c3}
  sigma: &width {low: 2^-1, high: 2^5, scale: log, steps: 7}
  rule: &rules [raw, norm, kernel]
methods:
  OFTSVM:
    classifier: {name: oftsvm, theta: 0.41}
  SVM:
    classifier: svm
    space: {c: *penalty, sigma: *width}
  TWSVM:
    classifier: twsvm
    space: {c1: *penalty, c2: {same_as: c1}, sigma: *width, rule: *rules}
  TBSVM:
    classifier: tbsvm
  HFTSVM:
    classifier: hftsvm

protocol: {split: holdout, train_fraction: 0.1, repeats: 10, tuning: nested, inner_folds: 5, duplicates: split}
preprocess: {scale: standard}

claims:
  - {method: OFTSVM, beats: [SVM, TWSVM, TBSVM, HFTSVM], text: OFTSVM is the most accurate of the five}
  - {method: OFTSVM, beats: TWSVM, datasets: [gaussians], by: 5, text: OFTSVM leads TWSVM by 5 points on the synthetic set}
  - {method: OFTSVM, beats: TBSVM, datasets: [gaussians], by: 3, text: OFTSVM leads TBSVM by 3 points on the synthetic set}
  - {method: OFTSVM, beats: HFTSVM, datasets: [gaussians], by: 1, text: OFTSVM leads HFTSVM by 1 point on the synthetic set}
  - {method: OFTSVM, beats: TWSVM, datasets: [sonar], by: 3, text: OFTSVM leads TWSVM by 3 points on sonar}
  - {method: OFTSVM, beats: HFTSVM, datasets: [sonar], level: true, text: OFTSVM and HFTSVM are level on sonar}
  - {method: OFTSVM, beats: TWSVM, datasets: [pima], by: 5, text: OFTSVM leads TWSVM by 5 points on pima}
  - {method: OFTSVM, beats: HFTSVM, datasets: [pima], by: 3, text: OFTSVM leads HFTSVM by 3 points on pima}
  - method: OFTSVM
    beats: [SVM, TWSVM, TBSVM, HFTSVM]
    datasets: [pima, australian, german-numeric]
    text: OFTSVM is the most accurate on the larger sets

quick:
  budget: 48
  protocol.repeats: 2
