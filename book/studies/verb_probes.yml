# At most 2,000 pairs of each set of agreement stimuli, for RoBERTa-base and the models of pretraining.yml.
format: 1
notebook: verb_probe
parameters: {test_limit: 2000}
grid:
  - test: [agreement/linzen, agreement/gulordava]
    encoder: &models [FacebookAI/roberta-base,
      runs/models/natural-seed0, runs/models/natural-seed1, runs/models/natural-seed2,
      runs/models/shuffle-4-seed0, runs/models/shuffle-4-seed1, runs/models/shuffle-4-seed2,
      runs/models/shuffle-3-seed0, runs/models/shuffle-3-seed1, runs/models/shuffle-3-seed2,
      runs/models/shuffle-2-seed0, runs/models/shuffle-2-seed1, runs/models/shuffle-2-seed2,
      runs/models/shuffle-1-seed0, runs/models/shuffle-1-seed1, runs/models/shuffle-1-seed2,
      runs/models/frequency-seed0, runs/models/frequency-seed1, runs/models/frequency-seed2,
      runs/models/uniform-seed0, runs/models/uniform-seed1, runs/models/uniform-seed2,
      runs/models/no-positions-seed0, runs/models/no-positions-seed1, runs/models/no-positions-seed2,
      runs/models/untrained-seed0, runs/models/untrained-seed1, runs/models/untrained-seed2,
    ]
  - {test: agreement/marvin_linzen, even: true, encoder: *models}
checksums:
  agreement/linzen/subj_agr_filtered.gold: 7f39dce5e849fb1b8e6089d57ca135329b6f1e25
  agreement/linzen/subj_agr_filtered.text: 2cce8c3907e5e0bfa40d074f81bf038c0a6e9344
  agreement/gulordava/generated.tab: 61393e22b6ec3bec615845fd37db50c7cd110057
