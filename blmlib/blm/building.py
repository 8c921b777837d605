"""A solver from a run's settings: untrained, or with the weights of a record."""

import os
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from blmlib.blm.config import TrainConfig
from blmlib.blm.solvers.matcher import Matcher
from blmlib.blm.solvers.recipes import RECIPES
from blmlib.blm.solvers.systems import EncoderDecoder, FeedForward, NoContext, Solver, spread
from blmlib.errors import InputError
from blmlib.experiments.runs import read_record
from blmlib.models.training import seeded


@dataclass(frozen=True)
class Trained:
    """A solver in evaluation mode, the settings that say how to embed for it, and the length of its contexts."""

    solver: Solver | Matcher
    config: TrainConfig
    context_length: int


def build_solver(config: TrainConfig, context_length: int, training_vectors: Tensor) -> Solver | Matcher:
    """A new solver. `training_vectors` (n, width) set the standardisation, where there is one."""
    rows, width = config.rows(context_length), training_vectors.shape[1]
    length = len(rows) if rows else context_length
    system: nn.Module
    with seeded(config.seed, "weights"):
        if config.is_matcher:
            seen = [] if config.system == "matcher-no-context" else rows or list(range(context_length))
            scaling = (training_vectors.mean(0), spread(training_vectors))
            return Matcher(
                context_length, seen, *(scaling if config.standardises else (torch.zeros(width), torch.ones(width)))
            )
        if config.latent:
            noise = RECIPES[config.recipe].noise_at_test(config.latent)
            system = EncoderDecoder(length, config.layout(), config.latent, config.temperature, noise)
        else:
            system = FeedForward(length, width) if config.system == "ffnn" else NoContext(width)
    with seeded(config.seed, "dimensions"):
        order = torch.randperm(width) if config.shuffle_dimensions else None
    return Solver(system, rows, training_vectors if config.standardises else None, order)


def load_solver(folder: str | os.PathLike[str], encoder: str | os.PathLike[str] | None = None) -> Trained:
    """The solver of a record that has its weights. Give `encoder` if the run's encoder was a local folder."""
    record = read_record(folder)
    summary, weights = record.summary, record.weights
    if summary["experiment"] != "train":
        raise InputError(f"{folder} is a run of {summary['experiment']}, not of train.")
    used = summary["embedding"]
    config = TrainConfig.check(summary["config"] | {"encoder": encoder or f"{used['model']}@{used['revision']}"})
    try:
        revision = config.embedding.encoder.revision
    except InputError as error:
        raise InputError(f"{error} If the run used a local folder, give that as the encoder.") from None
    if revision != used["revision"]:
        raise InputError(f"{config.encoder} is not the encoder that {folder} was trained on.")
    length = summary["model"].get("context_length", 7)  # format 1 does not say
    solver = build_solver(config, length, torch.zeros(2, config.embedding.encoder.width))
    try:
        solver.load_state_dict(weights)
    except RuntimeError:
        raise InputError(
            f"{folder}: the weights do not fit the recorded settings with {length} context rows."
        ) from None
    return Trained(solver.eval(), config, length)
