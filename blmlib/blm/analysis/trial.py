"""The rules of the trial of the paper's main claim. They were fixed before any of its runs met a test problem.

A task can show a difference between two latents only if it passes a gate, on development problems: both score
between `LOWEST_F1` and `HIGHEST_F1`, and the joint latent's discrete unit is live in at least `FEWEST_RUNS` runs.
Only those runs count. The claim is decided on type III, after training on type III, under the recipe `matched`,
which treats both latents alike. Every other task and recipe is shown beside that, and cannot overturn it.
"""

from collections.abc import Iterable
from dataclasses import replace

import pandas as pd

from blmlib.blm.analysis.cell import BlmCell
from blmlib.blm.analysis.claims import MAIN_CLAIM
from blmlib.blm.analysis.conditions import collapse_of
from blmlib.blm.analysis.contrast import input_of
from blmlib.blm.analysis.evidence import CONTINUOUS, JOINT, neither_learnt
from blmlib.blm.analysis.study import Study
from blmlib.blm.analysis.verdicts import FAILS, NOT_REPRODUCED, OPEN, TOO_WIDE
from blmlib.display.prose import counted
from blmlib.display.words import task_in_words
from blmlib.experiments.cells import repeat_of

# The book's sweeps at the paper's size, or on sets of their own. They would upset what is usual among the others.
STUDIES = ("gate_*", "trial_*", "hard_*", "contrast_*", "released_*", "rules_*", "two_level*")
LOWEST_F1, HIGHEST_F1 = 0.70, 0.95
FEWEST_RUNS = 3
WIDEST = 0.03  # of an interval that is to count against the claim
_COLUMNS = ["joint", "rival", "train", "test", "recipe", "runs", "value", "low", "high", "gate", "verdict", "reason"]


def gate(joint: BlmCell, *rivals: BlmCell, fewest_runs: int = FEWEST_RUNS) -> str:
    """Why these cells could not show what a discrete unit adds. It is empty if they could. No test problem is read."""
    scores = [cell.dev_scores.mean() for cell in (joint, *rivals)]
    live = sum(not collapse_of(record) for record in joint.records)
    faults = {
        f"F1 below {LOWEST_F1:.2f}": min(scores) < LOWEST_F1,
        f"F1 above {HIGHEST_F1:.2f}": max(scores) > HIGHEST_F1,
        "too few runs" if live == len(joint.records) else "the discrete unit collapsed": live < fewest_runs,
    }
    return "; ".join(fault for fault, is_there in faults.items() if is_there)


def leads(study: Study, rival: str = CONTINUOUS) -> pd.DataFrame:
    """The joint latent's lead over a rival on each task and recipe, with its gate and its verdict.

    A row has the two cells as `joint` and `rival`, the `runs` that count, the lead as `value`, `low` and `high`, the
    faults at the `gate`, the `verdict` and its `reason`. A task that fails the gate has the lead of all its runs.

    :param study: The runs.
    :param rival: The system to compare with.
    """
    return pd.DataFrame(_rows(study.pairs(JOINT, rival)), columns=_COLUMNS)


def deciding(found: pd.DataFrame, data_set: str, recipe: str = "matched") -> pd.Series:
    """The row of `leads` that was trained and tested on one set."""
    [(_, row)] = found[(found[["train", "test", "recipe"]] == [data_set, data_set, recipe]).all(axis=1)].iterrows()
    return row


def recipe_of(cell: BlmCell) -> str:
    """A cell's recipe, and any other option in which it is unusual."""
    others = (f"{name}={value}" for name, value in cell.unusual.items() if name != "recipe")
    return ", ".join([cell.options["recipe"], *others])


def setting_of(cell: BlmCell) -> str:
    """What a gate may vary, in words."""
    options = cell.options
    reads = "" if cell.kind == "prompt" else input_of(cell)
    parts = [task_in_words(cell.task), reads, f"{options['kl_fade']:g}-epoch KL schedule" if options["kl_fade"] else ""]
    return ", ".join(filter(None, [*parts, counted(options["epochs"], "epoch"), options["recipe"]]))


def _rows(pairs: Iterable[tuple[BlmCell, BlmCell]]) -> Iterable[tuple[object, ...]]:
    for joint, rival in pairs:
        rival_runs = set(map(repeat_of, rival.records))
        paired = replace(joint, records=tuple(record for record in joint.records if repeat_of(record) in rival_runs))
        if not (faults := gate(paired, rival)):
            paired = replace(paired, records=tuple(record for record in paired.records if not collapse_of(record)))
        if lead := paired.minus(rival):
            low, high = lead.interval()
            void = faults or neither_learnt(paired, rival)
            verdict, reason = (OPEN, void) if void else MAIN_CLAIM.judge(low, high)
            if verdict == FAILS:  # the data or the input may not be the paper's, so this refutes nothing
                verdict, reason = (NOT_REPRODUCED, reason) if high - low <= WIDEST or high < 0 else (OPEN, TOO_WIDE)
            task = joint.config["train"], joint.test, joint.options["recipe"]
            yield paired, rival, *task, lead.runs, lead.value, low, high, faults, verdict, reason
