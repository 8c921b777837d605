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
# # The paper's claims, one by one
#
# Here are the claims of {cite:t}`nastase2023`, in our words, with the evidence of the last four pages. No verdict is
# written by hand: each follows from an interval, and from a margin that was fixed before the study was run.

# %% tags=["parameters", "hide-input"]
# Parameters
runs = None  # a folder of run records; None is the book's own

# %% tags=["hide-input"]
import pandas as pd

from blmlib.blm.analysis import claims, verdicts
from blmlib.blm.analysis.study import Study
from blmlib.blm.analysis.verdicts import FAILS, HOLDS, OPEN, overall
from blmlib.display.pages import heading, say, show_table
from blmlib.experiments.parameters import require_known
from blmlib.runner.notebooks import book_results
from blmlib.runner.sweep import unfinished_note

require_known(globals(), ["runs"])
study = Study(runs or book_results(), variants=bool(runs))
groups = claims.CLAIMS | {"Our own checks": claims.CHECKS}
results = {
    claim: claim.test(study) for group in groups.values() for claim in group
}


def summarise(chosen: list[verdicts.Claim]) -> None:
    rows = []
    for claim in chosen:
        tests = results[claim]
        theirs = tests.loc[[cell.on_authors_data for cell in tests["cell"]]]
        counts = [
            (tests["verdict"] == each).sum() for each in (HOLDS, FAILS, OPEN)
        ]
        rows.append(
            {
                "claim": claim.text,
                "verdict": overall(tests),
                "tasks for / against / open": "{} / {} / {}".format(*counts),
                "on the authors' data": overall(theirs)
                if len(theirs)
                else "not tested",
            }
        )
    show_table(pd.DataFrame(rows), index=False)


# %% tags=["remove-input"]
if runs is None and (note := unfinished_note("train", but="shuffled_encoders")):
    say(note)
papers = [claim for group in claims.CLAIMS.values() for claim in group]
summarise(papers)
totals = [overall(results[claim]) for claim in papers]
say(f"""Of {len(papers)} claims, the runs support {totals.count(HOLDS)}, contradict {totals.count(FAILS)}, and leave
{totals.count(OPEN)} open, {sum(results[claim].empty for claim in papers)} of them for lack of any run to test them.""")

# %% [markdown]
# Three more remarks of the paper are not put to a verdict: that Electra does better than XLM-R, that the second
# spray/load group makes structural errors when training varies little, and that WN2 and LexPrep fall by more than other
# errors. We did not run Electra, and [the errors report](errors.ipynb) shows the other two.
#
# The paper also builds on some things that it does not test. These checks are ours.

# %% tags=["remove-input"]
summarise(claims.CHECKS)

# %% [markdown]
# ## How a verdict is reached
#
# A claim says that some quantity is above 0. We measure it on every task that has the runs for it, and where a model
# was tested on several types, on type III. The intervals of one claim are widened for their number (Bonferroni), so
# that they hold together with 95% confidence.

# %% tags=["remove-input"]
say(f"""The margin is {verdicts.MARGIN:g} of the problems, or {verdicts.KAPPA_MARGIN:g} of kappa. On one task, a claim
**holds** if the interval lies above 0 and reaches the margin. It **does not hold** if the interval rules out a gain as
large as the margin; *no difference* means that it lies within the margin on both sides. Otherwise we **cannot
tell**.""")

# %% [markdown]
# Nor can we where a task leaves no room for an effect, as when the rival is nearly perfect or neither system beats
# `no-context`, or from a single run. The paper states its claims in general, so one task against a claim refutes it. A
# claim holds if no task is against it, and more are for it than have too wide an interval.
#
# These are tests of the claims, and no replication of the paper's runs. Its figures use Electra, its released code's
# recipe and far larger training sets; [the first report](performance.ipynb) gives our settings. The column
# *substitutes* says what else stood in on each task. The column *counts* gives our labels for the paper's: on the
# authors' 2023 files, its WN2 is [probably our WN1](errors.ipynb).

# %% tags=["remove-input"]
for title, group in groups.items():
    heading(title)
    for claim in group:
        tests = results[claim]
        if tests.empty:
            say(f"**{claim.text}** Cannot tell: no run here tests it.")
            continue
        say(
            f"**{claim.text}** {overall(tests).capitalize()}. We measure {claim.measure}."
        )
        digits = 4 if claim.below else 3
        rows = [
            {
                "task": test.cell.task,
                **({"counts": ", ".join(test.labels)} if test.labels else {}),
                "measure": f"{test.value:z.{digits}f}",
                "interval": f"{test.low:.{digits}f} to {test.high:.{digits}f}"
                if test.high < 99
                else "unbounded",
                "verdict": f"{test.verdict}: {test.reason}",
                "substitutes": ", ".join(claims.substitutes(test.cell)),
            }
            for test in tests.itertuples()
        ]
        show_table(pd.DataFrame(rows), index=False, folded="Task by task")
