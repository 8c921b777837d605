# NOT RUN, and it needs a GPU. SentEval's own ten files, on the models of pretraining_as_published.not-run.yml.
format: 1
notebook: sentence_probe
parameters: {test: SentEval/data/probing}
grid:
  task: [sentence_length, word_content, tree_depth, bigram_shift, past_present, subj_number, obj_number,
         top_constituents, odd_man_out, coordination_inversion]
  encoder: [
    runs/base/natural-seed0, runs/base/natural-seed1, runs/base/natural-seed2,
    runs/base/shuffle-4-seed0, runs/base/shuffle-4-seed1, runs/base/shuffle-4-seed2,
    runs/base/shuffle-3-seed0, runs/base/shuffle-3-seed1, runs/base/shuffle-3-seed2,
    runs/base/shuffle-2-seed0, runs/base/shuffle-2-seed1, runs/base/shuffle-2-seed2,
    runs/base/shuffle-1-seed0, runs/base/shuffle-1-seed1, runs/base/shuffle-1-seed2,
    runs/base/frequency-seed0, runs/base/frequency-seed1, runs/base/frequency-seed2,
  ]
