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
# # Lexical variation
#
# If all the sentences of a problem share their words, a solver can find the pattern by noticing what changes. If
# it was trained on those very words, it may not even need to. A rule, though, should hold for any words. How can we
# take the words away as a crutch?
#
# ## Three types
#
# {cite:t}`nastase2023` use three levels of variation. Type I keeps one set of words. Type II replaces one word in
# each sentence. Type III takes each sentence from a different type II problem.

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import pandas as pd

from blmlib.blm.generate.generation import Generator
from blmlib.blm.sets import shortcuts
from blmlib.blm.sets.datasets import find_data_set
from blmlib.blm.sets.partition import partition
from blmlib.display import plots
from blmlib.display.pages import say, show_table

plots.use_style()

# %%
generator = Generator("agreement")
for kind in ("I", "II", "III"):
    problem = next(
        p
        for p in generator.generate(kind, count=36)
        if p.factors["clause"] == "main"
    )
    show_table(
        pd.DataFrame(
            {f"type {kind}, rows 1 to 4": problem.context[:4]},
            index=range(1, 5),
        )
    )

# %% [markdown]
# ## Where the substitutes come from
#
# The usual way is to mask a noun and take what a masked language model proposes. But the model may propose a word
# of another gender, or one that starts with a vowel, and the French around it breaks. So blmlib turns the question
# round. A word list gives nouns with their plurals and genders. XLM-R scores each one that has the right gender and
# kind, in the sentence itself, and the sentence is then built anew around the best.

# %% tags=["hide-input"]
language = generator.language
chosen = {
    words.seed: {
        slot: f"{words.word(slot)['sg']} → {', '.join(word['sg'] for word in language.substitutes[words.seed, slot])}"
        for slot in ("subject", "first", "second")
    }
    for words in language.word_sets[:5]
}
show_table(pd.DataFrame(chosen).T, index=False)

# %% [markdown]
# Each substitute goes to one seed only, so the model does not always get its first choice. The sentences are
# grammatical, and some are odd. In return, two seeds never share a noun, which is what the next section needs.
#
# ## Splitting by words
#
# The paper splits its problems at random. The *lexical* split divides the seeds instead, and only then makes each
# part's problems from its own seeds. How much of the test set has a solver met in training, under each split?

# %%
overlap = pd.DataFrame(
    {
        "type": kind,
        "split": split,
        **shortcuts.overlap(*data.tests.values(), data.learnt),
    }
    for kind in ("I", "II", "III")
    for split in ("random", "lexical")
    for data in [partition(find_data_set(f"agreement/{kind}"), split=split)]
).set_index(["split", "type"])

# %% tags=["hide-input"]
_, panels = plt.subplots(1, 2, figsize=(7, 2.6), sharey=True)
for axes, what in zip(panels, ("sentences", "words"), strict=True):
    shares = overlap[f"{what}_seen"].unstack("split")[["random", "lexical"]]
    shares.plot.bar(
        ax=axes,
        rot=0,
        legend=what == "sentences",
        color=[plots.RED, plots.SKY],
        width=0.75,
    )
    for bars in axes.containers:
        axes.bar_label(bars, fmt="%.2f", size=8)
    axes.set(
        title=f"test {what}",
        ylabel="share seen in training",
        ylim=(0, 1.3),
        yticks=[0, 0.5, 1],
    )
panels[0].legend(ncols=2, loc="upper left")
plt.show()

# %% tags=["remove-input"]
at_random, lexical = overlap.loc["random", "III"], overlap.loc["lexical", "III"]
say(f"""Type III looks the most varied. Yet under the random split, {at_random["sentences_seen"]:.0%} of its test
sentences occur word for word in training: the problems are new, but their sentences are not. Under the lexical
split {lexical["sentences_seen"]:.0%} do, and {lexical["words_seen"]:.0%} of the test words.""")

# %% [markdown]
# The words that remain are articles, prepositions, and the names and verbs of the surrounding clauses. Every run
# records both shares, so a score can be read with them.
#
# ## Does it matter?
#
# We train the system of [the training chapter](train.ipynb) under each split, on as many problems. To keep the
# chapter short we standardise the vectors, which speeds learning, and stop at 30 epochs.

# %%
from blmlib.blm.config import TrainConfig
from blmlib.blm.experiment import Run

results = {}
for split in ("random", "lexical"):
    run = Run(
        TrainConfig(
            train="agreement/I:768", split=split, standardise=True, epochs=30
        )
    )
    run.train()
    [results[split]] = run.metrics.values()

# %% tags=["hide-input"]
_, panels = plt.subplots(2, 1, figsize=(7, 3), sharex=True)
for axes, (split, result) in zip(panels, results.items(), strict=True):
    names = {"1x2+5": "f1", "no-context": "no_context"}
    bars = {
        name: [result[key], result[f"{key}_low"], result[f"{key}_high"]]
        for name, key in names.items()
    }
    plots.score_bars(axes, pd.DataFrame(bars, index=["score", "low", "high"]).T)
    axes.set_title(
        f"{split} split: {result['problems']} test problems, with 95% intervals"
    )
    axes.label_outer()
plt.show()

# %% tags=["remove-input"]
at_random, lexical = results["random"], results["lexical"]
apart = (
    lexical["f1_high"] < at_random["f1_low"]
    or at_random["f1_high"] < lexical["f1_low"]
)
say(f"""F1 is {at_random["f1"]:.2f} on familiar words and {lexical["f1"]:.2f} on new ones.
{"The intervals lie apart" if apart else "The intervals overlap, so a run this small does not settle it"}.""")

# %% [markdown]
# One fold tests only a few seeds. With `folds=8` and `fold` from 0 to 7 in a [sweep](../book/sweeps.md), every seed
# is tested once.
