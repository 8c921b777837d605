"""The loss and the choice of an answer, in the paper's version, its released code's, and one that is fair."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from blmlib.blm.problems import Problem
from blmlib.blm.solvers.latents import LatentSpec
from blmlib.blm.solvers.systems import Prediction

TIE, TIE_LABEL = -1, "Tie"
# Equal vectors can differ by this much in a float64 cosine; two sentences differ by far more.
_TIE_WITHIN = 1e-12


@dataclass(frozen=True)
class Recipe:
    """The settings on which the paper and its code differ. A `kl_weight` of None means continuous units / 768."""

    cosine: bool
    sum_margins: bool
    kl_weight: float | None
    discrete_kl: bool
    continuous_noise_at_test: bool

    def weight_for(self, latent: LatentSpec) -> float:
        """The weight of the KL term."""
        return latent.continuous / 768 if self.kl_weight is None else self.kl_weight

    def noise_at_test(self, latent: LatentSpec) -> bool:
        """Whether to sample at test time. The released code does, but only with a purely continuous latent."""
        return self.continuous_noise_at_test and not latent.variables


RECIPES = {
    "matched": Recipe(
        cosine=False, sum_margins=False, kl_weight=5 / 768, discrete_kl=True, continuous_noise_at_test=False
    ),
    "paper": Recipe(cosine=True, sum_margins=True, kl_weight=1.0, discrete_kl=True, continuous_noise_at_test=False),
    "released": Recipe(
        cosine=False, sum_margins=False, kl_weight=None, discrete_kl=False, continuous_noise_at_test=True
    ),
}


def similarity(vector: Tensor, candidates: Tensor, cosine: bool) -> Tensor:
    """The cosine or dot product of (batch, width) with (batch, candidates, width): (batch, candidates)."""
    if cosine:
        vector, candidates = (nn.functional.normalize(vector, dim=-1), nn.functional.normalize(candidates, dim=-1))
    return (candidates * vector[:, None]).sum(-1)


def margin_loss(scores: Tensor, correct: Tensor, offered: Tensor, summed: bool) -> Tensor:
    """[1 - score(correct) + score(wrong)]+ over the wrong candidates: (batch,).

    `scores` and `offered` are (batch, candidates); `offered` is False where a problem has fewer candidates.
    """
    wrong = offered.scatter(1, correct[:, None], False)
    margins = (1 - scores.gather(1, correct[:, None]) + scores).relu() * wrong
    return margins.sum(1) if summed else margins.sum(1) / wrong.sum(1)


def loss_terms(
    recipe: Recipe, kl_weight: float, prediction: Prediction, candidates: Tensor, correct: Tensor, offered: Tensor
) -> dict[str, Tensor]:
    """The batch means of `loss`, its `margin` part and, with a latent, the unweighted `kl` of all its units."""
    scores = similarity(prediction.vector, candidates, recipe.cosine)
    margin = margin_loss(scores, correct, offered, recipe.sum_margins).mean()
    if prediction.code is None:
        return {"loss": margin, "margin": margin}
    continuous, discrete = (prediction.code.continuous_kl.sum(1).mean(), prediction.code.discrete_kl.sum(1).mean())
    penalty = continuous + discrete if recipe.discrete_kl else continuous
    return {"loss": margin + kl_weight * penalty, "margin": margin, "kl": continuous + discrete}


def choose(cosines: Tensor) -> Tensor:
    """The index of the highest of (batch, candidates) float64 cosines, or `TIE` where two share the top.

    A plain argmax would take the first, and in some files the first is always the correct one.
    """
    top = cosines.topk(2, dim=1)
    return torch.where(top.values[:, 0] - top.values[:, 1] > _TIE_WITHIN, top.indices[:, 0], TIE)


def label_of(problem: Problem, pick: int) -> str:
    """The label of what `choose` chose."""
    return TIE_LABEL if pick == TIE else problem.labels[pick]
