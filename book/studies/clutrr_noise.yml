# Trained on clean stories and tested with noise. The released noise edges have no type, and blmlib's all have one.
# untyped=son does as the paper's code does, which gives every untyped edge the type of one relation.
format: 1
notebook: clutrr_train
parameters: {train: clutrr/clean/train}
grid:
  - system: [composer, gat]
    test: clutrr/clean/test,kinship/all/1.3:300,kinship/all/2.3:300,kinship/all/3.3:300,kinship/all/4.3:300
    seed: &seeds [0, 1, 2]
  - {system: gat, untyped: son, test: clutrr/clean/test, seed: *seeds}
  - {system: bilstm-attention, test: clutrr/clean/test, seed: *seeds}
