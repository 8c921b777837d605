# The paper's comparison at the paper's size, on one spray/load group, with the setting of the trial on agreement.
# No setting passed gate_spray_load.yml, so no cell here can decide a claim, and the two latents have only three seeds.
# Type I is the authors' own. It has a quarter of the problems, and so gets four times the epochs.
format: 1
notebook: train
parameters:
  encoder: answerdotai/ModernBERT-base
  precision: bfloat16
  layer: 15
  pooling: mean
  standardise: true
  warmup: 0.05
grid:
  - {train: &III "spray-load/ALT-ATL/III:16875", folds: 5, test_limit: 3000, epochs: 12, kl_fade: 4, recipe: &recipes [matched, released], system: &latents [1x2+5, 7], seed: &seeds [0, 1, 2]}
  - {train: sle/ALT-ATL/I, test: sle/ALT-ATL/test, epochs: 48, kl_fade: 16, recipe: *recipes, system: *latents, seed: *seeds}
  - {train: "spray-load/ALT-ATL/II:16875", test: *III, folds: 5, test_limit: 3000, epochs: 12, kl_fade: 4, recipe: *recipes, system: *latents, seed: *seeds}
  - {train: *III, folds: 5, test_limit: 3000, epochs: 12, kl_fade: 4, system: [5, ffnn]}
