# NOT RUN, and it needs a GPU. Fifty Pareto probes of each kind, on the models of pretraining_as_published.not-run.yml.
format: 1
notebook: word_probe
parameters:
  train: ud_ewt/en_ewt-ud-train.conllu
  dev: ud_ewt/en_ewt-ud-dev.conllu
  test: ud_ewt/en_ewt-ud-test.conllu
  configurations: 50
  epochs: 20
grid:
  task: [pos, arcs, parsing]
  probe: [mlp, linear]
  encoder: [
    runs/base/natural-seed0, runs/base/natural-seed1, runs/base/natural-seed2,
    runs/base/shuffle-4-seed0, runs/base/shuffle-4-seed1, runs/base/shuffle-4-seed2,
    runs/base/shuffle-3-seed0, runs/base/shuffle-3-seed1, runs/base/shuffle-3-seed2,
    runs/base/shuffle-2-seed0, runs/base/shuffle-2-seed1, runs/base/shuffle-2-seed2,
    runs/base/shuffle-1-seed0, runs/base/shuffle-1-seed1, runs/base/shuffle-1-seed2,
    runs/base/frequency-seed0, runs/base/frequency-seed1, runs/base/frequency-seed2,
  ]
