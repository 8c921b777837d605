# NOT RUN, and it needs a GPU. The English grid of Sinha et al. (2021): every pair that can be permuted, 100 times.
# The files are the official releases, unpacked under BLMLIB_DATA.
format: 1
notebook: nli
parameters:
  train: multinli_1.0/multinli_1.0_train.jsonl
  test:
    - multinli_1.0/multinli_1.0_dev_matched.jsonl
    - multinli_1.0/multinli_1.0_dev_mismatched.jsonl
    - snli_1.0/snli_1.0_dev.jsonl
    - snli_1.0/snli_1.0_test.jsonl
    - anli_v1.0/R1/dev.jsonl
    - anli_v1.0/R2/dev.jsonl
    - anli_v1.0/R3/dev.jsonl
  treebank: ud_ewt/en_ewt-ud-train.conllu
grid:
  - encoder: [FacebookAI/roberta-large-mnli, facebook/bart-large-mnli]
  - {system: finetuned, encoder: distilbert/distilbert-base-uncased}
  - {system: [infersent, bilstm, convnet], vectors: glove.840B.300d.txt}
  # A whole batch of this model fits on few GPUs.
  - {system: finetuned, encoder: FacebookAI/roberta-large, entropy_weight: [0, 1], lr: 0.00001, batch_size: 128, batch_parts: 8}
