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
# # What each corpus teaches
#
# Before we ask what word order in pre-training is good for, we must know that the models differ. Did the natural one
# learn to expect an order, and did the others not? This report reads any folder of [`pretrain`](pretrain.ipynb)
# records:
#
# ```sh
# blmlib run pretrain_results -p runs runs/my_sweep
# ```

# %% tags=["parameters", "hide-input"]
# Parameters
runs = None  # a folder of run records; None is the book's own

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.colors import LogNorm

from blmlib.display import plots
from blmlib.display.pages import plain, say, show_table
from blmlib.experiments import stats
from blmlib.experiments.parameters import require_known
from blmlib.pretraining.perplexity import in_print, perplexities
from blmlib.pretraining.results import EncoderCell, by_task, read_cells
from blmlib.runner.sweep import recorded_folder, unfinished_note

require_known(globals(), ["runs"])
plots.use_style()
folder = runs or recorded_folder("pretraining")
corpora = by_task(read_cells(folder, "pretrain") if folder else [])
if runs is None:
    say(f"""`blmlib sweep book/studies/pretraining.yml` makes these runs, on WikiText-2. The models have two layers of
    width 128, where RoBERTa-base has twelve of width 768, and their corpus is a few megabytes, where the paper's is 16
    GB. **This scale does not test the paper's conclusion about RoBERTa-base.** {unfinished_note("pretrain")}""")

# %% [markdown]
# ## Learning
#
# Each curve is one seed's training loss on the variant's own text. The less order a text has, the higher the curve
# should stay. But the loss is for a token, and not for a word, and no shuffle parts a word's pieces. `uniform` is
# mostly rare words, which fall into many pieces that predict each other. So its loss can be the lowest of all, and its
# steps hold the most tokens.

# %% tags=["hide-input"]
for test, cells in corpora.items():
    if trained := [cell for cell in cells if cell.origin["steps"]]:
        panels = plots.panels([cell.model for cell in trained], 1.8, columns=4)
        for axes, cell in zip(panels, trained, strict=True):
            colour = plots.colour_of(cell.model)
            for record in cell.records:
                axes.plot("step", "loss", data=record.history, color=colour)
            axes.sharey(panels[0])
            axes.set(xlabel="step", ylabel="loss (nats)")
        for axes in panels:
            axes.label_outer()
        plt.show()
    size = cells[0].records[0].summary["data"]["train"]
    say(f"""{plain(cells[0].config["corpus"])} gives {size["words"]:,} words. The models are tested on
    {plain(test)}.""")

# %% [markdown]
# Look for curves that rest on a plateau and then fall. Where training ends during that fall, a model's scores depend on
# when its seed set off. The seeds then disagree, the intervals below are wide, and the variant is *undertrained*: its
# score says how fast the text is learnt, and not how well it can be.
#
# ## Every model on every kind of text
#
# The numbers are bootstrap pseudo-perplexities on held-out sentences, and lower is better. The last row is the control,
# which knows only the frequencies of tokens in the first model's corpus.

# %% tags=["hide-input"]
for cells in corpora.values():
    table = {cell.model: perplexities(cell.rows)["score"] for cell in cells}
    table["token frequencies"] = perplexities(cells[0].rows, "unigram")["score"]
    table = pd.DataFrame(table).T.rename(lambda name: plots.wrapped(name, 30))
    _, axes = plt.subplots(figsize=(7, 1 + 0.3 * len(table)))
    look = {"norm": LogNorm(), "cmap": "Blues_r", "cbar": False}
    sns.heatmap(table, ax=axes, annot=True, fmt=",.0f", **look)
    axes.set(xlabel="kind of text", ylabel="model")
    axes.tick_params(length=0, rotation=0, labelsize="small")
    plt.show()

# %% [markdown]
# Published for RoBERTa-base {cite:p}`sinha2021b`, on each model's own kind of text: 2.1 for natural text, and 7.1, 9.7,
# 25.9 and 104.1 for the shuffles of 4, 3, 2 and 1. The natural and the unigram model are both above 200 on the other's
# text. Those models have another vocabulary, so compare the pattern and not the size.
#
# ## Who minds a shuffle?
#
# The ratio below divides the pseudo-perplexity of unigram-shuffled sentences by that of the same sentences as written.
# Intervals are at 95%, over seeds and sentences.


# %% tags=["hide-input"]
def ratio(cell: EncoderCell) -> list[float]:
    by_kind = dict(list(cell.rows.groupby("kind")))
    natural = by_kind["natural"]
    lost = natural["pll"].to_numpy() - by_kind["shuffle-1"]["pll"].to_numpy()
    mean = stats.mean_over_runs_and_items(lost, natural["run"], natural["item"])
    return np.exp([mean.value, *mean.interval()]).tolist()


for cells in corpora.values():
    table = {}
    for cell in cells:
        table[cell.model] = {
            **in_print(cell.rows),
            "ratio": "{:.2f} ({:.2f}–{:.2f})".format(*ratio(cell)),
            "each seed, natural": " / ".join(
                f"{perplexities(rows)['score']['natural']:,.0f}"
                for _, rows in cell.rows.groupby("run")
            ),
        }
    show_table(pd.DataFrame(table).T)
    minding = [cell.model for cell in cells if ratio(cell)[1] > 2]
    say(f"""A shuffle clearly more than doubles the surprise of:
    {plain(", ".join(minding) or "no model")}.""")

# %% [markdown]
# The ratio of `no-positions` is a check of the whole pipeline. With a tokenizer that blmlib learnt, a shuffled sentence
# has the same tokens as the natural one. That model sees nothing else, so its ratio must be 1. RoBERTa's own tokenizer
# splits a word differently when it comes first, and with it the ratio is higher.
