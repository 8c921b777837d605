"""Take the word order out of a corpus, one sentence at a time."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import accumulate
from random import Random

from blmlib.data.permute import moved_places
from blmlib.errors import InputError, one_of

NATURAL = "natural"
SHUFFLES = {f"shuffle-{n}": n for n in (4, 3, 2, 1)}
RESAMPLED = ("frequency", "uniform")
KINDS = (NATURAL, *SHUFFLES, *RESAMPLED)  # of text, from the most order to the least
VARIANTS = (*KINDS, "no-positions", "untrained")  # of model


def fuse(words: Sequence[str], n: int, random: Random) -> list[Sequence[str]]:
    """Split a sentence into units: random spans of `n` words until no more fit, and each remaining word by itself."""
    sizes = [1] * len(words)  # of the unit that starts at each word; 0 inside one
    starts = range(len(words) - n + 1) if n > 1 else range(0)
    # Taking the starts in a random order chooses uniformly among those that are still free.
    for start in random.sample(starts, len(starts)):
        if sizes[start] == sizes[start + n - 1] == 1:
            sizes[start : start + n] = [n] + [0] * (n - 1)
    return [words[start : start + size] for start, size in enumerate(sizes) if size]


def shuffle(words: Sequence[str], n: int, random: Random) -> list[str]:
    """Shuffle the units of `fuse` so that none keeps its place (the paper's F_n). A single unit stays as it is."""
    units = fuse(words, n, random)
    return [word for place in moved_places(len(units), random) for word in units[place]]


def transform(sentences: Iterable[str], kind: str, seed: int = 0, counts: Counter[str] | None = None) -> Iterator[str]:
    """Each sentence as text of that `kind`, as it comes. Words are what stands between spaces, with their punctuation.

    :param sentences: A list or a stream of sentences.
    :param kind: `natural` changes nothing. `shuffle-1` to `shuffle-4` reorder a sentence's n-grams. `frequency` and
        `uniform` keep only its length, and draw each word from `counts`.
    :param seed: Decides the orders and the words that are drawn.
    :param counts: How often each word occurs, as `count_words` gives it.

    >>> from blmlib.pretraining.corpus.shuffling import transform
    >>> list(transform(["the baker opened her shop early"], "shuffle-2"))
    ['opened her shop early the baker']
    """
    if isinstance(sentences, str):
        raise InputError("Give a list of sentences. For one sentence, write [sentence].")
    change = _word_transformer(kind, Random(repr((kind, seed))), counts)
    return (" ".join(change(sentence.split())) for sentence in sentences)


def count_words(sentences: Iterable[str]) -> Counter[str]:
    """How often each word occurs.

    :param sentences: A list or a stream of sentences. Words are what stands between spaces.

    >>> from blmlib.pretraining.corpus.shuffling import count_words
    >>> count_words(["the cat saw the dog", "the dog ran"]).most_common(2)
    [('the', 3), ('dog', 2)]
    """
    return Counter(word for sentence in sentences for word in sentence.split())


def _word_transformer(kind: str, random: Random, counts: Counter[str] | None) -> Callable[[list[str]], list[str]]:
    one_of(kind, KINDS, "kind")
    if kind not in RESAMPLED:
        return list if kind == NATURAL else partial(shuffle, n=SHUFFLES[kind], random=random)
    if not counts:
        raise InputError(f"Parameter counts: {kind} draws from a corpus's words. Give count_words(sentences).")
    vocabulary = sorted(counts)
    weights = list(accumulate(counts[word] for word in vocabulary)) if kind == "frequency" else None
    return lambda words: random.choices(vocabulary, cum_weights=weights, k=len(words))
