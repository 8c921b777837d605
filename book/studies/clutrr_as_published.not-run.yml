# NOT RUN. The whole grid of Sinha et al. (2019): both generalisation releases, and all four of the noise table.
format: 1
notebook: clutrr_train
parameters: {epochs: 100}
grid:
  - train: clutrr/k23/train
    test: clutrr/k23/test
    system: &systems [bilstm-mean, bilstm-attention, rn, mac, bert, bert-lstm, gat, composer]
    seed: &seeds [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
  - {train: clutrr/k234/train, test: clutrr/k234/test, system: *systems, seed: *seeds}
  - {train: clutrr/clean/train, test: clutrr/clean/test, system: *systems, seed: *seeds}
  - {train: clutrr/supporting/train, test: clutrr/supporting/test, system: *systems, seed: *seeds}
  - {train: clutrr/irrelevant/train, test: clutrr/irrelevant/test, system: *systems, seed: *seeds}
  - {train: clutrr/disconnected/train, test: clutrr/disconnected/test, system: *systems, seed: *seeds}
