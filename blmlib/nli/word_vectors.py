"""Frozen word vectors for the networks that came before transformers: GloVe's, or an encoder's input embeddings."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from blmlib.errors import InputError
from blmlib.models import encoders
from blmlib.models.encoders import Encoder

DEVIATION = 0.4  # about GloVe's; a transformer's embeddings are far smaller, since a layer norm follows them


def from_encoder(words: Sequence[str], encoder: Encoder) -> Tensor:
    """(words, width): the mean input embedding of each word's pieces, centred and scaled as GloVe is."""
    table = encoders.load_model(encoder).get_input_embeddings().weight
    table = table - table.mean(0)
    table *= DEVIATION / table.std()
    options = {"add_special_tokens": False, "split_special_tokens": True, "verbose": False}
    pieces = encoders.load_tokenizer(encoder)([f" {word}" for word in words], **options)["input_ids"]
    return torch.stack([table[ids].sum(0) / max(1, len(ids)) for ids in pieces])


def from_file(words: Sequence[str], path: Path) -> Tensor:
    """(words, width) from GloVe's or word2vec's text layout. A missing word is tried in lower case, and else is 0."""
    wanted = {spelling.encode() for word in words for spelling in (word, word.lower())}
    found: dict[bytes, np.ndarray] = {}
    width = 0
    with path.open("rb") as stream:  # these files are past the size limit for text, and only a few lines are kept
        for number, raw in enumerate(stream, 1):
            line = raw.removeprefix(b"\xef\xbb\xbf").rstrip().replace(b"\t", b" ")
            if not line or (number == 1 and line.count(b" ") == 1 and line.replace(b" ", b"").isdigit()):
                continue
            width = width or line.count(b" ")
            if line.partition(b" ")[0] in wanted:
                word, *values = line.rsplit(b" ", width)  # a few of GloVe's words hold spaces
                found.setdefault(word, _parse_vector(values, width, f"{path}, line {number}"))
    if not found:
        raise InputError(f"{path} has a vector for none of the {len(words):,} words. Is it GloVe's text layout?")
    zero = np.zeros(width, np.float32)
    rows = [found.get(word.encode(), found.get(word.lower().encode(), zero)) for word in words]
    return torch.from_numpy(np.stack(rows))


def _parse_vector(values: Sequence[bytes], width: int, where: str) -> np.ndarray:
    try:
        vector = np.array([float(value) for value in values], np.float32)
    except ValueError:
        vector = np.empty(0, np.float32)
    if not width or len(vector) != width or not np.isfinite(vector).all():
        raise InputError(f"{where}: expected a word and {width or 'its'} numbers, as in GloVe's text layout.")
    return vector
