"""Sentence vectors from a frozen encoder, each computed once and kept on disk."""

import os
import time
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np
import torch
from filelock import FileLock, Timeout
from torch import Tensor

from blmlib.data.storage import digest, require_writable
from blmlib.errors import InputError, one_of, shorten
from blmlib.models import encoders
from blmlib.models.devices import pick_device
from blmlib.models.encoders import DEFAULT_ENCODER, Encoder, find_encoder
from blmlib.models.pooling import POOLINGS, Pooler
from blmlib.models.positions import UNSHIFTED, Shift
from blmlib.models.tokens import Tokens
from blmlib.models.vector_cache import VectorCache, fill_caches
from blmlib.progress import announce

PRECISIONS = ("float32", "float16", "bfloat16")
BATCH_TOKENS = {"cpu": 1024, "cuda": 16384, "mps": 4096}
SAVE_EVERY_SECONDS = 5.0


@dataclass(frozen=True)
class EmbeddingSpec:
    """Everything that decides a sentence's vector. `layer` counts from 0, the input embeddings."""

    encoder: Encoder
    layer: int
    pooling: str
    precision: str = "float32"
    shift: Shift = UNSHIFTED

    @classmethod
    def of(
        cls,
        encoder: str | os.PathLike[str] | Encoder,
        layer: int = -1,
        pooling: str = "cls",
        precision: str = "float32",
        shift: int = 0,
        pin_first: bool = False,
    ) -> "EmbeddingSpec":
        """Check the values and resolve the encoder. A negative layer counts from the last."""
        one_of(pooling, POOLINGS, "pooling")
        one_of(precision, PRECISIONS, "precision")
        model = encoder if isinstance(encoder, Encoder) else find_encoder(encoder)
        if not isinstance(layer, int | np.integer) or not -model.layers - 1 <= layer <= model.layers:
            raise InputError(
                f"Parameter layer: {model.name} has no layer {layer!r}. "
                f"Give 0 (the input embeddings) to {model.layers}, or -1 for the last."
            )
        return cls(model, int(layer) % (model.layers + 1), pooling, precision, Shift.of(model, shift, pin_first))

    def describe(self) -> dict[str, Any]:
        """The specification for a run record; it holds no path."""
        return self.encoder.describe() | self._decisive()

    @property
    def width(self) -> int:
        """The length of a vector."""
        return self.encoder.width

    @property
    def key(self) -> str:
        """Names the cache. A folder that is renamed keeps its vectors; one that is retrained does not."""
        return digest(self._decisive())[:32]

    def _decisive(self) -> dict[str, Any]:
        return {
            "revision": self.encoder.revision,
            "layer": self.layer,
            "pooling": self.pooling,
            "precision": self.precision,
            **({"shift": self.shift.by, "pin_first": self.shift.pin_first} if self.shift.by else {}),
        }


def embed(
    sentences: Iterable[str],
    encoder: str | os.PathLike[str] = DEFAULT_ENCODER,
    layer: int = -1,
    pooling: str = "cls",
    *,
    device: str = "auto",
    precision: str = "float32",
    shift: int = 0,
    pin_first: bool = False,
) -> Tensor:
    """A float32 (sentences, width) tensor on the CPU, one row a sentence.

    `encoder` is a Hugging Face name, `name@revision`, or a folder. `layer` 0 is the input embeddings and -1 the
    last layer. `pooling` is `cls` (the first token), `mean` or `last`. `precision` may be `float16` or
    `bfloat16` on a GPU. `shift` is added to every position, but with `pin_first` not to the first token's. The model is
    loaded only if the cache lacks a sentence.
    """
    spec = EmbeddingSpec.of(encoder, layer, pooling, precision, shift, pin_first)
    return embed_views(sentences, [spec], device)[spec]


def embed_views(
    sentences: Iterable[str], specs: Sequence[EmbeddingSpec], device: str = "auto"
) -> dict[EmbeddingSpec, Tensor]:
    """`embed` for several layers and poolings of one encoder, from one pass over each sentence."""
    if any(spec.pooling == "tokens" for spec in specs):
        raise InputError("Parameter pooling: tokens gives no single vector for a sentence. Use embed_tokens.")
    texts = checked_sentences(sentences)
    vectors = cached_vectors(texts, specs, device)
    if not texts:
        return {spec: torch.empty(0, spec.encoder.width) for spec in specs}
    stacked = {spec: torch.from_numpy(np.stack([found[text] for text in texts])) for spec, found in vectors.items()}
    for spec in stacked:
        _warn_if_blind(spec)
    return stacked


def embed_tokens(sentences: Iterable[str], spec: EmbeddingSpec, device: str = "auto") -> Tokens:
    """Every token's vector at the layer of `spec`, special tokens included, in float32 on the CPU."""
    texts, spec = checked_sentences(sentences), replace(spec, pooling="tokens")
    found = cached_vectors(texts, [spec], device)[spec]
    vectors = np.concatenate([np.empty((0, spec.encoder.width), np.float32), *(found[text] for text in texts)])
    return Tokens(torch.from_numpy(vectors), torch.tensor([len(found[text]) for text in texts], dtype=torch.long))


