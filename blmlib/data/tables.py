"""The one reader and writer of tables: delimited text, .xlsx, JSON Lines and Parquet, as people save them."""

import csv
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path
from typing import Any

from blmlib.data import delimited, workbooks
from blmlib.data.delimited import Reader, Row, Unreadable
from blmlib.data.objects import as_cell, holds_objects, read_objects
from blmlib.data.opening import open_text, text_encoding
from blmlib.data.reading import USUAL, Reading, assignments
from blmlib.data.storage import whole_or_nothing
from blmlib.data.textfiles import clean
from blmlib.errors import InputError, shorten, suggest

SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".xlsx")
HEADER_WITHIN_ROWS = 50
MAX_COLUMNS = 16_384  # Excel's own limit

_TRUE = {"true", "t", "1", "1.0", "1,0", "yes", "y", "vrai", "oui", "wahr", "ja", "vero", "verdadero", "sì", "sí"}
_FALSE = {"false", "f", "0", "0.0", "0,0", "no", "n", "faux", "non", "falsch", "nein", "falso"}
# A spreadsheet runs such a cell as a formula. Writing adds an apostrophe to prevent that, and reading removes it.
_FORMULA = re.compile(r"'*[=+\-@]")

HeaderTest = Callable[[list[str]], bool]


@dataclass(frozen=True)
class Table:
    """A header and its rows, which can be gone through once.

    `columns` are the names in lower case with `_` for spaces, and `titles` the names as written. A row is its
    number as a spreadsheet shows it, and one string for each column.
    """

    path: Path
    columns: list[str]
    titles: list[str]
    rows: Iterator[Row]
    row_name: str = "row"

    def where(self, row: int, column: int | None = None) -> str:
        """A place in the file, for a message."""
        place = f"{self.path}, {self.row_name} {row}"
        return place if column is None else f"{place}, column {self.titles[column] or column + 1}"


def read_table(
    path: Path,
    is_header: HeaderTest,
    expected: str,
    unquoted: HeaderTest | None = None,
    implied: Sequence[str] = (),
    reading: Reading = USUAL,
    escaped: bool = True,
) -> Table:
    """Open a table. Every cell stays text, and only wholly empty rows are passed over.

    The header is the first row whose column names satisfy `is_header`; that also settles the delimiter, and
    what stands above it is a title. `expected` describes the header, for the message when there is none.
    A tab-separated header that satisfies `unquoted` is that of an official corpus, such as GLUE's.
    A tab-separated file with no header is read if its first row fits the `implied` names.
    Each `name=mine` of `reading.columns` gives the file's column `mine` that name.
    `escaped` is for a kind of file that `write_table` may have written, and takes off the apostrophes that it adds.
    """
    renames = [(column_name(new), column_name(old)) for new, old in assignments(reading.columns, "columns", "id=mine")]

    def names_of(titles: Sequence[str]) -> list[str]:
        return _renamed([column_name(title) for title in titles], renames)

    def fits(titles: Sequence[str]) -> bool:
        return is_header(names_of(titles))

    if holds_objects(path):
        table = _table_of_objects(path, fits, expected, reading.encoding)
    else:
        table = _table_with_header(path, fits, expected, unquoted, implied, reading)
        if escaped:
            table = replace(table, rows=((number, [*map(_unescaped, cells)]) for number, cells in table.rows))
    for new, old in renames:
        if not any(name in table.columns for role, name in renames if role == new):
            known = [name for name in table.columns if name]
            raise InputError(f"Parameter columns: {path} has no column {old!r}. {suggest(old, known)}")
    return replace(table, columns=names_of(table.titles))


def tabbed_lines(path: Path, encoding: str | None = None) -> Iterator[tuple[str, list[str]]]:
    """The place and cells of each line that is not empty, in a file of tabs with no header and no quoting."""
    with open_text(path, encoding) as stream:
        for number, line in enumerate(stream, 1):
            if any(cells := [clean(cell) for cell in line.split("\t")]):
                yield f"{path}, line {number}", cells


def column_name(title: str) -> str:
    """A column's title in a standard spelling, so that 'Answer label 1 ' and 'answer_label_1' are the same."""
    return re.sub(r"[\s_-]+", "_", clean(title).lower())


