"""The paired comparisons of the chapters on permuted pairs, on rows whose answer is known."""

import numpy as np
import pandas as pd
import pytest
from support import ROOT

from blmlib.nli.effects import change, entropy_twins, lead_over_bag, overlap_effects
from blmlib.nli.published import compared_with_published
from blmlib.nli.results import read_cells

ITEMS = np.arange(20)
ROWS = pd.DataFrame({"seed": 0, "item": ITEMS, "premise": ITEMS, "solved": ITEMS < 18, "bag_solved": ITEMS < 8})


def test_a_lead_and_a_change_are_paired_by_pair():
    lead = lead_over_bag(ROWS)
    assert lead["value"] == pytest.approx(0.5) and 0 < lead["low"] < 0.5 < lead["high"]
    before = ROWS.assign(solved=ITEMS < 14)[::-1]
    assert change(ROWS, before, "solved")["value"] == pytest.approx(0.2)
    assert change(ROWS, before.assign(seed=1), "solved") is None


def test_overlap_that_goes_with_acceptance_is_found_between_and_within_pairs():
    rows = ROWS.assign(
        overlap=0.5, overlap_permuted=ITEMS / 50, accepted=-ITEMS, overlap_accepted=0.3, overlap_rejected=0.2
    )
    assert overlap_effects(rows)["value"].to_dict() == pytest.approx({"between": -1, "within": 0.2})
    assert overlap_effects(ROWS) is None and overlap_effects(rows[:9]) is None


def test_a_doubting_model_is_paired_with_its_usual_twin_and_no_other():
    cells = [cell for name in ("nli_entropy", "nli_transformers") for cell in read_cells(ROOT / "book/results" / name)]
    twins = entropy_twins(cells)
    assert [cell.config["entropy_weight"] for cell in twins] == [1, 8, 32]
    assert {cell.model for cell in twins.values()} == {"all-MiniLM-L6-v2, fine-tuned"}
    compared = compared_with_published(cells).set_index(["model", "test", "measure"])
    row = compared.loc["roberta-large-mnli", "mnli/dev_matched.jsonl", "accuracy"]
    assert (row["ours"], row["published"], row["place"]) == (pytest.approx(0.9), 0.906, "inside")
    assert compared_with_published(list(twins)).empty
