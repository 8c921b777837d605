"""From an interval to a verdict. The wording is derived from the numbers, so the two cannot disagree."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import pandas as pd

from blmlib.blm.analysis.study import BlmCell, Study

HOLDS, FAILS, OPEN = "holds", "does not hold", "cannot tell"
TOO_WIDE = "the interval is too wide"
# Fixed before the study was run. A difference within the margin counts as none.
MARGIN = 0.02  # as a share of the test problems
KAPPA_MARGIN = 0.05


@dataclass(frozen=True)
class Evidence:
    """One test of a claim, and the error `labels` that it counts.

    `void` is the reason, if any, why no result would mean anything here. `cramped` is the reason, if any, why there
    is no room for a large effect, such as a rival at the ceiling. A small effect then does not refute the claim.
    """

    cell: BlmCell
    value: float
    interval: Callable[[float], tuple[float, float]]
    runs: int
    void: str = ""
    cramped: str = ""
    labels: tuple[str, ...] = ()


@dataclass(frozen=True)
class Claim:
    """A claim says that its `measure` is above 0, or with `below`, that it is under that number."""

    text: str
    measure: str
    gather: Callable[[Study], Iterable[Evidence]]
    margin: float = MARGIN
    below: float | None = None

    def judge(self, low: float, high: float, cramped: str = "") -> tuple[str, str]:
        """The verdict on an interval, and its reason. `cramped` says why there was no room for an effect, if so."""
        if self.below is not None:
            if high < self.below:
                return HOLDS, f"under {self.below:g}"
            return (FAILS, f"over {self.below:g}") if low > self.below else (OPEN, TOO_WIDE)
        if low > 0 and high >= self.margin:
            return HOLDS, "above 0"
        if high < 0 and low <= -self.margin:
            return FAILS, "the reverse is true"
        if cramped:
            return OPEN, cramped
        if high < self.margin:
            return FAILS, "no difference" if low > -self.margin else "any gain is within the margin"
        return OPEN, TOO_WIDE

    def test(self, study: Study) -> pd.DataFrame:
        """A row for each task. The intervals are widened (Bonferroni) so that all hold together with 95% confidence."""
        found = list(self.gather(study))
        voids = [each.void or ("one run says nothing of other seeds" if each.runs < 2 else "") for each in found]
        rows = []
        for each, void in zip(found, voids, strict=True):
            low, high = each.interval(1 - 0.05 / max(1, voids.count("")))
            verdict = (OPEN, void) if void else self.judge(low, high, each.cramped)
            rows.append((each.cell, each.labels, each.value, low, high, *verdict))
        return pd.DataFrame(rows, columns=["cell", "labels", "value", "low", "high", "verdict", "reason"])


def overall(tests: pd.DataFrame) -> str:
    """The verdict over all tasks. One task against refutes a claim, and it holds if most that could tell agree."""
    counts = tests["verdict"].value_counts()
    if FAILS in counts:
        return FAILS
    return HOLDS if counts.get(HOLDS, 0) > (tests["reason"] == TOO_WIDE).sum() else OPEN
