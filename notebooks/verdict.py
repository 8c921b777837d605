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
# Here is each claim of {cite:t}`nastase2023`, in our words, with the evidence of the last four pages. No verdict is
# written by hand: each follows from an interval, by rules and margins that were fixed before the study was run.

# %% tags=["parameters", "hide-input"]
# Parameters
runs = None  # a folder of run records; None is the book's own

# %% tags=["hide-input"]
import pandas as pd

from blmlib.blm import claims, verdicts
from blmlib.blm.study import Study
from blmlib.notebooks import book_results
from blmlib.pages import heading, say, show_table
from blmlib.parameters import require_known

require_known(globals(), ["runs"])
study = Study(runs or book_results())
results = {
    claim: claim.test(study)
    for group in claims.CLAIMS.values()
    for claim in group
}
overall = {
    claim: verdicts.overall(list(tests["verdict"]))
    for claim, tests in results.items()
}

# %% tags=["remove-input"]
summary = []
for claim, tests in results.items():
    counts = [
        (tests["verdict"] == each).sum()
        for each in (verdicts.HOLDS, verdicts.FAILS, verdicts.OPEN)
    ]
    tally = "{} / {} / {}".format(*counts) if len(tests) else "not tested"
    summary.append(
        {
            "claim": claim.text,
            "verdict": overall[claim],
            "tasks for / against / open": tally,
        }
    )
show_table(pd.DataFrame(summary), index=False)
totals = pd.Series(
    [
        overall[claim] if len(tests) else "untested"
        for claim, tests in results.items()
    ]
).value_counts()
say(f"""Of {len(results)} claims, the runs support {totals.get(verdicts.HOLDS, 0)}, contradict
{totals.get(verdicts.FAILS, 0)}, and leave {totals.get(verdicts.OPEN, 0)} open. {totals.get("untested", 0)} have no run
that could test them.""")

# %% [markdown]
# ## How a verdict is reached
#
# A claim says that some quantity is above 0. We measure it on every task that has the runs for it. The intervals of
# one claim are widened for their number (Bonferroni), so that they hold together with 95% confidence.

# %% tags=["remove-input"]
say(f"""On one task, the claim **holds** if the interval lies above 0. It **does not hold** if the interval lies below
0, or if it includes 0 and rules out an effect as large as the margin. The margin is {verdicts.MARGIN:g} of the
problems, or {verdicts.KAPPA_MARGIN:g} of kappa. *No difference* means that the whole interval lies within the margin.
Otherwise we **cannot tell**. Nor can we where there was no room for an effect: the rival is within the margin of a
perfect score, or neither system beats `no-context` by the margin. A single run never gives a verdict.""")

# %% [markdown]
# The paper states its claims in general, so one task against a claim refutes it. A claim holds if no task is against
# it and most are for it.
#
# These are tests of the claims, and no replication of the paper's runs. Its main figures use Electra, its own type III
# data and far larger training sets. The column *substitutes* says what stood in on each task, and
# [the first report](performance.ipynb) gives the sizes.

# %% tags=["remove-input"]
for title, group in claims.CLAIMS.items():
    heading(title)
    for claim in group:
        tests = results[claim]
        if tests.empty:
            say(f"**{claim.text}** Cannot tell: no run here tests it.")
            continue
        say(
            f"**{claim.text}** {overall[claim].capitalize()}. We measure {claim.measure}."
        )
        digits = 4 if claim.below else 3
        rows = [
            {
                "task": test.cell.task,
                "measure": f"{test.value:.{digits}f}",
                "interval": f"{test.low:.{digits}f} to {test.high:.{digits}f}"
                if test.high < 99
                else "unbounded",
                "verdict": f"{test.verdict}: {test.reason}",
                "substitutes": ", ".join(claims.substitutes(test.cell)),
            }
            for test in tests.itertuples()
        ]
        show_table(pd.DataFrame(rows), index=False)
