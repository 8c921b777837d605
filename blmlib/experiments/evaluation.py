"""What fine-tuning and the probes share: each tests one encoder, which may be any."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, Self

import pandas as pd
from pydantic import NonNegativeInt

from blmlib.data.storage import digest
from blmlib.experiments.parameters import Experiment
from blmlib.experiments.recording import RecordedRun, rounded
from blmlib.models import encoders
from blmlib.models.encoders import Encoder, find_encoder
from blmlib.models.training import Fit

METHOD = 1  # raised whenever a fix changes results


class Evaluation(Experiment):
    """`files` names the fields that say where and how data is read. Its content stands for them in the identity.

    A default must never change: fields at their defaults are not in the identity.
    """

    notebook: ClassVar[str]
    files: ClassVar[tuple[str, ...]]

    encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    data_seed: NonNegativeInt = 0

    @cached_property
    def model(self) -> Encoder:
        """The encoder, resolved to one revision."""
        return find_encoder(self.encoder)

    def described(self) -> dict[str, dict[str, Any]]:
        """For each of `files` that is data, and at least for `test`: its `name`, its `checksum` and any counts."""
        raise NotImplementedError

    def identity(self) -> str:
        """A hash of the settings, the data's content, the model and the method."""
        settings = self.model_dump(exclude_defaults=True, exclude={*self.files, "encoder", "device", "runs"})
        checksums = {role: part["checksum"] for role, part in self.described().items()}
        return digest([self.notebook, METHOD, settings, checksums, self.model.revision])[:16]

    @classmethod
    def prepare(cls, experiments: Sequence[Self]) -> None:
        """Download each model."""
        encoders.download(*(each.model for each in experiments))


class EvaluationRun(RecordedRun):
    """Making one checks the data and the encoder."""

    def __init__(self, config: Evaluation) -> None:
        super().__init__(config)
        self._evaluation = config

    def _record(
        self,
        metrics: Mapping[str, Mapping[str, float]],
        predictions: pd.DataFrame,
        tables: Mapping[str, pd.DataFrame] | None = None,
        fit: Fit | None = None,
    ) -> bool:
        """The keys of `metrics` follow the test set's name."""
        config, data, fit = self._evaluation, self._evaluation.described(), fit or Fit()
        names = {role: part["name"] for role, part in data.items() if getattr(config, role, None)}
        test = data.pop("test")
        tests = {f"{test['name']}{key}": rounded(dict(values)) for key, values in metrics.items()}
        summary = {
            "experiment": config.notebook,
            "method": METHOD,
            "config": config.model_dump(exclude={"runs"}) | names | {"encoder": config.model.name},
            "embedding": config.model.describe(),
            "data": data | {f"test {name}": test for name in tests},
            "metrics": tests,
        }
        return self._store(summary, self._with_all_seconds(fit), predictions, {}, tables)
