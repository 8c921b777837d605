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
# # Can a latent hold a choice?
#
# It can, if the choice is softened while the solver learns. Such a *discrete* latent suits a fact like "the subject is
# plural", but a choice between two categories holds at most one bit.
#
# A French subject is singular or plural, and never something in between. So we would like the solver to give a
# probability $\pi_i$ to each category, and its decoder to receive just one of them. The trouble is that networks learn
# by *gradients*, which say how the result would change after a tiny change of each weight. A tiny change leaves a hard
# choice as it was, and so nothing is learnt.

# %% tags=["hide-input"]
import math

import torch

from blmlib.blm.solvers.latents import categorical_kl, gumbel_softmax_sample
from blmlib.display import figures, plots
from blmlib.display.pages import conclude, say, show_source

plots.use_style()
_ = torch.manual_seed(0)

# %% [markdown]
# ## How is a choice softened?
#
# The *Gumbel-softmax* {cite:p}`jang2017` takes two steps. First it adds random noise $g_i$, from the Gumbel
# distribution, to each $\log \pi_i$. The largest sum is then a fair draw of one category. Second, it does not take the
# largest. It shares out a total of 1 among the categories, and gives most to the largest:
#
# $$c_i = \frac{\exp\big((\log \pi_i + g_i) / \tau\big)}{\sum_j \exp\big((\log \pi_j + g_j) / \tau\big)}.$$
#
# The *temperature* $\tau$ says how evenly it shares.

# %% tags=["remove-input"]
show_source(gumbel_softmax_sample)

# %% [markdown]
# ## What does the temperature do?
#
# Take one choice between two categories, and let the solver be 70% sure of the first. We draw 20,000 samples at each of
# three temperatures, and look at the share $c_1$ that the first category gets.

# %%
logits = torch.tensor([0.7, 0.3]).log().expand(20_000, 1, 2)
samples = {
    tau: gumbel_softmax_sample(logits, tau)[:, 0, 0] for tau in (0.1, 0.5, 3)
}
crisp = {
    tau: ((c - 0.5).abs() > 0.4).float().mean() for tau, c in samples.items()
}
wins = {tau: (c > 0.5).float().mean() for tau, c in samples.items()}

# %% tags=["hide-input"]
axes = figures.one()
for tau, c in samples.items():
    look = {"histtype": "step", "linewidth": 2, "label": f"temperature {tau}"}
    axes.hist(
        c, 20, range=(0, 1), weights=torch.full_like(c, 1 / len(c)), **look
    )
axes.set(xlabel="what the first category gets", ylabel="share of the samples")
axes.legend(loc="upper center")
figures.show(
    "A low temperature gives nearly pure choices, and a high one gives blends.",
    "Three histograms. The coldest has peaks at 0 and 1, and the hottest has one peak in the middle.",
)

# %% tags=["remove-input"]
say(f"""At a temperature of 0.1, {crisp[0.1]:.0%} of the samples are *crisp*, that is, within 0.1 of a pure category. At
0.5, {crisp[0.5]:.0%} are, and at 3, {crisp[3]:.0%}. The temperature does not change which category wins: the first
does in {wins[0.1]:.0%}, {wins[0.5]:.0%} and {wins[3]:.0%} of the samples.""")

# %% [markdown]
# ## Why not make it very cold?
#
# A sample that sits at 0 or 1 does not move when $\pi$ moves, so it teaches the solver nothing. We count the samples
# whose gradient is large enough to be of use.


# %%
def useful(tau: float) -> float:
    free = logits.clone().requires_grad_()
    gumbel_softmax_sample(free, tau)[:, 0, 0].sum().backward()
    return (free.grad[:, 0, 0] > 0.01).float().mean().item()


teaching = {tau: useful(tau) for tau in (0.03, 0.05, 0.1, 0.2, 0.5, 1, 3)}

# %% tags=["hide-input"]
axes = figures.one(2.4)
axes.semilogx(teaching.keys(), teaching.values(), ".-", color=plots.GREEN)
axes.axvline(0.5, color=plots.GREY, linestyle="--", label="the paper's choice")
axes.set_xticks(list(teaching), list(teaching))
axes.set(xlabel="temperature", ylabel="share of useful samples", ylim=(0, 1.05))
axes.legend(loc="upper left")
figures.show(
    "The share of samples with a gradient above 0.01. The dashed line is the temperature of Nastase and Merlo (2023).",
    "A curve that rises with the temperature, and levels off near 0.5.",
)

# %% [markdown]
# The colder the samples, the fewer of them teach anything.
#
# ## What does a choice cost?
#
# [As for a continuous unit](continuous.ipynb), the loss charges the KL divergence from knowing nothing. With $k$
# categories, knowing nothing means giving each the probability $1/k$:
#
# $$\mathrm{KL} = \sum_i \pi_i \log \pi_i + \log k.$$

# %% tags=["remove-input"]
show_source(categorical_kl)

# %%
sure = torch.linspace(0.001, 0.999, 200)
charge = categorical_kl(torch.stack([sure, 1 - sure], dim=-1).log())

# %% tags=["hide-input"]
axes = figures.one(2.3)
axes.plot(sure, charge, color=plots.GREEN)
axes.axhline(math.log(2), color=plots.GREY, linestyle="--", label="one bit")
axes.set(xlabel="probability of the first category", ylabel="charge (nats)")
axes.legend(loc="center")
figures.show(
    "The charge for a choice between two categories never passes one bit, which is 0.69 nats.",
    "A U-shaped curve that is zero at one half, and nears one bit at both ends.",
)

# %% [markdown]
# ## What we learnt

# %% tags=["remove-input"]
conclude(
    f"""The paper's temperature of 0.5 is a compromise: {crisp[0.5]:.0%} of the samples are crisp, and
    {teaching[0.5]:.0%} still teach something. However sure the solver is, a choice between two categories carries at
    most one bit. It can say "plural", and nothing else.""",
    crisp[0.5] > 0.4,
    teaching[0.5] > 0.8,
    charge.max() <= math.log(2),
)

# %% [markdown]
# A discrete latent is named by its count of choices and their categories. So `1x2` is one choice between two
# categories, and `2x2` is two such choices. When we test a solver, we use the likeliest category, with no noise. [The
# next chapter](joint.ipynb) joins the two kinds of latent.
