"""Three systems that show what a measure gives without understanding. Each answers every version of every item."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from blmlib.data.splits import shuffled
from blmlib.data.storage import digest
from blmlib.nli.stimuli import Sides, Stimuli

CONTROLS = {"bag": "bag of words", "hypothesis": "hypothesis only", "random": "random guesser"}
FOLDS, MOST_PAIRS = 5, 50_000

Labelled = Sequence[tuple[Sides, int]]
Guesser = Callable[[Sequence[Sides]], np.ndarray]


def bag_features(sides: Sides) -> list[str]:
    """Each side's words, the hypothesis's words that are new, and how many those are. Order leaves no trace."""
    premise, hypothesis = ({word.lower() for word in side.words} for side in sides)
    new = hypothesis - premise
    marked = [f"{mark} {word}" for mark, words in zip("phn", (premise, hypothesis, new), strict=True) for word in words]
    return [*marked, f"share new {10 * len(new) // len(hypothesis)}"]


def hypothesis_features(sides: Sides) -> list[str]:
    """The hypothesis's words and bigrams."""
    words = [word.lower() for word in sides[1].words]
    return [*words, *map(" ".join, pairwise(words))]


_FEATURES = {"bag": bag_features, "hypothesis": hypothesis_features}


class Controls:
    """The bag-of-words and hypothesis-only controls, logistic regressions fitted on `train`, and a random guesser.

    With no training pairs, each fifth of a test file's premises is answered by what was learnt from the other four.
    """

    def __init__(self, classes: Sequence[str], train: Labelled, seed: int) -> None:
        self.classes, self.seed = list(classes), seed
        self._guessers = {name: _fit_guesser(features, train) for name, features in _FEATURES.items()} if train else {}

    def answers(self, stimuli: Stimuli) -> dict[str, np.ndarray]:
        """Each control's (items, versions) class numbers."""
        shape = len(stimuli.versions), len(stimuli.versions[0])
        if self._guessers:
            found = {name: guess(stimuli.flat).reshape(shape) for name, guess in self._guessers.items()}
        else:
            found = {name: self._cross_validated_answers(name, stimuli) for name in _FEATURES}
        stream = int(digest([self.seed, stimuli.source.checksum])[:15], 16)
        return found | {"random": np.random.default_rng(stream).integers(len(self.classes), size=shape)}

    def _cross_validated_answers(self, name: str, stimuli: Stimuli) -> np.ndarray:
        all_pairs = stimuli.source.pairs
        premises = shuffled(dict.fromkeys(pair.premise for pair in all_pairs), "folds", self.seed)
        fold_of = {premise: number % FOLDS for number, premise in enumerate(premises)}
        answers = np.zeros((len(stimuli.versions), len(stimuli.versions[0])), int)
        for fold in {fold_of[pair.premise] for pair in stimuli.pairs}:
            training = [
                (sides, self.classes.index(pair.label))
                for pair, sides in zip(all_pairs, stimuli.segmented, strict=True)
                if fold_of[pair.premise] != fold
            ]
            rows = [row for row, pair in enumerate(stimuli.pairs) if fold_of[pair.premise] == fold]
            shown = [sides for row in rows for sides in stimuli.versions[row]]
            answers[rows] = _fit_guesser(_FEATURES[name], training, balanced=True)(shown).reshape(len(rows), -1)
        return answers


def _fit_guesser(features: Callable[[Sides], list[str]], train: Labelled, balanced: bool = False) -> Guesser:
    train = shuffled(train, "controls")[:MOST_PAIRS]
    targets = [target for _, target in train]
    if len(set(targets)) < 2:
        return lambda shown: np.full(len(shown), targets[0] if targets else 0)
    # Folds need `balanced`: the class that one fold has more of is the class that the others have less of.
    regression = LogisticRegression(C=0.1, max_iter=1000, class_weight="balanced" if balanced else None)
    model = make_pipeline(CountVectorizer(analyzer=features, binary=True), regression)
    return model.fit([sides for sides, _ in train], targets).predict
