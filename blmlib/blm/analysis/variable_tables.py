"""What the records of a rule reader say of its variables, as tables over runs."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from blmlib.experiments import stats
from blmlib.experiments.cells import Cell, config_of


def variables_of(cell: Cell) -> pd.DataFrame:
    """A row for each run and kept variable, with how it follows the factors on the cell's test set.

    `factor` is the name that it was given on the development problems. `information` is its normalised mutual
    information with that factor, and `next` the highest with any other. `true_to_name` is the share of the candidates
    in which its value means what it did on the development problems.

    :param cell: Runs of `rule-reader` on one test set.

    >>> import blmlib
    >>> from blmlib.blm.analysis.variable_tables import variables_of
    >>> from blmlib.runner.notebooks import book_results
    >>> cell = blmlib.load_results(book_results() / "rules_agreement")[0]
    >>> variables_of(cell).columns.tolist()
    ['seed', 'fold', 'variable', 'values', 'factor', 'information', 'next', 'true_to_name']
    """
    rows = []
    for record in cell.records:
        config, codes = config_of(record), record.summary["codes"][cell.test]
        for place, meaning in enumerate(record.summary["meanings"]):
            shared = {factor: values[place] for factor, values in codes["information"].items()}
            rows.append(
                {"seed": config["seed"], "fold": config["fold"], "variable": place + 1}
                | {"values": len(meaning["values"]), "factor": meaning["factor"]}
                | {"information": shared.pop(meaning["factor"], None), "next": max(shared.values(), default=None)}
                | {"true_to_name": codes["true_to_name"][place]}
            )
    return pd.DataFrame(rows).astype(dict.fromkeys(("information", "next", "true_to_name"), float))


def disentanglement_of(cell: Cell, level: str, which: str = "scores") -> pd.DataFrame:
    """A row for each run that has them, with MIG and the DCI scores of the codes of each `answer` or each `sentence`.

    The paper's encoder-decoder has no code for a sentence. With `which="shuffled"`, the scores are those of luck.
    """

    def levels(summary: Mapping[str, Any]) -> Mapping[str, Any]:
        return summary.get("codes", {}).get(cell.test) or {"answer": summary["latent"].get(cell.test, {})}

    return pd.DataFrame(filter(None, (levels(each.summary).get(level, {}).get(which) for each in cell.records)))


def followed(cell: Cell) -> pd.DataFrame:
    """For each `kind`, `swapped` direction and `layer` of the causal test: how often the other verb is preferred.

    `score` is that share of the pairs, and `low` to `high` a 95% interval over runs and sets of words. Fewer than
    ten sets give no interval. The row `nothing` is the floor, and the row `donor`, the other sentence, the ceiling.

    :param cell: Runs of `rule-reader` that have the parameter `swaps`, on their first test set.

    >>> import blmlib
    >>> from blmlib.blm.analysis.variable_tables import followed
    >>> from blmlib.runner.notebooks import book_results
    >>> cells = blmlib.load_results(book_results() / "rules_swaps")
    >>> table = followed(cells[0])
    >>> table.columns.tolist()
    ['kind', 'swapped', 'layer', 'score', 'low', 'high']
    """
    rows = []
    for (kind, swapped, layer), part in cell.table("swaps").groupby(["kind", "swapped", "layer"], sort=False):
        outcomes = (part["margin"] > 0).astype(float)
        share = stats.share_over_runs(outcomes, part["run"], part["group"], part["item"].nunique())
        rows.append({"kind": kind, "swapped": swapped, "layer": layer, **stats.unless_too_few(share, part["group"])})
    return pd.DataFrame(rows)
