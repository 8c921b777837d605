"""Minimal pairs as whole sentences: a table of pairs, Zorro's lines, or the stimuli of an agreement study."""

import os
from dataclasses import asdict, replace
from pathlib import Path

import pandas as pd

from blmlib.acceptability import minimal_pairs
from blmlib.acceptability.minimal_pairs import EXAMPLES
from blmlib.acceptability.stimuli import has_gaps, read_stimuli
from blmlib.data.corpora import ENTRY_SUFFIXES, files_in, locate
from blmlib.data.opening import unzipped
from blmlib.data.public import public_sets
from blmlib.data.reading import Reading

COLUMNS = ["item", "good", "bad", "phenomenon", "paradigm", "group"]
_ZORRO_LINES = "bad=odd,good=even"


def read_minimal_pairs(
    path: str | os.PathLike[str],
    columns: str | None = None,
    classes: str | None = None,
    encoding: str | None = None,
    quoting: str = "auto",
) -> pd.DataFrame:
    """The minimal pairs of a file or a folder, as a table with a row for each.

    Its columns are `item`, the sentences `good` and `bad`, `phenomenon`, `paradigm`, and a `group` that pairs share if
    they have the same grammatical sentence, or were made from one. A missing phenomenon is the file's name,
    and a missing paradigm the phenomenon.

    :param path: A file or a folder. The names `blimp`, `zorro`, `agreement/linzen`, `agreement/gulordava` and
        `agreement/marvin_linzen` are downloads, and `examples/minimal_pairs` is blmlib's own few pairs.
    :param columns: Other names for the columns, as in `good=acceptable,bad=starred`.
    :param classes: Where each row has one sentence, other names for its labels, as in `ok=good,starred=bad`.
    :param encoding: The encoding of a file, such as `cp1251`. `None` finds it.
    :param quoting: `csv` if quotation marks enclose cells, and `none` if they are text. `auto` is `csv`, except between
        tabs.

    >>> import blmlib
    >>> pairs = blmlib.read_minimal_pairs("examples/minimal_pairs")
    >>> pairs.loc[0, ["good", "bad"]].tolist()
    ['The keys to the cellar are missing.', 'The keys to the cellar is missing.']
    """
    return read_pair_set(os.fspath(path), Reading(columns, classes, encoding, quoting))[1]


def read_pair_set(name: str, reading: Reading) -> tuple[str, pd.DataFrame]:
    """The name for a record, and the pairs in `COLUMNS`."""
    files = [] if name == EXAMPLES else files_in(locate(name, "test"), (".gold", ".text", *ENTRY_SUFFIXES))
    if any(has_gaps(file, reading) for file in files):
        name, rows = read_stimuli(name, reading)
        sentences = {side: rows["before"] + rows[side] + rows["after"] for side in ("good", "bad")}
        pairs = rows.assign(**sentences, phenomenon=rows["condition"], paradigm=rows["condition"])
        return name, _grouped(pairs.astype({"item": str, "group": str}))
    is_zorro = bool(files) and not reading.columns and all(map(_is_of_zorro, files))
    options = asdict(replace(reading, columns=_ZORRO_LINES) if is_zorro else reading)
    name, pairs = minimal_pairs.read_minimal_pairs(name, **options)
    if is_zorro:  # its files are named PHENOMENON-PARADIGM
        pairs["phenomenon"] = pairs["paradigm"].str.rpartition("-")[0]
    return name, _grouped(pairs.assign(group=pairs["item"]))


def _grouped(pairs: pd.DataFrame) -> pd.DataFrame:
    """Pairs with the same grammatical sentence are not independent, and a baseline must not learn one from another."""
    return pairs.assign(group=pairs.groupby("good")["group"].transform("first"))[COLUMNS]


def _is_of_zorro(file: Path) -> bool:
    place = f"zorro/{unzipped(file).name}"
    return any(each.place == place for source in public_sets() for each in source.files)
