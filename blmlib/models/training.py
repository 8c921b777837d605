"""The one training loop: seeded, resumable, and left at the weights that did best on development data."""

import json
import math
import time
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file
from torch import Tensor, nn

from blmlib.data.storage import checksum, digest, whole_or_nothing
from blmlib.errors import BlmlibError
from blmlib.progress import progress_bar

CHECKPOINT_FORMAT = 1
CHECKPOINT_EVERY_SECONDS = 5.0

# Item indices (batch,) -> named batch means. "loss" is minimised, and the rest go to the history.
BatchLoss = Callable[[Tensor], dict[str, Tensor]]
# Named results on development data, with "dev_score" (higher is better) and "dev_loss" among them.
DevCheck = Callable[[], dict[str, float]]


class TrainingDiverged(BlmlibError, FloatingPointError):
    """The loss is no longer a finite number."""


@dataclass(frozen=True)
class Schedule:
    """How to train. `patience` is how many epochs may pass without a better development score.

    With `warmup`, the rate climbs to `lr` over that share of all steps, and then falls linearly to 0. `clip` is the
    largest norm that the gradient may have. With `parts`, each pass over the items is cut into that many of the
    `epochs`, so that long passes are checked and saved on the way. Without a `title` there is no progress bar.
    """

    epochs: int
    seed: int = 0
    lr: float = 0.001
    batch_size: int = 100
    patience: int | None = None
    title: str = "Training"
    warmup: float | None = None
    clip: float | None = None
    weight_decay: float = 0.0
    parts: int = 1

    def rate(self, progress: float) -> float:
        """The learning rate when `progress`, between 0 and 1, of the training is done."""
        if self.warmup is None:
            return self.lr
        return self.lr * (progress / self.warmup if progress < self.warmup else (1 - progress) / (1 - self.warmup))


@dataclass
class Fit:
    """The outcome of training. `history` has a row for each epoch, and epochs are counted from 1."""

    history: list[dict[str, float]] = field(default_factory=list)
    best_epoch: int = 0
    seconds: float = 0.0

    def epochs_without_gain(self) -> int:
        """Epochs since the best development score was first reached."""
        scores = [row["dev_score"] for row in self.history]
        return len(scores) - 1 - scores.index(max(scores)) if scores else 0


@contextmanager
def seeded(*names: int | str) -> Iterator[None]:
    """Draw from a random stream named by `names`, and leave the caller's stream as it was."""
    with torch.random.fork_rng(devices=range(torch.cuda.device_count())):
        torch.manual_seed(int(digest(names)[:15], 16))
        yield


def make_optimiser(model: nn.Module, lr: float, weight_decay: float = 0.0) -> torch.optim.Optimizer:
    """Adam with PyTorch's defaults, in its fused form, or AdamW with a weight decay."""
    if weight_decay:
        return torch.optim.AdamW(model.parameters(), lr=lr, weight_decay=weight_decay, fused=True)
    return torch.optim.Adam(model.parameters(), lr=lr, fused=True)


def as_array(weights: Tensor) -> np.ndarray:
    """The tensor as an array to hash or to save. On the CPU, the two share their memory."""
    return weights.cpu().contiguous().numpy()


def fit(
    model: nn.Module,
    items: int,
    batch_loss: BatchLoss,
    check_dev: DevCheck,
    schedule: Schedule,
    checkpoint: Path | None = None,
) -> Fit:
    """Train `model` on `items` items, and leave it in evaluation mode with its best weights.

    The best epoch has the highest development score, and among equals the lowest development loss. Each epoch
    has its own random stream, so a run resumed from `checkpoint` equals an undisturbed one.
    """
    optimiser = make_optimiser(model, schedule.lr, schedule.weight_decay)
    state, best = _resume(checkpoint, model, optimiser)
    saved_at = time.monotonic()
    with progress_bar(
        schedule.title, schedule.epochs, " epochs", bool(schedule.title), initial=len(state.history)
    ) as bar:
        for epoch in range(len(state.history) + 1, schedule.epochs + 1):
            if schedule.patience is not None and state.epochs_without_gain() >= schedule.patience:
                break
            started = time.monotonic()
            with seeded(schedule.seed, "epoch", epoch):
                means = _train_epoch(model, optimiser, items, batch_loss, schedule, epoch)
                model.eval()
                with torch.no_grad():
                    row = {"epoch": epoch, **means, **check_dev()}
            _require_finite(row["dev_loss"], f"development loss after epoch {epoch}", schedule)
            if not best or _epoch_quality(row) > _epoch_quality(state.history[state.best_epoch - 1]):
                state.best_epoch = epoch
                best.clear()  # before the next copy is made
                best |= {name: value.detach().clone() for name, value in model.state_dict().items()}
            state.history.append(row)
            state.seconds += time.monotonic() - started
            bar.set_postfix(dev=f"{row['dev_score']:.3f}", refresh=False)
            bar.update()
            if checkpoint and time.monotonic() - saved_at >= CHECKPOINT_EVERY_SECONDS:
                _save_checkpoint(checkpoint, model, optimiser, state, best)
                saved_at = time.monotonic()
    model.load_state_dict(best)
    model.eval()
    return state


