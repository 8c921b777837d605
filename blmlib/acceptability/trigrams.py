"""A baseline that knows only which words follow which two others: a trigram model with Witten-Bell smoothing."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from blmlib.data.opening import open_text
from blmlib.errors import InputError
from blmlib.models.surprisal import Divided

MOST_WORDS = 20_000_000  # of a corpus. The rest is not read
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"  # in Thai, Japanese and Chinese, a character counts as a word
_MARKS = "".join(sign for sign in map(chr, range(2**16)) if unicodedata.category(sign)[0] == "M")  # as Hindi's vowels
_WORD = re.compile(rf"(?:[^\W{_UNSPACED}]|[{_MARKS}])+|\S")
_START, _UNKNOWN, _BITS = 0, 1, 21  # three words' numbers fit one integer
_ENDS = (".", "!", "?", "。")


class Trigrams:
    """p(w | h) = (count(h, w) + kinds(h) p(w | shorter h)) / (count(h) + kinds(h)), down to add-one unigrams.

    kinds(h) is how many different words were seen after h. Case is ignored.
    """

    def __init__(self, lines: Iterable[str]) -> None:
        self._numbers: dict[str, int] = {}
        stream: list[int] = []
        for line in lines:
            stream += self._numbered(_WORD.findall(line.lower()), learn=True)
            if len(stream) >= MOST_WORDS:
                break
        words, histories = _with_histories(np.array(stream or [_START, _START]))
        self._unigrams = np.bincount(words, minlength=len(self._numbers) + 2) + 1
        self._orders = []
        for history in histories:
            grams, counts = np.unique(history << _BITS | words, return_counts=True)
            contexts, firsts, kinds = np.unique(grams >> _BITS, return_index=True, return_counts=True)
            self._orders.append(
                (grams, counts, contexts, np.add.reduceat(counts, firsts) if len(grams) else kinds, kinds)
            )

    def surprisal_by_part(self, sentence: Divided) -> np.ndarray:
        """(parts,): the nats of each part's words."""
        found = list(_WORD.finditer(sentence.text))
        words, histories = _with_histories(np.array(self._numbered([word[0].lower() for word in found])))
        chances = self._unigrams[words] / self._unigrams.sum()
        for history, (grams, counts, contexts, totals, kinds) in zip(histories, self._orders, strict=True):
            count, total = _look_up(grams, counts, history << _BITS | words), _look_up(contexts, totals, history)
            weight = _look_up(contexts, kinds, history).clip(min=1)  # an unseen history passes everything down
            chances = (count + weight * chances) / (total + weight)
        parts = np.searchsorted(sentence.ends, [word.start() for word in found], side="right")
        return np.bincount(parts, -np.log(chances), len(sentence.ends))

    def _numbered(self, words: Sequence[str], learn: bool = False) -> list[int]:
        """Each sentence gets two marks of its start."""
        numbers, known = [_START, _START], self._numbers
        for word in words:
            has_room = learn and len(known) + 2 < 2**_BITS
            numbers.append(known.setdefault(word, len(known) + 2) if has_room else known.get(word, _UNKNOWN))
            if word in _ENDS:
                numbers += [_START, _START]
        return numbers


@lru_cache(maxsize=1)
def of_corpus(path: Path, _checksum: str) -> Trigrams:
    """The model of a text file. The checksum tells a file that has changed from the one that was learnt."""
    with open_text(path) as lines:
        return Trigrams(lines)


def require_corpus(path: Path) -> Path:
    """Refuse what is no text file."""
    if path.is_dir():
        raise InputError(f"Parameter corpus: {path} is a folder. Name one text file.")
    with open_text(path):
        return path


def _with_histories(stream: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
    """The words of a stream, and for each the one before it and the two before it."""
    is_word = stream[2:] != _START
    earlier, last = stream[:-2][is_word], stream[1:-1][is_word]
    return stream[2:][is_word], [last, earlier << _BITS | last]


def _look_up(keys: np.ndarray, values: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """0 for what is not among the sorted `keys`."""
    if not len(keys):
        return np.zeros(len(wanted))
    places = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
    return np.where(keys[places] == wanted, values[places], 0)
