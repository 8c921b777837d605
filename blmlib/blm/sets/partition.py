"""The training, development and test problems of one run."""

import random
import warnings
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from blmlib.blm.problems import UNLABELLED, Problem, distinct_sentences, fingerprint, grammatical
from blmlib.blm.sets.datasets import DataSet, Generated, Stored
from blmlib.blm.sets.held_out import lexical_split
from blmlib.data import splits
from blmlib.data.splits import TEST_FOLDS, Parts, shuffled
from blmlib.data.storage import short_name
from blmlib.errors import InputError, suggest

SPLITS = ("random", "lexical", "rules")


@dataclass(frozen=True)
class Partition:
    """What a run learns from, chooses its epoch on, and is tested on. `tests` are keyed by name."""

    name: str
    train: list[Problem]
    dev: list[Problem]
    tests: dict[str, list[Problem]]
    whole_set: str | None = None  # the checksum of the set that was split, unless it is generated

    @property
    def learnt(self) -> list[Problem]:
        """The training and development problems. Both shape the weights, since the latter choose the epoch."""
        return self.train + self.dev

    @property
    def problems(self) -> list[Problem]:
        """Every problem of every part."""
        return [*self.learnt, *(problem for test in self.tests.values() for problem in test)]

    @property
    def sentences(self) -> list[str]:
        """Every sentence once."""
        return distinct_sentences(self.problems)

    def describe(self) -> dict[str, dict[str, str | int]]:
        """Each part's size and checksum."""
        return self._description

    @cached_property
    def _description(self) -> dict[str, dict[str, str | int]]:
        parts = {"train": self.train, "dev": self.dev, **{f"test {name}": test for name, test in self.tests.items()}}
        return {name: {"problems": len(part), "checksum": fingerprint(part)} for name, part in parts.items()}


def partition(
    train: DataSet,
    tests: Sequence[DataSet] = (),
    *,
    split: str = "random",
    seed: int = 0,
    fold: int = 0,
    folds: int = TEST_FOLDS,
    limit: int | None = None,
    test_limit: int | None = None,
    recombine_dev: bool = False,
) -> Partition:
    """Split `train`, and choose the problems of each test set.

    With no test set, a fold of `train` is held out. A test set of the same family as `train` gives its own
    held-out fold, and any other is used whole. Under the lexical split no test problem has a training seed,
    and under the split `rules` none has a training seed or a training rule.
    `limit` caps the problems taken from `train`, and `test_limit` each test set. `recombine_dev` makes type III
    problems of the development problems.
    """
    if split not in SPLITS:
        raise InputError(f"There is no split {split!r}. {suggest(split, SPLITS)}")
    targets = list(tests) or [train]
    if split == "random":
        parts, chosen = _random_split(train, targets, seed, fold, folds)
    else:
        parts, chosen = lexical_split(train, targets, seed, fold, folds, by_rules=split == "rules")
    used = len(parts.train) + len(parts.dev) + (0 if tests else len(chosen[0]))
    if limit is not None and limit < used:
        dev_count = max(1, round(limit * len(parts.dev) / used))
        test_count = 0 if tests else max(1, round(limit * len(chosen[0]) / used))
        if limit <= dev_count + test_count:
            raise InputError(f"Parameter limit: {limit} problems leave none to train on.")
        parts = Parts(parts.train[: limit - dev_count - test_count], parts.dev[:dev_count], [])
        chosen = chosen if tests else [chosen[0][:test_count]]
    result = Partition(
        train.name,
        parts.train,
        recombined(parts.dev, seed) if recombine_dev else parts.dev,
        {name: test[:test_limit] for name, test in zip(_distinct_names(targets), chosen, strict=True)},
        None if isinstance(train, Generated) else fingerprint(train.problems),
    )
    _check_context_lengths(result.problems)
    learnt = {problem.question for problem in result.learnt}
    for name, test in result.tests.items():
        if repeats := sum(problem.question in learnt for problem in test):
            warnings.warn(
                f"{repeats:,} of the {len(test):,} test problems of {name} are also trained on.", stacklevel=2
            )
    return result


