format: 1
notebook: train
parameters:
  train: agreement/I:30
  encoder: sentence-transformers/all-MiniLM-L6-v2@1110a243fdf4706b3f48f1d95db1a4f5529b4d41
  epochs: 2
grid:
  - {system: 1x2+2, kernel: 24x15, context_rows: 7, standardise: true, shuffle_dimensions: true}
