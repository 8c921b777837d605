"""How a run's recorded choices change when parts of its latent are masked."""

from collections.abc import Callable
from itertools import combinations

import numpy as np
import pandas as pd

from blmlib.blm.analysis.study import BlmCell
from blmlib.blm.files.labels import rules_of
from blmlib.blm.problems import CORRECT
from blmlib.experiments import stats

UNMASKED = "none"
PARTS, WAYS = {"c": "discrete", "z": "continuous"}, ("masked", "swapped")
BLOCKS = 10  # the jackknife leaves out one of this many blocks of problems at a time


def units_of(cell: BlmCell) -> list[str]:
    """The continuous units that were masked one at a time."""
    return [part for part in cell.parts if part not in PARTS]


def f1_lost(cell: BlmCell, part: str, way: str) -> stats.Estimate:
    """The F1 lost when one of the `PARTS` is set to 0 (`way` is masked) or taken from another problem (swapped)."""
    return cell.mean(cell.chose([CORRECT]) - cell.chose([CORRECT], f"{way}_{part}"))


def share_of(labels: pd.Series, rule: str, rules_of: Callable[[str], list[str]] = rules_of) -> float:
    """The share of `labels` that name `rule`. Give a cell's own `rules_of`, which knows its template's compounds."""
    return float(labels.isin([label for label in labels.unique() if rule in rules_of(label)]).mean())


def kappa(first: pd.Series, second: pd.Series) -> float:
    """Cohen's kappa between two lists of labels. Equal lists get 1, also where they hold one label only."""
    if first.equals(second):
        return 1.0
    # Written out, since scikit-learn's checks of its input take ten times as long, and a verdict needs thousands.
    codes, labels = pd.factorize(np.concatenate([first.to_numpy(), second.to_numpy()]))
    ours, theirs = np.split(codes, 2)
    by_chance = np.bincount(ours, minlength=len(labels)) @ np.bincount(theirs, minlength=len(labels)) / len(ours) ** 2
    return 1.0 if by_chance == 1 else float((np.mean(ours == theirs) - by_chance) / (1 - by_chance))


def choices(cell: BlmCell) -> list[pd.DataFrame]:
    """For each run, the chosen labels with no mask, with the discrete part masked, and with each continuous unit.

    Unit 3 of one run has nothing to do with unit 3 of another. So the units are renamed by rank: `1st` is the one
    whose masking changes the most answers in that run.
    """
    tables = []
    for _, rows in cell.predictions.groupby("run"):
        masked = {unit: rows[f"masked_{unit}"] for unit in units_of(cell)}
        ranked = sorted(masked.values(), key=lambda labels: -(labels != rows["label"]).sum())
        discrete = {"discrete": rows["masked_c"]} if "c" in cell.parts else {}
        by_rank = {_ordinal(rank): labels for rank, labels in enumerate(ranked, 1)}
        tables.append(pd.DataFrame({UNMASKED: rows["label"], **discrete, **by_rank}))
    return tables


def errors_by_setting(cell: BlmCell, by_run: list[pd.DataFrame], most: int = 10) -> pd.DataFrame:
    """From `choices`: for each masked part, the share of problems that end in each of the first `most` errors."""
    chosen = pd.concat(by_run)
    shares = {
        rule: [share_of(chosen[part], rule, cell.rules_of) for part in chosen.columns] for rule in cell.rules[:most]
    }
    return pd.DataFrame(shares, index=chosen.columns)


def kappa_matrix(table: pd.DataFrame) -> pd.DataFrame:
    """Kappa between every two columns of one run's `choices`."""
    matrix = pd.DataFrame(1.0, index=table.columns, columns=table.columns)
    for first, second in combinations(table.columns, 2):
        matrix.loc[first, second] = matrix.loc[second, first] = kappa(table[first], table[second])
    return matrix


def distinctness(cell: BlmCell, part: str) -> stats.Estimate:
    """Kappa with the unmasked system when the other part is masked, minus that when `part` (`c` or `z`) is.

    For the continuous part it is the mean over units. The error covers runs and problems.
    """
    tables, blocks = choices(cell), pd.Series(pd.factorize(cell.predictions["cluster"])[0] % BLOCKS)

    def lead(table: pd.DataFrame) -> float:
        of_discrete, *of_units = (kappa(table[UNMASKED], table[name]) for name in table.columns[1:])
        return float(np.mean(of_units) - of_discrete) * (1 if part == "c" else -1)

    jackknife = [
        float(np.mean([lead(rest) for table in tables if len(rest := table[blocks[table.index] != block])]))
        for block in (blocks.unique() if blocks.nunique() > 1 else [])
    ]
    return stats.with_item_error(stats.mean_over_runs([lead(table) for table in tables]), jackknife)


def _ordinal(rank: int) -> str:
    suffix = "th" if 10 < rank % 100 < 14 else {1: "st", 2: "nd", 3: "rd"}.get(rank % 10, "th")
    return f"{rank}{suffix}"
