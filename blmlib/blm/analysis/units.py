"""What the records say of a latent's units: which are active, what they tell of the factors, and where they lead."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from blmlib.blm.analysis.conditions import ACTIVE
from blmlib.blm.analysis.study import BlmCell, Study
from blmlib.experiments import stats
from blmlib.experiments.runs import Record

WITH_DISCRETE = "with an active discrete part"
_SCORES = {
    "mig": "MIG",
    "sap": "SAP",
    **{name: name for name in ("disentanglement", "completeness", "informativeness")},
}
_FACTORS = {
    "subject_number": "subject's number",
    "attractor1_number": "first attractor",
    "attractor2_number": "second attractor",
}


def at_home(cell: BlmCell, study: Study) -> BlmCell:
    """The same runs on the set that they were trained on, if it was tested: a latent is best read where it works."""
    same_runs = (other for other in study.cells if other.records == cell.records)
    return next((other for other in same_runs if other.test == cell.config["train"]), cell)


def active_units(cells: Iterable[BlmCell]) -> pd.DataFrame:
    """A row for each task and system: its runs, those with an active discrete part, and its active continuous units."""
    rows = []
    for cell in cells:
        active = pd.DataFrame(_contents(cell, record)["variance"] for record in cell.records) > ACTIVE
        discrete, continuous = (active.filter(like=kind).sum(axis=1) for kind in "cz")
        rows.append((cell.task, cell.name, len(active), (discrete > 0).sum(), continuous.min()))
    columns = ["task", "system", "runs", WITH_DISCRETE, "fewest active continuous units"]
    return pd.DataFrame(rows, columns=columns).set_index(["task", "system"])


def information(cell: BlmCell, record: Record) -> pd.DataFrame:
    """Factors by units: their mutual information in one run, from 0 to 1. It is empty if no unit is active."""
    contents = _contents(cell, record)
    return pd.DataFrame(contents.get("information", {}) if max(contents["variance"].values()) > ACTIVE else {}).T


def factor_in_words(name: str) -> str:
    """A factor of the agreement sets as a label names it. Any other keeps its name."""
    return _FACTORS.get(name, name)


def walk(record: Record) -> pd.DataFrame:
    """For one problem, each `value` of the most used unit, the `nearest` sentence, and the `choice` of candidate."""
    if (steps := record.table("traversals")) is None:
        return pd.DataFrame()
    kl = pd.Series(record.summary["kl_per_unit"])
    unit = (kl.filter(like="z") if "z1" in kl else kl).idxmax()
    own = steps[(steps["item"] == steps["item"].iloc[0]) & (steps["unit"] == unit)]
    # A record quotes only blmlib's own sentences. Any other is named by its place.
    places = "candidate " + (own["nearest_index"] + 1).astype(str) + " of problem " + own["nearest_item"]
    return pd.DataFrame({"value": own["value"], "nearest": own["nearest"].fillna(places), "choice": own["label"]})


def disentanglement(cell: BlmCell) -> pd.DataFrame:
    """A row for each of the runs' scores: its mean as `score`, `low` and `high`, and that with `shuffled` factors."""
    contents = [_contents(cell, record) for record in cell.records] if cell.parts else []
    rows = {}
    for name, title in _SCORES.items():
        if having := [each for each in contents if name in each.get("scores", {})]:
            mean = stats.mean_over_runs([each["scores"][name] for each in having])
            shuffled = np.mean([each["shuffled"][name] for each in having])
            rows[title] = [mean.value, *np.clip(mean.interval(), 0, 1), shuffled]
    return pd.DataFrame.from_dict(rows, orient="index", columns=["score", "low", "high", "shuffled"])


def _contents(cell: BlmCell, record: Record) -> dict[str, Any]:
    return record.summary["latent"][cell.test]
