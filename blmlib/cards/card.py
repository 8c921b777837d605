"""A finished card: its scores, their controls, and their differences from other models on the same items."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from blmlib.cards.tests import Score, card_tests
from blmlib.data.storage import check_format
from blmlib.data.textfiles import read_json
from blmlib.errors import InputError, one_of
from blmlib.experiments import stats
from blmlib.experiments.cells import Cell, config_class
from blmlib.experiments.runs import read_record
from blmlib.runner.notebooks import book_root

FORMAT = 1
FILE, DONE = "card.json", "done"
SUMMARY = ["model", "test", "score", "low", "high", "control", "status"]
_STEP = re.compile(r"(?:step|checkpoint|ckpt|epoch)[-_]?(\d+)", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Result:
    """One model's result for one row of a card. `rows` has the `item`, its `cluster`, the `score`, and each control."""

    model: str
    test: Score
    cell: Cell
    rows: pd.DataFrame

    @property
    def source(self) -> str:
        """A checksum that all the samples of one set have, so that equal names of items mean equal items."""
        summary = self.cell.summary
        # A generated set has no checksum of the whole. Its training part comes from the same generator and words.
        whole = summary.get("whole_set") or summary["data"].get("train", {}).get("checksum")
        return whole or summary["data"][f"test {self.cell.test}"]["checksum"]

    @property
    def best_control(self) -> str:
        """The control with the highest score on these very items, a choice that favours the controls."""
        return max(
            (name for name in self.test.controls.values() if name in self.rows), key=lambda name: self.rows[name].mean()
        )

    def share(self, column: str = "score", among: pd.Index | None = None) -> dict[str, float]:
        """`score`, `low` and `high`, on all the items or on those `among`. Too few clusters give no interval."""
        rows = self.rows if among is None else self.rows.loc[among]
        found = stats.share_over_runs(rows[column], np.zeros(len(rows)), rows["cluster"], self._count(rows))
        return stats.unless_too_few(found, rows["cluster"])

    def lead(self, rival: pd.Series) -> dict[str, float]:
        """The score less a rival's outcomes, paired on the rival's items: `score`, `low`, `high` and `p`."""
        rows = self.rows.loc[rival.index]
        found = stats.paired_difference(rows["score"] - rival, np.zeros(len(rows)), rows["cluster"], self._count(rows))
        bounds = stats.bounded_difference(found, rows["cluster"])
        return bounds | {"p": np.nan if stats.too_few(rows["cluster"]) else found.p_value}

    def _count(self, rows: pd.DataFrame) -> int:
        counts_clusters = config_class(self.cell.experiment).cell_rules.counts_clusters
        return rows["cluster"].nunique() if counts_clusters else len(rows)


