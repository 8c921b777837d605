"""Problems that a user holds in a list, checked as those of a file would be."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

from blmlib.blm.problems import CORRECT, Problem, fingerprint
from blmlib.data.textfiles import clean, sentence_fault
from blmlib.errors import InputError, shorten


@dataclass(frozen=True, eq=False)
class InMemory:
    """The set is named by its content, and is of one `family` only with itself."""

    name: str
    family: str
    problems: list[Problem]

    @classmethod
    def of(cls, given: Any, parameter: str) -> "InMemory":
        """A problem without an `id` gets its index, and a repeated id gets a number."""
        if isinstance(given, InMemory):
            return given
        problems, ids = [], Counter[str]()
        for index, each in enumerate(given if isinstance(given, Iterable) else []):
            problem = _checked(each, f"{parameter}[{index}]")
            ids[name := str(problem.id) or str(index)] += 1
            problems.append(replace(problem, id=name if ids[name] == 1 else f"{name}#{ids[name]}"))
        if not problems:
            raise InputError(
                f"Parameter {parameter}: give a name, a path, or a list of blmlib.Problem that is not empty."
            )
        content = fingerprint(problems)
        return cls(f"own problems {content[:8]}", content, problems)


def _checked(problem: Any, place: str) -> Problem:
    if not isinstance(problem, Problem):
        raise InputError(f"{place} is {shorten(str(problem))}, not a blmlib.Problem(context, answers, correct).")
    context, answers = (
        _sentences(problem.context, f"{place}.context", 1),
        _sentences(problem.answers, f"{place}.answers", 2),
    )
    correct, labels = problem.correct, list(map(str, problem.labels))
    if not isinstance(correct, Integral) or not 0 <= correct < len(answers):
        raise InputError(f"{place}.correct is {correct!r}. Give the answer's index, from 0 to {len(answers) - 1}.")
    if len(labels) != len(answers) or CORRECT in labels[:correct] + labels[correct + 1 :]:
        raise InputError(f"{place}.labels: give one for each answer, and {CORRECT} for none but the correct one.")
    labels[correct] = CORRECT
    groups = [problem.groups] if isinstance(problem.groups, str | Integral) else problem.groups
    return replace(
        problem,
        context=context,
        answers=answers,
        correct=int(correct),
        labels=tuple(labels),
        groups=tuple(map(str, groups)),
        factors={name: str(value) for name, value in problem.factors.items()},
        origin=place,
    )


def _sentences(texts: Any, place: str, least: int) -> tuple[str, ...]:
    if isinstance(texts, str) or len(texts) < least:
        raise InputError(f"{place}: give a list of {least} or more sentences.")
    for index, text in enumerate(texts):
        if fault := sentence_fault(clean(text)) if isinstance(text, str) else f"{text!r} is not text.":
            raise InputError(f"{place}[{index}]: {fault}")
    return tuple(str(clean(text)) for text in texts)
