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
# # What do sentence encoders know about grammar?
#
# A pretrained encoder turns a sentence into numbers. Is the grammar in those numbers? And is it there as a rule, which
# holds for any words and any length, or as a memory of familiar cases?
#
# A good score cannot tell us, because most tests can be passed in more than one way. So this book does the same thing
# four times. It takes a test that models pass, changes one thing, and sets every score beside a control that cannot
# know the rule.

# %% tags=["remove-input"]
import matplotlib.pyplot as plt
import pandas as pd

from blmlib.acceptability.results import read_shifts
from blmlib.acceptability.shift_experiment import by_shift
from blmlib.blm.analysis.study import Study, score_table
from blmlib.clutrr.results import Results, shares
from blmlib.display import plots
from blmlib.display.pages import say
from blmlib.display.plots import with_interval
from blmlib.experiments.runs import find_records
from blmlib.experiments.scores import score
from blmlib.nli import results as nli
from blmlib.pretraining import results as pretraining
from blmlib.runner.notebooks import book_results

plots.use_style()
records = find_records(book_results())

study = Study(records, variants=False)
[familiar] = study.find("agrf/I", "1x2+5")
hardest = "agreement/context-proof/III, lexical split"
solvers = [*study.find(hardest, "1x2+5"), *study.find(hardest, "matcher")]
matrices = score_table(solvers).loc[["matcher", "1x2+5", "no-context"]]

puzzles = Results(book_results() / "clutrr_length").rows
puzzles = puzzles.query("source == 'clutrr/k23'")
longer = puzzles.query("beyond")
short = shares(puzzles.query("not beyond"), "system").loc["gat", "score"]
chains = shares(longer, "system").loc[["composer", "gat", "bilstm-attention"]]
shortcut = longer.drop_duplicates(["content", "item"])["ends"].mean()
chains.loc["first and last word", "score"] = shortcut

[roberta] = [
    cell
    for cell in nli.read_cells(records)
    if (cell.model, cell.test[:4]) == ("roberta-large-mnli", "mnli")
]
shuffles = pd.DataFrame(
    {
        "as written": roberta.measures().loc["accuracy"],
        "shuffled": roberta.measures().loc["acceptance"],
        "guessing": roberta.measures("random").loc["acceptance"],
    }
).T
shifted = by_shift(read_shifts(records)["gpt2"])["accuracy"]

trees = {
    cell.model: cell
    for cell in pretraining.read_cells(records, "word_probe", ["probe"])
    if (cell.task, cell.config["probe"]) == ("parsing", "mlp") and cell.origin
}
parses = {model: score(cell.rows) for model, cell in trees.items()}
parses["list of words"] = score(trees["natural"].rows, "control")
parses = pd.DataFrame(parses).T

questions = {
    "Does the rule hold for new words?": (matrices, "F1 on agreement matrices"),
    "Does it hold for longer chains?": (chains, "accuracy on 4 to 10 facts"),
    "Does RoBERTa notice a shuffle?": (shuffles, "share given the gold label"),
    "Must pre-training have order?": (parses, "a probe's parsing accuracy"),
}
in_words = {
    "matcher": "our matcher",
    "1x2+5": "published solver",
    "no-context": "no context",
    "composer": "our composer",
    "gat": "graph network",
    "bilstm-attention": "recurrent reader",
    "natural": "natural text",
    "shuffle-1": "shuffled text",
    "untrained": "no pre-training",
}
panels = plots.panels(list(questions), 2.1)
for axes, (table, label) in zip(panels, questions.values(), strict=True):
    plots.score_bars(axes, table, label)
    axes.set(xlim=(0, 1.35), xticks=[0, 0.5, 1])
    axes.set_yticklabels(table.rename(in_words).index)
plt.show()

# %% [markdown]
# *Grey bars are controls, and black lines are 95% intervals.*
#
# ## What we found

# %% tags=["remove-input"]
say(f"""**The grammar is there, but the published test does not show it.** The published kind of solver scores
{with_interval(familiar.share())} on the authors' agreement matrices, which [can be solved without reading
them](auditing.ipynb). With new words and candidates that give nothing away, it scores
{with_interval(matrices.loc["1x2+5"])}. [Our matcher](matcher.ipynb) reads the same frozen encoder token by token, and
scores {with_interval(matrices.loc["matcher"])}.""")
say(f"""**Length defeats models that are not built to compose.** Trained on chains of two and three family facts, a
graph network solves {short:.2f} of new ones as short, and {with_interval(chains.loc["gat"])} of
[the longer ones](clutrr_length.ipynb). A shortcut that ignores the middle of the chain solves {shortcut:.2f} of those.
Our composer gets the same graph and learns a table of rules, and it solves {with_interval(chains.loc["composer"])}.""")
say(f"""**Models overlook what matters, and mind what does not.** With every word out of place, RoBERTa-large
[still gives the gold label](nli_results.ipynb) to {with_interval(shuffles.loc["shuffled"])} of inference pairs. Yet
when intact sentences are [moved {shifted.index[-1]} places along](phase_results.ipynb) its window, GPT-2's
judgements of grammar go from {shifted.iloc[0]:.2f} right to {shifted.iloc[-1]:.2f}.""")
say(f"""**A probe can supply the syntax that it finds.** [A parser](probe_results.ipynb) on a small model of
natural text attaches {with_interval(parses.loc["natural"])} of a sentence's words correctly, and on one of shuffled
text {with_interval(parses.loc["shuffle-1"])}. But on one that was never trained it already gets
{with_interval(parses.loc["untrained"])}. These models are tiny, with {len(trees["natural"].records)} of each kind, and
settle nothing about large ones.""")

# %% [markdown]
# ## How to read it
#
# **Part one** asks what is in a sentence vector. It [builds a solver](../book/solving.md) for Blackbird Language
# Matrices, [builds data](../book/building.md) that the solver cannot cheat on, and
# [tests the published claims](../book/testing.md).
#
# **Part two** asks whether models are systematic: [over longer chains](../book/reasoning.md),
# [under shuffles and shifts](../book/disturbing.md), and [after pre-training without order](../book/learning.md).
#
# **The manual** takes you from [installing](../book/install.md) to [a report on your own data](../book/own_data.md).
# Every chapter is a notebook that you can open, change and sweep.
#
# Every result here is computed, either when the book is built or from a recorded run that one command redoes from
# public data. The runs were made on two cores, so most are smaller than the papers', and each page says how. Published
# figures are marked as published. The example sentences are our own, from model-written lexicons.
