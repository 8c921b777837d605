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
# # A discrete latent
#
# A French subject is singular or plural, never something in between. Could the latent hold such a choice as a
# choice? The encoder would give probabilities $\pi_1, \dots, \pi_k$, and the decoder would receive one category.
# But a category has no gradient, so nothing could be learnt.
#
# The Gumbel-softmax {cite:p}`jang2017` gets round that in two steps. Adding Gumbel noise $g_i$ to each
# $\log \pi_i$ and taking the largest is an exact sample from $\pi$. A softmax in place of "the largest" makes it
# smooth:
#
# $$c_i = \frac{\exp\big((\log \pi_i + g_i) / \tau\big)}{\sum_j \exp\big((\log \pi_j + g_j) / \tau\big)}.$$

# %% tags=["hide-input"]
import math

import matplotlib.pyplot as plt
import torch

from blmlib.blm.solvers.latents import categorical_kl, gumbel_softmax_sample
from blmlib.display import plots
from blmlib.display.pages import say, show_source

plots.use_style()
_ = torch.manual_seed(0)

# %% tags=["remove-input"]
show_source(gumbel_softmax_sample)

# %% [markdown]
# ## What the temperature does
#
# Take one variable with two categories, and let the encoder be 70% sure of the first. Here is what the decoder
# receives as $c_1$, at three temperatures $\tau$.

# %%
logits = torch.tensor([0.7, 0.3]).log().expand(20_000, 1, 2)
samples = {
    tau: gumbel_softmax_sample(logits, tau)[:, 0, 0] for tau in (0.1, 0.5, 3.0)
}

_, panels = plt.subplots(1, 3, figsize=(7, 2.4), sharey=True)
for axes, (tau, c1) in zip(panels, samples.items(), strict=True):
    axes.hist(
        c1,
        bins=20,
        range=(0, 1),
        weights=torch.full_like(c1, 1 / len(c1)),
        color=plots.GREEN,
    )
    axes.set(title=f"τ = {tau}", xlabel="$c_1$")
panels[0].set_ylabel("share of samples")
plt.show()

# %% tags=["remove-input"]
crisp = {
    tau: ((c1 - 0.5).abs() > 0.4).float().mean() for tau, c1 in samples.items()
}
wins = [(c1 > 0.5).float().mean() for c1 in samples.values()]
say(f"""At τ = 0.1, {crisp[0.1]:.0%} of the samples lie within 0.1 of a pure category. At the authors' τ = 0.5,
{crisp[0.5]:.0%} do, and at τ = 3, {crisp[3.0]:.0%}. The temperature does not change which category wins: the first
does in {wins[0]:.1%}, {wins[1]:.1%} and {wins[2]:.1%} of the samples.""")

# %% [markdown]
# Why not make $\tau$ tiny, then? A sample that sits at 0 or 1 does not move when $\pi$ moves, so most samples
# give no gradient, and the rare one near the middle gives a huge one.

# %% tags=["hide-input"]
temperatures, useful = torch.logspace(-1.5, 0.5, 15).tolist(), []
for tau in temperatures:
    free = logits.clone().requires_grad_()
    gumbel_softmax_sample(free, tau)[:, 0, 0].sum().backward()
    useful.append((free.grad[:, 0, 0] > 0.01).float().mean().item())

_, axes = plt.subplots(figsize=(7, 2.4))
axes.semilogx(temperatures, useful, color=plots.GREEN)
axes.axvline(0.5, color=plots.GREY, linestyle="--", label="the authors' τ")
axes.set(
    xlabel="temperature τ",
    ylabel="samples with a\ngradient above 0.01",
    ylim=(0, 1.05),
)
axes.legend()
plt.show()

# %% [markdown]
# The authors' 0.5 is a compromise: many samples are crisp, and most still teach something.
#
# ## The price of a choice
#
# The loss charges for the distance from the uniform distribution:
#
# $$\mathrm{KL}(\pi \,\|\, \mathrm{uniform}) = \sum_i \pi_i \log \pi_i + \log k.$$

# %% tags=["remove-input"]
show_source(categorical_kl)

# %% tags=["hide-input"]
sure = torch.linspace(0.001, 0.999, 200)
_, axes = plt.subplots(figsize=(7, 2.3))
axes.plot(
    sure,
    categorical_kl(torch.stack([sure, 1 - sure], dim=-1).log()),
    color=plots.GREEN,
)
axes.axhline(
    math.log(2), color=plots.GREY, linestyle="--", label="log 2: one bit"
)
axes.set(xlabel="$\\pi_1$", ylabel="KL (nats)", ylim=(0, 0.8))
axes.legend(loc="center")
plt.show()

# %% [markdown]
# However sure the encoder is, a binary variable costs at most $\log 2$, and carries at most one bit. That is its
# appeal and its limit: it can say "plural", and nothing else.
#
# In the paper's notation, `1x2` is one variable with two categories and `2x2` is two of them. At test time we use
# the likeliest category, with no noise.
