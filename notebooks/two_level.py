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
# # Does the authors' later system find the grammar?
#
# Not in our version of it. The *two-level* system first squeezes each sentence into five numbers, and then solves the
# matrix from those. On our context-proof matrices, with new words, it does little better than the paper's first solver,
# and none of its units stands for one fact of grammar. We trained it only briefly.

# %% [markdown]
# A *VAE* is a network that must pass its input through a small, noisy [latent](continuous.ipynb). {cite:t}`nastase2024`
# stack two of them. The *sentence VAE* turns one sentence's vector into five numbers. A second VAE gets the numbers of
# all seven rows, and predicts the vector of the answer. Like [the rule reader](rule_reader.ipynb), this system has a
# code for every sentence, and so it is the closest published rival.

# %% tags=["hide-input"]
import pandas as pd

from blmlib.blm.analysis.study import Study
from blmlib.blm.analysis.variable_tables import disentanglement_of
from blmlib.display import figures, plots
from blmlib.display.pages import conclude, show_table
from blmlib.display.plots import with_interval
from blmlib.runner.sweep import book_runs

plots.use_style()


def one(cells: list, **settings: object) -> object:
    """The cell with these settings that is tested on the set that it learnt."""
    wanted = {"encoder": "FacebookAI/xlm-roberta-base", "layer": 8} | settings
    [cell] = [
        cell
        for cell in cells
        if wanted.items() <= cell.config.items()
        and cell.test == cell.config["train"]
    ]
    return cell


# %% [markdown]
# ## Does the lower level learn a sentence's shape?
#
# The authors test it on *chunks*, the phrases that a sentence is made of. Given *The lamp near the desks is old*, it
# must pick another sentence with a singular subject and one plural attractor, such as *The dog near the trees barks*.
# There are 14 such shapes, and we offer all of them. The sentences are the authors' own {cite:p}`nastase2024languages`:
# 32 sets of words, in four languages. A random split has the same sentences in training and test, so we also hold out
# a quarter of the sets of words.

# %%
chunks = Study(book_runs("two_level_chunks")).cells
languages = {"EN": "English", "FR": "French", "IT": "Italian", "RO": "Romanian"}
shares = {
    split: {
        name: one(
            chunks, system="sentence-vae", train=f"chunks/{code}", split=split
        ).share()
        for code, name in languages.items()
    }
    for split in ("random", "lexical")
}

# %% tags=["hide-input"]
french = {"train": "chunks/FR", "split": "lexical", "system": "sentence-vae"}
changes = {
    "sentence VAE": {},
    "layer 0": {"layer": 0},
    "untrained encoder": {"encoder": "untrained:FacebookAI/xlm-roberta-base"},
    "matcher, one vector": {"system": "matcher", "pooling": "mean"},
    "matcher, every token": {"system": "matcher", "pooling": "tokens"},
}
controls = {
    name: one(chunks, **french | change).share()
    for name, change in changes.items()
}
titles = ["familiar sentences", "new words", "new words in French"]
tables = [pd.DataFrame(each).T for each in (*shares.values(), controls)]
for axes, table in zip(figures.panels(titles, 1.9), tables, strict=True):
    figures.bars(axes, table, colour=plots.SKY)
figures.show(
    """The sentence VAE on the task of chunks, where a guess scores 0.07. The last panel adds its encoder controls, and
    the matcher on the same layer. Black lines are 95% intervals.""",
    "A bar for each language, on familiar sentences.",
)
*_, on_mean, on_tokens = controls.values()
seen, new, beside = (table["score"] for table in tables)
conclude(
    f"""On familiar sentences the sentence VAE scores {seen.min():.2f} to {seen.max():.2f}, and on new words
    {new.min():.2f} to {new.max():.2f}. In French, that is {with_interval(controls["sentence VAE"])}, against
    {with_interval(controls["layer 0"])} on layer 0 and {with_interval(controls["untrained encoder"])} on an untrained
    encoder, so this score owes nothing to pre-training. The matcher gets {with_interval(on_mean)} from the very same
    vectors, and {with_interval(on_tokens)} from every token. So the shape is there to be read, and our sentence VAE
    learns only a part of it. Since it is far from perfect even on familiar sentences, it may understate what the
    authors' can do.""",
    (new < seen).all(),
    new.min() > 2 / 14,
    seen.max() < 0.8,
    beside["sentence VAE"] < beside["untrained encoder"] + 0.02,
    on_tokens["low"] > controls["sentence VAE"]["high"],
)

