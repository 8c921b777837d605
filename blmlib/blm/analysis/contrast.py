"""Solvers side by side, input by input, so that a design's merit can be told from that of what it reads."""

from collections.abc import Iterable

import pandas as pd

from blmlib.blm.analysis.cell import BlmCell

_POOLINGS = {"cls": "first token", "last": "last token", "mean": "mean", "tokens": "all tokens"}


def input_of(cell: BlmCell) -> str:
    """What a cell's system reads, as in `mean of layer 8, standardised`."""
    source = "own vectors" if cell.layer is None else f"{_POOLINGS[cell.options['pooling']]} of layer {cell.layer}"
    return f"{source}, standardised" if cell.config["standardise"] else source


def by_input(cells: Iterable[BlmCell]) -> dict[tuple[str, str], BlmCell]:
    """One task's cells by system and input, with the systems of an input together, and token vectors last.

    Of several with one system and input, that with the fewest unusual options stays. A single row's runs are left out.
    """
    whole = [cell for cell in cells if cell.kind != "prompt" and not cell.options["context_rows"]]
    found: dict[tuple[str, str], BlmCell] = {}
    for cell in sorted(whole, key=lambda cell: (*_rank(cell), len(cell.unusual))):
        found.setdefault((cell.system, input_of(cell)), cell)
    return found


def scores_by_input(cells: Iterable[BlmCell]) -> pd.DataFrame:
    """`score`, `low` and `high` for each entry of `by_input`."""
    return pd.DataFrame({key: cell.share() for key, cell in by_input(cells).items()}).T


def _rank(cell: BlmCell) -> tuple[int, int, bool, str]:
    pooling = cell.options["pooling"]
    place = list(_POOLINGS).index(pooling) if pooling in _POOLINGS else 0
    return place, cell.layer or 0, bool(cell.config["standardise"]), cell.system
