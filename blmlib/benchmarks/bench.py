"""Benchmarks as ratios: the contenders take turns in one process, so that a busy machine slows them alike."""

import copy
import importlib.util
import os
import platform
import random
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import torch

from blmlib.blm.generate.generation import Generator
from blmlib.blm.problems import Problem, distinct_sentences
from blmlib.blm.sets.datasets import read_problems
from blmlib.blm.solvers.batches import EmbeddedProblems
from blmlib.blm.solvers.latents import LatentSpec
from blmlib.blm.solvers.recipes import RECIPES
from blmlib.blm.solvers.solving import Objective, loss_of, train_solver
from blmlib.blm.solvers.systems import ArrayLayout, EncoderDecoder, Solver
from blmlib.experiments.runs import library_versions
from blmlib.models import encoders
from blmlib.models.embedding import embed
from blmlib.models.training import Schedule, make_optimiser, seeded
from blmlib.progress import announce

FORMAT = 1
BATCH = 100
EPOCH_SIZES = (2400, 9600, 19200, 38400)
_OBJECTIVE = Objective(RECIPES["matched"], RECIPES["matched"].weight_for(LatentSpec.parse("1x2+5")))

Timings = dict[str, list[float]]  # seconds, a value for each round


def run_benchmarks(
    data: str | None = None, full: bool = False, encoder: str = encoders.DEFAULT_ENCODER
) -> dict[str, Any]:
    """Measure embedding and training on `data`, or on every type I problem of two generated seeds."""
    generator = Generator("agreement")
    seeds = generator.language.seeds[:2]
    problems = read_problems(data) if data else generator.generate("I", generator.capacity(seeds), seeds=seeds)
    with seeded("bench"):
        announce("Timing the embedding")
        embedding, table = _time_embedding(problems, encoder, rounds=3 if full else 1, sampled=300 if full else 40)
        announce("Timing the training step")
        row_of = {text: row for row, text in enumerate(distinct_sentences(problems))}
        embedded = EmbeddedProblems(problems, table, row_of)
        record = {
            "format": FORMAT,
            "machine": machine(),
            "versions": library_versions(),
            "data": Path(data).name if data and Path(data).exists() else data or "two seeds of agreement/I",
            "encoder": encoders.find_encoder(encoder).name,
            "problems": len(problems),
            "slots": sum(len(problem.sentences) for problem in problems),
            "sentences": len(table),
            "embedding": embedding,
            **_time_training(embedded, rounds=40 if full else 5),
        }
        if full:
            announce("Timing an epoch at several sizes")
            record["epoch"] = _time_epochs(table.shape[1])
    return record


def ratio(timings: Timings, slow: str, quick: str) -> tuple[float, float, float]:
    """The median of the rounds' ratios, and the least and the greatest."""
    ratios = [a / b for a, b in zip(timings[slow], timings[quick], strict=True)]
    return statistics.median(ratios), min(ratios), max(ratios)


def describe(record: Mapping[str, Any]) -> str:
    """The ratios of a benchmark record, a line each."""
    used = record["machine"]
    lines = [f"{used['processor']}, {used['threads']} threads; {record['encoder']} on {record['data']}"]
    pairs = [("Training step", record["step"], "plain", "fast")]
    rivals = [name for name in record["embedding"] if name not in ("cold", "warm")]
    pairs += [("Embedding", record["embedding"], name, "cold") for name in rivals]
    for title, timings, slow, quick in pairs:
        middle, least, most = ratio(timings, slow, quick)
        lines.append(f"{f'{title}, against {slow}:':48}{middle:6.2f}x  ({least:.2f} to {most:.2f})")
    lines.append(f"{'Embedding from a warm cache:':48}{statistics.median(record['embedding']['warm']):6.2f} s")
    return "\n".join(lines)


