"""Continuous, discrete and joint latents: one specification, two samplers and their KL terms."""

import math
import re
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn

from blmlib.errors import InputError
from blmlib.models.randomness import normal_like, uniform_like

MAX_LATENT_SIZE = 1024


def gaussian_sample(mean: Tensor, log_variance: Tensor) -> Tensor:
    """z = mean + sigma * noise. All three are (batch, units)."""
    sigma = torch.exp(log_variance / 2)
    return mean + sigma * normal_like(mean)


def gaussian_kl(mean: Tensor, log_variance: Tensor) -> Tensor:
    """KL(N(mean, sigma^2) || N(0, 1)) of each unit, in nats: (batch, units)."""
    return (mean**2 + log_variance.exp() - 1 - log_variance) / 2


def gumbel_softmax_sample(logits: Tensor, temperature: float) -> Tensor:
    """c = softmax((log pi + g) / tau), with Gumbel noise g. Both are (batch, variables, categories)."""
    uniform = uniform_like(logits).clamp_min(1e-20)  # the logarithm of 0 would be infinite
    gumbel = -torch.log(-torch.log(uniform))
    return torch.softmax((logits.log_softmax(-1) + gumbel) / temperature, dim=-1)


def categorical_kl(logits: Tensor) -> Tensor:
    """KL(pi || uniform) of each variable, in nats: (batch, variables, categories) -> (batch, variables)."""
    log_pi = logits.log_softmax(-1)
    return (log_pi.exp() * log_pi).sum(-1) + math.log(logits.shape[-1])


class Code(NamedTuple):
    """A latent vector (batch, size), and the KL terms (batch, variables) and (batch, units) of its parts."""

    values: Tensor
    discrete_kl: Tensor
    continuous_kl: Tensor


@dataclass(frozen=True)
class LatentSpec:
    """`variables` discrete variables of `categories` values each, followed by `continuous` Gaussian units."""

    variables: int = 0
    categories: int = 0
    continuous: int = 0

    @classmethod
    def parse(cls, text: str | int) -> "LatentSpec":
        """Read a latent in the paper's notation: 5, 1x2 or 1x2+5."""
        written = str(text).replace(" ", "").lower()
        match = re.fullmatch(r"(?:([1-9]\d*)x([2-9]|[1-9]\d+)(?:\+(?=.)|$))?([1-9]\d*)?", written)
        if not written or not match:
            raise InputError(
                f"{text!r} is no latent. Write 5 (continuous units), 1x2 (one variable of two categories) or 1x2+5."
            )
        spec = cls(*(int(number or 0) for number in match.groups()))
        if spec.size > MAX_LATENT_SIZE:
            raise InputError(f"The latent {text} has {spec.size:,} numbers; the limit is {MAX_LATENT_SIZE:,}.")
        return spec

    def __str__(self) -> str:
        discrete = [f"{self.variables}x{self.categories}"] if self.variables else []
        continuous = [str(self.continuous)] if self.continuous else []
        return "+".join(discrete + continuous)

    @property
    def size(self) -> int:
        """The length of the latent vector."""
        return self.variables * self.categories + self.continuous

    @property
    def parameter_count(self) -> int:
        """How many numbers the encoder gives: a logit for each category, then the means, then the log-variances."""
        return self.size + self.continuous

    @property
    def unit_names(self) -> list[str]:
        """c1, c2, … for the discrete variables and z1, z2, … for the continuous units."""
        return [f"c{n + 1}" for n in range(self.variables)] + [f"z{n + 1}" for n in range(self.continuous)]

    @property
    def unit_columns(self) -> dict[str, slice]:
        """Where each unit lies in the latent vector."""
        edges = [0, *accumulate([self.categories] * self.variables + [1] * self.continuous)]
        return {name: slice(*span) for name, span in zip(self.unit_names, pairwise(edges), strict=True)}

    @property
    def parts(self) -> dict[str, slice]:
        """What can be masked: the whole discrete part `c`, the whole continuous part `z`, and each continuous unit."""
        edge = self.size - self.continuous
        wholes = {"c": slice(0, edge), "z": slice(edge, self.size)}
        units = {name: columns for name, columns in self.unit_columns.items() if name[0] == "z"}
        return {name: columns for name, columns in wholes.items() if columns.start < columns.stop} | units

    def with_unit(self, codes: Tensor, unit: str, value: float | None) -> Tensor:
        """A copy of (batch, size) codes with one unit set to a value or a category, or masked if `value` is None."""
        changed, columns = codes.clone(), self.unit_columns[unit]
        changed[:, columns] = 0
        if value is not None and unit[0] == "c":
            changed[:, columns.start + int(value)] = 1
        elif value is not None:
            changed[:, columns] = value
        return changed

    def fading_charge(self, code: Code) -> Tensor:
        """For a batch: the continuous units' KL, plus KL(mean sample || uniform) of each discrete variable.

        While this weighs heavily, the one cheap way to pass information is a discrete variable that uses all its
        categories. Without the second part, it would stick to one, which rids the decoder of its noise.
        """
        charge = code.continuous_kl.sum(1).mean()
        if not self.variables:
            return charge
        shares = code.values[:, self.parts["c"]].mean(0).view(self.variables, self.categories)
        return charge + categorical_kl(shares.clamp_min(1e-8).log()).sum()

    def draw(self, parameters: Tensor, temperature: float, noise: bool) -> Code:
        """A code from (batch, parameter_count). Without `noise` it is the argmax and the mean."""
        logits, mean, log_variance = parameters.split([self.size - self.continuous, *[self.continuous] * 2], dim=1)
        z = gaussian_sample(mean, log_variance) if noise else mean
        if not self.variables:
            return Code(z, logits, gaussian_kl(mean, log_variance))
        logits = logits.unflatten(1, (self.variables, self.categories))
        if noise:
            c = gumbel_softmax_sample(logits, temperature)
        else:
            c = nn.functional.one_hot(logits.argmax(-1), self.categories).to(z.dtype)
        return Code(torch.cat([c.flatten(1), z], dim=1), categorical_kl(logits), gaussian_kl(mean, log_variance))
