# The matcher with one thing taken away. On sentence vectors it learns slowly, and gets the paper's systems' schedule.
format: 1
notebook: train
parameters: {system: matcher}
grid:
  - &agreement
    train: agreement/context-proof/III
    split: lexical
    folds: 5
    limit: 2573
    test_limit: 500
    seed: [0, 1, 2, 3, 4]
    <<: &tokens {pooling: tokens, layer: 8, epochs: 30, patience: 5}
    layer: [0, 12]
