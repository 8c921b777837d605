# Does embedding in bfloat16 change F1? The test words are unseen, since with seen words F1 is at its ceiling.
format: 1
notebook: train
parameters: {train: agrf/I, system: 1x2+5, patience: 15, split: lexical, folds: 8}
grid:
  precision: [float32, bfloat16]
  fold: [0, 1, 2, 3, 4, 5, 6, 7]
