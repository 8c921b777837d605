"""A folder of CLUTRR records as one table, in which only runs that differ in their seed share a name."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.axes import Axes

from blmlib.clutrr.config import SYSTEMS, ClutrrConfig
from blmlib.clutrr.kinship.puzzles import TASKS
from blmlib.clutrr.proving.proof_experiment import ProofConfig
from blmlib.clutrr.proving.proofs import FORMATS
from blmlib.clutrr.scores import share
from blmlib.display import plots
from blmlib.experiments.runs import Record, Runs, records_of, told_apart

_EXPERIMENTS = {"clutrr_train": (ClutrrConfig, "system"), "proofs_train": (ProofConfig, "proof")}
_OF_THE_DATA = ("data_seed", "limit")
_OF_THE_SYSTEM = ("encoder", "rounds", "untyped")  # always named: with one of these it is not the paper's system
_NOT_AN_OPTION = ("train", "test", "seed", "device", "runs", *_OF_THE_DATA, *_OF_THE_SYSTEM)


class Results:
    """The runs of the notebook `experiment` at or below a folder.

    `runs` has a row for each record. `rows` has one for each system, seed and test puzzle; its `source` joins test sets
    of one folder or release that differ in task or length, and `beyond` marks chains longer than any in training.
    """

    def __init__(self, folder: Runs, experiment: str = "clutrr_train") -> None:
        schema, field = _EXPERIMENTS[experiment]
        records = records_of(folder, experiment)
        named = _named(records, schema().model_dump(), field).sort_values(["system", "seed"])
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
            )
            for run in self.runs.to_dict("records")
        )
        # One model may be recorded twice, with two lists of test sets. It counts once.
        self.rows = _with_sources(
            rows.drop_duplicates(["train", "system", "seed", "content", "item"], ignore_index=True)
        )


def curves(predictions: pd.DataFrame, system: str) -> dict[str, pd.DataFrame]:
    """One run's predictions as `Results.rows`, with a titled table for each source and task."""
    rows = _with_sources(predictions.assign(train="", system=system, seed=0, content=predictions["test"]))
    groups = rows.groupby(["source", "task"], sort=False)
    return {f"{part['source'].iloc[0]}, {TASKS[part['task'].iloc[0]]}": part for _, part in groups}


def shares(rows: pd.DataFrame, by: str | list[str], column: str = "solved") -> pd.DataFrame:
    """`share` for each value of `by`."""
    return pd.DataFrame(rows.groupby(by, sort=False)[list(rows.columns)].apply(share, column))


def plot_by_length(axes: Axes, rows: pd.DataFrame, column: str = "solved", controls: bool = True) -> None:
    """One system's share at each length with its interval, over the two shortcuts."""
    found = shares(rows, "length", column).sort_index()
    colour = plots.colour_of(rows["system"].iloc[0])
    for control, style in (("majority", "-"), ("ends", ":")) if controls else ():
        axes.plot(rows.groupby("length")[control].mean().astype(float), style, color=plots.GREY, label=control)
    axes.vlines(found.index, found["low"], found["high"], color=colour, alpha=0.5)
    axes.plot(found["score"], "o-", color=colour, markersize=3, label="ours, with 95% interval")
    axes.set(ylim=(-0.03, 1.05), xlabel="chain length k")
    axes.locator_params(axis="x", integer=True, nbins=5, steps=[1, 2, 5, 10])


def _named(records: Sequence[Record], defaults: dict[str, object], field: str) -> pd.DataFrame:
    summaries = [record.summary for record in records]
    configs = [defaults | summary["config"] for summary in summaries]

    def unusual(name: str) -> list[str]:
        return ["" if config[name] == defaults[name] else f"{name}={config[name]}" for config in configs]

    trains = [config["train"] for config in configs]
    for details in (
        *map(unusual, _OF_THE_DATA),
        [f"content {each['data']['train']['checksum'][:6]}" for each in summaries],
    ):
        trains = told_apart(trains, trains, details)
    changes = [unusual(name) for name in _OF_THE_SYSTEM if name in defaults]
    systems = [
        ", ".join(filter(None, parts)) for parts in zip([each[field] for each in configs], *changes, strict=True)
    ]
    for details in (
        *(unusual(name) for name in defaults if name not in (*_NOT_AN_OPTION, field)),
        [f"revision {each.get('embedding', {}).get('revision', '')[:13]}" for each in summaries],
        [f"method {each['method']}" for each in summaries],
    ):
        systems = told_apart(systems, list(zip(trains, systems, strict=True)), details)
    learnt = [each["data"]["train"] for each in summaries]
    return pd.DataFrame(configs).assign(
        train=trains,
        system=systems,
        puzzles=[part["problems"] for part in learnt],
        lengths=[part["lengths"] for part in learnt],
        record=pd.Series(records, dtype=object),
    )


def _test_checksums(record: Record) -> dict[str, str]:
    return {name: record.summary["data"][f"test {name}"]["checksum"] for name in record.summary["metrics"]}


def _with_sources(rows: pd.DataFrame) -> pd.DataFrame:
    sets = rows[["train", "test", "content", "task", "length"]].drop_duplicates()
    folders = sets["test"].map(
        lambda name: "kinship" if name.startswith("kinship/") else name.rpartition("/")[0] or name
    )
    # Two sets of one folder that have the same task and length stay apart.
    clashing = sets.assign(folder=folders).duplicated(["train", "folder", "task", "length"], keep=False)
    keys = list(zip(sets["train"], sets["test"], strict=True))
    own_names = pd.Series(told_apart(list(sets["test"]), keys, list("content " + sets["content"].str[:6])), sets.index)
    apart = clashing.groupby([sets["train"], folders]).transform("any")
    return rows.merge(sets.assign(source=own_names.where(apart, folders)))
