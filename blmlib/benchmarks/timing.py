"""What every benchmark uses: contenders that take turns, so that a busy machine slows them alike, and their ratios."""

import os
import platform
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch

from blmlib.experiments.runs import library_versions
from blmlib.models.devices import has_bfloat16

FORMAT = 2  # a record of format 1 lacks some entries, and has no other difference

Timings = dict[str, list[float]]  # seconds, a value for each round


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


def ratio(timings: Timings, slow: str, quick: str) -> tuple[float, float, float]:
    """The median of the rounds' ratios, and the least and the greatest."""
    ratios = [a / b for a, b in zip(timings[slow], timings[quick], strict=True)]
    return statistics.median(ratios), min(ratios), max(ratios)


def ratio_line(title: str, timings: Timings, slow: str, quick: str) -> str:
    """A ratio as the command prints it."""
    middle, least, most = ratio(timings, slow, quick)
    return f"{f'{title}:':56}{middle:6.2f}x  ({least:.2f} to {most:.2f})"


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


@contextmanager
def empty_cache() -> Iterator[None]:
    """Work with a cache of its own, and without progress bars."""
    with tempfile.TemporaryDirectory() as cache, environment(BLMLIB_CACHE=cache, BLMLIB_QUIET="1"):
        yield


def heading() -> dict[str, Any]:
    """What every benchmark's record begins with."""
    return {"format": FORMAT, "machine": machine(), "versions": library_versions()}


def machine() -> dict[str, Any]:
    """The processor, its instruction set, the number of threads and the operating system."""
    from llvmlite.binding import get_host_cpu_name

    processor, info = platform.processor() or platform.machine(), Path("/proc/cpuinfo")
    if info.is_file():
        named = [line for line in info.read_text().splitlines() if line.startswith("model name")]
        processor = named[0].partition(":")[2].strip() if named else processor
    return {
        "processor": processor,
        "generation": get_host_cpu_name(),  # a cloud machine's own name often hides it
        "instructions": torch.backends.cpu.get_cpu_capability(),
        "bfloat16": has_bfloat16(torch.device("cpu")),
        "threads": torch.get_num_threads(),
        "system": platform.system(),
    }
