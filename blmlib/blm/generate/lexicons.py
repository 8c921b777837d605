"""A lexicon: a spreadsheet with a row for each set of words.

A slot owns the columns that bear its name, as `subject`, `subject_sg` and `subject_gender` do.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from math import prod
from pathlib import Path

from blmlib.blm.files.layouts import GROUP_SEPARATOR
from blmlib.data.tables import read_table
from blmlib.data.textfiles import sentence_fault
from blmlib.errors import InputError

MAX_WORD_SETS = 100_000
PLAIN = "word"  # a word list's name for the lexicon column that has no suffix, such as `subject`

Word = Mapping[str, str]  # a word's forms and attributes, such as sg, pl and gender


@dataclass(frozen=True, eq=False)
class WordSet:
    """The words of one type I problem. Sets that share a `seed` stay together in a lexical split."""

    seed: str
    cells: Mapping[str, str]
    origin: str

    def word(self, slot: str) -> Word:
        """The word in a slot."""
        return {
            column.removeprefix(slot).removeprefix("_") or PLAIN: value
            for column, value in self.cells.items()
            if owns(slot, column)
        }

    def with_word(self, slot: str, word: Word) -> "WordSet":
        """The same set with another word in a slot. Nothing of the old word is left."""
        others = {column: value for column, value in self.cells.items() if not owns(slot, column)}
        return replace(self, cells=others | {column_of(slot, name): value for name, value in word.items()})


def owns(slot: str, column: str) -> bool:
    """Whether a lexicon column belongs to a slot."""
    return column == slot or column.startswith(f"{slot}_")


def column_of(slot: str, name: str) -> str:
    """The lexicon column for one form or attribute of a slot's word."""
    return slot if name == PLAIN else f"{slot}_{name}"


def read_rows(path: Path, required: Sequence[str]) -> list[tuple[str, dict[str, str]]]:
    """Each row's place and its cells by column name, from a table that has the `required` columns."""
    table = read_table(
        path, lambda columns: len(columns) > 1 and required[0] in columns, f"columns that include {', '.join(required)}"
    )
    if missing := [name for name in required if name not in table.columns]:
        raise InputError(f"{path}: the header lacks the column {missing[0]}.")
    rows = []
    for row, cells in table.rows:
        for column, cell in enumerate(cells):
            if cell and (fault := sentence_fault(cell)):
                raise InputError(f"{table.where(row, column)}: {fault}")
        rows.append((table.where(row), {name: cell for name, cell in zip(table.columns, cells, strict=True) if name}))
    if not rows:
        raise InputError(f"{path}: there are no rows under the header.")
    return rows


def read_lexicon(path: Path, recombine: Sequence[str] = ()) -> list[WordSet]:
    """The word sets of a lexicon. The `recombine` slots mix freely among the rows of one seed."""
    by_seed: dict[str, list[WordSet]] = defaultdict(list)
    first_with: dict[tuple[str, ...], str] = {}
    for origin, cells in read_rows(path, ["seed"]):
        if not cells["seed"] or GROUP_SEPARATOR in cells["seed"]:
            raise InputError(f"{origin}, column seed: every row needs a seed, with no {GROUP_SEPARATOR} in it.")
        if (twin := first_with.setdefault(tuple(cells.values()), origin)) != origin:
            raise InputError(f"{origin} repeats {twin}. Remove one.")
        by_seed[cells["seed"]].append(WordSet(cells["seed"], cells, origin))
    recombine = list(dict.fromkeys(recombine))
    count = sum(prod(len(_distinct_words(rows, slot)) for slot in recombine) for rows in by_seed.values())
    if count > MAX_WORD_SETS:
        raise InputError(f"{path}: its rows recombine into {count:,} word sets; the limit is {MAX_WORD_SETS:,}.")
    return [word_set for rows in by_seed.values() for word_set in _recombined(rows, recombine)]


def _distinct_words(rows: list[WordSet], slot: str) -> list[Word]:
    """A slot's words among the rows of a seed. A row may leave a slot empty."""
    words = [row.word(slot) for row in rows]
    return list({tuple(word.values()): word for word in words if any(word.values())}.values()) or words[:1]


def _recombined(rows: list[WordSet], slots: Sequence[str]) -> list[WordSet]:
    if not slots:
        return rows
    # The other columns describe the seed as a whole: give them once, or the same in every row.
    shared = dict(rows[0].cells)
    for row in rows[1:]:
        for column, value in row.cells.items():
            if value and not any(owns(slot, column) for slot in slots):
                if shared[column] not in ("", value):
                    raise InputError(
                        f"{row.origin}, column {column}: {value!r} differs from {shared[column]!r} in another row "
                        f"of the seed {row.seed!r}. Only {', '.join(slots)} may differ within a seed."
                    )
                shared[column] = value
    place = rows[0].origin if len(rows) == 1 else f"{rows[0].origin} or another row of the seed {rows[0].seed!r}"
    word_sets = []
    for words in product(*(_distinct_words(rows, slot) for slot in slots)):
        cells = {
            column_of(slot, name): value
            for slot, word in zip(slots, words, strict=True)
            for name, value in word.items()
        }
        word_sets.append(WordSet(rows[0].seed, shared | cells, place))
    return word_sets
