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
# # Sentences in no order
#
# In *natural language inference* (NLI), a model reads a premise and a hypothesis, and says whether the first entails
# the second, contradicts it, or neither. That would seem to need syntax. {cite:t}`sinha2021` put it to a blunt test:
# shuffle the words of both sentences, and see whether the model still gives the right answer. They argue that it should
# not: what is left is not a sentence, and entails nothing.
#
# This chapter builds the shuffle and the measures. [The next](nli.ipynb) tries them on a model.

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from blmlib.data.permute import bleu_2, segment
from blmlib.display import plots
from blmlib.display.pages import say, show_source, show_table
from blmlib.nli.acceptance import NAMES, measures, omega_curve, outcomes

plots.use_style()

# %% [markdown]
# ## A shuffle that spares nothing
#
# No word may keep its place. Punctuation stays, so the result still looks like a sentence from afar.

# %%
import blmlib

text = "At dawn, the baker didn't open her shop."
blmlib.permutations(text, count=3)

# %% tags=["hide-input"]
sentence = segment(text)
[shuffled] = sentence.permutations(1, 0)
_, axes = plt.subplots(figsize=(7, 1.7))
for old, word in enumerate(sentence.words):
    new = shuffled.words.index(word)
    colour = plots.GREY if new == old else plots.BLUE
    axes.plot([old, new], [0.8, 0.2], color=colour, linewidth=1)
    axes.text(old, 0.88, word, ha="center")
    axes.text(new, 0.02, word, ha="center")
axes.set(ylim=(0, 1))
axes.axis("off")
plt.show()

# %% [markdown]
# Two things besides the order give the shuffle away. The capital letter travels with its word. And the words are now
# joined by spaces, even before a full stop. So every run also tests the pair *respaced but in order*, to show what the
# spacing alone costs.
#
# Chinese has no spaces, and is first cut into words, so that 图书馆 (*library*) moves as one:

# %%
blmlib.permutations("我的朋友明天早上去图书馆。", count=3, language="zh")

# %% [markdown]
# ## How many shuffles are there?
#
# The test needs $q = 100$ different ones for each sentence. Orders in which nothing keeps its place are called
# *derangements*. The paper counts $(n-1)!$ of them for $n$ words, but there are more: about $n!/e$. Repeated words
# lower the count again, since putting one *the* in place of another changes nothing.

# %%
texts = [
    "Dogs bark.",
    "Old dogs rarely bark loudly.",
    "The old dogs rarely bark loudly.",
    "the dog saw the old cat",
    "no no no no yes",
]
counts = pd.Series({text: segment(text).orders for text in texts})
show_table(counts.to_frame("orders"))

# %% [markdown]
# blmlib computes this count before it draws anything, so a hopeless sentence costs no time. A pair with too few orders
# on either side is dropped and counted. What remains has longer sentences than the whole file, and accuracy is measured
# on that remainder.
#
# ## Measuring acceptance
#
# A permutation is *accepted* if the model gives it the gold label of the original. Let $p_i$ be the share of pair $i$'s
# permutations that are accepted. Then
#
# $$\Omega_x = \frac{\#\{i : p_i > x\}}{N}$$
#
# is the share of pairs with more than $x$ accepted. Three points of this curve have names. $\Omega_\text{max}$ asks for
# one permutation, $\Omega_\text{rand}$ for more than chance, and $\Omega_{1.0}$ for all. These are shares of *pairs*.
#
# The other measures are shares of *permutations*. *Mean acceptance* is the mean of $p_i$ over all pairs. $P^c$ is its
# mean over the pairs that the model had right as written, and $P^f$ over those that it had wrong. As in the paper's
# code, both leave out the pairs with nothing accepted.

# %% tags=["remove-input"]
show_source(outcomes)

# %% [markdown]
# Take six pairs with six permutations each, of which 3, 3, 2, 4, 0 and 6 are accepted.

# %%
accepted = [3, 3, 2, 4, 0, 6]
rows = pd.DataFrame({"accepted": accepted, "solved": True})
rows["item"] = rows["premise"] = rows.index
found = measures(rows, q=6, classes=3)["score"]

# %% tags=["hide-input"]
left, right = plots.panels(["the six pairs", "their curve"], 2.4)
left.bar(range(1, 7), np.array(accepted) / 6, color=plots.BLUE)
left.axhline(1 / 3, color=plots.GREY, linestyle="--")
left.set(
    xlabel="pair",
    ylabel="share of its permutations\naccepted",
    xticks=range(1, 7),
)
curve = omega_curve(accepted, 6)
right.step([*curve.index, 1], [*curve, curve.iloc[-1]], where="post")
for x, name in ((0, "omega_max"), (1 / 3, "omega_rand"), (1, "omega_all")):
    right.plot(x, found[name], "o", color=plots.BLUE)
    right.text(
        x, found[name] + 0.06, NAMES[name], ha="right" if x == 1 else "left"
    )
right.set(xlabel="x", ylabel="Ω x", ylim=(0, 1.05))
plt.show()
sixths = (6 * found).round()
say(f"""Ω max is {sixths["omega_max"]:.0f}/6, Ω rand is {sixths["omega_rand"]:.0f}/6 and Ω 1.0 is
{sixths["omega_all"]:.0f}/6.
The third pair is exactly at chance, and so does not count for Ω rand. If all six originals were solved, Pᶜ is
{found["p_correct"]:.2f}. That leaves out the fifth pair, which has nothing accepted; with it, Pᶜ is
{found["p_correct_all"]:.2f}. We report both.""")

# %% [markdown]
# ## What a high Ω max does not show
#
# The paper's best-known figure is an $\Omega_\text{max}$ of 0.987 (published). But give a die a hundred throws, and it
# too will hit the right label at least once: $\Omega_\text{max} = 1 - (2/3)^q$.

# %% tags=["hide-input"]
qs = np.arange(1, 31)
_, axes = plt.subplots(figsize=(7, 2.2))
axes.plot(qs, 1 - (2 / 3) ** qs, ".-", color=plots.DARK)
axes.set(
    xlabel="permutations q", ylabel="Ω max of a random guesser", ylim=(0, 1.05)
)
plt.show()

# %% [markdown]
# So a model that is *baffled* by shuffled words scores as high as one that ignores their order. $\Omega_\text{rand}$
# and $P^c$ tell the two apart, and every run has three controls that mark the ends of the scale:
#
# | control | reads | what it must show |
# |---|---|---|
# | bag of words | which words each side has | $P^c = 1$: order cannot matter to it |
# | hypothesis only | the hypothesis's words and bigrams | how much the label leaks without a premise |
# | random guesser | nothing | $\Omega_\text{max}$ near 1, and $P^c$ near chance |
#
# ## Some order survives
#
# Two neighbours can move together. BLEU-2 measures that: for a permutation, it is the root of the share of bigrams
# kept.

# %%
orders = sentence.permutations(1000, 0)
bleu = pd.Series(
    {each.text: bleu_2(sentence.words, each.words) for each in orders}
)
show_table(bleu[[bleu.idxmin(), bleu.idxmax()]].to_frame("BLEU-2"))

# %% [markdown]
# If a model leans on local order, it should accept the second more readily than the first.
