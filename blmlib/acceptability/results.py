"""A folder of `phase_shift` records as named tables, and their plot."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from blmlib.display import plots
from blmlib.experiments.grouping import add_details, group_records, name_apart
from blmlib.experiments.runs import Record, Runs, records_of
from blmlib.experiments.stats import MIN_GROUPS
from blmlib.models.encoders import without_owner


def read_shifts(folder: Runs) -> dict[str, pd.DataFrame]:
    """The predictions of each of `named_runs`."""
    return {name: record.predictions for name, record in named_runs(folder).items()}


def named_runs(folder: Runs) -> dict[str, Record]:
    """Each `phase_shift` run at or below `folder`, under the shortest name that tells it apart.

    Where different samples of pairs have one name, each run's name has its sample's size, and if need be its checksum.
    """
    cells = group_records(records_of(folder, "phase_shift"), by_test=False)
    configs = [cell.config for cell in cells]
    tests = [each["test"] for each in configs]
    sizes, checksums = zip(*(_sample_of(cell.summary) for cell in cells), strict=True)
    names = [without_owner(each["encoder"]) + (", first token pinned" if each["pin_first"] else "") for each in configs]
    names = add_details(add_details(names, [0] * len(names), tests), tests, sizes)
    names = add_details(names, list(zip(tests, sizes, strict=True)), checksums)
    named = dict(zip(name_apart(names, cells, show_defaults=True), cells, strict=True))
    return {name: named[name].records[0] for name in sorted(named)}


def for_showing(found: pd.DataFrame) -> pd.DataFrame:
    """The table of `by_shift`, with NaN for the intervals of too few pairs."""
    ends = ["accuracy_low", "accuracy_high", "change_low", "change_high"]
    return found.assign(**{end: found[end].where(found["problems"] >= MIN_GROUPS) for end in ends if end in found})


def change_in_words(found: pd.DataFrame) -> str:
    """What the table of `by_shift` says of its largest shift, as the rest of a sentence that starts with the model."""
    first, last, pairs = found.iloc[0], found.iloc[-1], int(found["problems"].iloc[0])
    before, after = (round(row["accuracy"] * pairs) for row in (first, last))
    if len(found) == 1:
        return f"solves {before:,} of the {pairs:,} pairs at k = 0. No shift was run, so no change was tested."
    scores = f"{first['accuracy']:.3f} at k = 0 and {last['accuracy']:.3f} at k = {found.index[-1]}"
    if pairs < MIN_GROUPS:
        return f"scores {scores}. That is {before} and {after} of the {pairs} pairs, which are too few for a test."
    verdict = "falls" if last["change_high"] < 0 else "rises" if last["change_low"] > 0 else "does not clearly change"
    return (
        f"{verdict}: {scores}, a change of "
        f"{last['change']:+.3f} ({last['change_low']:+.3f} to {last['change_high']:+.3f}). "
        f"The outcome changes for {last['flipped']:.0%} of the {pairs:,} pairs."
    )


def plot_by_shift(axes: Axes, found: pd.DataFrame) -> None:
    """The accuracies of `by_shift` with their intervals, over the control that picks the shorter sentence."""
    found = for_showing(found)
    # A line through one point would not show.
    axes.plot(found["shorter"], "--" if len(found) > 1 else "_", color=plots.GREY)
    axes.vlines(found.index, found["accuracy_low"], found["accuracy_high"], color=plots.BLUE, alpha=0.5)
    axes.plot(found["accuracy"], "o-", color=plots.BLUE, markersize=3)
    axes.set(xlabel="shift k", ylabel="accuracy", ylim=(0, 1.03))


def _sample_of(summary: Mapping[str, Any]) -> tuple[str, str]:
    """The size and the checksum of a run's pairs, as a name would show them."""
    test, metrics = next(iter(summary["metrics"].items()))
    return f"{metrics['problems']:,} pairs", f"sample {summary['data'][f'test {test}']['checksum'][:6]}"
