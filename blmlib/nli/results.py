"""A folder of `nli` records as named cells, and the tables and plots of their measures."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from blmlib._moved import keep_old_names
from blmlib.display import plots
from blmlib.experiments import stats
from blmlib.experiments.cells import Cell as BaseCell
from blmlib.experiments.grouping import add_details, group_records, name_apart
from blmlib.experiments.runs import Record, Runs, records_of
from blmlib.experiments.scores import counts_by_run, counts_in_words
from blmlib.models.encoders import without_owner
from blmlib.nli.acceptance import NAMES, estimate, measures, omega_curve, outcomes
from blmlib.nli.config import SYSTEMS
from blmlib.nli.controls import CONTROLS


@dataclass(eq=False, repr=False)
class NliCell(BaseCell):
    """One model on one sample of permuted pairs. `test` names the file."""

    model: str
    test: str
    records: tuple[Record, ...]

    def __post_init__(self) -> None:
        super().__init__(self.records, self.test, self.model)
        self._measured: dict[str, pd.DataFrame] = {}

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
        return self.predictions.rename(columns={"run": "seed"}).drop(columns=["record", "cluster"])

    @cached_property
    def bleu(self) -> pd.DataFrame:
        """A row for each seed, pair and band of BLEU-2, with the pair's `premise`."""
        bands = self.table("bleu").rename(columns={"run": "seed"}).drop(columns="record")
        return bands.merge(self.rows[["seed", "item", "premise"]])

    def measures(self, control: str = "") -> pd.DataFrame:
        """Every measure of the model, or of a control, with its interval if it rests on ten premises or more."""
        if control not in self._measured:
            self._measured[control] = shown_measures(self.rows, *self.counts, control)
        return self._measured[control].copy()


def read_cells(folder: Runs) -> list[NliCell]:
    """The `nli` runs at or below `folder` in cells, by test set and then by system.

    A cell has the name of its `model` and its `test` set, and `measures()` gives its scores with their intervals.

    :param folder: Where the run records are, at any depth. A list of `Record` will do too.

    >>> from blmlib.nli.results import read_cells
    >>> from blmlib.runner.notebooks import book_results
    >>> cells = {(cell.model, cell.test): cell for cell in read_cells(book_results() / "nli_transformers")}
    >>> scores = cells["roberta-large-mnli", "mnli/dev_matched.jsonl"].measures()["score"]
    >>> scores[["accuracy", "omega_max"]].round(1).to_dict()
    {'accuracy': 0.9, 'omega_max': 1.0}
    """
    found = group_records(records_of(folder, "nli"))
    names = name_apart([_model_name(cell.config) for cell in found], found, within=[cell.test for cell in found])
    # Two files may have one name, and no model in common.
    files = [f"test file {cell.summary['data'][f'test {cell.test}']['checksum'][:6]}" for cell in found]
    names = add_details(names, [cell.test for cell in found], files)
    cells = [NliCell(name, str(cell.test), cell.records) for name, cell in zip(names, found, strict=True)]
    return sorted(cells, key=_order)


def shown_estimate(rows: pd.DataFrame, values: pd.Series, q: int = 1) -> dict[str, float]:
    """`estimate`, with NaN for the interval of too few premises."""
    return stats.unless_too_few(estimate(rows, values, q), rows.loc[values.index, "premise"])


def shown_measures(rows: pd.DataFrame, q: int, classes: int, control: str = "") -> pd.DataFrame:
    """`shown_estimate` for every measure of the model, or of a control."""
    prefix = f"{control}_" if control else ""
    found = outcomes(rows[f"{prefix}solved"], rows[f"{prefix}accepted"], q, classes)
    return pd.DataFrame({name: shown_estimate(rows, values, q) for name, values in found.items()}).T


def in_print(rows: pd.DataFrame, values: pd.Series, q: int = 1) -> str:
    """`estimate` as text. With too few premises, counts stand for the interval: `0.35 (70 of 200; 2 premises)`."""
    found = shown_estimate(rows, values, q)
    if values.empty or pd.notna(found["low"]):
        return plots.with_interval(found)
    covered = rows.loc[values.index]
    seeds = covered["seed"] if "seed" in covered else [0] * len(covered)
    counts = counts_by_run(values, seeds, covered["premise"], trials=1 if values.dtype == bool else q)
    return f"{plots.as_score(found['score'])} ({counts_in_words(counts, 'premise')})"


def measures_in_print(rows: pd.DataFrame, q: int, classes: int) -> pd.Series:
    """`in_print` for every measure of the model."""
    found = outcomes(rows["solved"], rows["accepted"], q, classes)
    return pd.Series({name: in_print(rows, values, q) for name, values in found.items()})


