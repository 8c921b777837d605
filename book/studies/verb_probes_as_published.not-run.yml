# NOT RUN, and it needs a GPU. Every agreement stimulus, on the models of pretraining_as_published.not-run.yml.
format: 1
notebook: verb_probe
grid:
  test: [agreement/linzen, agreement/gulordava, agreement/marvin_linzen]
  encoder: [
    runs/base/natural-seed0, runs/base/natural-seed1, runs/base/natural-seed2,
    runs/base/shuffle-4-seed0, runs/base/shuffle-4-seed1, runs/base/shuffle-4-seed2,
    runs/base/shuffle-3-seed0, runs/base/shuffle-3-seed1, runs/base/shuffle-3-seed2,
    runs/base/shuffle-2-seed0, runs/base/shuffle-2-seed1, runs/base/shuffle-2-seed2,
    runs/base/shuffle-1-seed0, runs/base/shuffle-1-seed1, runs/base/shuffle-1-seed2,
    runs/base/frequency-seed0, runs/base/frequency-seed1, runs/base/frequency-seed2,
  ]
