"""A folder of `train` records as one study: what was compared with what, each score, and each paired difference."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import pandas as pd

from blmlib._moved import keep_old_names
from blmlib.blm.analysis.cell import BlmCell, declared_by, system_kind
from blmlib.blm.analysis.cell import type_of as type_of
from blmlib.blm.config import TrainConfig
from blmlib.blm.inputs import ENCODER_FIELDS
from blmlib.errors import InputError
from blmlib.experiments.cells import Cell as BaseCell
from blmlib.experiments.cells import config_of, defaults_of
from blmlib.experiments.grouping import group_records, name_apart
from blmlib.experiments.runs import Record, Runs, records_of
from blmlib.models.encoders import without_owner
from blmlib.models.prompting import CONTROLS as PROMPT_CONTROLS

CONTROLS = {"no_context": "no-context", "chance": "chance", "lookup": "lookup", "central": "central"}
BEST_SHORTCUT = "best shortcut"

_DEFAULTS = defaults_of("train")
_TASK = ("train", "split", "encoder", "lexicon", "data_seed", "folds", "limit", "test_limit")
_RULES = TrainConfig.cell_rules
_NOT_OPTIONS = (*_TASK, "system", "test", "device", "runs", *_RULES.repeats, *_RULES.incidental)
_OPTIONS = [name for name in _DEFAULTS if name not in _NOT_OPTIONS]


class Study:
    """The `train` runs of a folder or a list, in cells. Only runs that differ in seed or fold alone share a cell.

    A task is a training set, a test set and an encoder. The study finds the cells of a task that can be compared.

    :param folder: Where the run records are, at any depth. A list of `Record` will do too.
    :param disturbed: Whether to keep only the runs that have the parameter `disturb`. Otherwise such a run yields to
        its plain twin.
    :param variants: Whether to keep the runs on encoders that blmlib pre-trained. In the book, those have a chapter of
        their own.

    >>> from blmlib.blm.analysis.study import Study
    >>> from blmlib.runner.notebooks import book_results
    >>> study = Study(book_results() / "agrf")
    >>> study.tasks
    ['agrf/I', 'agrf/I, lexical split']
    >>> [joint] = study.find("agrf/I", "1x2+5")
    >>> study.twin(joint, "ffnn").name
    'ffnn'
    """

    def __init__(self, folder: Runs, disturbed: bool = False, variants: bool = True) -> None:
        found = sorted(records_of(folder, "train"), key=lambda record: bool(config_of(record)["disturb"]))
        found = [record for record in found if variants or "pretraining" not in record.summary["embedding"]]
        self.records = [record for record in found if config_of(record)["disturb"] or not disturbed]
        if not self.records:
            raise InputError(f"{folder} holds no runs of the train notebook that have disturb.")
        self.encoder = _commonest([config_of(record) for record in self.records])["encoder"]
        self.usual = {
            kind: _commonest([_options(record) for record in self.records if system_kind(record) == kind])
            for kind in set(map(system_kind, self.records))
        }
        self.cells = sorted(self._cells(), key=lambda cell: (cell.task, bool(cell.unusual), *_order(cell)))

    @property
    def tasks(self) -> list[str]:
        """The tasks' names."""
        return list(dict.fromkeys(cell.task for cell in self.cells))

    @cached_property
    def main_tasks(self) -> list[str]:
        """The tasks, the authors' data first, without tests on type I or II of models that have one on type III."""
        hardest = {record.folder for cell in self.cells if cell.test_type == "III" for record in cell.records}
        kept = [
            cell for cell in self.cells if cell.test_type not in ("I", "II") or cell.records[0].folder not in hardest
        ]
        return list(dict.fromkeys(cell.task for cell in sorted(kept, key=lambda cell: not cell.on_authors_data)))

    @property
    def inspected(self) -> list[BlmCell]:
        """For each main task, one cell whose runs recorded their latent: the usual 1x2+5, if there is one."""
        ranked = sorted(self.cells, key=lambda cell: (bool(cell.unusual), cell.system != "1x2+5"))
        firsts = (next((cell for cell in ranked if cell.task == task and cell.parts), None) for task in self.main_tasks)
        return [cell for cell in firsts if cell]

    def find(self, task: str | None = None, system: str | None = None, **unusual: Any) -> list[BlmCell]:
        """The cells of a task and a system, or of any, whose unusual options are exactly those given.

        :param task: One of `tasks`, or `None` for any.
        :param system: A system's name, or `None` for any.
        :param unusual: The options in which a cell differs from most of its kind, as in `recipe="paper"`.
        """
        return [
            cell
            for cell in self.cells
            if task in (None, cell.task) and system in (None, cell.system) and cell.unusual == unusual
        ]

    def twin(self, cell: BlmCell, system: str | None = None, **changes: Any) -> BlmCell | None:
        """The cell that differs from `cell` only in its system, or in the options given. It is None if that was not
        run.

        :param cell: The cell to start from.
        :param system: The twin's system. `None` keeps the cell's.
        :param changes: The twin's other options, as in `recipe="paper"`.
        """
        wanted = (cell.task, system or cell.system, {**cell.options, **changes})
        return next((other for other in self.cells if (other.task, other.system, other.options) == wanted), None)

    @staticmethod
    def best_on_development(cells: Sequence[BlmCell]) -> BlmCell | None:
        """The cell with the best development F1, over the seeds and folds that all of them have, if there are any."""
        shared = set.intersection(*(set(cell.dev_scores.index) for cell in cells)) if cells else set()
        return max(cells, key=lambda cell: cell.dev_scores[list(shared) or slice(None)].mean(), default=None)

    def pairs(self, system: str, rival: str) -> Iterator[tuple[BlmCell, BlmCell]]:
        """Each cell of `system` with its twin of `rival`, where the two share a seed and fold.

        :param system: A system's name, such as `1x2+5`.
        :param rival: The name of the system to compare it with.
        """
        for cell in self.cells:
            other = self.twin(cell, rival) if cell.system == system else None
            if other and set(cell.predictions["run"]) & set(other.predictions["run"]):
                yield cell, other

    def _cells(self) -> list[BlmCell]:
        groups = group_records(self.records, apart=["encoder"])
        tasks = _task_names(groups, self.encoder)
        options_of: dict[tuple[str, str], list[dict[str, Any]]] = defaultdict(list)
        for group, task in zip(groups, tasks, strict=True):
            options_of[task, system_kind(group.records[0])] += map(_options, group.records)
        cells = []
        for group, task in zip(groups, tasks, strict=True):
            kind, options = system_kind(group.records[0]), _options(group.records[0])
            # What suits one data set or encoder may not suit another, so in these the task decides what is usual.
            peers = _commonest(options_of[task, kind])
            usual = self.usual[kind] | {name: peers[name] for name in ("recombine_dev", "patience", "kl_fade")}
            if peers["kl_fade"]:  # a schedule is timed for the size of its training set
                usual["epochs"] = peers["epochs"]
            if group.config["encoder"] != self.encoder:
                usual["layer"] = peers["layer"]
            unusual = {name: value for name, value in options.items() if value != usual[name]}
            cells.append(BlmCell(task, str(group.test), group.config["system"], options, unusual, group.records))
        # Two versions of a user's system have one name and the same options.
        for cell, name in zip(cells, name_apart([cell.name for cell in cells], cells, within=tasks), strict=True):
            cell.name = name
        return cells


