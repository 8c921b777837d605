"""Probes: small networks on frozen vectors, trained in several configurations and chosen on development data."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn
from torch.nn import functional

from blmlib.experiments.evaluation import EvaluationRun
from blmlib.experiments.recording import RunOutput
from blmlib.experiments.scores import as_metrics
from blmlib.models.tokens import Tokens
from blmlib.models.training import Schedule, fit, seeded
from blmlib.models.vector_cache import remembered
from blmlib.pretraining.probing.standardising import Standardiser

METHOD = 2  # raised whenever a fix changes results. Under method 1, the vectors were not standardised
ITEMS_AT_ONCE = 256


@dataclass(frozen=True)
class Setting:
    """One configuration. `widths` sizes the hidden layers, and `alpha` weights the nuclear norm of a linear probe."""

    widths: tuple[int, ...] = ()
    dropout: float = 0.0
    alpha: float | None = None


class Part(NamedTuple):
    """Each item's (rows, width) vectors and (rows,) targets. With `by_item`, an item counts once, and else each row."""

    vectors: Tokens
    targets: Tokens
    by_item: bool = False


class Probe(nn.Module):
    """The base class of probes, which turn `Tokens` into (rows, classes) logits."""

    def penalty(self) -> Tensor | float:
        """What is added to the loss."""
        return 0.0

    def complexity(self) -> float:
        """The count of parameters."""
        return sum(weights.numel() for weights in self.parameters())


class Perceptron(Probe):
    """A classifier with ReLU layers. With `classes=None` it is a parser, with a stack each for dependents and heads."""

    def __init__(self, setting: Setting, width: int, classes: int | None) -> None:
        super().__init__()
        self.stacks, last = nn.ModuleList(), (width, *setting.widths)[-1]
        for _ in range(1 if classes else 2):
            stack = nn.Sequential(nn.Identity() if setting.widths else nn.Dropout(setting.dropout))
            self.stacks.append(stack)
            for inputs, outputs in zip((width, *setting.widths), setting.widths, strict=False):
                stack.extend([nn.Linear(inputs, outputs), nn.ReLU(), nn.Dropout(setting.dropout)])
        self.out = nn.Linear(last, classes or last)  # for a parser, its bias is the biaffine scorer's term for the head
        if not classes:
            nn.init.zeros_(self.out.weight)
            self.root = nn.Parameter(torch.zeros(1, width))

    def forward(self, words: Tokens) -> Tensor:
        """A parser's classes are the root, whose vector is learnt, and each word of the sentence."""
        logits = self.out(self.stacks[0](words.vectors))
        if len(self.stacks) == 1:
            return logits
        return head_scores(logits, self.stacks[1](torch.cat([self.root, words.vectors])), words)


class Linear(Probe):
    """W = A B on vectors of length 1. The least (|A|^2 + |B|^2) / 2 is W's nuclear norm, so training needs no SVD."""

    def __init__(self, setting: Setting, width: int, classes: int | None) -> None:
        super().__init__()
        self.alpha, self.parses, rank = setting.alpha or 0.0, not classes, min(width, classes or width)
        self.dropout, self.first = nn.Dropout(setting.dropout), nn.Linear(width, rank, bias=False)
        self.second = nn.Linear(rank, classes or width)
        if self.parses:
            # Zero is the mean of standardised vectors, and so as the root's it would hardly ever score highest.
            self.root = nn.Parameter(functional.normalize(torch.randn(1, width)))

    def forward(self, words: Tokens) -> Tensor:
        """A parser scores dependent d and head h as h^T (W d + b). The root's h is learnt, and of length 1 too."""
        vectors = self.dropout(functional.normalize(words.vectors))
        logits = self.second(self.first(vectors))
        if not self.parses:
            return logits
        return head_scores(logits, torch.cat([functional.normalize(self.root), vectors]), words)

    def penalty(self) -> Tensor:
        """Alpha times a bound on the nuclear norm, which is tight at the loss's minimum."""
        return self.alpha * (self.first.weight.square().sum() + self.second.weight.square().sum()) / 2

    def complexity(self) -> float:
        """The nuclear norm itself."""
        return torch.linalg.matrix_norm((self.second.weight @ self.first.weight).cpu(), "nuc").item()


class SentEval(Probe):
    """Logistic regression, or one sigmoid layer before it."""

    def __init__(self, setting: Setting, width: int, classes: int | None) -> None:
        super().__init__()
        self.layers = nn.Sequential()
        for hidden in setting.widths:
            self.layers.extend([nn.Linear(width, hidden), nn.Dropout(setting.dropout), nn.Sigmoid()])
        self.layers.append(nn.Linear((width, *setting.widths)[-1], classes or 0))

    def forward(self, sentences: Tokens) -> Tensor:
        """Each sentence is one row."""
        return self.layers(sentences.vectors)


class _Standardised(Probe):
    def __init__(self, standardiser: Standardiser, probe: Probe) -> None:
        super().__init__()
        self.standardiser, self.probe = standardiser, probe

    def forward(self, batch: Tokens) -> Tensor:
        return self.probe(self.standardiser(batch))

    def penalty(self) -> Tensor | float:
        return self.probe.penalty()

    def complexity(self) -> float:
        return self.probe.complexity()


