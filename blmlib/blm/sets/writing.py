"""Problems to a table in the authors' layout, or to JSON Lines. Both read back equal."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

from blmlib.blm.files.layouts import FORMAT, GROUP_SEPARATOR, SENTENCE_SEPARATOR
from blmlib.blm.problems import CORRECT, UNLABELLED, Factors, Problem
from blmlib.blm.sets.datasets import Problems, as_problems
from blmlib.data import tables
from blmlib.data.storage import whole_or_nothing
from blmlib.errors import InputError


def write_problems(problems: Problems, path: str | os.PathLike[str]) -> None:
    """Write matrices to a file that `read_problems` can read.

    :param problems: A list of `Problem`, a data set's name, or a path.
    :param path: The file to write. Its ending decides the format: `.csv`, `.tsv`, `.xlsx` or `.jsonl`. A file of that
        name is replaced.

    >>> import blmlib
    >>> blmlib.write_problems("agreement/I:20", "agreement.csv")
    >>> len(blmlib.read_problems("agreement.csv"))
    20
    """
    target = Path(path).expanduser()
    check_target(target)
    problems = as_problems(problems)
    if not problems:
        raise InputError(f"{target}: there are no problems to write.")
    if target.suffix.lower() in tables.SUFFIXES:
        _write_table(problems, target)
        return
    with whole_or_nothing(target) as draft, draft.open("w", encoding="utf-8", newline="\n") as stream:
        stream.writelines(json.dumps(_as_json(problem), ensure_ascii=False) + "\n" for problem in problems)


def check_target(path: Path) -> None:
    """Refuse a name whose ending is no known format."""
    if path.suffix.lower() not in (*tables.SUFFIXES, ".jsonl"):
        raise InputError(f"{path}: the name must end in .csv, .tsv, .xlsx or .jsonl.")


def _as_json(problem: Problem) -> dict[str, object]:
    joinable = not any(SENTENCE_SEPARATOR in sentence for sentence in problem.context)
    optional = {
        "labels": _labels_to_write(problem),
        "group": problem.groups,
        "factors": problem.factors,
        "input_factors": problem.context_factors,
        "target_factors": problem.answer_factors,
    }
    return {
        "id": problem.id,
        "input": f" {SENTENCE_SEPARATOR} ".join(problem.context) if joinable else problem.context,
        "target": problem.correct,
        "target_options": problem.answers,
        **{key: value for key, value in optional.items() if any(value)},
        "blmlib_format": FORMAT,
    }


def _write_table(problems: Sequence[Problem], path: Path) -> None:
    rows, candidates = len(problems[0].context), len(problems[0].answers)
    for problem in problems:
        if (len(problem.context), len(problem.answers)) != (rows, candidates):
            raise InputError(f"{path}: a table needs problems of one size, and {problem.where()} differs. Use .jsonl.")
        if any(GROUP_SEPARATOR in group for group in problem.groups):
            raise InputError(f"{path}: a group of {problem.where()} has {GROUP_SEPARATOR} in its name. Use .jsonl.")
    with_factors = any(problem.factors or problem.context_factors or problem.answer_factors for problem in problems)

    def numbered(name: str, count: int) -> list[str]:
        return [f"{name}_{number}" for number in range(1, count + 1)]

    def cells(problem: Problem) -> list[str]:
        factors: list[Factors] = [
            problem.factors,
            *(problem.context_factors or [{}] * rows),
            *(problem.answer_factors or [{}] * candidates),
        ]
        return [
            problem.id,
            *problem.sentences,
            *(str(index == problem.correct) for index in range(candidates)),
            *_labels_to_write(problem),
            GROUP_SEPARATOR.join(problem.groups),
            *(json.dumps(each, ensure_ascii=False, separators=(",", ":")) for each in factors if with_factors),
            str(FORMAT),
        ]

    header = ["ID", *numbered("Sent", rows)]
    header += [title for kind in ("Answer", "Answer_value", "Answer_label") for title in numbered(kind, candidates)]
    factor_titles = ["Factors", *numbered("Sent_factors", rows), *numbered("Answer_factors", candidates)]
    tables.write_table(
        path, [*header, "Group", *(factor_titles if with_factors else []), "blmlib_format"], map(cells, problems)
    )


def _labels_to_write(problem: Problem) -> Sequence[str]:
    """The labels as the file should have them: the source's own names, and none where none are known."""
    if problem.source_labels:
        return problem.source_labels
    return problem.labels if set(problem.labels) - {CORRECT, UNLABELLED} else [""] * len(problem.answers)
