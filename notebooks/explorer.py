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
# # What happens if you turn a unit yourself?
#
# Each unit pushes the solver's prediction towards some candidates and away from others, so turning it can change the
# answer. The other pages average that over thousands of problems. Here you can take one problem, turn the dials of the
# [latent](joint.ipynb) yourself, and watch the candidates change places.

# %% tags=["parameters", "hide-input"]
# Parameters
record = None  # a run's folder, with weights; None trains a small model
encoder = None  # only if that run used a local folder
problems = None  # the data set to choose from; None takes generated ones
epochs = 40  # of the small model

# %% tags=["hide-input"]
import tempfile

import numpy as np
import pandas as pd
from IPython.display import HTML

import blmlib
from blmlib.blm.analysis.explorer import Explorer, reading_of
from blmlib.blm.analysis.static_explorer import static_explorer
from blmlib.blm.building import Trained, load_solver
from blmlib.blm.config import TrainConfig
from blmlib.blm.experiment import Run
from blmlib.display import figures, plots, prose
from blmlib.display.pages import say, show_table
from blmlib.experiments.parameters import require_known

require_known(globals(), ["record", "encoder", "problems", "epochs"])
plots.use_style()

# %% [markdown]
# ## Which solver is it?
#
# If you set the parameter `record`, it is the solver of that run, which may be a [rule reader](rule_reader.ipynb).
# Otherwise we train a joint latent on a few hundred
# [French agreement matrices](matrices.ipynb). That is enough to play with, and too little to draw conclusions from.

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
    {score["f1_high"]:.0%}). The control that has no context solves {score["no_context"]:.0%}.""")

# %% [markdown]
# ## Try it
#
# Choose a problem. Each dial starts where the context put it: `c1` is the discrete choice, and `z1` and the rest are
# the continuous units. Move a dial, or tick *mask* to set that unit to 0, as [the chapter on masking](masking.ipynb)
# does. The table ranks the candidates by their cosine with the solver's prediction, and the right one is in bold. Your
# browser runs the solver's decoder itself. To follow a French problem, watch the articles: *le*, *la*, *l'* and *du*
# are singular, and *les* and *des* plural. [The first chapter](matrices.ipynb) explains the labels.

# %%
HTML(static_explorer(trained, listed))

# %% [markdown]
# To type in sentences of your own, you need the encoder too, and so a live notebook. Open this chapter with `make lab`,
# and run the next cell. Write one sentence on each line, and press *Solve*.

# %% tags=["skip-execution"]
Explorer(trained, listed)

# %% [markdown]
# ## Which units can change the answer?
#
# `reading_of` does the same from Python. We take the first problem, and ask for its ranking. Then we move each
# continuous unit from -3 to 3, and note where the right candidate stands against the best wrong one.

# %%
problem = listed[0]
reading = reading_of(trained, problem.context, problem.answers)
ranking = reading.ranking()  # or ranking({"z1": 2.0, "c1": None})
show_table(ranking, digits=4, index=False, folded="The ranking")


def lead(changes: dict) -> float:
    cosines = reading.ranking(changes)["cosine"]
    return cosines[problem.correct] - cosines.drop(problem.correct).max()


units = [unit for unit in reading.units if unit[0] == "z"][:6]
steps = np.linspace(-3, 3, 25)
leads = pd.DataFrame({u: [lead({u: x}) for x in steps] for u in units}, steps)

# %% tags=["hide-input"]
outcome = "rightly" if lead({}) > 0 else "wrongly"
say(
    f"With the dials as the context set them, the solver answers this problem {outcome}."
)
if units:
    axes = figures.one(3.2)
    for unit in units:
        [line] = axes.plot(leads[unit], label=unit)
        axes.plot(reading.units[unit], lead({}), "o", color=line.get_color())
    axes.axhline(0, color="black", linewidth=1)
    axes.set(xlabel="the unit's value", ylabel="lead of the right candidate")
    figures.legend_below(axes, len(units))
    figures.show(
        """Each line moves one unit, and a dot marks where the context put it. The lead is a difference of cosines.
        Above the black line the solver is right, and below it wrong.""",
        "A line for each continuous unit, showing the lead of the right candidate as that unit changes.",
    )
    crossing = [unit for unit in units if (leads[unit] > 0).nunique() > 1]
    listed_units = prose.listed(crossing, "or")
    say(
        f"A move of {listed_units} alone is enough to turn the answer between right and wrong."
        if crossing
        else "No single unit can turn the answer between right and wrong."
    )

# %% [markdown]
# ## What we learnt
#
# A flat line is a unit that the decoder ignores for this problem, and a line that crosses zero is one that can decide
# it. One problem cannot tell us what a unit stands for. For that, [the chapter on the latents](latents.ipynb) compares
# each unit with the grammar of many problems.
