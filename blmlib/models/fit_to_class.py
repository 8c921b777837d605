"""Whether a model's files are wholly those of the class that transformers builds for them."""

import re
import warnings
from collections.abc import Collection, Mapping
from typing import Any

from blmlib.errors import InputError

MERGE_ADVICE = "Merge it with peft's merge_and_unload, and save the model and its tokenizer in a new folder."

# transformers 5 builds these with absolute positions, whatever their config says.
_ONLY_ABSOLUTE_POSITIONS = ("bert", "roberta", "xlm-roberta", "camembert", "electra", "albert")
_NO_WEIGHTS = re.compile(r"pooler|position_ids|inv_freq|masked_bias|att(n|ention)\.(bias|causal_mask)$")


def require_stock_positions(name: str, config: Mapping[str, Any]) -> None:
    """Refuse a config that asks for positions of a kind that would be ignored."""
    kind = config.get("position_embedding_type") or "absolute"
    if config.get("model_type") in _ONLY_ABSOLUTE_POSITIONS and kind != "absolute":
        raise InputError(
            f"Encoder {name} has positions of the kind {kind}, which transformers does not build for its type. "
            "Compute its vectors with its own code, and give them as vectors."
        )


def check_unused(name: str, config: Mapping[str, Any], model: Any, unused: Collection[str]) -> None:
    """Name what `model` leaves out. `unused` are the files' weights that it did not load; a head's do not matter."""
    if adapter := [key for key in unused if "lora_" in key]:
        raise InputError(f"Encoder {name} has an adapter among its weights, such as {min(adapter)}. {MERGE_ADVICE}")
    parts = tuple(f"{part}." for part, _ in model.base_model.named_children())
    in_body = (key.removeprefix(f"{model.base_model_prefix}.") for key in unused)
    if left_out := [key for key in in_body if key.startswith(parts) and not _NO_WEIGHTS.search(key)]:
        warnings.warn(
            f"Encoder {name}: {len(left_out):,} of its weights, such as {min(left_out)}, have no place in a "
            f"{type(model).__name__} and are not used. The results may not be those of the whole model.",
            stacklevel=2,
        )
    if any(kind.startswith("AutoModel") for kind in config.get("auto_map") or ()):
        warnings.warn(
            f"Encoder {name} has code of its own, which blmlib does not run. It runs as transformers' own "
            f"{type(model).__name__}, which may differ.",
            stacklevel=2,
        )
