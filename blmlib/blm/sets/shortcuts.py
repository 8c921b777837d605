"""Ways to pick an answer with no model and no context, and what a test set shares with training.

A shortcut that cannot choose among k candidates earns 1/k if the answer is among them, as a guess would.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from blmlib.blm.problems import Factors, Problem, distinct_sentences, grammatical, words

Preference = Callable[[Problem], Sequence[float] | np.ndarray]
# Every shortcut that blmlib has: its column in a record, and its name in a table.
SHORTCUTS = {
    "position": "position",
    "shortest": "shortest",
    "longest": "longest",
    "central": "central",
    "lookup": "lookup",
    "possible_answers": "possible answers",
    "answer_set_classifier": "answer-set classifier",
}
FEWEST_FOR_CLASSIFIER, MOST_FOR_CLASSIFIER = 40, 3_000  # training problems
_FREQUENT_WORDS = 30  # mostly articles, prepositions and auxiliaries, which carry the grammar


def all_shortcuts(tests: Mapping[str, Sequence[Problem]], training: Sequence[Problem]) -> dict[str, pd.DataFrame]:
    """For each test set, the `credit` of each problem under each of `SHORTCUTS`. They learn from `training` alone.

    A column is NaN where its shortcut does not apply: without the candidates' factors, or with too few problems.
    """
    place, _ = Counter(problem.correct for problem in training).most_common(1)[0]
    can_classify = len(training) >= FEWEST_FOR_CLASSIFIER
    scorer = candidate_scorer(tuple(training[:MOST_FOR_CLASSIFIER])) if can_classify else None
    with_forms = [problem for problem in training if problem.answer_factors]
    tables = {}
    for name, problems in tests.items():
        has_forms = with_forms and all(problem.answer_factors for problem in problems)
        credits = {
            "position": credit(problems, lambda problem: [index == place for index in range(len(problem.answers))]),
            "shortest": by_length(problems, longest=False),
            "longest": by_length(problems, longest=True),
            "central": central(problems),
            "lookup": lookup(problems, training),
            "possible_answers": possible_answers(problems, with_forms) if has_forms else np.nan,
            "answer_set_classifier": credit_of_scores(problems, scorer(problems)) if scorer else np.nan,
        }
        tables[name] = pd.DataFrame(credits)
    return tables


def credit(problems: Sequence[Problem], prefer: Preference) -> np.ndarray:
    """(problems,): the chance of being right when choosing at random among the most preferred candidates."""
    credits = np.empty(len(problems))
    for index, problem in enumerate(problems):
        scores = list(prefer(problem))
        best = max(scores)
        credits[index] = 1 / scores.count(best) if scores[problem.correct] == best else 0
    return credits


def credit_of_scores(problems: Sequence[Problem], scores: np.ndarray) -> np.ndarray:
    """`credit`, from one score for each candidate of each problem in turn."""
    left = iter(scores)
    return credit(problems, lambda problem: [next(left) for _ in problem.answers])


def chance(problems: Sequence[Problem]) -> np.ndarray:
    """The `credit` for choosing any candidate at random."""
    return credit(problems, lambda problem: [0] * len(problem.answers))


def central(problems: Sequence[Problem]) -> np.ndarray:
    """The `credit` for choosing the candidate whose words differ least from those of the others."""
    return credit(problems, _centrality)


def lookup(problems: Sequence[Problem], training: Sequence[Problem]) -> np.ndarray:
    """The `credit` for choosing a right answer from training or, failing that, a candidate never wrong there."""
    memory = {candidate: -1 for problem in training for candidate in problem.answers}
    memory |= {problem.answer: 1 for problem in training}
    return credit(problems, lambda problem: [memory.get(candidate, 0) for candidate in problem.answers])


def by_length(problems: Sequence[Problem], longest: bool) -> np.ndarray:
    """The `credit` for choosing the candidate with the most characters, or the fewest."""
    return credit(problems, lambda problem: [len(text) if longest else -len(text) for text in problem.answers])


def possible_answers(problems: Sequence[Problem], training: Sequence[Problem] = ()) -> np.ndarray:
    """The `credit` for guessing among candidates whose form is right in some problem. It needs their factors.

    The forms are those of `training`, if it is given, and else those of `problems`.
    """
    right = {form_of(problem.answer_factors[problem.correct]) for problem in training or problems}
    return credit(problems, lambda problem: [form_of(factors) in right for factors in problem.answer_factors])


def form_of(factors: Factors) -> tuple[str, ...]:
    """What a sentence's factors say of its grammar."""
    return tuple(grammatical(factors).values())


