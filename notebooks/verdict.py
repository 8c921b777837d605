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
# # Which of the paper's claims hold?

# %% [markdown] tags=["conclusion"]
# Its main claim shows only under the recipe of its own code: treated alike, a joint latent does no better than a
# continuous one. Two lesser claims hold, with reservations. Most claims about masking stay open. On spray/load, our
# solvers seldom have a live discrete unit, and do not use the context.

# %% [markdown]
# Here are the claims of {cite:t}`nastase2023`, in our words, with the evidence of the last four pages. Take the claim
# that the joint latent beats a continuous one. We measure the difference between their scores. If its interval lies
# above 0 and reaches 0.02, the claim *holds*. If the interval rules out a gain as large as that, the claim is *not
# reproduced*. If it allows both, we *cannot tell*. No verdict is written by hand.

# %% tags=["parameters", "hide-input"]
# Parameters
runs = None  # a folder of run records; None is the book's own

# %% tags=["hide-input"]
import pandas as pd

from blmlib.blm.analysis import claims, trial, verdicts
from blmlib.blm.analysis.conditions import COLLAPSED
from blmlib.blm.analysis.coverage import say_limits
from blmlib.blm.analysis.study import Study
from blmlib.blm.analysis.verdicts import (
    FAILS,
    HOLDS,
    NOT_REPRODUCED,
    OPEN,
    overall,
)
from blmlib.display.pages import conclude, heading, say, show_table
from blmlib.experiments.parameters import require_known
from blmlib.runner.sweep import book_runs, unfinished_note

require_known(globals(), ["runs"])
studies = {"the runs": Study(runs)} if runs else {}
if runs is None:
    studies["the trial"] = Study(book_runs("trial_*"))
    studies["smaller runs"] = Study(
        book_runs(but=trial.STUDIES), variants=False
    )
groups = claims.CLAIMS | {"Our own checks": claims.CHECKS}


def summarise(chosen: list[verdicts.Claim]) -> None:
    rows = []
    for claim in chosen:
        source, tests = results[claim]
        kinds = [HOLDS], [FAILS, NOT_REPRODUCED], [OPEN]
        counts = [tests["verdict"].isin(each).sum() for each in kinds]
        rows.append(
            {
                "claim": claim.text,
                "verdict": overall(tests),
                "tasks for / against / open": "{} / {} / {}".format(*counts),
                **({} if runs else {"from": source}),
            }
        )
    show_table(pd.DataFrame(rows), index=False)


# %% [markdown]
# ## What do the runs say?
#
# Each claim is tested on every task that has the runs for it. The book's own verdicts come from [the trial at the
# paper's size](performance.ipynb) wherever that tests the claim, and otherwise from our smaller runs.

# %%
results = {}
for claim in (claim for group in groups.values() for claim in group):
    for source, study in studies.items():
        results[claim] = source, claim.test(study)
        if len(results[claim][1]):
            break

# %% tags=["remove-input"]
papers = [claim for group in claims.CLAIMS.values() for claim in group]
totals = [overall(results[claim][1]) for claim in papers]
say(f"""Of {len(papers)} claims, the runs support {totals.count(HOLDS)}, contradict {totals.count(FAILS)}, and do not
reproduce {totals.count(NOT_REPRODUCED)}. They leave {totals.count(OPEN)} open.""")
if untested := sum(results[claim][1].empty for claim in papers):
    say(
        f"For {untested} of the open ones, the folder has no run that tests them."
    )
for title, group in claims.CLAIMS.items():
    say(f"**{title}**")
    summarise(group)


# %% tags=["remove-input"]
def tests_of(start: str) -> pd.DataFrame:
    [claim] = [claim for claim in results if claim.text.startswith(start)]
    return results[claim][1]


