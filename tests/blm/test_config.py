"""What names a run, what it warns of, and what its intervals resample."""

import warnings

import pandas as pd
import pytest

from blmlib import load_results, read_problems, write_problems
from blmlib.blm.config import TrainConfig, clusters
from blmlib.blm.experiment import Run


def test_reading_options_count_only_through_what_is_read(small_run, tmp_path):
    write_problems(read_problems("agreement/I:30"), path := tmp_path / "mine.csv")
    plain = small_run | {"train": str(path), "epochs": 1}
    spelt_out = plain | {"encoding": "utf-8-sig", "quoting": "csv", "columns": "Sent_1=Sent_1"}
    usual, same, renamed = (
        TrainConfig.check(values).identity() for values in (plain, spelt_out, plain | {"classes": "WN1=mine"})
    )
    assert usual == same != renamed
    for values in (plain, spelt_out | {"seed": 1}):
        Run(TrainConfig.check(values)).record()
    assert [len(cell.records) for cell in load_results(small_run["runs"])] == [2]


def test_the_matcher_alone_warns_that_it_reads_one_token(bert, tmp_path):
    values = {"train": "agreement/I:30", "encoder": bert, "system": "matcher", "runs": str(tmp_path)}
    with pytest.warns(UserWarning, match="only the first token of the last layer.*pooling=tokens"):
        Run(TrainConfig.check(values))
    with warnings.catch_warnings(action="error", category=UserWarning):
        TrainConfig.check(values)  # a report that only reads a sweep file must stay quiet
        Run(TrainConfig.check(values | {"pooling": "tokens"}))
        Run(TrainConfig.check(values | {"system": "1x2+5"}))


def test_a_problem_is_resampled_with_its_group_or_its_answers_seed_or_verb():
    rows = pd.DataFrame(
        {
            "item": ["0", "1", "2", "3", "4"],
            "group": ["cat", "cat|dog", "", "", ""],
            "factor_seed": ["cat", "dog", None, None, None],
            "answer_verb": ["", "", "loaded", "", ""],
        }
    )
    assert list(clusters(rows, "random")) == ["cat", "dog", "loaded", "|3", "|4"]
