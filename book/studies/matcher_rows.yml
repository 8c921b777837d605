# The matcher on one context row. Every row is tried once, and the best on development data gets the other runs.
format: 1
notebook: train
parameters: {system: matcher, pooling: tokens, layer: 8, epochs: 30, patience: 5}
grid:
  - train: [agreement/context-proof/III, spray-load/context-proof/III]
    split: lexical
    folds: 5
    limit: 2573
    test_limit: 500
    context_rows: &rows [1, 2, 3, 4, 5, 6, 7]
  - {train: agrf/I, split: lexical, folds: 8, context_rows: *rows}
  - {train: sle/ALT-ATL/I, test: sle/ALT-ATL/test, limit: 2073, recombine_dev: true, context_rows: *rows}
  - {train: sle/ATL-ALT/I, test: sle/ATL-ALT/test, limit: 2073, recombine_dev: true, context_rows: *rows}
  - train: agreement/context-proof/III
    split: lexical
    folds: 5
    limit: 2573
    test_limit: 500
    context_rows: 7
    seed: &others [1, 2, 3, 4]
  - {train: spray-load/context-proof/III, split: lexical, folds: 5, limit: 2573, test_limit: 500, context_rows: 1, seed: *others}
  - {train: agrf/I, split: lexical, folds: 8, context_rows: 7, fold: [1, 2, 3, 4, 5, 6, 7]}
  - {train: sle/ALT-ATL/I, test: sle/ALT-ATL/test, limit: 2073, recombine_dev: true, context_rows: 1, seed: *others}
  - {train: sle/ATL-ALT/I, test: sle/ATL-ALT/test, limit: 2073, recombine_dev: true, context_rows: 1, seed: *others}
