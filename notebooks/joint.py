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
# # A joint latent
#
# Some of what a sentence says is discrete, like number, and some is graded, like how close two words are in
# meaning. The claim of {cite:t}`nastase2023` is that a latent with both kinds of part solves BLMs better, and that
# the parts come to hold different things. The construction is that of {cite:t}`dupont2018`: draw each part by
# itself and join them. The parts are independent given the context $x$, so their KL terms add:
#
# $$q(c, z \mid x) = q(c \mid x)\, q(z \mid x),$$
#
# $$\begin{aligned} \mathrm{KL} = {} &\mathrm{KL}\big(q(c \mid x) \,\|\, p(c)\big) \\
#   &+ \mathrm{KL}\big(q(z \mid x) \,\|\, p(z)\big). \end{aligned}$$
#
# One specification covers all three latents. A continuous latent is a joint one with no variables, and a discrete
# latent is one with no units.

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import pandas as pd
import torch

from blmlib.blm.solvers.latents import LatentSpec
from blmlib.display import plots
from blmlib.display.pages import show_source, show_table

plots.use_style()
_ = torch.manual_seed(0)

# %% tags=["remove-input"]
show_source(LatentSpec.draw)

# %% tags=["hide-input"]
specs = [LatentSpec.parse(text) for text in ("5", "7", "1x2", "1x2+5", "2x2+5")]
table = [
    (str(spec), " ".join(spec.unit_names), spec.size, spec.parameter_count)
    for spec in specs
]
show_table(
    pd.DataFrame(
        table,
        columns=["latent", "parts", "the decoder gets", "the encoder gives"],
    ),
    index=False,
)

# %% [markdown]
# `7` and `1x2+5` both hand the decoder seven numbers, which is why the paper compares those two.
#
# ## What the decoder sees
#
# Fix what the encoder says about one context, and draw the latent `1x2+5` forty times. Temperature roughens the top
# two rows, and variance the other five.

# %%
latent = LatentSpec.parse("1x2+5")
logits, mean = (
    torch.tensor([1.0, -1.0]),
    torch.tensor([1.5, -1.5, 0.8, 0.0, -0.5]),
)


def draws(temperature: float, sigma: float, noise: bool = True) -> torch.Tensor:
    parameters = torch.cat([logits, mean, torch.full((5,), sigma**2).log()])
    return latent.draw(parameters.expand(40, -1), temperature, noise).values


# %% tags=["hide-input"]
settings = {
    "τ = 0.1, σ = 0.1": draws(0.1, 0.1),
    "τ = 3, σ = 0.1": draws(3, 0.1),
    "τ = 0.1, σ = 1": draws(0.1, 1),
    "test time: no noise": draws(0.5, 1, noise=False),
}
_, panels = plt.subplots(2, 2, figsize=(7, 4), sharex=True, sharey=True)
for axes, (title, values) in zip(panels.flat, settings.items(), strict=True):
    image = axes.imshow(
        values.T, cmap="RdBu_r", vmin=-2.5, vmax=2.5, aspect="auto"
    )
    axes.axhline(1.5, color="black", linewidth=1)
    axes.set_title(title)
    axes.set_yticks(range(7), ["c1 first", "c1 second", *latent.unit_names[1:]])
for axes in panels[1]:
    axes.set_xlabel("draw")
plt.colorbar(image, ax=panels, label="value", shrink=0.7)
plt.show()

# %% [markdown]
# The discrete part fails rarely and completely: now and then the other category wins. The continuous part is
# always a little wrong. At test time both are still.
#
# ## A fair comparison
#
# The paper and its released code do not train alike, and two of the differences favour the joint latent. The code
# weights the KL term by the count of continuous units, so `7` pays more for each nat than `1x2+5`. It also keeps
# the noise at test time for a continuous latent, and drops it for a joint one. blmlib has both versions as
# *recipes*, and a third that treats all latents alike.

# %% tags=["hide-input"]
from blmlib.blm.solvers.recipes import RECIPES

seven = LatentSpec.parse("7")
recipes = {
    name: {
        "training score": "cosine" if recipe.cosine else "dot product",
        "margins": "summed" if recipe.sum_margins else "averaged",
        "KL weight for 7": f"{recipe.weight_for(seven):.4f}",
        "KL weight for 1x2+5": f"{recipe.weight_for(latent):.4f}",
        "KL of the discrete part": "yes" if recipe.discrete_kl else "no",
        "noise at test time for 7": "yes"
        if recipe.noise_at_test(seven)
        else "no",
        "noise at test time for 1x2+5": "yes"
        if recipe.noise_at_test(latent)
        else "no",
    }
    for name, recipe in RECIPES.items()
}
show_table(pd.DataFrame(recipes)[["paper", "released", "matched"]])

# %% [markdown]
# `matched` is the default. The paper does not say what happens at test time, so `paper` uses no noise. Now we can
# [train the whole system](train.ipynb).
