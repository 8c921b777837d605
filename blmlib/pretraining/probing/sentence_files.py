"""A probing task from a file: SentEval's own layout, or any table of sentences and their labels."""

import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pandas as pd

from blmlib.data.corpora import Entry, Fields, read_entries, require_used
from blmlib.data.labels import NO_LABEL, Labels, warn_of_slips
from blmlib.data.objects import holds_objects
from blmlib.data.opening import text_encoding, unzipped
from blmlib.data.reading import USUAL, Reading, Tally
from blmlib.data.splits import shuffled
from blmlib.data.storage import short_name
from blmlib.data.tables import tabbed_lines
from blmlib.data.workbooks import is_workbook
from blmlib.errors import InputError, shorten
from blmlib.pretraining.probing.sentence_tasks import COLUMNS, PARTS, TASKS, dealt_parts

FIELDS = Fields(
    {
        "text": ("text", "sentence"),
        "label": ("label", "class"),
        "part": ("part", "split", "partition"),
        "group": ("group",),
    },
    required=[("text", "label")],
    hint="Or use SentEval's layout: no header, and tr, va or te, a class and a sentence, with tabs between.",
)

_USUAL_UNLABELLED_SHARE = 0.05
_SENTEVAL = ("part", "label", "text")
_PART_NAMES = PARTS | {part: part for part in PARTS.values()} | dict.fromkeys(("val", "valid", "validation"), "dev")


def read_senteval(path: Path) -> pd.DataFrame:
    """The rows that `read_sentences` gives with the usual options."""
    return read_sentences(path)[0]


def read_sentences(path: Path, reading: Reading = USUAL, seed: int = 0) -> tuple[pd.DataFrame, Tally]:
    """The `part`, `label`, `group` and `text` of each row that has a label and a sentence, by its place from 0.

    A table with no column for the part is split by `seed`, so that no group is in two parts.
    """
    entries, has_header = _entries(path, reading)
    require_used(reading.columns, (column for entry in entries for column in entry.columns.values()))
    labels, tally, found, first_spelling = Labels(reading.classes), Tally(len(entries)), {}, dict[str, str]()
    spellings = set[tuple[str, str]]()
    has_parts = any("part" in entry.cells for entry in entries)
    for place, entry in enumerate(entries):
        label = labels.renamed(entry.cells["label"])
        # SentEval's classes may be any words, such as "hidden", and so they stay as they are written.
        name = labels.class_of(entry.cells["label"], entry.where) if has_header or not label else label
        if not name:
            tally.left_out[NO_LABEL] += 1
        elif not entry.cells["text"]:
            tally.left_out["with an empty sentence"] += 1
        else:
            text, part = entry.sentence("text"), _part(entry) if has_parts else ""
            spellings.add((name, label))
            found[place] = (part, first_spelling.setdefault(name, label), entry.cells.get("group") or text, text)
    if not found:
        raise InputError(f"{path}: none of its {len(entries):,} rows has both a label and a sentence.")
    rows = pd.DataFrame(list(found.values()), list(found), COLUMNS)
    tally.say(short_name(path))
    _warn_of_lost_classes(spellings, first_spelling, tally)
    if unzipped(path).stem not in TASKS:  # SentEval's own classes are alike on purpose, as NN and NNS are
        warn_of_slips({f"the part for {part}": Counter(each) for part, each in rows.groupby("part")["label"]})
    if not has_parts:
        rows["part"] = dealt_parts(rows.loc[shuffled(rows.index, "parts", seed)])
    return rows, tally


def _warn_of_lost_classes(spellings: set[tuple[str, str]], first_spelling: dict[str, str], tally: Tally) -> None:
    """A user's classes may be anything, such as n beside N, or - beside +."""
    for name, label in sorted(spellings):
        if label != first_spelling[name]:
            warnings.warn(
                f"The labels {first_spelling[name]!r} and {label!r} are taken as one class. If they are two, say so "
                f"with the parameter classes, as in {first_spelling[name]}=one,{label}=other.",
                stacklevel=3,
            )
    if tally.left_out[NO_LABEL] > _USUAL_UNLABELLED_SHARE * tally.rows:
        warnings.warn(
            "The labels -, -1 and hidden say that a row has none. If one of them is a class, rename it with the "
            "parameter classes, as in -=minus.",
            stacklevel=3,
        )


def _entries(path: Path, reading: Reading) -> tuple[list[Entry], bool]:
    """The entries, and whether the file names its columns."""
    if not (holds_objects(path) or is_workbook(path)):
        reading = replace(reading, encoding=text_encoding(path, reading.encoding))
        first_cell = next((cells[0] for _, cells in tabbed_lines(path, reading.encoding)), "")
        if first_cell in PARTS and reading.quoting == "csv":
            return read_entries(path, replace(FIELDS, implied=_SENTEVAL), reading), False
        if first_cell in PARTS:
            return list(_senteval_entries(path, reading.encoding)), False
    return read_entries(path, FIELDS, reading), True


def _senteval_entries(path: Path, encoding: str | None) -> Iterator[Entry]:
    """A line has a part, a class, perhaps more, and lastly the sentence."""
    for where, cells in tabbed_lines(path, encoding):
        if len(cells) < len(_SENTEVAL):
            raise InputError(
                f"{where}: {shorten(' '.join(cells))} is not tr, va or te, a class and a sentence, with tabs between."
            )
        if " " not in cells[-1] and any(" " in cell for cell in cells[2:-1]):
            raise InputError(f"{where}: the sentence must be the last cell, and that is {shorten(cells[-1])}.")
        yield Entry(where, dict(zip(_SENTEVAL, (*cells[:2], cells[-1]), strict=True)), {}, in_table=True)


def _part(entry: Entry) -> str:
    if (written := entry.cells.get("part", "")).lower() not in _PART_NAMES:
        raise InputError(f"{entry.where}: the part {shorten(written)} is none of {', '.join(_PART_NAMES)}.")
    return _PART_NAMES[written.lower()]
