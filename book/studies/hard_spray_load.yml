# The matcher beside its encoder controls, on the harder spray/load set with new verbs.
# Every row is tried once, and the best on development data gets the other seeds.
format: 1
notebook: train
parameters: {train: spray-load-hard/III, split: lexical, folds: 5, limit: 2500, pooling: tokens, precision: bfloat16, epochs: 30, patience: 8}
grid:
  - {system: matcher, layer: 8, seed: &seeds [0, 1, 2]}
  - {system: matcher, layer: 8, encoder: "untrained:FacebookAI/xlm-roberta-base", seed: *seeds}
  - {system: matcher, layer: 0, seed: *seeds}
  - {system: matcher-no-context, layer: 8, seed: *seeds}
  - {system: matcher, layer: 8, context_rows: [1, 2, 3, 4, 5, 6, 7]}
  - {system: matcher, layer: 8, context_rows: 7, seed: [1, 2]}
