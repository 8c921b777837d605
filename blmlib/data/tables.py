"""The one reader and writer of tables: delimited text and .xlsx, as people save them."""

import csv
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

from blmlib.data.storage import whole_or_nothing
from blmlib.data.textfiles import check_size, clean, open_text, require_file
from blmlib.errors import InputError, shorten

SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".xlsx")
HEADER_WITHIN_ROWS = 50

_TRUE = {"true", "t", "1", "1.0", "1,0", "yes", "y", "vrai", "oui", "wahr", "ja", "vero", "verdadero", "sì", "sí"}
_FALSE = {"false", "f", "0", "0.0", "0,0", "no", "n", "faux", "non", "falsch", "nein", "falso"}
# A spreadsheet runs such a cell as a formula. Writing adds an apostrophe to prevent that, and reading removes it.
_FORMULA = re.compile(r"'*[=+\-@]")
_QUOTED = re.compile(r'"(?:[^"]|"")*"')

Row = tuple[int, list[str]]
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

    def where(self, row: int, column: int | None = None) -> str:
        """A place in the file, for a message."""
        place = f"{self.path}, row {row}"
        return place if column is None else f"{place}, column {self.titles[column] or column + 1}"


def read_table(
    path: Path, is_header: HeaderTest, expected: str, unquoted: HeaderTest | None = None, implied: Sequence[str] = ()
) -> Table:
    """Open a table. Every cell stays text, and only wholly empty rows are passed over.

    The header is the first row whose column names satisfy `is_header`; that also settles the delimiter, and
    what stands above it is a title. `expected` describes the header, for the message when there is none.
    Under a tab-separated header that satisfies `unquoted`, quotation marks are ordinary text, as in GLUE's files.
    The same holds in a tab-separated file with no header, which is read if its first row fits the `implied` names.
    """
    require_file(path)
    readers = _readers_by_sheet(path) if _is_workbook(path) else _readers_by_delimiter(path)
    found = {name: header for name, read in readers.items() if (header := _find_header(read(), is_header))}
    if not found and implied and "with tabs" in readers:
        rows = _tab_reader(path)
        if len(next((cells for _, cells in rows() if cells), [])) == len(implied):
            return Table(path, [*map(column_name, implied)], [*implied], _body_rows(path, rows(), 0, [*implied]))
    if not found:
        raise InputError(f"{path}: no header in the first {HEADER_WITHIN_ROWS} rows. Expected {expected}.")
    if len(found) > 1:
        raise InputError(f"{path}: a table is found both {' and '.join(found)}. Keep one table in a file.")
    [(name, (header_row, titles))] = found.items()
    columns = [column_name(title) for title in titles]
    for index, column in enumerate(columns):
        if column and column in columns[:index]:
            raise InputError(
                f"{path}, row {header_row}: the header has {titles[index]} twice, "
                f"in columns {columns.index(column) + 1} and {index + 1}. Remove or rename one."
            )
    if name == "with tabs" and unquoted and unquoted(columns):
        readers[name] = _tab_reader(path)
    return Table(path, columns, titles, _body_rows(path, readers[name](), header_row, titles))


def tabbed_lines(path: Path) -> Iterator[tuple[str, list[str]]]:
    """The place and cells of each line that is not empty, in a file of tabs with no header and no quoting."""
    with open_text(path) as stream:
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
            _write_workbook(draft, header, escaped, path)
            return
        # Without the byte order mark, Excel shows UTF-8 accents as rubbish.
        with draft.open("w", encoding="utf-8-sig", newline="") as stream:
            delimiter = "\t" if path.suffix.lower() in (".tsv", ".tab") else ","
            writer = csv.writer(stream, delimiter=delimiter, lineterminator="\n")
            writer.writerow(header)
            writer.writerows(escaped)


def _write_workbook(draft: Path, header: Sequence[str], rows: Iterable[list[str]], path: Path) -> None:
    from openpyxl import Workbook
    from openpyxl.utils.exceptions import IllegalCharacterError

    workbook = Workbook()
    sheet = workbook.worksheets[0]
    for number, row in enumerate(chain([header], rows), 1):
        try:
            for column, text in enumerate(row, 1):
                sheet.cell(number, column, text).data_type = "s"  # else "#N/A" would be stored as an error
        except IllegalCharacterError:
            raise InputError(f"{path}, row {number}: .xlsx cannot hold a control character. Use .csv.") from None
    workbook.save(draft)


