# ---
# jupyter:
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
# # What does the solver see of a sentence?
#
# It sees no words, only a list of numbers for each sentence.

# %% [markdown] tags=["conclusion"]
# These lists are all nearly the same, and yet their small differences say whether the subject is singular or plural.

# %% [markdown]
# The numbers come from an *encoder*, a language model that was pre-trained on a great deal of text. Ours is XLM-R,
# which knows a hundred languages. It splits a sentence into *tokens* (words and parts of words), and passes them
# through twelve *layers*. After each layer, every token has a list of 768 numbers, called a *vector*. Like
# {cite:t}`nastase2023`, we take the first token's vector after the last layer to stand for the whole sentence. The
# encoder is *frozen*: we never train it further.

# %% tags=["parameters", "hide-input"]
# Parameters
encoder = "FacebookAI/xlm-roberta-base"

# %% tags=["hide-input"]
import pandas as pd
import seaborn as sns
import torch
from torch.nn.functional import normalize

import blmlib
from blmlib.blm.solvers.systems import ArrayLayout
from blmlib.display import figures, plots
from blmlib.display.pages import conclude, plain, say
from blmlib.experiments.parameters import require_known
from blmlib.experiments.stats import share_interval

require_known(globals(), ["encoder"])
plots.use_style()

# %% [markdown]
# ## How do we get the vectors?
#
# We collect the sentences of some [agreement matrices](matrices.ipynb), such as *Le chat sous la charrette a très faim*
# ("The cat under the cart is very hungry"). `blmlib.embed` then gives a table with one row for each sentence. It keeps
# the vectors on disk, so a second call is quick.

# %%
problems = blmlib.read_problems("agreement/I:768")
problems = [p for p in problems if p.factors["clause"] == "main"]
factors = {
    text: each
    for p in problems
    for text, each in zip(p.context, p.context_factors, strict=True)
}
sentences = pd.DataFrame(factors.values(), index=list(factors))
vectors = blmlib.embed(sentences.index, encoder)
vectors.shape

# %% [markdown]
# ## How different are two sentences?
#
# The usual measure is the *cosine* of the angle between two vectors. It is 1 if they point the same way, and 0 if they
# are at right angles. We compute it for every pair of sentences. Then we subtract the mean vector, which all sentences
# share, and compute it again.

# %%
centred = vectors - vectors.mean(0)
pairs = tuple(torch.triu_indices(len(vectors), len(vectors), offset=1))
cosines = {
    name: (normalize(rows) @ normalize(rows).T)[pairs]
    for name, rows in {
        "as they come": vectors,
        "minus the mean": centred,
    }.items()
}
differing = centred.square().sum() / vectors.square().sum()

# %% tags=["hide-input"]
for axes, values in zip(figures.panels(cosines), cosines.values(), strict=True):
    axes.hist(values, bins=60)
    axes.set(xlabel="cosine of two sentences", ylabel="pairs of sentences")
    axes.locator_params(axis="x", nbins=3)
figures.show(
    "The cosines of all pairs of sentences. Note that the two horizontal scales differ.",
    "A histogram of the cosines between the vectors as they come.",
)

# %% tags=["remove-input"]
say(f"""As they come, two of these vectors from {plain(encoder)} have a mean cosine of
{cosines["as they come"].mean():.4f}. What tells the sentences apart is {differing:.2%} of the vectors' squared
length.""")

# %% [markdown]
# This matters for training. When all vectors point the same way, the right candidate can beat a wrong one only by a
# sliver, and a solver learns slowly. One remedy is to *standardise* the vectors: from each of the 768 numbers we
# subtract its mean, and divide by its standard deviation.
#
# ## Why fold a vector into an array?
#
# {cite:t}`nastase2023` write each vector's 768 numbers into an array of 32 rows and 24 columns. Their solver then
# slides a small window over the array, as a network for pictures does. They rely on an earlier finding that this makes
# grammatical patterns easier to reach. Here are the first two sentences of one problem.

# %%
standard = centred / vectors.std(0)
shape = ArrayLayout.for_width(vectors.shape[1]).shape
arrays = {
    text: standard[sentences.index.get_loc(text)].view(shape)
    for text in problems[0].context[:2]
}

# %% tags=["hide-input"]
for axes, array in zip(figures.panels(arrays, 3), arrays.values(), strict=True):
    image = axes.imshow(array, cmap="RdBu_r", vmin=-3, vmax=3)
    axes.set(xlabel="column", ylabel="row")
    axes.figure.colorbar(image, label="standard deviations")
figures.show(
    "Two standardised vectors, folded into arrays. The sentences differ only in the number of subject and verb.",
    "A grid of red and blue cells with no visible shape.",
)
conclude(
    "The French says “The show in the courtyards starts soon”, and the same of several shows.",
    "Le spectacle dans les cours commence bientôt." in arrays,
)

# %% [markdown]
# The eye finds no shapes here. Two cells are neighbours only by the accident of their place in the list, and the solver
# has to learn what to make of them.
#
# ## Is the subject's number in the vector?
#
# We subtract the mean vector of the singular subjects from that of the plural ones. If number has a direction of its
# own, this difference should also sort sentences with other words. Our sentences are built from 64 sets of words,
# called *lexical seeds*. So we find the direction on half of the seeds, and test it on the rest.

# %%
half = sorted(set(sentences["seed"]))[::2]
known = torch.tensor(sentences["seed"].isin(half).to_numpy())
plural = torch.tensor((sentences["subject_number"] == "pl").to_numpy())
plurals = standard[known & plural].mean(0)
singulars = standard[known & ~plural].mean(0)
direction = normalize(plurals - singulars, dim=0)
position = (standard[~known] - (plurals + singulars) / 2) @ direction
right = ((position > 0) == plural[~known]).numpy()

# %% tags=["hide-input"]
axes = figures.one()
subjects = ["plural" if each else "singular" for each in plural[~known]]
sns.histplot(
    pd.DataFrame({"position": position, "subject": subjects}),
    x="position",
    hue="subject",
    hue_order=["singular", "plural"],
    bins=30,
    element="step",
    ax=axes,
)
axes.axvline(0, color="black", linewidth=1)
axes.set(xlabel="position from singular to plural", ylabel="sentences")
figures.show(
    "Sentences with unseen words, placed along the direction that was found on other words.",
    "Two histograms, of singular and of plural subjects, on either side of a line at zero.",
)

# %% tags=["remove-input"]
low, high = share_interval(right, list(sentences["seed"][~known.numpy()]))
share = plural[~known].float().mean()
majority = max(share, 1 - share)
say(f"""The side of the line gives the subject's number in {right.mean():.0%} of the {len(right)} unseen sentences. The
95% interval, which allows for the luck of our sample, runs from {low:.0%} to {high:.0%}. Always saying the commoner
number would give {majority:.0%}.""")

# %% [markdown] tags=["conclusion"]
# ## What we learnt

# %% tags=["remove-input"]
if encoder == "FacebookAI/xlm-roberta-base":
    conclude(
        """XLM-R's sentence vectors are almost all common ground. The little that differs does carry the subject's
        number, even for words that we held out. That need not be grammar, since the first word, *les* or a singular
        article, already gives the number away. The solver must gather such faint traces from seven sentences, and
        squeeze them into a summary of a few numbers. [The next three chapters](continuous.ipynb) are about that
        summary.""",
        differing < 0.01,
        low > majority,
        (sentences.index.str.startswith("Les ") == plural.numpy()).all(),
    )
