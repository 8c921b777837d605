"""A GPU beside the CPU: are its results the same, do they repeat, and how much quicker is it? Nothing is downloaded."""

import tempfile
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from blmlib.benchmarks import local_models
from blmlib.benchmarks.bench_memory import measure_memory
from blmlib.benchmarks.bench_training import Runs
from blmlib.benchmarks.timing import empty_cache, heading, in_turn, ratio_line
from blmlib.errors import InputError
from blmlib.models.devices import has_bfloat16, pick_device
from blmlib.models.embedding import embed
from blmlib.models.scoring import score_sentences
from blmlib.models.training import Fit
from blmlib.progress import announce

MASKED_SIZES: dict[str, int] = {}  # where they are not the usual ones
CAUSAL_SIZES: dict[str, int] = {}
EMBEDDED, SCORED, WIDTH, EPOCHS, ROUNDS = 512, 32, 768, 3, 3
# The largest difference from the CPU's float32 that passes, as a share of the largest value.
TOLERANCES = {"float32": 1e-3, "bfloat16": 0.1, "training": 0.02}

Work = Callable[[], np.ndarray]


def run_device_benchmark(device: str) -> dict[str, Any]:
    """Embed, score and train on both. Models have real shapes and random weights, and loading them is timed too."""
    if (target := pick_device(device)).type == "cpu":
        raise InputError("There is no GPU here to compare with the CPU. Leave --device out to measure the CPU.")
    precisions = ["float32", "bfloat16"] if has_bfloat16(target) else ["float32"]
    sentences, tasks = local_models.random_sentences(EMBEDDED), {}
    with tempfile.TemporaryDirectory() as folder:
        masked = local_models.masked_model(Path(folder, "masked"), **MASKED_SIZES)
        causal = local_models.causal_model(Path(folder, "causal"), **CAUSAL_SIZES)
        calls: dict[str, Any] = {
            "embedding": partial(embed, sentences, masked, pooling="mean"),
            "masked scoring": partial(score_sentences, sentences[:SCORED], masked),
            "causal scoring": partial(score_sentences, sentences[: 4 * SCORED], causal),
        }
        for task, call in calls.items():
            announce(f"Comparing {task}")
            forms = {precision: partial(_anew, call, device=device, precision=precision) for precision in precisions}
            tasks[task] = _compared(partial(_anew, call, device="cpu"), forms, TOLERANCES)
    announce("Comparing the training of five seeds")
    here, there = (Runs(WIDTH, EPOCHS, each) for each in (torch.device("cpu"), target))
    ways: dict[str, Work] = {"in turn": lambda: _losses(there.in_turn()), "together": lambda: _losses(there.together())}
    tasks["training"] = _compared(lambda: _losses(here.together()), ways, dict.fromkeys(ways, TOLERANCES["training"]))
    name = torch.cuda.get_device_name(target) if target.type == "cuda" else target.type
    return heading() | {"device": name, "tasks": tasks, "memory": measure_memory(device)}


def faults_in(record: Mapping[str, Any]) -> list[str]:
    """Each result that is too far from the CPU's, or that did not repeat."""
    forms = [
        (f"{task}, {form}", found) for task, each in record["tasks"].items() for form, found in each["forms"].items()
    ]
    far = [f"{name} is too far from the CPU's result" for name, found in forms if not found["agrees"]]
    return far + [f"{name} does not repeat" for name, found in forms if not found["repeats"]]


def describe_device(record: Mapping[str, Any]) -> str:
    """The ratios and the differences of a record, a line each."""
    lines = [f"{record['device']}, against {record['machine']['threads']} threads of {record['machine']['processor']}"]
    for task, each in record["tasks"].items():
        for form, found in each["forms"].items():
            line = ratio_line(f"{task}, {form}", each["timings"], "cpu", form)
            lines.append(f"{line}  differs by {found['difference']:.0e}")
    lines.append(f"{'Memory of scoring, above the weights:':56}{record['memory']['above'] / 1e9:6.2f} GB")
    return "\n".join([*lines, *(f"FAILED: {fault}" for fault in faults_in(record))])


def _compared(on_cpu: Work, forms: Mapping[str, Work], tolerances: Mapping[str, float]) -> dict[str, Any]:
    """Every result ends on the CPU, so the clock never stops before the GPU does."""
    works = {"cpu": on_cpu, **forms}
    results = {name: [work()] for name, work in works.items()}  # which also warms up

    def keep_result(name: str) -> None:
        results[name].append(works[name]())

    timings, found = in_turn({name: partial(keep_result, name) for name in works}, ROUNDS), {}
    for name in forms:
        (first, *later), exact = results[name], results["cpu"][0]
        difference = float(np.abs(first - exact).max() / np.abs(exact).max())
        repeats = all(np.array_equal(first, each) for each in later)
        found[name] = {"difference": difference, "agrees": difference <= tolerances[name], "repeats": repeats}
    return {"timings": timings, "forms": found}


def _anew(call: Callable[..., Any], **options: str) -> np.ndarray:
    with empty_cache():
        return np.array(call(**options).tolist())


def _losses(fits: list[Fit]) -> np.ndarray:
    return np.array([[row["loss"] for row in fit.history] for fit in fits])
