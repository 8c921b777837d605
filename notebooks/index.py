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
from blmlib.blm.analysis.evidence import mean_lead
from blmlib.blm.analysis.study import BEST_SHORTCUT, Study, score_table
from blmlib.blm.analysis.verdicts import MARGIN
from blmlib.clutrr.results import Results, in_print, shares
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
[joint], [matcher] = (
    study.find(hardest, "1x2+5"),
    study.find(hardest, "matcher"),
)
[seen_words] = study.find("agreement/III", "1x2+5")
papers_input = {"layer": 12, "pooling": "cls", "epochs": 120, "patience": 15}
matrices = pd.DataFrame(
    {
        "matcher": matcher.share(),
        "matcher, layer 0": study.twin(matcher, layer=0).share(),
        "matcher, one vector": study.twin(matcher, **papers_input).share(),
        "1x2+5": joint.share(),
        BEST_SHORTCUT: score_table([joint, matcher]).loc[BEST_SHORTCUT],
    }
).T

puzzles = Results(book_results() / "clutrr_length").rows
puzzles = puzzles.query("source == 'clutrr/k23'")
longer = puzzles.query("beyond")
short = in_print(puzzles.query("not beyond and system == 'gat'"))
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
    "What solves a hard matrix?": (matrices, "share of problems solved"),
    "Does a rule hold for longer chains?": (
        chains,
        "accuracy on 4 to 10 facts",
    ),
    "Does RoBERTa notice a shuffle?": (
        shuffles,
        "share of answers that are right",
    ),
    "Must pre-training have order?": (parses, "a probe's parsing accuracy"),
}
in_words = {
    "matcher": "matcher, layer 8",
    "1x2+5": "published solver",
    "composer": "our composer",
    "gat": "graph network",
    "bilstm-attention": "recurrent reader",
    "natural": "natural text",
    "shuffle-1": "shuffled text",
    "untrained": "no pre-training",
}
panels = plots.panels(list(questions), 2.2)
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
lead, tasks = mean_lead("1x2+5", "7", study)
low, high = lead.interval()
f1 = matrices["score"]
assert -MARGIN < low < 0 < high < MARGIN
assert familiar.shortcuts.mean().max() == 1 and seen_words.share()["high"] < 0.5
assert f1["matcher"] - f1["matcher, one vector"] > 0.8 * (
    f1["matcher"] - f1["1x2+5"]
)
assert not any(
    cell.unusual
    for cell in study.cells
    if (cell.task, cell.kind) == (hardest, "paper")
)
assert not joint.config["standardise"]
assert 0.4 < f1["matcher, layer 0"] < f1["matcher"] - 0.3
say(f"""**We did not reproduce the main claim about matrices, at our scale.** A *matrix* is a sequence of sentences, and
a solver must pick the next one. Nastase and Merlo (2023) report that a solver does better if its summary of the
sequence has a discrete part beside a continuous one. Over {tasks} tasks, we find a difference of {lead.value:.3f} in
the share solved ({low:+.3f} to {high:+.3f}). Our runs are too small [to refute them](verdict.ipynb).""")
say(f"""**A solver's score depends on its test and its input.** The published kind of solver scores
{with_interval(familiar.share())} on the authors' agreement matrices, which [can be solved without reading
them](auditing.ipynb). Where every sentence has other words, it scores {with_interval(seen_words.share())} even if
training had those words. With new words too, and candidates that give nothing away, it scores
{with_interval(matrices.loc["1x2+5"])}. There our own solver, [the matcher](matcher.ipynb), scores
{with_interval(matrices.loc["matcher"])}. Most of that gap is the input: the matcher reads every token at layer 8, and
on the paper's one vector for a sentence it scores {with_interval(matrices.loc["matcher, one vector"])}.""")
say(f"""**We have not shown how much of that is the encoder's grammar.** At layer 0, where a token knows nothing of the
other words, the matcher already scores {with_interval(matrices.loc["matcher, layer 0"])}. Two controls have not been
run on this task: an untrained encoder of the same size, and the published solver on layer 8 or on standardised
vectors.""")
say(f"""**Length defeats models that are not built to compose.** Trained on chains of two and three family facts, a
graph network solves {short} of new ones as short, and {with_interval(chains.loc["gat"])} of
[the longer ones](clutrr_length.ipynb). A shortcut that ignores the middle of the chain solves {shortcut:.2f} of those.
Our composer learns a table of rules, and solves {with_interval(chains.loc["composer"])}. Both are given the facts as a
graph. The recurrent reader must read the story, and [some stories state a fact backwards](clutrr_labels.ipynb).""")
say(f"""**Models overlook what matters, and mind what does not.** We put every word of an inference pair out of place,
in {roberta.counts[0]} ways for each of {roberta.data["problems"]} pairs. RoBERTa-large
[still gives the pair's label](nli_results.ipynb) to {with_interval(shuffles.loc["shuffled"])} of those permutations.
Yet when intact sentences are [moved {shifted.index[-1]} places along](phase_results.ipynb) its window, GPT-2's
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
