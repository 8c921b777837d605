"""Surprisal, which is minus a log-probability, for each word or each region of a sentence."""

import os
import re
import warnings
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from blmlib.data.spacing import odd_spaces
from blmlib.data.storage import digest
from blmlib.errors import shorten
from blmlib.models import encoders
from blmlib.models.batching import checked_sentences, shared_tokenizer
from blmlib.models.encoders import Encoder
from blmlib.models.positions import UNSHIFTED
from blmlib.models.precision import precision_mark
from blmlib.models.scoring import (
    METHOD,
    Encoded,
    encode_for_scoring,
    require_offsets,
    scores_by_place,
    scoring_marks,
    tokenised,
    word_numbers,
)
from blmlib.models.token_scores import token_scores
from blmlib.models.token_trees import Text
from blmlib.models.vector_cache import remembered_each

_SPACE_MARKS = "Ġ▁"  # how byte-level and SentencePiece vocabularies spell the space before a word


class Divided(NamedTuple):
    """A sentence, and the character at which each of its parts ends. A masked model scores only those `wanted`."""

    text: str
    ends: Sequence[int]
    wanted: Collection[int] | None = None


def surprisal(
    sentences: Iterable[str],
    encoder: str | os.PathLike[str],
    *,
    correct_boundaries: bool = True,
    bits: bool = False,
    opening: str | None = "auto",
    within_word: bool = False,
    device: str = "auto",
    precision: str = "float32",
) -> pd.DataFrame:
    """How much each word surprises a language model: minus the logarithm of its probability, in nats.

    The result has a row for each word. `sentence` and `place` count from 0, and `tokens` is how many the word has.
    Words are split at spaces, so punctuation stays with its word. A masked model gives a pseudo-surprisal, for which it
    also sees the later words.

    :param sentences: A list of sentences.
    :param encoder: A causal or a masked language model: a Hugging Face name, `name@revision`, or a folder.
    :param correct_boundaries: Most causal models mark the start of a word and not its end, so that the tokens of "cat"
        also begin "cats". The correction of Oh and Schuler (2024) and Pimentel and Meister (2024) gives each word the
        probability that a space follows it, and takes that from the next word.
    :param bits: Whether to give bits in place of nats.
    :param opening: As in `score_sentences`. With `none`, the first word's surprisal is NaN.
    :param within_word: As in `score_sentences`.
    :param device: `auto`, `cpu`, `cuda`, `cuda:N` or `mps`.
    :param precision: `float32`, `bfloat16`, or on a GPU also `float16`.

    >>> import blmlib
    >>> blmlib.surprisal(["The keys is here."], "openai-community/gpt2").round(1)
       sentence  place   word  tokens  surprisal
    0         0      0    The       1        3.3
    1         0      1   keys       1       10.2
    2         0      2     is       1        6.7
    3         0      3  here.       2        6.1
    """
    model, texts = encoders.find_encoder(encoder), [text.strip() for text in checked_sentences(sentences)]
    if odd := next(filter(odd_spaces, texts), None):
        cause = f"{shorten(odd)} has {odd_spaces(odd)[0]}"
        warnings.warn(f"The sentence {cause}, which may add many nats to the word after it.", stacklevel=2)
    words = [list(re.finditer(r"\S+", text)) for text in texts]
    divided = [Divided(text, [word.end() for word in own]) for text, own in zip(texts, words, strict=True)]
    found = surprisal_by_part(divided, model, device, precision, opening, within_word, correct_boundaries)
    rows = [
        (number, place, word[0], int(tokens), nats / np.log(2) if bits else nats)
        for number, (own, parts) in enumerate(zip(words, found, strict=True))
        for place, (word, (nats, tokens)) in enumerate(zip(own, parts, strict=True))
    ]
    table = pd.DataFrame(rows, columns=["sentence", "place", "word", "tokens", "surprisal"])
    return table.assign(surprisal=table["surprisal"].where(table["tokens"] > 0))


