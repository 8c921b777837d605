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
# Which claims of {cite:t}`nastase2023` do the runs support? Here they are, in our words, with the evidence of the last
# four pages. No verdict is written by hand: each follows from an interval, by the rules further down.

# %% tags=["parameters", "hide-input"]
# Parameters
runs = None  # a folder of run records; None is the book's own

# %% tags=["hide-input"]
import pandas as pd

from blmlib.blm.analysis import claims, conditions, evidence, verdicts
from blmlib.blm.analysis.coverage import say_limits
from blmlib.blm.analysis.study import Study
from blmlib.blm.analysis.verdicts import (
    FAILS,
    HOLDS,
    NOT_REPRODUCED,
    OPEN,
    overall,
)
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
        kinds = [HOLDS], [FAILS, NOT_REPRODUCED], [OPEN]
        counts = [tests["verdict"].isin(each).sum() for each in kinds]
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
totals = [overall(results[claim]) for claim in papers]
say(f"""Of {len(papers)} claims, the runs support {totals.count(HOLDS)}, contradict {totals.count(FAILS)}, and do not
reproduce {totals.count(NOT_REPRODUCED)}. They leave {totals.count(OPEN)} open.""")
if untested := sum(results[claim].empty for claim in papers):
    say(
        f"For {untested} of the open ones, the folder has no run that tests them."
    )
if runs is None:
    assert all(all(tests["substitutes"]) for tests in results.values())
    say("""**Our runs cannot refute the paper.** Each of them departs from its conditions, with fewer problems, shorter
    training, an easier test or generated data. *Not reproduced at our scale* means that we looked for an effect under
    those conditions and did not find it.""")
summarise(papers)


# %% tags=["remove-input"]
def tests_of(start: str) -> pd.DataFrame:
    [claim] = [claim for claim in results if claim.text.startswith(start)]
    return results[claim]


if runs is None:
    main = tests_of("A joint latent beats a continuous")
    lead, tasks = evidence.mean_lead("1x2+5", "7", study)
    low, high = lead.interval()
    [decided] = main.query("verdict != @OPEN")["cell"]
    scores = [
        each.f1_by_run.mean() for each in (decided, study.twin(decided, "7"))
    ]
    assert overall(main) == NOT_REPRODUCED and not decided.on_authors_data
    assert (
        -verdicts.MARGIN < low < 0 < high < verdicts.MARGIN
        and max(scores) < 0.5
    )
    say(f"""**The main claim is not reproduced.** Over {tasks} tasks, the joint latent's F1 minus the continuous one's
    is {lead.value:.3f} on average ({low:+.3f} to {high:+.3f}). But most of those tasks could not have shown a
    difference. Only one gives a verdict. It is a generated task on which both systems do badly, with
    {scores[0]:.2f} and {scores[1]:.2f}.""")

    ahead = tests_of("The joint latent beats the FFNN").query("low > 0")
    assert len(ahead) == 2 and all(
        ahead["reason"].str.contains("neither beats no-context")
    )
    say("""**The lead over the FFNN says nothing of the latent.** The joint latent is ahead of that plain network on two
    tasks. On both, it does not clearly beat `no-context`, which never sees the sequence. The lead is the FFNN's
    failure.""")

    shares = tests_of("Most agreement errors")
    clear = shares.query("verdict == @HOLDS")
    assert overall(shares) == HOLDS and set(
        (clear["guessing"] + 0.5).round(2)
    ) == {0.6}
    say(f"""**Agreement errors are mostly of the kinds that the paper names.** Three of the five wrong candidates are
    WNA, WN1 or WN2, so a system that guessed would make 60% of its errors there. On {len(clear)} tasks the joint latent
    makes clearly more, at least {clear["value"].min() + 0.5:.0%}. On the other {len(shares) - len(clear)} we cannot
    tell.""")

    masked = tests_of("On alternations, the discrete part is")
    ours = [
        cell
        for cell in masked["cell"]
        if cell.config["encoder"] == study.encoder
    ]
    states = conditions.collapse_table(ours)
    assert set(masked["verdict"]) == {OPEN} and states["live"].max() < 2
    say(f"""**The claims about masking on the alternations are untested.** In {states[conditions.AT_PRIOR].sum()} of the
    {sum(len(cell.records) for cell in ours)} XLM-R runs on those tasks, the discrete part has collapsed and holds next
    to nothing. Masking it then shows nothing about what a working one would hold. [The masking report](masking.ipynb)
    has the counts.""")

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
**holds** if the interval lies above 0 and reaches the margin. The task counts **against** it if the interval rules out
a gain as large as the margin; *no difference* means that it lies within the margin on both sides. Otherwise we **cannot
tell**.""")
say(f"""**A collapsed run does not count** for a claim about the discrete part. That part has *collapsed* if its KL
term, which bounds what it says about the problem, is under {conditions.COLLAPSED:g} nats, or if it is nearly the same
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
# Substitutes make it **not reproduced at our scale**, if at least as many are against it as for it. A claim holds if
# more tasks are for it than are against it, too wide, or no better than guessing.
#
# The margin was fixed before the study was run. The rules on collapse, guessing and substitutes were chosen after we
# had seen its results.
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
say_limits(cell for tests in results.values() for cell in tests["cell"])
