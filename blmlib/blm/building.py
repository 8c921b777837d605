"""A solver from a run's settings: untrained, or with the weights of a record."""

import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from blmlib.blm.config import TrainConfig
from blmlib.blm.solvers.registry import needs_import
from blmlib.blm.solvers.variables import Meaning, meanings_in
from blmlib.errors import InputError
from blmlib.experiments.runs import read_record
from blmlib.models.own_vectors import OwnVectors


@dataclass(frozen=True)
class Trained:
    """A solver in evaluation mode, the settings that say how to embed for it, and the length of its contexts."""

    solver: nn.Module
    config: TrainConfig
    context_length: int
    meanings: Sequence[Meaning] = ()  # of a rule reader's variables

    def require_fitting(self, context: Sequence[str], candidates: Sequence[str]) -> None:
        """Refuse a problem that this solver cannot answer."""
        if len(context) != self.context_length:
            raise InputError(f"This solver reads contexts of {self.context_length} sentences, not {len(context)}.")
        if len(candidates) < 2:
            raise InputError(f"A problem needs at least two candidates, not {len(candidates)}.")


def build_solver(config: TrainConfig, context_length: int, training_vectors: Tensor) -> nn.Module:
    """A new solver. `training_vectors` (n, width) set the standardisation, where there is one."""
    return config.definition.new_solver(context_length, config.rows(context_length), training_vectors)


def load_solver(folder: str | os.PathLike[str], encoder: str | os.PathLike[str] | None = None) -> Trained:
    """Load the trained solver of a run, to try it on new sentences.

    The result has the network as `solver`, the run's `config`, and the `context_length` that it reads.

    :param folder: The folder of one `train` run that has its weights. The book's own records have none.
    :param encoder: The encoder's folder, if the run's encoder was a local one.

    >>> import blmlib
    >>> from blmlib.blm.building import load_solver
    >>> encoder = "sentence-transformers/all-MiniLM-L6-v2"
    >>> cell = blmlib.solve("agreement/I:20", encoder=encoder, pooling="mean", epochs=2)
    >>> trained = load_solver(cell.records[0].folder)
    >>> trained.config.system, trained.context_length
    ('1x2+5', 7)
    """
    record = read_record(folder)
    summary, weights = record.summary, record.weights
    if summary["experiment"] != "train":
        raise InputError(f"{folder} is a run of {summary['experiment']}, not of train.")
    used, system = summary["embedding"], summary["config"]["system"]
    if used["model"] == OwnVectors.MODEL:
        raise InputError(f"{folder} was trained on your own vectors, so no encoder can embed new sentences for it.")
    if needs_import(system):
        raise InputError(f"{folder} is a run of {system}. Import its module first: a record never makes code run.")
    config = TrainConfig.check(summary["config"] | {"encoder": encoder or f"{used['model']}@{used['revision']}"})
    try:
        revision = config.embedding.encoder.revision
    except InputError as error:
        raise InputError(f"{error} If the run used a local folder, give that as the encoder.") from None
    if revision != used["revision"]:
        raise InputError(f"{config.encoder} is not the encoder that {folder} was trained on.")
    if used.get("correction") != config.embedding.describe().get("correction"):
        message = f"{folder} was trained on vectors that blmlib has since corrected, so new ones may not suit it."
        warnings.warn(f"{message} Train it again.", stacklevel=2)
    length = summary["model"].get("context_length", 7)  # format 1 does not say
    solver = build_solver(config, length, torch.zeros(2, config.embedding.encoder.width))
    try:
        solver.load_state_dict(weights)
    except RuntimeError:
        raise InputError(
            f"{folder}: the weights do not fit the recorded settings with {length} context rows."
        ) from None
    return Trained(solver.eval(), config, length, meanings_in(summary))
