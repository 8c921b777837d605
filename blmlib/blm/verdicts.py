"""From an interval to a verdict. The wording is derived from the numbers, so the two cannot disagree."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pandas as pd

from blmlib.blm.study import Cell, Study

HOLDS, FAILS, OPEN = "holds", "does not hold", "cannot tell"
ONE_RUN = (OPEN, "one run says nothing of other seeds")
# Fixed before the study was run. A difference within the margin counts as none.
MARGIN = 0.02  # of the test problems
KAPPA_MARGIN = 0.05


@dataclass(frozen=True)
class Evidence:
    """One test of a claim. `blocked` says why a small effect would prove nothing here, as at a ceiling."""

    cell: Cell
    value: float
    interval: Callable[[float], tuple[float, float]]
    runs: int
    blocked: str = ""


@dataclass(frozen=True)
class Claim:
    """A claim says that its `measure` is above 0, or with `below`, that it is under that number."""

    text: str
    measure: str
    gather: Callable[[Study], list[Evidence]]
    margin: float = MARGIN
    below: float | None = None

    def judge(self, low: float, high: float, blocked: str = "") -> tuple[str, str]:
        """The verdict on one interval, and its reason."""
        if self.below is not None:
            if high < self.below:
                return HOLDS, f"under {self.below:g}"
            return (FAILS, f"over {self.below:g}") if low > self.below else (OPEN, "the interval is too wide")
        if low > 0:
            return HOLDS, "above 0" if high >= self.margin else "above 0, but within the margin"
        if high < 0:
            return FAILS, "the reverse is true"
        if blocked:
            return OPEN, blocked
        if high < self.margin:
            return FAILS, "no difference" if low > -self.margin else "any effect is within the margin"
        return OPEN, "the interval is too wide"

    def test(self, study: Study) -> pd.DataFrame:
        """A row for each test. The intervals are widened (Bonferroni) so that all hold together with 95% confidence."""
        found = self.gather(study)
        rows = []
        for each in found:
            low, high = each.interval(1 - 0.05 / len(found))
            verdict = self.judge(low, high, each.blocked) if each.runs > 1 else ONE_RUN
            rows.append((each.cell, each.value, low, high, *verdict))
        return pd.DataFrame(rows, columns=["cell", "value", "low", "high", "verdict", "reason"])


def overall(verdicts: Sequence[str]) -> str:
    """The claims are general: one task against refutes one. It holds if none is against and most are for."""
    if FAILS in verdicts:
        return FAILS
    return HOLDS if list(verdicts).count(HOLDS) > len(verdicts) / 2 else OPEN
