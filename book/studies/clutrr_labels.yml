# The symbolic solver on every released test file. Each record holds the audit of its test puzzles.
format: 1
notebook: clutrr_train
parameters: {system: rules}
grid:
  - {train: clutrr/k23/train, test: clutrr/k23/test}
  - {train: clutrr/k234/train, test: clutrr/k234/test}
  - {train: clutrr/clean/train, test: clutrr/clean/test}
  - {train: clutrr/supporting/train, test: clutrr/supporting/test}
  - {train: clutrr/irrelevant/train, test: clutrr/irrelevant/test}
  - {train: clutrr/disconnected/train, test: clutrr/disconnected/test}
