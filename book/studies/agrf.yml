# Every system of the paper on the authors' French agreement data, type I (An et al. 2023).
format: 1
notebook: train
parameters: {train: agrf/I, patience: 15}
grid:
  - {system: [1x2+5, 7, 5, ffnn, no-context, 1x2, 9, 2x2+5], seed: [0, 1, 2, 3, 4]}
  - {system: [1x2+5, 7], split: lexical, folds: 8, fold: [0, 1, 2, 3, 4, 5, 6, 7]}
