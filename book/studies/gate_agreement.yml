# Which setting lets the trial on agreement see an effect? Only development scores are read, so the test set is cut to
# one problem. The seed is none of the trial's.
format: 1
notebook: train
parameters: {train: agreement/III, test_limit: 1, precision: bfloat16, seed: 100}
grid:
  - {system: 1x2+5, epochs: 12}
  - {system: 1x2+5, standardise: true, layer: 8, pooling: mean, warmup: 0.05, epochs: 12}
  - {system: 1x2+5, standardise: true, layer: 8, pooling: mean, warmup: 0.05, kl_fade: 2, epochs: 12, recipe: [matched, released]}
  - {system: 1x2+5, standardise: true, layer: 8, pooling: mean, warmup: 0.05, kl_fade: 2, epochs: 24}
  - {system: 7, standardise: true, layer: 8, pooling: mean, warmup: 0.05, kl_fade: 2, epochs: 12}
  # These two are no part of the gate. They ask what the schedule, and the released code's KL weight of 7/768, cost the
  # continuous latent.
  - {system: 7, standardise: true, layer: 8, pooling: mean, warmup: 0.05, epochs: 12}
  - {system: 7, standardise: true, layer: 8, pooling: mean, warmup: 0.05, kl_fade: 2, epochs: 12, kl_weight: 0.009115}
