"""Paired comparisons on the rows of `nli` records: against a control, a twin run, and the mini-trees' overlap."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
from scipy.stats import spearmanr

from blmlib.experiments import stats
from blmlib.experiments.scores import gain
from blmlib.nli.results import NliCell

_NOT_A_TWINS_CONCERN = ("entropy_weight", "choose_by_acceptance", "seed", "test", "device")


def lead_over_bag(rows: pd.DataFrame) -> dict[str, float]:
    """The model's accuracy less that of the bag of words: `value`, `low` and `high`."""
    return _paired(rows["solved"].astype(float) - rows["bag_solved"], rows)


def change(rows: pd.DataFrame, before: pd.DataFrame, column: str) -> dict[str, float] | None:
    """How much higher `column` is in `rows` than `before`, on the seeds and pairs of both. None if they share none."""
    both = rows.merge(before, on=["seed", "item", "premise"], suffixes=("", "_before"))
    return _paired(both[column].astype(float) - both[f"{column}_before"], both) if len(both) else None


def entropy_twins(cells: Sequence[NliCell]) -> dict[NliCell, NliCell]:
    """For each cell that was trained to doubt, the one that differs from it only in having no entropy term."""

    def others(cell: NliCell) -> tuple[Any, ...]:
        settings = cell.config | dict.fromkeys(_NOT_A_TWINS_CONCERN)
        return settings, cell.data, cell.summary["data"].get("train"), cell.summary["embedding"]

    return {
        doubting: usual
        for doubting in cells
        for usual in cells
        if doubting.config["entropy_weight"] > 0 == usual.config["entropy_weight"] and others(usual) == others(doubting)
    }


def overlap_effects(rows: pd.DataFrame) -> pd.DataFrame | None:
    """Whether kept mini-trees go with acceptance. None without a treebank, or with too few premises.

    The row `between` is the rank correlation over pairs. The row `within` is a pair's overlap in its accepted
    permutations less that in its rejected ones, as a share of its overlap as written.
    """
    if "overlap" not in rows:
        return None
    rows = rows.query("overlap > 0")
    pairs = rows.groupby("item")[["overlap", "overlap_permuted", "accepted"]].mean()
    kept = pairs["overlap_permuted"] / pairs["overlap"]
    mixed = rows.dropna(subset=["overlap_accepted", "overlap_rejected"])
    if stats.too_few(mixed["premise"]) or min(kept.nunique(), pairs["accepted"].nunique()) < 2:
        return None
    rho = spearmanr(kept, pairs["accepted"]).statistic
    gaps = (mixed["overlap_accepted"] - mixed["overlap_rejected"]) / mixed["overlap"]
    mean = stats.mean_over_runs_and_items(gaps, mixed["seed"], mixed["premise"])
    found = [(rho, *stats.correlation_interval(rho, len(pairs))), (mean.value, *mean.interval())]
    return pd.DataFrame(found, index=["between", "within"], columns=["value", "low", "high"])


def _paired(gains: pd.Series, rows: pd.DataFrame) -> dict[str, float]:
    return gain(gains, rows["seed"], rows["premise"], rows["item"].nunique())
