# The rule reader on context-proof French agreement with new words, beside its encoder controls, and on new rules too.
# Its runs on XLM-R are also tested on three other languages.
format: 1
notebook: train
parameters: {train: agreement/context-proof/III, folds: 5, test_limit: 500, system: rule-reader, pooling: tokens, epochs: 6, warmup: 0.05}
grid:
  - split: lexical
    layer: 8
    test: agreement/context-proof/III,agreement-en/context-proof/III,agreement-it/context-proof/III,agreement-es/context-proof/III
    limit: 2050
    seed: &seeds [0, 1, 2, 3, 4]
  - {split: rules, limit: 2573, layer: 8, seed: *seeds}
  - {split: lexical, limit: 2573, layer: 0, seed: *seeds}
  - {split: lexical, limit: 2573, layer: 8, encoder: "untrained:FacebookAI/xlm-roberta-base", seed: *seeds}
