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
# # Sentences as vectors, and as 32 × 24 arrays
#
# The solver never sees words. It sees what a frozen encoder makes of each sentence: the last layer's vector for
# the first token. Whatever the solver learns about agreement must already be in that vector. What do these vectors
# look like?

# %% tags=["parameters"]
# Parameters
encoder = "FacebookAI/xlm-roberta-base"

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import pandas as pd
import seaborn as sns
import torch

import blmlib
from blmlib.blm.solvers.systems import ArrayLayout
from blmlib.display import plots
from blmlib.display.pages import plain, say
from blmlib.experiments.parameters import require_known

require_known(globals(), ["encoder"])
plots.use_style()

# %%
problems = [
    p
    for p in blmlib.read_problems("agreement/I:768")
    if p.factors["clause"] == "main"
]
factors = {
    text: each
    for p in problems
    for text, each in zip(p.context, p.context_factors, strict=True)
}
sentences = pd.DataFrame(factors.values(), index=list(factors))

vectors = blmlib.embed(sentences.index, encoder)
vectors.shape

# %% [markdown]
# `embed` gives one row for each sentence. It keeps the vectors on disk, so a second call does not even load the
# model.
#
# ## How different are two sentences?

# %%
centred = vectors - vectors.mean(0)
pairs = tuple(torch.triu_indices(len(vectors), len(vectors), offset=1))
_, panels = plt.subplots(1, 2, figsize=(7, 2.4))
cosines = {}
for axes, (title, rows) in zip(
    panels,
    {"as they come": vectors, "minus their mean": centred}.items(),
    strict=True,
):
    unit = torch.nn.functional.normalize(rows, dim=1)
    cosines[title] = (unit @ unit.T)[pairs]
    axes.hist(cosines[title], bins=60)
    axes.set(title=title, xlabel="cosine of two sentences", ylabel="pairs")
    axes.locator_params(axis="x", nbins=4)
plt.show()

# %% tags=["remove-input"]
say(f"""Mind the axes. As they come, two of these vectors from {plain(encoder)} have a mean cosine of
{cosines["as they come"].mean():.4f}. What tells sentences apart is
{centred.square().sum() / vectors.square().sum():.2%} of their squared length.""")

# %% [markdown]
# That matters for training. When all vectors point the same way, the right candidate can beat a wrong one by only
# a sliver of cosine, and a loss built on cosines has almost nothing to push on.
#
# ## The 32 × 24 view
#
# {cite:t}`nastase2023` fold each vector of 768 numbers into a 32 × 24 array, row by row, and slide a convolution
# over it. They rely on an earlier finding that this makes grammatical patterns easier to reach. Here are the first
# four context sentences of one problem, with each dimension in standard deviations from its mean.

# %% tags=["hide-input"]
shape = ArrayLayout.for_width(vectors.shape[1]).shape
standard = centred / vectors.std(0)
_, panels = plt.subplots(1, 4, figsize=(7, 2.6), sharey=True)
for row, (axes, text) in enumerate(
    zip(panels, problems[0].context, strict=False), 1
):
    image = axes.imshow(
        standard[sentences.index.get_loc(text)].view(shape),
        cmap="RdBu_r",
        vmin=-3,
        vmax=3,
    )
    axes.set(
        title=f"{row}: subject {factors[text]['subject_number']}",
        xlabel="column",
    )
panels[0].set_ylabel("row")
plt.colorbar(image, ax=panels, label="standard deviations", shrink=0.8)
plt.show()

# %% [markdown]
# The eye finds no shapes here. Neighbouring cells are neighbours only by the accident of their index, and the
# convolution has to learn what to make of them.
#
# ## Is number in there at all?
#
# Subtract the mean singular-subject vector from the mean plural-subject vector. If number has a direction of its
# own, that difference should also sort sentences whose words it has never met. Our sentences come from 64
# sets of words, the *lexical seeds*. We take the difference from half of the seeds, and project the rest onto it.

# %%
known = torch.tensor(
    sentences["seed"].isin(sorted(set(sentences["seed"]))[::2]).to_numpy()
)
plural = torch.tensor((sentences["subject_number"] == "pl").to_numpy())
plurals, singulars = (
    standard[known & plural].mean(0),
    standard[known & ~plural].mean(0),
)
direction = plurals - singulars
position = (
    (standard[~known] - (plurals + singulars) / 2)
    @ direction
    / direction.norm()
)

# %% tags=["hide-input"]
_, (left, right) = plt.subplots(1, 2, figsize=(7, 2.8), width_ratios=[1, 2])
reach = direction.abs().max()
image = left.imshow(
    direction.view(shape), cmap="RdBu_r", vmin=-reach, vmax=reach
)
left.set(title="plural minus singular", xlabel="column", ylabel="row")
plt.colorbar(image, ax=left, shrink=0.8)
unseen = pd.DataFrame(
    {
        "position": position,
        "subject": sentences["subject_number"].to_numpy()[~known.numpy()],
    }
)
sns.histplot(
    unseen,
    x="position",
    hue="subject",
    hue_order=["sg", "pl"],
    bins=30,
    element="step",
    ax=right,
)
right.axvline(0, color="black", linewidth=1)
right.set(
    title="sentences with other words",
    xlabel="position along that direction",
    ylabel="sentences",
)
plt.show()

# %% tags=["remove-input"]
from blmlib.experiments.stats import share_interval

right_side = ((position > 0) == plural[~known]).tolist()
low, high = share_interval(right_side, list(sentences["seed"][~known.numpy()]))
majority = max(plural[~known].float().mean(), (~plural[~known]).float().mean())
say(f"""The sign of the position gives the subject's number in {sum(right_side) / len(right_side):.0%} of the
{len(right_side)} unseen sentences (95% interval {low:.0%} to {high:.0%}). Always saying the commoner number gives
{majority:.0%}.""")

# %% [markdown]
# The difference is spread over the whole array, with no "plural cell". The solver's task is to gather such
# scattered traces from seven sentences, and to squeeze them through a latent of a few numbers. The next three
# chapters are about that latent.
