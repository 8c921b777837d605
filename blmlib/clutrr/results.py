"""A folder of CLUTRR records as one table, in which only runs that differ in their seed share a name."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.axes import Axes

from blmlib.clutrr.config import READER, SYSTEMS
from blmlib.clutrr.kinship.datasets import HARD
from blmlib.clutrr.kinship.puzzles import TASKS
from blmlib.clutrr.proving.proofs import FORMATS
from blmlib.clutrr.scores import counts_by_seed, share
from blmlib.display import plots
from blmlib.experiments.cells import config_of
from blmlib.experiments.grouping import add_details, group_records, name_apart, traits_of
from blmlib.experiments.runs import Record, Runs, records_of
from blmlib.experiments.scores import counts_in_words
from blmlib.experiments.stats import MIN_GROUPS

_SYSTEM_FIELDS = {"clutrr_train": "system", "proofs_train": "proof"}
_OF_THE_DATA = ("data_seed", "limit", "training data")
# Always named: with one of these it is not the paper's system, or not trained from the answers alone.
_OF_THE_SYSTEM = ("encoder", "rounds", "untyped", "labels", "hints_only")

_IN_WORDS = FORMATS | {
    "bilstm-mean": "BiLSTM",
    "bilstm-attention": "BiLSTM with attention",
    "rn": "relation network",
    "mac": "MAC network",
    "bert": "BERT",
    "bert-lstm": "BERT with an LSTM",
    READER: "reader-composer, from answers",
    f"{READER}, labels=facts": "reader-composer, from facts",
    f"{READER}, hints_only=True": "composer with the hint alone",
    "gat": "graph network",
    "gat, untyped=son": "graph network, false types",
    "rules": "written rules",
    "ends": "first and last word",
}


class Results:
    """The runs of the notebook `experiment` at or below a folder.

    `runs` has a row for each record. `rows` has one for each system, seed and test puzzle; its `source` joins test sets
    of one folder or release that differ in task or length, `is_trained` marks the lengths of training, and `beyond`
    longer ones.

    :param folder: Where the run records are, at any depth. A list of `Record` will do too.
    :param experiment: `clutrr_train` or `proofs_train`.

    >>> from blmlib.clutrr.results import Results
    >>> from blmlib.runner.notebooks import book_results
    >>> rows = Results(book_results() / "clutrr_length").rows
    >>> longest = rows.query("source == 'clutrr/k23' and length == 10")
    >>> longest.groupby("system")["solved"].mean()[["gat", "composer"]].round(2).to_dict()
    {'gat': 0.17, 'composer': 1.0}
    """

    def __init__(self, folder: Runs, experiment: str = "clutrr_train") -> None:
        named = _named(records_of(folder, experiment), _SYSTEM_FIELDS[experiment]).sort_values(["system", "seed"])
        places = {name: place for place, name in enumerate([*SYSTEMS, *FORMATS])}
        self.runs = named.sort_values(
            "system", key=lambda names: names.str.partition(",")[0].map(places), kind="stable"
        )
        rows = pd.concat(
            run["record"].predictions.assign(
                train=run["train"],
                system=run["system"],
                seed=run["seed"],
                content=lambda rows, run=run: rows["test"].map(_test_checksums(run["record"])),
                beyond=lambda rows, run=run: rows["length"] > max(run["lengths"]),
                is_trained=lambda rows, run=run: rows["length"].isin(run["lengths"]),
            )
            for run in self.runs.to_dict("records")
        )
        if "backwards" in rows:  # an older record lacks it, and another run on the same puzzles may have it
            rows["backwards"] = rows.groupby(["content", "item"])["backwards"].transform("first").to_numpy()
        # One model may be recorded twice, with two lists of test sets. It counts once.
        self.rows = _with_sources(
            rows.drop_duplicates(["train", "system", "seed", "content", "item"], ignore_index=True)
        )


def in_words(system: str) -> str:
    """A system, proof format or shortcut as a label names it. Its further options stay as they are."""
    known = max((name for name in _IN_WORDS if f"{system},".startswith(f"{name},")), key=len, default=None)
    return _IN_WORDS[known] + system.removeprefix(known) if known else system


def plot_lengths(axes: Axes, rows: pd.DataFrame, column: str = "solved", controls: bool = True) -> None:
    """A line for each system's share at each length, and the two shortcuts. Trained lengths have a grey ground."""
    for length in rows.loc[rows["is_trained"], "length"].unique():
        axes.axvspan(length - 0.5, length + 0.5, color="#EEEEEE", linewidth=0)
    for system, own in rows.dropna(subset=column).groupby("system", sort=False):
        found = shares(own, "length", column).sort_index()
        [line] = axes.plot(found["score"], "o-", markersize=3, label=plots.as_text(in_words(str(system))))
        axes.fill_between(found.index, found["low"], found["high"], color=line.get_color(), alpha=0.12, linewidth=0)
    for control, style in (("ends", ":"), ("majority", "--")) if controls else ():
        axes.plot(rows.groupby("length")[control].mean().astype(float), style, color="black", label=in_words(control))
    axes.set(ylim=(-0.03, 1.05), xlabel="facts in the chain", ylabel="share of puzzles")
    axes.locator_params(axis="x", integer=True, nbins=5, steps=[1, 2, 5, 10])


def curves(predictions: pd.DataFrame, system: str) -> dict[str, pd.DataFrame]:
    """One run's predictions as `Results.rows`, with a titled table for each source and task."""
    rows = _with_sources(predictions.assign(train="", system=system, seed=0, content=predictions["test"]))
    groups = rows.groupby(["source", "task"], sort=False)
    return {f"{part['source'].iloc[0]}, {TASKS[part['task'].iloc[0]]}": part for _, part in groups}


