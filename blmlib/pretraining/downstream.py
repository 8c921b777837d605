"""One run of the `downstream` notebook: fine-tune on natural or shuffled text, and test on both."""

import math
from collections.abc import Mapping
from dataclasses import asdict, replace
from functools import cached_property, partial
from itertools import pairwise
from pathlib import Path
from random import Random
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd
import torch
from pydantic import NonNegativeInt, PositiveFloat, PositiveInt, field_validator
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression

from blmlib.data.corpora import require_used
from blmlib.data.grammar import EXAMPLES
from blmlib.data.splits import shuffled
from blmlib.data.storage import digest
from blmlib.errors import InputError, suggest
from blmlib.experiments.cell_rules import CellRules
from blmlib.experiments.evaluation import METHOD, Evaluation, EvaluationRun
from blmlib.experiments.file_options import READING_FIELDS, ReadsFiles
from blmlib.experiments.recording import RunOutput, TrainingRun
from blmlib.experiments.scores import as_metrics, confusion, matthews
from blmlib.models import corrections, encoders
from blmlib.models.finetune import (
    Example,
    Labelled,
    Transformer,
    encode,
    finetune,
    mixed_precision_error,
    probabilities,
)
from blmlib.models.memory import moved
from blmlib.models.precision import precision_mark, require_precision
from blmlib.models.token_check import TokenCheck, check_labelled
from blmlib.models.training import Fit, Schedule, seeded
from blmlib.pretraining.corpus.shuffling import shuffle
from blmlib.pretraining.tasks import TASKS, Item, ItemSet, read_task

DEV_SHARE, MOST_DEV_ITEMS = 0.1, 2000
MOST_CONTROL_ITEMS = 50_000
FIRST_BLOCK, MOST_CODED, BLOCKS, BLOCK_EPOCHS = 64, 10_000, 9, 3


class DownstreamCellRules(CellRules):
    """The rules for grouping fine-tuning runs, which are scored by their task's own metric."""

    def metric(self, config: Mapping[str, Any]) -> str:
        return TASKS[config["task"]].metric


class DownstreamConfig(Evaluation, ReadsFiles):
    """One encoder, fine-tuned on one task.

    :param data_seed: That is both samples, and the shuffles.
    :param columns: The roles are `first`, `second` and `label`, as in `first=text,label=gold`.
    :param classes: The Hub's copy of RTE needs `0=entailment,1=not_entailment`.
    """

    notebook: ClassVar = "downstream"
    classifies: ClassVar = True
    files: ClassVar = ("train", "test", "header", *READING_FIELDS)
    shared: ClassVar = {"data": (*files, "task", "limit", "test_limit", "data_seed")}
    cell_rules: ClassVar = DownstreamCellRules(
        incidental=(*READING_FIELDS, "header", "description_length"), test_column="order"
    )

    precision: Literal["float32", "bfloat16"] = "float32"
    """`float32`, or `bfloat16` for [mixed precision](hardware.md#half-precision)."""
    task: str = "cola"
    """`cola`, `sst-2`, `rte`, `qnli`, `mrpc`, `qqp`, `paws` or `mnli`."""
    train: str = EXAMPLES
    """The task's official training file, or a table, JSON Lines or Parquet with its column names and labels."""
    test: str = EXAMPLES
    """The file to test on, in the same form. GLUE hides its test labels, so give its `dev.tsv`."""
    header: str | None = None
    """The column names for a tab-separated file that has no header, as in `question1,question2,label`."""
    limit: PositiveInt | None = None
    """At most this many training items are used. A tenth of them, and at most 2,000, choose the best epoch."""
    test_limit: PositiveInt | None = None
    """At most this many test items are used."""
    train_order: Literal["natural", "shuffled"] = "natural"
    """The word order of the training items, `natural` or `shuffled`. The epoch is always chosen on natural text."""
    permutations: NonNegativeInt = 5
    """How many unigram shuffles each test item gets. The paper has 100, and 0 tests none."""
    description_length: bool = False
    """Whether also to measure the online code of the first 10,000 training labels, with 3 epochs for each block."""
    epochs: PositiveInt = 3
    """The passes over the training items. The paper has 10."""
    lr: PositiveFloat | None = None
    """The learning rate. `None` is 0.00002, or 0.0001 for the examples. The paper tries 0.00001 to 0.00003, and a small
    model needs more.
    """
    batch_size: PositiveInt = 32
    """The items in a step."""
    batch_parts: PositiveInt = 1
    """A batch goes through the model in this many parts, whose gradients are summed. More parts need less memory."""
    seed: NonNegativeInt = 0
    """Decides the head's first weights and the batches."""

    @field_validator("task")
    @classmethod
    def _known_task(cls, task: str) -> str:
        if task.lower() not in TASKS:
            raise ValueError(f"{task!r} is unknown. {suggest(task.lower(), TASKS)}")
        return task.lower()

    @cached_property
    def data(self) -> tuple[ItemSet, ItemSet]:
        """The training items in a random order, and the test items, each cut to its limit."""
        train, test = (
            read_task(self.task, getattr(self, role), role, header=self.header, **asdict(self.reading))
            for role in self.files[:2]
        )
        require_used(self.columns, train.columns | test.columns)
        if train.items == test.items:
            raise InputError("Parameter test: it holds the very items of train.")
        learnt = shuffled(train.items, "train", self.data_seed)[: self.limit]
        if len(learnt) < 10 or len({item.label for item in learnt}) < 2:
            raise InputError("Parameter train: training needs at least ten items, and two classes.")
        tested = sorted(shuffled(test.items, "test", self.data_seed)[: self.test_limit], key=lambda item: item.number)
        return replace(train, items=learnt), replace(test, items=tested)

    def described(self) -> dict[str, dict[str, Any]]:
        """Each file's rows, and how many of them are used."""
        if self.description_length and len(self.data[0].items) < 2 * FIRST_BLOCK:
            raise InputError(f"Parameter description_length: it needs at least {2 * FIRST_BLOCK} training items.")
        return {"train": self.data[0].describe(), "test": self.data[1].describe()}

    def token_checks(self) -> dict[str, TokenCheck]:
        """The test items that have the tokens of an item with another label."""
        test = self.data[1]
        return {
            test.name: check_labelled(self.model, [item.sentences for item in test.items], _labels(test.items).tolist())
        }


