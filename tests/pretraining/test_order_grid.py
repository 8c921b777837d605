from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from blmlib.pretraining.order_grid import OrderGrid, order_grids


def cell(train_order, natural, shuffled, control=200, majority=200, model="natural", is_snapshot=False):
    """A run on 400 items of SST-2, in which each count says how many of the first items are solved."""
    item = np.arange(400)
    rows = pd.DataFrame({"run": 0, "item": item, "control": item < control, "majority": item < majority})
    counts = {"natural": natural, "shuffled": shuffled}
    rows = pd.concat([rows.assign(order=order, solved=item < count) for order, count in counts.items()])
    config = {"task": "sst-2", "train_order": train_order}
    return SimpleNamespace(task="sst-2", model=model, is_snapshot=is_snapshot, config=config, rows=rows)


def test_a_square_names_the_training_text_first_and_its_cost_is_paired():
    grid = OrderGrid([cell("shuffled", 320, 300), cell("natural", 360, 240)])
    assert grid.scores()["score"].to_dict() == {
        "natural → natural": 0.9,
        "natural → shuffled": 0.6,
        "shuffled → natural": 0.8,
        "shuffled → shuffled": 0.75,
        "bag of words": 0.5,
        "commonest label": 0.5,
    }
    assert grid.lead("shuffled → shuffled")["value"] == pytest.approx(0.25)
    cost = grid.cost("shuffled → shuffled")
    assert cost["value"] == pytest.approx(0.15)
    assert cost["high"] - cost["low"] == pytest.approx(2 * 1.966 * np.sqrt(0.15 * 0.85 / 399), abs=0.002)


@pytest.mark.parametrize(
    ("control", "majority", "lead", "is_learnt"),
    [(200, 240, 0.1, True), (278, 200, 0.005, False), (200, 280, 0.0, False)],
)
def test_a_task_is_learnt_only_if_the_model_clearly_beats_both_controls(control, majority, lead, is_learnt):
    grid = OrderGrid([cell("natural", 280, 200, control, majority)])
    assert grid.lead()["value"] == pytest.approx(lead) and grid.is_learnt == is_learnt


def test_missing_squares_have_no_cost_and_other_models_have_other_grids():
    cells = [cell("shuffled", 320, 300), cell("natural", 360, 240, model="mine")]
    grids = order_grids([*cells, cell("natural", 0, 0, is_snapshot=True)])
    assert list(grids) == ["SST-2, natural text", "SST-2, mine"]
    shuffled_only, natural_only = grids.values()
    assert shuffled_only.lead() is None and not shuffled_only.is_learnt
    assert shuffled_only.cost("shuffled → shuffled") is None and natural_only.cost("shuffled → natural") is None
