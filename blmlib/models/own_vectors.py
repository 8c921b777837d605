"""Sentence vectors that a user computed elsewhere. They are known by their checksum, and never enter the cache."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
import torch
from torch import Tensor

from blmlib.data.storage import check_format, checksum
from blmlib.data.textfiles import clean
from blmlib.errors import InputError, shorten
from blmlib.models.vector_cache import as_utf8

FORMAT = 1


class OwnVectors:
    """One float32 vector for each sentence. `name` says where they came from, in messages."""

    MODEL = "own vectors"  # what a record has in place of a model's name

    def __init__(self, pairs: Iterable[tuple[Any, Any]], name: str) -> None:
        self.name, self._vectors = name, dict[str, np.ndarray]()
        for sentence, values in pairs:
            if not isinstance(sentence, str):
                raise InputError(f"{name}: {shorten(str(sentence))} is no sentence. Sentences must be text.")
            as_utf8(sentence)
            vector = _as_vector(values, f"{name}: the vector of {shorten(sentence)}")
            if not self._vectors:
                self.width = len(vector)
            if len(vector) != self.width:
                raise InputError(
                    f"{name}: {shorten(sentence)} has {len(vector)} numbers, and the first has {self.width}."
                )
            # A sentence that was embedded twice may be rounded differently.
            if not np.allclose(
                self._vectors.setdefault(clean(sentence), vector), vector, atol=1e-3 * abs(vector).max()
            ):
                raise InputError(
                    f"{name} has two different vectors for {shorten(sentence)}. Keep one for each sentence."
                )
        if not self._vectors:
            raise InputError(f"{name} holds no vectors.")
        texts = sorted(self._vectors)
        self.key = checksum("\n".join(texts), *(self._vectors[text].tobytes() for text in texts))

    @classmethod
    def of(cls, given: Any) -> "OwnVectors":
        """From a mapping of sentences to vectors."""
        if isinstance(given, OwnVectors):
            return given
        if not isinstance(given, Mapping):
            raise InputError(
                "Parameter vectors: give an .npz file, or a mapping such as dict(zip(sentences, vectors))."
            )
        return cls(given.items(), "the mapping of vectors")

    @classmethod
    def read(cls, path: Path) -> "OwnVectors":
        """From the file that `numpy.savez(path, sentences=..., vectors=...)` writes. Nothing is unpickled."""
        try:
            with np.load(path, allow_pickle=False) as arrays:
                sentences, vectors, version = arrays["sentences"], arrays["vectors"], arrays.get("format", FORMAT)
        except (OSError, EOFError, BadZipFile, KeyError, TypeError, ValueError):
            raise InputError(
                f"{path} is not an .npz file with the arrays sentences and vectors, or they are pickled objects. "
                "Write it with numpy.savez(path, sentences=list(sentences), vectors=vectors)."
            ) from None
        check_format(version, FORMAT, path)
        if sentences.ndim != 1 or vectors.ndim != 2 or len(sentences) != len(vectors):
            raise InputError(
                f"{path}: sentences is {sentences.shape} and vectors {vectors.shape}. Give a row for each."
            )
        return cls(zip(sentences.tolist(), vectors, strict=True), path.name)

    def __contains__(self, sentence: str) -> bool:
        return sentence in self._vectors

    def look_up(self, sentences: Sequence[str]) -> Tensor:
        """(sentences, width)."""
        return torch.from_numpy(np.stack([self._vectors[text] for text in sentences]))

    def describe(self) -> dict[str, Any]:
        """For a run record, in the place of an embedding specification."""
        return {"model": self.MODEL, "revision": self.key, "layer": None, "pooling": None, "width": self.width}


def _as_vector(values: Any, subject: str) -> np.ndarray:
    try:
        vector = np.array(values.detach().float().cpu().numpy() if isinstance(values, Tensor) else values, np.float32)
    except (TypeError, ValueError):
        raise InputError(f"{subject} is not made of numbers.") from None
    if vector.ndim != 1 or not vector.size:
        raise InputError(f"{subject} has the shape {vector.shape}. Give one row of numbers for each sentence.")
    if not np.isfinite(vector).all():
        raise InputError(f"{subject} holds a number that is not finite.")
    return vector
