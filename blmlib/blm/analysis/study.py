"""A folder of `train` records as one study: what was compared with what, each score, and each paired difference."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from blmlib._moved import keep_old_names
from blmlib.blm.config import TrainConfig
from blmlib.blm.files.labels import rules_of
from blmlib.blm.files.published import DOWNLOADS
from blmlib.blm.generate.templates import TYPES
from blmlib.blm.problems import CORRECT
from blmlib.blm.solvers.registry import BUILT_IN, LatentSystem
from blmlib.errors import InputError
from blmlib.experiments.cells import Cell as BaseCell
from blmlib.experiments.cells import config_of, defaults_of
from blmlib.experiments.grouping import group_records, name_apart
from blmlib.experiments.runs import Record, Runs, records_of
from blmlib.experiments.stats import Estimate
from blmlib.models.encoders import without_owner

CONTROLS = {"no_context": "no-context", "chance": "chance", "lookup": "lookup", "central": "central"}

_DEFAULTS = defaults_of("train")
_TASK = ("train", "split", "encoder", "lexicon", "data_seed", "folds", "limit", "test_limit")
_RULES = TrainConfig.cell_rules
_NOT_OPTIONS = (*_TASK, "system", "test", "device", "runs", *_RULES.repeats, *_RULES.incidental)
_OPTIONS = [name for name in _DEFAULTS if name not in _NOT_OPTIONS]


@dataclass(eq=False, repr=False)
class BlmCell(BaseCell):
    """The runs of one system with one set of options, on one task: a training set, a test set and an encoder.

    `unusual` holds the options in which it differs from most of its kind in the study.
    """

    task: str
    test: str
    system: str
    options: Mapping[str, Any]
    unusual: Mapping[str, Any]
    records: tuple[Record, ...]

    def __post_init__(self) -> None:
        name = ", ".join([self.system, *(f"{option}={value}" for option, value in self.unusual.items())])
        super().__init__(self.records, self.test, name)

    @property
    def declared(self) -> dict[str, Any]:
        """What the system said of itself: `reads`, `control`, `standardises` and `batch_size`."""
        return _declared(self.records[0])

    @property
    def kind(self) -> str:
        """`paper` for a system that reads one vector a sentence, and `matcher` for one that can read tokens."""
        return _kind(self.records[0])

    @property
    def dev_scores(self) -> pd.Series:
        """For each run, the development F1 of the weights that were kept."""
        return pd.Series([record.history["dev_score"].max() for record in self.records], self._run_names)

    @property
    def test_type(self) -> str | None:
        """I, II or III, where the test set's name tells."""
        return type_of(self.test)

    @property
    def on_authors_data(self) -> bool:
        """Whether it was trained on one of the downloads."""
        return self.config["train"] in DOWNLOADS

    @cached_property
    def disturbed(self) -> pd.DataFrame:
        """A row for each run, disturbance and test problem, with `intact` for whether the run had solved it."""
        rows = self.table("disturbed").drop(columns="record")
        intact = self.predictions[["run", "test", "item", "cluster", "solved"]].rename(columns={"solved": "intact"})
        return rows.merge(intact).astype({name: float for name in rows.columns if name.startswith("moved_")})

    @property
    def f1_by_run(self) -> pd.Series:
        """Each run's F1."""
        return self.predictions.groupby("run")["solved"].mean()

    def chose(self, labels: Collection[str], column: str = "label") -> pd.Series:
        """For each row of `predictions`, 1 if the chosen candidate has one of `labels`, alone or in a compound."""
        chosen = self.predictions[column]
        hits = [label for label in chosen.unique() if label in labels or set(rules_of(label)) & set(labels)]
        return chosen.isin(hits).astype(float)

    @cached_property
    def offered(self) -> pd.Series:
        """How many wrong candidates of each label a problem has, on average. Older records do not say."""
        counts = [record.summary.get("offered", {}).get(self.test, {}) for record in self.records]
        return pd.DataFrame(counts).fillna(0).mean()

    @cached_property
    def rules(self) -> list[str]:
        """The rules that wrong candidates break, then any other outcome that occurred, such as a tie."""
        labels = [*sorted(self.offered.index), *sorted(self.predictions["label"].unique())]
        return list(dict.fromkeys(rule for label in labels for rule in rules_of(label) if rule != CORRECT))

    def minus(self, other: "BlmCell", labels: Collection[str] = (CORRECT,)) -> Estimate | None:  # type: ignore[override]
        """How much more often this chooses `labels` than `other` does, on the same problems with the same seeds."""
        return self._paired(self.chose(labels), other, other.chose(labels))

    @property
    def parts(self) -> list[str]:
        """The parts of the latent that every run recorded masking."""
        complete = self.predictions.dropna(axis=1)
        return [name.removeprefix("masked_") for name in complete.columns if name.startswith("masked_")]


