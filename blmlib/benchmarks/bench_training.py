"""The encoder-decoder's training beside plain PyTorch: a step, a run, a cell of seeds, and large data sets."""

import copy
from collections.abc import Callable
from functools import partial
from typing import Any

import torch

from blmlib.benchmarks.timing import Timings, in_turn
from blmlib.blm.problems import Problem, distinct_sentences
from blmlib.blm.sets.datasets import read_problems
from blmlib.blm.solvers.batches import EmbeddedProblems
from blmlib.blm.solvers.latents import LatentSpec
from blmlib.blm.solvers.recipes import RECIPES
from blmlib.blm.solvers.solving import Objective, loss_of, train_solver
from blmlib.blm.solvers.systems import ArrayLayout, EncoderDecoder, Solver
from blmlib.blm.solvers.together import Seed, train_together
from blmlib.models.training import Fit, Schedule, make_optimiser, seeded

BATCH, SEEDS = 100, 5
RUN_SIZES = 553, 138  # the training and development problems of the train notebook's default run
_OBJECTIVE = Objective(RECIPES["matched"], RECIPES["matched"].weight_for(LatentSpec.parse("1x2+5")))


class Runs:
    """Runs of the default size on random vectors, which cost what real ones do. Each checks every epoch, as ever."""

    def __init__(self, width: int, epochs: int, device: torch.device) -> None:
        problems = read_problems(f"agreement/I:{sum(RUN_SIZES)}")
        parts = problems[: RUN_SIZES[0]], problems[RUN_SIZES[0] :]
        self.train, self.dev = _on_random_vectors(parts, width, device)
        self.width, self.epochs, self.device = width, epochs, device

    def one(self, seed: int = 0, fast: bool = True) -> Fit:
        """One run. Unless it is `fast`, the model is the plain one, with `Conv3d`."""
        solver, schedule, _ = self._seed(seed, fast)
        return train_solver(solver, _OBJECTIVE, self.train, self.dev, schedule)

    def in_turn(self, fast: bool = True) -> list[Fit]:
        """`SEEDS` runs, one after another."""
        return [self.one(seed, fast) for seed in range(SEEDS)]

    def together(self) -> list[Fit]:
        """The same seeds at once."""
        return train_together([self._seed(seed) for seed in range(SEEDS)], _OBJECTIVE, self.train, self.dev)

    def _seed(self, seed: int, fast: bool = True) -> Seed:
        with seeded(seed, "weights"):
            solver = _new_solver(self.train.context.shape[1], self.width, fast).to(self.device)
        return Seed(solver, Schedule(self.epochs, seed, title=""))


def time_runs(width: int, epochs: int, rounds: int) -> dict[str, Any]:
    """Time one run and a cell of seeds on the CPU, each in the plain and the fast form."""
    runs = Runs(width, 1, torch.device("cpu"))
    one: dict[str, Any] = {"plain": partial(runs.one, fast=False), "fast": runs.one}
    cell: dict[str, Any] = {"plain": partial(runs.in_turn, fast=False), "together": runs.together}
    in_turn({**one, "together": runs.together}, rounds=1)  # to warm up
    runs.epochs = epochs
    return {"epochs": epochs, "width": width, "run": in_turn(one, rounds), "cell": in_turn(cell, rounds)}


def time_steps(problems: EmbeddedProblems, rounds: int) -> dict[str, Any]:
    """Time a training step of the plain and the fast solver from the same weights, and its three largest parts."""
    fast = _new_solver(*problems[torch.arange(1)].context.shape[1:])
    plain = copy.deepcopy(fast)
    plain.system.fast = False  # type: ignore[assignment]
    forms = {"plain": (plain, torch.optim.Adam(plain.parameters())), "fast": (fast, make_optimiser(fast, 0.001))}

    def step(solver: Solver, optimiser: torch.optim.Optimizer) -> None:
        loss = loss_of(solver, _OBJECTIVE, problems[torch.randint(len(problems), (BATCH,))])["loss"]
        loss.item()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()

    steps = {name: partial(step, *form) for name, form in forms.items()}
    in_turn(steps, rounds=3)
    timings = in_turn(steps, rounds, repeats=10)

    context = problems[torch.randint(len(problems), (BATCH,))].context
    parts: dict[str, Timings] = {}
    for name, (solver, optimiser) in forms.items():
        system: Any = solver.system
        arrays, code = context.unflatten(-1, system.shape), torch.randn(BATCH, system.latent.size, requires_grad=True)
        pieces: dict[str, Callable[[], object]] = {
            "encoder": partial(_forward_and_backward, system.encode, arrays),
            "decoder": partial(_forward_and_backward, system.decode, code),
            "Adam": optimiser.step,
        }
        parts[name] = in_turn(pieces, rounds)
    return {"step": timings, "parts": parts}


def time_epochs(width: int, sizes: tuple[int, ...]) -> Timings:
    """Seconds for an epoch over that many generated type III problems."""
    problems = read_problems(f"agreement/III:{max(sizes)}")
    dev, *sets = _on_random_vectors([problems[:count] for count in (BATCH, *sizes)], width, torch.device("cpu"))
    epoch = partial(train_solver, _new_solver(len(problems[0].context), width), _OBJECTIVE)
    return in_turn({str(len(each)): partial(epoch, each, dev, Schedule(1, title="")) for each in sets}, rounds=3)


def _on_random_vectors(parts: Any, width: int, device: torch.device) -> list[EmbeddedProblems]:
    problems: list[Problem] = [problem for part in parts for problem in part]
    row_of = {sentence: row for row, sentence in enumerate(distinct_sentences(problems))}
    with seeded("vectors"):
        table = torch.randn(len(row_of), width).to(device)
    return [EmbeddedProblems(part, table, row_of) for part in parts]


def _new_solver(rows: int, width: int, fast: bool = True) -> Solver:
    return Solver(EncoderDecoder(rows, ArrayLayout.for_width(width), LatentSpec.parse("1x2+5"), fast=fast))


def _forward_and_backward(part: Callable[[torch.Tensor], torch.Tensor], inputs: torch.Tensor) -> None:
    part(inputs).square().mean().backward()
