"""Sentence vectors from a frozen encoder, each computed once and kept on disk."""

import os
import time
import warnings
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from blmlib.data.storage import digest, require_writable
from blmlib.errors import InputError, StorageError, one_of
from blmlib.models import corrections, encoders, sentence_models
from blmlib.models.batching import BATCH_TOKENS as BATCH_TOKENS
from blmlib.models.batching import batch_tokens, checked_sentences, equal_length_batches, tokenise
from blmlib.models.devices import full_precision, pick_device, quicken
from blmlib.models.encoders import DEFAULT_ENCODER, Encoder, find_encoder
from blmlib.models.locks import locked
from blmlib.models.memory import in_fitting_batches, moved
from blmlib.models.pooling import POOLINGS, Pooler
from blmlib.models.positions import UNSHIFTED, Shift
from blmlib.models.precision import PRECISIONS as PRECISIONS
from blmlib.models.precision import compare_vectors, measured_error, require_precision
from blmlib.models.tokens import Tokens
from blmlib.models.trials import require_independent_rows, trial_batch, trying
from blmlib.models.vector_cache import Shape, VectorCache, fill_caches

SAVE_EVERY_SECONDS = 5.0


@dataclass(frozen=True)
class EmbeddingSpec:
    """Everything that decides a sentence's vector. Make one with `EmbeddingSpec.of`, which checks the values.

    :param encoder: The model, already resolved to one revision.
    :param layer: The layer, counting from 0, the input embeddings.
    :param pooling: `cls`, `mean`, `last` or `tokens`.
    :param precision: `float32`, `bfloat16`, or on a GPU also `float16`.
    :param shift: How the positions are moved, if they are.

    >>> from blmlib.models.embedding import EmbeddingSpec
    >>> spec = EmbeddingSpec.of("sentence-transformers/all-MiniLM-L6-v2", layer=-1, pooling="mean")
    >>> spec.layer, spec.width
    (6, 384)
    """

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
        """Check the values and resolve the encoder. A negative layer counts from the last.

        :param encoder: A Hugging Face name, `name@revision`, or a folder.
        :param layer: 0 is the input embeddings, and -1 the last layer.
        :param pooling: `cls` (the first token), `mean`, `last`, or `tokens` for every token's vector.
        :param precision: `float32`, `bfloat16`, or on a GPU also `float16`.
        :param shift: A number to add to every token's position.
        :param pin_first: Whether the first special token keeps its own position in spite of `shift`.
        """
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
        return self.encoder.describe() | self._decisive() | (corrections.NOTE if self._is_corrected else {})

    @property
    def width(self) -> int:
        """The length of a vector."""
        return self.encoder.width_at(self.layer)

    @property
    def key(self) -> str:
        """Names the cache. A folder that is renamed keeps its vectors; one that is retrained does not."""
        return digest(self._decisive() | ({"method": corrections.MARK} if self._is_corrected else {}))[:32]

    @property
    def _is_corrected(self) -> bool:
        return self.precision != "float32" or corrections.changes_vectors(self.encoder)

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
    """Turn sentences into vectors: a float32 (sentences, width) tensor on the CPU.

    Vectors are kept on disk, and the model is loaded only if the cache lacks a sentence.

    :param sentences: A list of sentences.
    :param encoder: A Hugging Face name, `name@revision`, or a folder.
    :param layer: 0 is the input embeddings, and -1 the last layer.
    :param pooling: How the tokens become one vector: `cls` (the first token), `mean` or `last`.
    :param device: `auto`, `cpu`, `cuda`, `cuda:N` or `mps`.
    :param precision: `float32`, `bfloat16`, or on a GPU also `float16`.
    :param shift: A number to add to every token's position.
    :param pin_first: Whether the first special token keeps its own position in spite of `shift`.

    >>> import blmlib
    >>> sentences = ["The key is here.", "The keys are here."]
    >>> blmlib.embed(sentences, "sentence-transformers/all-MiniLM-L6-v2", pooling="mean").shape
    torch.Size([2, 384])
    """
    spec = EmbeddingSpec.of(encoder, layer, pooling, precision, shift, pin_first)
    return embed_views(sentences, [spec], device)[spec]


def embed_views(
    sentences: Iterable[str], specs: Sequence[EmbeddingSpec], device: str = "auto"
) -> dict[EmbeddingSpec, Tensor]:
    """`embed` for several layers and poolings of one encoder, from one pass over each sentence.

    The result is a dict with a (sentences, width) tensor for each of `specs`.

    :param sentences: A list of sentences.
    :param specs: An `EmbeddingSpec` for each layer and pooling.
    :param device: `auto`, `cpu`, `cuda`, `cuda:N` or `mps`.

    >>> from blmlib.models.embedding import EmbeddingSpec, embed_views
    >>> encoder = "sentence-transformers/all-MiniLM-L6-v2"
    >>> early, late = EmbeddingSpec.of(encoder, 1, "mean"), EmbeddingSpec.of(encoder, -1, "mean")
    >>> vectors = embed_views(["The key is here."], [early, late])
    >>> vectors[early].shape
    torch.Size([1, 384])
    """
    if any(spec.pooling == "tokens" for spec in specs):
        raise InputError("Parameter pooling: tokens gives no single vector for a sentence. Use embed_tokens.")
    texts = checked_sentences(sentences)
    stacked = {spec: tokens.vectors for spec, tokens in _gathered(texts, specs, device).items()}
    for spec in stacked if texts else ():
        _warn_if_misleading(spec)
    return stacked


