"""The benchmark of the CPU: embedding and training, and in full also sweeps, scoring and memory."""

import importlib.util
import random
import statistics
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import torch

from blmlib.benchmarks import bench_scoring, bench_training
from blmlib.benchmarks.bench_memory import measure_memory
from blmlib.benchmarks.bench_sweep import time_sweep
from blmlib.benchmarks.bench_training import BATCH as BATCH
from blmlib.benchmarks.timing import FORMAT as FORMAT
from blmlib.benchmarks.timing import Timings as Timings
from blmlib.benchmarks.timing import empty_cache, heading, ratio_line
from blmlib.benchmarks.timing import environment as environment
from blmlib.benchmarks.timing import in_turn as in_turn
from blmlib.benchmarks.timing import machine as machine
from blmlib.benchmarks.timing import ratio as ratio
from blmlib.blm.generate.generation import Generator
from blmlib.blm.problems import Problem, distinct_sentences
from blmlib.blm.sets.datasets import read_problems
from blmlib.blm.solvers.batches import EmbeddedProblems
from blmlib.models import encoders
from blmlib.models.devices import has_bfloat16
from blmlib.models.embedding import embed
from blmlib.models.training import seeded
from blmlib.progress import announce

EPOCH_SIZES = (2400, 9600, 19200, 38400)
ROUNDS, EPOCHS = 3, 15  # of the full benchmark
_OURS = ("cold", "warm", "bfloat16")


def run_benchmarks(
    data: str | None = None, full: bool = False, encoder: str = encoders.DEFAULT_ENCODER
) -> dict[str, Any]:
    """Measure embedding and training on `data`, or on every type I problem of two generated seeds."""
    generator = Generator("agreement")
    seeds = generator.language.seeds[:2]
    problems = read_problems(data) if data else generator.generate("I", generator.capacity(seeds), seeds=seeds)
    rounds = ROUNDS if full else 1
    with seeded("bench"):
        announce("Timing the embedding")
        embedding, table = _time_embedding(problems, encoder, rounds, sampled=100 if full else 40)
        announce("Timing the training")
        row_of = {text: row for row, text in enumerate(distinct_sentences(problems))}
        record = heading() | {
            "data": Path(data).name if data and Path(data).exists() else data or "two seeds of agreement/I",
            "encoder": encoders.find_encoder(encoder).name,
            "problems": len(problems),
            "slots": sum(len(problem.sentences) for problem in problems),
            "sentences": len(table),
            "embedding": embedding,
            "training": bench_training.time_runs(table.shape[1], EPOCHS if full else 2, rounds),
            **bench_training.time_steps(EmbeddedProblems(problems, table, row_of), rounds=5 * rounds),
        }
        if full:
            announce("Timing an epoch at several sizes")
            record["epoch"] = bench_training.time_epochs(table.shape[1], EPOCH_SIZES)
            announce("Timing a sweep")
            record["sweep"] = time_sweep(rounds)
            announce("Measuring the memory of scoring")
            record["memory"] = measure_memory()
    if full and importlib.util.find_spec("minicons"):
        record["masked"] = bench_scoring.run_scoring_benchmark(bench_scoring.DATA, [bench_scoring.MASKED])
    return record


def describe(record: Mapping[str, Any]) -> str:
    """The ratios of a benchmark record, a line each."""
    used, embedding = record["machine"], record["embedding"]
    lines = [f"{used['processor']}, {used['threads']} threads; {record['encoder']} on {record['data']}"]
    lines.append(ratio_line("Training step, against plain", record["step"], "plain", "fast"))
    if training := record.get("training"):
        lines.append(ratio_line("One run, against plain", training["run"], "plain", "fast"))
        lines.append(ratio_line("Five seeds, against five plain runs", training["cell"], "plain", "together"))
    for rival in (name for name in embedding if name not in _OURS):
        lines.append(ratio_line(f"Embedding, against {rival}", embedding, rival, "cold"))
        if "bfloat16" in embedding:
            lines.append(ratio_line(f"Embedding in bfloat16, against {rival}", embedding, rival, "bfloat16"))
    lines.append(f"{'Embedding from a warm cache:':56}{statistics.median(embedding['warm']):6.2f} s")
    if "sweep" in record:
        lines.append(
            ratio_line("Time of a sweep, over that of one process", record["sweep"]["timings"], "sweep", "one process")
        )
        lines.append(f"{'Memory of scoring, above the weights:':56}{record['memory']['above'] / 1e9:6.2f} GB")
    return "\n".join(
        lines + (bench_scoring.describe_scoring(record["masked"]).splitlines()[1:] if "masked" in record else [])
    )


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
    if has_bfloat16(torch.device("cpu")):
        contenders["bfloat16"] = partial(ours, precision="bfloat16")
    contenders["one call a slot"] = partial(one_call_each, sample)
    one_call_each(sample[:3])
    if importlib.util.find_spec("sentence_transformers"):
        from sentence_transformers import SentenceTransformer

        contenders["sentence-transformers"] = lambda: SentenceTransformer(name, device="cpu").encode(distinct)
    timings: Timings = {key: [] for key in contenders}
    for _ in range(rounds):
        with empty_cache():
            for key, [seconds] in in_turn(contenders, rounds=1).items():
                timings[key].append(seconds * (len(slots) / len(sample) if key == "one call a slot" else 1))
            table = embed(distinct, name, device="cpu")
    return timings, table
