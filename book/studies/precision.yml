# The runs of agrf.yml on unseen words, with the embedding in bfloat16.
# With seen words, F1 is too near 1 to show a change.
format: 1
notebook: train
parameters: {train: agrf/I, patience: 15, split: lexical, folds: 8, precision: bfloat16}
grid:
  fold: [0, 1, 2, 3, 4, 5, 6, 7]
