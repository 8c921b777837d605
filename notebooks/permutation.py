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
# # How can we tell whether a model needs word order?
#
# We shuffle the words, and see whether it still gives the answer that was right before. The share of shuffles that keep
# that answer tells us a good deal. The best-known measure, which asks whether *any* shuffle does, tells us almost
# nothing.
#
# The task is *natural language inference* (NLI). A model reads two sentences, a *premise* and a *hypothesis*. It says
# whether the first *entails* the second, *contradicts* it, or is *neutral* about it. The right answer is called the
# *gold label*.
#
# | | premise | hypothesis | gold label |
# |---|---|---|---|
# | as written | The dog chased the cat. | The cat was chased. | entailment |
# | shuffled | cat the dog The chased . | was chased The cat . | ? |
#
# That would seem to need syntax, since it matters who chased whom. {cite:t}`sinha2021` argue that the shuffled pair is
# no pair of sentences at all, and entails nothing. This chapter builds their test, and [the next](nli.ipynb) tries it
# on a model.

# %% tags=["hide-input"]
import numpy as np
import pandas as pd

import blmlib
from blmlib.data.permute import bleu_2, segment
from blmlib.display import figures, plots
from blmlib.display.pages import conclude, show_source, show_table
from blmlib.nli.acceptance import NAMES, measures, omega_curve, outcomes

plots.use_style()

# %% [markdown]
# ## How are the words shuffled?
#
# No word may keep its place. Punctuation stays, so that the result still looks like a sentence from afar. One such
# shuffle is called a *permutation*.

# %%
text = "At dawn, the baker didn't open her shop."
blmlib.permutations(text, count=3)

# %% tags=["hide-input"]
sentence = segment(text)
[shuffled] = sentence.permutations(1, 0)
axes = figures.one(1.5)
for old, word in enumerate(sentence.words):
    new = shuffled.words.index(word)
    colour = plots.GREY if new == old else plots.BLUE
    axes.plot([old, new], [0.8, 0.2], color=colour, linewidth=1)
    axes.text(old, 0.88, word, ha="center", fontsize="small")
    axes.text(new, 0.02, word, ha="center", fontsize="small")
axes.set(ylim=(0, 1))
axes.axis("off")
figures.show(
    "A sentence above one of its permutations. Only the punctuation stays in place.",
    "Lines lead from each word of a sentence to its new place in the shuffled sentence.",
)

# %% [markdown]
# Two things besides the order give a shuffle away. The capital letter travels with its word. And all the words are now
# joined by spaces, even before a full stop. So every run also tests each pair *respaced* but in order, to show what the
# spacing alone costs.
#
# Chinese is written with no spaces, so it is first cut into words. In "My friend goes to the library tomorrow morning",
# the three characters of 图书馆 ("library") then move as one:

# %%
blmlib.permutations("我的朋友明天早上去图书馆。", count=3, language="zh")

# %% [markdown]
# ## Does every sentence have enough permutations?
#
# The test asks for 100 different ones of each sentence. The paper says that $n$ words have $(n-1)!$ orders in which
# none keeps its place, but there are more: about $n!/e$. Repeated words lower the count again, since swapping one *the*
# for another changes nothing.

# %%
texts = [
    "Dogs bark.",
    "Old dogs rarely bark loudly.",
    "The old dogs rarely bark loudly.",
    "the dog saw the old cat",
    "no no no no yes",
]
counts = pd.Series({text: segment(text).orders for text in texts})
show_table(counts.to_frame("permutations"))

# %% [markdown]
# So a sentence needs about six different words. A pair with too few permutations on either side is dropped, and
# counted. The pairs that remain are longer than those of the whole file, and every measure is taken on them.
#
# ## What do we measure?
#
# A permutation is *accepted* if the model gives it the gold label of the original pair. For each pair, we take the
# share of its permutations that are accepted. All the measures are built from those shares.
#
# | measure | what it is |
# |---|---|
# | mean acceptance | the mean of the shares, over all pairs |
# | Pᶜ | their mean over the pairs that were right as written (*c* for correct) and have any permutation accepted |
# | Pᶠ | the same for the pairs that were wrong as written (*f* for flipped) |
# | Ω max | the share of pairs with at least one permutation accepted |
# | Ω rand | the share of pairs with more accepted than guessing would give, which is a third |
# | Ω 1.0 | the share of pairs with all their permutations accepted |
#
# The first three count permutations, and the three called Ω ("omega") count pairs. Leaving out the pairs with nothing
# accepted makes Pᶜ and Pᶠ higher. We do it because the paper's code does, and we also report them with the *zeros
# kept*.

