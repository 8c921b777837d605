"""Whether some runs can test a claim of the paper: were the conditions the paper's, and was the discrete part used?"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

import pandas as pd

from blmlib.blm.analysis.study import BlmCell
from blmlib.experiments.runs import Record

PAPERS_ENCODERS = ("FacebookAI/xlm-roberta-base", "google/electra-base-discriminator")
_PAPERS_INPUT = {"layer": 12, "pooling": "cls", "standardise": None, "context_rows": None, "shuffle_dimensions": False}
_PAPERS_EPOCHS = 120
COLLAPSED = 0.05  # nats of KL
ACTIVE = 0.01  # a unit's variance between problems (Burda et al. 2016)
AT_PRIOR, STUCK = "at the prior", "stuck"


def substitutes(cell: BlmCell) -> list[str]:
    """How a cell departs from the paper: its data in full, its encoders, input and schedule, and a type III test."""
    differences = {
        "other data": not cell.on_authors_data or cell.test_type is None,
        "fewer problems": cell.config["limit"] is not None,
        "other split": cell.config["split"] != "random",
        "other encoder": cell.config["encoder"] not in PAPERS_ENCODERS,
        "other input": not _PAPERS_INPUT.items() <= cell.options.items(),
        "shorter training": cell.config["epochs"] < _PAPERS_EPOCHS or cell.config["patience"] is not None,
        f"type {cell.test_type} test": cell.test_type in ("I", "II"),
    }
    return [name for name, differs in differences.items() if differs]


def discrete_kl(record: Record) -> float | None:
    """The KL of a run's discrete part on the development problems, in nats, if it has one."""
    units = [nats for unit, nats in record.summary.get("kl_per_unit", {}).items() if unit.startswith("c")]
    return sum(units) if units else None


def collapse_of(record: Record) -> str:
    """How a run's discrete part came to say next to nothing about the problem. It is empty if it did not.

    It may have fallen to the prior, with a KL near 0. Or it may be stuck, as on one category: its KL can then be the
    highest possible, but it is not active on the development problems. An older record knows only the test sets.
    """
    if (nats := discrete_kl(record)) is None:
        return ""
    if nats < COLLAPSED:
        return AT_PRIOR
    tested = [contents["variance"] for contents in record.summary.get("latent", {}).values()]
    known = [record.summary["variance_per_unit"]] if "variance_per_unit" in record.summary else tested
    variances = [variance for units in known for unit, variance in units.items() if unit.startswith("c")]
    return STUCK if max(variances, default=1.0) <= ACTIVE else ""


def collapse_table(cells: Iterable[BlmCell]) -> pd.DataFrame:
    """A row for each cell with a discrete part: how many of its runs are live, at the prior or stuck, and their KL."""
    rows = []
    for cell in cells:
        nats = [each for each in map(discrete_kl, cell.records) if each is not None]
        if nats:
            ways = Counter(map(collapse_of, cell.records))
            rows.append((cell.task, cell.name, ways[""], ways[AT_PRIOR], ways[STUCK], sum(nats) / len(nats)))
    return pd.DataFrame(rows, columns=["task", "system", "live", AT_PRIOR, STUCK, "mean KL"])


def live_runs(cell: BlmCell) -> tuple[BlmCell, str]:
    """The cell without its collapsed runs. If that leaves fewer than two, the whole cell and why it is void."""
    live = tuple(record for record in cell.records if not collapse_of(record))
    if len(live) == len(cell.records):
        return cell, ""
    if len(live) < 2:
        return cell, f"the discrete part collapsed in {len(cell.records) - len(live)} of {len(cell.records)} runs"
    return replace(cell, records=live), ""
