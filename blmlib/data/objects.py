"""Files whose entries name their own fields: JSON Lines, a JSON array, and Parquet."""

import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from blmlib.data.opening import check_size, open_bytes, starts_with, unzipped
from blmlib.data.textfiles import clean, read_json_lines
from blmlib.errors import InputError, shorten

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")


def holds_objects(path: Path) -> bool:
    """Whether the file is JSON or Parquet, and not a table with a header."""
    return unzipped(path).suffix.lower() in (*JSON_SUFFIXES, ".parquet") or starts_with(path, b"PAR1")


def read_objects(path: Path, encoding: str | None = None) -> Iterator[tuple[str, dict[str, Any]]]:
    """The place and the fields of each entry."""
    is_json = unzipped(path).suffix.lower() in JSON_SUFFIXES
    for where, value in read_json_lines(path, encoding) if is_json else _parquet_rows(path):
        if not isinstance(value, dict):
            raise InputError(f"{where}: expected one object a line, and {shorten(str(value))} is not a JSON object.")
        if is_json and value and (_is_by_column(value) or {"columns", "data"} <= set(value)):
            raise InputError(
                f"{where}: this is a whole table in one object, as pandas saves it by default. "
                'Save an object for each row, with to_json(orient="records", lines=True).'
            )
        yield where, value


def as_cell(value: Any) -> str:
    """A field as a table's cell would hold it. A missing value is empty, and a list or an object is JSON."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    return clean(json.dumps(value, ensure_ascii=False, default=str) if isinstance(value, list | dict) else str(value))


def _is_by_column(value: dict[str, Any]) -> bool:
    return all(isinstance(each, dict) for each in value.values()) or all(
        isinstance(each, list) for each in value.values()
    )


def _parquet_rows(path: Path) -> Iterator[tuple[str, Any]]:
    import pyarrow as pa
    from pyarrow import parquet

    with open_bytes(path) as stream:
        try:
            file = parquet.ParquetFile(stream)
            check_size(sum(file.metadata.row_group(n).total_byte_size for n in range(file.num_row_groups)), path)
            rows = (row for batch in file.iter_batches() for row in batch.to_pylist())
            for number, row in enumerate(rows, 1):
                yield f"{path}, row {number}", {name: _as_text(value) for name, value in row.items()}
        except (pa.ArrowException, OSError, UnicodeError) as error:
            raise InputError(f"{path}: not a readable Parquet file. Is it cut short? ({error})") from None


def _as_text(value: Any) -> Any:
    """Some programs store text without saying that it is text."""
    return value.decode() if isinstance(value, bytes) else value
