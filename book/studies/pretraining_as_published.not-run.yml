# NOT RUN, and it needs a cluster. The models of Sinha et al. (2021): RoBERTa-base on 16 GB of books and Wikipedia.
# The corpus is a folder of text files under BLMLIB_DATA. Any count of processes that divides batch_parts will do:
#   torchrun --nproc-per-node 8 -m blmlib pretrain book/studies/pretraining_as_published.not-run.yml
format: 1
notebook: pretrain
parameters:
  corpus: bookwiki
  layout: paragraphs
  max_words: 100
  tokenizer: FacebookAI/roberta-base
  layers: 12
  width: 768
  heads: 12
  pack: true
  sinusoids: false
  dropout: 0.1
  masking: 0.15
  steps: 100000
  batch_size: 8192
  batch_parts: 512
  lr: 0.0006
  warmup: 0.2
  precision: bfloat16
  snapshots: 20000,60000
  models: runs/base
grid:
  seed: [0, 1, 2]
  variant: [natural, shuffle-4, shuffle-3, shuffle-2, shuffle-1, frequency, uniform, no-positions, untrained]
