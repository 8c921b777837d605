"""What the run of any experiment has: a device, a name, a checkpoint, and in the end a record."""

import platform
import time
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
import torch
from torch import Tensor

from blmlib.data.storage import require_writable
from blmlib.experiments import runs
from blmlib.experiments.parameters import Experiment
from blmlib.experiments.planned import require_as_planned
from blmlib.experiments.storable import require_storable
from blmlib.models.devices import pick_device
from blmlib.models.token_check import warnings_of
from blmlib.models.training import Fit


@dataclass(frozen=True)
class RunOutput:
    """What a run puts in its record. `details` are further entries of run.json, and `tables` further files."""

    data: Mapping[str, Any]
    metrics: Mapping[str, Any]
    predictions: pd.DataFrame
    fit: Fit
    embedding: Mapping[str, Any] = field(default_factory=dict)
    details: Mapping[str, Any] = field(default_factory=dict)
    weights: Mapping[str, Tensor] = field(default_factory=dict)
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)


class RecordedRun:
    """Making one checks the data, its tokens, the device and the runs folder, before any long work."""

    notebook: str
    method: int  # raised whenever a fix changes results, so that older records are not taken for new ones

    def __init__(self, config: Experiment) -> None:
        self.identity = config.identity()
        self._is_of_a_sweep = require_as_planned(config, self.identity)
        require_storable(config.for_record())
        self.device = pick_device(config.device)
        self.folder = config.record_folder(self.identity)
        require_writable(self.folder.parent)
        self._config = config
        self._checkpoint = self._checkpoint_of(self.identity)
        self._tokens = {test: check._asdict() for test, check in config.token_checks().items()}
        for warning in warnings_of({"config": config.for_record(), "tokens": self._tokens}):
            warnings.warn(warning, stacklevel=2)
        self._started = time.monotonic()

    def record(self) -> bool:
        """Finish the run, and write its record into `folder`. False if it had one already: that record then stays."""
        output = self._output()
        device = {"type": self.device.type, "threads": torch.get_num_threads(), "machine": platform.machine()}
        manner = {"seeds_together": output.fit.together, "batch_parts": output.fit.batch_parts}
        summary = {
            "identity": self.identity,
            "experiment": self.notebook,
            "method": self.method,
            "config": self._config.for_record(),
            "embedding": output.embedding,
            **output.details,
            "data": output.data,
            "tokens": self._tokens,
            "metrics": output.metrics,
            "best_epoch": output.fit.best_epoch,
            "history": rounded(output.fit.history),
            **({"rounding": rounded(error)} if (error := self._rounding_error()) else {}),
            "device": device | {name: count for name, count in manner.items() if count > 1},
            **({"sweep": True} if self._is_of_a_sweep else {}),
            "seconds": round(output.fit.seconds, 3),
            "finished": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
        }
        written = runs.write_record(self.folder, summary, output.predictions, output.weights, output.tables)
        self._checkpoint.unlink(missing_ok=True)
        return written

    def _output(self) -> RunOutput:
        raise NotImplementedError

    def _rounding_error(self) -> dict[str, Any]:
        return self._config.rounding_error(self._config.device)

    def _checkpoint_of(self, identity: str) -> Path:
        return self.folder.parent / ".checkpoints" / f"{identity}.safetensors"

    def _with_all_seconds(self, fit: Fit) -> Fit:
        """For a run in which training is only a part of the work. One that was resumed has at least its training's."""
        return replace(fit, seconds=max(fit.seconds, time.monotonic() - self._started))


class TrainingRun(RecordedRun):
    """A run that trains a model. Call `train` before you read a result: a result that is read sooner calls it."""

    _fit: Fit | None = None

    def train(self) -> Fit:
        """Train, from a checkpoint if an interrupted run left one, and give the history. A second call does nothing."""
        if self._fit is None:
            self._fit = self._train_models()
        return self._fit

    @cached_property
    def fit(self) -> Fit:
        """What `train` gave."""
        return self.train()

    def _train_models(self) -> Fit:
        raise NotImplementedError


def rounded(value: Any) -> Any:
    """Every float to six significant digits, which halves a record's size."""
    if isinstance(value, dict):
        return {key: rounded(each) for key, each in value.items()}
    if isinstance(value, list):
        return [rounded(each) for each in value]
    return float(f"{value:.6g}") if isinstance(value, float) else value