# %% tags=["remove-input"]
show_source(outcomes)

# %% [markdown]
# Take six pairs with six permutations each, of which 3, 3, 2, 4, 0 and 6 are accepted. Suppose that the model gets all
# six right as written.

# %%
accepted = [3, 3, 2, 4, 0, 6]
rows = pd.DataFrame({"accepted": accepted, "solved": True})
rows["item"] = rows["premise"] = rows.index
found = measures(rows, q=6, classes=3)["score"]
show_table(found.dropna().rename(NAMES).to_frame("value"))

# %% tags=["hide-input"]
left, right = figures.panels(["the six pairs", "their curve"])
left.bar(range(1, 7), np.array(accepted) / 6, color=plots.BLUE)
left.axhline(1 / 3, color=plots.GREY, linestyle="--")
left.set(xlabel="pair", ylabel="share accepted", xticks=range(1, 7))
curve = omega_curve(accepted, 6)
right.step([*curve.index, 1], [*curve, curve.iloc[-1]], where="post")
for x, name in ((0, "omega_max"), (1 / 3, "omega_rand"), (1, "omega_all")):
    right.plot(x, found[name], "o", color=plots.BLUE)
    side = "right" if x == 1 else "left"
    right.text(x, found[name] + 0.06, NAMES[name], ha=side)
right.set(xlabel="x", ylabel="pairs with more\nthan x accepted", ylim=(0, 1.05))
figures.show(
    """The dashed line is guessing. The third pair lies exactly on it, and so does not count for Ω rand. The three Ω
    measures are points on one curve.""",
    "Six bars with the share of accepted permutations of each pair.",
)

# %% [markdown]
# ## What does a high Ω max show?
#
# The paper's best-known figure is an Ω max of 0.987 for the model RoBERTa. But a guesser that gets many tries will also
# hit the right label at least once. With three labels and $q$ permutations, its Ω max is $1 - (2/3)^q$.

# %%
tries = np.arange(1, 31)
guesser = pd.Series(1 - (2 / 3) ** tries, tries)

# %% tags=["hide-input"]
axes = figures.one(2.3)
axes.plot(guesser, ".-", color=plots.DARK, label="a random guesser")
axes.axhline(0.987, linestyle="--", label="RoBERTa at 100 (published)")
axes.set(xlabel="permutations of each pair", ylabel="Ω max", ylim=(0, 1.05))
axes.legend(loc="lower right")
figures.show(
    "With enough permutations, a model that answers at random reaches the published Ω max.",
    "A curve that rises quickly and crosses a dashed line just below 1.",
)

# %% [markdown]
# So a model that is baffled by shuffled words scores as high as one that ignores their order. Mean acceptance tells the
# two apart. Every run also has three *controls*, which mark the ends of the scale:
#
# | control | what it reads | what it shows |
# |---|---|---|
# | bag of words | which words each sentence has | a model to which order cannot matter |
# | hypothesis only | the words and word pairs of the hypothesis | how much the label leaks with no premise |
# | random guesser | nothing | a model that is wholly baffled |
#
# ## Does any order survive a shuffle?
#
# Two neighbouring words, called a *bigram*, can happen to move together. The measure *BLEU-2* is the square root of the
# share of bigrams that a permutation keeps. Here are the lowest and the highest of a thousand permutations.

# %%
orders = sentence.permutations(1000, 0)
bleu = pd.Series({o.text: bleu_2(sentence.words, o.words) for o in orders})
show_table(bleu[[bleu.idxmin(), bleu.idxmax()]].to_frame("BLEU-2"))

# %% [markdown]
# If a model leans on the order of neighbours, it should accept the second more readily than the first.
#
# ## What we learnt

# %% tags=["remove-input"]
enough = (guesser >= 0.987).idxmax()
conclude(
    f"""A model that needs word order should accept about a third of the permutations, as a guesser does. A model that
    ignores it should accept as many as it gets right in order. So mean acceptance is the measure to watch. Ω max is
    not, since a guesser passes the published figure with only {enough} permutations.""",
    1 < enough < 20,
)