def _find_header(rows: Iterator[Row], is_header: HeaderTest) -> Row | None:
    for number, cells in islice(rows, HEADER_WITHIN_ROWS):
        if is_header([column_name(cell) for cell in cells]):
            titles = [clean(cell) for cell in cells]
            while not titles[-1]:
                titles.pop()
            return number, titles
    return None


def _body_rows(path: Path, rows: Iterator[Row], header_row: int, titles: list[str]) -> Iterator[Row]:
    width = len(titles)
    for number, raw in rows:
        if number <= header_row:
            if number < header_row and sum(bool(cell.strip()) for cell in raw) >= max(3, 0.75 * width):
                raise InputError(
                    f"{path}, row {number}: this is too full for a title, yet the header is below it, in row "
                    f"{header_row}. Move the header up, or remove this row."
                )
            continue
        if raw and isinstance(raw[0], _Unreadable):
            raise InputError(f"{path}, row {number}: {raw[0]}")
        cells = [cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell for cell in map(clean, raw)]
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


class _Unreadable(str):
    """The reason why a row cannot be split. It is raised only if the row turns out to be in the table's body."""


def _readers_by_delimiter(path: Path, quoted: bool = True) -> dict[str, Callable[[], Iterator[Row]]]:
    with open_text(path) as stream:
        encoding = stream.encoding

    def reading(delimiter: str) -> Callable[[], Iterator[Row]]:
        def rows() -> Iterator[Row]:
            with path.open(encoding=encoding, newline="") as stream:
                quoting: Any = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
                reader = csv.reader(stream, delimiter=delimiter, quoting=quoting, strict=True, skipinitialspace=True)
                number = 0
                while True:
                    number += 1
                    try:
                        yield number, next(reader)
                    except StopIteration:
                        return
                    except csv.Error as error:
                        yield number, [_Unreadable(_explain_csv(error))]

        return rows

    names = {",": "commas", "\t": "tabs", ";": "semicolons", "|": "bars"}
    return {f"with {name}": reading(delimiter) for delimiter, name in names.items()}


def _tab_reader(path: Path) -> Callable[[], Iterator[Row]]:
    """A reader of tab-separated rows that keeps quotation marks, unless a program clearly used them to quote cells."""
    raw, is_quoted = _readers_by_delimiter(path, quoted=False)["with tabs"], False
    for _, cells in raw():
        with_quotes = [cell for cell in cells if '"' in cell]
        if not all(map(_QUOTED.fullmatch, with_quotes)):
            return raw
        is_quoted |= any('""' in cell for cell in with_quotes) or len(with_quotes) == len(cells) > 1
    return _readers_by_delimiter(path)["with tabs"] if is_quoted else raw


def _explain_csv(error: csv.Error) -> str:
    if "field limit" in str(error):
        return f"a cell is past the limit of {csv.field_size_limit():,} characters. Is a quotation mark left open?"
    return (
        f"a quotation mark is left open or misplaced ({error}). "
        'Put such a sentence in quotation marks and double its own: """Yes,"" she said."'
    )


def _is_workbook(path: Path) -> bool:
    if path.suffix.lower() in (".xls", ".ods", ".numbers"):
        raise InputError(f"{path}: {path.suffix} files are not read. Save it as .xlsx or as CSV.")
    return zipfile.is_zipfile(path)


def _readers_by_sheet(path: Path) -> dict[str, Callable[[], Iterator[Row]]]:
    from openpyxl import load_workbook

    def opened(stream: Any) -> Any:
        return load_workbook(stream, read_only=True, data_only=True)

    def reading(name: str) -> Callable[[], Iterator[Row]]:
        def rows() -> Iterator[Row]:
            with _workbook_faults(path), path.open("rb") as stream:
                sheet = opened(stream)[name]
                sheet.reset_dimensions()  # some programs state too few rows, and the rest would be lost
                for number, cells in enumerate(sheet.iter_rows(), 1):
                    failed = next((cell for cell in cells if cell.data_type == "e"), None)
                    if failed is None:
                        yield number, ["" if cell.value is None else str(cell.value) for cell in cells]
                    else:
                        yield (number, [_Unreadable(f"cell {failed.coordinate} holds the error {failed.value}.")])

        return rows

    with _workbook_faults(path):
        with zipfile.ZipFile(path) as archive:
            check_size(sum(member.file_size for member in archive.infolist()), path)
        with path.open("rb") as stream:
            return {f"on sheet {sheet.title!r}": reading(sheet.title) for sheet in opened(stream).worksheets}


@contextmanager
def _workbook_faults(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (KeyError, OSError, SyntaxError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path}: not a readable .xlsx workbook ({error}).") from None
