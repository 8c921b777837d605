"""Matrices, kinship puzzles and inference pairs in one form: a multiple-choice question on each line."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self, TypeVar

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field, model_validator

from blmlib.blm import questions as of_matrices
from blmlib.blm.config import clusters
from blmlib.blm.files.layouts import GROUP_SEPARATOR
from blmlib.blm.files.verbs import answer_verbs
from blmlib.blm.sets import shortcuts
from blmlib.blm.sets.datasets import read_problems
from blmlib.clutrr import questions as of_puzzles
from blmlib.clutrr.kinship.datasets import read_puzzles
from blmlib.data.corpora import require_used
from blmlib.data.objects import holds_objects, read_objects
from blmlib.data.public import find_or_download
from blmlib.data.reading import USUAL, Reading, assignments
from blmlib.data.splits import shuffled
from blmlib.data.storage import check_format, digest, find_data, names_in
from blmlib.data.tables import column_name, read_table
from blmlib.errors import InputError, one_of
from blmlib.experiments.parameters import validated
from blmlib.experiments.prompt_files import SLOTS
from blmlib.models.prompting import AnswerBy, Question, Wording
from blmlib.nli import questions as of_pairs
from blmlib.nli.controls import CONTROLS, Controls
from blmlib.nli.pairs import EXAMPLES, read_set
from blmlib.nli.stimuli import ORIGINAL, PERMUTED, Stimuli

FORMAT = 1
INTACT, PERMUTATION = "intact", "permuted"
_TELLING_COLUMNS = {
    "kinship": {"story", "story_edges"},
    "inference": {"premise", "hypothesis", "sentence1", "sentence2"},
}

Thing = TypeVar("Thing")


class Item(BaseModel):
    """One line of an export. `choices[answer]` is the right continuation of `question`."""

    id: str
    question: str
    choices: list[str] = Field(min_length=2)
    answer: int
    options: list[str]  # the choices as the data has them, whatever the prompt
    labels: list[str]  # for a matrix, the rule that each option breaks
    fields: dict[str, str]  # what the question was made from
    item: str  # the id of the intact version
    version: str
    group: str
    baselines: dict[str, Annotated[float, Field(ge=0, le=1)]]  # the credit that each control earns here without a model
    task: str
    blmlib_format: int = FORMAT

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if not 0 <= self.answer < len(self.choices) == len(self.options) == len(self.labels):
            raise ValueError("its answer, choices, options and labels do not fit together")
        return self


class Source(NamedTuple):
    """An item before it is worded. `versions` has each question by the ending of its id."""

    name: str
    versions: Mapping[str, Question]
    group: str
    baselines: Mapping[str, float]
    labels: Mapping[str, str]  # by option


@dataclass(frozen=True)
class Selection:
    """Which items of a data set are asked. A larger `limit` adds to the items of a smaller one."""

    limit: int | None = None
    data_seed: int = 0
    permutations: int = 10
    language: str = "en"
    pattern: str | None = None
    reading: Reading = USUAL

    def of(self, things: Sequence[Thing]) -> list[Thing]:
        """The sample, in the data's order."""
        return [things[place] for place in sorted(shuffled(range(len(things)), "export", self.data_seed)[: self.limit])]


def task_of(data: str, selection: Selection, given: str | None = None) -> str:
    """`matrices`, `kinship` or `inference`: as `given`, or else by the data's name or its columns."""
    if given:
        return one_of(given, SLOTS, "task")
    first = names_in(data)[0] if data.strip() else ""
    if not (path := first and find_or_download(first)) or path.is_dir():
        return (
            "kinship" if first.startswith(("kinship/", "clutrr/")) else "inference" if first == EXAMPLES else "matrices"
        )
    if selection.pattern:
        return "inference"
    names = {column_name(role) for role, _ in assignments(selection.reading.columns, "columns", "story=mine")}
    telling, reading = set().union(*_TELLING_COLUMNS.values()), Reading(encoding=selection.reading.encoding)
    with suppress(InputError, StopIteration):  # the reader of matrices will then say what is wrong with the file
        if holds_objects(path):
            names |= set(map(column_name, next(read_objects(path, reading.encoding))[1]))
        else:
            names |= set(read_table(path, lambda columns: bool(telling & set(columns)), "", reading=reading).columns)
    return next((task for task, columns in _TELLING_COLUMNS.items() if columns & names), "matrices")


def make_items(data: str, task: str, selection: Selection, wording: Wording, controls: AnswerBy | None) -> list[Item]:
    """Each item as it is, then its permutations, and then under those `controls` that suit that way of answering."""
    sources = list({"matrices": _matrices, "kinship": _puzzles, "inference": _pairs}[task](data, selection))
    are_distinct, items = len({source.name for source in sources}) == len(sources), []
    for number, source in enumerate(sources, 1):
        name = source.name if are_distinct else f"{number}:{source.name}"
        for ending, question in source.versions.items():
            version = ending.partition("-")[0]
            if version in (INTACT, PERMUTATION) or (controls and (version != "rotated" or controls == "letter")):
                item = Item(
                    id=_id_of(name if version == INTACT else f"{name}/{ending}", question),
                    question=wording.as_one_text(question),
                    choices=wording.answers(question),
                    answer=question.correct,
                    options=list(question.options),
                    labels=[source.labels.get(option, option) for option in question.options],
                    fields=dict(question.slots),
                    item=_id_of(name, source.versions[INTACT]),
                    version=version,
                    group=source.group,
                    baselines=dict(source.baselines),
                    task=task,
                )
                items.append(item)
    return items


