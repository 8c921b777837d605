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
# # What do the units stand for?

# %% [markdown] tags=["conclusion"]
# The discrete unit stands for one thing, which is whether the answer has a second attractor. In most runs, a continuous
# unit carries the first attractor's number. But several units repeat each other, and none is simply "the subject's
# number". So the latent does not have one unit for each piece of grammar.

# %% [markdown]
# [Masking](masking.ipynb) shows that a unit matters, but not what it stands for. {cite:t}`nastase2023` leave that to
# future work. Our generated problems come with their *factors*, so we can ask directly. The factors of *The cats under
# the cart are hungry* are that its subject is plural, that its first attractor is singular, that it has no second one,
# and that it is a main clause. A latent is *disentangled* if each factor has a unit of its own.

# %% tags=["parameters", "hide-input"]
# Parameters
runs = None  # a folder of run records; None is the book's own

# %% tags=["hide-input"]
import numpy as np
import pandas as pd

from blmlib.blm.analysis import units
from blmlib.blm.analysis.coverage import say_left_out
from blmlib.blm.analysis.study import Study
from blmlib.blm.solvers.disentanglement import all_scores
from blmlib.display import figures, plots
from blmlib.display.pages import conclude, plain, say, show_table
from blmlib.display.words import task_in_words
from blmlib.experiments.parameters import require_known
from blmlib.runner.sweep import book_runs

require_known(globals(), ["runs"])
plots.use_style()
study = Study(runs or book_runs("trial_*"))
cells = [units.at_home(cell, study) for cell in study.inspected]
if runs is None:
    cells = study.find("agreement/III", "1x2+5")
if not cells:
    say(
        "**No run here has a record of its latent.** It is recorded for systems that have one."
    )

# %% [markdown]
# ## How many units are used?
#
# A unit is *active* if it varies between problems, with a variance above 0.01 {cite:p}`burda2016`. For a discrete unit,
# we take the variance of its probabilities. A unit that is not active stands for nothing, whatever the scores below
# give it.

# %%
counts = units.active_units(cells)
show_table(counts.rename(task_in_words, level=0))

# %% tags=["remove-input"]
if cells:
    say(
        f"The discrete part is active in {counts[units.WITH_DISCRETE].sum()} of these {counts['runs'].sum()} runs."
    )

# %% [markdown]
# ## Does a unit stand for a factor?
#
# *Mutual information* says how much a unit tells about a factor. We scale it so that 0 is nothing, and 1 is all that
# the unit or the factor can hold. Units are not in the same order in every run, so we look at the first run.

# %%
information = {
    cell: table
    for cell in cells
    if len(table := units.information(cell, cell.records[0]))
}

# %% tags=["hide-input"]
drawn = list(information)[: figures.MOST_PANELS]
titles = [task_in_words(cell.task) for cell in drawn]
for axes, cell in zip(figures.panels(titles, 2.3), drawn, strict=True):
    plots.heatmap(axes, information[cell].rename(units.factor_in_words))
    axes.set_xlabel("unit (c discrete, z continuous)")
if drawn:
    figures.show(
        "How much each unit tells about each factor of the answer.",
        "A table of factors by units, shaded by mutual information.",
    )
else:
    say(
        "*No run here has an active unit and enough test problems with factors or lexical groups.*"
    )

# %% tags=["remove-input"]
if runs is None:
    [joint] = cells
    by_run = [units.information(joint, record) for record in joint.records]
    discrete = pd.DataFrame(table["c1"] for table in by_run)
    subject = [table.loc["subject_number"].max() for table in by_run]
    first_attractor = [t.loc["attractor1_number"].max() for t in by_run]
    rows = joint.predictions.dropna(subset="unit_c1")
    lacks_one = rows["factor_attractor2_number"] == "none"
    agreement = (
        (lacks_one == (rows["unit_c1"] == 1)).groupby(rows["run"]).mean()
    )
    exact = int((np.maximum(agreement, 1 - agreement) > 0.99).sum())
    conclude(
        f"""In all {len(by_run)} runs, the discrete unit follows the second attractor, with at least
        {discrete["attractor2_number"].min():.2f}, and no other factor. In {exact} of them, it says exactly whether
        there is a second attractor. That is the most visible difference between two of these sentences, since it
        changes their length. The first attractor's number has a continuous unit with at least 0.8 in
        {sum(best >= 0.8 for best in first_attractor)} runs. The subject's number, which decides the verb, has no such
        unit. Its best one reaches from {min(subject):.2f} to {max(subject):.2f}, depending on the run.""",
        discrete["attractor2_number"].min() > 0.8,
        discrete.drop(columns="attractor2_number").max().max() < 0.05,
        exact >= len(by_run) - 1,
        max(subject) < 0.8,
        np.median(first_attractor) >= 0.8,
    )

