"""A matrix as a question for a language model."""

from collections.abc import Sequence
from dataclasses import replace

from blmlib.blm.problems import Problem
from blmlib.blm.solvers.disturbances import other_order
from blmlib.models.prompting import Asked, Question


def question_of(problem: Problem, rows: Sequence[int] | None = None) -> Question:
    """The problem with its context as a numbered list. `rows` are those that are shown, counted from 0."""
    context = problem.context if rows is None else [problem.context[row] for row in rows]
    listed = "\n".join(f"{number}. {sentence}" for number, sentence in enumerate(context, 1))
    slots = {"context": listed, "next": str(len(context) + 1)}
    return Question(slots, problem.answers, problem.correct, problem.where())


def asked_of(problem: Problem, seed: int, rows: Sequence[int] | None = None) -> Asked:
    """The question, the same with an empty list, and the same with no row in its place."""
    shown = range(len(problem.context)) if rows is None else rows
    question, order = question_of(problem, shown), other_order(len(shown), seed, *problem.context)
    without = replace(question, slots={**question.slots, "context": ""})
    return Asked(question, without, question_of(problem, [shown[row] for row in order]))
