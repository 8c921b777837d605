"""Ways to pick an answer from one row of the context, with no model. Each gives a `credit` for every problem."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np

from blmlib.blm.problems import Problem, words
from blmlib.blm.sets import shortcuts
from blmlib.blm.sets.shortcuts import credit, form_of

MOST_FOR_CLASSIFIER = 1_000  # training problems; there is a classifier for each row


def copy_row(problems: Sequence[Problem], row: int) -> np.ndarray:
    """For choosing the candidate that is most like that row, counted from 0, in its words and their order."""
    return credit(problems, lambda problem: _likeness(problem, row))


def single_row(problems: Sequence[Problem], training: Sequence[Problem], row: int) -> np.ndarray:
    """For choosing the candidate that `training` makes likeliest after that row, counted from 0.

    Where the sentences have factors, their forms are counted, which no reader of one row could do better. Elsewhere a
    classifier compares the frequent words of the row and of each candidate.
    """
    if all(problem.context_factors and problem.answer_factors for problem in (*problems, *training)):
        return _by_forms(problems, training, row)
    return _by_words(problems, training, row)


def _by_forms(problems: Sequence[Problem], training: Sequence[Problem], row: int) -> np.ndarray:
    after: dict[tuple[str, ...], Counter[tuple[str, ...]]] = defaultdict(Counter)
    for problem in training:
        after[form_of(problem.context_factors[row])][form_of(problem.answer_factors[problem.correct])] += 1

    def prefer(problem: Problem) -> list[int]:
        counts = after[form_of(problem.context_factors[row])]
        return [counts[form_of(factors)] for factors in problem.answer_factors]

    return credit(problems, prefer)


def _by_words(problems: Sequence[Problem], training: Sequence[Problem], row: int) -> np.ndarray:
    from sklearn.ensemble import HistGradientBoostingClassifier

    learnt = training[:MOST_FOR_CLASSIFIER]
    frequent = shortcuts.frequent_words(learnt)

    def features(problem: Problem) -> np.ndarray:
        counts = shortcuts.word_counts([problem.context[row], *problem.answers], frequent)
        seen, own = np.broadcast_to(counts[0], counts[1:].shape), counts[1:]
        return np.column_stack([own, seen, own - seen, _likeness(problem, row)])

    right = [index == problem.correct for problem in learnt for index in range(len(problem.answers))]
    trees = HistGradientBoostingClassifier(max_iter=40, early_stopping=False, random_state=0)
    trees.fit(np.concatenate([*map(features, learnt)]), right)
    # Counts cannot tell a well-formed candidate from its words in another order, and the answer-set classifier can.
    alone = shortcuts.candidate_scorer(tuple(training))(problems)
    return shortcuts.credit_of_scores(
        problems, alone + trees.decision_function(np.concatenate([*map(features, problems)]))
    )


def _likeness(problem: Problem, row: int) -> list[float]:
    """For each candidate, the share of its and the row's words and pairs of neighbours that both have."""
    shown = _pieces(problem.context[row])
    return [len(shown & own) / len(shown | own) for own in map(_pieces, problem.answers)]


@lru_cache(maxsize=2**16)
def _pieces(sentence: str) -> frozenset[str | tuple[str, str]]:
    padded = ["", *words(sentence), ""]
    return frozenset([*padded, *pairwise(padded)])
