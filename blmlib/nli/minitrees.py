"""The POS mini-tree of Sinha et al. (2021): does a word stand among the same parts of speech as in training?"""

import warnings
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import SGDClassifier

from blmlib.data.conllu_files import TaggedSentence
from blmlib.data.splits import shuffled
from blmlib.errors import InputError, shorten

K = 4  # tags within K // 2 words are counted, and the K commonest compared
REACH = 2  # the tagger sees this many words on each side
_PAD = ""

Words = Sequence[str]


class Tagger:
    """A part-of-speech tagger that is linear over a window of words. Each word's scores are cached, for speed."""

    def __init__(self, treebank: Sequence[TaggedSentence]) -> None:
        """Train on nine tenths of the sentences, and measure `accuracy` on the rest."""
        sentences = shuffled(treebank, "tagger")
        held_out, train = sentences[: len(sentences) // 10], sentences[len(sentences) // 10 :]
        tags = [tag for sentence in train for tag in sentence.tags]
        if not held_out or len(set(tags)) < 3:
            raise InputError("Parameter treebank: a tagger needs at least ten sentences and three different tags.")
        _check_words(treebank)
        self._vectorizer = CountVectorizer(analyzer=_spelling_cues, dtype=np.float32)
        numbers = {word: n for n, word in enumerate(dict.fromkeys([_PAD, *(w for each in train for w in each.words)]))}
        word_features = self._vectorizer.fit_transform(numbers)
        windows = np.concatenate([_windows(np.array([numbers[word] for word in each.words]), 0) for each in train])
        model = SGDClassifier(alpha=1e-5, max_iter=6, tol=None, average=True, random_state=0)
        model.fit(sparse.hstack([word_features[column] for column in windows.T], "csr"), tags)
        self.tags: list[str] = list(model.classes_)
        self._weights = model.coef_.reshape(len(self.tags), 2 * REACH + 1, -1).T.copy()  # (cues, window, tags)
        self._bias, self._word_scores = model.intercept_, dict[str, np.ndarray]()
        right = [np.array(self.tags)[self([each.words])[0]] == np.array(each.tags) for each in held_out]
        self.accuracy = float(np.concatenate(right).mean())

    def __call__(self, orders: Sequence[Words]) -> np.ndarray:
        """(orders, words) numbers in `tags`, for orders of the same words."""
        numbers = {word: number for number, word in enumerate(dict.fromkeys([_PAD, *orders[0]]))}
        parts = np.stack([self._scores_of(word) for word in numbers])
        windows = _windows(np.array([[numbers[word] for word in words] for words in orders]), 0)
        return (parts[windows, np.arange(2 * REACH + 1)].sum(-2) + self._bias).argmax(-1)

    def _scores_of(self, word: str) -> np.ndarray:
        if word not in self._word_scores:
            known = self._vectorizer.vocabulary_
            self._word_scores[word] = self._weights[[known[cue] for cue in _spelling_cues(word) if cue in known]].sum(0)
        return self._word_scores[word]


class MiniTrees:
    """For each lower-cased word of the training sentences, the K commonest tags around it."""

    def __init__(self, tagger: Tagger, training: Iterable[Words]) -> None:
        self.tagger = tagger
        counts: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(len(tagger.tags)))
        for words in training:
            for word, around in zip(words, self._neighbours([words])[0], strict=True):
                counts[word.lower()] += around
        self.signatures = dict(zip(counts, commonest(np.stack(list(counts.values()))), strict=True))

    def overlap(self, orders: Sequence[Words]) -> np.ndarray:
        """(orders,): the share of a word's K tags that training has for it too, averaged over distinct words."""
        numbers = {word: number for number, word in enumerate(dict.fromkeys(word.lower() for word in orders[0]))}
        is_word = np.eye(len(numbers))[[[numbers[word.lower()] for word in words] for words in orders]]
        here = commonest(is_word.transpose(0, 2, 1) @ self._neighbours(orders))
        unseen = np.zeros(len(self.tagger.tags), bool)
        in_training = np.stack([self.signatures.get(word, unseen) for word in numbers])
        return (here & in_training).sum(-1).mean(-1) / K

    def _neighbours(self, orders: Sequence[Words]) -> np.ndarray:
        """(orders, words, tags): how often each tag stands within K // 2 of each word."""
        count = len(self.tagger.tags)
        around = np.delete(_windows(self.tagger(orders), count, K // 2), K // 2, -1)
        return np.eye(count + 1, count)[around].sum(-2)


def commonest(counts: np.ndarray) -> np.ndarray:
    """(..., tags) -> which are the K commonest. Ties go by the alphabet, and a tag that never occurs is not one."""
    ranks = np.argsort(-counts, axis=-1, kind="stable").argsort(-1)
    return (ranks < K) & (counts > 0)


def _check_words(treebank: Sequence[TaggedSentence]) -> None:
    if untagged := next((sentence for sentence in treebank if {None, "_", ""} & set(sentence.tags)), None):
        raise InputError(f"Parameter treebank: a word of {shorten(untagged.text)} has no UPOS tag.")
    if joined := [token.form for sentence in treebank for token in sentence.tokens if len(token.places) > 1]:
        warnings.warn(
            f"The treebank splits {len(joined):,} of its tokens into several words, such as {shorten(joined[0])}. The "
            "tagger learns those words. Where a pair has the whole token, it must guess the tag.",
            stacklevel=3,
        )


def _windows(numbers: np.ndarray, edge: int, reach: int = REACH) -> np.ndarray:
    """(..., words) -> (..., words, 2 x reach + 1)."""
    padded = np.pad(numbers, [(0, 0)] * (numbers.ndim - 1) + [(reach, reach)], constant_values=edge)
    return np.lib.stride_tricks.sliding_window_view(padded, 2 * reach + 1, -1)


def _spelling_cues(word: str) -> list[str]:
    low = word.lower()
    shape = "digits" if any(map(str.isdigit, word)) else "capital" if word[:1].isupper() else "plain"
    return [f"word {low}", f"start {low[:2]}", f"shape {shape}", *(f"end{size} {low[-size:]}" for size in (1, 2, 3))]
