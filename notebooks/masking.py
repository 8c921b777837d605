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
# # Masking the latent
#
# Do the discrete and the continuous part of a latent hold different things? {cite:t}`nastase2023` set each part to 0
# and watch how the answers change (their analysis A2.2). We do the same, and add a control.
#
# A decoder has never seen a discrete part of zeros: in training, its entries sum to 1. Masking it may break the
# decoder even if that part was the same for every problem, and so told it nothing. The control is to **swap**: take
# the part from another problem. That changes the answer only if the part says something about the problem.

# %% tags=["parameters", "hide-input"]
# Parameters
runs = None  # a folder of run records; None is the book's own
most = 6  # tasks to draw in detail

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import pandas as pd

from blmlib.blm.analysis import masking
from blmlib.blm.analysis.conditions import (
    AT_PRIOR,
    COLLAPSED,
    STUCK,
    collapse_table,
    live_runs,
)
from blmlib.blm.analysis.coverage import say_left_out
from blmlib.blm.analysis.evidence import is_alternation
from blmlib.blm.analysis.study import Study
from blmlib.display import plots
from blmlib.display.pages import say, show_table
from blmlib.experiments.parameters import require_known
from blmlib.runner.notebooks import book_results

require_known(globals(), ["runs", "most"])
plots.use_style()
study = Study(runs or book_results(), variants=bool(runs))
cells = study.inspected
if not cells:
    say(
        "**No run here has a record of masking.** It is recorded for systems with a latent."
    )

# %% [markdown]
# ## Is there anything to mask?
#
# Training can switch the discrete part off. Its *KL term* bounds what it says about a problem, in a unit called nats. A
# part that is *at the prior* has a KL term near 0. One that is *stuck* has a higher term, but is nearly the same for
# every problem. Both have **collapsed**, and the other runs are *live*. Masking a collapsed part cannot show what a
# working one would hold.

# %% tags=["hide-input"]
states = collapse_table(cells)
if len(states):
    show_table(states, index=False)
    collapsed = states[[AT_PRIOR, STUCK]].sum().sum()
    say(f"""The discrete part has collapsed in {collapsed} of these {collapsed + states["live"].sum()} runs. *At the
    prior* means under {COLLAPSED:g} nats.""")
else:
    say("*No system here has a discrete part.*")

# %% tags=["remove-input"]
if runs is None:
    alternations = [
        cell
        for cell in cells
        if is_alternation(cell) and cell.config["encoder"] == study.encoder
    ]
    dead = collapse_table(alternations)[AT_PRIOR].sum()
    assert all(live_runs(cell)[1] for cell in alternations)
    say(f"""**Our runs cannot say what the discrete part holds on the alternations.** With XLM-R and the paper's answer
    sets, it is at the prior in {dead} of {sum(len(cell.records) for cell in alternations)} runs. Our `matched` recipe
    may be the cause, since it charges for that part's KL term and the released code does not. We did not run the
    released recipe on these tasks.""")

# %% [markdown]
# ## How much does each part matter?
#
# Each point is the F1 that is lost, with a 95% interval over runs and problems. The figures of this page average over
# all runs, collapsed or not, and [the verdicts](verdict.ipynb) use the live ones alone.

# %% tags=["hide-input"]
losses = {}
for part, name in masking.PARTS.items():
    for way in masking.WAYS:
        found = {
            f"{cell.task}: {cell.name}": masking.f1_lost(cell, part, way)
            for cell in cells
            if part in cell.parts
        }
        rows = [(each.value, *each.interval()) for each in found.values()]
        losses[name, way] = pd.DataFrame(
            rows, index=list(found), columns=["value", "low", "high"]
        )

for name, colour in {
    "discrete": plots.GREEN,
    "continuous": plots.ORANGE,
}.items():
    if count := len(losses[name, "masked"]):
        _, pair = plt.subplots(
            1, 2, figsize=(7, 1 + 0.3 * count), sharex=True, sharey=True
        )
        for axes, way in zip(pair, masking.WAYS, strict=True):
            plots.differences(axes, losses[name, way], "F1 lost", colour=colour)
            axes.set_title(f"{name} part\n{way}", fontsize="medium")
        plt.show()
        clear = {
            way: (losses[name, way]["low"] > 0).sum() for way in masking.WAYS
        }
        say(f"""Masking the {name} part clearly costs F1 on {clear["masked"]} of {count} tasks, and swapping it on
        {clear["swapped"]}. *Clearly* means that the interval lies above 0.""")

# %% tags=["remove-input"]
if runs is None:
    swaps = {
        name: losses[name, "swapped"] for name in ("discrete", "continuous")
    }
    assert (
        swaps["discrete"]["value"].max() < 0.02
        and swaps["continuous"]["value"].max() > 0.3
    )
    say("""Where our systems use the context, they do so through the continuous part. On no task does swapping the
    discrete part cost as much as 0.02 of F1 on average.""")

# %% [markdown]
# ## Which errors appear, and do the parts agree?
#
# On the left is the share of problems that end in each error, for each masked part. On the right is Cohen's kappa
# between every two settings, each taken as a rater who names a label for each problem. A low kappa means that the two
# settings choose differently.
#
# Nothing ties unit 3 of one run to unit 3 of the next, so an average by index would blur them all alike. In each run
# we rank the continuous units by how many answers their masking changes, and average by rank. The first rank is a
# maximum, so it stands out a little even among equal units.

# %% tags=["hide-input"]
for cell in cells[:most]:
    tables = masking.choices(cell)
    chosen = pd.concat(tables)
    errors = pd.DataFrame(
        {
            rule: chosen.apply(
                masking.share_of, rule=rule, rules_of=cell.rules_of
            )
            for rule in cell.rules[:10]
        },
        index=chosen.columns,
    )
    kappas = sum(map(masking.kappa_matrix, tables)) / len(tables)
    left, right = plots.panels(["share of problems", "Cohen's kappa"], 3.1)
    if errors.size:
        plots.heatmap(left, errors, top=max(0.05, errors.max().max()))
    plots.heatmap(right, kappas)
    more = (
        f" (the first 10 of {len(cell.rules)})" if len(cell.rules) > 10 else ""
    )
    left.set(ylabel="masked part", xlabel=f"error{more}")
    left.tick_params(axis="x", rotation=90)
    right.set(xlabel="masked part")
    title = (
        f"{cell.task}: {cell.name}, {len(tables)} run{'s' * (len(tables) > 1)}"
    )
    if live_runs(cell)[1]:
        title += f"; {live_runs(cell)[1]}"
    plt.suptitle(plots.wrapped(title, 84), fontsize="medium")
    plt.show()
if len(cells) > most:
    say(
        f"*These are the first {most} of the {len(cells)} tasks. The parameter `most` draws more.*"
    )

# %% [markdown]
# Read kappa with care where the unmasked system is nearly always right. Its labels then hardly vary, agreement by
# chance is close to 1, and a handful of changed answers sends kappa towards 0. The left panel shows how much has
# really changed.

# %% tags=["remove-input"]
say_left_out(
    study,
    cells,
    "It takes one system with a latent for each task, on its hardest test.",
)
