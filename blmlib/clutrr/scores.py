"""What both CLUTRR experiments record of a test set, whatever the model."""

from collections.abc import Sequence

import pandas as pd

from blmlib.clutrr.kinship.audit import audit_puzzles, by_the_ends
from blmlib.clutrr.kinship.datasets import PuzzleSplit
from blmlib.data.storage import digest
from blmlib.experiments.scores import counts_by_run, gain
from blmlib.experiments.stats import share_over_runs, unless_too_few


def item_table(data: PuzzleSplit) -> pd.DataFrame:
    """A row for each test puzzle, with its audit and whether each control solves it. It holds no story or chain.

    `pattern` numbers the chains of a test set, and equal chains share a number. `chain_hash` does that across sets.
    """
    training = [*data.train, *data.dev]
    patterns, stories = {puzzle.pattern for puzzle in training}, {puzzle.story for puzzle in training}
    tables = []
    for name, puzzles in data.tests.items():
        rows = audit_puzzles(puzzles)
        rows.insert(0, "test", name)
        tables.append(
            rows.assign(
                pattern=pd.factorize(pd.Series([" ".join(puzzle.pattern) for puzzle in puzzles]))[0],
                chain_hash=[digest(puzzle.pattern)[:12] for puzzle in puzzles],
                pattern_seen=[puzzle.pattern in patterns for puzzle in puzzles],
                story_seen=[puzzle.story in stories for puzzle in puzzles],
                majority=rows["target"] == rows.groupby(["task", "length"])["target"].transform(_commonest),
            )
        )
    table, tested = pd.concat(tables, ignore_index=True), [each for part in data.tests.values() for each in part]
    return table.assign(ends=table["target"] == by_the_ends(training, tested))


def share(rows: pd.DataFrame, column: str = "solved") -> pd.Series:
    """`score`, and its 95% interval over seeds and patterns as `low` and `high`. `content` names a row's test set.

    A graph model cannot tell the puzzles of one pattern apart, so the sample size is at most the number of patterns.
    With fewer than ten of them, `low` and `high` are NaN.
    """
    return pd.Series(unless_too_few(_share(rows, column), patterns_of(rows)))


def counts_by_seed(rows: pd.DataFrame, column: str = "solved") -> pd.DataFrame:
    """A row for each seed: its `successes`, the puzzles as `trials`, and the patterns as `groups`."""
    return counts_by_run(rows[column], rows["seed"], patterns_of(rows))


def gain_over(rows: pd.DataFrame, control: str) -> pd.Series:
    """The accuracy less a control's on the same puzzles, as `value`, with `low` and `high` as in `share`."""
    patterns, differences = patterns_of(rows), rows["solved"].astype(float) - rows[control].astype(float)
    return pd.Series(gain(differences, rows["seed"], patterns, patterns.nunique()))


def patterns_of(rows: pd.DataFrame) -> pd.Series:
    """A name for each row's pattern, which no pattern of another test set has."""
    return rows["content"] + rows["pattern"].astype(str)


def _share(rows: pd.DataFrame, column: str) -> dict[str, float]:
    patterns = patterns_of(rows)
    return share_over_runs(rows[column].astype(float), rows["seed"], patterns, patterns.nunique())


def _commonest(targets: pd.Series) -> str:
    return str(targets.mode()[0])


def metrics_of(predictions: pd.DataFrame, also: Sequence[str] = ()) -> dict[str, dict[str, float]]:
    """For each test set: accuracy with its 95% interval over patterns, the means of `also`, and the controls."""
    metrics = {}
    for name, rows in predictions.groupby("test", sort=False):
        found = _share(rows.assign(seed=0, content=name), "solved")
        means = {
            column: float(rows[column].mean()) for column in (*also, "majority", "ends", "pattern_seen", "story_seen")
        }
        sizes = {"problems": len(rows), "patterns": rows["pattern"].nunique()}
        accuracy = {
            "accuracy": float(rows["solved"].mean()),
            "accuracy_low": found["low"],
            "accuracy_high": found["high"],
        }
        metrics[str(name)] = sizes | accuracy | means
    return metrics
