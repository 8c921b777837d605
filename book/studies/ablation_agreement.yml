# The matcher with one thing taken away. On sentence vectors it learns slowly, so it gets the longer schedule there.
format: 1
notebook: train
parameters: {system: matcher, train: agreement/context-proof/III, split: lexical, folds: 5, limit: 2573, test_limit: 500}
grid:
  - {pooling: tokens, layer: [0, 12], epochs: 30, patience: 5, seed: &seeds [0, 1, 2, 3, 4]}
  - {pooling: tokens, layer: 8, candidate_weight: 0, epochs: 30, patience: 5, seed: *seeds}
  - {pooling: mean, layer: 8, patience: 15, seed: *seeds}
  - {pooling: cls, patience: 15, seed: *seeds}
