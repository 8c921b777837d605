"""Sentence vectors on disk: a folder for each embedding specification, of shards that never change.

A shard is a safetensors file with `keys` (n, 16), hashes of the sentences, and `vectors` (n, width), or
(n, tokens, width) where every token is kept. It appears
by one rename, so readers need no lock and a killed writer leaves nothing half done. Small shards are merged.
"""

import hashlib
import time
import warnings
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from blmlib.data.storage import cache_folder, checksum, require_writable, write_file
from blmlib.errors import BlmlibError, InputError, shorten
from blmlib.models.devices import full_precision
from blmlib.progress import progress_bar

FORMAT = 1
SAVE_SCORES_EVERY_SECONDS = 20.0
SHARD_BYTES = 2**22  # as much as waits in memory to be stored
SMALL_SHARD_BYTES, MOST_SMALL_SHARDS = 2**20, 16  # for each shape of a row
_KEY_BYTES = 16

Shape = tuple[int, ...]


class _Shard(NamedTuple):
    path: Path
    size: int
    keys: np.ndarray  # (n,), of _KEY_BYTES each
    row_shape: Shape


class VectorCache:
    """The vectors of one specification, named by `key`. A damaged shard is removed, with a warning."""

    def __init__(self, key: str) -> None:
        self.key = key
        self.folder = cache_folder() / "embeddings" / f"v{FORMAT}" / key
        self._unreadable: set[Path] = set()

    def read(self, sentences: Sequence[str]) -> dict[str, np.ndarray]:
        """The (width,) vector of each sentence that is stored."""
        return dict(self.stream(sentences))

    def stream(self, sentences: Collection[str]) -> Iterator[tuple[str, np.ndarray]]:
        """`read`, with one shard in memory at a time."""
        left = set(sentences)
        for shard, places in self._holding(sentences):
            rows = {text: row for text, row in places.items() if text in left}
            if rows and (vectors := self._vectors(shard)) is not None:
                left -= rows.keys()
                yield from zip(rows, vectors[list(rows.values())], strict=True)

    def shapes(self, sentences: Collection[str]) -> dict[str, Shape]:
        """The shape of each stored sentence's array. No vector is read."""
        return {text: shard.row_shape for shard, places in self._holding(sentences) for text in places}

    def write(self, sentences: Sequence[str], vectors: np.ndarray) -> None:
        """Store (n, width) float32 vectors as one new shard."""
        self._write(_keys_of(sentences), vectors)

    def merge_small_shards(self) -> None:
        """Keep many small calls from leaving a file each. The merged shard is written before any other is removed."""
        small: dict[Shape, list[_Shard]] = defaultdict(list)
        for shard in self._shards():
            if shard.size < SMALL_SHARD_BYTES:
                small[shard.row_shape].append(shard)
        for shards in small.values():
            if len(shards) > MOST_SMALL_SHARDS:
                self._merge(shards)

    def _merge(self, shards: list[_Shard]) -> None:
        while len(shards) > 1:
            count = max(2, int(np.searchsorted(np.cumsum([shard.size for shard in shards]), SHARD_BYTES)))
            some, shards = shards[:count], shards[count:]
            if whole := [(shard, vectors) for shard in some if (vectors := self._vectors(shard)) is not None]:
                keys, rows = np.unique(np.concatenate([shard.keys for shard, _ in whole]), return_index=True)
                merged = self._write(keys, np.concatenate([vectors for _, vectors in whole])[rows])
                for path in {shard.path for shard, _ in whole} - {merged}:
                    with suppress(OSError):
                        path.unlink()

    def _write(self, keys: np.ndarray, vectors: np.ndarray) -> Path:
        vectors = np.ascontiguousarray(vectors)
        path = self.folder / f"{self._checksum(keys, vectors)}.safetensors"
        arrays = {"keys": keys.view(np.uint8).reshape(-1, _KEY_BYTES), "vectors": vectors}
        write_file(path, save(arrays, metadata={"format": str(FORMAT)}))
        self._unreadable.discard(path)
        return path

    def _holding(self, sentences: Collection[str]) -> Iterator[tuple[_Shard, dict[str, int]]]:
        """Each shard that has some of the sentences, with their rows."""
        texts = list(sentences)
        wanted, places = np.unique(_keys_of(texts), return_index=True)
        for shard in self._shards() if texts else []:
            nearest = np.searchsorted(wanted, shard.keys).clip(max=len(wanted) - 1)
            if len(rows := np.flatnonzero(wanted[nearest] == shard.keys)):
                yield shard, {texts[place]: int(row) for place, row in zip(places[nearest[rows]], rows, strict=True)}

    def _shards(self) -> list[_Shard]:
        shards = []
        for path in sorted(set(self.folder.glob("[!.]*.safetensors")) - self._unreadable):
            with self._reading(path):
                status = path.stat()
                shards.append(_outline(path, status.st_size, status.st_mtime_ns))
        return shards

    def _vectors(self, shard: _Shard) -> np.ndarray | None:
        with self._reading(shard.path):
            with safe_open(shard.path, "numpy") as content:
                vectors = content.get_tensor("vectors")
            if shard.path.stem != self._checksum(shard.keys, vectors):
                raise ValueError("the content does not match the name")
            return vectors
        return None

    @contextmanager
    def _reading(self, path: Path) -> Iterator[None]:
        try:
            yield
        except OSError:  # another process has just merged it, or it is not ours to read
            self._unreadable.add(path)
        except (SafetensorError, ValueError, TypeError):
            warnings.warn(f"The cache file {path} is damaged; its sentences are embedded again.", stacklevel=1)
            self._unreadable.add(path)
            with suppress(OSError):  # the cache may be read-only
                path.unlink()

    def _checksum(self, keys: np.ndarray, vectors: np.ndarray) -> str:
        """Covers the specification too, so a shard copied to the wrong folder counts as damaged."""
        return checksum(f"{self.key} {vectors.shape} {vectors.dtype}", keys.tobytes(), vectors.tobytes())


