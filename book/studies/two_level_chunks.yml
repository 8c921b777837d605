# The lower level of the two-level system alone, on the authors' sentences in four languages: find the same chunks.
# The random split is the authors' kind, in which the test has the sentences of the training.
format: 1
notebook: train
parameters: {system: sentence-vae, folds: 4, layer: 8, pooling: mean, standardise: true, epochs: 30}
grid:
  - {train: [chunks/EN, chunks/FR, chunks/IT, chunks/RO], split: lexical, fold: &folds [0, 1, 2, 3]}
  - {train: [chunks/EN, chunks/FR, chunks/IT, chunks/RO], split: random, epochs: 100}
  - {train: chunks/FR, split: lexical, fold: *folds, layer: 0}
  - {train: chunks/FR, split: lexical, fold: *folds, encoder: "untrained:FacebookAI/xlm-roberta-base"}
  - {train: chunks/FR, split: lexical, fold: *folds, system: matcher, pooling: tokens, epochs: 10}
