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
# # A continuous latent
#
# The solver of {cite:t}`nastase2023` is an encoder-decoder. The encoder reads seven sentences and must describe
# them in about five numbers, the *latent*. From those alone the decoder builds the answer's vector. What stops the
# encoder from hiding any amount of detail in five real numbers?
#
# Noise does. As in a variational autoencoder {cite:p}`kingma2013`, the encoder gives each unit a mean $\mu$ and a
# variance $\sigma^2$, and the decoder receives a sample:
#
# $$z = \mu + \sigma\,\varepsilon, \qquad \varepsilon \sim \mathcal{N}(0, 1).$$

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import torch

from blmlib.blm.solvers.latents import gaussian_kl, gaussian_sample
from blmlib.display import plots
from blmlib.display.pages import say, show_source

plots.use_style()
_ = torch.manual_seed(0)

# %% tags=["remove-input"]
show_source(gaussian_sample)

# %% [markdown]
# The randomness is all in $\varepsilon$, so gradients reach $\mu$ and $\sigma$ as through any other sum and
# product. The encoder gives $\log \sigma^2$, which may be any real number.
#
# ## What the variance does
#
# Suppose that two units must tell four kinds of answer apart, and the encoder puts their means at four corners.
# How often could a decoder recover the corner from one sample?

# %%
corners = torch.tensor([[-1.0, -1], [-1, 1], [1, -1], [1, 1]])
means = corners.repeat_interleave(500, dim=0)


def transmit(sigma: float) -> tuple[torch.Tensor, float, float]:
    """The samples, the share that stay nearest their own corner, and their KL in nats."""
    log_variance = torch.full_like(means, sigma**2).log()
    z = gaussian_sample(means, log_variance)
    return (
        z,
        (z.sign() == means).all(1).float().mean().item(),
        gaussian_kl(means, log_variance).sum(1).mean().item(),
    )


# %% tags=["hide-input"]
_, panels = plt.subplots(1, 3, figsize=(7, 2.7), sharex=True, sharey=True)
for axes, sigma in zip(panels, [0.1, 0.4, 1.0], strict=True):
    z, recovered, _ = transmit(sigma)
    for cloud, colour in zip(z.chunk(4), plots.PALETTE, strict=False):
        axes.scatter(*cloud.T, s=2, color=colour, alpha=0.5)
    axes.set(
        title=f"σ = {sigma}: {recovered:.0%} recovered",
        xlabel="$z_1$",
        xlim=(-4, 4),
        ylim=(-4, 4),
        aspect=1,
    )
panels[0].set_ylabel("$z_2$")
plt.show()

# %% [markdown]
# A small $\sigma$ keeps the four messages apart, and a large one runs them together.
#
# ## What precision costs
#
# Left alone, the encoder would set $\sigma$ to zero. So the loss charges it for the distance between its
# distribution and the standard normal:
#
# $$\begin{aligned} &\mathrm{KL}\big(\mathcal{N}(\mu, \sigma^2) \,\|\, \mathcal{N}(0, 1)\big) \\
#   &\quad = \tfrac{1}{2}\big(\mu^2 + \sigma^2 - 1 - \log \sigma^2\big). \end{aligned}$$

# %% tags=["remove-input"]
show_source(gaussian_kl)

# %% tags=["hide-input"]
sigmas = torch.logspace(-1.3, 0, 25).tolist()
_, recovered, cost = zip(*map(transmit, sigmas), strict=True)
_, (left, right) = plt.subplots(1, 2, figsize=(7, 2.5))
left.plot(sigmas, cost)
left.set(
    xlabel="σ", ylabel="KL of both units (nats)", ylim=0, title="the price"
)
right.plot(sigmas, recovered)
right.axhline(0.25, color=plots.GREY, linestyle="--", label="chance")
right.set(
    xlabel="σ", ylabel="corner recovered", ylim=(0, 1.05), title="what it buys"
)
right.legend()
plt.show()

# %% tags=["remove-input"]
_, recovered, cost = transmit(0.4)
say(f"""At σ = 0.4 the corner comes through {recovered:.0%} of the time, for {cost:.1f} nats. Shrinking σ to 0.05
buys almost nothing more, and costs {transmit(0.05)[2]:.1f} nats.""")

# %% [markdown]
# The KL term of a unit is an upper bound on what that unit says about the context. A unit with $\mu = 0$ and
# $\sigma = 1$ for every input costs nothing and says nothing. If the price is set too high, every unit ends up like
# that, and the solver ignores its context. So each run of blmlib records the KL term of every unit.
#
# In the paper's notation, this latent is written by its size: `5`, `7` or `9`. At test time we use $\mu$ itself,
# with no noise.
