# Why does the matcher beat the paper's solver? Both get the same inputs, seen and new words, and an untrained encoder.
# The other runs on new words are in context_proof.yml, matcher.yml and ablation_agreement.yml, with these schedules.
format: 1
notebook: train
parameters: {train: agreement/context-proof/III, folds: 5, limit: 2573, test_limit: 500}
grid:
  - {split: &both [lexical, random], system: 1x2+5, standardise: true, layer: 8, pooling: mean, seed: &seeds [0, 1, 2]}
  - {split: *both, system: 1x2+5, standardise: true, seed: *seeds}
  - {system: matcher, patience: 15, seed: *seeds}
  - {system: matcher, layer: 8, pooling: mean, patience: 15, seed: *seeds}
  - {system: matcher, layer: 8, pooling: tokens, epochs: 30, patience: 5, seed: *seeds}
  - {encoder: &untrained "untrained:FacebookAI/xlm-roberta-base", split: lexical, system: 1x2+5, standardise: true, layer: 8, pooling: mean, seed: *seeds}
  - {encoder: *untrained, split: lexical, system: matcher, layer: 8, pooling: mean, patience: 15, seed: *seeds}
  - {encoder: *untrained, split: lexical, system: matcher, layer: 8, pooling: tokens, epochs: 30, patience: 5, seed: *seeds}
