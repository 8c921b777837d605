# What the scores on the authors' agreement data depend on: the recipe, the 32x24 layout, and the context's rows.
format: 1
notebook: train
parameters: {train: agrf/I, patience: 15}
grid:
  - {system: [1x2+5, 7], recipe: [released, paper], seed: [0, 1, 2, 3, 4]}
  - {shuffle_dimensions: true, seed: [0, 1, 2, 3, 4]}
  - {context_rows: [1, 2, 3, 4, 5, 6, 7]}
