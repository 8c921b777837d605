"""Train several seeds of one encoder-decoder at once. Each keeps its own batches, noise, optimiser and checkpoint.

On a CPU the seeds take a core each, and never wait for one another. A GPU would spend a step on launching small
kernels, so there the seeds are stacked into one network of several groups, and share the launches.
"""

import threading
from collections import deque
from collections.abc import Sequence
from concurrent.futures import FIRST_EXCEPTION, wait
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from tqdm import tqdm

from blmlib.blm.solvers.batches import Batch, EmbeddedProblems
from blmlib.blm.solvers.latents import Code
from blmlib.blm.solvers.solving import Loss, check_dev, loss_of
from blmlib.blm.solvers.systems import Prediction
from blmlib.models.devices import repeatable
from blmlib.models.randomness import drawing_from, stream
from blmlib.models.threads import dividing_the_cores
from blmlib.models.training import Fit, Schedule, Training
from blmlib.progress import progress_bar


class Seed(NamedTuple):
    """One of the solvers. They differ only in their seeds."""

    solver: nn.Module
    schedule: Schedule
    checkpoint: Path | None = None


def train_together(seeds: Sequence[Seed], objective: Loss, train: EmbeddedProblems, dev: EmbeddedProblems) -> list[Fit]:
    """`train_solver` for each seed, up to rounding. Each checkpoint is left with its finished training."""
    trainings = [
        Training(solver, check_dev(solver, objective, dev), schedule, file) for solver, schedule, file in seeds
    ]
    schedule, device = seeds[0].schedule, train.table.device
    title, done = f"{schedule.title} {len(seeds)} seeds", sum(each.epoch - 1 for each in trainings)
    with progress_bar(title, len(seeds) * schedule.epochs, " epochs", bool(schedule.title), initial=done) as bar:
        for each in trainings:
            if not each.is_over:
                each.state.together = len(seeds)
        if device.type == "cpu":
            _side_by_side(trainings, objective, train, bar)
        with repeatable(device):
            while left := [each for each in trainings if not each.is_over]:
                _epoch(left, objective, train)
                bar.update(len(left))
    return [each.finish(keep=True) for each in trainings]


def stacked_terms(solvers: Sequence[Any], objective: Loss, batch: Batch) -> dict[str, Tensor]:
    """Each solver's loss terms as (seeds,), on its own equal share of the batch."""
    count, systems = len(solvers), [solver.system for solver in solvers]
    first = systems[0]

    def joined(layer: str) -> tuple[Tensor, Tensor]:
        layers = [getattr(system, layer) for system in systems]
        return torch.cat([each.weight for each in layers]), torch.cat([each.bias for each in layers])

    def linear(layer: str, inputs: Tensor) -> Tensor:
        weight, bias = joined(layer)
        return torch.baddbmm(bias.view(count, 1, -1), inputs, weight.unflatten(0, (count, -1)).mT)

    contexts = [solver.seen(share) for solver, share in zip(solvers, batch.context.chunk(count), strict=True)]
    arrays = torch.stack(contexts, 1).unflatten(-1, first.shape)  # (problems, seeds, rows, height, width)
    maps = functional.conv3d(arrays, *joined("convolution"), groups=count).relu()
    parameters = linear("to_latent", maps.view(len(maps), count, -1).transpose(0, 1))
    code = first.latent.draw(parameters.flatten(0, 1), first.temperature, noise=True)
    code = Code(*(part.unflatten(0, (count, -1)) for part in code))

    maps = linear("from_latent", code.values).relu().transpose(0, 1).reshape(len(maps), -1, *first.map_shape[1:])
    weight, bias = joined("deconvolution")
    vectors = functional.conv_transpose2d(maps, weight[:, :, 0], bias, groups=count).flatten(2).transpose(0, 1)

    candidates = [solver.view(share) for solver, share in zip(solvers, batch.candidates.chunk(count), strict=True)]
    shares = Batch(*(part.unflatten(0, (count, -1)) for part in batch))
    return torch.vmap(objective.terms)(Prediction(vectors, code), torch.stack(candidates), shares)


def _epoch(
    trainings: Sequence[Training], objective: Loss, train: EmbeddedProblems, stop: threading.Event | None = None
) -> None:
    streams = [stream(each.schedule.seed, "epoch", each.epoch) for each in trainings]
    orders = torch.stack([torch.randperm(len(train), generator=each) for each in streams])
    solvers = [each.model for each in trainings]
    for each in trainings:
        each.begin_epoch(len(train))
    for items in orders.split(trainings[0].schedule.batch_size, dim=1):
        if stop and stop.is_set():
            return
        with drawing_from(streams):
            if len(solvers) == 1:
                terms = {name: term[None] for name, term in loss_of(solvers[0], objective, train[items[0]]).items()}
            else:
                terms = stacked_terms(solvers, objective, train[items.flatten()])
        for solver in solvers:
            solver.zero_grad()
        shares = {each: {name: term[number] for name, term in terms.items()} for number, each in enumerate(trainings)}
        torch.stack([each.minimised(share) for each, share in shares.items()]).sum().backward()
        for each, share in shares.items():
            each.step(share, items.shape[1])
    for each, own in zip(trainings, streams, strict=True):
        with drawing_from([own]):
            each.end_epoch(shared_by=len(trainings))


def _side_by_side(trainings: Sequence[Training], objective: Loss, train: EmbeddedProblems, bar: tqdm) -> None:
    """Threads take an epoch of whichever seed has waited longest, so that all are busy until the end."""
    waiting, stop = deque(trainings), threading.Event()

    def work() -> None:
        while not stop.is_set():
            try:
                training = waiting.popleft()
            except IndexError:
                return
            if not training.is_over:
                _epoch([training], objective, train, stop)
                waiting.append(training)
                bar.update()

    with dividing_the_cores(len(trainings)) as (pool, workers):
        try:
            working = [pool.submit(work) for _ in range(workers)]
            wait(working, return_when=FIRST_EXCEPTION)
        finally:
            stop.set()
    for each in working:
        each.result()