class Card:
    """The results of `blmlib report model`.

    :param folder: The folder of the report. `None` is the card of the book's reference models.

    >>> from blmlib.cards.card import Card
    >>> scores = Card().summary().set_index(["model", "test"])
    >>> print(f"{scores.loc[('openai-community/gpt2', 'BLiMP'), 'score']:.1f}")
    0.8
    """

    def __init__(self, folder: str | os.PathLike[str] | None = None) -> None:
        self.folder = Path(folder).expanduser() if folder else book_root() / "book/cards"
        content = read_card_file(self.folder)
        self.models: dict[str, dict[str, Any]] = content["models"]
        self.minutes: float | None = content["minutes"]
        self._entries: list[dict[str, Any]] = content["entries"]

    def of(self, *models: str) -> "Card":
        """The same card with only some of its models.

        :param models: Their names, as in `models`.
        """
        part = Card(self.folder)
        part.models = {name: self.models[one_of(name, self.models, "models")] for name in models}
        part._entries = [entry for entry in self._entries if entry["model"] in models]
        return part

    @cached_property
    def results(self) -> dict[tuple[str, str], Result]:
        """By model and test, for the tests that were done."""
        found = (_result(entry, score, self.folder) for entry, score in self._rows() if score and entry["runs"])
        return {(each.model, each.test.name): each for each in found}

    def summary(self) -> pd.DataFrame:
        """A row for each model and test, with `model`, `test`, `score`, `low`, `high`, `control` and `status`.

        Further ones give the count of `items`, the `control_name`, and the paired `lead` over that control with its
        interval. Its `p` has Holm's correction over the tests of one model.
        """
        rows = []
        for entry, score in self._rows():
            row = {"model": entry["model"], "test": score.name if score else entry["test"], "status": entry["status"]}
            if result := self.results.get((row["model"], row["test"])):
                control = result.rows[result.best_control]
                lead = result.lead(control)
                row |= result.share() | {
                    "control": control.mean(),
                    "items": result.rows.index.get_level_values(0).nunique(),
                }
                row |= {"control_name": result.best_control, "lead": lead["score"], "p": lead["p"]}
                row |= {"lead_low": lead["low"], "lead_high": lead["high"]}
            rows.append(row)
        table = pd.DataFrame(rows, columns=[*SUMMARY, "items", "control_name", "lead", "lead_low", "lead_high", "p"])
        return table.assign(p=table.groupby("model")["p"].transform(_corrected)).astype({"items": "Int64"})

    def controls(self) -> pd.DataFrame:
        """A row for each model, test and control, with `score`, `low` and `high`."""
        return pd.DataFrame(
            {"model": model, "test": test, "control": name, **result.share(name)}
            for (model, test), result in self.results.items()
            for name in result.rows.columns.drop(["cluster", "score"])
        )

    def beside(self, other: "Card") -> pd.DataFrame:
        """A row for each model, test and `rival` of the other card, on the `items` that both were given.

        It has both scores, and the model's paired `lead` with its interval. Its `p` has Holm's correction by model.

        :param other: Another card, or this one to compare its models with one another.
        """
        rows = []
        for (model, test), ours in self.results.items():
            for theirs in (each for (_, name), each in other.results.items() if name == test):
                is_itself = other.folder == self.folder and theirs.model == model
                if (
                    not is_itself
                    and theirs.source == ours.source
                    and len(common := ours.rows.index.intersection(theirs.rows.index))
                ):
                    rival, lead = theirs.share(among=common), ours.lead(theirs.rows["score"].loc[common])
                    row = {
                        "model": model,
                        "test": test,
                        "rival": theirs.model,
                        "items": common.get_level_values(0).nunique(),
                    }
                    row |= {"score": ours.share(among=common)["score"], **_named("rival_score", rival)}
                    rows.append(row | _named("lead", lead) | {"p": lead["p"]})
        if not rows:
            return pd.DataFrame(columns=["model", "test", "rival"])
        table = pd.DataFrame(rows)
        return table.assign(p=table.groupby("model")["p"].transform(_corrected))

    def revisions(self) -> dict[str, list[str]]:
        """The models that are stages of one training, in order, under their common name.

        They are revisions of one model of the Hub, or folders whose names differ only in the number of a step.
        """
        series: dict[str, list[str]] = defaultdict(list)
        for label, model in self.models.items():
            series[_STEP.sub("", model["model"]).strip("-_ ") or "checkpoints"].append(label)
        return {name: sorted(labels, key=_step_of) for name, labels in series.items() if len(labels) > 1}

    def _rows(self) -> Iterator[tuple[Mapping[str, Any], Score | None]]:
        tests = {test.name: test for test in card_tests()}
        for entry in self._entries:
            yield from ((entry, score) for score in (tests[entry["test"]].scores if entry["test"] in tests else [None]))


def read_card_file(folder: Path) -> dict[str, Any]:
    """The content of a report's `card.json`."""
    if not (path := folder / FILE).is_file():
        raise InputError(f"{folder} holds no card. Make one with blmlib report model.")
    if not isinstance(content := read_json(path), dict):
        raise InputError(f"{path} is damaged. Remove it, and repeat the command that made it.")
    check_format(content.get("format"), FORMAT, path)
    if not {"minutes", "models", "entries", "seconds"} <= set(content):
        raise InputError(f"{path} is damaged. Remove it, and repeat the command that made it.")
    return content


def _result(entry: Mapping[str, Any], score: Score, folder: Path) -> Result:
    records = [read_record(folder / "runs" / Path(name).name) for name in entry["runs"]]
    cell, *controls = (Cell([record], next(iter(record.summary["metrics"]))) for record in records)
    [test] = [test for test in card_tests() if test.name == entry["test"]]
    by_column = defaultdict(list)
    for column, control in zip(test.control_columns, controls, strict=False):  # an older card has fewer
        by_column[column].append(control)
    chosen = {column: max(own, key=_dev_score) if own[1:] else own[0] for column, own in by_column.items()}
    rows = cell.predictions.assign(**{column: each.predictions[score.column] for column, each in chosen.items()})
    names = {score.column: "score", **score.controls, **score.also}
    outcomes = rows.filter(list(names)).rename(columns=names).astype(float) / (
        cell.summary[score.out_of] if score.out_of else 1
    )
    # A probe has several rows for an item.
    index = pd.MultiIndex.from_arrays([rows["item"].astype(str), rows.groupby("item").cumcount()])
    return Result(entry["model"], score, cell, outcomes.assign(cluster=rows["cluster"]).set_axis(index))


def _dev_score(cell: Cell) -> float:
    return float(cell.records[0].history["dev_score"].max())


def _named(name: str, found: Mapping[str, float]) -> dict[str, float]:
    return {name: found["score"], f"{name}_low": found["low"], f"{name}_high": found["high"]}


def _corrected(p_values: pd.Series) -> pd.Series:
    known = p_values.dropna()
    return pd.Series(stats.holm(known), known.index).reindex(p_values.index)


def _step_of(label: str) -> float:
    """A stage with no number, such as `main`, comes last."""
    found = _STEP.search(label)
    return int(found[1]) if found else np.inf
