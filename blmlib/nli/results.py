"""A folder of `nli` or `phase_shift` records, in cells in which runs differ only in their seed."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from blmlib.display import plots
from blmlib.experiments import stats
from blmlib.experiments.runs import Record, Runs, records_of, told_apart
from blmlib.models.encoders import without_owner
from blmlib.nli.acceptance import NAMES, measures, omega_curve
from blmlib.nli.config import SYSTEMS
from blmlib.nli.controls import CONTROLS

_TRAINING = (
    "labels",
    "epochs",
    "lr",
    "batch_size",
    "limit",
    "add_full_stops",
    "vectors",
    "train",
    "data_seed",
    "language",
)
_SAMPLING = ("test_limit", "permutations", "data_seed", "language")


@dataclass(frozen=True, eq=False)
class Cell:
    """One model on one sample of permuted pairs. `test` names the file."""

    model: str
    test: str
    records: tuple[Record, ...]
    _measured: dict[str, pd.DataFrame] = field(default_factory=dict, init=False, repr=False)

    @property
    def summary(self) -> dict[str, Any]:
        """The first run's run.json."""
        return self.records[0].summary

    @property
    def config(self) -> dict[str, Any]:
        """The first run's settings."""
        return self.summary["config"]

    @property
    def data(self) -> dict[str, Any]:
        """The test set's counts and checksums."""
        return self.summary["data"][f"test {self.test}"]

    @property
    def counts(self) -> tuple[int, int]:
        """How many permutations a pair has, and how many classes there are."""
        return self.summary["permutations"], len(self.summary["classes"])

    @cached_property
    def rows(self) -> pd.DataFrame:
        """A row for each seed and pair."""
        return self._joined([record.predictions for record in self.records])

    @cached_property
    def bleu(self) -> pd.DataFrame:
        """A row for each seed, pair and band of BLEU-2, with the pair's `premise`."""
        bands = self._joined([table for record in self.records if (table := record.table("bleu")) is not None])
        return bands.merge(self.rows[["seed", "item", "premise"]])

    def measures(self, control: str = "") -> pd.DataFrame:
        """Every measure of the model, or of a control, with its interval."""
        if control not in self._measured:
            self._measured[control] = measures(self.rows, *self.counts, control)
        return self._measured[control].copy()

    def _joined(self, tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
        seeds = [record.summary["config"]["seed"] for record in self.records]
        parts = [table[table["test"] == self.test].assign(seed=seed) for table, seed in zip(tables, seeds, strict=True)]
        return pd.concat(parts, ignore_index=True)


def read_cells(folder: Runs) -> list[Cell]:
    """The `nli` runs at or below `folder`, by test set and then by system."""
    tested = [(record, test) for record in records_of(folder, "nli") for test in record.summary["metrics"]]
    summaries, configs = [record.summary for record, _ in tested], [record.summary["config"] for record, _ in tested]
    names, tests = [_model_name(config) for config in configs], [test for _, test in tested]
    for details in (
        *([f"{name}={config[name]}" * bool(config[name]) for config in configs] for name in ("encoder", *_TRAINING)),
        [f"revision {each['embedding'].get('revision', '')[:13]}" for each in summaries],
        *(
            [f"{part} {each['data'].get(part, {}).get('checksum', 'none')[:6]}" for each in summaries]
            for part in ("train", "vectors")
        ),
        [f"method {each['method']}" for each in summaries],
        *([f"{name}={config[name]}" * bool(config[name]) for config in configs] for name in (*_SAMPLING, "treebank")),
        [f"treebank {each['data'].get('treebank', {}).get('checksum', '')[:6]}" for each in summaries],
        [f"content {record.summary['data'][f'test {test}']['checksum'][:6]}" for record, test in tested],
        [f"stimuli {record.summary['data'][f'test {test}']['stimuli'][:6]}" for record, test in tested],
    ):
        names = told_apart(names, list(zip(names, tests, strict=True)), details)
    seeds: dict[tuple[str, str], dict[int, Record]] = defaultdict(dict)
    for name, (record, test) in zip(names, tested, strict=True):
        # One model may be recorded twice, with two lists of test sets. It counts once.
        seeds[name, test].setdefault(record.summary["config"]["seed"], record)
    cells = [Cell(name, test, tuple(runs[seed] for seed in sorted(runs))) for (name, test), runs in seeds.items()]
    return sorted(
        cells, key=lambda cell: ("mnli" not in cell.test, cell.test, SYSTEMS.index(cell.config["system"]), cell.model)
    )


def read_shifts(folder: Runs) -> dict[str, pd.DataFrame]:
    """The predictions of each `phase_shift` run at or below `folder`, under the shortest name that tells it apart."""
    records = records_of(folder, "phase_shift")
    configs = [record.summary["config"] for record in records]
    names = [without_owner(each["encoder"]) + ", first token pinned" * each["pin_first"] for each in configs]
    tests = [each["test"] for each in configs]
    names = told_apart(names, [0] * len(names), tests)
    for name in ("encoder", "per_paradigm", "data_seed", "shifts"):
        names = told_apart(names, names, [f"{name}={each[name]}" for each in configs])
    names = told_apart(names, names, [f"run {record.folder.name[:6]}" for record in records])
    return {
        name: record.predictions for name, record in sorted(zip(names, records, strict=True), key=lambda pair: pair[0])
    }


def measure_table(rows: pd.DataFrame, q: int, classes: int) -> pd.DataFrame:
    """Every measure as text: the model's with its interval, and each control's."""
    own = measures(rows, q, classes).apply(plots.with_interval, axis=1)
    controls = {name: measures(rows, q, classes, control)["score"] for control, name in CONTROLS.items()}
    return pd.DataFrame({"model": own, **controls}).rename(index=NAMES)


def plot_omega(axes: Axes, rows: pd.DataFrame, q: int, classes: int, colour: str = plots.BLUE) -> None:
    """The whole curve of the model and its controls, with the model's three named points."""
    for (control, name), style in zip(CONTROLS.items(), ("-", "--", ":"), strict=True):
        _steps(axes, omega_curve(rows[f"{control}_accepted"], q), color=plots.GREY, linestyle=style, label=name)
    _steps(axes, omega_curve(rows["accepted"], q), color=colour, label="model")
    points = measures(rows, q, classes).loc[["omega_max", "omega_rand", "omega_all"]]
    axes.vlines([0, 1 / classes, 1], points["low"], points["high"], color=colour, alpha=0.5)
    axes.plot([0, 1 / classes, 1], points["score"], "o", color=colour, markersize=4, label="Ω max, rand and 1.0")
    axes.set(xlabel="x, a share of the permutations", ylabel="Ω x", ylim=(-0.03, 1.05))


def plot_entropy(axes: Axes, rows: pd.DataFrame, classes: int, colour: str = plots.BLUE) -> None:
    """The entropy on the pairs as written and on their accepted permutations, under that of knowing nothing."""
    accepted = [rows.loc[rows["solved"] == solved, "entropy_accepted"].dropna() for solved in (True, False)]
    labels = ["as\nwritten", "accepted,\nsolved", "accepted,\nfailed"]
    look = {"medianprops": {"color": colour}, "flierprops": {"markersize": 2}}
    axes.boxplot([rows["entropy"], *accepted], tick_labels=labels, **look)  # type: ignore[arg-type]
    axes.axhline(math.log(classes), color=plots.GREY, linestyle="--")
    axes.tick_params(axis="x", labelsize="x-small")
    axes.set_ylabel("entropy (nats)")


def plot_by_bleu(axes: Axes, bands: pd.DataFrame, colour: str = plots.BLUE) -> None:
    """Acceptance by BLEU-2 over all permutations, as in the paper, and with each pair's own level taken out.

    Short pairs keep more bigrams and may be easier. So the second line is the overall mean, plus how much a pair's
    permutations in a band exceed all of its own. A band needs five pairs, and its interval is over premises and seeds.
    """
    counts = ["accepted", "permutations"]
    own, overall = bands.groupby(["seed", "item"])[counts].transform("sum"), bands[counts].sum()
    levelled = _share(bands) - _share(own) + _share(overall)
    found = {}
    for edge, rows in bands.groupby("bleu"):
        if rows["item"].nunique() >= 5:
            mean = stats.mean_over_runs_and_items(levelled[rows.index], rows["seed"], rows["premise"])
            found[edge] = (_share(rows[counts].sum()), mean.value, *mean.interval())
    table = pd.DataFrame.from_dict(found, orient="index", columns=["pooled", "value", "low", "high"])
    axes.plot(table["pooled"], ".--", color=plots.GREY, label="all pairs pooled")
    axes.vlines(table.index, table["low"], table["high"], color=colour, alpha=0.5)
    axes.plot(table["value"], "o-", color=colour, markersize=3, label="within pairs")
    axes.set(xlabel="BLEU-2 (band's lower edge)", ylabel="share accepted", ylim=(0, 1.05))


def gain_from_bigrams(bands: pd.DataFrame) -> tuple[float, float]:
    """The interval for the acceptance of a pair's permutations in the higher bands, less its own in the lowest."""
    keys, lowest = ["seed", "premise", "item"], bands["bleu"] == 0
    low, high = (each.groupby(keys)[["accepted", "permutations"]].sum() for each in (bands[lowest], bands[~lowest]))
    gains = (_share(high) - _share(low)).dropna()
    if gains.empty:
        return -1, 1
    seeds, premises = map(gains.index.get_level_values, keys[:2])
    return stats.mean_over_runs_and_items(gains, seeds, premises).interval()


def plot_by_shift(axes: Axes, found: pd.DataFrame) -> None:
    """The accuracies of `by_shift` with their intervals, over the control that picks the shorter sentence."""
    axes.plot(found["shorter"], "--", color=plots.GREY)
    axes.vlines(found.index, found["accuracy_low"], found["accuracy_high"], color=plots.BLUE, alpha=0.5)
    axes.plot(found["accuracy"], "o-", color=plots.BLUE, markersize=3)
    axes.set(xlabel="shift k", ylabel="accuracy", ylim=(0, 1.03))


def _share(counts: Any) -> Any:
    return counts["accepted"] / counts["permutations"]


def _steps(axes: Axes, curve: pd.Series, **style: Any) -> None:
    axes.step([*curve.index, 1], [*curve, curve.iloc[-1]], where="post", **style)


def _model_name(config: Mapping[str, Any]) -> str:
    encoder = without_owner(config["encoder"] or "")
    name = {"pretrained": encoder, "finetuned": f"{encoder}, fine-tuned"}.get(config["system"], config["system"])
    name += f", λ={config['entropy_weight']:g}" * bool(config["entropy_weight"])
    return name + ", chosen by acceptance" * config.get("choose_by_acceptance", False)
