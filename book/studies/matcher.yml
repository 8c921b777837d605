# blmlib's own solver and its no-context twin, in one configuration, on the three kinds of task that have a target.
format: 1
notebook: train
parameters: {pooling: tokens, layer: 8, epochs: 30, patience: 5}
grid:
  - train: [agreement/context-proof/III, spray-load/context-proof/III]
    split: lexical
    folds: 5
    limit: 2573
    test_limit: 500
    system: &systems [matcher, matcher-no-context]
    seed: &seeds [0, 1, 2, 3, 4]
  - {train: agrf/I, split: lexical, folds: 8, system: *systems, fold: [0, 1, 2, 3, 4, 5, 6, 7]}
  - {train: sle/ALT-ATL/I, test: sle/ALT-ATL/test, limit: 2073, recombine_dev: true, system: *systems, seed: *seeds}
  - {train: sle/ATL-ALT/I, test: sle/ATL-ALT/test, limit: 2073, recombine_dev: true, system: *systems, seed: *seeds}
