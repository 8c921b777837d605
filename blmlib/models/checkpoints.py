"""A training's state in one file, with a checksum: the weights, the best ones so far, the optimiser and the history."""

import json
import warnings
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file
from torch import Tensor, nn

from blmlib.data.storage import checksum, whole_or_nothing

FORMAT = 1


def as_array(weights: Tensor) -> np.ndarray:
    """The tensor as an array to hash or to save. On the CPU, the two share their memory."""
    return weights.cpu().contiguous().numpy()


def save(
    path: Path, model: nn.Module, optimiser: torch.optim.Optimizer, notes: dict[str, Any], best: dict[str, Tensor]
) -> None:
    """Write the file whole, or not at all. `notes` are JSON values."""
    groups = {"model": model.state_dict(), "best": best, **optimiser.state_dict()["state"]}
    arrays = {f"{group}/{name}": as_array(value) for group, values in groups.items() for name, value in values.items()}
    text = json.dumps(notes)
    metadata = {"format": str(FORMAT), "fit": text, "checksum": _checksum(text, arrays)}
    with whole_or_nothing(path) as draft:
        try:
            save_file(arrays, draft, metadata)  # as arrays, since safetensors refuses tensors that are tied
        except SafetensorError as error:
            raise OSError(str(error)) from error


def resume(
    path: Path | None, model: nn.Module, optimiser: torch.optim.Optimizer
) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """Restore the model and the optimiser, and give the notes and the best weights. Without a sound file, nothing."""
    if path is None or not path.is_file():
        return {}, {}
    try:
        with safe_open(path, "pt") as stored:
            metadata, names = stored.metadata(), stored.keys()
            tensors = {name: stored.get_tensor(name).clone() for name in names}
        found = _checksum(metadata["fit"], {name: as_array(value) for name, value in tensors.items()})
        if metadata["format"] != str(FORMAT) or metadata["checksum"] != found:
            raise ValueError("the content does not match its checksum")
    except (SafetensorError, ValueError, KeyError, TypeError):
        warnings.warn(f"The checkpoint {path} is damaged; training starts again.", stacklevel=4)
        return {}, {}
    groups: dict[str, dict[str, Any]] = defaultdict(dict)
    for key, value in tensors.items():
        group, name = key.split("/", 1)
        groups[group][name] = value
    model.load_state_dict(groups.pop("model"))
    best = groups.pop("best")
    moments = {int(index): values for index, values in groups.items()}
    optimiser.load_state_dict({**optimiser.state_dict(), "state": moments})
    return json.loads(metadata["fit"]), best


def _checksum(notes: str, arrays: dict[str, np.ndarray]) -> str:
    return checksum(notes, *(arrays[name].data for name in sorted(arrays)))