def truth_value(text: str) -> bool | None:
    """TRUE, true, 1, VRAI and their like; None for what is neither true nor false."""
    word = text.lower()
    return True if word in _TRUE else False if word in _FALSE else None


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Write .xlsx, tab-separated .tsv or comma-separated text, in which no cell can act as a formula."""
    escaped = (
        [f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else str(cell) for cell in row] for row in rows
    )
    with whole_or_nothing(path) as draft:
        if path.suffix.lower() == ".xlsx":
            workbooks.write_workbook(draft, header, escaped, path)
            return
        # Without the byte order mark, Excel shows UTF-8 accents as rubbish.
        with draft.open("w", encoding="utf-8-sig", newline="") as stream:
            delimiter = "\t" if path.suffix.lower() in (".tsv", ".tab") else ","
            writer = csv.writer(stream, delimiter=delimiter, lineterminator="\n")
            writer.writerow(header)
            writer.writerows(escaped)


def _table_with_header(
    path: Path, fits: HeaderTest, expected: str, unquoted: HeaderTest | None, implied: Sequence[str], reading: Reading
) -> Table:
    readers: dict[str, Reader]
    if workbooks.is_workbook(path):
        readers = {f"on sheet {name!r}": read for name, read in workbooks.readers_by_sheet(path).items()}
    else:
        encoding = text_encoding(path, reading.encoding)
        readers = {
            f"with {name}": delimited.reader(path, encoding, delimiter, quoted=reading.quoting != "none")
            for name, delimiter in delimited.DELIMITERS.items()
        }
    found = {name: header for name, read in readers.items() if (header := _find_header(read(), fits, path))}
    if not found and implied and "with tabs" in readers:
        first_row = next((cells for _, cells in tabbed_lines(path, encoding)), [])
        found = {"with tabs": (0, [*implied])} if len(first_row) == len(implied) else {}
    if not found:
        raise InputError(f"{path}: no header in the first {HEADER_WITHIN_ROWS} rows. Expected {expected}.")
    if len(found) > 1:
        raise InputError(f"{path}: a table is found both {' and '.join(found)}. Keep one table in a file.")
    [(name, (header_row, titles))] = found.items()
    columns = _distinct_columns(titles, f"{path}, row {header_row}")
    if name == "with tabs" and reading.quoting == "auto":
        official = not header_row or bool(unquoted and unquoted(columns))
        readers[name] = delimited.tab_reader(path, encoding, header_row, len(titles), official)
    rows = readers[name]()
    if reading.quoting == "auto" and (delimiter := delimited.DELIMITERS.get(name.removeprefix("with "))):
        rows = delimited.warning_of_joined_rows(rows, path, delimiter, len(titles))
    return Table(path, columns, titles, _body_rows(path, rows, header_row, titles))


def _table_of_objects(path: Path, fits: HeaderTest, expected: str, encoding: str | None) -> Table:
    objects = [fields for _, fields in read_objects(path, encoding)]
    keys = list(dict.fromkeys(key for fields in objects for key in fields))
    if not objects:
        raise InputError(f"{path} holds no entries.")
    columns = _distinct_columns(keys, str(path))
    if not fits(keys):
        raise InputError(f"{path} has the keys {shorten(', '.join(keys), 120)}. Expected {expected}.")
    rows = ((number, [as_cell(fields.get(key)) for key in keys]) for number, fields in enumerate(objects, 1))
    return Table(path, columns, keys, rows, "entry")


def _renamed(columns: list[str], renames: list[tuple[str, str]]) -> list[str]:
    """A column whose name goes to another is left without one."""
    old_names = {new: old for new, old in reversed(renames) if old in columns}
    new_names = {old: new for new, old in old_names.items()}
    return [new_names.get(column, "" if column in old_names else column) for column in columns]


def _distinct_columns(titles: list[str], where: str) -> list[str]:
    _check_width(titles, where)
    columns, first_place = [column_name(title) for title in titles], dict[str, int]()
    for place, column in enumerate(columns, 1):
        if column and first_place.setdefault(column, place) != place:
            raise InputError(
                f"{where}: the header has {titles[place - 1]} twice, "
                f"in columns {first_place[column]} and {place}. Remove or rename one."
            )
    return columns


def _check_width(cells: list[str], where: str) -> None:
    if len(cells) > MAX_COLUMNS:
        raise InputError(f"{where}: {len(cells):,} columns are past the limit of {MAX_COLUMNS:,}.")


def _find_header(rows: Iterator[Row], fits: HeaderTest, path: Path) -> Row | None:
    for number, cells in takewhile(lambda row: row[0] <= HEADER_WITHIN_ROWS, rows):
        _check_width(cells, f"{path}, row {number}")
        if fits(cells):
            titles = [clean(cell) for cell in cells]
            while not titles[-1]:
                titles.pop()
            return number, titles
    return None


def _unescaped(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell


def _check_title(cells: list[str], width: int, where: str, header_row: int) -> None:
    """Sorting a sheet can leave rows of data above its header."""
    filled, advice = sum(bool(cell.strip()) for cell in cells), "Move the header up, or remove this row."
    if filled >= max(3, 0.75 * width):
        raise InputError(
            f"{where}: this is too full for a title, yet the header is below it, in row {header_row}. {advice}"
        )
    if filled == width == 2:  # it may still be a title with a comma
        warnings.warn(f"{where} is above the header, and so is not read. It looks like data. {advice}", stacklevel=2)


def _body_rows(path: Path, rows: Iterator[Row], header_row: int, titles: list[str]) -> Iterator[Row]:
    width = len(titles)
    for number, raw in rows:
        if number <= header_row:
            if number < header_row:
                _check_title(raw, width, f"{path}, row {number}", header_row)
            continue
        if raw and isinstance(raw[0], Unreadable):
            raise InputError(f"{path}, row {number}: {raw[0]}")
        cells = [clean(cell) for cell in raw]
        if not any(cells):
            continue
        if any(cells[width:]):
            extra = next(cell for cell in cells[width:] if cell)
            raise InputError(
                f"{path}, row {number}: more cells than the header's {width}, such as {shorten(extra)}. "
                "A sentence that holds the delimiter needs quotation marks around it."
            )
        cells = cells[:width] + [""] * (width - len(cells))
        if cells == titles:
            raise InputError(f"{path}, row {number}: the header of row {header_row} is repeated. Remove it.")
        yield number, cells
