"""Intervals for the scores that the book shows."""

from collections.abc import Hashable, Sequence

import numpy as np
from scipy import stats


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
    quantile = stats.norm.ppf(0.975)
    if groups is not None:
        numbers = {group: number for number, group in enumerate(dict.fromkeys(groups))}
        if len(numbers) < 2:
            return 0.0, 1.0
        residuals = np.bincount([numbers[group] for group in groups], weights=outcomes - share)
        variance = len(numbers) / (len(numbers) - 1) * (residuals**2).sum() / count**2
        if variance > 1e-15:
            count = min(count, share * (1 - share) / variance)
        quantile = stats.t.ppf(0.975, len(numbers) - 1)
    spread = quantile**2 / count
    centre = (share + spread / 2) / (1 + spread)
    half = quantile * np.sqrt(share * (1 - share) / count + spread / (4 * count)) / (1 + spread)
    return float(np.clip(centre - half, 0, share)), float(np.clip(centre + half, share, 1))
