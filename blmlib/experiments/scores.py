"""Scores with intervals, from rows with an `item`, a column of outcomes, and perhaps `run`, `record` and `group`."""

import numpy as np
import pandas as pd

from blmlib.experiments import stats


def score(rows: pd.DataFrame, column: str = "solved", metric: str = "accuracy") -> dict[str, float]:
    """`score`, and a 95% interval from `low` to `high` over runs and items. `metric` may be `matthews`."""
    if metric == "accuracy":
        return stats.share_over_runs(rows[column], *_clusters(rows))
    return stats.paired_difference(credits(rows, column, metric), *_clusters(rows)).bounded()


def difference(rows: pd.DataFrame, others: pd.DataFrame, metric: str = "accuracy") -> dict[str, float]:
    """The score of `rows` less that of `others`, as `value`, `low` and `high`. Paired, if runs and items match."""
    sides = [each.assign(run=_runs(each)).sort_values(["run", "item"], kind="stable") for each in (rows, others)]
    ours, theirs = (credits(each, "solved", metric) for each in sides)
    if np.array_equal(sides[0][["run", "item"]], sides[1][["run", "item"]]):
        return stats.paired_difference(ours - theirs, *_clusters(sides[0])).bounded("value")
    apart = stats.paired_difference(theirs, *_clusters(sides[1]))
    return stats.paired_difference(ours, *_clusters(sides[0])).minus(apart).bounded("value")


def gain(differences: np.ndarray | pd.Series, runs: stats.Labels, groups: stats.Labels, items: int) -> dict[str, float]:
    """The mean of paired differences as `value`, with `low` and `high`, which are NaN if the groups are too few."""
    return stats.unless_too_few(stats.paired_difference(differences, runs, groups, items).bounded("value"), groups)


def counts_by_run(outcomes: pd.Series, runs: stats.Labels, groups: stats.Labels, trials: int = 1) -> pd.DataFrame:
    """A row for each run: its `successes`, `trials` and `groups`. An outcome is a share of so many `trials`."""
    rows = pd.DataFrame({"run": np.asarray(runs), "hits": outcomes.to_numpy(float), "group": np.asarray(groups)})
    by_run = rows.groupby("run")
    successes = (by_run["hits"].sum() * trials).round().astype(int)
    return pd.DataFrame({"successes": successes, "trials": by_run.size() * trials, "groups": by_run["group"].nunique()})


def counts_in_words(counts: pd.DataFrame, group: str) -> str:
    """What stands in for an interval, such as `29–33 of 38; 2 patterns`, from the worst run to the best."""
    if counts["trials"].nunique() == 1:
        successes = f"{_span(counts['successes'])} of {counts['trials'].iloc[0]:,}"
    else:
        ranked = counts.iloc[np.argsort(counts["successes"] / counts["trials"])]
        successes = " to ".join(f"{run.successes:,} of {run.trials:,}" for run in ranked.iloc[[0, -1]].itertuples())
    return f"{successes}; {_span(counts['groups'])} {group if counts['groups'].max() == 1 else f'{group}s'}"


def credits(rows: pd.DataFrame, column: str, metric: str) -> np.ndarray:
    """A number for each row, whose mean in each record is that record's score.

    Matthews' correlation is no mean over items, so it gets the jackknife's pseudo-values, which vary as it does.
    """
    values = rows[column].to_numpy(float, copy=True)
    if metric == "matthews":
        for places in rows.groupby(_records(rows).to_numpy()).indices.values():
            cells = confusion(rows["label"].to_numpy()[places], values[places])
            without = matthews(cells.sum(0) - cells)
            values[places] = matthews(cells.sum(0)) + (len(places) - 1) * (without.mean() - without)
    return values


def confusion(labels: np.ndarray, solved: np.ndarray) -> np.ndarray:
    """(items, 4): each item's share of true and false positives, and of false and true negatives."""
    return np.stack([solved * labels, (1 - solved) * (1 - labels), (1 - solved) * labels, solved * (1 - labels)], -1)


def matthews(cells: np.ndarray) -> np.ndarray:
    """(..., 4) counts as `confusion` orders them -> (...). It is 0 where the labels or the answers never vary."""
    hits, alarms, misses, rejections = np.moveaxis(cells, -1, 0)
    spread = (hits + alarms) * (hits + misses) * (rejections + alarms) * (rejections + misses)
    return np.where(spread > 1e-6, hits * rejections - alarms * misses, 0) / np.sqrt(np.maximum(spread, 1e-6))


def as_metrics(rows: pd.DataFrame, metric: str = "accuracy") -> dict[str, float]:
    """For a run record: the score under the metric's name, its interval, and the control's score."""
    found = score(rows, "solved", metric)
    named = {metric: found["score"], f"{metric}_low": found["low"], f"{metric}_high": found["high"]}
    return {"problems": rows["item"].nunique(), **named, "control": score(rows, "control", metric)["score"]}


def _runs(rows: pd.DataFrame) -> pd.Series:
    return rows["run"] if "run" in rows else pd.Series(0, rows.index)


def _records(rows: pd.DataFrame) -> pd.Series:
    return rows["record"] if "record" in rows else _runs(rows)


def _clusters(rows: pd.DataFrame) -> tuple[pd.Series, pd.Series, int]:
    return _runs(rows), rows["group" if "group" in rows else "item"], len(rows) // _records(rows).nunique()


def _span(counts: pd.Series) -> str:
    return "–".join(f"{count:,}" for count in sorted({counts.min(), counts.max()}))
