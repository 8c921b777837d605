"""How much memory scoring takes beyond the weights, when the vocabulary is large."""

import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import psutil
import torch

from blmlib.benchmarks import local_models
from blmlib.benchmarks.timing import empty_cache
from blmlib.models.devices import pick_device
from blmlib.models.encoders import find_encoder
from blmlib.models.scoring import score_sentences
from blmlib.runner.apart import call_apart

SIZES: dict[str, int] = {}  # of the model, where they are not the usual ones
SENTENCES, LONG_TEXT = 200, 2000  # the long text's logits alone would take 1.2 GB, and their softmax as much again


def measure_memory(device: str = "cpu") -> dict[str, Any]:
    """In bytes, for a causal model in a new process: its `weights`, and the peak `above` them."""
    texts = [*local_models.random_sentences(SENTENCES), *local_models.random_sentences(1, LONG_TEXT, LONG_TEXT)]
    with tempfile.TemporaryDirectory() as folder, empty_cache():
        model = local_models.causal_model(Path(folder, "large"), **SIZES)
        small = local_models.causal_model(Path(folder, "small"), 64, 1, 2000)
        weights = sum(file.stat().st_size for file in model.glob("*.safetensors"))
        above = call_apart(_peak_of_scoring, texts, model, small, device) - weights
        vocabulary = find_encoder(model).config["vocab_size"]
    return {
        "vocabulary": vocabulary,
        "sentences": SENTENCES,
        "long_text": LONG_TEXT,
        "weights": weights,
        "above": above,
    }


def _peak_of_scoring(texts: list[str], model: Path, small: Path, device: str) -> int:
    score_sentences(texts[:1], small, device=device)  # so that the libraries' own memory is taken before
    if (target := pick_device(device)).type != "cuda":
        return _peak_of(lambda: score_sentences(texts, model, device=device))
    torch.cuda.reset_peak_memory_stats(target)
    score_sentences(texts, model, device=device)
    return torch.cuda.max_memory_allocated(target)


def _peak_of(work: Callable[[], object]) -> int:
    """The most main memory that the work adds. Pages of files are left out, since the system can take those back."""

    def in_use() -> int:
        memory = psutil.Process().memory_info()
        return memory.rss - getattr(memory, "shared", 0)

    def watch() -> None:
        while not done.wait(0.002):
            seen.append(in_use())

    seen, done = [in_use()], threading.Event()
    (watcher := threading.Thread(target=watch)).start()
    try:
        work()
    finally:
        done.set()
        watcher.join()
    return max(seen) - seen[0]
