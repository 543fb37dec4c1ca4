title: Linear FLSTSVM on the XOR sets
paper: >-
  Zhang Meng, Chen Sugen (Anqing Normal University), on Fisher-regularised least squares twin support
  vector machines
readings:
  - XOR is two crossing lines with noise. Complex XOR has unequal slopes, more noise and some outliers.
  - >-
    The paper's points are not published, and where the lines cross decides the result. A squared loss pushes
    a plane away from the other class's mean, so it has nothing to go on if that mean lies on the plane's own
    line. In xor and complex-xor the lines cross a quarter of the way along; the centred sets show the failure.
  - Parameters are chosen once, on the folds of the first repeat, and scored again on the other nine.
  - The second plane takes the first plane's penalties. Features are scaled to [0, 1].
  - Distances to planes are divided by the norm of w, except in LSLMTSVM, which that would make the same as LSTSVM.
  - LSLMTSVM holds lambda4 at 1. It is a reconstruction, so little follows from comparing with it.
  - The paper solves its QPs by SOR. Ours use the exact default solver, which bears on the claims about time.

datasets: [xor, complex-xor, xor-centred, complex-xor-centred]
classifier: {kernel: linear}
optimizer: grid
methods:
  FLSTSVM:
    classifier: {name: flstsvm, rule: norm}
    space:
      c1: &powers {low: 2^-8, high: 2^8, scale: log, steps: 17}
      c2: *powers
      c3: *powers
      c4: {same_as: c1}
      c5: {same_as: c2}
      c6: {same_as: c3}
  TWSVM:
    classifier: {name: twsvm, rule: norm}
    space: &one_penalty
      c1: *powers
      c2: {same_as: c1}
  LSTSVM:
    classifier: {name: lstsvm, rule: norm}
    space: *one_penalty
  PTSVM:
    classifier: ptsvm
    space: &penalty_and_ridge
      <<: *one_penalty
      c3: *powers
      c4: {same_as: c3}
  LSPTSVM:
    classifier: lsptsvm
    space: *penalty_and_ridge
  LSLMTSVM:
    classifier: {name: lslmtsvm, rule: raw, lambda4: 1}
    space:
      <<: *penalty_and_ridge
      lambda1: *powers
      lambda2: *powers
      lambda3: {same_as: lambda1}

protocol: {split: cv, folds: 10, repeats: 10, tuning: same-folds, duplicates: split}
metrics: [accuracy, fit_seconds]
surfaces: true

claims:
  - method: FLSTSVM
    beats: [TWSVM, LSTSVM, PTSVM, LSPTSVM, LSLMTSVM]
    datasets: [xor, complex-xor]
    on: each
    text: FLSTSVM is the most accurate on both XOR sets

quick:
  budget: 256
  protocol.repeats: 2
