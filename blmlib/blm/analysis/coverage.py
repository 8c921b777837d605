"""What a report says about its own reach: the cells that it leaves out, its shortcuts, and its intervals' units."""

from collections.abc import Iterable

import pandas as pd

from blmlib.blm.analysis.older_records import COMMAND
from blmlib.blm.analysis.study import BlmCell, Study
from blmlib.blm.config import ALONE
from blmlib.display.pages import plain, say, show_table
from blmlib.display.plots import with_interval
from blmlib.display.prose import counted


def every_score(cells: Iterable[BlmCell]) -> pd.DataFrame:
    """A row for each cell, with its F1, its own no-context control, and what its interval resamples."""
    return pd.DataFrame(
        {
            "task": cell.task,
            "system": cell.name,
            "runs": len(cell.records),
            "F1": with_interval(cell.share()),
            "no-context": cell.predictions["no_context"].mean(),
            "resampled": units_of(cell),
        }
        for cell in cells
    )


def units_of(cell: BlmCell) -> str:
    """What the cell's intervals treat as independent, as in `30 lexical groups`."""
    alone = cell.predictions["cluster"].drop_duplicates().str.startswith(ALONE)
    counts = {"lexical group": (~alone).sum(), "single problem": alone.sum()}
    return " and ".join(counted(count, unit) for unit, count in counts.items() if count)


def say_left_out(study: Study, shown: Iterable[BlmCell], why: str) -> None:
    """List every cell of the study that is not among `shown`, with its score. `why` is a sentence in Markdown."""
    names = {(cell.task, cell.name) for cell in shown}
    if rest := [cell for cell in study.cells if (cell.task, cell.name) not in names]:
        say(f"""*This page leaves out {len(rest)} of the study's {len(study.cells)} cells, where a cell is one system
        with one set of options on one task.* {why}""")
        show_table(every_score(rest), index=False, folded="The cells that are left out")


def say_limits(cells: Iterable[BlmCell]) -> None:
    """Name the test sets whose problems count as independent, and those whose records lack some shortcuts."""
    cells = list(cells)
    if ungrouped := {cell.test for cell in cells if cell.predictions["cluster"].str.startswith(ALONE).any()}:
        say(f"""**The intervals on {plain(", ".join(sorted(ungrouped)))} treat problems as independent,** since the
        lexical group of their answer is not known. If they share their words, the intervals are too narrow. A `Group`
        column in the file mends that.""")
    if older := {cell.test for cell in cells if cell.best_shortcut is None}:
        say(f"""**The best shortcut on {plain(", ".join(sorted(older)))} is not known.** Those records hold only
        *lookup* and *central*, and another shortcut may score far higher. `{COMMAND} FOLDER` scores the rest.""")
