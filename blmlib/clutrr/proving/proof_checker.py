"""Check the proofs and answers that a model wrote. Every step is parsed from the text and verified."""

import re
from dataclasses import dataclass

from blmlib.clutrr.kinship.relations import GENDER_OF, KIND_OF, Fact
from blmlib.clutrr.kinship.rules import Table
from blmlib.clutrr.proving.proofs import ANSWER, END, REVERSED, Problem

FAULTS = ("unreadable", "unfounded premise", "no such rule", "never ends", "stops short")
UNREADABLE, UNFOUNDED, NO_RULE, ENDLESS, UNFINISHED = FAULTS

_FACT = r"e(\d{1,6}) is the ([a-z-]+) of e(\d{1,6})"
_STEP = re.compile(rf"since {_FACT} ?, and {_FACT} ?, then {_FACT}")


@dataclass(frozen=True)
class Judgement:
    """The verdict on one text. `fault` is the proof's first fault, or empty, and `steps` counts its sentences."""

    answer: str
    solved: bool
    fault: str
    steps: int

    @property
    def valid(self) -> bool:
        """Every step parses, follows a rule, and uses facts that were stated or already derived."""
        return self.fault in ("", UNFINISHED)

    @property
    def proved(self) -> bool:
        """The proof is valid and derives the right relation, whatever answer is then written."""
        return not self.fault


def judge(problem: Problem, text: str, form: str, rules: Table) -> Judgement:
    """Check a proof step by step, and its answer. An answer may be the inverse of the gold one.

    The result says whether the answer is right (`solved`), whether the proof is (`proved`), and its first `fault`.

    :param problem: The puzzle as the model saw it, which `Problem.of` makes.
    :param text: What the model wrote after `<PROOF>`.
    :param form: The proof's format: `sp`, `spr`, `lp`, `lpr` or `np`.
    :param rules: The rules that a step may use.

    >>> from random import Random
    >>> import blmlib
    >>> from blmlib.clutrr.kinship.rules import RuleBase
    >>> from blmlib.clutrr.proving.proof_checker import judge
    >>> from blmlib.clutrr.proving.proofs import Problem
    >>> [puzzle] = blmlib.read_puzzles("kinship/all/1.2:1")
    >>> problem, rules = Problem.of(puzzle, entities=20, random=Random(0)), RuleBase.read().certain
    >>> text = " ".join(problem.proof("sp", rules) + problem.ending())  # the gold proof and answer
    >>> verdict = judge(problem, text, "sp", rules)
    >>> verdict.solved, verdict.proved
    (True, True)
    """
    proof, ended, ending = text.partition(ANSWER)
    match = re.fullmatch(rf"{_FACT} {END}", ending.strip())
    answer = _fact(*match.groups()) if match else None
    *sentences, rest = (sentence.strip() for sentence in proof.split("."))
    in_order = sentences[::-1] if form in REVERSED else sentences
    fault = _first_fault(problem, in_order, rules)
    steps_hold = fault in ("", UNFINISHED)
    if not ended and (steps_hold or form in REVERSED):  # a reversed proof with no end has no first step
        fault = ENDLESS
    elif (rest or not sentences) and (steps_hold or form in REVERSED):
        fault = UNREADABLE
    return Judgement(answer.word if answer else "", answer in problem.both_ways(problem.answer), fault, len(sentences))


def _first_fault(problem: Problem, sentences: list[str], rules: Table) -> str:
    known = {each for fact in problem.facts for each in problem.both_ways(fact)}
    for sentence in sentences:
        match = _STEP.fullmatch(sentence)
        if not match or not set(match.groups()[1::3]) <= set(KIND_OF):
            return UNREADABLE
        second, first, conclusion = (_fact(*match.groups()[start : start + 3]) for start in (0, 3, 6))
        if first not in known or second not in known:
            return UNFOUNDED
        if not (_follows(first, second, conclusion, rules) or _follows(second, first, conclusion, rules)):
            return NO_RULE
        known.update(problem.both_ways(conclusion))
    return "" if problem.answer in known else UNFINISHED


def _follows(first: Fact, second: Fact, conclusion: Fact, rules: Table) -> bool:
    return (
        (conclusion.person, first.relative, conclusion.relative) == (first.person, second.person, second.relative)
        and conclusion.person != conclusion.relative
        and rules.get((KIND_OF[first.word], KIND_OF[second.word])) == KIND_OF[conclusion.word]
        and GENDER_OF[conclusion.word] == GENDER_OF[second.word]
    )


def _fact(relative: str, word: str, person: str) -> Fact:
    return Fact(int(person), word, int(relative))
