"""Figures that Sinha et al. (2021) published for 100 permutations.

Those for OCNLI, for rounds 2 and 3 of ANLI and for people are in the paper, and the rest come with its code.
"""

from collections.abc import Sequence

import pandas as pd

from blmlib.nli.results import NliCell, against_published

MEASURES = ["accuracy", "omega_max", "omega_rand", "p_correct", "p_flipped"]
_FIGURES = {
    "mnli/dev_matched.jsonl": {
        "roberta-large-mnli": [0.906, 0.987, 0.794, 0.707, 0.383],
        "bart-large-mnli": [0.900, 0.989, 0.784, 0.689, 0.393],
        "distilbert-base-uncased, fine-tuned": [0.803, 0.968, 0.779, 0.775, 0.343],
        "infersent": [0.664, 0.904, 0.712, 0.842, 0.359],
        "convnet": [0.635, 0.926, 0.684, 0.773, 0.340],
        "bilstm": [0.669, 0.925, 0.711, 0.800, 0.351],
    },
    "snli/dev.jsonl": {
        "roberta-large-mnli": [0.869, 0.988, 0.826, 0.768, 0.393],
        "bart-large-mnli": [0.881, 0.991, 0.834, 0.762, 0.363],
        "infersent": [0.549, 0.820, 0.587, 0.821, 0.323],
        "convnet": [0.506, 0.819, 0.597, 0.813, 0.339],
        "bilstm": [0.536, 0.860, 0.598, 0.762, 0.351],
    },
    "anli/R1/dev.jsonl": {
        "roberta-large-mnli": [0.458, 0.897, 0.364, 0.392, 0.286],
        "bart-large-mnli": [0.464, 0.894, 0.374, 0.379, 0.295],
        "infersent": [0.299, 0.669, 0.313, 0.425, 0.395],
        "convnet": [0.265, 0.708, 0.316, 0.648, 0.218],
        "bilstm": [0.261, 0.671, 0.340, 0.648, 0.271],
    },
    "anli/R2/dev.jsonl": {"roberta-large-mnli": [0.271, 0.889, 0.359, 0.465, 0.292]},
    "anli/R3/dev.jsonl": {"roberta-large-mnli": [0.268, 0.902, 0.397, 0.480, 0.308]},
    "ocnli/dev.json": {"infersent": [0.573, 0.931, 0.615, 0.771, 0.265]},
}
# Two experts labelled 200 permutations that RoBERTa had accepted. Each score has its published margin of error.
PEOPLE = pd.DataFrame(
    [[0.581, 0.068, 0.649, 0.102, 0.515, 0.089], [0.378, 0.064, 0.411, 0.098, 0.349, 0.087]],
    ["first expert", "second expert"],
    pd.MultiIndex.from_product([["all", "solved", "failed"], ["score", "margin"]]),
)


def published_for(cell: NliCell) -> pd.Series | None:
    """The published `MEASURES` of the cell's model on its test set, if there are any."""
    figures = _FIGURES.get(cell.test, {}).get(cell.model)
    return pd.Series(figures, MEASURES) if figures else None


def compared_with_published(cells: Sequence[NliCell]) -> pd.DataFrame:
    """`against_published` for every cell that has such figures, with its `model`, `test`, `system` and `measure`."""
    rows = [
        {"model": cell.model, "test": cell.test, "system": cell.config["system"], "measure": measure, **row.to_dict()}
        for cell in cells
        if (figures := published_for(cell)) is not None
        for measure, row in against_published(cell, figures).iterrows()
    ]
    return pd.DataFrame(rows, columns=["model", "test", "system", "measure", "ours", "published", "place"])