def answer_set_classifier(problems: Sequence[Problem], training: Sequence[Problem]) -> np.ndarray:
    """The `credit` of a classifier, fitted on `training`, that sees all of a problem's candidates together.

    It adds two scores: of boosted trees that compare a candidate with the rest of its set, and of a linear model
    of the candidate's word sequences.
    """
    return credit_of_scores(problems, candidate_scorer(tuple(training))(problems))


@lru_cache(maxsize=4)  # the seeds and systems of a study share their training problems
def candidate_scorer(training: tuple[Problem, ...]) -> Callable[[Sequence[Problem]], np.ndarray]:
    """The fitted answer-set classifier. It gives one score for each candidate of each problem in turn."""
    from sklearn.ensemble import HistGradientBoostingClassifier
    from sklearn.feature_extraction.text import HashingVectorizer
    from sklearn.linear_model import LogisticRegression

    frequent = frequent_words(training)
    ngrams = HashingVectorizer(n_features=2**17, ngram_range=(1, 3), token_pattern=r"\w+", norm=None)

    def views(some: Sequence[Problem]) -> list[Any]:
        texts = [f"START {candidate} END" for problem in some for candidate in problem.answers]
        return [np.concatenate([_set_features(problem, frequent) for problem in some]), ngrams.transform(texts)]

    right = [index == problem.correct for problem in training for index in range(len(problem.answers))]
    models = [
        HistGradientBoostingClassifier(max_iter=60, early_stopping=False, random_state=0),
        LogisticRegression(solver="liblinear", random_state=0),
    ]
    fitted = [model.fit(view, right) for model, view in zip(models, views(training), strict=True)]

    def scores(problems: Sequence[Problem]) -> np.ndarray:
        return np.add(*(model.decision_function(view) for model, view in zip(fitted, views(problems), strict=True)))

    return scores


def frequent_words(problems: Sequence[Problem]) -> list[str]:
    """The commonest words of the candidates."""
    counts = Counter(word for problem in problems for candidate in problem.answers for word in words(candidate))
    return [word for word, _ in counts.most_common(_FREQUENT_WORDS)]


def word_counts(sentences: Sequence[str], frequent: list[str]) -> np.ndarray:
    """(sentences, frequent + 2): how often each has each frequent word, and then its length in words and in letters."""
    rows = zip(map(words, sentences), sentences, strict=True)
    return np.array([[*map(each.count, frequent), len(each), len(text)] for each, text in rows], float)


def overlap(problems: Sequence[Problem], training: Sequence[Problem]) -> dict[str, float]:
    """The shares of the problems, their right answers, distinct sentences and distinct words found in `training`."""
    known_questions, known_answers = {p.question for p in training}, {p.answer for p in training}
    sentences, known_sentences = distinct_sentences(problems), set(distinct_sentences(training))
    vocabulary, known_words = (
        {word for text in texts for word in words(text)} for texts in (sentences, known_sentences)
    )
    return {
        "problems_seen": float(np.mean([problem.question in known_questions for problem in problems])),
        "answers_seen": float(np.mean([problem.answer in known_answers for problem in problems])),
        "sentences_seen": len(known_sentences.intersection(sentences)) / len(sentences),
        "words_seen": len(vocabulary & known_words) / max(1, len(vocabulary)),
    }


@lru_cache(maxsize=2**16)
def _bag_of_words(sentence: str) -> frozenset[tuple[str, int]]:
    """A sentence's words as a set, in which a second 'le' is another member."""
    return frozenset((word, copy) for word, count in Counter(words(sentence)).items() for copy in range(count))


def _centrality(problem: Problem) -> list[float]:
    """Minus the summed size of a candidate's differences from the others, up to a constant."""
    bags = [_bag_of_words(candidate) for candidate in problem.answers]
    holders = Counter(word for bag in bags for word in bag)
    return [sum(2 * holders[word] - len(bags) for word in bag) for bag in bags]


def _set_features(problem: Problem, frequent: list[str]) -> np.ndarray:
    """(candidates, features): each candidate's word counts and length, the set's mean, and how the two differ."""
    counts = word_counts(problem.answers, frequent)
    mean = np.broadcast_to(counts.mean(0), counts.shape)
    distances = np.abs(counts[:, None, :-2] - counts[None, :, :-2]).sum((1, 2))
    outlying = np.stack([distances, -np.array(_centrality(problem))], 1)
    return np.hstack([counts, mean, counts - mean, outlying - outlying.min(0)])
