import pandas as pd
import pytest
import torch

from blmlib import InputError, read_problems
from blmlib.blm.analysis.study import Study
from blmlib.blm.config import TrainConfig
from blmlib.blm.experiment import Run
from blmlib.blm.solvers.disturbances import OTHER_PROBLEM, Disturbance, movements
from blmlib.blm.solvers.latents import LatentSpec
from blmlib.experiments.runs import read_record


def test_each_disturbance_changes_only_its_own_part():
    [problem] = read_problems("agreement/I:1")
    spacing, words, context, rows, shift = (
        each.problems([problem], 0)[0] for each in Disturbance.parse("words,context-words,rows,shift-5")
    )
    assert shift == problem and rows.answers == context.answers == problem.answers and context.context == words.context
    assert sorted(rows.context) == sorted(problem.context) and all(map(str.__ne__, rows.context, problem.context))
    for old, spaced, new in zip(problem.sentences, spacing.sentences, words.sentences, strict=True):
        assert (
            old.replace(" ", "") == spaced.replace(" ", "")
            and spaced != new
            and sorted(spaced.split()) == sorted(new.split())
        )


def test_movements():
    before, after = torch.tensor([[1.0, 0, 1, 0, 0, 0]]), torch.tensor([[0.0, 1, 1, 0, 3, -4]])
    found = {name: value.item() for name, value in movements(LatentSpec.parse("2x2+2"), before, after).items()}
    assert found == {"moved_c": 0.5, "moved_z": 5, "moved_z1": 3, "moved_z2": 4}


@pytest.mark.parametrize("system", [{}, {"system": "matcher", "pooling": "tokens"}])
def test_a_disturbed_run_is_its_plain_twin_and_counts_once(small_run, system):
    plain, run = (
        Run(TrainConfig.check(small_run | system | more)) for more in ({}, {"disturb": "context-words,rows,shift-9"})
    )
    assert plain.record() and run.record() and plain.metrics == run.metrics
    assert [cell.records[0].folder for cell in Study(small_run["runs"]).cells] == [plain.folder]
    table = dict(list(read_record(run.folder).table("disturbed").groupby("disturbance")))
    for name in ("rows", "context-words"):  # the control sees no context
        assert table[name]["no_context"].tolist() == run.predictions["no_context"].tolist()
    if not system:
        moved = pd.Series({name: rows["moved_z"].max() for name, rows in table.items()})
        assert moved["spacing"] == 0 < moved[["rows", "shift-9", OTHER_PROBLEM]].min()  # BERT does not see spacing


@pytest.mark.parametrize(("disturb", "message"), [("wrods", "'wrods' is none of"), ("shift-150", "past the window")])
def test_a_bad_disturbance_is_refused_before_training(small_run, disturb, message):
    with pytest.raises(InputError, match=message):
        Run(TrainConfig.check(small_run | {"disturb": disturb}))
