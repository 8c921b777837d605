"""The measures of Sinha et al. (2021). A permutation is accepted if the model gives it the original's gold label."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from blmlib.experiments.stats import share_over_runs

Counts = Sequence[int] | np.ndarray | pd.Series
NAMES = {
    "accuracy": "accuracy",
    "omega_max": "Ω max",
    "omega_rand": "Ω rand",
    "omega_all": "Ω 1.0",
    "p_correct": "Pᶜ",
    "p_flipped": "Pᶠ",
    "p_correct_all": "Pᶜ, zeros kept",
    "p_flipped_all": "Pᶠ, zeros kept",
    "acceptance": "mean acceptance",
}


def outcomes(solved: pd.Series, accepted: pd.Series, q: int, classes: int) -> dict[str, pd.Series]:
    """For each measure, a value for each item that it covers. The measure is the mean of these values."""
    share, any_accepted = accepted / q, accepted > 0
    return {
        "accuracy": solved,
        "omega_max": any_accepted,
        "omega_rand": accepted * classes > q,  # strictly above chance
        "omega_all": accepted == q,
        "p_correct": share[solved & any_accepted],
        "p_flipped": share[~solved & any_accepted],
        "p_correct_all": share[solved],
        "p_flipped_all": share[~solved],
        "acceptance": share,
    }


def omega_curve(accepted: Counts, q: int) -> pd.Series:
    """The share of items with more than x of their q permutations accepted, for x from 0 to (q - 1) / q.

    A permutation is accepted if the model gives it the gold label of the original pair.

    :param accepted: For each item, how many of its permutations were accepted.
    :param q: How many permutations each item has.

    >>> from blmlib.nli.acceptance import omega_curve
    >>> omega_curve([0, 1, 3, 4], q=4).to_dict()
    {0.0: 0.75, 0.25: 0.5, 0.5: 0.5, 0.75: 0.25}
    """
    return pd.Series((np.asarray(accepted)[:, None] > np.arange(q)).mean(0), np.arange(q) / q)


def measures(rows: pd.DataFrame, q: int, classes: int, control: str = "") -> pd.DataFrame:
    """A row for each measure, of the model or of a `control`: `score`, `low`, `high` and the count of `items`.

    The 95% interval is over premises, and over seeds if `rows` has several. A measure that no item counts for is NaN.

    :param rows: A row for each pair, as in the predictions of an `nli` run. It needs the columns of the example.
    :param q: How many permutations each pair has.
    :param classes: How many labels there are, which sets the level of chance.
    :param control: `bag`, `hypothesis` or `random`, to measure that control in place of the model.

    >>> import pandas as pd
    >>> from blmlib.nli.acceptance import measures
    >>> rows = pd.DataFrame({"item": [1, 2, 3, 4], "premise": [1, 2, 3, 4]})
    >>> rows["solved"] = [True, True, False, False]  # as the pair is written
    >>> rows["accepted"] = [10, 5, 1, 0]  # permutations that got the gold label
    >>> measures(rows, q=10, classes=3)["score"][["accuracy", "omega_max", "p_correct"]].round(2).to_dict()
    {'accuracy': 0.5, 'omega_max': 0.75, 'p_correct': 0.75}
    """
    prefix = f"{control}_" if control else ""
    found = outcomes(rows[f"{prefix}solved"], rows[f"{prefix}accepted"], q, classes)
    return pd.DataFrame({name: estimate(rows, values, q) for name, values in found.items()}).T


def estimate(rows: pd.DataFrame, values: pd.Series, q: int = 1) -> dict[str, float]:
    """The mean of `values`, which belong to some of `rows` and are truth values or shares of q permutations."""
    if values.empty:
        return {"score": np.nan, "low": np.nan, "high": np.nan, "items": 0}
    covered = rows.loc[values.index]
    items = covered["item"].nunique()
    # A share of q permutations may be worth up to q observations. If no share differs, an item counts as one.
    most_observations = items * q if values.dtype != bool and values.nunique() > 1 else items
    seeds = covered["seed"] if "seed" in covered else np.zeros(len(covered))
    return share_over_runs(values.astype(float), seeds, covered["premise"], most_observations) | {"items": items}
