"""Figures from Sinha, Jia, Hupkes, Pineau, Williams and Kiela (2021), for models of RoBERTa-base's size."""

import pandas as pd

from blmlib.pretraining.corpus.shuffling import VARIANTS

# Table 1, with a row for each way of pre-training. CoLA has Matthews' correlation, and the others accuracy.
FINETUNED = (
    pd.DataFrame(
        {
            "cola": [52.45, 35.25, 40.78, 50.83, 31.08, 0.92, 8.89, 2.37, 8.06],
            "paws": [94.49, 94.26, 94.03, 93.53, 89.69, 58.59, 58.43, 57.22, 56.62],
            "sst-2": [93.75, 92.46, 91.97, 91.78, 90.41, 83.17, 84.00, 83.21, 82.0],
            "mnli": [86.08, 83.79, 83.83, 83.45, 82.64, 71.93, 72.10, 63.35, 65.70],
        },
        VARIANTS,
    )
    / 100
)

# The appendix's table of the naturally pre-trained model, by the text of fine-tuning and then that of the test.
CROSSED = (
    pd.DataFrame(
        {
            "cola": [52.44, 4.77, 0.0, 1.4],
            "mnli": [86.08, 68.11, 82.99, 79.96],
            "mrpc": [89.09, 75.94, 79.71, 79.17],
            "paws": [94.49, 62.22, 72.03, 65.15],
            "qnli": [92.45, 81.08, 89.32, 87.51],
            "rte": [73.62, 56.72, 57.9, 59.07],
            "sst-2": [93.75, 80.78, 89.12, 86.11],
        },
        ["natural → natural", "natural → shuffled", "shuffled → natural", "shuffled → shuffled"],
    ).T
    / 100
)
# The same table's `shuffled → shuffled` for the model that was pre-trained on shuffled words too.
ALL_SHUFFLED = {"cola": 0.2243, "rte": 0.6488}
