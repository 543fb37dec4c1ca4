title: IPSO-TWSVM on five UCI datasets
paper: >-
  Gu Jifeng, Wang Bei (East China University of Science and Technology), on twin support vector machines
  tuned by an improved particle swarm algorithm
readings:
  - Rows are split 70/30, stratified, five times, and scaled to [0, 1].
  - Each search has 10 particles and 50 iterations, over log ranges from 2^-8 to 2^8. Velocities are limited to a tenth.
  - new-thyroid is normal against the rest.
  - >-
    The paper's wine set is from Kaggle. In its place stand 1,000 rows of winequality-white, grades 8 and 9
    against the rest, so the published figure is shown and not judged.
  - The paper's "GSA" has crossover and mutation rates, as a genetic algorithm does, so both GSA and GA run.
  - Tuning on training accuracy overfits, so the accuracy claim is judged on the training and on the test rows.
  - >-
    All four searches start from the same ten random points. A narrow kernel fits every training row, so one of
    those points already scores 100%, no later one can beat it, and the four return the same model.

datasets:
  - sonar
  - breast-w
  - ionosphere
  - {use: new-thyroid, positive: [2, 3]}
  - {use: winequality-white, positive: [8, 9], sample: 1000}
classifier: {name: twsvm, kernel: rbf, rule: raw}
space:
  c1: &powers {low: 2^-8, high: 2^8, scale: log}
  c2: *powers
  gamma: *powers
optimizer: {population: 10, iterations: 50}
methods:
  IPSO-TWSVM:
    optimizer: {name: ipso, eta1: 2, eta2: 2, max_velocity: 0.1}
  PSO-TWSVM:
    optimizer: {name: pso, inertia: 0.8, eta1: 2, eta2: 2, max_velocity: 0.1}
  GSA-TWSVM:
    optimizer: {name: gsa, g0: 0.5, decay: 20}
  GA-TWSVM:
    optimizer: {name: ga, crossover: 0.65, mutation: 0.06}

protocol: {split: holdout, train_fraction: 0.7, repeats: 5, tuning: train, duplicates: split}
metrics: [accuracy, train_accuracy, time_to_score]
reach: 0.9

published: ipso
check: {unchecked: true}
claims:
  - method: IPSO-TWSVM
    beats: &others [PSO-TWSVM, GSA-TWSVM, GA-TWSVM]
    metric: train_accuracy
    text: IPSO is the most accurate (training rows)
  - {method: IPSO-TWSVM, beats: *others, metric: accuracy, text: IPSO is the most accurate (test rows)}
  - {method: IPSO-TWSVM, beats: *others, metric: time_to_score, text: IPSO is the first to reach 90%}

quick:
  optimizer.iterations: 3
  protocol.repeats: 2
