# Every system on the k=2,3 release, for 15 epochs and three seeds where the paper has 100 and ten.
# Those that read the graph are also tested on blmlib's puzzles, whose wording means nothing to them.
format: 1
notebook: clutrr_train
parameters: {train: clutrr/k23/train}
grid:
  - {system: [composer, gat], test: &both "clutrr/k23/test,kinship/all/1.2-10:200", seed: &seeds [0, 1, 2]}
  - {system: composer, rounds: 2, test: *both, seed: *seeds}
  - {system: gat, rounds: 10, test: *both, seed: *seeds}
  - {system: rules, test: *both}
  - {seed: *seeds, system: [bilstm-mean, bilstm-attention, rn, mac, bert, bert-lstm], test: clutrr/k23/test}
