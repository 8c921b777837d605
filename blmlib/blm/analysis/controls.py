"""What a system scores when one thing is taken from it: pre-training, the encoder's layers, or all rows but one."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from blmlib.blm.analysis.cell import BlmCell
from blmlib.blm.analysis.study import BEST_SHORTCUT, Study
from blmlib.blm.problems import CORRECT
from blmlib.experiments.stats import Estimate
from blmlib.models import untrained

UNTRAINED, LAYER_0, SINGLE_ROW, NO_CONTEXT = "untrained encoder", "layer 0", "best single row", "no context"
SURFACE = (UNTRAINED, LAYER_0)  # these have the words and their places, and nothing that the layers learnt


@dataclass(frozen=True)
class Control:
    """One control of a `system`: its `kind`, and its outcomes, which are a column of the predictions of `cell`."""

    kind: str
    system: str
    cell: BlmCell
    outcomes: pd.Series

    def share(self) -> dict[str, float]:
        """`score`, `low` and `high`."""
        return self.cell.share(self.outcomes)

    def gain_of(self, cell: BlmCell) -> Estimate | None:
        """A cell's score less this one, on the same problems with the same seeds, if they share any."""
        return cell.lead_over(self.cell, self.outcomes)


def at_layer_0(pooling: str) -> dict[str, Any]:
    """The changes that make a run its layer-0 control. There, no single token has seen the rest of the sentence."""
    return {"layer": 0, "pooling": "tokens" if pooling == "tokens" else "mean"}


def controls_of(cell: BlmCell, cells: Sequence[BlmCell]) -> dict[str, Control]:
    """Those of a cell's controls that were run, by kind. Layers and rows are chosen on development problems.

    :param cell: A trained system on one task.
    :param cells: Where to look for the runs of its controls, such as the `cells` of a `Study`.

    >>> from blmlib.blm.analysis.controls import controls_of
    >>> from blmlib.blm.analysis.study import Study
    >>> from blmlib.runner.notebooks import book_results
    >>> study = Study(book_results() / "matcher")
    >>> [matcher] = study.find("agrf/I, lexical split", "matcher")
    >>> {kind: round(each.share()["score"], 2) for kind, each in controls_of(matcher, study.cells).items()}
    {'no context': 0.49, 'best shortcut': 1.0}
    """
    own = {
        UNTRAINED: Study.best_on_development(layers_of(cell, cells, of_twin=True)),
        LAYER_0: next((each for each in layers_of(cell, cells) if each.layer == 0), None) if cell.layer else None,
        SINGLE_ROW: Study.best_on_development(single_rows_of(cell, cells)),
        NO_CONTEXT: next(iter(_alike(cell, cells, cell.declared["control"], cell.options)), None),
    }
    found = {kind: Control(kind, cell.system, each, each.chose([CORRECT])) for kind, each in own.items() if each}
    found.setdefault(NO_CONTEXT, Control(NO_CONTEXT, cell.system, cell, cell.predictions["no_context"].astype(float)))
    if cell.best_shortcut:
        found[BEST_SHORTCUT] = Control(BEST_SHORTCUT, cell.system, cell, cell.shortcuts[cell.best_shortcut])
    return found


def strongest(controls: Iterable[Control]) -> Control:
    """That with the highest test score, a choice that favours the controls."""
    return max(controls, key=lambda control: control.outcomes.mean())


def layers_of(cell: BlmCell, cells: Sequence[BlmCell], of_twin: bool = False) -> list[BlmCell]:
    """The cells that differ from `cell` in their layer alone, from the lowest up, on its encoder or on the twin."""
    if cell.layer is None:
        return []
    revision = cell.revision
    if of_twin:
        twins = (each.revision for each in cells if untrained.is_twin(each.revision, of=cell.revision))
        revision = next(twins, "")
    changes = [at_layer_0(cell.options["pooling"]), *({"layer": layer} for layer in _layers_in(cells) if layer)]
    return [
        each for change in changes for each in _alike(cell, cells, cell.system, {**cell.options, **change}, revision)
    ]


def single_rows_of(cell: BlmCell, cells: Sequence[BlmCell]) -> list[BlmCell]:
    """The cells that differ from `cell` only in that they see one row, where it sees them all."""
    rows = [] if cell.options["context_rows"] else range(1, cell.summary["model"].get("context_length", 7) + 1)
    return [
        each for row in rows for each in _alike(cell, cells, cell.system, {**cell.options, "context_rows": str(row)})
    ]


def without_controls(cells: Sequence[BlmCell]) -> list[BlmCell]:
    """The cells that are no encoder control of another. Of several layers, that best on development data stays."""
    dropped: set[BlmCell] = set()
    for cell in cells:
        dropped.update(layers_of(cell, cells, of_twin=True), single_rows_of(cell, cells))
        if cell.layer:
            layers = layers_of(cell, cells)
            dropped.update(set(layers) - {Study.best_on_development([each for each in layers if each.layer])})
    return [cell for cell in cells if cell not in dropped]


def _alike(
    cell: BlmCell, cells: Sequence[BlmCell], system: str, options: Mapping[str, Any], revision: str | None = None
) -> list[BlmCell]:
    wanted = system, options, cell.revision if revision is None else revision, cell.problems
    return [each for each in cells if (each.system, each.options, each.revision, each.problems) == wanted]


def _layers_in(cells: Iterable[BlmCell]) -> list[int]:
    return sorted({cell.layer for cell in cells if cell.layer is not None})
