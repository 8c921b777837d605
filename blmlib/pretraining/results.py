"""A folder of this study's records, in cells whose runs differ only in their seeds."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from blmlib.experiments.runs import Record, Runs, records_of, told_apart
from blmlib.models.encoders import without_owner
from blmlib.pretraining.corpus.shuffling import VARIANTS

# None of these makes a run another kind of run, or else the task's name and checksums stand for it.
_ASIDE = {"encoder", "variant", "seed", "device", "snapshots", "description_length", "task", "train", "dev", "test"}
_ASIDE |= {"columns", "header"}


@dataclass(frozen=True, eq=False)
class Cell:
    """One kind of model on one task. Models that blmlib pre-trained go by their variant, and others by their name."""

    model: str
    task: str
    records: tuple[Record, ...]

    @property
    def config(self) -> dict[str, Any]:
        """The first run's settings."""
        return self.records[0].summary["config"]

    @property
    def metrics(self) -> dict[str, Any]:
        """The first run's figures on its first test set."""
        return next(iter(self.records[0].summary["metrics"].values()))

    @property
    def origin(self) -> dict[str, Any]:
        """How blmlib pre-trained the first run's model. It is empty for any other model."""
        return _origin(self.records[0])

    @property
    def is_snapshot(self) -> bool:
        """Whether pre-training went on after this model was saved."""
        return self.origin.get("step") != self.origin.get("steps")

    @cached_property
    def rows(self) -> pd.DataFrame:
        """The predictions of every `record`. Those on one pre-trained model are one `run`, if there are several."""
        return self._joined([record.predictions for record in self.records])

    def table(self, name: str) -> pd.DataFrame:
        """A further table, of those runs that have it."""
        return self._joined([record.table(name) for record in self.records])

    def _joined(self, tables: Sequence[pd.DataFrame | None]) -> pd.DataFrame:
        runs = [_origin(record).get("seed") for record in self.records]
        if len(set(runs)) < 2:
            runs = [record.summary["config"].get("seed", 0) for record in self.records]
        parts = [each.assign(record=n, run=runs[n]) for n, each in enumerate(tables) if each is not None]
        return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()


def read_cells(
    folder: Runs,
    experiment: str,
    apart: Collection[str] = (),
    crossed: Collection[str] = (),
    searched: Collection[str] = (),
) -> list[Cell]:
    """The runs of one notebook, from the variant with the most word order to that with the least.

    Runs that differ in a setting are never joined, and the difference goes into the model's name. But the caller shows
    the settings in `apart`, each value in a table of its own, and those in `crossed`, whose values it compares. Of
    cells that differ only in `searched`, those with the most runs compete, and the best on development data is kept.
    """
    records = sorted(records_of(folder, experiment), key=_order)
    configs, origins = [record.summary["config"] for record in records], [_origin(record) for record in records]
    tasks = [config.get("task") or config.get("test") or config.get("train") or config["corpus"] for config in configs]
    tasks = told_apart(tasks, tasks, [config.get("test") or "" for config in configs])
    tasks = told_apart(tasks, tasks, [f"data {_checksums(record, 'test')}" for record in records])
    names = [
        origin.get("variant") or without_owner(config["encoder"])
        for origin, config in zip(origins, configs, strict=True)
    ]
    shown = [(task, *(config[name] for name in apart)) for task, config in zip(tasks, configs, strict=True)]
    # Against all of the task's other runs, and not only the model's own: a table compares them all.
    for field in sorted(set().union(*configs) - _ASIDE - {*apart, *crossed, *searched}):
        names = told_apart(names, shown, [f"{field}={config.get(field)}" for config in configs])
    names = told_apart(names, shown, [f"data {_checksums(record, 'train', 'dev')}" for record in records])
    names = told_apart(names, shown, [f"method {record.summary['method']}" for record in records])
    families = [f"family {origin['family'][:6]}" if origin else "" for origin in origins]
    names = told_apart(names, [bool(origin) for origin in origins], families)
    revisions = [record.summary["embedding"]["revision"] for record in records]
    models = [(name, origin.get("seed"), origin.get("step")) for name, origin in zip(names, origins, strict=True)]
    names = told_apart(names, models, [f"revision {revision[:13]}" for revision in revisions])

    groups: dict[Any, dict[Any, dict[Any, Record]]] = defaultdict(lambda: defaultdict(dict))
    for record, config, (_, seed, step), name, setting in zip(records, configs, models, names, shown, strict=True):
        cell = (name, step, (*setting, *(config[each] for each in crossed)))
        groups[cell][tuple(config[each] for each in searched)][seed, config.get("seed")] = record
    return [
        Cell(name, setting[0], max((tuple(each.values()) for each in tried.values()), key=_merit))
        for (name, _, setting), tried in groups.items()
    ]


def by_task(cells: Sequence[Cell]) -> dict[str, list[Cell]]:
    """The cells of each task."""
    return {task: [cell for cell in cells if cell.task == task] for task in sorted({cell.task for cell in cells})}


def _origin(record: Record) -> dict[str, Any]:
    return record.summary["embedding"].get("pretraining", {})


def _order(record: Record) -> tuple[int, int, bool]:
    """Of two records of one training run, the later counts: the one that has the description length too."""
    origin = _origin(record)
    place = VARIANTS.index(origin["variant"]) if origin else -1
    return place, origin.get("step", 0), record.summary["config"].get("description_length", False)


def _checksums(record: Record, *roles: str) -> str:
    found = (part["checksum"][:6] for name, part in record.summary["data"].items() if name.split()[0] in roles)
    return "-".join(dict.fromkeys(found))


def _merit(records: Sequence[Record]) -> tuple[int, float]:
    scores = [next(iter(record.summary["metrics"].values())).get("dev_score", 0) for record in records]
    return len(scores), sum(scores)
