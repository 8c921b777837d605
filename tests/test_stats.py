import numpy as np
import pytest
from scipy.stats import binomtest

from blmlib.stats import share_interval


@pytest.mark.parametrize(("solved", "count"), [(0, 10), (10, 10), (7, 20), (228, 231)])
def test_without_groups_it_is_wilsons_interval(solved, count):
    expected = binomtest(solved, count).proportion_ci(method="wilson")
    assert share_interval([True] * solved + [False] * (count - solved)) == pytest.approx(tuple(expected))


def test_with_groups_it_covers_the_truth_where_items_alone_do_not():
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(8), 60)
    covered = {"grouped": 0, "items": 0}
    for _ in range(300):
        solved = rng.random(len(groups)) < rng.beta(4, 1, 8)[groups]  # the mean over seeds is 0.8
        for name, (low, high) in {"grouped": share_interval(solved, groups), "items": share_interval(solved)}.items():
            covered[name] += low <= 0.8 <= high
    assert covered["grouped"] / 300 > 0.91 and covered["items"] / 300 < 0.6


def test_one_group_says_nothing_about_others():
    assert share_interval([True, False, True], ["a"] * 3) == (0, 1)
