# blmlib's generated sets stand in for the authors' types II and III.
# On the context-proof sets' development curves, 40 was the least patience tried that outlasted every plateau.
format: 1
notebook: train
parameters: {limit: 2073, test_limit: 500, patience: 40}
grid:
  - train: [agreement/I, agreement/III]
    test: agreement/I,agreement/II,agreement/III
    system: &systems [1x2+5, 7]
    seed: &seeds [0, 1, 2, 3, 4]
  - train: [spray-load/ALT-ATL/I, spray-load/ALT-ATL/III]
    test: spray-load/ALT-ATL/I,spray-load/ALT-ATL/II,spray-load/ALT-ATL/III
    system: *systems
    seed: *seeds
  - train: [spray-load/ATL-ALT/I, spray-load/ATL-ALT/III]
    test: spray-load/ATL-ALT/I,spray-load/ATL-ALT/II,spray-load/ATL-ALT/III
    system: *systems
    seed: *seeds
