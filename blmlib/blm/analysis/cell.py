"""The runs of one system on one task of matrices: what they chose, and what the shortcuts score."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from blmlib.blm.analysis.older_records import shortcuts_beside
from blmlib.blm.files.labels import rules_of
from blmlib.blm.files.published import DOWNLOADS
from blmlib.blm.generate.templates import TYPES
from blmlib.blm.problems import CORRECT
from blmlib.blm.sets.shortcuts import SHORTCUTS
from blmlib.blm.solvers.registry import BUILT_IN, LatentSystem
from blmlib.experiments.cells import Cell as BaseCell
from blmlib.experiments.cells import config_of
from blmlib.experiments.runs import Record
from blmlib.experiments.stats import Estimate


@dataclass(eq=False, repr=False)
class BlmCell(BaseCell):
    """The runs of one system with one set of options, on one task: a training set, a test set and an encoder.

    A `Study` gives these. They have all that a `Cell` has, and can also say which wrong candidates were chosen.

    :param task: The task's name in its study.
    :param test: The name of the test set.
    :param system: The system's name.
    :param options: The settings that the runs share.
    :param unusual: The options in which it differs from most of its kind in the study.
    :param records: The runs.

    >>> from blmlib.blm.analysis.study import Study
    >>> from blmlib.runner.notebooks import book_results
    >>> [cell] = Study(book_results() / "agrf").find("agrf/I, lexical split", "1x2+5")
    >>> cell.f1_by_run.round(2).tolist()
    [0.8, 0.88, 0.73, 0.68, 0.74, 0.82, 0.91, 0.79]
    >>> print(f"{cell.chose(['WN1', 'WN2']).mean():.2f}")  # how often an attractor had the wrong number
    0.09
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
        return declared_by(self.records[0])

    @property
    def kind(self) -> str:
        """`paper` if the system reads one vector a sentence, `matcher` if it can read tokens, or `prompt`."""
        return system_kind(self.records[0])

    @cached_property
    def layer(self) -> int | None:
        """The layer that the system read, counting from 0. A prompt has none, and nor have a user's own vectors."""
        return None if self.kind == "prompt" or self.config["vectors"] else int(self.options["layer"])

    @property
    def revision(self) -> str:
        """That of the encoder, or the checksum of a user's own vectors."""
        return str(self.summary["embedding"]["revision"])

    @cached_property
    def problems(self) -> tuple[str, str]:
        """The checksums of the first run's training and test problems."""
        return self.summary["data"]["train"]["checksum"], self.summary["data"][f"test {self.test}"]["checksum"]

    @property
    def dev_scores(self) -> pd.Series:
        """For each run, the development F1 of the weights that were kept. A prompt has NaN."""
        scores = [record.history.reindex(columns=["dev_score"])["dev_score"].max() for record in self.records]
        return pd.Series(scores, self._run_names)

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
        """For each row of `predictions`, 1 if the chosen candidate has one of `labels`, alone or in a compound.

        :param labels: The labels of candidates, such as `["WN1", "WN2"]`.
        :param column: `label` for the paper's terms, or `source_label` for the file's own.
        """
        chosen = self.predictions[column]
        hits = [label for label in chosen.unique() if label in labels or set(self.rules_of(label)) & set(labels)]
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
        return list(dict.fromkeys(rule for label in labels for rule in self.rules_of(label) if rule != CORRECT))

    def rules_of(self, label: str) -> list[str]:
        """The rules that a label names. A generated set may have compounds of its own template's labels."""
        return rules_of(label, self._template_rules)

    @cached_property
    def _template_rules(self) -> list[str]:
        """In a generated set, each rule of a compound is also offered alone."""
        is_generated = {"factor_seed", "factor_type"} <= set(self.predictions.columns)
        return list(self.offered.index) if is_generated else []

    @cached_property
    def shortcuts(self) -> pd.DataFrame:
        """For each row of `predictions`, the credit of each shortcut that is known for all the runs."""
        parts = []
        for record, (_, rows) in zip(self.records, self.predictions.groupby("record"), strict=True):
            if "position" not in record.predictions and len(beside := shortcuts_beside(record, self.test)):
                rows = rows[["item"]].join(beside, on="item")
            parts.append(rows.filter(list(SHORTCUTS)))
        return pd.concat(parts).dropna(axis=1).rename(columns=SHORTCUTS)

    @property
    def best_shortcut(self) -> str | None:
        """The one that solves the most test problems, a choice that favours the shortcuts. None if some are unknown."""
        return str(self.shortcuts.mean().idxmax()) if "position" in self.shortcuts else None

    def minus(self, other: "BlmCell", labels: Collection[str] = (CORRECT,)) -> Estimate | None:  # type: ignore[override]
        """How much more often this chooses `labels` than `other` does, on the same problems with the same seeds.

        :param other: Another cell of the same task. The result is None if the two share no problem and seed.
        :param labels: The labels to count. By default that is the right answer's, which compares the scores.
        """
        return self._paired(self.chose(labels), other, other.chose(labels))

    def lead_over(self, other: "BlmCell", outcomes: pd.Series) -> Estimate | None:
        """As `minus`, but against any outcomes of the other cell's problems, such as a shortcut's.

        :param other: This cell, or another of the same task.
        :param outcomes: A number from 0 to 1 for each row of the other's `predictions`.
        """
        return self._paired(self.chose([CORRECT]), other, outcomes)

    @property
    def parts(self) -> list[str]:
        """The parts of the latent that every run recorded masking."""
        complete = self.predictions.dropna(axis=1)
        return [name.removeprefix("masked_") for name in complete.columns if name.startswith("masked_")]


def type_of(data_set: str) -> str | None:
    """I, II or III, where the name tells. The authors' spray/load test sets are of type III."""
    last = data_set.partition(":")[0].rpartition("/")[2]
    return "III" if last == "test" and data_set in DOWNLOADS else last if last in TYPES else None


def declared_by(record: Record) -> dict[str, Any]:
    """A record that does not say is of one of blmlib's own systems."""
    return record.summary.get("system") or BUILT_IN.get(config_of(record)["system"], LatentSystem).describe()


def system_kind(record: Record) -> str:
    return {"vectors": "paper", "text": "prompt"}.get(declared_by(record)["reads"], "matcher")
