format: jb-book
root: book/index
parts:
  - caption: Solving matrices
    chapters:
      - file: notebooks/matrices
      - file: notebooks/embeddings
      - file: notebooks/continuous
      - file: notebooks/discrete
      - file: notebooks/joint
      - file: notebooks/train
      - file: notebooks/real_data
  - caption: Building data
    chapters:
      - file: notebooks/agreement_data
      - file: notebooks/alternation_data
      - file: notebooks/variation
      - file: notebooks/auditing
      - file: notebooks/new_phenomenon
  - caption: Testing the paper
    chapters:
      - file: notebooks/performance
      - file: notebooks/errors
      - file: notebooks/masking
      - file: notebooks/latents
      - file: notebooks/verdict
      - file: notebooks/explorer
      - file: notebooks/matcher
  - caption: Reasoning about kinship
    chapters:
      - file: notebooks/kinship
      - file: notebooks/clutrr_labels
      - file: notebooks/clutrr_train
      - file: notebooks/clutrr_length
      - file: notebooks/clutrr_noise
      - file: notebooks/proofs_train
      - file: notebooks/proofs
  - caption: Word order and position
    chapters:
      - file: notebooks/permutation
      - file: notebooks/nli
      - file: notebooks/nli_results
      - file: notebooks/max_entropy
      - file: notebooks/phase_shift
      - file: notebooks/phase_results
      - file: notebooks/bridge
  - caption: Word order in pre-training
    chapters:
      - file: notebooks/shuffling
      - file: notebooks/pretrain
      - file: notebooks/pretrain_results
      - file: notebooks/downstream
      - file: notebooks/downstream_results
      - file: notebooks/word_probe
      - file: notebooks/sentence_probe
      - file: notebooks/verb_probe
      - file: notebooks/probe_results
      - file: notebooks/shuffled_encoders
  - caption: Manual
    chapters:
      - file: book/install
      - file: book/data
      - file: book/templates
      - file: book/training
      - file: book/reports
      - file: book/clutrr
      - file: book/word_order
      - file: book/pretraining
      - file: book/sweeps
      - file: notebooks/speed
      - file: book/storage
      - file: book/api
      - file: book/references
