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
# # How much can a continuous latent say?
#
# It can say only as much as the solver pays for. Noise blurs whatever the latent holds, and training charges the solver
# for every bit of blur that it removes.
#
# A *latent* is a network's short summary of its input. The solver of {cite:t}`nastase2023` has two halves. The first
# reads the vectors of seven sentences and sums them up in about five numbers, called *units*. The second half, the
# *decoder*, gets only those numbers, and must predict the vector of the answer. (The first half is often called an
# encoder too, but this book keeps that word for the language model.)
#
# ![The solver's parts, from the context to the chosen candidate.](../book/figures/system.svg)

# %% tags=["hide-input"]
import pandas as pd
import torch

from blmlib.blm.solvers.latents import gaussian_kl, gaussian_sample
from blmlib.display import figures, plots
from blmlib.display.pages import conclude, show_source

plots.use_style()
_ = torch.manual_seed(0)

# %% [markdown]
# ## Where does the noise come in?
#
# Five exact numbers could hide any amount of detail. So, as in a variational autoencoder {cite:p}`kingma2013`, the
# first half gives each unit a mean $\mu$ and a spread $\sigma$. The decoder receives the mean plus some random noise
# $\varepsilon$, which is drawn from the standard normal distribution:
#
# $$z = \mu + \sigma\,\varepsilon, \qquad \varepsilon \sim \mathcal{N}(0, 1).$$
#
# This is the library's code for it. The network gives $\log \sigma^2$ in place of $\sigma$, since that may be any
# number.

# %% tags=["remove-input"]
show_source(gaussian_sample)

# %% [markdown]
# ## What does the noise do to a message?
#
# Suppose that two units must tell four kinds of answer apart, and that their means sit at the four corners of a square.
# We send each corner 500 times, and count how often the noisy point is still nearest to its own corner.

# %%
corners = torch.tensor([[-1.0, -1], [-1, 1], [1, -1], [1, 1]])
means = corners.repeat_interleave(500, dim=0)


def send(sigma: float) -> tuple[torch.Tensor, float]:
    z = gaussian_sample(means, torch.tensor(sigma**2).log())
    return z, (z.sign() == means).all(1).float().mean().item()


sent = {sigma: send(sigma) for sigma in (0.4, 1.0)}

# %% tags=["hide-input"]
titles = [
    f"σ = {sigma}: {ok:.0%} get through" for sigma, (_, ok) in sent.items()
]
for axes, (z, _) in zip(figures.panels(titles, 3), sent.values(), strict=True):
    for cloud, colour in zip(z.chunk(4), plots.PALETTE, strict=False):
        axes.scatter(*cloud.T, s=2, color=colour, alpha=0.5)
    axes.set(xlabel="first unit", ylabel="second unit", aspect=1)
    axes.set(xlim=(-4, 4), ylim=(-4, 4))
figures.show(
    "Four messages, each in its own colour, as the decoder receives them.",
    "Four separate clouds of points at a small spread. At a large spread they overlap.",
)

# %% [markdown]
# A small spread keeps the four messages apart, and a large one runs them together.
#
# ## What does precision cost?
#
# Left alone, the network would set $\sigma$ to zero. So the *loss*, the number that training tries to lower, includes a
# charge for each unit. The charge is the *KL divergence* (after Kullback and Leibler), which measures how far the
# unit's distribution is from pure noise:
#
# $$\mathrm{KL} = \tfrac{1}{2}\big(\mu^2 + \sigma^2 - 1 - \log \sigma^2\big).$$
#
# It is counted in *nats*, a unit of information. One yes-or-no answer, or one bit, is 0.69 nats.

# %% tags=["remove-input"]
show_source(gaussian_kl)


# %%
def cost(sigma: float) -> float:
    return gaussian_kl(corners[0], torch.tensor(sigma**2).log()).sum().item()


sigmas = torch.logspace(-1.3, 0, 25).tolist()
trade = pd.DataFrame({"cost": cost(s), "through": send(s)[1]} for s in sigmas)

# %% tags=["hide-input"]
axes = figures.one()
axes.plot(trade["cost"], trade["through"], ".-")
axes.axhline(0.25, color=plots.GREY, linestyle="--", label="guessing")
axes.set(xlabel="charge for both units (nats)", ylim=(0, 1.05), xlim=0)
axes.set_ylabel("share that gets through")
axes.legend(loc="lower right")
figures.show(
    "Each point is one spread, from 1 on the left to 0.05 on the right.",
    "A curve that rises steeply to 1 and then stays flat as the charge grows.",
)

# %% [markdown]
# ## What we learnt

# %% tags=["remove-input"]
through = sent[0.4][1]
conclude(
    f"""At a spread of 0.4, the message gets through {through:.0%} of the time, for {cost(0.4):.1f} nats. Shrinking the
    spread to 0.05 buys almost nothing more, and costs {cost(0.05):.1f} nats. So a solver keeps only the detail that
    helps it to answer.""",
    through > 0.97,
    cost(0.05) > 2 * cost(0.4),
)

# %% [markdown]
# A unit's charge is an upper limit on what it says about the context. A unit that has $\mu = 0$ and $\sigma = 1$ for
# every problem costs nothing and says nothing, and we say that it has *collapsed*. If the charge weighs too much in the
# loss, every unit collapses, and the solver ignores its context. So each run of blmlib records the charge of every
# unit.
#
# A continuous latent is named by its count of units, as in `5` or `7`. When we test a solver, we use $\mu$ itself, with
# no noise. [The next chapter](discrete.ipynb) builds a latent that makes choices.
