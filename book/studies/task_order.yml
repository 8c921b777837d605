# MiniLM on eight tasks, fine-tuned on natural and on shuffled text, and tested on both, with one seed and rate.
# The rate was chosen on a held-out tenth of CoLA's training items, where three times as much learnt nothing.
# We have only development files for MNLI and QNLI, so each is split. PAWS and QQP learn from their development files.
format: 1
notebook: downstream
parameters: {lr: 0.0001, test_limit: 1000, permutations: 3}
grid:
  - {task: paws, train: paws/dev.tsv, test: paws/test.tsv, limit: 8000, epochs: 2, train_order: &both [natural, shuffled]}
  - {task: cola, train: glue/CoLA/train.tsv, test: glue/CoLA/dev.tsv, limit: 8000, epochs: 3, train_order: *both}
  - {task: sst-2, train: glue/SST-2/train.tsv, test: glue/SST-2/dev.tsv, limit: 4000, epochs: 2, train_order: *both}
  - {task: mrpc, train: glue/MRPC/train.tsv, test: glue/MRPC/dev.tsv, limit: 4000, epochs: 2, train_order: *both}
  - {task: rte, train: glue/RTE/train.tsv, test: glue/RTE/dev.tsv, limit: 4000, epochs: 2, train_order: *both}
  - {task: mnli, train: &mnli mnli/dev_matched.jsonl, test: *mnli, test_share: 0.2, limit: 4000, epochs: 2, train_order: *both}
  - {task: qnli, train: &qnli glue/QNLI/dev.tsv, test: *qnli, test_share: 0.2, limit: 4000, epochs: 2, train_order: *both}
  - task: qqp
    train: qqp/quora_partition_dev.txt
    test: qqp/quora_partition_test.txt
    header: question1,question2,label
    limit: 4000
    epochs: 2
    train_order: *both
checksums:
  paws/dev.tsv: 3bb745968c0cf4019531fb295baf14a220590568
  paws/test.tsv: fa0925dfec952ae06b20d6b2f679fc5360352956
  glue/CoLA/train.tsv: f450b31cce0cc7792bed5aeef6faded331a6b6d0
  glue/CoLA/dev.tsv: f0472d159cfe97644ce3cb9f58c25fc236ec0cb3
  glue/SST-2/train.tsv: a47d9f427ea67432c848e7fbc50336f5d3425692
  glue/SST-2/dev.tsv: b1285ff5696fd163af4737dfd5adf134525d2296
  mnli/dev_matched.jsonl: 736e107207eeea670aa20e301bdb98a9b380c486
  glue/QNLI/dev.tsv: a3bb0cb49e8cfc02707b2c4226825141dedeb459
  qqp/quora_partition_dev.txt: 9773f5381bf7c89f8417973b221efeaa2db4933d
  qqp/quora_partition_test.txt: d73bc1b96d5dfaef29d98fd6d55fe8acf1cebe05
  glue/MRPC/train.tsv: 2016026695d14ac99ae2b237a09b6e18c8856d15
  glue/MRPC/dev.tsv: 435bde0d09c7162493322c948bdb1dcea0de7457
  glue/RTE/train.tsv: a0595a437bbda94ac819a87074225fa1270f1ee1
  glue/RTE/dev.tsv: 78e67cc19ff513f0db8a632a0402f1cfbbbf076b
