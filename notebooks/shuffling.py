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
# # A corpus without word order
#
# So far we have shuffled what a model is *tested* on. {cite:t}`sinha2021b` shuffled what it *learns* from. They
# pre-trained RoBERTa on text in which no word stood in its place, and then fine-tuned it as usual. If pre-training
# teaches syntax, such a model should be useless. If it mostly teaches which words keep company, little should be lost.
#
# This chapter makes the corpora. How much order does each one keep?

# %% tags=["hide-input"]
from collections import Counter
from itertools import pairwise
from random import Random

import matplotlib.pyplot as plt
import pandas as pd

from blmlib.display import plots
from blmlib.display.pages import say, show_source, show_table

plots.use_style()

# %% [markdown]
# ## Shuffling n-grams
#
# The shuffle $F_n$ first fuses random spans of $n$ neighbours, until no free span is left. Then it reorders these
# units so that none keeps its place. A word is whatever stands between spaces, and takes its punctuation with it.

# %%
from blmlib.pretraining.corpus.shuffling import fuse, shuffle

sentence = "The old pilot, tired of flying, never thanks the tall clerks."
words = sentence.split()
units = {n: fuse(words, n, Random(0)) for n in (4, 3, 2, 1)}
table = {
    f"n={n}": {
        "units": " | ".join(" ".join(unit) for unit in units[n]),
        "shuffled": " ".join(shuffle(words, n, Random(0))),
    }
    for n in units
}
show_table(pd.DataFrame(table).T)

# %% [markdown]
# Places are compared, and not words, so one *the* may land where another stood. A sentence
# that is a single unit cannot move, and stays as it is.

# %% tags=["remove-input"]
show_source(fuse, shuffle)

# %% [markdown]
# ## Redrawing words
#
# A shuffle keeps *which* words share a sentence. Two more corpora take that away as well, and keep only each sentence's
# length. One draws every word by its frequency, and the other draws all words equally often. Here is each kind of text,
# made from the sentences of a tiny model-written grammar.

# %%
from blmlib.data.grammar import treebank, written
from blmlib.pretraining.corpus.shuffling import KINDS, count_words, transform

corpus = [written(sentence.words) for sentence in treebank()]
counts = count_words(corpus)
texts = {kind: list(transform(corpus, kind, 0, counts)) for kind in KINDS}
longest = max(range(20), key=lambda number: len(corpus[number]))
show_table(pd.DataFrame(texts).loc[[longest]].set_axis(["example"]).T)

# %% [markdown]
# ## What is left?
#
# Count the pairs of neighbours in each sentence that were neighbours, in that order, in the original.


# %%
def kept(before: str, after: str) -> float:
    old, new = (Counter(pairwise(text.split())) for text in (before, after))
    return (old & new).total() / old.total()


shares = pd.DataFrame(
    {kind: map(kept, corpus, text) for kind, text in texts.items()}
)

# %% tags=["hide-input"]
_, axes = plt.subplots(figsize=(7, 2.6))
plots.score_bars(axes, shares.mean().to_frame("score"), "share of bigrams kept")
plt.show()
mean = shares.mean()
say(f"""Even the unigram shuffle keeps {mean["shuffle-1"]:.0%} of the bigrams, by luck: these sentences have only
{counts.total() / len(corpus):.1f} words on average. The shuffle of 4-grams keeps {mean["shuffle-4"]:.0%}.""")

# %% [markdown]
# So "shuffled" does not mean "without order". Three more things survive every shuffle. The pieces of a long word stay
# in their order, since the tokenizer comes afterwards. A capital or a full stop shows where a word came from. And a bag
# of words often has only one sensible order. Keep those in mind when a shuffled model does well.
#
# `transform` works on a stream, and holds one sentence at a time. From the command line:
#
# ```sh
# blmlib shuffle my_corpus.txt shuffled.txt --kind shuffle-2
# ```
#
# [The next chapter](pretrain.ipynb) trains a model on such text.
