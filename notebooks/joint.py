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
# # What is a joint latent?
#
# It is a [discrete latent](discrete.ipynb) and a [continuous one](continuous.ipynb) side by side. The main claim of
# {cite:t}`nastase2023` is that it solves more matrices than a continuous latent of the same size. To test that fairly,
# we must train the two alike, which the paper's released code does not do.
#
# Why might it help? Some of what a sentence says is a choice, like singular or plural. Some of it is a matter of
# degree, like how close two words are in meaning. The hope is that each part of the latent takes up the kind of fact
# that suits it.

# %% tags=["hide-input"]
import pandas as pd
import torch

from blmlib.blm.solvers.latents import LatentSpec
from blmlib.blm.solvers.recipes import RECIPES
from blmlib.display import figures, plots
from blmlib.display.pages import conclude, show_source, show_table

plots.use_style()
_ = torch.manual_seed(0)

# %% [markdown]
# ## How is it built?
#
# The construction is that of {cite:t}`dupont2018`. The solver draws the discrete part $c$ and the continuous part $z$
# separately, and hands both to the decoder. Since the two draws are independent, the charge in the loss is simply the
# sum of the two charges:
#
# $$\mathrm{KL} = \mathrm{KL}_c + \mathrm{KL}_z.$$
#
# One function draws all three kinds of latent. A continuous latent is a joint one with no choices, and a discrete
# latent is one with no continuous units.

# %% tags=["remove-input"]
show_source(LatentSpec.draw)

# %% [markdown]
# The name `1x2+5` means one choice between two categories, and five continuous units. A choice takes one number for
# each of its categories.

# %%
latents = [LatentSpec.parse(name) for name in ("5", "7", "1x2", "1x2+5")]
sizes = {
    str(each): {"parts": " ".join(each.unit_names), "numbers": each.size}
    for each in latents
}
show_table(pd.DataFrame(sizes).T)

# %% [markdown]
# `7` and `1x2+5` both hand the decoder seven numbers, and that is why the paper compares those two.
#
# ## What does the decoder receive?
#
# Let us fix what the solver says about one context, and draw the joint latent forty times. We do so once with the noise
# of training, and once without it, as in a test.

# %%
joint = LatentSpec.parse("1x2+5")
logits, means = [1.0, -1.0], [1.5, -1.5, 0.8, 0.0, -0.5]
log_variances = [-1.5] * 5
said = torch.tensor([*logits, *means, *log_variances]).expand(40, -1)
draws = {
    "in training": joint.draw(said, temperature=0.5, noise=True).values,
    "in a test": joint.draw(said, temperature=0.5, noise=False).values,
}

# %% tags=["hide-input"]
names = ["category 1", "category 2", *(f"unit {n}" for n in range(1, 6))]
for axes, values in zip(figures.panels(draws), draws.values(), strict=True):
    image = axes.imshow(values.T, cmap="RdBu_r", vmin=-2, vmax=2, aspect="auto")
    axes.axhline(1.5, color="black", linewidth=1)
    axes.set_yticks(range(7), names)
    axes.set_xlabel("draw")
    axes.figure.colorbar(image)
figures.show(
    "Each column is one draw of the latent. The discrete part is above the black line, and colour shows the value.",
    "Seven rows of coloured cells, which flicker from draw to draw in training and are constant in a test.",
)

# %% [markdown]
# In training, the continuous part is always a little wrong. The discrete part is mostly near its category, but now and
# then the other category wins. In a test there is no noise, so every draw is the same.
#
# ## Are the two latents trained alike?
#
# A *recipe* is a set of choices about training. blmlib has three. `paper` follows the paper's text, `released` follows
# the authors' code, and `matched` treats every latent alike. We ask each recipe how much the KL charge weighs in the
# loss, and whether the noise stays on in a test.

# %%
kinds = {"continuous": LatentSpec.parse("7"), "joint": joint}
treatment = {
    (name, kind): {
        "weight of the charge": f"{recipe.weight_for(latent):.4f}",
        "noise in a test": "yes" if recipe.noise_at_test(latent) else "no",
    }
    for name, recipe in RECIPES.items()
    for kind, latent in kinds.items()
}
show_table(pd.DataFrame(treatment).T)

# %% [markdown]
# The recipes also differ in three other ways. The first two are the same for every latent, and [the next
# chapter](train.ipynb) explains their terms.
#
# | | `paper` | `released` | `matched` |
# |---|---|---|---|
# | A candidate's score in training is its | cosine | dot product | dot product |
# | The margins of the wrong candidates are | summed | averaged | averaged |
# | The discrete part is charged for | yes | no | yes |
#
# ## What we learnt

# %% tags=["remove-input"]
released, seven = RECIPES["released"], kinds["continuous"]
choices = {
    name: (recipe.cosine, recipe.sum_margins, recipe.discrete_kl)
    for name, recipe in RECIPES.items()
}
conclude(
    """The released code favours the joint latent three times. It charges the continuous latent more for each nat, it
    leaves the noise on when it tests that latent, and it charges nothing for the discrete part. A lead under that
    recipe could come from the recipe, so blmlib uses
    `matched` unless you say otherwise. The paper does not say what happens in a test, and so our `paper` recipe has no
    noise there. Now we can [train the whole solver](train.ipynb).""",
    released.weight_for(seven) > released.weight_for(joint),
    released.noise_at_test(seven) and not released.noise_at_test(joint),
    treatment["matched", "continuous"] == treatment["matched", "joint"],
    choices["paper"] == (True, True, True),
    choices["released"] == (False, False, False),
    choices["matched"] == (False, False, True),
)
