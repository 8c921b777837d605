# The paper's three transformers. Two come trained on all of MNLI, and train serves only their controls and mini-trees.
# DistilBERT is fine-tuned once, on 13,000 of MNLI's 393,000 pairs. The manual says where each file comes from.
format: 1
notebook: nli
parameters:
  train: mnli/train_10k_llmsknow.csv,mnli/train_3k_olora.json
  add_full_stops: true  # the first file has lost them all
  columns: text=Question,label=Answer,text=sentence
  pattern: "For the statement, \"{premise}\", does the hypothesis \"{hypothesis}\" represent entailment, contradiction, or neutrality? || sentence 1: {premise}\nsentence 2: {hypothesis}"
  treebank: ud_ewt/en_ewt-ud-train.conllu
grid:
  - {test: &mnli mnli/dev_matched.jsonl, test_limit: 100, permutations: 100}
  - {encoder: facebook/bart-large-mnli, test: *mnli, test_limit: 50, permutations: 20}
  - encoder: &large [FacebookAI/roberta-large-mnli, facebook/bart-large-mnli]
    test: snli/dev.jsonl
    test_limit: 50
    permutations: 20
  - {encoder: *large, test: anli/R1/dev.jsonl, test_limit: 25, permutations: 20}
  - {test: [anli/R2/dev.jsonl, anli/R3/dev.jsonl], test_limit: 25, permutations: 20}
  - {test: [mnli/dev_mismatched_hard, snli/snli_1.0_test_hard.jsonl], test_limit: 50, permutations: 20}
  - {system: finetuned, encoder: distilbert/distilbert-base-uncased, epochs: 1, test: *mnli, test_limit: 100, permutations: 100}
checksums:
  mnli/train_10k_llmsknow.csv: af3d1b8cddb9690730dd4dc045c0b337d3c2bd83
  mnli/train_3k_olora.json: 7051cb0145c7dd70572581b9a0021a68ba4099fc
  mnli/dev_matched.jsonl: 736e107207eeea670aa20e301bdb98a9b380c486
  snli/dev.jsonl: 7ec713d684bd1018cd69bd7defdc288a76906da3
  mnli/dev_mismatched_hard/labels.test: 45fc311fe2744d01ecd705ef4a99aa611c1dea58
  mnli/dev_mismatched_hard/s1.test: b0a9d9a51ff043e5e430885f7024bb7d7c861597
  mnli/dev_mismatched_hard/s2.test: 3db0ffa3b17c9718fc648b91215d3ecfc7d5398c
  snli/snli_1.0_test_hard.jsonl: af7f88b7779fc4d92fda20eb6ed6f728c2e0ad70
  anli/R1/dev.jsonl: 11c80e04591bc4b0d9909e22799d5d9bcb550787
  anli/R2/dev.jsonl: 689bedc88e5cd76fd35e9a4663e3484b55d8f838
  anli/R3/dev.jsonl: a17101b91c49b2d27b4014e3a3d9941d4e6308de
  ud_ewt/en_ewt-ud-train.conllu: 34731d23bafeeff233fdcee18ffc0254b1aa0e28
