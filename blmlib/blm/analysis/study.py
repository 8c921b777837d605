"""A folder of `train` records as one study: what was compared with what, each score, and each paired difference."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from blmlib.blm.config import MATCHERS, TrainConfig
from blmlib.blm.files.labels import rules_of
from blmlib.blm.files.layouts import GROUP_SEPARATOR
from blmlib.blm.files.published import DOWNLOADS
from blmlib.blm.generate.templates import TYPES
from blmlib.blm.problems import CORRECT
from blmlib.data.storage import digest
from blmlib.errors import InputError
from blmlib.experiments import stats
from blmlib.experiments.runs import Record, Runs, records_of, told_apart
from blmlib.experiments.stats import Estimate
from blmlib.models.encoders import without_owner

CONTROLS = {"no_context": "no-context", "chance": "chance", "lookup": "lookup", "central": "central"}

_DEFAULTS = TrainConfig().model_dump()
_REPEATS = ("seed", "fold")  # runs that differ only in these are averaged
_TASK = ("train", "split", "encoder", "lexicon", "data_seed", "folds", "limit", "test_limit")
_NOT_OF_THE_MODEL = ("test", "disturb", "device", "runs")
_OPTIONS = [name for name in _DEFAULTS if name not in (*_REPEATS, *_TASK, "system", *_NOT_OF_THE_MODEL)]


@dataclass(frozen=True, eq=False)
class Cell:
    """The runs of one system with one set of options, on one task: a training set, a test set and an encoder.

    `unusual` holds the options in which it differs from most of its kind in the study.
    """

    task: str
    test: str
    system: str
    options: Mapping[str, Any]
    unusual: Mapping[str, Any]
    records: tuple[Record, ...]

    @property
    def name(self) -> str:
        """The system, and its unusual options."""
        return ", ".join([self.system, *(f"{option}={value}" for option, value in self.unusual.items())])

    @property
    def config(self) -> dict[str, Any]:
        """The settings of the first run."""
        return _DEFAULTS | self.records[0].summary["config"]

    @property
    def kind(self) -> str:
        """`matcher` for blmlib's own solver and its twin, and `paper` for the other systems."""
        return _kind(self.system)

    @property
    def dev_scores(self) -> pd.Series:
        """For each run, the development F1 of the weights that were kept."""
        return pd.Series({_run_name(record): record.history["dev_score"].max() for record in self.records})

    @property
    def test_type(self) -> str | None:
        """I, II or III, where the test set's name tells."""
        return type_of(self.test)

    @property
    def on_authors_data(self) -> bool:
        """Whether it was trained on one of the downloads."""
        return self.config["train"] in DOWNLOADS

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """A row for each run and test problem. `run` names the seed and fold, and `cluster` the problem's words."""
        tables = []
        for record in self.records:
            rows = record.predictions
            tables.append(rows[rows["test"] == self.test].assign(run=_run_name(record)))
        table = pd.concat(tables, ignore_index=True)
        return table.assign(cluster=clusters(table, self.config["split"]))

    @cached_property
    def disturbed(self) -> pd.DataFrame:
        """A row for each run, disturbance and test problem, with `intact` for whether the run had solved it."""
        tables = {_run_name(record): record.table("disturbed") for record in self.records}
        rows = pd.concat(table.assign(run=run) for run, table in tables.items() if table is not None)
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

    def share(self, outcomes: pd.Series | str = "solved") -> dict[str, float]:
        """The `score` of a column or of outcomes for each row, with `low` and `high` over runs and problems."""
        rows = self.predictions
        values = rows[outcomes] if isinstance(outcomes, str) else outcomes
        return stats.share_over_runs(values, rows["run"], rows["cluster"], rows["item"].nunique())

    def mean(self, differences: pd.Series) -> Estimate:
        """The mean of a difference between two outcomes, given for some rows of `predictions`."""
        rows = self.predictions.loc[differences.index]
        return stats.paired_difference(differences, rows["run"], rows["cluster"], rows["item"].nunique())

    def minus(self, other: "Cell", labels: Collection[str] = (CORRECT,)) -> Estimate | None:
        """How much more often this chooses `labels` than `other` does, on the same problems with the same seeds."""
        mine, theirs = (cell.predictions[["run", "item"]].assign(hit=cell.chose(labels)) for cell in (self, other))
        paired = mine.reset_index().merge(theirs, on=["run", "item"]).set_index("index")
        return self.mean(paired["hit_x"] - paired["hit_y"]) if len(paired) else None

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
        found = sorted(records_of(folder, "train"), key=lambda record: bool(_config(record)["disturb"]))
        found = [record for record in found if variants or "pretraining" not in record.summary["embedding"]]
        self.records = [record for record in found if _config(record)["disturb"] or not disturbed]
        if not self.records:
            raise InputError(f"{folder} holds no runs of the train notebook that have disturb.")
        self.encoder = _commonest([_config(record) for record in self.records])["encoder"]
        self.usual = {
            kind: _commonest([_options(record) for record in self.records if _kind(_config(record)["system"]) == kind])
            for kind in {_kind(_config(record)["system"]) for record in self.records}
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
    def inspected(self) -> list[Cell]:
        """For each main task, one cell whose runs recorded their latent: the usual 1x2+5, if there is one."""
        ranked = sorted(self.cells, key=lambda cell: (bool(cell.unusual), cell.system != "1x2+5"))
        firsts = (next((cell for cell in ranked if cell.task == task and cell.parts), None) for task in self.main_tasks)
        return [cell for cell in firsts if cell]

    def find(self, task: str | None = None, system: str | None = None, **unusual: Any) -> list[Cell]:
        """The cells of a task and a system, or of any, whose unusual options are exactly those given."""
        return [
            cell
            for cell in self.cells
            if task in (None, cell.task) and system in (None, cell.system) and cell.unusual == unusual
        ]

    def twin(self, cell: Cell, system: str | None = None, **changes: Any) -> Cell | None:
        """The cell that differs from `cell` only in its system, or in the options given."""
        wanted = (cell.task, system or cell.system, {**cell.options, **changes})
        return next((other for other in self.cells if (other.task, other.system, other.options) == wanted), None)

    @staticmethod
    def best_on_development(cells: Sequence[Cell]) -> Cell | None:
        """The cell with the best development F1, over the seeds and folds that all of them have, if there are any."""
        shared = set.intersection(*(set(cell.dev_scores.index) for cell in cells)) if cells else set()
        return max(cells, key=lambda cell: cell.dev_scores[list(shared) or slice(None)].mean(), default=None)

    def pairs(self, system: str, rival: str) -> Iterator[tuple[Cell, Cell]]:
        """Each cell of `system` with its twin of `rival`, where the two share a seed and fold."""
        for cell in self.cells:
            other = self.twin(cell, rival) if cell.system == system else None
            if other and set(cell.predictions["run"]) & set(other.predictions["run"]):
                yield cell, other

    def _cells(self) -> Iterator[Cell]:
        tested = [(record, test) for record in self.records for test in record.summary["metrics"]]
        grouped: dict[tuple[str, str], dict[tuple[int, ...], tuple[Record, str]]] = {}
        options_of: dict[tuple[str, str], list[dict[str, Any]]] = {}
        tasks = _task_names(tested, self.encoder)
        for (record, test), task in zip(tested, tasks, strict=True):
            config, options = _config(record), _options(record)
            options_of.setdefault((task, _kind(config["system"])), []).append(options)
            repeats = grouped.setdefault((task, repr((config["system"], options))), {})
            # One model may be recorded twice, with two lists of test sets. It counts once.
            repeats.setdefault(tuple(config[name] for name in _REPEATS), (record, test))
        for (task, _), repeats in grouped.items():
            records, tests = zip(*(repeats[key] for key in sorted(repeats)), strict=True)
            system, options = _config(records[0])["system"], _options(records[0])
            # What suits one data set or encoder may not suit another, so in these the task decides what is usual.
            peers = _commonest(options_of[task, _kind(system)])
            usual = self.usual[_kind(system)] | {name: peers[name] for name in ("recombine_dev", "patience")}
            if _config(records[0])["encoder"] != self.encoder:
                usual["layer"] = peers["layer"]
            unusual = {name: value for name, value in options.items() if value != usual[name]}
            yield Cell(task, tests[0], system, options, unusual, records)


def type_of(data_set: str) -> str | None:
    """I, II or III, where the name tells. The authors' spray/load test sets are of type III."""
    last = data_set.partition(":")[0].rpartition("/")[2]
    return "III" if last == "test" and data_set in DOWNLOADS else last if last in TYPES else None


def score_table(cells: Sequence[Cell]) -> pd.DataFrame:
    """`score`, `low` and `high` for each of one task's cells by name, and then for the first cell's controls."""
    rows: dict[str, Mapping[str, float]] = {cell.name: cell.share() for cell in cells}
    first = next((cell for cell in cells if cell.system != "no-context"), cells[0])
    for column, name in CONTROLS.items():
        learnt = column == "no_context"
        rows.setdefault(name, first.share(column) if learnt else {"score": first.predictions[column].mean()})
    return pd.DataFrame(rows).T


def _config(record: Record) -> dict[str, Any]:
    return _DEFAULTS | record.summary["config"]


def _run_name(record: Record) -> str:
    return "{seed}/{fold}".format(**_config(record))


def _options(record: Record) -> dict[str, Any]:
    """A setting that was left open and one that was spelt out are the same option."""
    config = _config(record)
    automatic = TrainConfig.model_construct(system=config["system"]).standardises
    resolved = {
        "standardise": None if config["standardise"] == automatic else config["standardise"],
        "layer": record.summary["embedding"]["layer"],
    }
    return {name: resolved.get(name, config[name]) for name in _OPTIONS}


def _kind(system: str) -> str:
    return "matcher" if system in MATCHERS else "paper"


def _commonest(settings: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """Each setting's most frequent value; among equals, its default."""
    counts = {name: Counter(each[name] for each in settings) for name in settings[0]}
    return {
        name: max(sorted(count, key=str), key=lambda value: (count[value], value == _DEFAULTS.get(name)))
        for name, count in counts.items()
    }


def _order(cell: Cell) -> tuple[Any, ...]:
    """The FFNN; continuous, discrete and joint latents; the control; the matcher."""
    system = cell.system
    rank = {"ffnn": 0, "no-context": 4, "matcher": 5, "matcher-no-context": 6}.get(
        system, 1 + ("x" in system) + ("+" in system)
    )
    return rank, len(system), cell.name


def _task_names(tested: Sequence[tuple[Record, str]], encoder: str) -> list[str]:
    """The shortest names that keep apart what must not be averaged, such as two files that had one name."""
    settings = [{name: _config(record)[name] for name in _TASK} for record, _ in tested]
    names = [
        ", ".join(
            [each["train"] if test == each["train"] else f"{each['train']} → {test}"]
            + ["lexical split"] * (each["split"] == "lexical")
            + [without_owner(each["encoder"])] * (each["encoder"] != encoder)
        )
        for each, (_, test) in zip(settings, tested, strict=True)
    ]
    for field in _TASK:
        names = told_apart(names, names, [f"{field}={each[field]}" for each in settings])
    models = [f"revision {record.summary['embedding']['revision'][:7]}" for record, _ in tested]
    names = told_apart(names, names, models)
    names = told_apart(names, names, [f"method {record.summary['method']}" for record, _ in tested])
    # Folds have different problems by design, so content is compared within a fold.
    contents = [
        "content " + digest([record.summary["data"][part]["checksum"] for part in ("train", f"test {test}")])[:6]
        for record, test in tested
    ]
    folds = [f"{name}/{_config(record)['fold']}" for name, (record, _) in zip(names, tested, strict=True)]
    return told_apart(names, folds, contents)


def clusters(rows: pd.DataFrame, split: str) -> pd.Series:
    """A problem's lexical group, or else the problem itself.

    A type III problem mixes groups. Under the lexical split they are few, and it goes with the group of its answer.
    """
    single = (rows["group"] != "") & ~rows["group"].str.contains(GROUP_SEPARATOR, regex=False)
    if single.all():
        return rows["group"]
    return rows["factor_seed"].fillna(rows["item"]) if split == "lexical" and "factor_seed" in rows else rows["item"]
