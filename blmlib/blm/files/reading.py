"""Problems from a file or a folder."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from sys import intern

from blmlib.blm.files.labels import paper_labels, releases_of
from blmlib.blm.files.layouts import Entry, json_folder_entries, object_entries, table_entries
from blmlib.blm.files.published import with_known_groups, with_recovered_labels
from blmlib.blm.problems import Problem
from blmlib.data import tables
from blmlib.data.corpora import ENTRY_SUFFIXES, warn_of_unread
from blmlib.data.labels import Labels
from blmlib.data.objects import JSON_SUFFIXES, holds_objects
from blmlib.data.opening import unzipped
from blmlib.data.reading import USUAL, Reading
from blmlib.data.storage import storable_name
from blmlib.errors import InputError

JSON_LINES_SUFFIXES = JSON_SUFFIXES


def read_path(path: Path, reading: Reading = USUAL) -> list[Problem]:
    """Read a table, JSON Lines, Parquet, the authors' JSON folder, or a folder of files in the order of their names."""
    if not path.is_dir():
        if holds_objects(path):
            return with_recovered_labels(_build_problems(object_entries(path, reading), path, reading), path)
        return _build_problems(table_entries(path, reading), path, reading)
    if (path / "x.json").exists():
        return _build_problems(json_folder_entries(path, reading.encoding), path, reading)
    files = sorted(
        file
        for file in path.iterdir()
        if file.is_file()
        and unzipped(file).suffix.lower() in ENTRY_SUFFIXES
        and not file.name.lower().startswith((".", "~$", "readme"))
    )
    if not files:
        raise InputError(f"{path}: the folder holds no table, JSON Lines file or x.json. Subfolders are not searched.")
    warn_of_unread(path, files)
    return read_files(files, reading)


def read_files(files: Sequence[Path], reading: Reading = USUAL) -> list[Problem]:
    """The problems of several files. Each id starts with its file's name, and a number if two files share that."""
    stems, names, problems = Counter(unzipped(file).stem for file in files), Counter[str](), list[Problem]()
    for file in files:
        stem = unzipped(file).stem
        names[name := storable_name(stem if stems[stem] == 1 else file.name)] += 1
        prefix = name if names[name] == 1 else f"{name}#{names[name]}"
        problems += (replace(problem, id=f"{prefix}/{problem.id}") for problem in read_path(file, reading))
    return problems


def _build_problems(entries: Iterable[Entry], path: Path, reading: Reading) -> list[Problem]:
    problems, ids, labels = [], Counter[str](), Labels(reading.classes)
    for index, entry in enumerate(entries):
        given = entry.id or str(index)
        ids[given] += 1
        entry.names = [labels.renamed(name) for name in entry.names]
        names = _label_names(entry)
        problems.append(
            Problem(
                context=tuple(map(intern, entry.context)),  # a sentence recurs in many problems
                answers=tuple(map(intern, entry.answers)),
                correct=entry.correct,
                labels=paper_labels(names or ("",) * len(entry.answers), entry.correct),
                id=given if ids[given] == 1 else f"{given}#{ids[given]}",
                source_labels=names,
                groups=tuple(map(intern, entry.groups)),
                factors=entry.factors or {},
                context_factors=tuple(entry.context_factors) if any(entry.context_factors) else (),
                answer_factors=tuple(entry.answer_factors) if any(entry.answer_factors) else (),
                origin=entry.origin,
            )
        )
    if not problems:
        raise InputError(f"{path} holds no problems.")
    return with_known_groups(_with_file_release(problems))


def _label_names(entry: Entry) -> tuple[str, ...]:
    if not any(entry.names):
        return ()
    # The authors label the answer "True", which a spreadsheet saves as TRUE or VRAI.
    names = list(entry.names)
    if tables.truth_value(names[entry.correct]):
        names[entry.correct] = "True"
    for index, name in enumerate(names):
        if index != entry.correct and (name.lower() == "correct" or (len(name) > 3 and tables.truth_value(name))):
            raise InputError(
                f"{entry.origin}: answer {index + 1} is labelled {name}, but {entry.correct + 1} is marked correct."
            )
    return tuple(map(intern, names))


def _with_file_release(problems: list[Problem]) -> list[Problem]:
    """A problem whose own names do not tell the release takes it from the rest of the file."""
    releases = frozenset(releases_of({name for problem in problems for name in problem.source_labels}))
    for index, problem in enumerate(problems):
        labels = paper_labels(problem.source_labels, problem.correct, releases)
        if labels and labels != problem.labels:
            problems[index] = replace(problem, labels=labels)
    return problems
