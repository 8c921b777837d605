"""Sentence vectors on disk: a folder for each embedding specification, of shards that never change.

A shard is a safetensors file with `keys` (n, 16), hashes of the sentences, and `vectors` (n, width), or
(n, tokens, width) where every token is kept. It appears
by one rename, so readers need no lock and a killed writer leaves nothing half done.
"""

import hashlib
import time
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import groupby
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from blmlib.data.storage import cache_folder, checksum, require_writable, write_file
from blmlib.errors import BlmlibError
from blmlib.progress import progress_bar

FORMAT = 1
SAVE_SCORES_EVERY_SECONDS = 20.0
_KEY_BYTES = 16


class VectorCache:
    """The vectors of one specification, named by `key`."""

    def __init__(self, key: str) -> None:
        self.key = key
        self.folder = cache_folder() / "embeddings" / f"v{FORMAT}" / key

    def read(self, sentences: Sequence[str]) -> dict[str, np.ndarray]:
        """The (width,) vector of each sentence that is stored. A damaged shard is removed, with a warning."""
        wanted = {_hash(sentence): sentence for sentence in sentences}
        found: dict[str, np.ndarray] = {}
        for path in sorted(self.folder.glob("[!.]*.safetensors")):
            if len(found) == len(wanted):
                break
            try:
                for sentence, vector in self._read_shard(path, wanted):
                    found.setdefault(sentence, vector)
            except FileNotFoundError:
                continue  # another process has just removed it as damaged
            except (SafetensorError, ValueError, TypeError):
                warnings.warn(f"The cache file {path} is damaged; its sentences are embedded again.", stacklevel=2)
                path.unlink(missing_ok=True)
        return found

    def write(self, sentences: Sequence[str], vectors: np.ndarray) -> None:
        """Store (n, width) float32 vectors as one new shard."""
        keys = np.frombuffer(b"".join(map(_hash, sentences)), np.uint8).reshape(-1, _KEY_BYTES)
        content = save({"keys": keys, "vectors": vectors}, metadata={"format": str(FORMAT)})
        write_file(self.folder / f"{self._checksum(keys, vectors)}.safetensors", content)

    def _read_shard(self, path: Path, wanted: dict[bytes, str]) -> list[tuple[str, np.ndarray]]:
        with safe_open(path, "numpy") as shard:
            keys = shard.get_tensor("keys")
            hashes = [key.tobytes() for key in keys]
            rows = [row for row, key in enumerate(hashes) if key in wanted]
            if not rows:
                return []
            vectors = shard.get_tensor("vectors")
        if path.stem != self._checksum(keys, vectors):
            raise ValueError("the content does not match the name")
        return [(wanted[hashes[row]], vector) for row, vector in zip(rows, vectors[rows], strict=True)]

    def _checksum(self, keys: np.ndarray, vectors: np.ndarray) -> str:
        """Covers the specification too, so a shard copied to the wrong folder counts as damaged."""
        return checksum(f"{self.key} {vectors.shape} {vectors.dtype}", keys.tobytes(), vectors.tobytes())


def remembered(
    key: str, texts: Sequence[str], compute: Callable[[list[str]], Iterable[tuple[list[str], np.ndarray]]], title: str
) -> np.ndarray:
    """A model's few numbers for each text, as (texts, width). An interrupted call goes on where it stopped.

    `compute` gets the texts that the cache `key` lacks, and yields batches of them with their rows.
    """
    cache, distinct = VectorCache(key), list(dict.fromkeys(texts))
    found = cache.read(distinct)
    if missing := [text for text in distinct if text not in found]:
        require_writable(cache.folder)
        batches = ((batch, [rows]) for batch, rows in compute(missing))
        fill_caches({cache: found}, batches, len(missing), title, SAVE_SCORES_EVERY_SECONDS)
    return np.stack([found[text] for text in texts])


def fill_caches(
    found: Mapping[VectorCache, dict[str, np.ndarray]],
    batches: Iterable[tuple[list[str], Sequence[np.ndarray]]],
    total: int,
    title: str,
    save_every: float,
) -> None:
    """Add batches to what was `found` in each cache, and store them every few seconds and at any interruption.

    A batch is some of the `total` texts, and for each cache an array with a row for each of them.
    """
    unsaved: dict[VectorCache, list[str]] = {cache: [] for cache in found}

    def store() -> None:
        for cache, texts in unsaved.items():
            arrays = found[cache]
            # A shard holds arrays of one shape, and token vectors have one for each length.
            for _, group in groupby(texts, key=lambda text: arrays[text].shape):
                alike = list(group)
                cache.write(alike, np.stack([arrays[text] for text in alike]))
            texts.clear()

    saved_at = time.monotonic()
    try:
        with progress_bar(title, total, " texts") as bar:
            for batch, results in batches:
                for (cache, arrays), rows in zip(found.items(), results, strict=True):
                    if not np.isfinite(rows).all():
                        raise BlmlibError(
                            f"{title} gave numbers that are not finite. Check the weights and the precision."
                        )
                    new = {text: row for text, row in zip(batch, rows, strict=True) if text not in arrays}
                    arrays |= {text: row.astype(np.float32, copy=False) for text, row in new.items()}
                    unsaved[cache] += new
                bar.update(len(batch))
                if time.monotonic() - saved_at >= save_every:
                    store()
                    saved_at = time.monotonic()
    finally:
        store()


def _hash(sentence: str) -> bytes:
    return hashlib.blake2b(sentence.encode(), digest_size=_KEY_BYTES).digest()
