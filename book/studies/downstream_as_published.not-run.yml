# NOT RUN, and it needs GPUs. The full fine-tuning grid of Sinha et al. (2021), on the models of
# pretraining_as_published.not-run.yml. The files are the official releases, unpacked under BLMLIB_DATA.
format: 1
notebook: downstream
parameters: {epochs: 10, permutations: 100}
grid:
  - task: cola
    train: glue/CoLA/train.tsv
    test: glue/CoLA/dev.tsv
    lr: &rates [0.00001, 0.00002, 0.00003]
    batch_size: &sizes [16, 32]
    seed: &seeds [0, 1, 2, 3, 4]
    encoder: &all [
      runs/base/natural-seed0, runs/base/natural-seed1, runs/base/natural-seed2,
      runs/base/shuffle-4-seed0, runs/base/shuffle-4-seed1, runs/base/shuffle-4-seed2,
      runs/base/shuffle-3-seed0, runs/base/shuffle-3-seed1, runs/base/shuffle-3-seed2,
      runs/base/shuffle-2-seed0, runs/base/shuffle-2-seed1, runs/base/shuffle-2-seed2,
      runs/base/shuffle-1-seed0, runs/base/shuffle-1-seed1, runs/base/shuffle-1-seed2,
      runs/base/frequency-seed0, runs/base/frequency-seed1, runs/base/frequency-seed2,
      runs/base/uniform-seed0, runs/base/uniform-seed1, runs/base/uniform-seed2,
      runs/base/no-positions-seed0, runs/base/no-positions-seed1, runs/base/no-positions-seed2,
      runs/base/untrained-seed0, runs/base/untrained-seed1, runs/base/untrained-seed2,
    ]
  - task: cola
    train: glue/CoLA/train.tsv
    test: glue/CoLA/dev.tsv
    train_order: shuffled
    lr: *rates
    batch_size: *sizes
    seed: *seeds
    encoder: &main [
      runs/base/natural-seed0, runs/base/natural-seed1, runs/base/natural-seed2,
      runs/base/shuffle-1-seed0, runs/base/shuffle-1-seed1, runs/base/shuffle-1-seed2,
      runs/base/frequency-seed0, runs/base/frequency-seed1, runs/base/frequency-seed2,
    ]
  - task: cola
    train: glue/CoLA/train.tsv
    test: glue/CoLA/dev.tsv
    lr: *rates
    batch_size: *sizes
    encoder: &snapshots [
      runs/base/natural-seed0-step20000, runs/base/natural-seed1-step20000, runs/base/natural-seed2-step20000,
      runs/base/natural-seed0-step60000, runs/base/natural-seed1-step60000, runs/base/natural-seed2-step60000,
      runs/base/shuffle-1-seed0-step20000, runs/base/shuffle-1-seed1-step20000, runs/base/shuffle-1-seed2-step20000,
      runs/base/shuffle-1-seed0-step60000, runs/base/shuffle-1-seed1-step60000, runs/base/shuffle-1-seed2-step60000,
    ]
  - {task: cola, train: glue/CoLA/train.tsv, test: glue/CoLA/dev.tsv,
     lr: *rates, batch_size: *sizes, encoder: *main, description_length: true}
  - {task: sst-2, train: glue/SST-2/train.tsv, test: glue/SST-2/dev.tsv,
     lr: *rates, batch_size: *sizes, seed: *seeds, encoder: *all}
  - {task: sst-2, train: glue/SST-2/train.tsv, test: glue/SST-2/dev.tsv,
     lr: *rates, batch_size: *sizes, seed: *seeds, encoder: *main, train_order: shuffled}
  - {task: sst-2, train: glue/SST-2/train.tsv, test: glue/SST-2/dev.tsv,
     lr: *rates, batch_size: *sizes, encoder: *snapshots}
  - {task: sst-2, train: glue/SST-2/train.tsv, test: glue/SST-2/dev.tsv,
     lr: *rates, batch_size: *sizes, encoder: *main, description_length: true}
  - {task: rte, train: glue/RTE/train.tsv, test: glue/RTE/dev.tsv,
     lr: *rates, batch_size: *sizes, seed: *seeds, encoder: *all}
  - {task: rte, train: glue/RTE/train.tsv, test: glue/RTE/dev.tsv,
     lr: *rates, batch_size: *sizes, seed: *seeds, encoder: *main, train_order: shuffled}
  - {task: rte, train: glue/RTE/train.tsv, test: glue/RTE/dev.tsv,
     lr: *rates, batch_size: *sizes, encoder: *snapshots}
  - {task: rte, train: glue/RTE/train.tsv, test: glue/RTE/dev.tsv,
     lr: *rates, batch_size: *sizes, encoder: *main, description_length: true}
  - {task: qnli, train: glue/QNLI/train.tsv, test: glue/QNLI/dev.tsv,
     lr: *rates, batch_size: *sizes, seed: *seeds, encoder: *all}
  - {task: qnli, train: glue/QNLI/train.tsv, test: glue/QNLI/dev.tsv,
     lr: *rates, batch_size: *sizes, seed: *seeds, encoder: *main, train_order: shuffled}
  - {task: qnli, train: glue/QNLI/train.tsv, test: glue/QNLI/dev.tsv,
     lr: *rates, batch_size: *sizes, encoder: *snapshots}
  - {task: qnli, train: glue/QNLI/train.tsv, test: glue/QNLI/dev.tsv,
     lr: *rates, batch_size: *sizes, encoder: *main, description_length: true}
  - {task: mrpc, train: glue/MRPC/train.tsv, test: glue/MRPC/dev.tsv,
     lr: *rates, batch_size: *sizes, seed: *seeds, encoder: *all}
  - {task: mrpc, train: glue/MRPC/train.tsv, test: glue/MRPC/dev.tsv,
     lr: *rates, batch_size: *sizes, seed: *seeds, encoder: *main, train_order: shuffled}
  - {task: mrpc, train: glue/MRPC/train.tsv, test: glue/MRPC/dev.tsv,
     lr: *rates, batch_size: *sizes, encoder: *snapshots}
  - {task: mrpc, train: glue/MRPC/train.tsv, test: glue/MRPC/dev.tsv,
     lr: *rates, batch_size: *sizes, encoder: *main, description_length: true}
  - {task: qqp, train: glue/QQP/train.tsv, test: glue/QQP/dev.tsv,
     lr: *rates, batch_size: *sizes, seed: *seeds, encoder: *all}
  - {task: qqp, train: glue/QQP/train.tsv, test: glue/QQP/dev.tsv,
     lr: *rates, batch_size: *sizes, seed: *seeds, encoder: *main, train_order: shuffled}
  - {task: qqp, train: glue/QQP/train.tsv, test: glue/QQP/dev.tsv,
     lr: *rates, batch_size: *sizes, encoder: *snapshots}
  - {task: qqp, train: glue/QQP/train.tsv, test: glue/QQP/dev.tsv,
     lr: *rates, batch_size: *sizes, encoder: *main, description_length: true}
  - {task: mnli, train: glue/MNLI/train.tsv, test: glue/MNLI/dev_matched.tsv,
     lr: *rates, batch_size: *sizes, seed: *seeds, encoder: *all}
  - {task: mnli, train: glue/MNLI/train.tsv, test: glue/MNLI/dev_matched.tsv,
     lr: *rates, batch_size: *sizes, seed: *seeds, encoder: *main, train_order: shuffled}
  - {task: mnli, train: glue/MNLI/train.tsv, test: glue/MNLI/dev_matched.tsv,
     lr: *rates, batch_size: *sizes, encoder: *snapshots}
  - {task: mnli, train: glue/MNLI/train.tsv, test: glue/MNLI/dev_matched.tsv,
     lr: *rates, batch_size: *sizes, encoder: *main, description_length: true}
  - {task: paws, train: paws/train.tsv, test: paws/dev.tsv,
     lr: *rates, batch_size: *sizes, seed: *seeds, encoder: *all}
  - {task: paws, train: paws/train.tsv, test: paws/dev.tsv,
     lr: *rates, batch_size: *sizes, seed: *seeds, encoder: *main, train_order: shuffled}
  - {task: paws, train: paws/train.tsv, test: paws/dev.tsv,
     lr: *rates, batch_size: *sizes, encoder: *snapshots}
  - {task: paws, train: paws/train.tsv, test: paws/dev.tsv,
     lr: *rates, batch_size: *sizes, encoder: *main, description_length: true}
  - {task: mnli, train: glue/MNLI/train.tsv, test: glue/MNLI/dev_mismatched.tsv,
     lr: *rates, batch_size: *sizes, seed: *seeds, encoder: *all}