def in_turn(contenders: Mapping[str, Callable[[], object]], rounds: int, repeats: int = 1) -> Timings:
    """The seconds that each contender's work takes, in each round."""
    timings: Timings = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, work in contenders.items():
            started = time.perf_counter()
            for _ in range(repeats):
                work()
            timings[name].append((time.perf_counter() - started) / repeats)
    return timings


@contextmanager
def environment(**values: str) -> Iterator[None]:
    """Set environment variables inside a `with` block, and restore them afterwards."""
    before = {name: os.environ.get(name) for name in values}
    os.environ.update(values)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                del os.environ[name]
            else:
                os.environ[name] = value


def _time_embedding(problems: list[Problem], name: str, rounds: int, sampled: int) -> tuple[Timings, torch.Tensor]:
    """Time each way to embed. Loading the model is timed too, except for the sample of one call per sentence."""
    slots = [sentence for problem in problems for sentence in problem.sentences]
    distinct, sample = distinct_sentences(problems), random.Random(0).sample(slots, min(sampled, len(slots)))
    encoder = encoders.find_encoder(name)
    tokenizer, model = encoders.load_tokenizer(encoder), encoders.load_model(encoder)

    def one_call_each(sentences: list[str]) -> None:
        for sentence in sentences:
            model(**tokenizer(sentence, return_tensors="pt"))

    ours = partial(embed, slots, name, device="cpu")
    contenders: dict[str, Callable[[], object]] = {"cold": ours, "warm": ours}
    contenders["one call a slot"] = partial(one_call_each, sample)
    one_call_each(sample[:3])
    if importlib.util.find_spec("sentence_transformers"):
        from sentence_transformers import SentenceTransformer

        contenders["sentence-transformers"] = lambda: SentenceTransformer(name, device="cpu").encode(distinct)
    timings: Timings = {key: [] for key in contenders}
    for _ in range(rounds):
        with tempfile.TemporaryDirectory() as cache, environment(BLMLIB_CACHE=cache, BLMLIB_QUIET="1"):
            for key, [seconds] in in_turn(contenders, rounds=1).items():
                timings[key].append(seconds * (len(slots) / len(sample) if key == "one call a slot" else 1))
            table = embed(distinct, name)
    return timings, table


def _new_solver(rows: int, width: int) -> Solver:
    return Solver(EncoderDecoder(rows, ArrayLayout.for_width(width), LatentSpec.parse("1x2+5")))


def _time_training(problems: EmbeddedProblems, rounds: int) -> dict[str, Any]:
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


def _forward_and_backward(part: Callable[[torch.Tensor], torch.Tensor], inputs: torch.Tensor) -> None:
    part(inputs).square().mean().backward()


def _time_epochs(width: int) -> Timings:
    """Seconds for an epoch over generated type III problems. Random vectors cost the same as real ones."""
    problems = read_problems(f"agreement/III:{max(EPOCH_SIZES)}")
    row_of = {sentence: row for row, sentence in enumerate(distinct_sentences(problems))}
    table = torch.randn(len(row_of), width)
    dev, solver = EmbeddedProblems(problems[:BATCH], table, row_of), _new_solver(len(problems[0].context), width)
    sizes = {str(count): EmbeddedProblems(problems[:count], table, row_of) for count in EPOCH_SIZES}
    with environment(BLMLIB_QUIET="1"):
        epochs = {
            name: partial(train_solver, solver, _OBJECTIVE, train, dev, Schedule(1)) for name, train in sizes.items()
        }
        return in_turn(epochs, rounds=3)


def machine() -> dict[str, Any]:
    """The processor, its instruction set, the number of threads and the operating system."""
    processor, info = platform.processor() or platform.machine(), Path("/proc/cpuinfo")
    if info.is_file():
        named = [line for line in info.read_text().splitlines() if line.startswith("model name")]
        processor = named[0].partition(":")[2].strip() if named else processor
    return {
        "processor": processor,
        "instructions": torch.backends.cpu.get_cpu_capability(),
        "threads": torch.get_num_threads(),
        "system": platform.system(),
    }
