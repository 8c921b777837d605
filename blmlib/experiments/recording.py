"""What the run of any experiment has: a device, a name, a checkpoint, and in the end a record."""

import platform
import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd
import torch
from torch import Tensor

from blmlib.data.storage import require_writable
from blmlib.experiments import runs
from blmlib.experiments.parameters import Experiment
from blmlib.models.devices import pick_device
from blmlib.models.training import Fit


class RecordedRun:
    """Making one checks the data, the device and the runs folder, before any long work."""

    def __init__(self, config: Experiment) -> None:
        self.identity = config.identity()
        self.device = pick_device(config.device)
        self.folder = config.record_folder(self.identity)
        require_writable(self.folder.parent)
        self._checkpoint = self.folder.parent / ".checkpoints" / f"{self.identity}.safetensors"
        self._started = time.monotonic()

    def _with_all_seconds(self, fit: Fit) -> Fit:
        """For a run in which training is only a part of the work. One that was resumed has at least its training's."""
        return replace(fit, seconds=max(fit.seconds, time.monotonic() - self._started))

    def _store(
        self,
        summary: Mapping[str, Any],
        fit: Fit,
        predictions: pd.DataFrame,
        weights: Mapping[str, Tensor],
        tables: Mapping[str, pd.DataFrame] | None = None,
    ) -> bool:
        whole = {
            "identity": self.identity,
            **summary,
            "best_epoch": fit.best_epoch,
            "history": rounded(fit.history),
            "device": {"type": self.device.type, "threads": torch.get_num_threads(), "machine": platform.machine()},
            "seconds": round(fit.seconds, 3),
            "finished": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
        }
        written = runs.write_record(self.folder, whole, predictions, weights, tables)
        self._checkpoint.unlink(missing_ok=True)
        return written


def rounded(value: Any) -> Any:
    """Every float to six significant digits, which halves a record's size."""
    if isinstance(value, dict):
        return {key: rounded(each) for key, each in value.items()}
    if isinstance(value, list):
        return [rounded(each) for each in value]
    return float(f"{value:.6g}") if isinstance(value, float) else value
