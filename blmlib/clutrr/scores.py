"""What both CLUTRR experiments record of a test set, whatever the model."""

from collections.abc import Sequence

import pandas as pd

from blmlib.clutrr.audit import audit_puzzles, by_the_ends
from blmlib.clutrr.datasets import PuzzleSplit
from blmlib.stats import share_interval


def item_table(data: PuzzleSplit) -> pd.DataFrame:
    """A row for each test puzzle, with its audit and the controls' credit. It holds no story and no chain.

    `pattern` numbers the chains of a test set, and equal chains share a number.
    """
    learnt = [*data.train, *data.dev]
    patterns, stories = {puzzle.pattern for puzzle in learnt}, {puzzle.story for puzzle in learnt}
    tables = []
    for name, puzzles in data.tests.items():
        rows = audit_puzzles(puzzles)
        rows.insert(0, "test", name)
        tables.append(
            rows.assign(
                pattern=pd.factorize(pd.Series([" ".join(puzzle.pattern) for puzzle in puzzles]))[0],
                pattern_seen=[puzzle.pattern in patterns for puzzle in puzzles],
                story_seen=[puzzle.story in stories for puzzle in puzzles],
                majority=rows["target"] == rows.groupby(["task", "length"])["target"].transform(_commonest),
                ends=rows["target"] == by_the_ends(learnt, puzzles),
            )
        )
    return pd.concat(tables, ignore_index=True)


def _commonest(targets: pd.Series) -> str:
    return str(targets.mode()[0])


def metrics_of(predictions: pd.DataFrame, also: Sequence[str] = ()) -> dict[str, dict[str, float]]:
    """For each test set: accuracy with its 95% interval over patterns, the means of `also`, and the controls."""
    metrics = {}
    for name, rows in predictions.groupby("test", sort=False):
        low, high = share_interval(list(rows["solved"]), list(rows["pattern"]))
        means = {
            column: float(rows[column].mean()) for column in (*also, "majority", "ends", "pattern_seen", "story_seen")
        }
        sizes = {"problems": len(rows), "patterns": rows["pattern"].nunique()}
        accuracy = {"accuracy": float(rows["solved"].mean()), "accuracy_low": low, "accuracy_high": high}
        metrics[str(name)] = sizes | accuracy | means
    return metrics
