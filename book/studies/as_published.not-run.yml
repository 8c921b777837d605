# NOT RUN: the book holds no record of this sweep.
# It redoes Figures 3 to 9 of Nastase and Merlo (2023) as published: both encoders, the released code's recipe,
# 120 epochs and the authors' full sets. It wants a GPU.
# The spray/load release has no file for type II, so its two training sets stand for the paper's three.
# The released code used one seed five times; these seeds differ.
format: 1
notebook: train
parameters: {recipe: released}
grid:
  - train: [agrf/I, agrf/II, agrf/III]
    test: agrf/I,agrf/II,agrf/III
    encoder: &encoders [google/electra-base-discriminator, FacebookAI/xlm-roberta-base]
    system: &systems [ffnn, 5, 7, 9, 1x2+5, 2x2+5]
    seed: &seeds [0, 1, 2, 3, 4]
  - train: [sle/ALT-ATL/I, sle/ALT-ATL/train]
    test: sle/ALT-ATL/test
    encoder: *encoders
    system: *systems
    seed: *seeds
  - train: [sle/ATL-ALT/I, sle/ATL-ALT/train]
    test: sle/ATL-ALT/test
    encoder: *encoders
    system: *systems
    seed: *seeds