def head_scores(dependents: Tensor, heads: Tensor, words: Tokens) -> Tensor:
    """(words, k) and (1 + words, k), the root first -> (words, 1 + longest), with -inf past a sentence's end."""
    present = torch.arange(int(words.lengths.max()), device=words.device) < words.lengths[:, None]
    # Not pad_sequence, whose gradient copies the whole batch once for each sentence.
    empty, places = dependents.new_zeros(present.numel(), dependents.shape[1]), present.flatten().nonzero()[:, 0]
    left, right = (empty.index_copy(0, places, each).unflatten(0, present.shape) for each in (dependents, heads[1:]))
    scores = (left @ right.mT).masked_fill(~present[:, None], -torch.inf)[present]
    return torch.cat([dependents @ heads[:1].T, scores], 1)


@torch.no_grad()
def outcomes(probe: Probe, part: Part) -> tuple[Tensor, float]:
    """Whether each row is right, or each item's share of rows, and the mean loss."""
    device, right, loss = next(probe.parameters()).device, [], 0.0
    for items in torch.arange(len(part.vectors.lengths)).split(ITEMS_AT_ONCE):
        logits, targets = probe(part.vectors[items].to(device)).cpu(), part.targets[items].vectors
        right.append((logits.argmax(1) == targets).float())
        loss += functional.cross_entropy(logits, targets, ignore_index=-1, reduction="sum").item()
    solved = torch.cat(right)
    scores = part.targets.sum(solved) / part.targets.lengths if part.by_item else solved
    return scores, loss / len(solved)


def train_probe(probe: Probe, train: Part, dev: Part, schedule: Schedule) -> float:
    """Leave the probe at its best epoch, and give that epoch's development accuracy."""
    device = next(probe.parameters()).device

    def batch_loss(items: Tensor) -> dict[str, Tensor]:
        logits, targets = probe(train.vectors[items].to(device)), train.targets[items].vectors.to(device)
        return {"loss": functional.cross_entropy(logits, targets) + probe.penalty()}

    def check_dev() -> dict[str, float]:
        solved, loss = outcomes(probe, dev)
        return {"dev_score": solved.mean().item(), "dev_loss": loss}

    with _without_denormals():
        found = fit(probe, len(train.vectors.lengths), batch_loss, check_dev, schedule)
    return found.history[found.best_epoch - 1]["dev_score"]


@contextmanager
def _without_denormals() -> Iterator[None]:
    """Take numbers below 1e-38 for 0. A large penalty drives weights there, where a CPU multiplies very slowly."""
    before = sys.float_info.min / 2 == 0
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(before)


def search(
    kind: type[Perceptron | Linear | SentEval],
    settings: Sequence[Setting],
    parts: Sequence[Part],
    classes: int | None,
    schedule: Schedule,
    device: torch.device,
    key: str,
) -> tuple[pd.DataFrame, np.ndarray]:
    """A row for each setting, and the test `outcomes` of the one that is `chosen` for its development accuracy.

    `parts` are for training, development and test, and all are standardised by the first. Each finished setting is
    kept under `key`.
    """
    train, dev, test = parts
    named = {repr(setting): setting for setting in settings}

    def compute(missing: list[str]) -> Iterator[tuple[list[str], np.ndarray]]:
        standardiser = Standardiser(train.vectors.vectors)
        for name in missing:
            with seeded(schedule.seed, "weights", name):
                probe = _Standardised(standardiser, kind(named[name], len(standardiser.mean), classes)).to(device)
            accuracy = train_probe(probe, train, dev, schedule)
            yield [name], np.array([[accuracy, probe.complexity(), *outcomes(probe, test)[0].tolist()]])

    found = remembered(key, [*map(repr, settings)], compute, "Probing")
    table = pd.DataFrame([asdict(each) | {"widths": ",".join(map(str, each.widths))} for each in settings])
    table = table.assign(complexity=found[:, 1], dev=found[:, 0], test=found[:, 2:].mean(1, dtype=float))
    return table.assign(chosen=table.index == table["dev"].idxmax()), found[table["dev"].argmax(), 2:]


class ProbeRun(EvaluationRun):
    """A run that trains probes. Call `train_probes` before you read a result: a result that is read sooner calls it."""

    _searched: tuple[pd.DataFrame, np.ndarray] | None = None

    def train_probes(self) -> pd.DataFrame:
        """Train each configuration that the cache lacks, and give a row for each. A second call does nothing."""
        if self._searched is None:
            self._searched = self._search()
        return self._searched[0]

    @cached_property
    def searched(self) -> tuple[pd.DataFrame, np.ndarray]:
        """What `train_probes` gave, and the chosen configuration's outcomes on the test."""
        self.train_probes()
        assert self._searched
        return self._searched

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """A row for each test item, with `solved` and `control`."""
        raise NotImplementedError

    def _search(self) -> tuple[pd.DataFrame, np.ndarray]:
        raise NotImplementedError

    def _output(self) -> RunOutput:
        tables = {"configurations": self.train_probes()}
        return self._output_of({"": as_metrics(self.predictions)}, self.predictions, tables)


def frontier(table: pd.DataFrame) -> pd.DataFrame:
    """The Pareto frontier: each configuration that does better on development data than all simpler ones."""
    ordered = table.sort_values(["complexity", "dev"], ascending=[True, False])
    return ordered[ordered["dev"] > ordered["dev"].cummax().shift(fill_value=-1)]
