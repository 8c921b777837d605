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

# %% [markdown] tags=["conclusion"]
# On agreement, the solver mostly slips on the number of a noun, and hardly ever on the shape of the sentence. The joint
# and the continuous latent make the same mistakes. The paper found fewer errors of one kind, WN2, with the
# joint latent, and we do not.

# %% [markdown]
# Each wrong candidate breaks a rule, and its label names that rule. So a system's mistakes show which rules it has not
# learnt. This is analysis A2.1 of {cite:t}`nastase2023`. Say that the right answer is *The cats under the carts of the
# farmer are hungry*.
#
# | label | what is wrong | the chosen sentence |
# |---|---|---|
# | AE | the verb disagrees | The cats under the carts of the farmer **is** hungry. |
# | WN1 | the first attractor's number | The cats under the **cart** of the farmer are hungry. |
# | WN2 | the second attractor's number | The cats under the carts of the **farmers** are hungry. |
# | WNA | the count of attractors | The cats under the carts are hungry. |
# | Coord | "and" stands for a preposition | The cats under the carts **and** the farmer are hungry. |
#
# The labels of spray/load are explained with [its matrices](alternation_data.ipynb), and below each figure.

# %% tags=["parameters", "hide-input"]
# Parameters
runs = None  # a folder of run records; None is the book's own

# %% tags=["hide-input"]
import pandas as pd

from blmlib.blm.analysis.captions import error_key
from blmlib.blm.analysis.coverage import say_left_out, say_limits
from blmlib.blm.analysis.mistakes import (
    compared,
    error_shares,
    lexical_errors,
    plot_errors,
)
from blmlib.blm.analysis.study import Study
from blmlib.blm.problems import CORRECT, UNLABELLED
from blmlib.display import figures, plots
from blmlib.display.pages import conclude, plain, say, show_table
from blmlib.display.words import task_in_words
from blmlib.experiments.parameters import require_known
from blmlib.runner.sweep import book_runs

require_known(globals(), ["runs"])
plots.use_style()
study = Study(runs or book_runs("trial_*"))
tasks = compared(study)
if runs is None:
    tasks = {"agreement/III": tasks["agreement/III"]}
    tasks |= compared(Study(book_runs("spray_load")))

# %% [markdown]
# ## Which rules are broken?
#
# For each label, we count the test problems on which a system chose a candidate with that label. A candidate that
# breaks several rules counts under each. In the book's own records, agreement is from the trial, and spray/load from
# our smaller runs on the authors' data.

# %%
shares = {task: error_shares(cells) for task, cells in tasks.items()}

# %% tags=["hide-input"]
drawn = list(shares)[: figures.MOST_PANELS]
panels = figures.panels(map(task_in_words, drawn), 3.3)
for axes, task in zip(panels, drawn, strict=True):
    plot_errors(axes, shares[task], columns=1)
cells = [cell for task in drawn for cell in tasks[task]]
rules = [rule for task in drawn for rule in shares[task]["rule"]]
figures.show(
    f"""The share of all test problems that end in each error, with 95% intervals. The scales differ between panels.
    {error_key(cells, rules).partition("[")[0]}""",
    "A group of bars for each label, with a bar for each system.",
)
say_limits(cells)

# %% tags=["remove-input"]
if runs is None:
    [joint] = study.find("agreement/III", "1x2+5")
    continuous = study.twin(joint, "7")
    errors = 1 - joint.chose([CORRECT]).mean()
    on_number, on_shape = (
        joint.chose(labels).mean() / errors
        for labels in (["WN1", "WN2", "AE"], ["WNA", "Coord"])
    )
    gaps = {rule: continuous.minus(joint, [rule]) for rule in joint.rules}
    low, high = gaps["WN2"].interval()
    conclude(
        f"""On agreement, {on_number:.0%} of the joint latent's errors have a noun or the verb in the wrong number. Only
        {on_shape:.0%} have the wrong shape, though two of the five wrong candidates do. The continuous latent's share
        of WN2 errors is higher by {gaps["WN2"].value:.3f} ({low:+.3f} to {high:+.3f}), which is no clear difference. On
        the authors' spray/load data, no system clearly beats the control with no context. Those panels therefore show
        which candidates look alike to the encoder, and not which patterns were learnt.""",
        on_shape < 0.15,
        low < 0 < high,
        all(max(map(abs, gap.interval())) < 0.02 for gap in gaps.values()),
        all(
            cell.lead_over(cell, cell.predictions["no_context"]).interval()[0]
            < 0.005
            for task, own in tasks.items()
            for cell in own
            if task.startswith("sle")
        ),
    )

# %% [markdown]
# ## Are the errors about structure or about words?
#
# The paper calls two spray/load errors *lexical*, since they put a wrong word in a good frame. LexPrep has the wrong
# preposition, and NoEmb a phrase that only describes a noun. All others are *structural*. Most candidates are
# structural, so most errors would be, even if a system guessed. We therefore compare the lexical share of the errors
# with the lexical share of the wrong candidates.

# %%
kinds = lexical_errors(cell for cells in tasks.values() for cell in cells)

# %% tags=["hide-input"]
if len(kinds):
    show_table(kinds.rename(task_in_words, level="task"))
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
#
# **Agreement.** The authors' 2023 files count the subject as noun 1. Their `N1_alter` is our AE-subject, and their
# `N2_alter` our WN1; they have no WN2. What the paper reports as WN1 and WN2 is probably those two, and on the authors'
# data [the verdicts](verdict.ipynb) read it so. On generated data, we follow the paper's own description of its labels.

# %% tags=["remove-input"]
unlabelled = {
    cell.test: cell.offered[UNLABELLED] / cell.offered.sum()
    for own in tasks.values()
    for cell in own
    if UNLABELLED in cell.offered
}
for test, share in unlabelled.items():
    say(f"In {plain(test)}, {share:.1%} of the wrong candidates have no label.")
every = pd.concat(shares, names=["task", None]).droplevel(1)
show_table(every, digits=3, folded="Every share of this page")
say_left_out(
    study,
    [cell for own in tasks.values() for cell in own],
    "It compares a few systems, with the usual options, on each system's hardest test.",
)

# %% [markdown] tags=["conclusion"]
# ## What we learnt
#
# The solver has learnt how a sentence is built better than which of its nouns are plural. A discrete unit does not
# change that. A tall bar need not be a weakness of the system, since a blind guess makes most of its errors where most
# wrong candidates are. [The verdicts](verdict.ipynb) therefore test each share against guessing.