def block_ends(items: int) -> list[int]:
    """Where each block of the online code ends: t_j = 64 (T / 64)^(j / 8), with T the items, at most 10,000."""
    return np.geomspace(FIRST_BLOCK, min(items, MOST_CODED), BLOCKS).round().astype(int).tolist()


class DownstreamRun(EvaluationRun, TrainingRun):
    """Fine-tunes and tests one encoder. Creating the run checks the data, and that every test item fits the window."""

    def __init__(self, config: DownstreamConfig) -> None:
        super().__init__(config)
        require_precision(config.precision, self.device)
        self.config, self.task = config, TASKS[config.task]
        self.learnt, self.tested = (part.items for part in config.data)
        tokenizer = encoders.load_tokenizer(config.model)
        for item in self.tested:
            versions = [self.shown(item, version) for version in range(config.permutations + 1)]
            try:
                encode(versions, tokenizer, config.model)
            except encoders.SentenceTooLong as error:
                raise InputError(f"{item.where}: {error} Remove the row: no test item is cut short.") from None

    def shown(self, item: Item, version: int) -> Example:
        """The item as the model sees it. Version 0 is as written, and any other shuffles the words of each sentence."""
        if version == 0:
            return item.sentences
        random = Random(repr((self.config.data_seed, version, item.sentences)))
        return tuple(" ".join(shuffle(each.split(), 1, random)) for each in item.sentences)

    @cached_property
    def trained(self) -> tuple[Transformer, Fit]:
        """The fine-tuned model and its history."""
        fit = self.train()
        return self._model, fit

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """A row for each `order` and test item. In the shuffled order, `solved` is a share of the permutations."""
        model, versions = self.trained[0], range(self.config.permutations + 1)
        examples = [self.shown(item, version) for item in self.tested for version in versions]
        encoder = corrections.identity_of(self.config.model, classifies=True)
        key = digest(["classes", METHOD, model.fingerprint(), encoder, *precision_mark(self.config.precision)])[:32]
        answers = probabilities(examples, key, lambda: model).argmax(1).reshape(len(self.tested), -1)
        rows = pd.DataFrame({"item": [item.number for item in self.tested], "label": _labels(self.tested)})
        right, learnt = answers == _labels(self.tested)[:, None], {item.sentences for item in self.learnt}
        rows["seen"] = [item.sentences in learnt for item in self.tested]
        rows["control"] = self._bag_of_words() == rows["label"]
        rows["majority"] = np.bincount(_labels(self.learnt)).argmax() == rows["label"]
        orders = {"natural": right[:, :1], "shuffled": right[:, 1:]}
        return pd.concat(
            [rows.assign(order=order, solved=each.mean(1)) for order, each in orders.items() if each.size],
            ignore_index=True,
        )

    @cached_property
    def blocks(self) -> pd.DataFrame:
        """Rissanen's online code: the `bits` for the labels up to each `end`, given a model of all earlier blocks."""
        ends = block_ends(len(self.learnt))
        bits = [ends[0] * math.log2(len(self.task.classes))]
        for start, end in pairwise(ends):
            key, block = digest(["block", self.identity, end])[:32], self.learnt[start:end]
            found = probabilities(self._for_training(block).examples, key, partial(self._train_on_first, start))
            gold_probabilities = found[np.arange(len(block)), _labels(block)].clip(np.finfo(np.float32).tiny)
            bits.append(float(-np.log2(gold_probabilities, dtype=float).sum()))
        return pd.DataFrame({"end": ends, "bits": bits})

    def _train_models(self) -> Fit:
        self._model, fit = self._finetuned(self.learnt, self.config.epochs, self._checkpoint)
        if self.config.description_length:
            _ = self.blocks  # each block needs a model of its own
        return fit

    def _output(self) -> RunOutput:
        metrics, fit = {}, self.train()
        tables = {"blocks": self.blocks} if self.config.description_length else {}
        for order, rows in self.predictions.groupby("order"):
            found = as_metrics(rows) | as_metrics(rows, self.task.metric) | {"seen": rows["seen"].mean()}
            if self.config.task in ("mrpc", "qqp"):
                hits, false_alarms, misses, _ = confusion(rows["label"].to_numpy(), rows["solved"].to_numpy()).sum(0)
                found["f1"] = 2 * hits / (2 * hits + false_alarms + misses) if hits else 0.0
            found["dev_score"] = fit.history[fit.best_epoch - 1]["dev_score"]
            metrics[f", {order}"] = found | ({"bits": self.blocks["bits"].sum()} if tables else {})
        return self._output_of(metrics, self.predictions, tables, fit)

    def _rounding_error(self) -> dict[str, Any]:
        return mixed_precision_error(self.trained[0], [item.sentences for item in self.tested])

    def _for_training(self, items: list[Item]) -> Labelled:
        version = -1 if self.config.train_order == "shuffled" else 0
        return Labelled([self.shown(item, version) for item in items], torch.from_numpy(_labels(items)))

    def _train_on_first(self, count: int) -> Transformer:
        return self._finetuned(self.learnt[:count], BLOCK_EPOCHS)[0]

    def _finetuned(self, items: list[Item], epochs: int, checkpoint: Path | None = None) -> tuple[Transformer, Fit]:
        """Fine-tune a new model. As in the paper, the best epoch is chosen on natural text, whatever is trained on."""
        config, cut = self.config, min(MOST_DEV_ITEMS, round(DEV_SHARE * len(items)))
        with seeded(config.seed, "weights"):
            model = moved(Transformer.with_new_head(config.model, self.task.classes, config.precision), self.device)
        dev = Labelled([item.sentences for item in items[:cut]], torch.from_numpy(_labels(items[:cut])))
        lr = config.lr or (1e-4 if config.train == EXAMPLES else 2e-5)  # the examples allow only a few steps
        plain = Schedule(epochs, config.seed, lr, config.batch_size, title="Fine-tuning")
        schedule = replace(plain, warmup=0.06, clip=1.0, weight_decay=0.1, batch_parts=config.batch_parts)
        metric = _matthews if self.task.metric == "matthews" else None
        with model.cutting(model.limit):
            return model, finetune(model, self._for_training(items[cut:]), dev, schedule, checkpoint, metric=metric)

    def _bag_of_words(self) -> np.ndarray:
        """The control's answers. It knows each sentence's words, and how many two share, but not their order."""

        def features(item: Item) -> list[str]:
            sides = [{word.strip('.,;:!?"') for word in each.lower().split()} for each in item.sentences]
            overlap = len(set.intersection(*sides)) * 10 // len(set.union(*sides))
            return [f"overlap {overlap}", *(f"{side} {word}" for side, words in enumerate(sides) for word in words)]

        learnt, counter = self.learnt[:MOST_CONTROL_ITEMS], CountVectorizer(analyzer=features)
        control = LogisticRegression(max_iter=1000).fit(counter.fit_transform(learnt), _labels(learnt))
        return control.predict(counter.transform(self.tested))


def _labels(items: list[Item]) -> np.ndarray:
    return np.array([item.label for item in items])


def _matthews(targets: np.ndarray, answers: np.ndarray) -> float:
    return float(matthews(confusion(targets, (targets == answers).astype(float)).sum(0)))
