"""What the book computes from a task that was learnt and tested on natural and on shuffled text."""

from collections import defaultdict
from collections.abc import Sequence

import pandas as pd

from blmlib.display.words import in_words
from blmlib.experiments.scores import difference, score
from blmlib.pretraining.results import EncoderCell
from blmlib.pretraining.tasks import TASKS

AS_WRITTEN = "natural → natural"
CONTROLS = {"bag of words": "control", "commonest label": "majority"}


class OrderGrid:
    """One model on one task. A square such as `shuffled → natural` names the text of fine-tuning, and that of the test.

    :param cells: The cells of `downstream` runs that differ only in `train_order`.
    """

    def __init__(self, cells: Sequence[EncoderCell]) -> None:
        self.cells = sorted(cells, key=lambda cell: cell.config["train_order"])
        self.metric = TASKS[cells[0].config["task"]].metric
        self._rows = {
            f"{cell.config['train_order']} → {order}": rows
            for cell in self.cells
            for order, rows in cell.rows.groupby("order")
        }
        any_square = next(iter(self._rows.values()))
        self._controls = {name: score(any_square, column, self.metric) for name, column in CONTROLS.items()}

    def scores(self) -> pd.DataFrame:
        """A row for each square and each of `CONTROLS`, with its `score`, `low` and `high`."""
        found = {square: score(rows, "solved", self.metric) for square, rows in self._rows.items()}
        return pd.DataFrame(found | self._controls).T

    def lead(self, square: str = AS_WRITTEN) -> dict[str, float] | None:
        """A square's score less that of the better control, which no shuffle changes. None if it was not run."""
        if (rows := self._rows.get(square)) is None:
            return None
        better = max(CONTROLS, key=lambda name: self._controls[name]["score"])
        return difference(rows, rows.assign(solved=rows[CONTROLS[better]]), self.metric)

    @property
    def is_learnt(self) -> bool:
        """Whether the whole interval of the `lead` is above 0. If not, the grid shows nothing about word order."""
        lead = self.lead()
        return lead is not None and lead["low"] > 0

    def cost(self, square: str) -> dict[str, float] | None:
        """How much lower a square scores than `AS_WRITTEN`, paired over seeds and items. None if either was not run."""
        if square not in self._rows or AS_WRITTEN not in self._rows:
            return None
        return difference(self._rows[AS_WRITTEN], self._rows[square], self.metric)


def order_grids(cells: Sequence[EncoderCell]) -> dict[str, OrderGrid]:
    """A grid for each task and finished model. Its name is the task's, with the model's if there are several.

    :param cells: Cells of `downstream` runs with no shift, read with `crossed=["train_order"]`.

    >>> from blmlib.pretraining.order_grid import order_grids
    >>> from blmlib.pretraining.results import read_cells
    >>> from blmlib.runner.notebooks import book_results
    >>> grids = order_grids(read_cells(book_results() / "task_order", "downstream", crossed=["train_order"]))
    >>> grids["SST-2"].is_learnt, list(grids["SST-2"].scores().index[:2])
    (True, ['natural → natural', 'natural → shuffled'])
    """
    finished = [cell for cell in cells if not cell.is_snapshot]
    has_several = len({cell.model for cell in finished}) > 1
    grouped: dict[tuple[str, str], list[EncoderCell]] = defaultdict(list)
    for cell in sorted(finished, key=lambda cell: cell.task):
        grouped[cell.task, cell.model].append(cell)
    return {
        f"{in_words(task)}, {in_words(model)}" if has_several else in_words(task): OrderGrid(own)
        for (task, model), own in grouped.items()
    }
