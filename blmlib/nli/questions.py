"""An inference pair as a question for a language model."""

from collections.abc import Iterable, Sequence

from blmlib.errors import InputError
from blmlib.models.prompting import Asked, Question
from blmlib.nli.pairs import USUAL_ORDER, Pair, in_usual_order
from blmlib.nli.stimuli import Stimuli


def options_for(labels: Iterable[str]) -> list[str]:
    """The classes that are offered. A small file may lack one of the usual ones, which is offered all the same."""
    found = set(labels)
    usual = [classes for classes in (USUAL_ORDER[:3], USUAL_ORDER[::3]) if found <= set(classes)]
    if not usual and len(found) < 2:
        raise InputError(f"Every pair has the label {min(found)}, so a prompt would offer no choice.")
    return list(usual[0]) if usual else in_usual_order(found)


def question_of(pair: Pair, classes: Sequence[str], texts: Sequence[str] = ()) -> Question:
    """The pair, or with its label the two `texts` that stand in for its sentences."""
    premise, hypothesis = texts or (pair.premise, pair.hypothesis)
    return Question(
        {"premise": premise, "hypothesis": hypothesis}, tuple(classes), classes.index(pair.label), pair.where
    )


def asked_of(pair: Pair, classes: Sequence[str]) -> Asked:
    """The question, the same with no premise, and the same with its two sentences swapped."""
    changed = ("", pair.hypothesis), (pair.hypothesis, pair.premise)
    return Asked(question_of(pair, classes), *(question_of(pair, classes, texts) for texts in changed))


def every_version(stimuli: Stimuli, classes: Sequence[str]) -> list[Question]:
    """A question for each of `stimuli.flat`."""
    return [
        question_of(pair, classes, [side.text for side in sides])
        for pair, versions in zip(stimuli.pairs, stimuli.versions, strict=True)
        for sides in versions
    ]
