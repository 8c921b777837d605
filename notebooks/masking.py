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
# # Do the two parts of a latent hold different things?

# %% [markdown] tags=["conclusion"]
# Yes, if the discrete unit is live. In our trial on agreement, the solver needs both parts, and makes different
# mistakes without each. But it took a KL schedule to put the discrete unit to use. In our runs without one, and on
# spray/load, that unit holds next to nothing.

# %% [markdown]
# {cite:t}`nastase2023` *mask* a part of the latent, which means that they set it to 0, and watch how the answers change
# (their analysis A2.2). We do the same, and add a control. Say that a joint latent is (0, 1; 0.4, −1.2, …), where the
# first two numbers are the discrete part.
#
# | what is done to the discrete part | the latent becomes |
# |---|---|
# | it is masked | (**0, 0**; 0.4, −1.2, …) |
# | it is *swapped* for that of another problem | (**1, 0**; 0.4, −1.2, …), or it stays as it was |
#
# The decoder has never seen a discrete part of two zeros. So masking may break it even if that part was the same for
# every problem, and told it nothing. A swap changes the answer only if the part says something about the problem.

# %% tags=["parameters", "hide-input"]
# Parameters
runs = None  # a folder of run records; None is the book's own
most = 6  # tasks to draw in detail

# %% tags=["hide-input"]
import pandas as pd

from blmlib.blm.analysis import masking, trial
from blmlib.blm.analysis.conditions import (
    AT_PRIOR,
    STUCK,
    collapse_table,
    live_runs,
)
from blmlib.blm.analysis.coverage import say_left_out
from blmlib.blm.analysis.evidence import is_alternation
from blmlib.blm.analysis.study import Study
from blmlib.display import figures, plots
from blmlib.display.pages import conclude, say, show_table
from blmlib.display.words import task_in_words
from blmlib.experiments.parameters import require_known
from blmlib.runner.sweep import book_runs

require_known(globals(), ["runs", "most"])
plots.use_style()
study = Study(runs or book_runs("trial_*"))
if not study.inspected:
    say(
        "**No run here has a record of masking.** It is recorded for systems with a latent."
    )

# %% [markdown]
# ## Is there anything to mask?
#
# Training can switch the discrete part off. Its *KL term* is an upper limit on what it says about a problem, in a unit
# called nats, and two categories can hold 0.69 nats. A part that is *at the prior* has under 0.05 nats. One that is
# *stuck* has more, but is nearly the same for every problem. Both have *collapsed*, and the other runs are *live*.
# Masking a collapsed part cannot show what a working one would hold, so the rest of this page uses the live runs alone.

# %%
states = collapse_table(study.inspected)
checked = [live_runs(cell) for cell in study.inspected]
cells = [cell for cell, why_not in checked if not why_not]
show_table(states.assign(task=states["task"].map(task_in_words)), index=False)

# %% tags=["remove-input"]
detailed = [c for c in cells if runs or c.task == "agreement/III"][:most]
if len(states):
    collapsed = states[[AT_PRIOR, STUCK]].sum().sum()
    say(
        f"The discrete part has collapsed in {collapsed} of these {collapsed + states['live'].sum()} runs."
    )
if runs is None:
    smaller = Study(book_runs(but=trial.STUDIES), variants=False)
    alternations = [cell for cell in study.inspected if is_alternation(cell)]
    swaps = [
        masking.f1_lost(each, "c", "swapped") for each in smaller.inspected
    ]
    conclude(
        f"""These runs have the [KL schedule](performance.ipynb). Even so, only
        {collapse_table(alternations)["live"].sum()} of the {sum(len(cell.records) for cell in alternations)} on
        spray/load are live, and the solver does worse there than a control with no context. So we cannot say what a
        working unit would hold on spray/load. Our smaller runs have no schedule, and on none of their {len(swaps)}
        tasks does a swap of the discrete part cost as much as 0.02 of F1.""",
        max(swap.value for swap in swaps) < 0.02,
        all(
            cell.f1_by_run.mean() < cell.predictions["no_context"].mean()
            for cell in alternations
        ),
    )

# %% [markdown]
# ## How much does each part matter?
#
# We measure the F1 that is lost when a whole part is masked, and when it is swapped.

# %%
lost = {
    cell: {
        f"{name} part, {way}": masking.f1_lost(cell, part, way)
        for part, name in masking.PARTS.items()
        for way in masking.WAYS
        if part in cell.parts
    }
    for cell in cells
}

