"""What is wrong with a BLM data set: repeats, odd spaces, and ways to solve it without following the pattern."""

import textwrap
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy import stats

from blmlib.blm.problems import Problem, distinct_sentences
from blmlib.blm.sets import row_checks, shortcuts
from blmlib.blm.sets.datasets import Problems, as_problems
from blmlib.data import splits
from blmlib.data.spacing import odd_spaces
from blmlib.errors import InputError

# A shortcut is flagged when it beats guessing by more than MARGIN, with a p-value below LUCK.
MARGIN, LUCK = 0.05, 0.001
MOST_OVERLAP = 0.5
# Grammar rules out some candidates in any set, and any row of a pattern says something of the answer. These two are
# faults only where they decide most problems.
MOST_DECIDED = 0.5
_FEWEST_TO_SPLIT = 50


@dataclass(frozen=True)
class Finding:
    """One check. `value` is a count or a share, and `baseline` is chance: a guess among all candidates.

    A way to solve the problems is flagged only if its share lies above `limit`.
    """

    check: str
    value: float
    flagged: bool
    detail: str
    baseline: float | None = None
    limit: float | None = None

    @property
    def rounded(self) -> str:
        """The value as text: a count in full, or a share with two decimals."""
        return f"{self.value:,}" if isinstance(self.value, int) else f"{self.value:.2f}"


@dataclass(frozen=True)
class Report:
    """The findings by name, and how many candidates bear each label."""

    summary: str
    findings: dict[str, Finding]
    labels: dict[str, int]

    @property
    def flagged(self) -> list[str]:
        """The checks that found something."""
        return [check for check, finding in self.findings.items() if finding.flagged]

    @property
    def best_shortcut(self) -> Finding:
        """The shortcut that solves the most problems, flagged or not."""
        tried = [self.findings[check] for check in shortcuts.SHORTCUTS.values() if check in self.findings]
        return max(tried, key=lambda finding: finding.value)

    @property
    def table(self) -> pd.DataFrame:
        """A row for each check, for reading."""
        rows = [("⚑" if f.flagged else "", f.rounded, f.detail, f.baseline) for f in self.findings.values()]
        return pd.DataFrame(rows, list(self.findings), ["flag", "value", "detail", "guessing"])

    def __str__(self) -> str:
        lines = [self.summary, ""]
        for finding in self.findings.values():
            flag = "FLAG" if finding.flagged else "ok"
            versus = "" if finding.baseline is None else f" (chance: {finding.baseline:.2f})"
            lines.append(f"{flag:4}  {finding.check:24} {finding.rounded:>6}  {finding.detail}{versus}")
        counts = ", ".join(f"{label} {count:,}" for label, count in self.labels.items())
        text = "\n".join(
            [
                *lines,
                "",
                textwrap.fill(f"Labels: {counts}", 100),
                "",
                f"The best shortcut is {self.best_shortcut.check}, which solves {self.best_shortcut.rounded}.",
                f"{len(self.flagged)} of {len(self.findings)} checks flagged.",
            ]
        )
        return "".join(letter if letter.isprintable() or letter == "\n" else repr(letter)[1:-1] for letter in text)


def audit(problems: Problems, against: Problems | None = None) -> Report:
    """Check matrices for repeats, and for ways to solve them from the candidates or from one row, and give a report.

    Print the report to read it. Its `flagged` lists the checks that found something, and `table` has a row for each.

    :param problems: A list of `Problem`, a data set's name, or a path.
    :param against: A training set, given in the same way. The audit then also measures what the two sets share. The
        shortcuts that learn do so from `against`, or else from four fifths of `problems`.

    >>> import blmlib
    >>> problems = blmlib.read_problems("agreement/I:60")
    >>> report = blmlib.audit(problems[:20], against=problems[10:])
    >>> report.findings["problems seen"].value
    0.5
    >>> "problems seen" in report.flagged
    True
    """
    problems, against = as_problems(problems), as_problems(against or [])
    if not problems:
        raise InputError("There are no problems to audit.")
    findings = [*_repeat_findings(problems), *_spacing_findings(problems), *_shortcut_findings(problems, against)]
    if against:
        for name, share in shortcuts.overlap(problems, against).items():
            what = name.removesuffix("_seen")
            most = {"problems": 0, "words": 1}.get(what, MOST_OVERLAP)
            findings.append(Finding(f"{what} seen", share, share > most, f"of the {what} also occur in the second set"))
    groups = {group for problem in problems for group in problem.groups}
    grouping = f"{len(groups):,} lexical groups" if groups else "no lexical groups (so no lexical split)"
    summary = f"{len(problems):,} problems, {len(distinct_sentences(problems)):,} distinct sentences, {grouping}."
    labels = Counter(label for problem in problems for label in problem.labels)
    return Report(summary, {finding.check: finding for finding in findings}, dict(labels.most_common()))