def read_export(data: str) -> list[Item] | None:
    """The items of a file or a folder that `blmlib export` wrote, or None if `data` is anything else."""
    if not data.strip() or not (path := find_data(data)):
        return None
    files = sorted(path.glob("*.jsonl")) if path.is_dir() else [path] if holds_objects(path) else []
    if not files or not all({"blmlib_format", "choices"} <= set(_first_object(file)) for file in files):
        return None
    items: dict[str, Item] = {}
    for where, fields in (entry for file in files for entry in read_objects(file)):
        check_format(fields.get("blmlib_format"), FORMAT, where)
        if items.setdefault((item := validated(Item, fields, f"{where},")).id, item) is not item:
            raise InputError(f"{where}: the id {item.id} is given twice.")
    return list(items.values())


def _id_of(name: str, question: Question) -> str:
    """Two samples of a generated set have the same names. The hash keeps their answers from being confused."""
    return f"{name}#{digest([dict(question.slots), question.options])[:6]}"


def _first_object(path: Path) -> dict[str, Any]:
    return next(read_objects(path), ("", {}))[1]


def _matrices(data: str, selection: Selection) -> Iterator[Source]:
    problems = selection.of(whole := read_problems(data, data_seed=selection.data_seed, **asdict(selection.reading)))
    rows = {
        "item": [problem.id for problem in problems],
        "group": [GROUP_SEPARATOR.join(problem.groups) for problem in problems],
        "answer_verb": answer_verbs(problems),
        "factor_seed": [problem.factors.get("seed") for problem in problems],
    }
    baselines = {
        "guessing": shortcuts.chance(problems),
        "commonest answer": _is_commonest([problem.correct for problem in problems]),
        "shortest": shortcuts.by_length(problems, longest=False),
        "longest": shortcuts.by_length(problems, longest=True),
        "most like the others": shortcuts.central(problems),
    }
    if all(problem.answer_factors for problem in problems):
        baselines["a possible form"] = shortcuts.possible_answers(problems, whole)
    groups = clusters(pd.DataFrame(rows), "random").str.lstrip(GROUP_SEPARATOR)
    for place, (problem, group) in enumerate(zip(problems, groups, strict=True)):
        versions = of_matrices.asked_of(problem, selection.data_seed).versions("letter")
        yield Source(
            problem.id, versions, group, _at(baselines, place), dict(zip(problem.answers, problem.labels, strict=True))
        )


def _puzzles(data: str, selection: Selection) -> Iterator[Source]:
    puzzles = selection.of(read_puzzles(data, data_seed=selection.data_seed, **asdict(selection.reading)))
    commonest = _is_commonest([puzzle.target for puzzle in puzzles])
    for place, puzzle in enumerate(puzzles):
        versions = of_puzzles.asked_of(puzzle, selection.data_seed).versions("letter")
        baselines = {"guessing": 1 / len(versions[INTACT].options), "commonest answer": float(commonest[place])}
        yield Source(puzzle.id, versions, digest(puzzle.pattern)[:12], baselines, {})


def _pairs(data: str, selection: Selection) -> Iterator[Source]:
    reading, seed = selection.reading, selection.data_seed
    source = read_set(
        data, reading.columns, selection.pattern, reading.classes, "data", reading.encoding, reading.quoting
    )
    require_used(reading.columns, source.columns)
    stimuli = Stimuli.of(source, selection.permutations, selection.limit, seed, selection.language)
    classes = of_pairs.options_for(pair.label for pair in source.pairs)
    gold, guesses = [classes.index(pair.label) for pair in stimuli.pairs], Controls(classes, [], seed).answers(stimuli)
    baselines = {"guessing": np.full(len(gold), 1 / len(classes)), "commonest answer": _is_commonest(gold)}
    baselines |= {CONTROLS[name]: guesses[name][:, ORIGINAL] == gold for name in ("bag", "hypothesis")}
    for place, (pair, versions) in enumerate(zip(stimuli.pairs, stimuli.versions, strict=True)):
        permuted = {
            f"{PERMUTATION}-{number}": of_pairs.question_of(pair, classes, [side.text for side in sides])
            for number, sides in enumerate(versions[PERMUTED], 1)
        }
        asked = of_pairs.asked_of(pair, classes).versions("letter")
        yield Source(str(pair.item), asked | permuted, digest(pair.premise)[:12], _at(baselines, place), {})


def _is_commonest(answers: Sequence[Any]) -> np.ndarray:
    return (pd.Series(answers) == pd.Series(answers).mode()[0]).to_numpy()


def _at(columns: Mapping[str, np.ndarray], place: int) -> dict[str, float]:
    return {name: float(values[place]) for name, values in columns.items()}
