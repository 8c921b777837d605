"""A model's untrained twin: its architecture and tokenizer, with the random weights that pre-training starts from."""

import re
from importlib.metadata import version
from pathlib import Path
from typing import Any

from blmlib.data.storage import digest

PREFIX = "untrained:"
SEED = 0
_MARK = re.compile(r"(?<=@)untrained-[0-9a-f]{6}-")


def twin_name(name: str) -> str:
    """What to give as an encoder for a model's twin. A twin is its own."""
    return PREFIX + name.removeprefix(PREFIX)


def is_twin(revision: str, of: str) -> bool:
    """Whether a recorded revision is that of the twin of the revision `of`."""
    return revision != of and _MARK.sub("", f"@{revision}") == f"@{of}"


def trained_name(name: str) -> str:
    """The name of the model whose twin this is, also where `name` ends in a twin's recorded revision."""
    return _MARK.sub("", name.removeprefix(PREFIX))


def twin_revision(revision: str) -> str:
    """Other versions of these libraries may draw other weights, whose vectors must not join the same cache."""
    libraries = [version(library).partition("+")[0] for library in ("torch", "transformers")]
    return f"untrained-{digest([SEED, libraries])[:6]}-{revision}"


def random_model(config_file: Path | None, kind: str, precision: str) -> Any:
    """The transformers class `kind`, as its family initialises it. Each precision has the same weights, rounded."""
    import torch
    import transformers

    from blmlib.models.randomness import seeded

    config = transformers.AutoConfig.from_pretrained(config_file, trust_remote_code=False)
    config.return_dict, config.chunk_size_feed_forward = True, 0
    with seeded("untrained", SEED):
        model = getattr(transformers, kind).from_config(config, dtype=torch.float32, trust_remote_code=False)
    for weights in model.parameters():  # buffers, such as the frequencies of rotary positions, must stay exact
        weights.data = weights.data.to(getattr(torch, precision))
    return model