def _repeat_findings(problems: Sequence[Problem]) -> Iterator[Finding]:
    first_asked: dict[tuple[str, ...], int] = {}
    repeated = [p for index, p in enumerate(problems) if first_asked.setdefault(p.question, index) != index]
    yield _count_finding("duplicate problems", repeated, "repeat an earlier context and answer")
    right = {problem.question for problem in problems}
    conflicting = [p for p in problems if any((*p.context, other) in right for other in set(p.answers) - {p.answer})]
    yield _count_finding("conflicting problems", conflicting, "call wrong what is right elsewhere for the same context")
    wrong = ([answer for answer in problem.answers if answer != problem.answer] for problem in problems)
    twins = [problem for problem, answers in zip(problems, wrong, strict=True) if len(set(answers)) < len(answers)]
    yield _count_finding("duplicate candidates", twins, "offer one wrong sentence twice")
    yield _count_finding(
        "correct sentence twice", [p for p in problems if p.answers.count(p.answer) > 1], "can only end in a tie"
    )
    straight, curly = (sum(mark in sentence for sentence in distinct_sentences(problems)) for mark in "'’")
    fewer = min(straight, curly)
    yield Finding(
        "mixed apostrophes", fewer, fewer > 0, f"sentences have the rarer kind ({straight:,} have ', {curly:,} have ’)"
    )


def _spacing_findings(problems: Sequence[Problem]) -> Iterator[Finding]:
    odd = {sentence: sorted(marks) for sentence in distinct_sentences(problems) if (marks := odd_spaces(sentence))}
    detail = "sentences have a run of spaces, an unusual space or an invisible character"
    if odd:
        first, marks = next(iter(odd.items()))
        place = next(problem.where(first) for problem in problems if first in problem.sentences)
        detail += f"; first: {place} ({marks[0]})"
    yield Finding("odd spaces", len(odd), bool(odd), detail)
    uneven = [p for p in problems if any(odd.get(answer) != odd.get(p.answer) for answer in p.answers)]
    yield _count_finding("uneven spaces", uneven, "have candidates that such spaces tell apart")


def _count_finding(check: str, faulty: list[Problem], fault: str) -> Finding:
    example = f"; first: {faulty[0].where()}" if faulty else ""
    return Finding(check, len(faulty), bool(faulty), f"problems {fault}{example}")


def _shortcut_findings(problems: Sequence[Problem], against: Sequence[Problem] | None) -> Iterator[Finding]:
    chance = float(shortcuts.chance(problems).mean())
    position, _ = Counter(problem.correct for problem in problems).most_common(1)[0]
    always_there = np.array([problem.correct == position for problem in problems])
    yield _shortcut_finding(chance, chance, "position", always_there, f"by always taking candidate {position + 1}")
    to_beat = chance
    if all(problem.answer_factors for problem in problems):
        informed = float(shortcuts.possible_answers(problems).mean())
        how = "solved by guessing among the forms that are ever right"
        yield Finding("possible answers", informed, informed > MOST_DECIDED, how, chance, MOST_DECIDED)
        # A shortcut that does no better has found the same thing, and is no further fault.
        to_beat = informed if informed <= MOST_DECIDED else chance
    judge = partial(_shortcut_finding, chance, to_beat)
    yield judge("shortest", shortcuts.by_length(problems, longest=False), "by taking the shortest candidate")
    yield judge("longest", shortcuts.by_length(problems, longest=True), "by taking the longest candidate")
    yield judge("central", shortcuts.central(problems), "by taking the candidate most like the others")
    training, tested = _training_and_tested(problems, against)
    most, can_classify = shortcuts.MOST_FOR_CLASSIFIER, len(training) >= shortcuts.FEWEST_FOR_CLASSIFIER
    if training:
        yield judge("lookup", shortcuts.lookup(tested, training), "by taking a sentence that was right in training")
    if can_classify:
        credits = shortcuts.answer_set_classifier(tested[:most], training[:most])
        yield judge("answer-set classifier", credits, "by a classifier that sees the candidates and no context")
    row, credits = _best_row(partial(row_checks.copy_row, problems[:most]), problems)
    yield judge("copy a row", credits, f"by taking the candidate most like row {row}")
    if can_classify:
        row, credits = _best_row(partial(row_checks.single_row, tested[:most], training[:most]), [*problems, *training])
        how = f"by learning what follows row {row} alone"
        yield _shortcut_finding(chance, max(to_beat, MOST_DECIDED - MARGIN), "single row", credits, how)


def _training_and_tested(
    problems: Sequence[Problem], against: Sequence[Problem] | None
) -> tuple[list[Problem], list[Problem]]:
    """What the checks that learn are trained and scored on. Both are empty if there are too few problems."""
    if against:
        return splits.shuffled(against, "audit"), splits.shuffled(problems, "audit")
    if len(problems) < _FEWEST_TO_SPLIT:
        return [], []
    training, tested, _ = splits.split(problems, seed=0, fold=None)
    return training, tested


def _best_row(credits_of: Callable[[int], np.ndarray], problems: Sequence[Problem]) -> tuple[int, np.ndarray]:
    """Of the rows that all the problems have, that with the highest credit, counted from 1, and its credits."""
    by_row = [credits_of(row) for row in range(min(len(problem.context) for problem in problems))]
    best = int(np.argmax([credits.mean() for credits in by_row]))
    return best + 1, by_row[best]


def _shortcut_finding(chance: float, to_beat: float, check: str, credits: np.ndarray, how: str) -> Finding:
    score = float(credits.mean())
    p_value = stats.binom.sf(np.floor(credits.sum() + 1e-9) - 1, len(credits), to_beat)
    limit = to_beat + MARGIN
    return Finding(check, score, bool(score > limit and p_value < LUCK), f"solved {how}", chance, limit)
