# Multilingual BERT stands in for the paper's second encoder, Electra.
format: 1
notebook: train
parameters: {encoder: google-bert/bert-base-multilingual-cased, patience: 15}
grid:
  - {train: agrf/I, system: &systems [1x2+5, 7], seed: &seeds [0, 1, 2, 3, 4]}
  - {train: sle/ALT-ATL/I, test: sle/ALT-ATL/test, limit: 2073, system: *systems, seed: *seeds}
