"""Test problems with their words, their rows or their positions disturbed, and how far the latent then moves."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from random import Random

import numpy as np
from torch import Tensor

from blmlib.blm.problems import Problem
from blmlib.blm.solvers.latents import LatentSpec
from blmlib.data.permute import deranged, segment
from blmlib.errors import InputError
from blmlib.models.embedding import EmbeddingSpec
from blmlib.models.positions import Shift

OF_THE_TEXT = ("spacing", "words", "context-words", "rows")
OTHER_PROBLEM = "another problem"  # the yardstick for a latent's movement


@dataclass(frozen=True)
class Disturbance:
    """A way to disturb test problems. Its `name` is one of `OF_THE_TEXT`, `shift-K` or `pinned-shift-K`."""

    name: str

    @classmethod
    def parse(cls, listed: str | None) -> list["Disturbance"]:
        """Read a comma-separated list. Shuffling words also respaces them, so `spacing` is added as a control."""
        names = [name.strip().lower() for name in listed.split(",")] if listed else []
        for name in names:
            if name not in OF_THE_TEXT and not re.fullmatch(r"(pinned-)?shift-[1-9]\d*", name):
                raise InputError(f"{name!r} is none of {', '.join(OF_THE_TEXT)}, shift-100 and pinned-shift-100")
        if any("words" in name for name in names):
            names.insert(0, "spacing")
        return [cls(name) for name in dict.fromkeys(names)]

    def embedding(self, spec: EmbeddingSpec) -> EmbeddingSpec:
        """The specification under which the disturbed problems are embedded."""
        if self.name in OF_THE_TEXT:
            return spec
        by = int(self.name.rpartition("-")[2])
        return replace(spec, shift=Shift.of(spec.encoder, by, self.name.startswith("pinned")))

    def problems(self, problems: Sequence[Problem], seed: int) -> list[Problem]:
        """The disturbed problems. A sentence is always shuffled the same way, or only respaced if it cannot be."""

        @cache
        def reworded(text: str) -> str:
            sentence = segment(text, "xx")
            orders = [] if self.name == "spacing" else sentence.permutations(1, seed)
            return (orders[0] if orders else sentence.spaced()).text

        def disturbed(problem: Problem) -> Problem:
            if self.name == "rows":
                order = other_order(len(problem.context), seed, *problem.context)
                return replace(problem, context=tuple(problem.context[row] for row in order))
            answers = problem.answers if self.name == "context-words" else tuple(map(reworded, problem.answers))
            return replace(problem, context=tuple(map(reworded, problem.context)), answers=answers)

        return [disturbed(problem) if self.name in OF_THE_TEXT else problem for problem in problems]


def other_order(count: int, *stream: int | str) -> list[int]:
    """The numbers below `count` with none in its place, if there are two or more."""
    numbers = [str(number) for number in range(count)]
    return [int(number) for number in (deranged(numbers, Random(repr(stream))) if count > 1 else numbers)]


def movements(latent: LatentSpec, before: Tensor, after: Tensor) -> dict[str, np.ndarray]:
    """From two (problems, size) codes, (problems,) values for each of the latent's parts.

    For `c` it is the share of discrete variables that change, and for `z` and each of its units a distance.
    """
    moved = {}
    for part, columns in latent.parts.items():
        step = (after - before)[:, columns]
        distance = step.abs().sum(1) / (2 * latent.variables) if part == "c" else step.norm(dim=1)
        moved[f"moved_{part}"] = distance.numpy().astype(np.float16)
    return moved
