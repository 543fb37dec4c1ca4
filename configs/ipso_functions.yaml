title: IPSO, PSO and GSA on four test functions
paper: >-
  Gu Jifeng, Wang Bei (East China University of Science and Technology), on twin support vector machines
  tuned by an improved particle swarm algorithm
readings:
  - Each run has 10 dimensions, 30 particles and 500 iterations, and there are 30 runs.
  - Velocities are limited to a tenth of the range, and each function's optimum lies off centre.
  - The paper's "GSA" has crossover and mutation rates, as a genetic algorithm does, so both GSA and GA run.
  - Two more columns each switch off one of IPSO's changes to PSO.
  - Early convergence is judged at a tenth of the search.

functions: {names: [ackley, griewank, rosenbrock, sphere], dimensions: 10}
optimizer: {population: 30, iterations: 500}
methods:
  IPSO:
    optimizer: &ipso {name: ipso, eta1: 2, eta2: 2, max_velocity: 0.1}
  PSO:
    optimizer: {name: pso, inertia: 0.8, eta1: 2, eta2: 2, max_velocity: 0.1}
  GSA:
    optimizer: {name: gsa, g0: 0.5, decay: 20}
  GA:
    optimizer: {name: ga, crossover: 0.65, mutation: 0.06}
  IPSO-no-feedback:
    optimizer: {<<: *ipso, feedback: false}
  IPSO-no-perturbation:
    optimizer: {<<: *ipso, perturbation: false, inertia: 0.8}

protocol: {repeats: 30}

claims:
  - {method: IPSO, beats: [PSO, GSA, GA], on: each, after: 0.1, text: IPSO converges fastest early on all four functions}
  - {method: IPSO, beats: [PSO, GSA, GA], on: each, text: IPSO ends lowest on all four functions}

quick:
  optimizer.iterations: 100
  protocol.repeats: 5