def embed_tokens(sentences: Iterable[str], spec: EmbeddingSpec, device: str = "auto") -> Tokens:
    """Every token's vector at the layer of `spec`, special tokens included, in float32 on the CPU.

    The result's `vectors` is (tokens, width), one sentence after another, and `lengths` counts each one's tokens.

    :param sentences: A list of sentences.
    :param spec: The encoder and the layer. Its pooling is ignored.
    :param device: `auto`, `cpu`, `cuda`, `cuda:N` or `mps`.

    >>> from blmlib.models.embedding import EmbeddingSpec, embed_tokens
    >>> spec = EmbeddingSpec.of("sentence-transformers/all-MiniLM-L6-v2", layer=4)
    >>> tokens = embed_tokens(["The key is here.", "Come in."], spec)
    >>> tokens.lengths.tolist(), tokens.vectors.shape
    ([7, 5], torch.Size([12, 384]))
    """
    spec = replace(spec, pooling="tokens")
    return _gathered(checked_sentences(sentences), [spec], device)[spec]


def cached_vectors(
    sentences: Iterable[str], specs: Sequence[EmbeddingSpec], device: str = "auto"
) -> dict[EmbeddingSpec, dict[str, np.ndarray]]:
    """For each specification, each sentence's array: from the cache, or computed in one pass and then stored."""
    distinct, caches = list(dict.fromkeys(sentences)), _caches(specs)
    _store(distinct, caches, device)
    return {spec: dict(_stream(distinct, spec, cache, device)) for spec, cache in caches.items()}


def store_vectors(sentences: Iterable[str], specs: Sequence[EmbeddingSpec], device: str = "auto") -> None:
    """Fill the cache as `cached_vectors` does, and keep no vector in memory."""
    _store(list(dict.fromkeys(sentences)), _caches(specs), device)


def embedding_error(sentences: Sequence[str], spec: EmbeddingSpec, device: str = "auto") -> dict[str, Any]:
    """For a record: how far the vectors of a sample are from those of float32."""

    def vectors(sample: list[str], precision: str, where: str) -> np.ndarray:
        view = replace(spec, precision=precision)
        return _gathered(sample, [view], where)[view].vectors.numpy()

    return measured_error(sentences, vectors, compare_vectors, spec.encoder, spec.precision, device)


