# ---
# jupyter:
#   jupytext:
#     formats: ipynb,py:percent
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
#   language_info:
#     name: python
#     pygments_lexer: ipython3
# ---

# %% [markdown]
# # What goes wrong?
#
# Each wrong candidate breaks a rule, and its label names that rule. So a system's mistakes show which rules it has not
# learnt. This is analysis A2.1 of {cite:t}`nastase2023`.
#
# | agreement | the chosen sentence has | alternations | the chosen sentence has |
# |---|---|---|---|
# | AE | a verb that disagrees | AgentAct | the agent as a passive's subject |
# | AE-subject | the subject's number flipped under the same verb | Alt1, Alt2 | two objects, or two obliques |
# | Coord | "and" for a preposition | SSM, AASSM | the roles in the wrong places |
# | WNA | the wrong count of attractors | NoEmb | a modifier for the second argument (lexical) |
# | WN1, WN2, WNS | an attractor, or the subject, in the wrong number | LexPrep | the wrong preposition (lexical) |
# | | | Repeat | the alternant of row 1 again |

# %% tags=["parameters", "hide-input"]
# Parameters
runs = None  # a folder of run records; None is the book's own

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from blmlib.blm.analysis.coverage import say_left_out, say_limits
from blmlib.blm.analysis.mistakes import error_shares, plot_errors
from blmlib.blm.analysis.study import BlmCell, Study
from blmlib.blm.files.labels import kind_of
from blmlib.blm.problems import UNLABELLED
from blmlib.display import plots
from blmlib.display.pages import plain, say, show_table
from blmlib.experiments.parameters import require_known
from blmlib.runner.notebooks import book_results

require_known(globals(), ["runs"])
plots.use_style()
study = Study(runs or book_results(), variants=bool(runs))


def compared(task: str) -> list[BlmCell]:
    """The paper's comparison where it was run, or else the first few systems."""
    cells = study.find(task) or [
        cell for cell in study.cells if cell.task == task
    ]
    papers = [
        cell
        for cell in cells
        if cell.system in ("ffnn", "7", "1x2+5", "matcher")
    ]
    return papers or cells[:4]


tasks = [task for task in study.main_tasks if study.find(task)]
shown = {task: compared(task) for task in tasks or study.main_tasks}

# %% [markdown]
# ## By label
#
# A bar is the share of all test problems on which the system chose a candidate with that label, with a 95% interval
# over runs and problems. A candidate that breaks several rules counts under each. The scales differ between panels.

# %% tags=["hide-input"]
panels = plots.panels(list(shown), 2.6)
for axes, cells in zip(panels, shown.values(), strict=True):
    plot_errors(axes, error_shares(cells))
plt.show()
drawn = [cell for cells in shown.values() for cell in cells]
say_limits(drawn)
say_left_out(
    study,
    drawn,
    "It compares a few systems, with the usual options, on each system's hardest test.",
)

# %% [markdown]
# A tall bar need not be a weakness of the system. If three of five wrong candidates have some labels, a blind guess
# makes three fifths of its errors there. [The verdicts](verdict.ipynb) therefore test each share against guessing.

# %% [markdown]
# ## Structural against lexical
#
# The paper calls NoEmb and LexPrep lexical errors and all others structural. Most candidates are structural, so most
# errors would be even if a system guessed. The table sets the lexical share of the errors beside the lexical share of
# the wrong candidates.

# %% tags=["hide-input"]
rows = []
for task, cells in shown.items():
    for cell in cells:
        wrong = cell.predictions.query("not solved")["label"]
        kinds, offered = wrong.map(kind_of), cell.offered.groupby(kind_of).sum()
        lexical = wrong[kinds.isin(["lexical", "both"])]
        share = cell.share(cell.predictions["label"].isin(lexical))
        rows.append(
            {
                "task": task,
                "system": cell.name,
                "structural": (kinds == "structural").sum()
                / len(cell.predictions),
                "lexical": plots.with_interval(share),
                "of errors": len(lexical) / len(wrong)
                if len(wrong)
                else np.nan,
                "if guessing": offered.filter(["lexical", "both"]).sum()
                / (offered.sum() or np.nan),
            }
        )
kinds = pd.DataFrame(rows)
kinds = kinds[(kinds["if guessing"] > 0) | (kinds["of errors"] > 0)]
if len(kinds):
    show_table(kinds.set_index(["task", "system"]))
    above = (kinds["of errors"] > kinds["if guessing"]).sum()
    say(f"""*Structural* and *lexical* are shares of all problems. In {above} of these {len(kinds)} rows, lexical errors
    take a larger share of the errors than guessing would give them.""")
else:
    say(
        "*No task here has lexical errors: every wrong agreement candidate is structural.*"
    )

# %% [markdown]
# ## Where the labels come from
#
# **Spray/load.** The authors' files have no labels, so blmlib recovers them by rule. The passives in the contexts
# show each verb's agents, themes and locations, and a candidate is labelled by which of those stand before and after
# its verb. A candidate that fits no rule stays `Unlabelled`. [The manual](../book/data.md#error-labels) says how the
# rules were checked.

# %% tags=["remove-input"]
unlabelled = {
    cell.test: (
        cell.offered[UNLABELLED],
        cell.offered.sum(),
        cell.records[0].summary["metrics"][cell.test]["problems"],
    )
    for cell in study.cells
    if UNLABELLED in cell.offered
}
for test, (lacking, wrong, problems) in unlabelled.items():
    say(f"""In {plain(test)}, {lacking * problems:,.0f} of {wrong * problems:,.0f} wrong candidates
    ({lacking / wrong:.1%}) have no label.""")

# %% [markdown]
# **Agreement.** The authors' 2023 files count the subject as noun 1. Their `N1_alter` is our AE-subject, and their
# `N2_alter` our WN1; they have no WN2. What the paper reports as WN1 and WN2 is probably those two, and
# [the verdicts](verdict.ipynb) read it so.