# %% tags=["hide-input"]
tables = {
    task_in_words(cell.task): pd.DataFrame(
        [(each.value, *each.interval()) for each in own.values()],
        index=list(own),
        columns=["value", "low", "high"],
    )
    for cell, own in lost.items()
}
drawn = list(tables)[: figures.MOST_PANELS]
for axes, task in zip(figures.panels(drawn, 2.1), drawn, strict=True):
    colours = [
        plots.GREEN if "discrete" in name else plots.ORANGE
        for name in tables[task].index
    ]
    plots.differences(axes, tables[task], "F1 lost", colour=colours)
if drawn:
    figures.show(
        "The F1 that is lost without each part, with a 95% interval over runs and sets of words.",
        "Four points with intervals: each part, masked and swapped.",
    )
    show_table(pd.concat(tables), folded="The same as a table")

# %% tags=["remove-input"]
if runs is None:
    [joint] = [cell for cell in cells if cell.task == "agreement/III"]
    discrete, continuous = (
        lost[joint][f"{name} part, swapped"] for name in masking.PARTS.values()
    )
    conclude(
        f"""After training on type III of agreement, a swap of the discrete part costs {discrete.value:.2f} of F1, and a
        swap of the continuous part {continuous.value:.2f}. So both say something about the problem, and the decoder
        listens to both. In the live runs on spray/load, a swap of the discrete part costs next to nothing.""",
        discrete.interval()[0] > 0.05,
        all(
            lost[cell]["discrete part, swapped"].value < 0.02
            for cell in cells
            if is_alternation(cell)
        ),
        continuous.interval()[0] > 0.05,
    )

# %% [markdown]
# ## Which errors appear?
#
# If the parts hold different things, then masking them should bring different [errors](errors.ipynb). We mask the
# discrete part, and then each continuous unit alone. Nothing ties unit 3 of one run to unit 3 of the next. So in each
# run we rank the units by how many answers their masking changes, and average by rank.
#
# The paper also gives *Cohen's kappa* between every two of these settings. It is 1 if they always choose the same
# label, and 0 if they agree no more than by chance.

# %%
errors, kappas = {}, {}
for cell in detailed:
    by_run = masking.choices(cell)
    errors[cell] = masking.errors_by_setting(cell, by_run)
    kappas[cell] = sum(map(masking.kappa_matrix, by_run)) / len(by_run)

# %% tags=["hide-input"]
for cell, shares in errors.items():
    left, right = figures.panels(["share of problems", "Cohen's kappa"], 3.1)
    if shares.size:
        plots.heatmap(left, shares, top=max(0.05, shares.max().max()))
    plots.heatmap(right, kappas[cell])
    left.set(ylabel="masked part", xlabel="error")
    for axes in (left, right):
        axes.tick_params(axis="x", rotation=90)
    right.set(xlabel="masked part")
    figures.show(
        f"""On {task_in_words(cell.task)}: the errors with each part masked, and how far the settings agree. 1st is the
        continuous unit that matters most. It is a maximum, so it stands out a little even among equal units.""",
        "Two tables of numbers, shaded by size.",
    )

# %% tags=["remove-input"]
if runs is None:
    rise = errors[joint] - errors[joint].loc[masking.UNMASKED]
    units = rise.drop([masking.UNMASKED, "discrete"]).mean()
    conclude(
        f"""The errors that rise most without the discrete part are on the count of attractors. WNA rises by
        {rise.loc["discrete", "WNA"]:.2f}, against {units["WNA"]:.2f} for an average continuous unit. WN2, which is
        about the second attractor too, rises by {rise.loc["discrete", "WN2"]:.2f}. Without a continuous unit, the
        solver mostly gives an attractor the wrong number. By the paper's measure, kappa, the discrete part is the more
        distinct here, and the paper found the reverse on agreement. But that measure is uneven, since two
        zeros are a stranger input for the decoder than one zero in a continuous unit.""",
        rise.loc["discrete"].idxmax() == "WNA",
        units[["WN1", "WN2"]].sum() > units.sum() / 2,
        masking.distinctness(joint, "c").interval()[0] > 0,
    )

# %% [markdown]
# Read kappa with care where the unmasked system is nearly always right. Its labels then hardly vary, and a handful of
# changed answers sends kappa towards 0. The first panel shows how much has really changed.

# %% tags=["remove-input"]
say_left_out(
    study,
    cells,
    "It takes one system with a latent for each task, on its hardest test, unless its discrete part collapsed.",
)

# %% [markdown] tags=["conclusion"]
# ## What we learnt
#
# A live discrete unit takes over one part of the work, and the continuous units do the rest. That division is real, but
# our schedule invited it, and it [does not raise the score](performance.ipynb). [The next page](latents.ipynb) asks
# directly what the unit stands for.
