# The same ablations where training is on type I and the test is not.
format: 1
notebook: train
parameters: {system: matcher, train: sle/ALT-ATL/I, test: sle/ALT-ATL/test, limit: 2073, recombine_dev: true}
grid:
  - {pooling: tokens, layer: 0, epochs: 30, patience: 5, seed: &seeds [0, 1, 2, 3, 4]}
  - {pooling: tokens, layer: 8, candidate_weight: 0, epochs: 30, patience: 5, seed: *seeds}
  - {pooling: mean, layer: 8, candidate_weight: [1, 0], patience: 15, seed: *seeds}
  - {pooling: cls, patience: 15, seed: *seeds}
