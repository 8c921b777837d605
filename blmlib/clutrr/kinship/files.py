"""Puzzles in the columns of the CLUTRR release."""

import ast
import os
import re
import warnings
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from blmlib.clutrr.kinship.puzzles import CLEAN, TASKS, Puzzle
from blmlib.clutrr.kinship.relations import GENDER_OF, GENDERS, UNKNOWN, WORDS, Fact, Step, spelt
from blmlib.data.labels import Labels
from blmlib.data.reading import USUAL, Reading, assignments
from blmlib.data.tables import SUFFIXES, column_name, read_table, write_table
from blmlib.errors import InputError, one_of, shorten, suggest

COLUMNS = (
    *("", "id", "story", "query", "text_query", "target", "text_target", "clean_story", "proof_state", "f_comb"),
    *("task_name", "story_edges", "edge_types", "query_edge", "genders", "syn_story", "node_mapping", "task_split"),
)
MAX_LITERAL_CHARACTERS = 20_000
MENTION = re.compile(r"\[([^\[\]]+)\]")

_REQUIRED = ("story", "target", "story_edges", "edge_types", "query_edge", "genders")
_Triple = tuple[str, str, str]
_LITERALS: dict[str, tuple[TypeAdapter[Any], str]] = {
    "story_edges": (TypeAdapter(list[tuple[int, int]]), "[(0, 1), (1, 2)]"),
    "edge_types": (TypeAdapter(list[str]), "['son', 'wife']"),
    "query_edge": (TypeAdapter(tuple[int, int]), "(0, 2)"),
    "query": (TypeAdapter(tuple[str, str]), "('Ada', 'Ben')"),
    "text_target": (TypeAdapter(list[str]), "['A sentence.']"),
    "proof_state": (TypeAdapter(list[dict[_Triple, tuple[_Triple, _Triple]]]), "[{conclusion: [premise, premise]}]"),
    "node_mapping": (TypeAdapter(dict[int, int]), "{7: 0, 2: 1}"),
}


class _BadCell(Exception):
    """A fault in one cell. Its arguments are the column's name and what is wrong."""


def read_file(path: Path, reading: Reading = USUAL) -> Iterator[Puzzle]:
    """Each row's puzzle. Edges that the file gives no type, as the released noise has none, get `UNKNOWN`."""
    expected = f"the columns {', '.join(_REQUIRED)}. The parameter columns gives others, as in story=mine"
    table = read_table(path, lambda names: set(_REQUIRED) <= set(names), expected, reading=reading)
    for role, _ in assignments(reading.columns, "columns", "story=mine"):
        one_of(column_name(role), (*COLUMNS[1:], "target_text"), "columns")
    rows_of, labels = dict[str, int](), Labels(reading.classes)
    for number, cells in table.rows:
        try:
            puzzle = _parse_puzzle(dict(zip(table.columns, cells, strict=True)), number, table.where(number), labels)
            if (first := rows_of.setdefault(puzzle.id, number)) != number:
                raise _BadCell("id", f"row {first} has the id {shorten(puzzle.id)} too.")
        except _BadCell as fault:
            column, problem = fault.args
            raise InputError(f"{table.where(number, table.columns.index(column))}: {problem}") from None
        yield puzzle
    if not rows_of:
        raise InputError(f"{path}: there are no puzzles under the header.")


def write_puzzles(puzzles: Iterable[Puzzle], path: str | os.PathLike[str]) -> None:
    """Write puzzles in the layout of CLUTRR's released files, a row at a time, with a type for every edge that has one.

    :param puzzles: A list or a stream of `Puzzle`.
    :param path: The file to write. Its ending decides the format: `.csv`, `.tsv` or `.xlsx`.

    >>> import blmlib
    >>> blmlib.write_puzzles(blmlib.read_puzzles("kinship/all/1.3:10"), "puzzles.csv")
    >>> len(blmlib.read_puzzles("puzzles.csv"))
    10
    """
    if Path(path).suffix.lower() not in SUFFIXES:
        raise InputError(f"{path}: puzzles are written as .csv, .tsv or .xlsx.")
    write_table(Path(path), COLUMNS, (_to_row(puzzle, number) for number, puzzle in enumerate(puzzles)))


def _to_row(puzzle: Puzzle, number: int) -> list[str]:
    names = puzzle.names

    def triple(fact: Fact) -> _Triple:
        return names[fact.person], fact.word, names[fact.relative]

    values = {
        "": number,
        "id": puzzle.id,
        "story": puzzle.story,
        "query": tuple(names[person] for person in puzzle.query),
        "target": puzzle.target,
        "text_target": [puzzle.text_target],
        "clean_story": puzzle.clean_story,
        "proof_state": [{triple(step.conclusion): [triple(step.first), triple(step.second)]} for step in puzzle.proof],
        "f_comb": "-".join(puzzle.pattern),
        "task_name": f"task_{puzzle.task}.{puzzle.length}",
        "story_edges": [(fact.person, fact.relative) for fact in puzzle.facts],
        "edge_types": [fact.word for fact in puzzle.facts if fact.word != UNKNOWN],
        "query_edge": puzzle.query,
        "genders": ",".join(f"{name}:{gender}" for name, gender in zip(names, puzzle.genders, strict=True)),
        "node_mapping": {place: person for person, place in enumerate(puzzle.places)},
        "task_split": puzzle.split,
    }
    return [str(values.get(column, "")) for column in COLUMNS]


