"""Intervals and comparisons for the scores that the book shows."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import stats

Labels = Sequence[Hashable] | np.ndarray | pd.Series
# With fewer groups, an interval says little: a perfect score on two would get 0.01 to 1.00.
MIN_GROUPS = 10


@dataclass(frozen=True)
class Estimate:
    """A mean, its standard error, and the degrees of freedom of Student's t. With 0 of those, nothing is known."""

    value: float
    error: float
    freedom: float
    runs: int = 1

    def interval(self, confidence: float = 0.95) -> tuple[float, float]:
        """The two-sided interval."""
        half = stats.t.ppf((1 + confidence) / 2, self.freedom) * self.error if self.freedom else np.inf
        return float(self.value - half), float(self.value + half)

    def bounded(self, name: str = "score") -> dict[str, float]:
        """A difference of shares under `name`, with its `low` and `high` kept within -1 and 1."""
        low, high = np.clip(self.interval(), -1, 1).tolist()
        return {name: self.value, "low": low, "high": high}

    def minus(self, other: "Estimate") -> "Estimate":
        """The difference from an independent estimate."""
        error = float(np.hypot(self.error, other.error))
        return Estimate(self.value - other.value, error, min(self.freedom, other.freedom), min(self.runs, other.runs))

    @property
    def p_value(self) -> float:
        """Two-sided, against a true mean of 0."""
        if not self.freedom or not self.value:
            return 1.0
        return float(2 * stats.t.sf(abs(self.value) / self.error, self.freedom)) if self.error else 0.0


def share_interval(
    solved: Sequence[bool] | np.ndarray, groups: Sequence[Hashable] | None = None
) -> tuple[float, float]:
    """A 95% interval for the share of items solved: Wilson's, over items.

    Items of one group share their words and succeed or fail together. With `groups`, the count of items is
    divided by the design effect, and Student's t for the count of groups replaces the normal quantile (as in
    Korn and Graubard 1998). One group says nothing about other words, so its interval is 0 to 1.
    """
    outcomes = np.asarray(solved, dtype=float)
    count, share = float(len(outcomes)), float(outcomes.mean())
    if groups is None:
        return _wilson(share, count, stats.norm.ppf(0.975))
    numbers = {group: number for number, group in enumerate(dict.fromkeys(groups))}
    residuals = np.bincount([numbers[group] for group in groups], weights=outcomes - share)
    variance = len(numbers) / max(1, len(numbers) - 1) * (residuals**2).sum() / count**2
    return interval_of_share(Estimate(share, np.sqrt(variance), len(numbers) - 1), count)


def interval_of_share(share: Estimate, items: float) -> tuple[float, float]:
    """Wilson's 95% interval, for as many independent items as would give that error, but at most `items`."""
    if not share.freedom:
        return 0.0, 1.0
    if share.error**2 > 1e-15:
        items = min(items, share.value * (1 - share.value) / share.error**2)
    return _wilson(share.value, items, stats.t.ppf(0.975, share.freedom))


def mean_over_runs_and_items(
    values: Sequence[float] | np.ndarray | pd.Series, runs: Labels, groups: Labels
) -> Estimate:
    """The mean of a value for each run and item, with an error that covers other runs and other items.

    `groups` names the items that go together; an independent item is its own group. The variance is resampled by
    the jackknife, leaving out each run, each group, and each group of one run. The first two both hold the third, so
    it is taken off once (Cameron, Gelbach and Miller 2011); with k runs on a group, that leaves (k - 1) / k of the
    groups' variance, which is scaled back up. The degrees of freedom are Satterthwaite's. Runs may share their items,
    as seeds do, or have their own, as folds do. One run gives an error over items alone.
    """
    numbers = np.asarray(values, dtype=float)
    by_run, by_group = pd.factorize(np.asarray(runs))[0], pd.factorize(np.asarray(groups))[0]
    run_count, group_count, mean = int(by_run.max()) + 1, int(by_group.max()) + 1, float(numbers.mean())
    if group_count < 2:
        return Estimate(mean, np.inf, 0, run_count)
    of_groups = _jackknife(numbers, by_group)
    if run_count < 2:
        return Estimate(mean, np.sqrt(of_groups), group_count - 1)
    of_runs, by_cell = _jackknife(numbers, by_run), pd.factorize(by_run * group_count + by_group)[0]
    repeats = (by_cell.max() + 1) / group_count
    of_groups = max(0.0, of_groups - _jackknife(numbers, by_cell)) * (repeats / (repeats - 1) if repeats >= 2 else 1)
    variance = of_runs + of_groups
    spread = of_runs**2 / (run_count - 1) + of_groups**2 / (group_count - 1)
    return Estimate(mean, np.sqrt(variance), variance**2 / spread if variance > 1e-20 else group_count - 1, run_count)


