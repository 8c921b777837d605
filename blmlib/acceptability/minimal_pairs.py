"""Read minimal pairs, a grammatical and an ungrammatical sentence: a pair in each row, or a sentence in each."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TypeVar

import pandas as pd

from blmlib.data.corpora import (
    ENTRY_SUFFIXES,
    MINIMAL_PAIRS,
    Entry,
    files_in,
    locate,
    read_entries,
    require_used,
    warn_of_unread,
)
from blmlib.data.labels import Labels
from blmlib.data.opening import open_text, unzipped
from blmlib.data.reading import Reading, Tally, assignments
from blmlib.data.spacing import odd_spaces
from blmlib.data.splits import shuffled
from blmlib.data.storage import short_name, storable_name
from blmlib.data.tables import truth_value
from blmlib.data.textfiles import clean
from blmlib.errors import InputError, shorten

EXAMPLES = "examples/minimal_pairs"
# The good and the bad sentence of MultiBLiMP, and of RuBLiMP with its paradigm. They count only all together, since
# another file's source and target may be translations.
_OWN_NAMES = [("sen", "wrong_sen"), ("source_sentence", "target_sentence", "pid")]
PAIR_FIELDS = replace(
    MINIMAL_PAIRS,
    names={**MINIMAL_PAIRS.names, **{name: (name,) for name in ("sentence", "label", *chain(*_OWN_NAMES))}},
    required=[*MINIMAL_PAIRS.required, ("sentence", "label"), *_OWN_NAMES],
    hint="If each row has one sentence and its label, write columns=sentence=mine,label=other. "
    "If the sentences are on alternate lines, say which comes first, as in columns=bad=odd,good=even.",
)

_PLAIN_TEXT = (".txt", ".tab")
_IS_GOOD = {"good": True, "grammatical": True, "acceptable": True, "correct": True}
_IS_GOOD |= {"bad": False, "ungrammatical": False, "unacceptable": False, "wrong": False}

Row = TypeVar("Row")


def read_minimal_pairs(
    name: str,
    columns: str | None = None,
    classes: str | None = None,
    encoding: str | None = None,
    quoting: str = "auto",
) -> tuple[str, pd.DataFrame]:
    """The name for a record, and the pairs of a file or a folder: `item`, `good`, `bad`, `phenomenon` and `paradigm`.

    `item` is the file's name and the pair's place in it, from 1. A missing `phenomenon` is taken from the file's name,
    and a missing `paradigm` from the phenomenon. `Reading` describes the options.
    """
    path = Path(__file__).parent / "data/minimal_pairs.csv" if name == EXAMPLES else locate(name, "test")
    reading, rows, used = Reading(columns, classes, encoding, quoting), [], set[str]()
    files = files_in(path, ENTRY_SUFFIXES)
    # Beside tables, a .txt file is more likely a licence than data.
    files = [file for file in files if unzipped(file).suffix.lower() not in _PLAIN_TEXT] or files
    warn_of_unread(path, files)
    for file in files:
        known_as = Path(storable_name(unzipped(file).name))
        entries = alternate_lines(file, reading) or read_entries(file, PAIR_FIELDS, reading)
        for place, entry in enumerate(as_pairs(entries, file, reading), 1):
            used.update(entry.columns.values())
            phenomenon = entry.cells.get("phenomenon") or known_as.stem
            sentences = entry.sentence("good"), entry.sentence("bad")
            rows.append((f"{known_as}:{place}", *sentences, phenomenon, entry.cells.get("paradigm") or phenomenon))
    require_used(columns, used)
    name = name if name == EXAMPLES else short_name(path)
    Tally(len(rows), unit="pair").say(name)
    pairs = pd.DataFrame(rows, columns=["item", "good", "bad", "phenomenon", "paradigm"])
    _warn_of_odd_spaces(name, pairs)
    return name, pairs


def stratified(pairs: pd.DataFrame, each: int | None, seed: int) -> pd.DataFrame:
    """At most `each` pairs of every paradigm, drawn at random and left in their order."""
    mixed = pairs.iloc[shuffled(range(len(pairs)), "sample", seed)]
    return mixed.groupby("paradigm").head(each or len(pairs)).sort_index().reset_index(drop=True)


def alternate_lines(path: Path, reading: Reading) -> list[Entry]:
    """The pairs of a file with a sentence a line, if `columns` gives good and bad the odd and the even lines."""
    turns = {role: name.lower() for role, name in assignments(reading.columns, "columns", "good=mine")}
    if turns not in ({"good": "odd", "bad": "even"}, {"good": "even", "bad": "odd"}):
        return []
    with open_text(path, reading.encoding) as stream:
        lines = [(number, text) for number, line in enumerate(stream, 1) if (text := clean(line))]
    _require_plain_pairs(lines, path)
    first, second = sorted(turns, key=lambda role: turns[role] == "even")
    return [
        Entry(f"{path}, line {number}", {first: odd, second: even}, turns, in_table=True)
        for (number, odd), (_, even) in in_twos(lines, path)
    ]


def as_pairs(entries: list[Entry], path: Path, reading: Reading) -> list[Entry]:
    """Entries with `good` and `bad`. Those with one `sentence` and a `label` are joined, each with the next."""
    entries = [_in_usual_names(entry) for entry in entries]
    roles = ("good", "bad") if {"good", "bad"} <= set(entries[0].cells) else ("sentence", "label")
    if odd := next((entry for entry in entries if not set(roles) <= set(entry.cells)), None):
        raise InputError(f"{odd.where} has other keys than the first entry.")
    if "good" in roles:
        return entries
    labels = Labels(reading.classes)
    return [_joined(first, second, labels) for first, second in in_twos(entries, path)]


def in_twos(rows: Sequence[Row], path: Path) -> Iterator[tuple[Row, Row]]:
    """The first row with the second, the third with the fourth, and so on."""
    if len(rows) % 2:
        raise InputError(f"{path} has {len(rows):,} sentences, which cannot all be in pairs.")
    return zip(rows[::2], rows[1::2], strict=True)


def _in_usual_names(entry: Entry) -> Entry:
    for names in _OWN_NAMES:
        if set(names) <= set(entry.cells):
            usual = dict(zip(("good", "bad", "paradigm"), (entry.cells[name] for name in names), strict=False))
            return entry._replace(cells=usual | entry.cells)
    return entry


def _require_plain_pairs(lines: Sequence[tuple[int, str]], path: Path) -> None:
    """One line too many or too few would swap good and bad from there on. `lines` are numbered, and not empty."""
    if not lines:
        raise InputError(f"{path} holds no sentences.")
    if unzipped(path).suffix.lower() in set(ENTRY_SUFFIXES) - set(_PLAIN_TEXT):
        raise InputError(f"{path}: odd and even are for plain text with a sentence a line, such as a .txt file.")
    for number, text in lines:
        if "\t" in text or text.startswith("# "):
            raise InputError(f"{path}, line {number}: {shorten(text)} is a comment or has columns, and is no sentence.")
    starts = [place for place in range(1, len(lines)) if lines[place][0] > lines[place - 1][0] + 1]
    is_double_spaced = len(starts) == len(lines) - 1
    if not is_double_spaced and (inside := next((place for place in starts if place % 2), None)):
        raise InputError(f"{path}, line {lines[inside - 1][0]}: this sentence has no partner before the empty line.")


def _warn_of_odd_spaces(name: str, pairs: pd.DataFrame) -> None:
    good, bad = (pairs[side].map(odd_spaces) for side in ("good", "bad"))
    if len(unequal := pairs.index[good != bad]):
        first = unequal[0]
        warnings.warn(
            f"{name}: in {len(unequal):,} of {len(pairs):,} pairs the two sentences differ in their spacing, which can "
            f"decide a score. The first is {pairs['item'][first]} ({(good[first] or bad[first])[0]}).",
            stacklevel=3,
        )


def _joined(first: Entry, second: Entry, labels: Labels) -> Entry:
    sides = {"good" if _is_good(entry, labels) else "bad": entry.sentence("sentence") for entry in (first, second)}
    if len(sides) < 2 or any(first.cells.get(role) != second.cells.get(role) for role in ("phenomenon", "paradigm")):
        raise InputError(f"{first.where} and the next must be a pair: a good and a bad sentence of one paradigm.")
    return first._replace(cells=first.cells | sides)


def _is_good(entry: Entry, labels: Labels) -> bool:
    label = labels.renamed(entry.cells["label"])
    if (is_good := _IS_GOOD.get(label.lower(), truth_value(label))) is None:
        raise InputError(
            f"{entry.where}: the label {shorten(label)} is neither good nor bad. "
            "Say what it means with the parameter classes, as in ok=good,starred=bad."
        )
    return is_good
