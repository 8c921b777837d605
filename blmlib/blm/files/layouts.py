"""The layouts that BLM files come in, each read into the same plain rows."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from blmlib.blm.problems import Factors
from blmlib.data.objects import read_objects
from blmlib.data.reading import USUAL, Reading, assignments
from blmlib.data.storage import check_format
from blmlib.data.tables import Table, column_name, read_table, truth_value
from blmlib.data.textfiles import clean, parse_json, read_json, sentence_fault, whole_number
from blmlib.errors import InputError, one_of, shorten, suggest

FORMAT = 1
GROUP_SEPARATOR = "|"
SENTENCE_SEPARATOR = "</s>"

_NUMBERED_KINDS = ("sent", "answer", "answer_value", "answer_label", "sent_factors", "answer_factors")
_NUMERIC_CONTEXT_LENGTH = 7
_FACTORS_HINT = 'factors are a JSON object, such as {"clause": "main"}.'
_EXPECTED_HEADER = "the columns Sent_1…, Answer_1… and Answer_value_1…, or the older 0, 1, … 24"
_EXPECTED_HEADER += ". The parameter columns gives others, as in Sent_1=mine"
_KEYS = ("input", "target_options", "target", "labels", "id", "group", "factors", "input_factors", "target_factors")


@dataclass(slots=True)
class Entry:
    """One problem as its file gives it: checked, but with the file's own label names."""

    origin: str
    context: Sequence[str]
    answers: Sequence[str]
    correct: int
    names: Sequence[str] = ()
    id: str = ""
    groups: Sequence[str] = ()
    factors: Factors | None = None
    context_factors: Sequence[Factors] = ()
    answer_factors: Sequence[Factors] = ()


def table_entries(path: Path, reading: Reading = USUAL) -> Iterator[Entry]:
    """Read a table that has a row for each problem."""
    table = read_table(path, _is_header, _EXPECTED_HEADER, reading=reading)
    numbered = _numbered_columns(table)
    named = {name: index for index, name in enumerate(table.columns)}
    id_column = named.get("id", 0 if table.columns[0] in ("", "unnamed:_0") else None)
    for row, cells in table.rows:
        origin = table.where(row)
        if "blmlib_format" in named:
            check_format(cells[named["blmlib_format"]] or FORMAT, FORMAT, origin)
        for column in numbered["sent"] + numbered["answer"]:
            if fault := sentence_fault(cells[column]):
                raise InputError(f"{table.where(row, column)}: {fault}")
        truths = {f"column {table.titles[column]}": cells[column] for column in numbered["answer_value"]}
        group = cells[named["group"]] if "group" in named else ""
        yield Entry(
            origin,
            [cells[column] for column in numbered["sent"]],
            [cells[column] for column in numbered["answer"]],
            _correct_index(truths, origin),
            [cells[column] for column in numbered["answer_label"]],
            "" if id_column is None else cells[id_column],
            [name.strip() for name in group.split(GROUP_SEPARATOR) if name.strip()],
            _cell_factors(table, row, cells, named["factors"]) if "factors" in named else None,
            [_cell_factors(table, row, cells, column) for column in numbered["sent_factors"]],
            [_cell_factors(table, row, cells, column) for column in numbered["answer_factors"]],
        )


def object_entries(path: Path, reading: Reading = USUAL) -> Iterator[Entry]:
    """Read JSON or Parquet, whose fields are either a table's columns or those of `json_lines_entries`."""
    _, first = next(read_objects(path, reading.encoding), ("", {}))
    names = [*first, *(role for role, _ in assignments(reading.columns, "columns", "input=mine"))]
    is_table = "target_options" not in first and _is_header([column_name(name) for name in names])
    return (table_entries if is_table else json_lines_entries)(path, reading)


