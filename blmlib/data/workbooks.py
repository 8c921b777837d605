"""Rows of .xlsx workbooks."""

import io
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from blmlib.data.delimited import Reader, Row, Unreadable
from blmlib.data.opening import check_size, open_bytes, starts_with
from blmlib.errors import InputError

MAX_SHEET_ROWS = 1_048_576  # Excel's own limit
MAX_SHARED_BYTES = 256 * 2**20  # the text and styles that sheets share are held in memory, and sheets are not
MAX_INFLATION, INFLATION_FROM_BYTES = 200, 16 * 2**20  # real sheets unpack to less than 100 times their size


def is_workbook(path: Path) -> bool:
    """Whether the file starts as a workbook does. Other spreadsheets' formats are refused."""
    if path.suffix.lower() in (".xls", ".ods", ".numbers"):
        raise InputError(f"{path}: {path.suffix} files are not read. Save it as .xlsx or as CSV.")
    return starts_with(path, b"PK\x03\x04")


def readers_by_sheet(path: Path) -> dict[str, Reader]:
    """A reader for each sheet, by its name."""
    from openpyxl import load_workbook

    with open_bytes(path) as stream:
        content = io.BytesIO(stream.read())

    def sheets(values: bool) -> Any:
        return load_workbook(content, read_only=True, data_only=values, keep_links=False)

    with _workbook_faults(path):
        archive = zipfile.ZipFile(content)
        if "[Content_Types].xml" not in archive.namelist():
            raise InputError(f"{path}: this is a zip archive, and not a readable .xlsx workbook. Unpack it first.")
        _check_sizes(archive.infolist(), path)
        formulas = partial(sheets, values=False)
        return {sheet.title: partial(_rows, sheet, formulas, path) for sheet in sheets(values=True).worksheets}


def write_workbook(draft: Path, header: Sequence[str], rows: Iterable[list[str]], path: Path) -> None:
    """Write one sheet of text into `draft`. `path` is the name for messages."""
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


def _rows(sheet: Any, formulas: Callable[[], Any], path: Path) -> Iterator[Row]:
    from openpyxl.utils.escape import unescape

    sheet.reset_dimensions()  # some programs state too few rows, and the rest would be lost
    blank = set()
    with _workbook_faults(path):
        for number, cells in enumerate(sheet.iter_rows(), 1):
            if number > MAX_SHEET_ROWS:
                raise InputError(f"{path}: sheet {sheet.title!r} has a row past the limit of {MAX_SHEET_ROWS:,}.")
            if not cells:
                continue
            if failed := next((cell for cell in cells if cell.data_type == "e"), None):
                yield number, [Unreadable(f"cell {failed.coordinate} holds the error {failed.value}.")]
            elif all(cell.value is None and cell.data_type != "str" for cell in cells):  # str: a formula gave ""
                blank.add(number)
            else:
                yield number, ["" if cell.value is None else unescape(str(cell.value)) for cell in cells]
        if blank:
            yield from _uncomputed_rows(formulas()[sheet.title], blank)


def _uncomputed_rows(sheet: Any, blank: Collection[int]) -> Iterator[Row]:
    """A program may save formulas without their results, and a row of those looks empty."""
    sheet.reset_dimensions()
    for number, cells in enumerate(sheet.iter_rows(max_row=max(blank)), 1):
        if number in blank and any(cell.data_type == "f" for cell in cells):
            yield number, [Unreadable("its formulas have no results. Open the workbook in a spreadsheet and save it.")]


def _check_sizes(parts: list[zipfile.ZipInfo], path: Path) -> None:
    check_size(sum(part.file_size for part in parts), path)
    for part in parts:
        if part.file_size > max(INFLATION_FROM_BYTES, MAX_INFLATION * part.compress_size):
            limit = f"{MAX_INFLATION} times its size"
        elif part.file_size > MAX_SHARED_BYTES and "worksheets/" not in part.filename:
            limit = f"{MAX_SHARED_BYTES // 2**20} MiB"
        else:
            continue
        raise InputError(f"{path}: its part {part.filename} unpacks to more than the limit of {limit}. Save it as CSV.")


@contextmanager
def _workbook_faults(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except zipfile.BadZipFile:
        raise InputError(f"{path}: not a readable .xlsx workbook: it is cut short or damaged. Copy it again.") from None
    except (LookupError, OSError, RuntimeError, SyntaxError, TypeError, ValueError, EOFError, zlib.error) as error:
        raise InputError(f"{path}: not a readable .xlsx workbook ({error}).") from None
