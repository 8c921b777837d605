# What the scores on the authors' agreement data depend on: the recipe, the 32x24 layout, and the context's rows.
format: 1
notebook: train
parameters: {train: agrf/I}
grid:
  - {system: [1x2+5, 7], recipe: [released, paper], patience: 15, seed: [0, 1, 2, 3, 4]}
  - {shuffle_dimensions: true, patience: 15, seed: [0, 1, 2, 3, 4]}
  - {context_rows: [1, 2, 3, 4, 5, 6, 7], patience: 15}
  # Row 6 did best on the development problems.
  - {context_rows: 6, patience: 15, seed: [1, 2, 3, 4]}
  # Two systems stop early at a low score. These run all 120 epochs, to see whether that was a plateau.
  - {recipe: paper}
  - {system: 1x2}
