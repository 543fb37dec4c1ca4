title: BBABC-SVM on white wine quality, the first 3/5 of the rows training
paper: >-
  Li Jilin, Xie Linquan (2017, Jiangxi University of Science and Technology), on support vector machines
  tuned by an improved artificial bee colony algorithm
readings:
  - C is searched from 2^-3 to 2^7 and sigma from 2^-5 to 2^3, both on log scales.
  - Random search gets the 7,525 fits that a colony spends before any scouts.
  - Convergence is judged at a tenth of the search.
  - None of the paper's figures is legible in our copy, so only its claims are judged.

datasets: [winequality-white]
classifier: {name: svm, kernel: rbf, break_ties: false}  # a tied vote goes to the first class, as in libsvm
space:
  c: {low: 2^-3, high: 2^7, scale: log}
  sigma: {low: 2^-5, high: 2^3, scale: log}
methods:
  BBABC-SVM:
    optimizer: {name: bbabc, population: 50, limit: 30, iterations: 150}
  ABC-SVM:
    optimizer: {name: abc, population: 50, limit: 30, iterations: 150}
  Random-SVM:
    optimizer: random
    budget: 7525

protocol: {split: holdout, train_fraction: 0.6, shuffle: false, tuning: same-folds, duplicates: split}
preprocess: {scale: minmax}
metrics: [accuracy, support_vectors, predict_seconds]

claims:
  - {method: BBABC-SVM, beats: ABC-SVM, metric: accuracy, text: BBABC is more accurate than ABC}
  - {method: BBABC-SVM, beats: ABC-SVM, metric: support_vectors, text: BBABC's model has fewer support vectors}
  - {method: BBABC-SVM, beats: ABC-SVM, metric: predict_seconds, text: BBABC's model predicts faster}
  - {method: BBABC-SVM, beats: ABC-SVM, metric: accuracy, after: 0.1, text: BBABC converges faster than ABC}

quick:
  budget: 24
  methods.BBABC-SVM.optimizer.population: 8
  methods.ABC-SVM.optimizer.population: 8
  methods.Random-SVM.budget: 24