def seconds_to_embed(sentences: Sequence[str], specs: Sequence[EmbeddingSpec], device: torch.device) -> float:
    """About how long `cached_vectors` would take, from timing one batch."""
    stored = set(sentences).intersection(*(VectorCache(spec.key).shapes(sentences) for spec in specs))
    if not (missing := [text for text in sentences if text not in stored]):
        return 0.0
    tokens, started = tokenise(missing, specs[0].encoder, specs[0].shift), time.perf_counter()
    with full_precision():
        pooler = _pooler(specs, tokens.values(), device)
        loading, typical = time.perf_counter() - started, sorted(tokens.values(), key=len)[len(tokens) // 2]
        batch = torch.tensor([typical] * max(1, batch_tokens(device) // len(typical)), device=device)
        for _ in range(2):  # the first time warms up
            started = time.perf_counter()
            pooler(batch)
    return loading + (time.perf_counter() - started) * sum(map(len, tokens.values())) / batch.numel()


def _caches(specs: Sequence[EmbeddingSpec]) -> dict[EmbeddingSpec, VectorCache]:
    if len({(spec.encoder, spec.precision, spec.shift) for spec in specs}) != 1:
        raise InputError("One pass needs specifications that share one encoder, one precision and one shift.")
    return {spec: VectorCache(spec.key) for spec in specs}


def _gathered(texts: list[str], specs: Sequence[EmbeddingSpec], device: str) -> dict[EmbeddingSpec, Tokens]:
    """The texts' vectors one after another, copied shard by shard so that they are in memory only once."""
    places, caches, gathered = defaultdict(list), _caches(specs), {}
    for place, text in enumerate(texts):
        places[text].append(place)
    for spec, shapes in _store(places, caches, device).items():
        lengths = np.array([shapes[text][0] if spec.pooling == "tokens" else 1 for text in texts], np.int64)
        ends, vectors = lengths.cumsum(), np.empty((lengths.sum(), spec.width), np.float32)
        for text, rows in _stream(places, spec, caches[spec], device):
            for place in places[text]:
                vectors[ends[place] - lengths[place] : ends[place]] = rows
        gathered[spec] = Tokens(torch.from_numpy(vectors), torch.from_numpy(lengths))
    return gathered


def _store(
    sentences: Collection[str], caches: Mapping[EmbeddingSpec, VectorCache], device: str
) -> dict[EmbeddingSpec, dict[str, Shape]]:
    """Embed what the caches lack, in one pass, and give the shape of each sentence's array."""
    shapes = {spec: cache.shapes(sentences) for spec, cache in caches.items()}
    lacking = {spec: cache for spec, cache in caches.items() if len(shapes[spec]) < len(sentences)}
    with ExitStack() as locks:
        # Two processes must not embed the same sentences: it wastes time, and they may round differently.
        for folder in sorted(cache.folder for cache in lacking.values()):
            require_writable(folder)
            waiting = "Waiting for another process that is embedding with this encoder."
            locks.enter_context(locked(folder / ".lock", waiting))
        for spec, cache in lacking.items():  # whoever held the lock may have done the work
            shapes[spec] = cache.shapes(sentences)
        if missing := [text for text in sentences if any(text not in shapes[spec] for spec in lacking)]:
            batches = _embedded_batches(missing, list(lacking), pick_device(device))
            stored = {cache: shapes[spec] for spec, cache in lacking.items()}
            fill_caches(stored, batches, len(missing), "Embedding", SAVE_EVERY_SECONDS)
    return shapes


def _stream(
    sentences: Collection[str], spec: EmbeddingSpec, cache: VectorCache, device: str
) -> Iterator[tuple[str, np.ndarray]]:
    """Each stored sentence with its array. Those of a shard that proves damaged are embedded again."""
    left = dict.fromkeys(sentences)
    for _ in range(3):  # another process may also merge a shard between our listing and our reading
        for text, rows in cache.stream(list(left)):
            del left[text]
            yield text, rows
        if not left:
            return
        _store(left, {spec: cache}, device)
    raise StorageError(f"What is written in {cache.folder} cannot be read back. Set BLMLIB_CACHE to another folder.")


def _warn_if_misleading(spec: EmbeddingSpec) -> None:
    encoder = spec.encoder
    if spec.pooling == "cls" and (encoder.is_causal or spec.layer == 0):
        warnings.warn(
            f"At layer {spec.layer} of {encoder.name} the first token has not seen the rest of the sentence. "
            "Use pooling='mean' or pooling='last'.",
            stacklevel=4,
        )
    is_last_trained = spec.layer == encoder.layers and not encoder.trained
    if is_last_trained and (cause := sentence_models.difference_from_own(encoder.file, spec.pooling)):
        warnings.warn(f"{encoder.name} is a sentence-transformers model. {cause}", stacklevel=4)


def _pooler(specs: Sequence[EmbeddingSpec], tokens: Iterable[list[int]], device: torch.device) -> Pooler:
    """The loaded model, once a trial on some of the `tokens` has shown that it has the layers asked for."""
    encoder, precision = specs[0].encoder, specs[0].precision
    require_precision(precision, device)
    model, batch = encoders.load_model(encoder, "AutoModel", precision), trial_batch(tokens, device)
    with trying(encoder.name, "embed text"):
        pooler = Pooler(model, [(spec.layer, spec.pooling) for spec in specs], partial(specs[0].shift.inputs, encoder))
        pooler.drop_unused_layers()
        quicken(moved(pooler.model, device))
        if pooler.blocks is not None:
            return pooler
        if len(states := pooler.all_states(batch)) != encoder.layers + 1:
            raise ValueError(
                f"it has {encoder.layers} layers and gives {len(states)} states, which cannot be numbered."
            )
        for spec in specs:
            if getattr(states[spec.layer], "shape", None) != (*batch.shape, spec.width):
                raise ValueError(f"its layer {spec.layer} is not one vector of {spec.width} numbers for each token.")
        if precision == "float32":
            require_independent_rows(lambda ids: pooler.all_states(ids)[pooler.deepest], batch)
    return pooler


def _embedded_batches(
    sentences: list[str], specs: Sequence[EmbeddingSpec], device: torch.device
) -> Iterator[tuple[list[str], list[np.ndarray]]]:
    """Batches of sentences, each with its vectors under every specification."""
    tokens = tokenise(sentences, specs[0].encoder, specs[0].shift)
    pooler = _pooler(specs, tokens.values(), device)

    def pooled(batch: list[str]) -> list[np.ndarray]:
        views = pooler(torch.tensor([tokens[sentence] for sentence in batch], device=device))
        return [views[spec.layer, spec.pooling].numpy() for spec in specs]

    yield from in_fitting_batches(equal_length_batches(tokens, batch_tokens(device)), pooled)
