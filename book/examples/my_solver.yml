notebook: train
parameters: {train: "agreement/I:768", epochs: 30, standardise: true}
grid:
  system: ["my_solver:Recurrent", 1x2+5]
  seed: [0, 1]
