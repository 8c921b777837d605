"""Reorder a sentence so that no word keeps its place, while its punctuation stays."""

import math
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from random import Random
from typing import TypeVar

from blmlib.errors import InputError, shorten

RARE = 0.001  # if a smaller share of shuffles is valid, an order is built word by word, since retrying is too slow
TRIES_FOR_EACH = 1000

Item = TypeVar("Item")


@dataclass(frozen=True, slots=True)
class Sentence:
    """A sentence split into `words`, punctuation included. `movable` holds the places that are not punctuation."""

    text: str
    words: tuple[str, ...]
    movable: tuple[int, ...]
    separator: str = " "

    def __str__(self) -> str:
        return self.text

    @property
    def orders(self) -> int:
        """How many different reorderings there are."""
        return _count_orders(_word_counts([self.words[place] for place in self.movable]))

    def spaced(self) -> "Sentence":
        """The words in their own order, joined as a permutation's are."""
        return replace(self, text=self.separator.join(self.words))

    def permutations(self, count: int, *stream: int | str) -> list["Sentence"]:
        """`count` different reorderings, or none if there are fewer.

        They depend only on the words and on the names in `stream`, and a larger count starts with a smaller one's.
        """
        if self.orders < count:
            return []
        random, moving = Random(repr((stream, self.words))), [self.words[place] for place in self.movable]
        words, found = list(self.words), dict[str, Sentence]()
        # Without spaces, two orders can read the same, so there may be fewer different texts than orders.
        for _ in range(TRIES_FOR_EACH * count):
            for place, word in zip(self.movable, deranged(moving, random), strict=True):
                words[place] = word
            if (text := self.separator.join(words)) != self.separator.join(self.words):
                found.setdefault(text, Sentence(text, tuple(words), self.movable, self.separator))
            if len(found) == count:
                return list(found.values())
        return []


def segment(text: str, language: str = "en") -> Sentence:
    """Split by spaCy's rules for the language (`xx` is for any), or by jieba for `zh`."""
    words = tuple(word for word in _tokeniser(language)(text) if not word.isspace())
    movable = tuple(place for place, word in enumerate(words) if not is_punctuation(word))
    return Sentence(text, words, movable, "" if language == "zh" else " ")


def permutations(text: str, count: int = 100, seed: int = 0, language: str = "en") -> list[str]:
    """Different reorderings of a sentence, in which no word keeps its place and the punctuation stays.

    :param text: The sentence.
    :param count: How many reorderings to give. A sentence that has fewer is refused.
    :param seed: Decides which are drawn.
    :param language: How to split the words: a spaCy code such as `en` or `fr`, `xx` for any language with spaces, or
        `zh`.

    >>> import blmlib
    >>> blmlib.permutations("The baker opened her shop early.", count=2)
    ['early The her opened baker shop .', 'shop early baker The opened her .']
    """
    if not isinstance(count, int) or count < 1:
        raise InputError(f"Parameter count: {count!r} is not a whole number from 1.")
    sentence = segment(text, language)
    if not (found := sentence.permutations(count, seed)):
        raise InputError(
            f"{shorten(text)} does not have {count:,} different reorderings in which no word keeps its place: "
            f"its {len(sentence.movable)} words allow at most {sentence.orders:,}."
        )
    return [each.text for each in found]


def is_punctuation(word: str) -> bool:
    """spaCy's test: every character is Unicode punctuation."""
    return all(unicodedata.category(character)[0] == "P" for character in word)


def deranged(words: Sequence[str], random: Random) -> list[str]:
    """An order in which each place holds another word than before. Not even a second "the" may replace "the".

    All such orders are equally likely, unless so many words repeat that they are `RARE`.
    """
    share = _valid_share(_word_counts(words))
    if share is None:
        raise InputError(f"No order of {shorten(' '.join(words))} changes the word at every place.")
    if share < RARE:
        return _built(words, random)
    return _shuffled_until_deranged(words, random)


def moved_places(count: int, random: Random) -> list[int]:
    """The numbers below `count`, with none in its own place. All such orders are equally likely. A lone 0 must stay."""
    return _shuffled_until_deranged(range(count), random) if count > 1 else list(range(count))


def _shuffled_until_deranged(items: Sequence[Item], random: Random) -> list[Item]:
    order = list(items)
    while True:  # a Fisher-Yates shuffle that starts again when an item lands where its equal stood
        for place, old in enumerate(items):
            other = random.randrange(place, len(order))
            order[place], order[other] = order[other], order[place]
            if order[place] == old:
                break
        else:
            return order


def bleu_2(original: Sequence[str], permuted: Sequence[str]) -> float:
    """Unsmoothed BLEU-2. The words are the same, so it is the root of the share of bigrams that survive."""
    before, after = (Counter(zip(words, words[1:], strict=False)) for words in (original, permuted))  # noqa: RUF007
    return math.sqrt((before & after).total() / max(1, before.total()))


def _built(words: Sequence[str], random: Random) -> list[str]:
    """Fill the places in a random order, never so that some word has too few other places left."""
    order, unplaced, open_places = list(words), Counter(words), Counter(words)
    for done, place in enumerate(random.sample(range(len(words)), len(words))):
        old, left = words[place], len(words) - done
        urgent = [word for word in unplaced if word != old and unplaced[word] + open_places[word] == left]
        choices = urgent or [word for word in unplaced.elements() if word != old]
        order[place] = random.choice(choices)
        unplaced[order[place]] -= 1
        open_places[old] -= 1
    return order


def _word_counts(words: Sequence[str]) -> tuple[int, ...]:
    return tuple(sorted(Counter(words).values()))


@cache
def _valid_shuffles(repeats: tuple[int, ...]) -> int:
    """Count by inclusion-exclusion. `clashes[k]` counts the ways to put k words where a word like them stood."""
    clashes = [1]
    for times in repeats:
        product = [0] * (len(clashes) + times)
        for own in range(times + 1):
            ways = math.comb(times, own) ** 2 * math.factorial(own)
            for others, before in enumerate(clashes):
                product[own + others] += ways * before
        clashes = product
    return sum((-1) ** k * ways * math.factorial(sum(repeats) - k) for k, ways in enumerate(clashes))


def _count_orders(repeats: tuple[int, ...]) -> int:
    return _valid_shuffles(repeats) // math.prod(map(math.factorial, repeats)) if repeats else 0


@cache
def _valid_share(repeats: tuple[int, ...]) -> float | None:
    return _valid_shuffles(repeats) / math.factorial(sum(repeats)) if _count_orders(repeats) else None


@cache
def _tokeniser(language: str) -> Callable[[str], list[str]]:
    if language == "zh":
        import rjieba

        return rjieba.cut
    import spacy

    if not (language.isascii() and language.isalpha()):
        raise InputError(f"Parameter language: {shorten(language)} is no code such as en, fr or zh.")
    try:
        rules = spacy.blank(language).tokenizer
    except ImportError as error:
        cause = str(error).removeprefix("[E048] ")
        raise InputError(f"Parameter language: {language!r} cannot be split into words. {cause}") from None
    return lambda text: [token.text for token in rules(text)]
