# The matcher beside its encoder controls, on the harder agreement set with new words, and then with new rules too.
# Every row is tried once, and the best on development data gets the other seeds.
format: 1
notebook: train
parameters: {train: agreement-hard/III, folds: 5, limit: 2500, pooling: tokens, precision: bfloat16, epochs: 30, patience: 8}
grid:
  - {split: [lexical, rules], system: matcher, layer: 8, seed: &seeds [0, 1, 2]}
  - {split: lexical, system: matcher, layer: 8, encoder: "untrained:FacebookAI/xlm-roberta-base", seed: *seeds}
  - {split: lexical, system: matcher, layer: 0, seed: *seeds}
  - {split: lexical, system: matcher-no-context, layer: 8, seed: *seeds}
  - {split: lexical, system: matcher, layer: 8, context_rows: [1, 2, 3, 4, 5, 6, 7]}
  - {split: lexical, system: matcher, layer: 8, context_rows: 5, seed: [1, 2]}