def shares(rows: pd.DataFrame, by: str | list[str], column: str = "solved") -> pd.DataFrame:
    """`share` for each value of `by`."""
    return pd.DataFrame(rows.groupby(by, sort=False)[list(rows.columns)].apply(share, column))


def in_print(rows: pd.DataFrame, column: str = "solved") -> str:
    """A share with its interval. With too few patterns, the counts stand there: `0.82 (29–33 of 38; 2 patterns)`."""
    found = share(rows, column)
    if pd.notna(found["low"]):
        return plots.with_interval(found)
    return f"{plots.as_score(found['score'])} ({counts_in_words(counts_by_seed(rows, column), 'pattern')})"


def shares_in_print(rows: pd.DataFrame, by: str | list[str], column: str = "solved") -> pd.Series:
    """`in_print` for each value of `by`."""
    return rows.groupby(by, sort=False)[list(rows.columns)].apply(in_print, column)


def plot_by_length(axes: Axes, rows: pd.DataFrame, column: str = "solved", controls: bool = True) -> None:
    """One system's share at each length, over the two shortcuts.

    A full point has its interval. A hollow one has too few patterns, and shows the range over seeds.
    """
    found = shares(rows, "length", column).sort_index()
    colour, few = plots.colour_of(rows["system"].iloc[0]), found["low"].isna()
    for control, style in (("majority", "-"), ("ends", ":")) if controls else ():
        axes.plot(rows.groupby("length")[control].mean().astype(float), style, color=plots.GREY, label=control)
    axes.plot(found["score"], color=colour)
    if not few.all():
        axes.vlines(found.index, found["low"], found["high"], color=colour, alpha=0.5)
        axes.plot(found["score"][~few], "o", color=colour, markersize=3, label="ours, with 95% interval")
    if few.any():
        ranges = _seed_ranges(rows, "length", column).loc[found.index[few]]
        axes.vlines(ranges.index, ranges["low"], ranges["high"], color=plots.DARK, linewidth=1)
        label = f"under {MIN_GROUPS} patterns: range over seeds"
        axes.plot(found["score"][few], "o", color=colour, markerfacecolor="white", markersize=4, label=label)
    axes.set(ylim=(-0.03, 1.05), xlabel="chain length k")
    axes.locator_params(axis="x", integer=True, nbins=5, steps=[1, 2, 5, 10])


def plot_by_system(axes: Axes, rows: pd.DataFrame) -> None:
    """A bar for each system and shortcut. If any has too few patterns, all lines are ranges over seeds.

    Where the systems were not all tested on the same puzzles, each name is followed by its number of them.
    """
    found, label = shares(rows, "system"), "accuracy\n(95% interval)"
    if found["low"].isna().any():
        found[["low", "high"]], label = _seed_ranges(rows, "system", "solved"), "accuracy\n(range over seeds)"
    puzzles = rows.drop_duplicates(["content", "item"])
    sizes = rows.drop_duplicates(["system", "content", "item"]).groupby("system").size()
    if (sizes < len(puzzles)).any():
        found = found.rename(lambda system: f"{system}, {sizes[system]:,} of {len(puzzles):,} puzzles")
    found = pd.concat([found, puzzles[["ends", "majority"]].mean().to_frame("score")])
    plots.score_bars(axes, found, label)
    axes.set_yticklabels([plots.wrapped(in_words(name), 22) for name in found.index])
    axes.set(xlim=(0, 1.35), xticks=[0, 0.5, 1])


def _seed_ranges(rows: pd.DataFrame, by: str, column: str) -> pd.DataFrame:
    by_seed = rows[column].astype(float).groupby([rows[by], rows["seed"]]).mean()
    return pd.DataFrame({"low": by_seed.groupby(level=0).min(), "high": by_seed.groupby(level=0).max()})


def _named(records: Sequence[Record], field: str) -> pd.DataFrame:
    """A row for each record. Its test sets have no part in its names, since `source` tells those apart."""
    cells = group_records(records, by_test=False)
    trains = name_apart([cell.config["train"] for cell in cells], cells, _OF_THE_DATA)
    systems = [
        ", ".join(filter(None, [cell.config[field], *(cell.detail(name, False) for name in _OF_THE_SYSTEM)]))
        for cell in cells
    ]
    systems = name_apart(systems, cells, traits_of(cells, but=["test", "test data"]), within=trains)
    return pd.DataFrame(
        config_of(record)
        | {"train": train, "system": system, "record": record}
        | {"puzzles": cell.summary["data"]["train"]["problems"], "lengths": cell.summary["data"]["train"]["lengths"]}
        for cell, train, system in zip(cells, trains, systems, strict=True)
        for record in cell.records
    )


def _test_checksums(record: Record) -> dict[str, str]:
    return {name: record.summary["data"][f"test {name}"]["checksum"] for name in record.summary["metrics"]}


def _with_sources(rows: pd.DataFrame) -> pd.DataFrame:
    sets = rows[["train", "test", "content", "task", "length"]].drop_duplicates()
    folders = sets["test"].map(
        lambda name: name.partition("/")[0] if name.startswith(("kinship/", HARD)) else name.rpartition("/")[0] or name
    )
    # Two sets of one folder that have the same task and length stay apart.
    clashing = sets.assign(folder=folders).duplicated(["train", "folder", "task", "length"], keep=False)
    keys = list(zip(sets["train"], sets["test"], strict=True))
    own_names = pd.Series(add_details(list(sets["test"]), keys, list("content " + sets["content"].str[:6])), sets.index)
    apart = clashing.groupby([sets["train"], folders]).transform("any")
    return rows.merge(sets.assign(source=own_names.where(apart, folders)))
