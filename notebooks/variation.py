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
# # Has the solver met the test's sentences before?
#
# When we split our generated matrices in the paper's way, it has met nearly all of them, even in the most varied ones.
# To test a rule and not a memory, we must split the data by its words.
#
# A rule should hold for any words. But if all the sentences of a matrix share their words, a solver can find the
# pattern by noticing what changes. And if it was trained on those very sentences, it may simply remember them. This
# chapter takes both kinds of help away.

# %% tags=["hide-input"]
import pandas as pd

from blmlib.blm.config import TrainConfig
from blmlib.blm.experiment import Run
from blmlib.blm.generate.generation import Generator
from blmlib.blm.sets import shortcuts
from blmlib.blm.sets.datasets import find_data_set
from blmlib.blm.sets.partition import partition
from blmlib.display import figures, plots
from blmlib.display.pages import conclude, say, show_table

plots.use_style()

# %% [markdown]
# ## How can the words vary within a matrix?
#
# {cite:t}`nastase2023` have three *types* of matrix. Type I keeps one set of words throughout. Type II replaces one
# word in each sentence. Type III takes each sentence from a different problem. Here are the first three sentences of
# one matrix of each type.

# %%
generator, starts = Generator("agreement"), {}
for kind in ("I", "II", "III"):
    problems = generator.generate(kind, 36, seeds=["chat", "hibou", "horloge"])
    problem = next(p for p in problems if p.factors["clause"] == "main")
    starts |= {(f"type {kind}", n + 1): problem.context[n] for n in range(3)}
show_table(pd.DataFrame({"sentence": pd.Series(starts)}))

# %% [markdown]
# You need no French to see the difference. The type I matrix is about a cat (*chat*) throughout. In type II, a radio
# and some crates (*caisses*) take the place of the clock (*horloge*). In type III, each sentence is about something
# else. All three follow the same kind of pattern of singulars and plurals.
#
# ## Where do the other words come from?
#
# The usual way is to hide a noun, and take whatever word a language model proposes for the gap. But it may propose a
# word of another gender, and the French around it then breaks. So blmlib starts from a list of nouns with their plurals
# and genders. The model XLM-R scores each noun that fits, and the sentence is built anew around the best ones. Here are
# the *substitutes* in the sentence about the cat, the cart and the farmer.

# %%
language = generator.language
[cat] = [words for words in language.word_sets if words.seed == "chat"]
substitutes = {
    cat.word(slot)["sg"]: [w["sg"] for w in language.substitutes["chat", slot]]
    for slot in ("subject", "first", "second")
}
substitutes

# %% [markdown]
# The cat can become a donkey or a sheep, the cart a carriage or a caravan, and the farmer a poet or a priest. The
# sentences are grammatical, and some are odd. Each substitute goes to only one *lexical seed*, that is, to one row of
# [the lexicon](agreement_data.ipynb). So two seeds never share a noun, which is what the next section needs.
#
# ## How much of the test occurs in training?
#
# The paper splits its problems into training and test at random. Our *lexical split* divides the seeds first, and then
# makes each part's problems from its own seeds. We count how many of the test's sentences and words also occur in
# training.

# %%
overlap = {}
for kind in ("I", "II", "III"):
    for split in ("random", "lexical"):
        data = partition(find_data_set(f"agreement/{kind}"), split=split)
        [test] = data.tests.values()
        overlap[split, kind] = shortcuts.overlap(test, data.learnt)
overlap = pd.DataFrame(overlap).T

# %% tags=["hide-input"]
titles = {"sentences_seen": "test sentences", "words_seen": "test words"}
for axes, column in zip(figures.panels(titles.values()), titles, strict=True):
    shares = overlap[column].unstack(0)[["random", "lexical"]]
    shares.add_suffix(" split").plot.bar(
        ax=axes, rot=0, width=0.8, legend=False
    )
    for bars in axes.containers:
        axes.bar_label(bars, fmt="%.2f", size=8)
    axes.set(xlabel="type", ylabel="share seen in training", ylim=(0, 1.15))
    figures.legend_below(axes)
figures.show(
    "How much of the test a solver has met in training, for each type of matrix and each way of splitting.",
    "Under the random split nearly all test sentences were seen. Under the lexical split none was.",
)

# %% tags=["remove-input"]
at_random, lexical = overlap.loc["random", "III"], overlap.loc["lexical", "III"]
conclude(
    f"""Type III looks the most varied. Yet under the random split, {at_random["sentences_seen"]:.0%} of its test
    sentences occur word for word in training. The problems are new, but their sentences are not. Under the lexical
    split no sentence recurs, and {lexical["words_seen"]:.0%} of the words do. Those are articles, prepositions, and the
    names and verbs around the nouns.""",
    overlap.loc["random", "sentences_seen"].min() > 0.85,
    overlap.loc["lexical", "sentences_seen"].max() == 0,
)

# %% [markdown]
# ## Does it change the score?
#
# We train [the solver](train.ipynb) under each split, on equally many type I problems. To keep this chapter quick, we
# [standardise the vectors](embeddings.ipynb), and stop after 30 epochs.

# %%
quick = {"train": "agreement/I:768", "standardise": True, "epochs": 30}
results = {}
for split in ("random", "lexical"):
    run = Run(TrainConfig(split=split, **quick))
    run.train()
    [results[split]] = run.metrics.values()

# %% tags=["hide-input"]
titles = [f"{split} split" for split in results]
for axes, result in zip(
    figures.panels(titles, 1.6), results.values(), strict=True
):
    bars = {
        name: [result[key], result[f"{key}_low"], result[f"{key}_high"]]
        for name, key in {"1x2+5": "f1", "no-context": "no_context"}.items()
    }
    figures.bars(axes, pd.DataFrame(bars, index=["score", "low", "high"]).T)
figures.show(
    f"""One small run under each split, on {results["random"]["problems"]} and {results["lexical"]["problems"]} test
    problems. A black line is a 95% interval.""",
    "Bars for the solver and for the control with no context.",
)

# %% tags=["remove-input"]
familiar, new = results["random"], results["lexical"]
say(f"""The solver scores {familiar["f1"]:.2f} on familiar words, and {new["f1"]:.2f} on new ones. A run this small
tests only a few seeds, so its intervals are wide. [On the authors' data](real_data.ipynb), with every seed tested once,
the score clearly falls.""")

# %% [markdown]
# ## What we learnt
#
# A matrix can look varied and still repeat its training sentences. Only a split by words tests whether a rule carries
# over to new ones. Every run records how many of its test's sentences and words were seen, so that a score can be read
# with them. To test every seed once, set `folds` to 8, and let `fold` go from 0 to 7 in a [sweep](../book/sweeps.md).