def recombined(problems: Sequence[Problem], seed: int) -> list[Problem]:
    """Mix the problems: replace each sentence by one from the same place in a random problem of the same pattern.

    A pattern is known by the factors, and a candidate's place by its label. Unlabelled candidates stay.
    """
    if without_factors := next((problem for problem in problems if not problem.factors), None):
        raise InputError(
            f"Parameter recombine_dev: {without_factors.where()} has no factors, so it is not known which problems "
            "share its pattern. Generated sets and the spray/load downloads have them."
        )

    def places(problem: Problem) -> list[tuple[object, ...]]:
        # The factors describe the answer. The rows' own factors, where known, tell the rest of the pattern.
        pattern = repr([grammatical(factors) for factors in (problem.factors, *problem.context_factors)])
        forms = [repr(grammatical(factors)) for factors in problem.answer_factors] or problem.labels
        return [(pattern, place) for place in (*range(len(problem.context)), *forms)]

    pools: dict[tuple[object, ...], list[str]] = defaultdict(list)
    for problem in problems:
        for place, sentence in zip(places(problem), problem.sentences, strict=True):
            pools[place].append(sentence)
    rng = random.Random(repr(("recombined", seed)))
    mixed = []
    for problem in problems:
        drawn = [
            sentence if place[1] == UNLABELLED else rng.choice(pools[place])
            for place, sentence in zip(places(problem), problem.sentences, strict=True)
        ]
        rows = len(problem.context)
        texts = {"context": tuple(drawn[:rows]), "answers": tuple(drawn[rows:])}
        mixed.append(replace(problem, **texts, groups=(), context_factors=(), answer_factors=()))  # type: ignore[arg-type]
    return mixed


def _random_split(
    train: DataSet, targets: list[DataSet], seed: int, fold: int, folds: int
) -> tuple[Parts[Problem], list[list[Problem]]]:
    related = [target.family == train.family for target in targets]
    if fold and not any(related):
        raise InputError("Parameter fold: no part of the training set is held out, since the test sets are others.")
    parts = _split_questions(train, seed, fold if any(related) else None, folds)
    learnt = {problem.question for problem in parts.train + parts.dev}
    chosen = []
    for target, is_related in zip(targets, related, strict=True):
        if is_related:  # two sizes of one set are split differently, and so may share problems
            held_out = (parts if target is train else _split_questions(target, seed, fold, folds)).test
            chosen.append([problem for problem in held_out if problem.question not in learnt])
            if not chosen[-1]:
                raise InputError(f"Every held-out problem of {target.name} is in the training set {train.name}.")
        else:
            chosen.append(shuffled(target.problems, "test", seed))
    return parts, chosen


def _split_questions(data_set: DataSet, seed: int, fold: int | None, folds: int) -> Parts[Problem]:
    """Split a data set so that all copies of a problem land in the same part."""
    copies: dict[tuple[str, ...], list[Problem]] = defaultdict(list)
    for problem in data_set.problems:
        copies[problem.question].append(problem)
    sides = splits.split(list(copies.values()), seed, fold, folds, f"different problems in {data_set.name}")
    return Parts(*([problem for same in side for problem in same] for side in sides))


def _distinct_names(targets: list[DataSet]) -> list[str]:
    """A name for each test set. Files with the same name get enough of their folders to differ."""
    names = [target.name for target in targets]
    for parts in range(2, 8):
        names = [
            short_name(target.path.resolve(), parts)
            if names.count(name) > 1 and isinstance(target, Stored) and target.path
            else name
            for name, target in zip(names, targets, strict=True)
        ]
    if len(set(names)) < len(names):
        raise InputError(f"Parameter test: {next(name for name in names if names.count(name) > 1)} is listed twice.")
    return names


def _check_context_lengths(problems: list[Problem]) -> None:
    first = problems[0]
    if other := next((problem for problem in problems if len(problem.context) != len(first.context)), None):
        raise InputError(
            f"{other.where()} has {len(other.context)} context sentences, and {first.where()} has "
            f"{len(first.context)}. One run needs one length."
        )
