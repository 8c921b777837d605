"""A folder of `phase_shift` records as named tables, and their plot."""

import pandas as pd
from matplotlib.axes import Axes

from blmlib.display import plots
from blmlib.experiments.grouping import add_details, group_records, name_apart
from blmlib.experiments.runs import Runs, records_of
from blmlib.models.encoders import without_owner


def read_shifts(folder: Runs) -> dict[str, pd.DataFrame]:
    """The predictions of each `phase_shift` run at or below `folder`, under the shortest name that tells it apart."""
    cells = group_records(records_of(folder, "phase_shift"), by_test=False)
    configs = [cell.config for cell in cells]
    names = [without_owner(each["encoder"]) + (", first token pinned" if each["pin_first"] else "") for each in configs]
    names = add_details(names, [0] * len(names), [each["test"] for each in configs])
    named = dict(zip(name_apart(names, cells, show_defaults=True), cells, strict=True))
    return {name: named[name].records[0].predictions for name in sorted(named)}


def plot_by_shift(axes: Axes, found: pd.DataFrame) -> None:
    """The accuracies of `by_shift` with their intervals, over the control that picks the shorter sentence."""
    axes.plot(found["shorter"], "--", color=plots.GREY)
    axes.vlines(found.index, found["accuracy_low"], found["accuracy_high"], color=plots.BLUE, alpha=0.5)
    axes.plot(found["accuracy"], "o-", color=plots.BLUE, markersize=3)
    axes.set(xlabel="shift k", ylabel="accuracy", ylim=(0, 1.03))
