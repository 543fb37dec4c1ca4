# tpe and cmaes need the optuna extra.
title: Every optimizer at one budget, tuning TWSVM under nested cross-validation
readings:
  - Every optimizer has its default settings, TWSVM's default space and a budget of 200 points.
  - The budget thins the lattices of sweep and grid, although most of their points cost little.
  - Each of the three repeats has its own folds and its own seed for the searches.

datasets: [sonar, haberman, heart-c, wpbc, votes, ionosphere, liver, breast, hepatitis, spect]
classifier: twsvm
budget: 200
methods:
  sweep: {optimizer: sweep}
  grid: {optimizer: grid}
  random: {optimizer: random}
  afsa: {optimizer: afsa}
  pso: {optimizer: pso}
  ipso: {optimizer: ipso}
  qpso: {optimizer: qpso}
  gsa: {optimizer: gsa}
  ga: {optimizer: ga}
  de: {optimizer: de}
  sa: {optimizer: sa}
  abc: {optimizer: abc}
  bbabc: {optimizer: bbabc}
  tpe: {optimizer: tpe}
  cmaes: {optimizer: cmaes}
protocol: {folds: 5, repeats: 3, tuning: nested, inner_folds: 5}

quick:
  budget: 16
  protocol.repeats: 1