def against_published(cell: NliCell, figures: pd.Series) -> pd.DataFrame:
    """A row for each published measure: `published`, `ours`, and whether it lies inside our interval, as `place`.

    That is `inside`, `outside` or `not compared`. Ω max and Pᶠ depend on q, and compare only at the paper's 100.
    """
    found = cell.measures().loc[figures.index]
    inside = figures.between(found["low"], found["high"]).map({True: "inside", False: "outside"})
    compares = found["low"].notna() & ((cell.counts[0] == 100) | ~figures.index.isin(["omega_max", "p_flipped"]))
    return pd.DataFrame({"published": figures, "ours": found["score"], "place": inside.where(compares, "not compared")})


def measure_table(rows: pd.DataFrame, q: int, classes: int) -> pd.DataFrame:
    """Every measure as text: the model's with its interval, and each control's."""
    own = measures_in_print(rows, q, classes)
    controls = {name: measures(rows, q, classes, control)["score"] for control, name in CONTROLS.items()}
    return pd.DataFrame({"model": own, **controls}).rename(index=NAMES)


def plot_omega(axes: Axes, rows: pd.DataFrame, q: int, classes: int, colour: str = plots.BLUE) -> None:
    """The whole curve of the model and its controls, with the model's three named points."""
    for (control, name), style in zip(CONTROLS.items(), ("-", "--", ":"), strict=True):
        _steps(axes, omega_curve(rows[f"{control}_accepted"], q), color=plots.GREY, linestyle=style, label=name)
    _steps(axes, omega_curve(rows["accepted"], q), color=colour, label="model")
    points = shown_measures(rows, q, classes).loc[["omega_max", "omega_rand", "omega_all"]]
    axes.vlines([0, 1 / classes, 1], points["low"], points["high"], color=colour, alpha=0.5)
    axes.plot([0, 1 / classes, 1], points["score"], "o", color=colour, markersize=4, label="Ω max, rand and 1.0")
    axes.set(xlabel="x, a share of the permutations", ylabel="pairs with more\nthan x accepted", ylim=(-0.03, 1.05))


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
    permutations in a band exceed all of its own. A band needs five pairs to be shown, and ten premises for its
    interval, which is over premises and seeds.
    """
    counts = ["accepted", "permutations"]
    own, overall = bands.groupby(["seed", "item"])[counts].transform("sum"), bands[counts].sum()
    levelled = _share(bands) - _share(own) + _share(overall)
    found = {}
    for edge, rows in bands.groupby("bleu"):
        if rows["item"].nunique() >= 5:
            mean = stats.mean_over_runs_and_items(levelled[rows.index], rows["seed"], rows["premise"])
            bounds = (math.nan, math.nan) if stats.too_few(rows["premise"]) else mean.interval()
            found[edge] = (_share(rows[counts].sum()), mean.value, *bounds)
    table = pd.DataFrame.from_dict(found, orient="index", columns=["pooled", "value", "low", "high"])
    axes.plot(table["pooled"], ".--", color=plots.GREY, label="all pairs pooled")
    axes.vlines(table.index, table["low"], table["high"], color=colour, alpha=0.5)
    axes.plot(table["value"], "o-", color=colour, markersize=3, label="within pairs")
    axes.set(xlabel="BLEU-2 (band's lower edge)", ylabel="permutations\naccepted (share)", ylim=(0, 1.05))


def gain_from_bigrams(bands: pd.DataFrame) -> tuple[float, float]:
    """The interval for the acceptance of a pair's permutations in the higher bands, less its own in the lowest.

    With too few premises, it is -1 to 1.
    """
    keys, lowest = ["seed", "premise", "item"], bands["bleu"] == 0
    low, high = (each.groupby(keys)[["accepted", "permutations"]].sum() for each in (bands[lowest], bands[~lowest]))
    gains = (_share(high) - _share(low)).dropna()
    seeds, premises = map(gains.index.get_level_values, keys[:2])
    if stats.too_few(premises):
        return -1, 1
    return stats.mean_over_runs_and_items(gains, seeds, premises).interval()


def _share(counts: Any) -> Any:
    return counts["accepted"] / counts["permutations"]


def _steps(axes: Axes, curve: pd.Series, **style: Any) -> None:
    axes.step([*curve.index, 1], [*curve, curve.iloc[-1]], where="post", **style)


def _model_name(config: Mapping[str, Any]) -> str:
    encoder = without_owner(config["encoder"] or "")
    names = {"pretrained": encoder, "finetuned": f"{encoder}, fine-tuned", "prompt": f"{encoder}, prompted"}
    name = names.get(config["system"], config["system"])
    if config["entropy_weight"]:
        name += f", λ={config['entropy_weight']:g}"
    return f"{name}, chosen by acceptance" if config["choose_by_acceptance"] else name


def _order(cell: NliCell) -> tuple[Any, ...]:
    by_weight = cell.model.partition(", λ=")[0], cell.config["entropy_weight"], cell.model
    return "mnli" not in cell.test, cell.test, SYSTEMS.index(cell.config["system"]), by_weight


keep_old_names(__name__)
