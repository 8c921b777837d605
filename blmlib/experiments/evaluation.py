"""What fine-tuning and the probes share: each tests one encoder, which may be any."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, Literal, Self

import pandas as pd
from pydantic import NonNegativeInt

from blmlib.data.storage import digest
from blmlib.experiments.parameters import Experiment
from blmlib.experiments.recording import RecordedRun, RunOutput, rounded
from blmlib.models import corrections, encoders
from blmlib.models.encoders import Encoder, find_encoder
from blmlib.models.training import Fit

METHOD = 1  # raised whenever a fix changes the results of all; a config may have a `method` of its own


class Evaluation(Experiment):
    """`files` names the fields that say where and how data is read. Its content stands for them in the identity.

    A default must never change: fields at their defaults are not in the identity.
    """

    notebook: ClassVar[str]
    files: ClassVar[tuple[str, ...]]
    method: ClassVar[int] = METHOD
    classifies: ClassVar[bool] = False  # whether the model gets a head and is fine-tuned

    encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    """A Hugging Face name or a folder."""
    precision: Literal["float32", "float16", "bfloat16"] = "float32"
    """The model's [number format](hardware.md#half-precision): `float32`, `bfloat16`, or on a GPU `float16`."""
    data_seed: NonNegativeInt = 0
    """Decides what is drawn at random from the data."""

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
        model = corrections.identity_of(self.model, self.classifies)
        return digest([self.notebook, self.method, settings, checksums, model])[:16]

    def for_record(self) -> dict[str, Any]:
        """The fields, with no path of this machine."""
        names = {role: part["name"] for role, part in self.described().items() if getattr(self, role, None)}
        return super().for_record() | names | {"encoder": self.model.name}

    @classmethod
    def prepare(cls, experiments: Sequence[Self]) -> None:
        """Download each model."""
        encoders.download(*(each.model for each in experiments))


class EvaluationRun(RecordedRun):
    """Making one checks the data and the encoder."""

    method = METHOD

    def __init__(self, config: Evaluation) -> None:
        super().__init__(config)
        self.notebook, self.method, self._evaluation = config.notebook, config.method, config

    def _output_of(
        self,
        metrics: Mapping[str, Mapping[str, float]],
        predictions: pd.DataFrame,
        tables: Mapping[str, pd.DataFrame] | None = None,
        fit: Fit | None = None,
    ) -> RunOutput:
        """The keys of `metrics` follow the test set's name."""
        data = self._evaluation.described()
        test = data.pop("test")
        tests = {f"{test['name']}{key}": rounded(dict(values)) for key, values in metrics.items()}
        data |= {f"test {name}": test for name in tests}
        model = corrections.described(self._evaluation.model, self._evaluation.classifies)
        return RunOutput(data, tests, predictions, self._with_all_seconds(fit or Fit()), model, tables=tables or {})
