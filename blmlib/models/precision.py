"""Half precision: where it may be used, and how far its results are from those of float32."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
import psutil
import torch

from blmlib.errors import InputError, one_of
from blmlib.models import encoders
from blmlib.models.devices import has_bfloat16
from blmlib.models.encoders import Encoder

PRECISIONS = ("float32", "float16", "bfloat16")
SAMPLED = 32
WORRYING_SHARE = 0.1  # of the differences between sentences

Item = TypeVar("Item")
# Items, a precision and a device -> a row of numbers for each item, or for each of its tokens.
Compute = Callable[[list[Item], str, str], np.ndarray]
Compare = Callable[[np.ndarray, np.ndarray], dict[str, float]]


def require_precision(precision: str, device: torch.device) -> None:
    """Refuse what the device cannot do, and warn of what it does slowly."""
    if one_of(precision, PRECISIONS, "precision") == "float16" and device.type == "cpu":
        raise InputError("Parameter precision: float16 needs a GPU. On the CPU, use float32 or bfloat16.")
    if precision == "bfloat16" and not has_bfloat16(device):
        warnings.warn(
            f"This {'processor' if device.type == 'cpu' else 'GPU'} has no instructions for bfloat16, "
            "so that precision saves memory and costs time.",
            stacklevel=1,
        )


def precision_mark(precision: str) -> list[str]:
    """What a cache's key or a run's identity holds for the precision. For float32 it is nothing."""
    return [] if one_of(precision, PRECISIONS, "precision") == "float32" else [precision]


def measured_error(
    items: Sequence[Item], compute: Compute[Item], compare: Compare, encoder: Encoder, precision: str, device: str
) -> dict[str, Any]:
    """For a record: `compare` of a sample's results in `precision` with those in float32. Empty for float32 itself.

    The float32 results come from the CPU, since a GPU may hold the model only in half precision.
    """
    if precision == "float32":
        return {}
    if (needed := _float32_bytes(encoder)) > psutil.virtual_memory().available:
        cause = f"the model needs {needed / 1e9:.0f} GB of main memory in float32"
        warnings.warn(f"The error of {precision} was not measured, since {cause}.", stacklevel=1)
        return {"precision": precision, "compared": 0}
    sample = sample_of(items)
    found, exact = compute(sample, precision, device), compute(sample, "float32", "cpu")
    return {"precision": precision, "compared": len(sample), **compare(found.astype(float), exact.astype(float))}


def sample_of(items: Sequence[Item]) -> list[Item]:
    """Up to `SAMPLED` items, from all over the list."""
    return [items[place] for place in np.unique(np.linspace(0, len(items) - 1, SAMPLED, dtype=int))]


def compare_vectors(found: np.ndarray, exact: np.ndarray) -> dict[str, float]:
    """The error as a share of the vectors' length, and of their distance from their mean, which tells them apart."""
    error, spread = np.linalg.norm(found - exact), np.linalg.norm(exact - exact.mean(0))
    shares = {"of_length": float(error / np.linalg.norm(exact))}
    if spread and error / spread > WORRYING_SHARE:
        warnings.warn(
            f"Half precision moves these vectors by {error / spread:.0%} of what sets the sentences apart. "
            "Check a result in float32 before you rely on it.",
            stacklevel=1,
        )
    return shares | ({"of_spread": float(error / spread)} if spread else {})


def compare_scores(found: np.ndarray, exact: np.ndarray) -> dict[str, float]:
    """The mean and the largest change of a log-probability."""
    return {"mean_nats": float(np.abs(found - exact).mean()), "largest_nats": float(np.abs(found - exact).max())}


def compare_classes(found: np.ndarray, exact: np.ndarray) -> dict[str, float]:
    """The largest change of a probability, and the share of items whose class changes."""
    changed = found.argmax(1) != exact.argmax(1)
    return {"largest_probability": float(np.abs(found - exact).max()), "changed_classes": float(changed.mean())}


def _float32_bytes(encoder: Encoder) -> int:
    from transformers import AutoConfig, AutoModel

    with torch.device("meta"), encoders.quiet():
        model = AutoModel.from_config(AutoConfig.from_pretrained(encoder.file("config.json")))
    return 4 * sum(weights.numel() for weights in model.parameters())