def score_table(cells: Sequence[BlmCell]) -> pd.DataFrame:
    """`score`, `low` and `high` for each of one task's cells by name, and then for the controls and shortcuts.

    `no-context` depends on the vectors, so cells that read other vectors get a row of their own for it. So does
    each prompt, for each of its controls.
    """
    rows: dict[str, Mapping[str, float]] = {cell.name: cell.share() for cell in cells}
    trained = [cell for cell in cells if cell.kind != "prompt"]
    solvers = [cell for cell in trained if cell.system != "no-context"] or trained
    first = (solvers or cells)[0]
    for cell in (cell for cell in cells if cell.kind == "prompt"):
        asked_again = {name: column for column, name in PROMPT_CONTROLS.items() if column in cell.predictions}
        rows |= {f"{name}: {cell.name}": cell.share(column) for name, column in asked_again.items()}
    if solvers:
        rows.setdefault("no-context", first.share("no_context"))
    for cell in solvers[1:]:
        if vectors := [name for name in ENCODER_FIELDS if cell.unusual.get(name) != first.unusual.get(name)]:
            name = ", ".join(["no-context", *(f"{name}={cell.options[name]}" for name in vectors)])
            rows.setdefault(name, cell.share("no_context"))
    rows |= {name: {"score": first.predictions[name].mean()} for name in ("chance", "lookup", "central")}
    if easiest := with_best_shortcut(cells):
        rows[BEST_SHORTCUT] = easiest.share(easiest.shortcuts[easiest.best_shortcut])
    return pd.DataFrame(rows).T


def with_best_shortcut(cells: Sequence[BlmCell]) -> BlmCell | None:
    """Of one task's cells, that whose best shortcut scores highest. They differ if they learnt from other problems."""
    known = [cell for cell in cells if cell.best_shortcut]
    return max(known, key=lambda cell: cell.shortcuts.mean().max(), default=None)


def _options(record: Record) -> dict[str, Any]:
    """A setting that was left open and one that was spelt out are the same option."""
    config = config_of(record) | _RULES.resolved(record.summary)
    if config["standardise"] == declared_by(record)["standardises"]:
        config["standardise"] = None
    return {name: config[name] for name in _OPTIONS}


def _commonest(settings: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """Each setting's most frequent value; among equals, its default."""
    counts = {name: Counter(each[name] for each in settings) for name in settings[0]}
    return {
        name: max(sorted(count, key=str), key=lambda value: (count[value], value == _DEFAULTS.get(name)))
        for name, count in counts.items()
    }


def _order(cell: BlmCell) -> tuple[Any, ...]:
    """The FFNN; continuous, discrete and joint latents; the control; the matcher; a user's systems."""
    system = cell.system
    if system[0].isdigit():
        rank = 3 if "+" in system else 2 if "x" in system else 1
    else:
        rank = {"ffnn": 0, "no-context": 4, "matcher": 5, "rule-reader": 5, "matcher-no-context": 6}.get(system, 7)
    return rank, len(system), cell.name


def _task_names(groups: Sequence[BaseCell], encoder: str) -> list[str]:
    """The shortest names that keep apart what must not be compared, such as two files that had one name."""
    names = []
    for group in groups:
        config = group.config
        parts = [config["train"] if group.test == config["train"] else f"{config['train']} → {group.test}"]
        if config["split"] != "random":
            parts.append(f"{config['split']} split")
        if config["encoder"] != encoder:
            parts.append(without_owner(config["encoder"]))
        names.append(", ".join(parts))
    return name_apart(
        names, groups, [*_TASK, "revision", "method", "data set", "training data", "test data"], show_defaults=True
    )


keep_old_names(__name__)
