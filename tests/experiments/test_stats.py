import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import binomtest, ttest_1samp

from blmlib.experiments import stats
from blmlib.experiments.stats import share_interval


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


@pytest.mark.parametrize(("of_runs", "of_groups"), [(0, 0), (0.6, 0), (0, 1), (0.6, 1)])
def test_a_paired_interval_covers_the_truth_whether_runs_or_words_vary(of_runs, of_groups):
    rng, covered, widths = np.random.default_rng(0), 0, []
    runs, groups = np.repeat(np.arange(5), 200), np.tile(np.repeat(np.arange(20), 10), 5)
    for _ in range(300):
        first, second = (
            rng.random(1000) < expit(1 + of_runs * rng.normal(size=5)[runs] + of_groups * rng.normal(size=20)[groups])
            for _ in range(2)
        )
        differences = first * 1.0 - second
        low, high = stats.paired_difference(differences, runs, groups, 200).interval()
        covered += low <= 0 <= high
        widths.append(high - low)
    assert 0.91 < covered / 300 < 0.995 and np.mean(widths) < 0.55


def test_repeating_one_run_adds_no_certainty_about_the_items():
    solved = np.random.default_rng(0).random(100) < 0.7
    once = stats.mean_over_runs_and_items(solved, [0] * 100, np.arange(100))
    fivefold = stats.mean_over_runs_and_items(np.tile(solved, 5), np.repeat(np.arange(5), 100), np.tile(range(100), 5))
    assert once.error == pytest.approx(solved.std(ddof=1) / 10) == pytest.approx(fivefold.error, rel=0.01)


def test_systems_that_agree_on_every_item_are_not_proved_equal():
    low, high = stats.paired_difference(np.zeros(40), [0] * 40, np.arange(40), 40).interval()
    assert low < -0.05 and high > 0.05


def test_a_mean_over_runs_is_students():
    values, found = [0.1, 0.4, 0.3, 0.35], stats.mean_over_runs([0.1, 0.4, 0.3, 0.35])
    expected = ttest_1samp(values, 0)
    assert (found.p_value, *found.interval()) == pytest.approx((expected.pvalue, *expected.confidence_interval()))
    assert stats.mean_over_runs([0.3]).interval() == (-np.inf, np.inf) and stats.mean_over_runs([0.3]).p_value == 1


def test_the_interval_of_a_deviation_has_the_tabled_factors():
    values = [1.0, 2, 3, 4, 6]
    assert stats.deviation_interval(values) / np.std(values, ddof=1) == pytest.approx([0.599, 2.874], abs=1e-3)


def test_holms_correction():
    assert stats.holm([0.04, 0.01, 0.03, 0.005, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.025, 0.9])
