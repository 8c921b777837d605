# The lower level of the two-level system alone, on the authors' sentences in four languages: find the same chunks.
# In the random split, as in the authors', the test has the sentences of the training.
format: 1
notebook: train
parameters: {folds: 4, standardise: true, epochs: 30}
grid:
  - {system: sentence-vae, pooling: mean, layer: 8, train: &all [chunks/EN, chunks/FR, chunks/IT, chunks/RO], split: lexical, fold: &folds [0, 1, 2, 3]}
  - {system: sentence-vae, pooling: mean, layer: 8, train: *all, split: random}
  - {system: sentence-vae, pooling: mean, layer: 0, train: chunks/FR, split: lexical, fold: *folds}
  - {system: sentence-vae, pooling: mean, layer: 8, train: chunks/FR, split: lexical, fold: *folds, encoder: "untrained:FacebookAI/xlm-roberta-base"}
  - {system: matcher, pooling: tokens, layer: 8, patience: 3, train: chunks/FR, split: lexical, fold: *folds}
  - {system: matcher, pooling: mean, layer: 8, train: chunks/FR, split: lexical, fold: *folds}
