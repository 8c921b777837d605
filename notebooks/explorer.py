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
# # Explore a latent by hand
#
# The reports average over thousands of problems. Here you take one, turn the latent's dials yourself, and watch the
# candidates change places. The dials need a live notebook (`make lab`). The book shows a still picture.

# %% tags=["parameters", "hide-input"]
# Parameters
record = None  # a run's folder, with weights; None trains a small model
encoder = None  # only if that run used a local folder
problems = None  # the data set to choose from; None takes generated ones
epochs = 40  # of the small model

# %% tags=["hide-input"]
import tempfile

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import blmlib
from blmlib.blm.analysis.explorer import Explorer, Reading
from blmlib.blm.building import Trained, load_solver
from blmlib.blm.config import TrainConfig
from blmlib.blm.experiment import Run
from blmlib.display import plots
from blmlib.display.pages import plain, say, show_table
from blmlib.experiments.parameters import require_known

require_known(globals(), ["record", "encoder", "problems", "epochs"])
plots.use_style()

# %% [markdown]
# Without weights of yours, we train the joint latent `1x2+5` on a few hundred generated agreement problems, with
# standardised vectors. That is enough to play with, and too little to draw conclusions from.

# %%
if record:
    trained = load_solver(record, encoder)
    listed = blmlib.read_problems(problems or "agreement/I:200")
else:
    listed = blmlib.read_problems(problems) if problems else None
    with tempfile.TemporaryDirectory() as scratch:
        quick = {"epochs": epochs, "standardise": True, "runs": scratch}
        run = Run(TrainConfig.check(quick))
        run.train()
        [score] = run.metrics.values()
    trained = Trained(run.solver, run.config, len(run.data.train[0].context))
    listed = listed or next(iter(run.data.tests.values()))

# %% tags=["remove-input"]
if not record:
    say(f"""It solves {score["f1"]:.0%} of its {score["problems"]} test problems ({score["f1_low"]:.0%} to
    {score["f1_high"]:.0%}), against {score["no_context"]:.0%} without the context.""")

# %% [markdown]
# ## The dials
#
# Choose a problem, or type your own with one sentence to a line and press *Solve*. Each slider starts where the context
# put it. *Mask* sets a unit to 0, as [the masking report](masking.ipynb) does.

# %% tags=["skip-execution"]
Explorer(trained, listed)

# %% [markdown]
# ## A still picture
#
# `Reading` is what the widget calls, and you can call it too. This is the first problem.

# %%
problem = listed[0]
reading = Reading(trained, problem.context, problem.answers)
ranking = reading.ranking()  # or ranking({"z1": 2.0, "c1": None})

# %% tags=["hide-input"]
rows = range(1, len(problem.context) + 1)
show_table(pd.DataFrame({"context": problem.context}, index=rows))
labels = pd.Series(problem.labels)
show_table(ranking.assign(label=labels), digits=4, index=False)

# %% [markdown]
# Now slide each continuous unit in turn. A line is one candidate's cosine, less the mean of all the candidates, and the
# top line is the answer. The dotted mark is where the context put the unit.

# %% tags=["hide-input"]
units = [unit for unit in reading.units if unit[0] == "z"][:6]
steps, winners = np.linspace(-3, 3, 25), {}
panels = plots.panels(units, 2.1, columns=3) if units else []
for axes, unit in zip(panels, units, strict=True):
    cosines = pd.DataFrame(
        {step: reading.ranking({unit: step})["cosine"] for step in steps}
    ).sort_index()
    winners[unit] = cosines.idxmax().nunique()
    others = iter(plots.PALETTE * len(labels))
    for index, line in (cosines - cosines.mean()).iterrows():
        right = index == problem.correct
        colour = "black" if right else next(others)
        axes.plot(
            line,
            color=colour,
            linewidth=2 if right else 1,
            label=plots.as_text(labels[index]),
        )
    axes.axvline(reading.units[unit], color=plots.GREY, linestyle=":")
    axes.sharey(panels[0])
    axes.set(xlabel="value", ylabel="relative cosine")
    axes.label_outer()
if units:
    plt.gcf().legend(
        *axes.get_legend_handles_labels(),
        loc="outside lower center",
        ncols=6,
        fontsize="small",
    )
    plt.show()
    moving = ", ".join(unit for unit, count in winners.items() if count > 1)
    say(f"""For this problem and {plain(trained.config.system)}, the units that can change the answer between -3 and 3
    are: {moving or "none"}.""")
