# The paper's comparison at the paper's size, on generated agreement, with the setting that passed gate_agreement.yml.
# Type I has a sixteenth of the problems, and so gets the paper's 120 epochs, with the KL schedule stretched alike.
format: 1
notebook: train
parameters:
  test: agreement/III
  test_limit: 3000
  precision: bfloat16
  layer: 8
  pooling: mean
  standardise: true
  warmup: 0.05
grid:
  - {train: agreement/III, epochs: 12, kl_fade: 2, recipe: &recipes [matched, released], system: &latents [1x2+5, 7], seed: [0, 1, 2, 3, 4]}
  - {train: agreement/I, epochs: 120, kl_fade: 20, recipe: *recipes, system: *latents, seed: &seeds [0, 1, 2]}
  - {train: agreement/II, epochs: 12, kl_fade: 2, recipe: *recipes, system: *latents, seed: *seeds}
  - {train: agreement/III, epochs: 12, kl_fade: 2, system: [5, ffnn], seed: *seeds}
