# NOT RUN, and it needs a GPU. The model and training set sizes of Gontier et al. (2020). The length of training is
# our choice: it makes the warm-up about their 20,000 steps for the short proofs.
format: 1
notebook: proofs_train
parameters:
  train: kinship/train/1.2+4+6:125000
  test: kinship/test/1.2+4+6:1000,kinship/all/1.3+5+7-10:1000
  layers: 5
  width: 192
  dropout: 0.1
  batch_size: 512
  lr: 0.00025
  tokens: 4000000000
  warmup: 0.2
grid: {proof: [sp, spr, lp, lpr, np], seed: [0, 1, 2]}