def _parse_puzzle(row: dict[str, str], number: int, source: str, labels: Labels) -> Puzzle:
    if empty := [column for column in _REQUIRED if not row[column]]:
        raise _BadCell(empty[0], "the cell is empty.")
    names, genders = _parse_people(row["genders"])
    facts, query = _parse_facts(row, genders, labels), _literal(row, "query_edge")
    task, length = _parse_task(row, facts)
    if not all(0 <= person < len(names) for person in query):
        raise _BadCell("query_edge", f"genders lists only {len(names)} people, who are numbered from 0.")
    if row.get("query") and _literal(row, "query") != tuple(names[person] for person in query):
        raise _BadCell("query", f"query_edge asks about {' and '.join(names[person] for person in query)}.")
    mentioned = set(MENTION.findall(row["story"]))
    if absent := [names[person] for person in query if names[person] not in mentioned]:
        raise _BadCell("story", f"it never has [{absent[0]}], whom the query asks about.")
    mapping = _literal(row, "node_mapping") or {}
    # The copy on the Hugging Face Hub has a number under target.
    target_column = "target_text" if "target_text" in row else "target"
    puzzle = Puzzle(
        id=row.get("id") or f"row {number}",
        task=task,
        story=row["story"],
        names=names,
        genders=genders,
        chain=facts[:length],
        noise=facts[length:],
        query=query,
        target=_parse_word(target_column, labels.renamed(row[target_column])),
        proof=_parse_proof(row, names, labels),
        clean_story=row.get("clean_story", ""),
        text_target=" ".join(_literal(row, "text_target") or []),
        split=row.get("task_split", ""),
        places=tuple(sorted(mapping, key=mapping.__getitem__)),
        source=source,
    )
    if not puzzle.path:
        raise _BadCell("query_edge", f"the first {length} edges do not lead from {query[0]} to {query[1]}.")
    return puzzle


def _parse_people(cell: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    pairs = [entry.rpartition(":") for entry in cell.split(",")]
    names, genders = tuple(name.strip() for name, _, _ in pairs), tuple(spelt(gender) for _, _, gender in pairs)
    if not all(names) or not set(genders) <= set(GENDERS):
        raise _BadCell("genders", f"expected the form Ada:female,Ben:male, not {shorten(cell)}.")
    if len(set(names)) < len(names):
        raise _BadCell("genders", f"two people are called {shorten(max(names, key=names.count))}.")
    return names, genders


def _parse_facts(row: dict[str, str], genders: tuple[str, ...], labels: Labels) -> tuple[Fact, ...]:
    edges = _literal(row, "story_edges")
    words = [_parse_word("edge_types", labels.renamed(text)) for text in _literal(row, "edge_types")]
    if not 0 < len(words) <= len(edges):
        raise _BadCell("edge_types", f"there are {len(words)} types for {len(edges)} edges.")
    if not all(0 <= person < len(genders) for edge in edges for person in edge):
        raise _BadCell("story_edges", f"genders lists only {len(genders)} people, who are numbered from 0.")
    for word, (_, relative) in zip(words, edges, strict=False):
        if GENDER_OF[word] != genders[relative]:
            raise _BadCell("edge_types", f"person {relative} is {genders[relative]}, and cannot be a {word}.")
    words += [UNKNOWN] * (len(edges) - len(words))
    return tuple(Fact(person, word, relative) for (person, relative), word in zip(edges, words, strict=True))


def _parse_task(row: dict[str, str], facts: tuple[Fact, ...]) -> tuple[int, int]:
    """The task and the chain's length. They are parsed as text, since as a number 1.10 would equal 1.1."""
    typed = sum(fact.word != UNKNOWN for fact in facts)
    task, length = CLEAN, typed
    if row.get("task_name"):
        match = re.fullmatch(r"task_(\d)\.([1-9]\d{0,3})", row["task_name"].lower())
        if not match or int(match[1]) not in TASKS:
            raise _BadCell(
                "task_name", f"expected the form task_1.3, with a task from 1 to 7, not {shorten(row['task_name'])}."
            )
        task, length = int(match[1]), int(match[2])
    if length > typed:
        raise _BadCell("edge_types", f"a chain of length {length} needs as many types, and there are {typed}.")
    if any(first.relative != second.person for first, second in pairwise(facts[:length])):
        raise _BadCell("story_edges", f"the first {length} edges must be a chain, each starting where the last ended.")
    return task, length


def _parse_proof(row: dict[str, str], names: tuple[str, ...], labels: Labels) -> tuple[Step, ...]:
    def fact(triple: _Triple) -> Fact:
        if strangers := [name for name in triple[::2] if name not in names]:
            raise _BadCell("proof_state", f"{shorten(strangers[0])} is not under genders.")
        return Fact(
            names.index(triple[0]), _parse_word("proof_state", labels.renamed(triple[1])), names.index(triple[2])
        )

    steps = (item for step in _literal(row, "proof_state") or [] for item in step.items())
    return tuple(Step(fact(first), fact(second), fact(conclusion)) for conclusion, (first, second) in steps)


def _parse_word(column: str, text: str) -> str:
    if (word := spelt(text)) not in GENDER_OF:
        raise _BadCell(column, f"{shorten(text)} is no kinship word. {suggest(word, WORDS)}")
    return word


def _literal(row: dict[str, str], column: str) -> Any:
    """The Python literal in a cell, or None if there is none. Nothing in it is run."""
    if not (text := row.get(column)):
        return None
    if len(text) > MAX_LITERAL_CHARACTERS:
        raise _BadCell(column, f"the cell has {len(text):,} characters; the limit is {MAX_LITERAL_CHARACTERS:,}.")
    adapter, example = _LITERALS[column]
    try:
        with warnings.catch_warnings(action="ignore"):  # the parser warns of stray backslashes
            return adapter.validate_python(ast.literal_eval(text))
    except (ValidationError, ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        raise _BadCell(column, f"expected the form {example}, not {shorten(text)}.") from None