def surprisal_by_part(
    sentences: Sequence[Divided],
    encoder: Encoder,
    device: str = "auto",
    precision: str = "float32",
    opening: str | None = "auto",
    within_word: bool = False,
    correct_boundaries: bool = False,
) -> list[np.ndarray]:
    """For each sentence, (parts, 2): the nats and the tokens of each part. A token belongs to the part it starts in."""
    marks = scoring_marks(encoder, opening, within_word)
    if not sentences:
        return []
    texts = [each.text for each in sentences]
    encoded, mask = encode_for_scoring(texts, encoder, UNSHIFTED, opening)
    require_offsets(encoder)
    offsets, owners = tokenised(texts, encoder, return_offsets_mapping=True)["offset_mapping"], []
    for each, spans in zip(sentences, offsets, strict=True):
        parts = np.searchsorted(each.ends, [start for start, _ in spans], side="right").clip(max=len(each.ends) - 1)
        owners.append(np.pad(parts, (len(encoded[each.text].ids) - len(parts), 0)))  # for the opening token
    if mask is None:
        scores = _causal([encoded[text] for text in texts], owners, encoder, device, precision, correct_boundaries)
    else:
        asked = [
            Encoded(ids, [place for place in scored if each.wanted is None or parts[place] in each.wanted])
            for each, parts, (ids, scored) in zip(sentences, owners, map(encoded.__getitem__, texts), strict=True)
        ]
        key = digest(["masked token scores", METHOD, encoder.revision, *precision_mark(precision), *marks])[:32]
        scores = _masked(texts, asked, mask, encoder, device, precision, within_word, key)
    results = []
    for each, spans, parts, found in zip(sentences, offsets, owners, scores, strict=True):
        places = encoded[each.text].scored
        if mask is None and len(encoded[each.text].ids) == len(spans):
            places, found[0] = [0, *places], np.nan  # with no opening token, nothing predicts the first
        sums = [np.bincount(parts[places], weights, len(each.ends)) for weights in (-found[places], None)]
        results.append(np.stack(sums, 1))
    return results


def word_starts(encoder: Encoder) -> list[int]:
    """The tokens that begin with a space. There are none if the tokenizer marks words in another way."""
    tokenizer = shared_tokenizer(encoder)
    spelt = "".join(tokenizer.tokenize("a b"))
    marks = tuple(mark for mark in _SPACE_MARKS if mark in spelt)
    starts = (number for token, number in tokenizer.get_vocab().items() if token.startswith(marks))
    return sorted(filter(encoder.has_token, starts))


def _causal(
    sentences: Sequence[Encoded],
    owners: Sequence[np.ndarray],
    encoder: Encoder,
    device: str,
    precision: str,
    correct: bool,
) -> list[np.ndarray]:
    """Each token's log-probability, with 0 for the first."""
    starts = word_starts(encoder) if correct else []
    found = token_scores([Text(tuple(each.ids), 1) for each in sentences], encoder, device, precision, starts)
    if not starts:
        return [np.pad(rows.astype(float), (1, 0)) for rows in found]
    corrected = []
    for rows, parts in zip(found, owners, strict=True):
        scores, space_follows = np.pad(rows[:-1, 0].astype(float), (1, 0)), rows[:, 1]
        ends_a_word = np.append(parts[:-1] != parts[1:], True)
        moved = np.where(ends_a_word, space_follows, 0)
        corrected.append(scores + moved - np.pad(moved[:-1], (1, 0)))
    return corrected


def _masked(
    texts: Sequence[str],
    asked: Sequence[Encoded],
    mask: int,
    encoder: Encoder,
    device: str,
    precision: str,
    within_word: bool,
    key: str,
) -> list[np.ndarray]:
    """Each token's log-probability, with 0 for those that are not asked for."""
    names = [str(tuple(each)) for each in asked]
    by_name, text_of = dict(zip(names, asked, strict=True)), dict(zip(names, texts, strict=True))

    def compute(missing: list[str]) -> Iterator[tuple[list[str], np.ndarray]]:
        numbers = word_numbers([text_of[name] for name in missing], encoder) if within_word else {}
        words = {name: numbers[text_of[name]] for name in missing} if within_word else None
        encoded = {name: by_name[name] for name in missing}
        return scores_by_place(encoded, mask, encoder, UNSHIFTED, device, precision, words)

    return [rows.astype(float) for rows in remembered_each(key, names, compute, "Scoring")]