def remembered(
    key: str, texts: Sequence[str], compute: Callable[[list[str]], Iterable[tuple[list[str], np.ndarray]]], title: str
) -> np.ndarray:
    """A model's few numbers for each text, as (texts, width). An interrupted call goes on where it stopped.

    `compute` gets the texts that the cache `key` lacks, and yields batches of them with their rows.
    """
    return np.stack(remembered_each(key, texts, compute, title))


def remembered_each(
    key: str, texts: Sequence[str], compute: Callable[[list[str]], Iterable[tuple[list[str], Any]]], title: str
) -> list[np.ndarray]:
    """`remembered`, where the texts' arrays may differ in length."""
    cache, distinct = VectorCache(key), list(dict.fromkeys(texts))
    found = cache.read(distinct)
    if missing := [text for text in distinct if text not in found]:
        require_writable(cache.folder)

        def batches() -> Iterator[tuple[list[str], list[np.ndarray]]]:
            for batch, rows in compute(missing):
                found.update((text, row.astype(np.float32)) for text, row in zip(batch, rows, strict=True))
                for shape in dict.fromkeys(found[text].shape for text in batch):
                    alike = [text for text in batch if found[text].shape == shape]
                    yield alike, [np.stack([found[text] for text in alike])]

        fill_caches({cache: {}}, batches(), len(missing), title, SAVE_SCORES_EVERY_SECONDS)
    return [found[text] for text in texts]


def fill_caches(
    stored: Mapping[VectorCache, dict[str, Shape]],
    batches: Iterable[tuple[list[str], Sequence[np.ndarray]]],
    total: int,
    title: str,
    save_every: float,
) -> None:
    """Compute batches and add them to what is `stored` in each cache, every few seconds and at any interruption.

    A batch is some of the `total` texts, and for each cache an array with a row for each of them.
    """
    unsaved: dict[VectorCache, dict[Shape, dict[str, np.ndarray]]] = {cache: defaultdict(dict) for cache in stored}

    def store() -> None:
        for cache, by_shape in unsaved.items():
            while by_shape:  # a shard holds arrays of one shape, and token vectors have one for each length
                _, rows = by_shape.popitem()
                cache.write(list(rows), np.stack(list(rows.values()), dtype=np.float32))

    saved_at, waiting_bytes = time.monotonic(), 0
    try:
        with progress_bar(title, total, " texts") as bar, full_precision():
            for batch, results in batches:
                for (cache, shapes), rows in zip(stored.items(), results, strict=True):
                    if not np.isfinite(rows).all():
                        raise BlmlibError(
                            f"{title} gave numbers that are not finite. Check the weights and the precision."
                        )
                    for text, row in zip(batch, rows, strict=True):
                        if text not in shapes:
                            shapes[text], unsaved[cache][row.shape][text] = row.shape, row
                bar.update(len(batch))
                waiting_bytes += max(rows.nbytes for rows in results)
                if time.monotonic() - saved_at >= save_every or waiting_bytes >= SHARD_BYTES:
                    store()
                    saved_at, waiting_bytes = time.monotonic(), 0
    finally:
        store()
    for cache in stored:
        cache.merge_small_shards()


def as_utf8(sentence: str) -> bytes:
    """The sentence's bytes. Half of a surrogate pair has none, and no tokenizer takes it."""
    try:
        return sentence.encode()
    except UnicodeEncodeError as error:
        raise InputError(
            f"The sentence {shorten(sentence)} holds {sentence[error.start]!r}, a lone surrogate, which is no "
            "character. Was its file decoded wrongly?"
        ) from None


@lru_cache(maxsize=2**16)
def _outline(path: Path, size: int, _modified: int) -> _Shard:
    """What a shard holds. A process reads this once, so a call opens only the shards whose vectors it needs."""
    with safe_open(path, "numpy") as content:
        keys = np.frombuffer(content.get_tensor("keys").tobytes(), f"S{_KEY_BYTES}")
        return _Shard(path, size, keys, tuple(content.get_slice("vectors").get_shape()[1:]))


def _keys_of(sentences: Sequence[str]) -> np.ndarray:
    hashes = (hashlib.blake2b(as_utf8(sentence), digest_size=_KEY_BYTES).digest() for sentence in sentences)
    return np.frombuffer(b"".join(hashes), f"S{_KEY_BYTES}")
