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
# # A probe with nothing to learn
#
# A trained probe may know more than the encoder does. So train nothing: mask a verb, and see whether the model itself
# prefers the form that agrees with the subject. This notebook asks one masked language model. With its defaults it is
# a chapter, on the tiny grammar. For published stimuli, or a table of your own minimal pairs:
#
# ```sh
# blmlib run verb_probe -p test agreement/linzen -p test_limit 2000
# ```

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

# %%
from blmlib.acceptability.verb_probes import VerbProbeConfig, VerbProbeRun

config = VerbProbeConfig.from_notebook(globals())
run = VerbProbeRun(config)

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from blmlib.acceptability.verb_probes import margins
from blmlib.display import plots
from blmlib.display.pages import plain, say, show_table
from blmlib.experiments.scores import score

plots.use_style()

# %% [markdown]
# ## The question
#
# One mask stands for one token, so a pair can be asked only if each of its forms is a single token. The others are
# skipped. An *attractor* is a noun of the other number that stands between the subject and the verb.

# %%
rows = run.predictions
shown = run.pairs.reset_index(drop=True).assign(
    sentence=lambda pairs: pairs["before"] + "___" + pairs["after"],
    percent_good=100 * np.exp(rows["good_score"]),
    percent_bad=100 * np.exp(rows["bad_score"]),
)
columns = ["sentence", "good", "bad", "percent_good", "percent_bad"]
show_table(shown.groupby("condition").head(1)[columns][:5], 4, index=False)

# %% [markdown]
# ## The answers
#
# A pair is solved if $P(\text{good}) > P(\text{bad})$, strictly. The control is the same model's choice between the two
# forms with no sentence around them. It shows how far a liking for the commoner form would get.

# %%
parts = dict(list(rows.groupby("condition")))
scores = pd.DataFrame({name: score(part) for name, part in parts.items()}).T

# %% tags=["hide-input"]
_, axes = plt.subplots(figsize=(7, 1.2 + 0.28 * len(scores)))
named = scores.rename(lambda name: f"{name} ({len(parts[name]):,})")
plots.score_bars(axes, named, "accuracy, with 95% interval", plots.SKY)
controls = [part["control"].mean() for part in parts.values()]
axes.plot(controls, range(len(parts)), "x", c=plots.DARK, label="no context")
plt.figlegend(loc="outside lower center")
plt.show()
say(f"""{plain(config.model.name)} has a token for both forms of {len(rows):,} of the {len(config.data[2]):,} pairs. It
solves {plots.with_interval(score(rows))} of them, and {rows["control"].mean():.2f} with no context. On average it gives
the good form {margins(rows).mean():.2f} percentage points more than the bad one.""")

# %% [markdown]
# Look at that last number too. A model can rank two forms rightly while it finds both absurd.

# %% [markdown]
# ## The record
#
# [The next chapter](probe_results.ipynb) puts all three kinds of probe side by side.

# %%
is_new = run.record()

# %% tags=["remove-input"]
kept = "It had been recorded before. That record stays as it was."
say(f"This run's name is `{run.identity}`. {kept * (not is_new)}")