# %% [markdown]
# ## Are its units the grammar?
#
# Now we train the whole system on the rule reader's problems. It takes one vector for a sentence, so it gets the mean
# of the tokens that the rule reader reads. Beside it stands the paper's joint latent, on the same vectors.
#
# Two scores from [the chapter on latents](latents.ipynb) say how cleanly a code stands for the factors. *MIG* is high
# if one unit tells of a factor and no other does, so a duplicate lowers it. *DCI* has three parts. They are high if
# each unit serves one factor, if each factor needs one unit, and if the factors can be read at all. All of these scores
# lie between 0 and 1. We score the code of each candidate *sentence*, and the code that predicts the *answer*. The
# joint latent has only the second.

# %%
runs = book_runs("contrast_agreement", "two_level", "rules_agreement")
cells = Study(runs).cells
solvers = {
    "joint latent": one(cells, system="1x2+5", split="lexical"),
    "two-level VAE": one(cells, system="two-level"),
    "rule reader": one(cells, system="rule-reader", split="lexical"),
}
scores = {
    (level, name): disentanglement_of(cell, level)
    for level in ("sentence", "answer")
    for name, cell in solvers.items()
}

# %% tags=["hide-input"]
f1 = pd.DataFrame({name: cell.share() for name, cell in solvers.items()}).T
figures.bars(figures.one(1.7), f1, colour=plots.SKY)
figures.show(
    "Context-proof French agreement with new words. The best shortcut scores 0.08. Black lines are 95% intervals.",
    "A bar for each of the three solvers.",
)
parts = {
    "mig": "MIG",
    "disentanglement": "DCI: disentanglement",
    "completeness": "DCI: completeness",
    "informativeness": "DCI: informativeness",
}
rows = {
    f"{name}, {level}": {
        title: f"{table[part].mean():.2f} ({table[part].min():.2f}–{table[part].max():.2f})"
        for part, title in parts.items()
    }
    for (level, name), table in scores.items()
    if len(table)
}
show_table(pd.DataFrame(rows).T)
mig = {key: table["mig"].mean() for key, table in scores.items() if len(table)}
conclude(
    f"""The table gives the mean over the seeds, and their range. The two-level system solves
    {with_interval(f1.loc["two-level VAE"])} of the problems, and the joint latent
    {with_interval(f1.loc["joint latent"])}. Its sentence codes have a MIG of {mig["sentence", "two-level VAE"]:.2f},
    where the rule reader's have {mig["sentence", "rule reader"]:.2f}. On the answers, the rule reader falls to
    {mig["answer", "rule reader"]:.2f}, for two reasons. A right answer's verb always agrees, so there the verb's
    variable duplicates the subject's. And the kind of clause counts as a factor, though no variable is needed for
    it.""",
    abs(f1["score"]["two-level VAE"] - f1["score"]["joint latent"]) < 0.08,
    mig["sentence", "two-level VAE"]
    < 0.2
    < 0.7
    < mig["sentence", "rule reader"],
    0.2 < mig["answer", "rule reader"] < 0.6,
    solvers["two-level VAE"].shortcuts.mean().max().round(2) == 0.08,
)

# %% [markdown]
# ## What was run
#
# `blmlib sweep book/studies/two_level.yml` and `two_level_chunks.yml` redo these runs. We wrote both systems after the
# authors' released code, with [two changes](../book/training.md#the-two-level-system). They read the standardised mean
# of layer 8 of XLM-R, where the authors' code takes the first token of Electra's last layer. The two-level system has
# three seeds of 60 epochs on 1,648 problems. The sentence VAE has 30 epochs, with one run for the random split and one
# for each of four folds of the words. Our candidates and schedules differ from the authors', so none of this tests
# their own figures.
#
# ## What we learnt
#
# A small code for each sentence is not enough to make its units stand for grammar. But the comparison favours the rule
# reader in three ways. It reads every token, which [is worth much by itself](matcher.ipynb). Its sentence codes are
# trained on the ungrammatical candidates too, which the sentence VAE never meets. And we designed it with these factors
# in view.
