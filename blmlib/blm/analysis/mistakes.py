"""Which rules the wrong choices of a task's systems break."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from blmlib.blm.analysis.study import BlmCell
from blmlib.display import plots

MOST_DRAWN = 12


def error_shares(cells: Sequence[BlmCell]) -> pd.DataFrame:
    """For each `system` and `rule`, the share of all problems that end in that error: `score`, `low` and `high`."""
    rules = dict.fromkeys(rule for cell in cells for rule in cell.rules)
    rows = [{"system": cell.name, "rule": rule, **cell.share(cell.chose([rule]))} for cell in cells for rule in rules]
    return pd.DataFrame(rows, columns=["system", "rule", "score", "low", "high"])


def plot_errors(axes: Axes, shares: pd.DataFrame) -> None:
    """Draw a group of bars for each of the first `MOST_DRAWN` rules of `error_shares`, with a bar for each system."""
    rules = list(shares["rule"].unique()[:MOST_DRAWN])
    places, width = np.arange(len(rules)), 0.8 / max(1, shares["system"].nunique())
    drawn: Counter[str] = Counter()
    for number, (system, rows) in enumerate(shares[shares["rule"].isin(rules)].groupby("system", sort=False)):
        at, colour = places + (number + 0.5) * width - 0.4, plots.colour_of(str(system))
        shade = 0.65 ** drawn[colour]  # variants of one system have one colour
        drawn[colour] += 1
        axes.bar(at, rows["score"], width, color=colour, alpha=shade, label=plots.as_text(system))
        axes.vlines(at, rows["low"], rows["high"], color="black", linewidth=0.7)
    axes.set_xticks(places, map(plots.as_text, rules), rotation=45, ha="right", fontsize="small")
    count = shares["rule"].nunique()
    label = "error" if count == len(rules) else f"error (the first {len(rules)} of {count})"
    axes.set(xlabel=label, ylabel="share of problems", ylim=(0, axes.get_ylim()[1] * 1.25))
    if rules:
        axes.legend(fontsize="x-small", ncols=4, loc="upper center", columnspacing=0.8, handlelength=1)