class Study:
    """The `train` runs of a folder or a list, in cells. Only runs that differ in seed or fold alone share a cell.

    With `disturbed`, only the runs that have the parameter `disturb`. Otherwise such a run yields to its plain twin.
    Without `variants`, no run on an encoder that blmlib pre-trained. In the book, those have a chapter of their own.
    """

    def __init__(self, folder: Runs, disturbed: bool = False, variants: bool = True) -> None:
        found = sorted(records_of(folder, "train"), key=lambda record: bool(config_of(record)["disturb"]))
        found = [record for record in found if variants or "pretraining" not in record.summary["embedding"]]
        self.records = [record for record in found if config_of(record)["disturb"] or not disturbed]
        if not self.records:
            raise InputError(f"{folder} holds no runs of the train notebook that have disturb.")
        self.encoder = _commonest([config_of(record) for record in self.records])["encoder"]
        self.usual = {
            kind: _commonest([_options(record) for record in self.records if _kind(record) == kind])
            for kind in set(map(_kind, self.records))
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
        """The cells of a task and a system, or of any, whose unusual options are exactly those given."""
        return [
            cell
            for cell in self.cells
            if task in (None, cell.task) and system in (None, cell.system) and cell.unusual == unusual
        ]

    def twin(self, cell: BlmCell, system: str | None = None, **changes: Any) -> BlmCell | None:
        """The cell that differs from `cell` only in its system, or in the options given."""
        wanted = (cell.task, system or cell.system, {**cell.options, **changes})
        return next((other for other in self.cells if (other.task, other.system, other.options) == wanted), None)

    @staticmethod
    def best_on_development(cells: Sequence[BlmCell]) -> BlmCell | None:
        """The cell with the best development F1, over the seeds and folds that all of them have, if there are any."""
        shared = set.intersection(*(set(cell.dev_scores.index) for cell in cells)) if cells else set()
        return max(cells, key=lambda cell: cell.dev_scores[list(shared) or slice(None)].mean(), default=None)

    def pairs(self, system: str, rival: str) -> Iterator[tuple[BlmCell, BlmCell]]:
        """Each cell of `system` with its twin of `rival`, where the two share a seed and fold."""
        for cell in self.cells:
            other = self.twin(cell, rival) if cell.system == system else None
            if other and set(cell.predictions["run"]) & set(other.predictions["run"]):
                yield cell, other

    def _cells(self) -> list[BlmCell]:
        groups = group_records(self.records, apart=["encoder"])
        tasks = _task_names(groups, self.encoder)
        options_of: dict[tuple[str, str], list[dict[str, Any]]] = defaultdict(list)
        for group, task in zip(groups, tasks, strict=True):
            options_of[task, _kind(group.records[0])] += map(_options, group.records)
        cells = []
        for group, task in zip(groups, tasks, strict=True):
            kind, options = _kind(group.records[0]), _options(group.records[0])
            # What suits one data set or encoder may not suit another, so in these the task decides what is usual.
            peers = _commonest(options_of[task, kind])
            usual = self.usual[kind] | {name: peers[name] for name in ("recombine_dev", "patience")}
            if group.config["encoder"] != self.encoder:
                usual["layer"] = peers["layer"]
            unusual = {name: value for name, value in options.items() if value != usual[name]}
            cells.append(BlmCell(task, str(group.test), group.config["system"], options, unusual, group.records))
        # Two versions of a user's system have one name and the same options.
        for cell, name in zip(cells, name_apart([cell.name for cell in cells], cells, within=tasks), strict=True):
            cell.name = name
        return cells


def type_of(data_set: str) -> str | None:
    """I, II or III, where the name tells. The authors' spray/load test sets are of type III."""
    last = data_set.partition(":")[0].rpartition("/")[2]
    return "III" if last == "test" and data_set in DOWNLOADS else last if last in TYPES else None


def score_table(cells: Sequence[BlmCell]) -> pd.DataFrame:
    """`score`, `low` and `high` for each of one task's cells by name, and then for the first cell's controls."""
    rows: dict[str, Mapping[str, float]] = {cell.name: cell.share() for cell in cells}
    first = next((cell for cell in cells if cell.system != "no-context"), cells[0])
    for column, name in CONTROLS.items():
        learnt = column == "no_context"
        rows.setdefault(name, first.share(column) if learnt else {"score": first.predictions[column].mean()})
    return pd.DataFrame(rows).T


def _declared(record: Record) -> dict[str, Any]:
    """A record that does not say is of one of blmlib's own systems."""
    return record.summary.get("system") or BUILT_IN.get(config_of(record)["system"], LatentSystem).describe()


def _options(record: Record) -> dict[str, Any]:
    """A setting that was left open and one that was spelt out are the same option."""
    config = config_of(record) | _RULES.resolved(record.summary)
    if config["standardise"] == _declared(record)["standardises"]:
        config["standardise"] = None
    return {name: config[name] for name in _OPTIONS}


def _kind(record: Record) -> str:
    return "paper" if _declared(record)["reads"] == "vectors" else "matcher"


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
        rank = {"ffnn": 0, "no-context": 4, "matcher": 5, "matcher-no-context": 6}.get(system, 7)
    return rank, len(system), cell.name


def _task_names(groups: Sequence[BaseCell], encoder: str) -> list[str]:
    """The shortest names that keep apart what must not be compared, such as two files that had one name."""
    names = []
    for group in groups:
        config = group.config
        parts = [config["train"] if group.test == config["train"] else f"{config['train']} → {group.test}"]
        if config["split"] == "lexical":
            parts.append("lexical split")
        if config["encoder"] != encoder:
            parts.append(without_owner(config["encoder"]))
        names.append(", ".join(parts))
    return name_apart(
        names, groups, [*_TASK, "revision", "method", "data set", "training data", "test data"], show_defaults=True
    )


keep_old_names(__name__)
