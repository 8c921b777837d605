"""Train a solver on embedded problems, and let it answer others."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import torch
from torch import Tensor, nn

from blmlib.blm.solvers.batches import Batch, EmbeddedProblems
from blmlib.blm.solvers.recipes import Recipe, choose, loss_terms, similarity
from blmlib.blm.solvers.systems import Prediction
from blmlib.errors import InputError
from blmlib.models.devices import repeatable
from blmlib.models.training import DevCheck, Fit, Schedule, fit

BATCH = 100


@dataclass(frozen=True)
class Answers:
    """A solver's answers to n problems, on the CPU. A system with no latent has 0 columns of `latents` and `kl`."""

    cosines: Tensor  # (n, candidates); minus infinity where a problem has fewer
    chosen: Tensor  # (n,); TIE where two share the top
    solved: Tensor  # (n,)
    latents: Tensor  # (n, latent size)
    kl: Tensor  # (n, discrete variables + continuous units)
    loss: float

    @property
    def f1(self) -> float:
        """Each miss is one false positive and one false negative, so F1 is the share of problems solved."""
        return self.solved.double().mean().item()


class Loss(Protocol):
    """A system, or an objective."""

    def terms(self, prediction: Prediction, candidates: Tensor, batch: Batch) -> dict[str, Tensor]:
        """The loss of a batch and its parts, from a solver's output."""


class Pruned(nn.Module):
    """A solver that decides after each epoch which of its parts to keep."""

    def prune(self, train: EmbeddedProblems) -> None:
        """Decide it on the training problems."""
        raise NotImplementedError


@dataclass(frozen=True)
class Objective:
    """A recipe with its KL weight settled."""

    recipe: Recipe
    kl_weight: float = 0.0

    def terms(self, prediction: Prediction, candidates: Tensor, batch: Batch) -> dict[str, Tensor]:
        """The loss of a batch and its parts, from a solver's output."""
        return loss_terms(self.recipe, self.kl_weight, prediction, candidates, batch.correct, batch.offered)


def predict(solver: nn.Module, batch: Batch) -> tuple[Prediction, Tensor]:
    """The prediction, and the candidates in its space. PyTorch would broadcast a wrong shape without a word."""
    found, candidates = solver(batch.context, batch.candidates)
    prediction = found if isinstance(found, Prediction) else Prediction(found)
    wanted = len(batch.correct), candidates.shape[-1]
    if getattr(prediction.vector, "shape", None) != wanted or candidates.shape[:-1] != batch.offered.shape:
        given = tuple(prediction.vector.shape) if isinstance(prediction.vector, Tensor) else type(found).__name__
        raise InputError(
            f"For candidates of shape {tuple(candidates.shape)}, the network must give a tensor {wanted}, not {given}."
        )
    return prediction, candidates


def loss_of(solver: nn.Module, objective: Loss, batch: Batch) -> dict[str, Tensor]:
    """The loss of a batch, and its parts."""
    return objective.terms(*predict(solver, batch), batch)


def check_dev(solver: nn.Module, objective: Loss, dev: EmbeddedProblems) -> DevCheck:
    """What tells the training loop how well the solver does on `dev`."""

    def check() -> dict[str, float]:
        answers = solve(solver, objective, dev)
        return {"dev_score": answers.f1, "dev_loss": answers.loss}

    return check


def train_solver(
    solver: nn.Module,
    objective: Loss,
    train: EmbeddedProblems,
    dev: EmbeddedProblems,
    schedule: Schedule,
    checkpoint: Path | None = None,
    keep: bool = False,
) -> Fit:
    """Leave `solver` with the weights of its best epoch on `dev`. `checkpoint` and `keep` are as for `fit`."""

    def batch_loss(items: Tensor) -> dict[str, Tensor]:
        return loss_of(solver, objective, train[items])

    def check() -> dict[str, float]:
        if isinstance(solver, Pruned):
            solver.prune(train)
        return check_dev(solver, objective, dev)()

    return fit(solver, len(train), batch_loss, check, schedule, checkpoint, keep)


@torch.no_grad()
def solve(solver: nn.Module, objective: Loss, problems: EmbeddedProblems) -> Answers:
    """Pick for each problem the candidate with the highest cosine to the prediction."""
    solver.eval()
    cosines, latents, kl, loss = [], [], [], 0.0
    for items in torch.arange(len(problems)).split(BATCH):
        batch = problems[items]
        with repeatable(problems.table.device):
            prediction, candidates = predict(solver, batch)
        terms = objective.terms(prediction, candidates, batch)
        loss += terms["loss"].item() * len(items) / len(problems)
        # XLM-R's vectors are nearly parallel, and float32 would turn close cosines into false ties.
        scores = similarity(prediction.vector.cpu().double(), candidates.cpu().double(), cosine=True)
        cosines.append(scores.masked_fill(~batch.offered.cpu(), -torch.inf))
        code, nothing = prediction.code, torch.empty(len(items), 0)
        latents.append(code.values.cpu() if code else nothing)
        kl.append(torch.cat([code.discrete_kl, code.continuous_kl], 1).cpu() if code else nothing)
    chosen = choose(torch.cat(cosines))
    return Answers(
        torch.cat(cosines), chosen, chosen == problems.correct.cpu(), torch.cat(latents), torch.cat(kl), loss
    )
