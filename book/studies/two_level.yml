# The authors' later two-level system on the rule reader's problems and layer. It takes one vector a sentence.
format: 1
notebook: train
parameters: {train: agreement/context-proof/III, split: lexical, folds: 5, limit: 2573, test_limit: 500, layer: 8, pooling: mean, standardise: true, epochs: 60}
grid:
  - {system: two-level, seed: [0, 1, 2]}
