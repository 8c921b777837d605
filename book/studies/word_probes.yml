# Pareto probes on RoBERTa-base and on two models of pretraining.yml, with 8 configurations for the paper's 50.
# A model's six probes take twice as long as its pre-training. So only the MLP parser has all three seeds.
format: 1
notebook: word_probe
parameters:
  train: ud_ewt/en_ewt-ud-train.conllu
  dev: ud_ewt/en_ewt-ud-dev.conllu
  test: ud_ewt/en_ewt-ud-test.conllu
grid:
  - encoder: [FacebookAI/roberta-base, runs/models/natural-seed0, runs/models/shuffle-1-seed0]
    task: [pos, arcs, parsing]
    probe: [mlp, linear]
  - encoder: [runs/models/natural-seed1, runs/models/natural-seed2, runs/models/shuffle-1-seed1, runs/models/shuffle-1-seed2]
    task: parsing
    probe: mlp
  # The control: what the parser learns by itself, from a model that has learnt nothing.
  - {encoder: [runs/models/untrained-seed0, runs/models/untrained-seed1, runs/models/untrained-seed2], task: parsing, probe: mlp}
checksums:
  ud_ewt/en_ewt-ud-train.conllu: 34731d23bafeeff233fdcee18ffc0254b1aa0e28
  ud_ewt/en_ewt-ud-dev.conllu: a994b6990643429070ecc6e236d26ad6a04bfefb
  ud_ewt/en_ewt-ud-test.conllu: c59667960ae967636606f47bc35f132a5557ad39