def too_few(groups: Labels) -> bool:
    """Whether there are too few different groups for an interval, and so for a finding."""
    return len(pd.unique(np.asarray(groups))) < MIN_GROUPS


def unless_too_few(found: dict[str, float], groups: Labels) -> dict[str, float]:
    """`found`, but with NaN for its `low` and `high` if the groups are too few."""
    return found | {"low": np.nan, "high": np.nan} if too_few(groups) else found


def bounded_difference(found: Estimate, groups: Labels) -> dict[str, float]:
    """A difference of shares as `score`, with `low` and `high` within -1 and 1, or NaN if the groups are too few."""
    return unless_too_few(found.bounded(), groups)


def share_over_runs(outcomes: pd.Series, runs: Labels, groups: Labels, items: int) -> dict[str, float]:
    """The share of successes as `score`, with `low` and `high` over runs and groups, on `items` different items."""
    found = mean_over_runs_and_items(outcomes, runs, groups)
    low, high = interval_of_share(found, items)
    return {"score": found.value, "low": low, "high": high}


def paired_difference(
    differences: Sequence[float] | np.ndarray | pd.Series, runs: Labels, groups: Labels, items: int
) -> Estimate:
    """`mean_over_runs_and_items` for one system's outcomes less another's, on `items` different items.

    Two systems that agree on every item might not on the next, so the error is never less than one item's worth.
    """
    found = mean_over_runs_and_items(differences, runs, groups)
    return replace(found, error=float(np.hypot(found.error, 1 / items)))


def mean_over_runs(values: Sequence[float] | np.ndarray | pd.Series) -> Estimate:
    """The mean of one number a run."""
    numbers = np.asarray(values, dtype=float)
    error = float(stats.sem(numbers)) if len(numbers) > 1 else np.inf
    return Estimate(float(numbers.mean()), error, len(numbers) - 1, len(numbers))


def with_item_error(over_runs: Estimate, without_each: Sequence[float]) -> Estimate:
    """Add the jackknife's error over items, given the mean again without each of some equal blocks of items."""
    if not over_runs.freedom or len(without_each) < 2:
        return replace(over_runs, error=np.inf, freedom=0)
    parts = np.array([over_runs.error**2, (len(without_each) - 1) * np.var(without_each)])
    spread = (parts**2 / [over_runs.freedom, len(without_each) - 1]).sum()
    freedom = parts.sum() ** 2 / spread if spread else over_runs.freedom
    return replace(over_runs, error=float(np.sqrt(parts.sum())), freedom=float(freedom))


def deviation_interval(values: Sequence[float] | pd.Series, confidence: float = 0.95) -> tuple[float, float]:
    """The chi-squared interval for the standard deviation of two or more normal values."""
    freedom, tail = len(values) - 1, (1 - confidence) / 2
    low, high = np.std(values, ddof=1) * np.sqrt(freedom / stats.chi2.ppf([1 - tail, tail], freedom))
    return float(low), float(high)


def correlation_interval(rho: float, items: int) -> tuple[float, float]:
    """A 95% interval for Spearman's correlation, by Fisher's transform with the variance (1 + rho^2 / 2) / (n - 3)."""
    if items <= 3 or abs(rho) >= 1:
        return -1.0, 1.0
    half = stats.norm.ppf(0.975) * np.sqrt((1 + rho**2 / 2) / (items - 3))
    return float(np.tanh(np.arctanh(rho) - half)), float(np.tanh(np.arctanh(rho) + half))


def holm(p_values: Sequence[float] | pd.Series) -> np.ndarray:
    """Holm's (1979) correction: of all those below 0.05, the chance that any is a false alarm is at most 0.05."""
    raw = np.asarray(p_values, dtype=float)
    order = np.argsort(raw)
    corrected = np.maximum.accumulate(raw[order] * np.arange(len(raw), 0, -1))
    return np.minimum(corrected, 1)[np.argsort(order)]


def _jackknife(values: np.ndarray, clusters: np.ndarray) -> float:
    """The variance of the mean, from the means without each cluster. Clusters are numbered from 0."""
    without = (values.sum() - np.bincount(clusters, values)) / (len(values) - np.bincount(clusters))
    return float((len(without) - 1) * without.var())


def _wilson(share: float, count: float, quantile: float) -> tuple[float, float]:
    spread = quantile**2 / count
    centre = (share + spread / 2) / (1 + spread)
    half = quantile * np.sqrt(share * (1 - share) / count + spread / (4 * count)) / (1 + spread)
    return float(np.clip(centre - half, 0, share)), float(np.clip(centre + half, share, 1))
