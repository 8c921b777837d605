format: 1
notebook: pretrain
parameters: {corpus: corpus.txt, test: held_out.txt, vocabulary: 300, layers: 1, width: 8, heads: 1, window: 96, steps: 4, batch_size: 4, models: models}
