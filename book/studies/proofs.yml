# Two layers and 8 million tokens a format, with one seed. Each token is seen about once, so there is no dropout.
# At a length that training lacks, every pattern is new, so none needs holding out.
format: 1
notebook: proofs_train
parameters:
  train: kinship/train/1.2+4+6:20000
  test: kinship/test/1.2+4+6:100,kinship/all/1.3+5+7-10:100
  width: 192
  lr: 0.002
  tokens: 8000000
grid: {proof: [sp, np, lp, spr, lpr]}
