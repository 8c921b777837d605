format: 1
notebook: proofs_train
parameters: {train: "kinship/train/1.2:10", test: "kinship/test/1.3:4", tokens: 600, width: 6, layers: 1, window: 64}
