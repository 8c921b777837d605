"""Files of labelled sentences: entries with named fields, from a table, JSON or Parquet."""

import warnings
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from blmlib._moved import keep_old_names
from blmlib.data.objects import JSON_SUFFIXES, as_cell, holds_objects, read_objects
from blmlib.data.opening import unzipped
from blmlib.data.public import find_or_download
from blmlib.data.reading import USUAL, Reading, assignments
from blmlib.data.tables import SUFFIXES, HeaderTest, column_name, read_table
from blmlib.data.textfiles import sentence_fault
from blmlib.errors import InputError, shorten, suggest

ENTRY_SUFFIXES = (*JSON_SUFFIXES, ".parquet", *SUFFIXES)
_UNREAD_DATA_SUFFIXES = (".xls", ".xlsm", ".ods", ".numbers", ".zip", ".bz2", ".xz", ".zst", ".7z", ".arrow")


class Entry(NamedTuple):
    """One entry of a file: its place (for messages), and the text and column name of each role, such as premise.

    In a table, a line break in a sentence is taken for a quotation mark left open. JSON has no such risk.
    """

    where: str
    cells: dict[str, str]
    columns: Mapping[str, str]
    in_table: bool

    def sentence(self, role: str) -> str:
        """The role's text, which must be one sentence or passage."""
        text = self.cells[role]
        if fault := sentence_fault(text if self.in_table else " ".join(text.splitlines())):
            raise InputError(f"{self.where}, {role}: {fault}")
        return text


@dataclass(frozen=True)
class Fields:
    """The column names that each role may have, likeliest first. A file needs every role of one set in `required`.

    `implied` names the columns of a tab-separated file that has no header. `hint` ends the message for a file
    that does not fit.
    """

    names: Mapping[str, Sequence[str]]
    required: Sequence[Collection[str]]
    unquoted: HeaderTest | None = None
    implied: Sequence[str] = ()
    hint: str = ""

    def renamed(self, columns: str | None) -> "Fields":
        """A copy that tries the user's `role=name` pairs before the usual names."""
        names = {role: list(known) for role, known in self.names.items()}
        for role, name in reversed(assignments(columns, "columns", "premise=first")):
            if role not in names:
                raise InputError(f"Parameter columns: {role!r} is no role. The roles are {', '.join(names)}.")
            names[role].insert(0, column_name(name))
        return replace(self, names=names)

    def among(self, columns: Collection[str]) -> dict[str, str]:
        """The column of each role, or nothing if a required role has none. A column serves its first role only."""
        found: dict[str, str] = {}
        for rank in range(max(map(len, self.names.values()))):
            for role, names in self.names.items():
                if rank < len(names) and names[rank] in columns and names[rank] not in found.values():
                    found.setdefault(role, names[rank])
        return found if any(set(roles) <= set(found) for roles in self.required) else {}

    def __str__(self) -> str:
        wanted = "; ".join(" or ".join(dict.fromkeys(self.names[role])) for role in self.required[0])
        others = f"The parameter columns gives others, as in {next(iter(self.names))}=mine"
        return f"these names: {wanted}. {others}. {self.hint}".rstrip(". ")


MINIMAL_PAIRS = Fields(
    {
        "good": ("sentence_good", "good", "grammatical", "good_sentence", "sentence_grammatical"),
        "bad": ("sentence_bad", "bad", "ungrammatical", "bad_sentence", "sentence_ungrammatical"),
        "phenomenon": ("linguistics_term", "phenomenon", "linguistic_phenomenon"),
        "paradigm": ("paradigm", "uid"),
    },
    required=[("good", "bad")],
)


def locate(name: str, parameter: str) -> Path:
    """The full path of a file or folder, in the working folder, under `BLMLIB_DATA`, or else of a public data set."""
    if not name.strip() or (path := find_or_download(name)) is None:
        raise InputError(f"Parameter {parameter}: {name!r} is neither a path here nor one under BLMLIB_DATA.")
    return path.resolve()


def files_in(path: Path, suffixes: Collection[str]) -> list[Path]:
    """The file itself, or a folder's files that end in one of `suffixes`, with or without .gz, and are not hidden."""
    if not path.is_dir():
        return [path]
    inside = sorted(each for each in path.iterdir() if each.name[0] not in ".~" and each.is_file())
    if not (files := [each for each in inside if unzipped(each).suffix.lower() in suffixes]):
        raise InputError(f"{path} holds no file that ends in {', '.join(suffixes)}.")
    return files


def warn_of_unread(path: Path, read: Collection[Path]) -> None:
    """Name the files of a folder that look like data, and are not among those `read`."""
    unread = [
        each.name
        for each in (sorted(path.iterdir()) if path.is_dir() else [])
        if unzipped(each).suffix.lower() in (*ENTRY_SUFFIXES, *_UNREAD_DATA_SUFFIXES)
        and not each.name.lower().startswith((".", "~", "readme", "licen"))
        and each not in read
    ]
    if unread:
        names = shorten(", ".join(unread), 120)
        warnings.warn(f"{path.name} has files that were not read: {names}. Save any data as CSV.", stacklevel=3)


def require_used(columns: str | None, used: Iterable[str]) -> None:
    """Refuse a name in `columns` that no file has. If it is misspelt, a default column was read in its place."""
    found = set(map(column_name, used))
    for _, name in assignments(columns, "columns", "premise=first"):
        if column_name(name) not in found:
            raise InputError(f"Parameter columns: there is no column {name!r} to read. {suggest(name, sorted(found))}")


def read_entries(path: Path, fields: Fields, reading: Reading = USUAL) -> list[Entry]:
    """Every entry of a table, JSON Lines, a JSON array or Parquet. A faulty entry is an error, and is never skipped."""
    read = _object_entries if holds_objects(path) else _table_entries
    if not (entries := list(read(path, fields.renamed(reading.columns), reading))):
        raise InputError(f"{path} holds no entries.")
    return entries


def _table_entries(path: Path, fields: Fields, reading: Reading) -> Iterator[Entry]:
    def is_header(columns: list[str]) -> bool:
        return bool(fields.among(columns))

    unnamed = replace(reading, columns=None)
    table = read_table(path, is_header, str(fields), fields.unquoted, fields.implied, unnamed, escaped=False)
    columns = fields.among(table.columns)
    places = {role: table.columns.index(name) for role, name in columns.items()}
    for number, cells in table.rows:
        yield Entry(table.where(number), {role: cells[place] for role, place in places.items()}, columns, in_table=True)


def _object_entries(path: Path, fields: Fields, reading: Reading) -> Iterator[Entry]:
    layouts: dict[tuple[str, ...], dict[str, str]] = {}
    for where, value in read_objects(path, reading.encoding):
        if (keys := tuple(value)) not in layouts:
            key_by_name = {column_name(key): key for key in keys}
            layouts[keys] = {role: key_by_name[name] for role, name in fields.among(key_by_name).items()}
        if not layouts[keys]:
            raise InputError(f"{where} has the keys {shorten(', '.join(keys), 120)}. Expected {fields}.")
        yield Entry(
            where,
            {role: _as_text(value[key], where, key) for role, key in layouts[keys].items()},
            layouts[keys],
            in_table=False,
        )


def _as_text(value: Any, where: str, key: str) -> str:
    if isinstance(value, list | dict):
        raise InputError(f"{where}: {key} holds {shorten(str(value))}, which is not text.")
    return as_cell(value)


keep_old_names(__name__)
