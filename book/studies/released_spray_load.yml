# The recipe of the authors' code on all of their type I spray/load data, with the paper's input and no KL schedule.
format: 1
notebook: train
parameters:
  train: sle/ALT-ATL/I
  test: sle/ALT-ATL/test
  encoder: answerdotai/ModernBERT-base
  precision: bfloat16
  recipe: released
  patience: 15
grid:
  system: [1x2+5, 7]
  seed: [0, 1, 2, 3, 4]
