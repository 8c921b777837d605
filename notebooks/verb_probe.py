# ---
# jupyter:
#   blmlib:
#     config: blmlib.acceptability.verb_probes.VerbProbeConfig
#   jupytext:
#     formats: ipynb,py:percent
#     notebook_metadata_filter: blmlib,language_info
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
#   language_info:
#     name: python
#     pygments_lexer: ipython3
# ---

# %% [markdown]
# # Does a model choose the right verb by itself?

# %% [markdown] tags=["conclusion"]
# RoBERTa nearly always does, on a tiny grammar. Nothing is trained for this test, so the knowledge must be the model's
# own.

# %% [markdown]
# A trained probe may know more than the model that it reads. So here we train nothing. We hide a verb, as in "The keys
# to the cabinet ___ here", and see whether a masked language model prefers the form that agrees with the subject.

# %% tags=["parameters", "hide-input"]
# Parameters
test = "examples/grammar"  # a file of stimuli, or a folder of them
columns = None  # other column names than the usual ones
classes = None  # other names for the files' labels
encoding = None  # of the files, such as cp1251; None finds it
quoting = "auto"  # csv if quotation marks enclose cells, none if they are text
test_limit = None  # at most this many pairs
even = False  # take as many of each condition as of the others
data_seed = 0  # decides that sample

encoder = "FacebookAI/roberta-base"
precision = "float32"  # or bfloat16; on a GPU also float16

device = "auto"  # CUDA, else MPS, else the CPU
runs = "runs"  # the folder for the record

# %% tags=["hide-input"]
import numpy as np
import pandas as pd

from blmlib.acceptability.verb_probes import (
    VerbProbeConfig,
    VerbProbeRun,
    margins,
)
from blmlib.display import figures, plots
from blmlib.display.pages import conclude, plain, say, show_table
from blmlib.experiments.scores import score

plots.use_style()

# %% [markdown]
# ## What is the model asked?
#
# One mask stands for one token, so a pair can be asked only if each of its forms is a single token. The others are
# skipped. An *attractor* is a noun of the other number that stands between the subject and the verb.

# %%
config = VerbProbeConfig.from_notebook(globals())
run = VerbProbeRun(config)
rows = run.predictions
pairs = run.pairs.reset_index(drop=True)
shown = pd.DataFrame({"sentence": pairs["before"] + "___" + pairs["after"]})
for form, name in {"good": "right form", "bad": "wrong form"}.items():
    chances = np.exp(rows[f"{form}_score"])
    shown[name] = pairs[form] + chances.map(" (P = {:.2g})".format)
show_table(shown.groupby(pairs["condition"]).head(1)[:5], index=False)

# %% [markdown]
# ## How often is it right?
#
# A pair is solved if $P(\text{good}) > P(\text{bad})$, strictly. The control is the same model's choice between the two
# forms with no sentence around them. It shows how far a liking for the commoner form would get.

# %%
parts = dict(list(rows.groupby("condition")))
scores = pd.DataFrame({name: score(part) for name, part in parts.items()}).T

# %% tags=["hide-input"]
axes = figures.one(1.2 + 0.32 * len(scores))
named = scores.rename(lambda name: f"{name} ({len(parts[name]):,})")
figures.bars(axes, named, "accuracy", plots.SKY)
controls = [part["control"].mean() for part in parts.values()]
axes.plot(controls, range(len(parts)), "x", c=plots.DARK, label="no context")
figures.legend_below(axes)
figures.show(
    "The share of pairs solved in each condition, with 95% intervals. Brackets hold the count of pairs.",
    "A bar for each condition, with a cross for the control.",
)
say(f"""{plain(config.model.name)} has a token for both forms of {len(rows):,} of the {len(config.data[2]):,} pairs. It
solves {plots.with_interval(score(rows))} of them, and {rows["control"].mean():.2f} with no context. On average it gives
the good form {margins(rows).mean():.2f} percentage points more than the bad one.""")

# %% tags=["conclusion", "remove-input"]
if not config.model_dump(exclude_defaults=True, exclude={"runs", "device"}):
    conclude(
        """So its choice comes from the sentence, and not from a liking for one form. The difference is tiny because
        many other verbs would fit the gap too.""",
        score(rows)["score"] > 0.9 and rows["control"].mean() < 0.65,
        margins(rows).mean() < 1,
    )

# %% [markdown]
# ## What we learnt
#
# A test with nothing to train cannot supply the grammar that it finds. Look at the size of the preference too, since a
# model can rank two forms rightly while it finds both absurd. For published stimuli, or a table of your own pairs:
#
# ```sh
# blmlib run verb_probe -p test agreement/linzen -p test_limit 2000
# ```
#
# [The next chapter](probe_results.ipynb) puts all three kinds of probe side by side, using records like the one that
# this cell writes.

# %%
is_new = run.record()

# %% tags=["remove-input"]
kept = "" if is_new else "It had been recorded before, and stays as it was."
say(f"This run's name is `{run.identity}`. {kept}")