def json_lines_entries(path: Path, reading: Reading = USUAL) -> Iterator[Entry]:
    """Read a file with a JSON object a line, each with `input`, `target_options` and a `target` counted from 0."""
    keys = [
        (one_of(role, _KEYS, "columns"), key) for role, key in assignments(reading.columns, "columns", "input=mine")
    ]
    for origin, fields in read_objects(path, reading.encoding):
        found = {role: fields[key] for role, key in reversed(keys) if key in fields}
        if absent := [key for role, key in keys if role not in found]:
            raise InputError(f"Parameter columns: {origin} has no key {absent[0]!r}. {suggest(absent[0], fields)}")
        # Parquet has None wherever another row has a key that this one lacks.
        item = {key: value for key, value in (fields | found).items() if value is not None or key == "target"}
        check_format(item.get("blmlib_format", FORMAT), FORMAT, origin)
        if missing := [key for key in ("input", "target_options", "target") if key not in item]:
            raise InputError(f"{origin}: the key {missing[0]!r} is missing.")
        given = item["input"]
        context = _sentences(given.split(SENTENCE_SEPARATOR) if isinstance(given, str) else given, f"{origin}, input")
        answers = _sentences(item["target_options"], f"{origin}, target_options", least=2)
        target = whole_number(item["target"])
        if target is None or target >= len(answers):
            raise InputError(
                f"{origin}, target: {item['target']!r} marks no correct answer. Expected 0 to {len(answers) - 1}."
            )
        groups = item.get("group")
        groups = groups if isinstance(groups, list) else [groups]
        yield Entry(
            origin,
            context,
            answers,
            target,
            [_text(name) for name in _one_each(item.get("labels"), len(answers), f"{origin}, labels")],
            _text(item.get("id")),
            [name for name in map(_text, groups) if name],
            _factors(item.get("factors", {}), f"{origin}, factors"),
            *(
                [_factors(value, f"{origin}, {key}") for value in _one_each(item.get(key), count, f"{origin}, {key}")]
                for key, count in (("input_factors", len(context)), ("target_factors", len(answers)))
            ),
        )


def json_folder_entries(folder: Path, encoding: str | None = None) -> Iterator[Entry]:
    """Read the parallel lists in x.json (contexts), y.json (answers), truth_bool.json and the optional labels.json."""
    names = ["x.json", "y.json", "truth_bool.json"]
    if (folder / "labels.json").exists():
        names.append("labels.json")
    lists = [read_json(folder / name, encoding) for name in names]
    for name, items in zip(names, lists, strict=True):
        if not isinstance(items, list) or len(items) != len(lists[0]):
            raise InputError(f"{folder / name}: expected a list with one item for each problem of x.json.")
    for number, (context, answers, truths, *labels) in enumerate(zip(*lists, strict=True), 1):
        places = [f"{folder / name}, item {number}" for name in names]
        candidates = _sentences(answers, places[1], least=2)
        values = _one_each(truths, len(candidates), places[2])
        yield Entry(
            f"{folder}, item {number}",
            _sentences(context, places[0]),
            candidates,
            _correct_index({f"value {index}": _text(value) for index, value in enumerate(values, 1)}, places[2]),
            [_text(name) for name in _one_each(labels[0], len(candidates), places[3])] if labels else [],
        )


def _is_header(columns: list[str]) -> bool:
    if sum(bool(re.fullmatch(r"(sent|answer)_?\d+", name)) for name in columns) >= 2:
        return True
    return sum(name.isdecimal() for name in columns) > _NUMERIC_CONTEXT_LENGTH and {"0", "1", "2", "3"} <= set(columns)


