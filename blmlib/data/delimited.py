"""Rows of delimited text, and the rule for quotation marks between tabs."""

import csv
import re
import warnings
from collections.abc import Callable, Iterator
from itertools import count, islice
from pathlib import Path
from typing import Any

from blmlib.data.opening import reopen_text
from blmlib.errors import shorten

DELIMITERS = {"commas": ",", "tabs": "\t", "semicolons": ";", "bars": "|"}

_QUOTED = re.compile(r'"(?:[^"]|"")*"')
_QUOTED_AS_IN_R = re.compile(r'"(?:\\"|[^"])*"')
_NUMBER = re.compile(r"[-+.\d]*|true|false", re.IGNORECASE)

Row = tuple[int, list[str]]
Reader = Callable[[], Iterator[Row]]


class Unreadable(str):
    """The reason why a row cannot be split. It is raised only if the row turns out to be in the table's body."""


def reader(path: Path, encoding: str, delimiter: str, quoted: bool, backslashed: bool = False) -> Reader:
    """What goes through the file's rows from the top, each time that it is called.

    With `backslashed`, a quotation mark inside a cell has a backslash before it, and is not doubled.
    """

    def rows() -> Iterator[Row]:
        with reopen_text(path, encoding) as stream:
            quoting: Any = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
            text = (line.replace('\\"', '""') for line in stream) if backslashed else stream
            lines = csv.reader(text, delimiter=delimiter, quoting=quoting, strict=True, skipinitialspace=True)
            for number in count(1):
                try:
                    yield number, next(lines)
                except StopIteration:
                    return
                except csv.Error as error:
                    yield number, [Unreadable(_explain(error))]

    return rows


def tab_reader(path: Path, encoding: str, header_row: int, width: int, official: bool = False) -> Reader:
    """Between tabs, quotation marks are text, unless they stand exactly where a spreadsheet or `csv` puts its own.

    Those programs double the marks inside a cell, or quote every cell of text, or every cell that holds a tab, a line
    break or (Excel) a comma. An `official` corpus was not saved by Excel. R quotes the header too, and writes a
    backslash before a mark inside a cell.
    """
    raw, quoted = (reader(path, encoding, "\t", each) for each in (False, True))

    def body(rows: Reader) -> Iterator[list[str]]:
        return (cells for _, cells in islice(rows(), header_row, None) if any(cells))

    def cells() -> Iterator[str]:
        return (cell.strip() for row in body(raw) for cell in row)

    def is_rectangular(rows: Reader) -> bool:
        return all(len(row) >= width and not any(row[width:]) for row in body(rows))

    def with_marks() -> Iterator[str]:
        return (cell for cell in cells() if cell.startswith('"'))

    header = [cell for number, row in islice(raw(), header_row) if number == header_row for cell in row]
    header_is_quoted = any(cell.startswith('"') for cell in header)
    has_marks = has_doubled_marks = False
    for cell in with_marks():
        if not _QUOTED.fullmatch(cell):
            if header_is_quoted:
                return reader(path, encoding, "\t", True, all(map(_QUOTED_AS_IN_R.fullmatch, with_marks())))
            return quoted if is_rectangular(quoted) and not is_rectangular(raw) else raw
        has_marks, has_doubled_marks = True, has_doubled_marks or '""' in cell
    if not has_marks:
        return raw
    all_are_quoted = all(cell.startswith('"') or _NUMBER.fullmatch(cell) for cell in cells())
    if has_doubled_marks or (all_are_quoted and header_is_quoted):
        return quoted
    as_excel = all(("," in cell) == ('"' in cell) == cell.startswith('"') for cell in cells())
    if official or not (all_are_quoted or as_excel):
        return raw
    example = shorten(next(with_marks()))
    which = "every cell of text" if all_are_quoted else "just the cells with a comma, as Excel saves them"
    warnings.warn(
        f"{path.name} has quotation marks around {which}, such as {example}. "
        "They were taken off. The parameter quoting keeps them (none), or confirms this (csv).",
        stacklevel=2,
    )
    return quoted


def warning_of_joined_rows(rows: Iterator[Row], path: Path, delimiter: str, width: int) -> Iterator[Row]:
    """The same rows. Two stray quotation marks can make one cell of the lines between them, and that gets a warning."""
    has_warned = False
    for number, cells in rows:
        later_lines = (line for cell in cells if "\n" in cell or "\r" in cell for line in cell.splitlines()[1:])
        if not has_warned and (line := next((x for x in later_lines if x.count(delimiter) >= max(1, width - 1)), "")):
            has_warned = True
            warnings.warn(
                f"{path.name}, row {number}: quotation marks make {shorten(line)} part of a cell, though it looks like "
                "a row of its own. If it is one, set the parameter quoting to none. If not, set it to csv.",
                stacklevel=2,
            )
        yield number, cells


def _explain(error: csv.Error) -> str:
    if "field limit" in str(error):
        return f"a cell is past the limit of {csv.field_size_limit():,} characters. Is a quotation mark left open?"
    return (
        f"a quotation mark is left open or misplaced ({error}). "
        'Put such a sentence in quotation marks and double its own: """Yes,"" she said." '
        "If the file's marks are all part of the text, set the parameter quoting to none."
    )
