# Which setting lets the trial on spray/load see an effect? Only development scores are read, so the test set is cut to
# one problem. The seed is none of the trial's. The sizes are the paper's, and the schedule has as many steps as on agreement.
format: 1
notebook: train
parameters:
  train: spray-load/ALT-ATL/III:16875
  folds: 5
  test_limit: 1
  encoder: answerdotai/ModernBERT-base
  precision: bfloat16
  seed: 100
grid:
  - {system: 1x2+5, epochs: 12}
  - {system: 1x2+5, standardise: true, layer: 15, pooling: mean, warmup: 0.05, kl_fade: 4, epochs: 12}
  - {system: 1x2+5, standardise: true, layer: 15, pooling: mean, warmup: 0.05, kl_fade: [1, 6], epochs: 3, recipe: [matched, released]}
  - {system: no-context, layer: 15, pooling: mean, epochs: 12}
