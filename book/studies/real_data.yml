# The paper's joint system on the authors' French agreement data, type I (An et al. 2023).
format: 1
notebook: train
parameters: {system: 1x2+5, epochs: 120}
grid:
  - {train: agrf/I, seed: [0, 1, 2]}
  - {train: agrf/I, split: lexical, folds: 8, fold: [0, 1, 2, 3, 4, 5, 6, 7]}
  - {train: agrf/I, encoder: sentence-transformers/all-MiniLM-L6-v2, seed: [0, 1, 2]}
  - {train: agreement/I, test: agrf/I, seed: [0, 1, 2]}
