format: 1
notebook: clutrr_train
parameters: {train: "kinship/train/1.2:10", test: "kinship/test/1.3:4", epochs: 1}
