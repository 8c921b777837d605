# The authors' spray/load data (Samo et al. 2023): trained on type I, tested on the release's test set.
format: 1
notebook: train
parameters: {limit: 2073, patience: 15}
grid:
  - train: sle/ALT-ATL/I
    test: sle/ALT-ATL/test
    system: &systems [1x2+5, 7, 5, ffnn, no-context]
    seed: &seeds [0, 1, 2, 3, 4]
  - {train: sle/ATL-ALT/I, test: sle/ATL-ALT/test, system: *systems, seed: *seeds}