# %% [markdown]
# ## What happens when one unit is turned?
#
# We set the most used continuous unit to values from -3 to 3, leave the others as the context set them, and decode. The
# decoder gives a vector and no words, so we look up the nearest sentence among all the test's candidates. It was
# trained to rank candidates and not to rebuild them, so read that sentence for its grammar, and ignore its topic.

# %%
walks = ((cell, units.walk(cell.records[0])) for cell in [*drawn, *cells])
cell, walk = next((each for each in walks if len(each[1])), (None, None))
if cell:
    show_table(walk, digits=0, index=False)

# %% tags=["remove-input"]
if cell:
    say(f"""This is one test problem, in the first run of {plain(cell.name)} on {plain(task_in_words(cell.task))}.
    *Choice* is the [label](errors.ipynb) of the problem's own candidate that then wins. A unit that stood for one
    factor would change that factor alone. In [the explorer](explorer.ipynb) you can turn the units yourself.""")

# %% [markdown]
# ## How disentangled is the whole latent?
#
# Three usual scores sum this up. *MIG* {cite:p}`chen2018` asks by how much the best unit for a factor beats the second
# best, in mutual information. *SAP* {cite:p}`kumar2018` asks the same of a threshold on one unit. *DCI*
# {cite:p}`eastwood2018` predicts each factor from all the units, and has three parts. *Disentanglement* is high if each
# unit serves one factor, and *completeness* if each factor needs one unit. *Informativeness* is the share of right
# predictions. To see what the numbers mean, we first try them on codes whose answer we know.

# %%
random = np.random.default_rng(0)
truth = random.integers(2, size=(1000, 2))  # two binary factors
first, second = truth.T
known_codes = {
    "perfect": np.c_[first, second],
    "duplicated": np.c_[first, first, second, second],
    "mixed": np.c_[first + second, first - second],
    "noise": random.normal(size=(1000, 2)),
}
known = {name: all_scores(code, truth) for name, code in known_codes.items()}
show_table(pd.DataFrame(known).T)

# %% [markdown]
# A mixed code holds everything and separates nothing, and the scores tell it from a perfect one. With binary factors,
# SAP is about one half at best, and guessing has an informativeness of one half. Now we score the trained latents.

# %%
rivals = [study.twin(cell, "7") for cell in cells if cell.system != "7"]
scores = {
    cell: table
    for cell in [*cells, *filter(None, rivals)]
    if len(table := units.disentanglement(cell))
}

# %% tags=["hide-input"]
drawn = list(scores)[: figures.MOST_PANELS]
titles = [f"{task_in_words(cell.task)}: {cell.name}" for cell in drawn]
for axes, cell in zip(figures.panels(titles, 2.4), drawn, strict=True):
    table = scores[cell]
    figures.bars(
        axes,
        table[["score", "low", "high"]],
        "score",
        plots.colour_of(cell.system),
    )
    axes.plot(table["shuffled"], range(len(table)), "w|", markersize=12)
if drawn:
    figures.show(
        """The mean of each score over runs, with its 95% interval. A white mark is the same score after the factors
        are shuffled among the problems.""",
        "Five bars for each latent.",
    )
else:
    say("*No test set here has enough problems with factors that vary.*")

# %% tags=["remove-input"]
if runs is None:
    ours, theirs = (scores[each]["score"] for each in (joint, *rivals))
    conclude(
        f"""MIG is {ours["MIG"]:.2f} for the joint latent and {theirs["MIG"]:.2f} for the continuous one, where a
        perfect code has {known["perfect"]["mig"]:.2f}. The factors can mostly be predicted from either latent. But as
        in the duplicated code, the second best unit for a factor often says much the same as the best one.""",
        max(ours["MIG"], theirs["MIG"]) < 0.4,
        min(ours["informativeness"], theirs["informativeness"]) > 0.8,
    )
say_left_out(
    study,
    [*cells, *scores],
    "It takes one system with a latent for each task, on the set that it was trained on where that was tested.",
)

# %% [markdown] tags=["conclusion"]
# ## What we learnt
#
# A discrete unit that is put to use can come to stand for one factor, with no label to tell it which. Here it takes the
# most visible one, and not the one that agreement is about. The continuous units hold the
# other numbers, and overlap in what they say.
