# One model on a sample of BLiMP, after three opening tokens: its own, which opens a turn of a chat, its base model's,
# and none. The sample is that of the reference models' card.
format: 1
notebook: minimal_pairs
parameters: {test: blimp, per_paradigm: 8, corpus: wikitext-2/wiki.train.tokens, encoder: HuggingFaceTB/SmolLM2-135M-Instruct}
grid: {opening: [auto, "<|endoftext|>", none]}
