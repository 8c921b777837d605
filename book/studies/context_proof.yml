# The hardest test: type III, words that training never saw, and candidates that give nothing away.
# There is no patience: here a run can rest at the no-context score for dozens of epochs, and then learn.
format: 1
notebook: train
parameters: {split: lexical, folds: 5, limit: 2573, test_limit: 500}
grid:
  train: [agreement/context-proof/III, spray-load/context-proof/III]
  system: [1x2+5, 7, no-context]
  seed: [0, 1, 2, 3, 4]
