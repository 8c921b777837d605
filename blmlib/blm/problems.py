"""A Blackbird Language Matrix problem."""

import hashlib
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

CORRECT = "Correct"
UNLABELLED = "Unlabelled"

PACE = "_pace"  # ends the name of a factor that says after how many rows a feature changes

Factors = Mapping[str, str]
Rule = tuple[tuple[str, str], ...]


@dataclass(frozen=True, slots=True)
class Problem:
    """Context sentences, candidate answers, and the index of the one that continues the pattern.

    :param context: The sentences that set the pattern, in order.
    :param answers: The candidates.
    :param correct: The index of the right candidate, counting from 0.
    :param labels: For each candidate, the rule that it breaks, in the paper's terms.
    :param id: The name by which a run's predictions refer to the problem.
    :param source_labels: A file's own names for the labels.
    :param groups: The lexical seeds whose words the problem uses, where they are known.
    :param factors: For a generated problem, the choices that made it, such as the subject's number.
    :param context_factors: The same for each context sentence.
    :param answer_factors: The same for each candidate.
    :param origin: The file and row that it came from, for messages.

    >>> from blmlib import Problem
    >>> context = ("The key is here.", "The keys are here.")
    >>> problem = Problem(context, ("The cat are here.", "The cat is here."), correct=1)
    >>> problem.answer
    'The cat is here.'
    """

    context: tuple[str, ...]
    answers: tuple[str, ...]
    correct: int
    labels: tuple[str, ...] = ()
    id: str = ""
    source_labels: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    factors: Factors = field(default_factory=dict, hash=False)
    context_factors: tuple[Factors, ...] = field(default=(), hash=False, repr=False)
    answer_factors: tuple[Factors, ...] = field(default=(), hash=False, repr=False)
    origin: str = field(default="", compare=False, repr=False)  # the file and row, for messages

    def __post_init__(self) -> None:
        if not self.labels:
            labels = tuple(CORRECT if index == self.correct else UNLABELLED for index in range(len(self.answers)))
            object.__setattr__(self, "labels", labels)

    @property
    def answer(self) -> str:
        """The correct sentence."""
        return self.answers[self.correct]

    @property
    def sentences(self) -> tuple[str, ...]:
        """The context, then the candidates."""
        return self.context + self.answers

    @property
    def question(self) -> tuple[str, ...]:
        """The context and the correct sentence. Two problems with the same question count as repeats."""
        return (*self.context, self.answer)

    def where(self, sentence: str | None = None) -> str:
        """The place of the problem, or of one of its sentences, for a message."""
        place = self.origin or f"problem {self.id}"
        if sentence in self.context:
            return f"{place}, Sent_{self.context.index(sentence) + 1}"
        if sentence in self.answers:
            return f"{place}, Answer_{self.answers.index(sentence) + 1}"
        return place


def grammatical(factors: Factors) -> dict[str, str]:
    """The factors that say nothing of the words, in the order of their names."""
    return {name: value for name, value in sorted(factors.items()) if name not in ("seed", "substituted", "type")}


def rule_of(factors: Factors) -> Rule:
    """The pace of each feature that changes down the rows, in the order of their names."""
    return tuple((name, value) for name, value in sorted(factors.items()) if name.endswith(PACE))


def distinct_sentences(problems: Iterable[Problem]) -> list[str]:
    """Every sentence once, in order of first use."""
    return list(dict.fromkeys(sentence for problem in problems for sentence in problem.sentences))


def words(sentence: str) -> list[str]:
    """Runs of letters and digits, in lower case."""
    return re.findall(r"\w+", sentence.lower())


def fingerprint(problems: Iterable[Problem], annotations: bool = True) -> str:
    """A hash of the sentences and answers in order, and with `annotations` of all else that a record repeats."""
    running = hashlib.sha256()
    for problem in problems:
        parts = [problem.context, problem.answers, (str(problem.correct),)]
        if annotations:
            factors = tuple([f"{name}={value}" for name, value in problem.factors.items()])
            parts += [(problem.id,), problem.labels, problem.source_labels, problem.groups, factors]
        running.update(("\x1e".join("\x1f".join(part) for part in parts) + "\x1d").encode())
    return running.hexdigest()[:32]
