format: jb-book
root: notebooks/index
parts:
  - caption: "Part one: What is in a vector?"
    chapters:
      - file: book/solving
        sections:
          - file: notebooks/matrices
          - file: notebooks/embeddings
          - file: notebooks/continuous
          - file: notebooks/discrete
          - file: notebooks/joint
          - file: notebooks/train
          - file: notebooks/real_data
      - file: book/building
        sections:
          - file: notebooks/agreement_data
          - file: notebooks/alternation_data
          - file: notebooks/variation
          - file: notebooks/auditing
      - file: book/testing
        sections:
          - file: notebooks/performance
          - file: notebooks/errors
          - file: notebooks/masking
          - file: notebooks/latents
          - file: notebooks/verdict
          - file: notebooks/explorer
          - file: notebooks/matcher
          - file: notebooks/encoder_controls
      - file: book/rules
        sections:
          - file: notebooks/rule_reader
          - file: notebooks/languages
          - file: notebooks/two_level
          - file: notebooks/causal_test
      - file: book/part_one
  - caption: "Part two: Is it systematic?"
    chapters:
      - file: book/reasoning
        sections:
          - file: notebooks/kinship
          - file: notebooks/clutrr_labels
          - file: notebooks/clutrr_train
          - file: notebooks/clutrr_length
          - file: notebooks/clutrr_reader
          - file: notebooks/clutrr_noise
          - file: notebooks/proofs_train
          - file: notebooks/proofs
          - file: notebooks/natural_logic
          - file: notebooks/logic_results
      - file: book/disturbing
        sections:
          - file: notebooks/permutation
          - file: notebooks/nli
          - file: notebooks/nli_results
          - file: notebooks/max_entropy
          - file: notebooks/translation
          - file: notebooks/translation_results
          - file: notebooks/phase_shift
          - file: notebooks/phase_results
          - file: notebooks/few_shot
          - file: notebooks/shifted_tasks
          - file: notebooks/bridge
      - file: book/learning
        sections:
          - file: notebooks/shuffling
          - file: notebooks/pretrain
          - file: notebooks/pretrain_results
          - file: notebooks/word_finetune
          - file: notebooks/order_results
          - file: notebooks/downstream
          - file: notebooks/downstream_results
          - file: notebooks/word_probe
          - file: notebooks/sentence_probe
          - file: notebooks/verb_probe
          - file: notebooks/probe_results
      - file: book/examining
        sections:
          - file: notebooks/minimal_pairs
          - file: notebooks/model_cards
      - file: book/part_two
  - caption: Manual
    chapters:
      - file: book/manual
      - file: book/install
      - file: book/card
        sections:
          - file: notebooks/model_report
      - file: book/own_data
        sections:
          - file: notebooks/blm_report
          - file: notebooks/nli_report
      - file: book/pairs
        sections:
          - file: notebooks/pairs_report
      - file: book/prompting
      - file: book/elsewhere
      - file: book/python
      - file: book/own_system
      - file: notebooks/new_phenomenon
        sections:
          - file: book/templates
      - file: book/models
      - file: book/sweeps
      - file: book/hardware
      - file: book/files
        sections:
          - file: book/data
          - file: book/storage
          - file: book/upgrading
      - file: book/troubleshooting
  - caption: Reference
    chapters:
      - file: book/glossary
      - file: book/training
      - file: book/reports
      - file: book/clutrr
      - file: book/logic
      - file: book/word_order
      - file: book/translating
      - file: book/pretraining
        sections:
          - file: notebooks/shuffled_encoders
      - file: notebooks/speed
      - file: book/library
      - file: book/api
        sections:
          - file: book/api_solving
          - file: book/api_problems
          - file: book/api_embeddings
          - file: book/api_language_models
          - file: book/api_runs
          - file: book/api_studies
          - file: book/api_kinship
          - file: book/api_word_order
          - file: book/api_pretraining
          - file: book/api_experiments
      - file: book/references