if runs is None:
    say(unfinished_note("train"))
    main = trial.deciding(trial.leads(studies["the trial"]), "agreement/III")
    conclude(
        """**Not reproduced does not mean refuted.** Every run of ours departs from the paper's conditions. The trial
        has the paper's size, but generated problems, another input and a KL schedule. On agreement it passed its gate,
        so it could have shown the main effect, and it rules out a lead as large as the margin under those
        conditions.""",
        all(all(tests["substitutes"]) for _, tests in results.values()),
        main.verdict
        == overall(results[claims.MAIN_CLAIM][1])
        == NOT_REPRODUCED,
    )
    [shares], [over_plain], [raised] = (
        [
            test
            for test in tests_of(start).itertuples()
            if test.cell.task == "agreement/III"
        ]
        for start in (
            "Most agreement errors",
            "The joint latent beats the FFNN",
            "Masking a continuous unit",
        )
    )
    share_of = {
        label: shares.cell.chose([label]).mean()
        / (1 - shares.cell.f1_by_run.mean())
        for label in ("WNA", "AE")
    }
    conclude(
        f"""**Two claims hold as they are worded, and say less than they seem to.** The joint latent beats the plain
        network (FFNN), but by only {over_plain.value:.3f}. And after training on type III, the labels WNA, WN1 and WN2
        make {shares.value + 0.5:.0%} of the errors, where guessing would give {shares.guessing + 0.5:.0%}. But WNA
        alone makes only {share_of["WNA"]:.0%}, and the label AE, which the claim leaves out, makes
        {share_of["AE"]:.0%}.""",
        totals.count(HOLDS) == 2,
        over_plain.verdict == HOLDS and over_plain.value < verdicts.MARGIN,
        share_of["WNA"] < 0.2 < share_of["AE"],
        overall(tests_of("Most agreement errors")) == HOLDS,
    )
    conclude(
        """Masking a continuous unit raises WN2 errors by more than blind damage would, but clearly so only after
        training on type III. And [masking the discrete part](masking.ipynb) raises them too. So that claim stays
        open.""",
        raised.verdict == HOLDS,
        overall(tests_of("Masking a continuous unit")) == OPEN,
    )
    conclude(
        """**The claims about masking on spray/load are untested.** In our runs on those tasks, the discrete part has
        collapsed or the solver does not beat the control. Masking it then shows nothing about what a working one would
        hold.""",
        set(tests_of("On alternations, the discrete")["verdict"]) == {OPEN},
        set(tests_of("Masking the discrete part")["verdict"]) == {OPEN},
    )

# %% [markdown]
# Three more remarks of the paper are not put to a verdict: that Electra does better than XLM-R, that the second
# spray/load group makes structural errors when training varies little, and that WN2 and LexPrep fall by more than other
# errors. We did not run Electra, and [the chapter on errors](errors.ipynb) shows the other two.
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
**holds** if the interval lies above 0 and reaches the margin. The task counts **against** it if the interval rules out
a gain as large as the margin; *no difference* means that it lies within the margin on both sides. Otherwise we **cannot
tell**.""")
say(f"""**A collapsed run does not count** for a claim about the discrete part. That part has *collapsed* if its KL
term, which bounds what it says about the problem, is under {COLLAPSED:g} nats, or if it is nearly the same
for every problem. A task with fewer than two other runs gives no verdict.""")

# %% [markdown]
# **A share of errors must beat guessing.** A system that chose blindly among the wrong candidates would make each error
# as often as it is offered. A claim that some errors are the commonest, or that masking raises them, holds only if the
# interval lies above the value in the column *guessing*.
#
# **A task must leave room for an effect.** We cannot tell where the rival is nearly perfect, where the better system
# does not clearly beat `no-context`, or from a single run.
#
# **A substitute cannot refute a claim.** A task is a *substitute* if its data, size, split, encoder, input, schedule or
# test type is not the paper's. One task against a claim under the paper's own conditions makes it **does not hold**.
# Substitutes make it **not reproduced**, if at least as many are against it as for it. A claim holds if the tasks for
# it outnumber those that are against it, too wide or no better than guessing. Other open tasks are not counted.
#
# The margin was fixed before any run. The rules on collapse, guessing and substitutes were chosen after we had seen the
# smaller runs, and before the trial. So were the trial's gate, and the choice of the task that decides the main claim.
#
# These are tests of the claims, and no replication of the paper's runs. Its figures use Electra and its released code's
# recipe; [the chapter on the trial](performance.ipynb) gives our settings. The column
# *substitutes* says what else stood in on each task. The column *counts* gives our labels for the paper's: on the
# authors' 2023 files, its WN2 is [probably our WN1](errors.ipynb).

# %% tags=["remove-input"]
for title, group in groups.items():
    heading(title)
    for claim in group:
        _, tests = results[claim]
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
                **(
                    {"guessing": test.guessing}
                    if tests["guessing"].any()
                    else {}
                ),
                "verdict": f"{test.verdict}: {test.reason}",
                "substitutes": ", ".join(test.substitutes),
            }
            for test in tests.itertuples()
        ]
        show_table(
            pd.DataFrame(rows), digits, index=False, folded="Task by task"
        )
say_limits(cell for _, tests in results.values() for cell in tests["cell"])

# %% [markdown] tags=["conclusion"]
# ## What we learnt
#
# With independent seeds and equal treatment, we find no gain from a joint latent. We do find one under the released
# code's recipe, which handicaps the continuous latent. Only a run on the authors' full data could settle whether that
# is all there is to their result.
