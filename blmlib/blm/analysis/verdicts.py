"""From an interval to a verdict. The wording is derived from the numbers, so the two cannot disagree."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import pandas as pd

from blmlib.blm.analysis.conditions import substitutes
from blmlib.blm.analysis.study import BlmCell, Study

HOLDS, FAILS, OPEN = "holds", "does not hold", "cannot tell"
NOT_REPRODUCED = "not reproduced"
TOO_WIDE, LIKE_GUESSING = "the interval is too wide", "guessing would do as well"
# Fixed before the study was run. A difference within the margin counts as none.
MARGIN = 0.02  # as a share of the test problems
KAPPA_MARGIN = 0.05


@dataclass(frozen=True)
class Evidence:
    """One test of a claim, and the error `labels` that it counts.

    `void` is the reason, if any, why no result would mean anything here. `cramped` is the reason, if any, why there
    is no room for a large effect, such as a rival at the ceiling. A small effect then does not refute the claim.
    `guessing` is the value that a blind choice among the wrong candidates would give. A claim must beat it to hold.
    """

    cell: BlmCell
    value: float
    interval: Callable[[float], tuple[float, float]]
    runs: int
    void: str = ""
    cramped: str = ""
    labels: tuple[str, ...] = ()
    guessing: float = 0.0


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
            verdict, reason = (OPEN, void) if void else self.judge(low, high, each.cramped)
            stood_in = substitutes(each.cell)
            if verdict == HOLDS and self.below is None and low <= each.guessing:
                verdict, reason = OPEN, LIKE_GUESSING
            elif verdict == FAILS and stood_in:
                verdict = NOT_REPRODUCED
            rows.append((each.cell, each.labels, each.value, low, high, verdict, reason, each.guessing, stood_in))
        columns = ["cell", "labels", "value", "low", "high", "verdict", "reason", "guessing", "substitutes"]
        return pd.DataFrame(rows, columns=columns)


def overall(tests: pd.DataFrame) -> str:
    """The verdict over all tasks. Only a task under the paper's own conditions can refute a claim, and one is enough.

    If such tasks give a verdict, the substitutes are set aside. A claim holds if most tasks that could tell are for it,
    and is not reproduced if at least as many substitutes are against it as for it.
    """
    if "substitutes" in tests:
        faithful = tests[tests["substitutes"].map(len) == 0]
        tests = faithful if (faithful["verdict"] != OPEN).any() else tests
    counts = tests["verdict"].value_counts()
    if FAILS in counts:
        return FAILS
    in_favour, against = counts.get(HOLDS, 0), counts.get(NOT_REPRODUCED, 0)
    if against and against >= in_favour:
        return NOT_REPRODUCED
    return HOLDS if in_favour > against + tests["reason"].isin([TOO_WIDE, LIKE_GUESSING]).sum() else OPEN
