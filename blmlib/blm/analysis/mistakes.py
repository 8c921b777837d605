"""Which rules the wrong choices of a task's systems break."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from blmlib.blm.analysis.captions import system_label
from blmlib.blm.analysis.study import BlmCell, Study
from blmlib.blm.files.labels import kind_of
from blmlib.display import plots

MOST_DRAWN = 12


def compared(study: Study) -> dict[str, list[BlmCell]]:
    """For each main task, the paper's comparison where it was run, or else the first few systems."""
    tasks = {}
    for task in [task for task in study.main_tasks if study.find(task)] or study.main_tasks:
        cells = study.find(task) or [cell for cell in study.cells if cell.task == task]
        tasks[task] = [cell for cell in cells if cell.system in ("ffnn", "7", "1x2+5", "matcher")] or cells[:4]
    return tasks


def lexical_errors(cells: Iterable[BlmCell]) -> pd.DataFrame:
    """A row for each task and system that could make a lexical error: how many it made, and how many a guess would."""
    rows = []
    for cell in cells:
        wrong, offered = cell.predictions.query("not solved")["label"], cell.offered.groupby(kind_of).sum()
        kinds = wrong.map(kind_of)
        lexical = wrong[kinds.isin(["lexical", "both"])]
        share = plots.with_interval(cell.share(cell.predictions["label"].isin(lexical)))
        guessing = offered.filter(["lexical", "both"]).sum() / (offered.sum() or np.nan)
        if guessing > 0 or len(lexical):
            structural = (kinds == "structural").sum() / len(cell.predictions)
            rows.append((cell.task, cell.name, structural, share, len(lexical) / (len(wrong) or np.nan), guessing))
    columns = ["task", "system", "structural", "lexical", "of errors", "if guessing"]
    return pd.DataFrame(rows, columns=columns).set_index(["task", "system"])


def error_shares(cells: Sequence[BlmCell]) -> pd.DataFrame:
    """For each `system` and `rule`, the share of all problems that end in that error: `score`, `low` and `high`."""
    rules = dict.fromkeys(rule for cell in cells for rule in cell.rules)
    rows = [{"system": cell.name, "rule": rule, **cell.share(cell.chose([rule]))} for cell in cells for rule in rules]
    return pd.DataFrame(rows, columns=["system", "rule", "score", "low", "high"])


def plot_errors(axes: Axes, shares: pd.DataFrame, columns: int = 2) -> None:
    """Draw a group of bars for each of the first `MOST_DRAWN` rules of `error_shares`, with a bar for each system."""
    rules = list(shares["rule"].unique()[:MOST_DRAWN])
    places, width = np.arange(len(rules)), 0.8 / max(1, shares["system"].nunique())
    drawn: Counter[str] = Counter()
    for number, (system, rows) in enumerate(shares[shares["rule"].isin(rules)].groupby("system", sort=False)):
        at, colour = places + (number + 0.5) * width - 0.4, plots.colour_of(str(system))
        shade = 0.65 ** drawn[colour]  # variants of one system have one colour
        drawn[colour] += 1
        axes.bar(at, rows["score"], width, color=colour, alpha=shade, label=plots.as_text(system_label(str(system))))
        axes.vlines(at, rows["low"], rows["high"], color="black", linewidth=0.7)
    axes.set_xticks(places, map(plots.as_text, rules), rotation=45, ha="right", fontsize="small")
    count = shares["rule"].nunique()
    label = "error" if count == len(rules) else f"error (the first {len(rules)} of {count})"
    axes.set(xlabel=label, ylabel="share of problems", ylim=(0, axes.get_ylim()[1] * 1.45))
    if rules:
        axes.legend(fontsize="x-small", ncols=columns, loc="upper center", columnspacing=0.8, handlelength=1)
