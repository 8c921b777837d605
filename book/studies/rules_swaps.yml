# The causal test, with rule readers that are trained as in rules_agreement.yml.
format: 1
notebook: train
parameters: {train: agreement/context-proof/III, split: lexical, folds: 5, limit: 2573, test_limit: 500, system: rule-reader, pooling: tokens, layer: 8, epochs: 6, warmup: 0.05, swaps: 40}
grid:
  - {seed: [0, 1, 2]}