def _epoch_quality(row: dict[str, float]) -> tuple[float, float]:
    return row["dev_score"], -row["dev_loss"]


def _train_epoch(
    model: nn.Module,
    optimiser: torch.optim.Optimizer,
    items: int,
    batch_loss: BatchLoss,
    schedule: Schedule,
    epoch: int,
) -> dict[str, float]:
    model.train()
    means: dict[str, float] = defaultdict(float)
    order = _items_of_epoch(items, schedule, epoch)
    batches = order.split(schedule.batch_size)
    for number, batch in enumerate(batches, 1):
        terms = batch_loss(batch)
        _require_finite(terms["loss"].item(), f"loss in epoch {epoch}, batch {number},", schedule)
        optimiser.zero_grad()
        terms["loss"].backward()
        if schedule.clip:
            nn.utils.clip_grad_norm_(model.parameters(), schedule.clip)
        optimiser.param_groups[0]["lr"] = schedule.rate((epoch - 1 + (number - 0.5) / len(batches)) / schedule.epochs)
        optimiser.step()
        for name, value in terms.items():
            means[name] += value.item() * len(batch) / len(order)
    return means


def _items_of_epoch(items: int, schedule: Schedule, epoch: int) -> Tensor:
    if schedule.parts == 1:
        return torch.randperm(items)
    passes, part = divmod(epoch - 1, schedule.parts)
    with seeded(schedule.seed, "pass", passes):
        return torch.randperm(items).tensor_split(schedule.parts)[part]


def _require_finite(value: float, what: str, schedule: Schedule) -> None:
    if not math.isfinite(value):
        raise TrainingDiverged(
            f"Training stopped: the {what} is {value}. Nothing was recorded. Try an lr below {schedule.lr:g}."
        )


def _save_checkpoint(
    path: Path, model: nn.Module, optimiser: torch.optim.Optimizer, state: Fit, best: dict[str, Tensor]
) -> None:
    groups = {"model": model.state_dict(), "best": best, **optimiser.state_dict()["state"]}
    arrays = {f"{group}/{name}": as_array(value) for group, values in groups.items() for name, value in values.items()}
    notes = json.dumps(asdict(state))
    metadata = {"format": str(CHECKPOINT_FORMAT), "fit": notes, "checksum": _checksum(notes, arrays)}
    with whole_or_nothing(path) as draft:
        try:
            save_file(arrays, draft, metadata)  # as arrays, since safetensors refuses tensors that are tied
        except SafetensorError as error:
            raise OSError(str(error)) from error


def _resume(path: Path | None, model: nn.Module, optimiser: torch.optim.Optimizer) -> tuple[Fit, dict[str, Tensor]]:
    if path is None or not path.is_file():
        return Fit(), {}
    try:
        with safe_open(path, "pt") as stored:
            metadata, names = stored.metadata(), stored.keys()
            tensors = {name: stored.get_tensor(name).clone() for name in names}
        found = _checksum(metadata["fit"], {name: as_array(value) for name, value in tensors.items()})
        if metadata["format"] != str(CHECKPOINT_FORMAT) or metadata["checksum"] != found:
            raise ValueError("the content does not match its checksum")
    except (SafetensorError, ValueError, KeyError, TypeError):
        warnings.warn(f"The checkpoint {path} is damaged; training starts again.", stacklevel=3)
        return Fit(), {}
    groups: dict[str, dict[str, Any]] = defaultdict(dict)
    for key, value in tensors.items():
        group, name = key.split("/", 1)
        groups[group][name] = value
    model.load_state_dict(groups.pop("model"))
    best = groups.pop("best")
    moments = {int(index): values for index, values in groups.items()}
    optimiser.load_state_dict({**optimiser.state_dict(), "state": moments})
    return Fit(**json.loads(metadata["fit"])), best


def _checksum(notes: str, arrays: dict[str, np.ndarray]) -> str:
    return checksum(notes, *(arrays[name].data for name in sorted(arrays)))