def cached_vectors(
    sentences: Iterable[str], specs: Sequence[EmbeddingSpec], device: str = "auto"
) -> dict[EmbeddingSpec, dict[str, np.ndarray]]:
    """For each specification, each sentence's array: from the cache, or computed in one pass and then stored."""
    if len({(spec.encoder, spec.precision, spec.shift) for spec in specs}) != 1:
        raise InputError("One pass needs specifications that share one encoder, one precision and one shift.")
    distinct = list(dict.fromkeys(sentences))
    caches = {spec: VectorCache(spec.key) for spec in specs}
    vectors = {spec: cache.read(distinct) for spec, cache in caches.items()}
    if lacking := {spec: cache for spec, cache in caches.items() if len(vectors[spec]) < len(distinct)}:
        with _sole_writer(lacking.values()):
            for spec, cache in lacking.items():  # whoever held the lock may have done the work
                vectors[spec] |= cache.read([text for text in distinct if text not in vectors[spec]])
            if missing := [text for text in distinct if any(text not in vectors[spec] for spec in lacking)]:
                batches = _embedded_batches(missing, list(lacking), pick_device(device))
                found = {cache: vectors[spec] for spec, cache in lacking.items()}
                fill_caches(found, batches, len(missing), "Embedding", SAVE_EVERY_SECONDS)
    return vectors


def seconds_to_embed(sentences: Sequence[str], specs: Sequence[EmbeddingSpec], device: torch.device) -> float:
    """About how long `cached_vectors` would take, from timing one batch."""
    stored = set(sentences).intersection(*(VectorCache(spec.key).read(sentences) for spec in specs))
    if not (missing := [text for text in sentences if text not in stored]):
        return 0.0
    tokens, started = tokenise(missing, specs[0].encoder, specs[0].shift), time.perf_counter()
    pooler = _pooler(specs, device)
    loading, typical = time.perf_counter() - started, sorted(tokens.values(), key=len)[len(tokens) // 2]
    batch = torch.tensor([typical] * max(1, BATCH_TOKENS[device.type] // len(typical)), device=device)
    for _ in range(2):  # the first time warms up
        started = time.perf_counter()
        pooler(batch)
    return loading + (time.perf_counter() - started) * sum(map(len, tokens.values())) / batch.numel()


def tokenise(sentences: Sequence[str], encoder: Encoder, shift: Shift = UNSHIFTED) -> dict[str, list[int]]:
    """Each sentence's token ids. Raises `SentenceTooLong` before any weights are loaded."""
    tokenizer = encoders.load_tokenizer(encoder)
    limit = encoders.token_limit(encoder, tokenizer)
    tokens: dict[str, list[int]] = {}
    for start in range(0, len(sentences), 1000):  # the tokenizer holds far more than the ids while it works
        some = list(sentences[start : start + 1000])
        tokens.update(zip(some, tokenizer(some, verbose=False)["input_ids"], strict=True))
    for sentence, ids in tokens.items():
        if not ids:
            raise InputError(f"The sentence {shorten(sentence)} has no tokens for {encoder.name}.")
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


def _warn_if_blind(spec: EmbeddingSpec) -> None:
    if spec.pooling == "cls" and (spec.encoder.is_causal or spec.layer == 0):
        warnings.warn(
            f"At layer {spec.layer} of {spec.encoder.name} the first token has not seen the rest of the sentence. "
            "Use pooling='mean' or pooling='last'.",
            stacklevel=4,
        )


@contextmanager
def _sole_writer(caches: Iterable[VectorCache]) -> Iterator[None]:
    """Two processes must not embed the same sentences: it wastes time, and they may round differently."""
    with ExitStack() as held:
        for folder in sorted(cache.folder for cache in caches):
            require_writable(folder)
            lock = FileLock(folder / ".lock")
            try:
                held.enter_context(lock.acquire(timeout=1))
            except Timeout:
                announce("Waiting for another process that is embedding with this encoder.")
                held.enter_context(lock.acquire())
        yield


def _pooler(specs: Sequence[EmbeddingSpec], device: torch.device) -> Pooler:
    encoder, precision = specs[0].encoder, specs[0].precision
    if precision != "float32" and device.type == "cpu":
        raise InputError(f"Parameter precision: {precision} needs a GPU. On the CPU, use float32.")
    model = encoders.load_model(encoder).to(device, getattr(torch, precision))
    return Pooler(model, [(spec.layer, spec.pooling) for spec in specs], partial(specs[0].shift.inputs, encoder))


def _embedded_batches(
    sentences: list[str], specs: Sequence[EmbeddingSpec], device: torch.device
) -> Iterator[tuple[list[str], list[np.ndarray]]]:
    """Batches of sentences, each with its vectors under every specification."""
    tokens = tokenise(sentences, specs[0].encoder, specs[0].shift)
    pooler = _pooler(specs, device)
    for batch in equal_length_batches(tokens, BATCH_TOKENS[device.type]):
        pooled = pooler(torch.tensor([tokens[sentence] for sentence in batch], device=device))
        yield batch, [pooled[spec.layer, spec.pooling].numpy() for spec in specs]