def _numbered_columns(table: Table) -> dict[str, list[int]]:
    """The indices of the columns of each kind, in the order of their numbers."""
    found: dict[str, dict[int, int]] = {kind: {} for kind in _NUMBERED_KINDS}
    for index, name in enumerate(table.columns):
        match = re.fullmatch(r"(\D+?)_?(\d{1,9})", name)
        if match and match[1] in found and found[match[1]].setdefault(int(match[2]), index) != index:
            raise InputError(f"{table.path}: the header has {table.titles[index]} twice. Remove or rename one.")
    if not found["sent"] and not found["answer"]:
        return _numeric_columns(table)
    for kind, columns in found.items():
        sentence_columns = found["sent" if kind.startswith("sent") else "answer"]
        required = kind in ("sent", "answer", "answer_value")
        last = max([*sentence_columns, *columns, 1 if kind.startswith("sent") else 2])
        if 0 in columns:
            raise InputError(f"{table.path}: the header has {table.titles[columns[0]]}. Number columns from 1.")
        for name, present in ((kind, columns), (kind.split("_")[0], sentence_columns)):
            gap = next((number for number in range(1, last + 1) if number not in present), None)
            if gap and (required or columns):
                raise InputError(f"{table.path}: the header lacks the column {name.capitalize()}_{gap}.")
    following = len(found["sent"]) + 1
    for name, title in zip(table.columns, table.titles, strict=True):
        if re.fullmatch(rf"se?n\D*{following}", name):  # else a misspelt last row would shorten every context
            raise InputError(f"{table.path}: the header has {title} but no Sent_{following}. Rename or remove it.")
    return {kind: [columns[number] for number in sorted(columns)] for kind, columns in found.items()}


def _numeric_columns(table: Table) -> dict[str, list[int]]:
    numbered = {int(name): index for index, name in enumerate(table.columns) if name.isdecimal() and len(name) < 10}
    answers, spare = divmod(len(numbered) - _NUMERIC_CONTEXT_LENGTH, 3)
    if spare or answers < 2 or sorted(numbered) != list(range(len(numbered))):
        raise InputError(
            f"{table.path}: a numeric header must run from 0 over 7 context sentences and then equally many "
            f"answers, truth values and labels; this one has {len(numbered)} numbers. Name the columns instead."
        )
    order = (numbered[number] for number in range(len(numbered)))
    counts = (_NUMERIC_CONTEXT_LENGTH, answers, answers, answers, 0, 0)
    return {kind: [next(order) for _ in range(count)] for kind, count in zip(_NUMBERED_KINDS, counts, strict=True)}


def _correct_index(truths: dict[str, str], origin: str) -> int:
    places, values = list(truths), [truth_value(text) for text in truths.values()]
    if None in values:
        place = places[values.index(None)]
        raise InputError(f"{origin}, {place}: {shorten(truths[place])} is neither true nor false.")
    marked = [place for place, value in zip(places, values, strict=True) if value]
    if not marked:
        raise InputError(f"{origin}: no answer is correct: {places[0]} to {places[-1]} are all false.")
    if len(marked) > 1:
        raise InputError(f"{origin}: {len(marked)} answers are marked correct, in {' and '.join(marked)}. Mark one.")
    return values.index(True)


def _text(value: Any) -> str:
    return "" if value is None else clean(str(value))


def _sentences(values: Any, place: str, least: int = 1) -> list[str]:
    if not isinstance(values, list) or len(values) < least:
        raise InputError(f"{place}: expected a list of at least {least} sentences.")
    for number, value in enumerate(values, 1):
        if not isinstance(value, str):
            raise InputError(f"{place}, sentence {number}: {json.dumps(value, default=str)[:60]} is not text.")
        if fault := sentence_fault(clean(value)):
            raise InputError(f"{place}, sentence {number}: {fault}")
    return [clean(value) for value in values]


def _one_each(values: Any, count: int, place: str) -> list[Any]:
    if values is not None and (not isinstance(values, list) or len(values) != count):
        raise InputError(f"{place}: expected a list of {count} values, one for each sentence.")
    return values or []


def _factors(value: Any, place: str) -> Factors:
    if not isinstance(value, dict):
        raise InputError(f"{place}: {_FACTORS_HINT}")
    return _parsed_factors(json.dumps({name: each for name, each in value.items() if each is not None}, default=str))


def _cell_factors(table: Table, row: int, cells: list[str], column: int) -> Factors:
    try:
        return _parsed_factors(cells[column] or "{}")
    except (ValueError, AttributeError):
        raise InputError(f"{table.where(row, column)}: {_FACTORS_HINT}") from None


@lru_cache(maxsize=2**17)  # equal factors share one mapping: a large set has a million of them
def _parsed_factors(text: str) -> Factors:
    return {name: str(value) for name, value in parse_json(text, "factors").items()}
