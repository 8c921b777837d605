"""Read minimal pairs, a grammatical and an ungrammatical sentence, from BLiMP's files or any table."""

from pathlib import Path

import pandas as pd

from blmlib.data.corpora import JSON_SUFFIXES, MINIMAL_PAIRS, files_in, locate, read_entries, require_used
from blmlib.data.splits import shuffled
from blmlib.data.storage import short_name

EXAMPLES = "examples/minimal_pairs"

_SUFFIXES = (*JSON_SUFFIXES, ".csv", ".tsv", ".xlsx")


def read_minimal_pairs(name: str, columns: str | None = None) -> tuple[str, pd.DataFrame]:
    """The name for a record, and the pairs of a file or a folder: `item`, `good`, `bad`, `phenomenon` and `paradigm`.

    `item` is the file's name and the pair's place in it, from 1. A missing `phenomenon` is taken from the file's name,
    and a missing `paradigm` from the phenomenon.
    """
    path = Path(__file__).parent / "data/minimal_pairs.csv" if name == EXAMPLES else locate(name, "test")
    rows, used = [], set[str]()
    for file in files_in(path, _SUFFIXES):
        for place, entry in enumerate(read_entries(file, MINIMAL_PAIRS.renamed(columns)), 1):
            used.update(entry.columns.values())
            phenomenon = entry.cells.get("phenomenon") or file.stem
            sentences = entry.sentence("good"), entry.sentence("bad")
            rows.append((f"{file.name}:{place}", *sentences, phenomenon, entry.cells.get("paradigm") or phenomenon))
    require_used(columns, used)
    table = pd.DataFrame(rows, columns=["item", "good", "bad", "phenomenon", "paradigm"])
    return name if name == EXAMPLES else short_name(path), table


def stratified(pairs: pd.DataFrame, each: int | None, seed: int) -> pd.DataFrame:
    """At most `each` pairs of every paradigm, drawn at random and left in their order."""
    mixed = pairs.iloc[shuffled(range(len(pairs)), "sample", seed)]
    return mixed.groupby("paradigm").head(each or len(pairs)).sort_index().reset_index(drop=True)
