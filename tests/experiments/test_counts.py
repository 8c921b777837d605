"""Counts that stand in for an interval where the groups are few."""

import numpy as np
import pandas as pd
import pytest

from blmlib.experiments.scores import counts_by_run, counts_in_words, gain


@pytest.mark.parametrize(("groups", "tested"), [(9, False), (10, True)])
def test_a_gain_is_tested_from_ten_groups(groups, tested):
    found = gain(np.ones(90), np.zeros(90), np.arange(90) % groups, 90)
    assert found["value"] == 1 and (found["low"] > 0.9 if tested else np.isnan([found["low"], found["high"]]).all())


@pytest.mark.parametrize(
    ("outcomes", "runs", "trials", "words"),
    [
        ([1, 1, 0, 1], [0, 0, 1, 1], 1, "1–2 of 2; 2 verbs"),
        ([1, 0, 0, 1], [0, 0, 1, 1], 1, "1 of 2; 2 verbs"),
        ([0.5, 0.25, 1, 1], [0, 0, 0, 0], 1000, "2,750 of 4,000; 2 verbs"),
        ([1, 1, 0, 1], [0, 1, 1, 1], 1, "2 of 3 to 1 of 1; 1–2 verbs"),  # the runs have their own items
    ],
)
def test_counts_in_words(outcomes, runs, trials, words):
    assert counts_in_words(counts_by_run(pd.Series(outcomes), runs, list("abab"), trials), "verb") == words
