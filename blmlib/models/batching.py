"""Check sentences, turn them into token ids, and group those into batches that need no padding."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from functools import lru_cache
from itertools import groupby
from typing import Any

import torch

from blmlib.errors import InputError, shorten
from blmlib.models import encoders
from blmlib.models.encoders import Encoder
from blmlib.models.positions import UNSHIFTED, Shift
from blmlib.models.vector_cache import as_utf8

BATCH_TOKENS = {"cpu": 1024, "cuda": 16384, "mps": 4096}


def batch_tokens(device: torch.device) -> int:
    """How many tokens to try at once. CUDA gets `BATCH_TOKENS` for each 16 GiB of its memory, up to 64 GiB."""
    if device.type != "cuda":
        return BATCH_TOKENS.get(device.type, BATCH_TOKENS["mps"])
    share = torch.cuda.get_device_properties(device).total_memory / 2**34
    return int(BATCH_TOKENS["cuda"] * min(4, share))


def shared_tokenizer(encoder: Encoder) -> Any:
    """The model's tokenizer, for callers that change nothing in it."""
    return encoders.load_tokenizer(encoder) if encoder.folder else _hub_tokenizer(encoder)


def tokenise(sentences: Sequence[str], encoder: Encoder, shift: Shift = UNSHIFTED) -> dict[str, list[int]]:
    """Each sentence's token ids. Raises `SentenceTooLong` before any weights are loaded."""
    for sentence in sentences:
        as_utf8(sentence)
    tokenizer = shared_tokenizer(encoder)
    limit = encoders.token_limit(encoder, tokenizer)
    tokens: dict[str, list[int]] = {}
    for start in range(0, len(sentences), 1000):  # the tokenizer holds far more than the ids while it works
        some = list(sentences[start : start + 1000])
        tokens.update(zip(some, tokenizer(some, verbose=False)["input_ids"], strict=True))
    for sentence, ids in tokens.items():
        if not ids:
            raise InputError(f"The sentence {shorten(sentence)} has no tokens for {encoder.name}.")
        encoder.require_tokens(sentence, ids)
    shift.require_room(tokens, limit, encoder)
    return tokens


def equal_length_batches(tokens: Mapping[str, Sized], budget: int) -> Iterator[list[str]]:
    """Batches that need no padding, the longest first so that a lack of memory shows at once.

    What is left after any whole batch falls into the same batches again, so a resumed run rounds as an
    undisturbed one does.
    """
    ordered = sorted(tokens, key=lambda sentence: (-len(tokens[sentence]), sentence))
    for length, group in groupby(ordered, key=lambda sentence: len(tokens[sentence])):
        sentences, size = list(group), max(1, budget // length)
        for start in range(0, len(sentences), size):
            yield sentences[start : start + size]


def checked_sentences(sentences: Iterable[str]) -> list[str]:
    """A list of texts, none of them empty."""
    if isinstance(sentences, str):
        raise InputError("Give a list of sentences. For one sentence, write [sentence].")
    texts = list(sentences)
    for index, text in enumerate(texts):
        if not isinstance(text, str):
            raise InputError(f"sentences[{index}] is {text!r}, not text.")
        if not text.strip():
            raise InputError(f"sentences[{index}] is empty.")
    return texts


@lru_cache(maxsize=1)  # transformers asks the Hub on every load, even for a tokenizer that it has
def _hub_tokenizer(encoder: Encoder) -> Any:
    return encoders.load_tokenizer(encoder)
