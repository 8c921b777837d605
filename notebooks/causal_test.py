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
# # Does the encoder use what the variables read?
#
# In part. If we give the subject's variable another sentence's value, in the early layers of XLM-R, the encoder often
# switches its verb to match. The attractors' variables and random directions have no such effect. But this works along
# the direction in which singular and plural subjects differ, and not along the weights with which the variable reads.

# %% [markdown]
# [The rule reader](rule_reader.ipynb) can read the subject's number from XLM-R. That does not show that XLM-R reads it
# too, since a fact can be present and unused. To find out, we change the fact inside the encoder, and watch what the
# encoder does. This is called a *causal test*.
#
# XLM-R was trained to fill gaps. We take two sentences with a gap for the verb. They have the same words, but every
# noun is in the other number:
#
# | | sentence | the verb that agrees |
# |---|---|---|
# | our own | *Le chat sous les charrettes du paysan ___ très faim.* | *a* |
# | the *donor* | *Les chats sous la charrette des paysans ___ très faim.* | *ont* |
#
# They say that the cat under the farmer's carts is very hungry, and that the cats under the farmers' cart are.
#
# A token's vector is a point in a space of 768 dimensions, and a *direction* is one line through that space. A variable
# attends to some tokens, and takes their mean $m$. At one layer, we move those tokens along a direction $u$, until
# their mean is level with the donor's $m'$:
#
# $$m \leftarrow m + u\,u^\top (m' - m).$$
#
# The other 767 dimensions stay as they were. Then the encoder goes on. If it now prefers *ont*, it has *followed* the
# donor.

# %% tags=["hide-input"]
from blmlib.blm.analysis.study import Study
from blmlib.blm.analysis.variable_tables import followed
from blmlib.blm.solvers.swaps import swapped
from blmlib.display import figures, plots
from blmlib.display.pages import conclude, show_source
from blmlib.display.plots import with_interval
from blmlib.runner.sweep import book_runs

plots.use_style()
show_source(swapped)

# %% [markdown]
# ## Could the test see an effect?
#
# With nothing swapped, the encoder should prefer its own verb. Given the donor's sentence, it should prefer
# the other. And a swap of all 768 dimensions, at the tokens of the subject's variable, shows how much those tokens can
# do.

# %%
[cell] = Study(book_runs("rules_swaps")).cells
shares = followed(cell).set_index(["kind", "swapped", "layer"]).sort_index()
untouched, donor = (shares.loc["", each, 0] for each in ("nothing", "donor"))
everything = shares.loc["", "everything"]

# %% tags=["remove-input"]
pairs = cell.table("swaps")
conclude(
    f"""Untouched, XLM-R prefers the other verb in {with_interval(untouched)} of the {pairs["item"].nunique()} pairs,
    which is its rate of error. On the donors it prefers that verb in {with_interval(donor)}. A swap of everything at
    the subject's tokens gets at most {everything["score"].max():.2f}. That is lower, perhaps since the subject has
    several tokens and the variable attends to only some. So there is room to see an effect.""",
    untouched["high"] < donor["low"],
    untouched["score"] + 0.2 < everything["score"].max() < donor["score"],
)

# %% [markdown]
# ## Does the verb follow the subject's variable?
#
# A variable offers two directions. One is *the direction that it reads*, which is its own weights for plural less those
# for singular. It was learnt at layer 8. The other is *the direction in which its values differ*. We sort 200 training
# sentences by the value that the variable gives them, and subtract one group's mean from the other's, at the tokens to
# which the variable attends. That is done anew at each layer. Neither direction is fitted to the encoder's verbs.
#
# There are two controls. The attractors' variables, at their own tokens, also carry a number, which the verb should
# ignore. And a random direction shows what mere damage does, if the subject's tokens are pushed as far along it as in
# the swap of everything.

# %%
swaps = {
    "subject": "subject_number",
    "first attractor": "attractor1_number",
    "second attractor": "attractor2_number",
}
curves = {
    kind: {name: shares.loc[kind, factor] for name, factor in swaps.items()}
    | {"random": shares.loc["", "random"], "everything": everything}
    for kind in ("read", "means")
}

# %% tags=["hide-input"]
titles = [
    "the direction that it reads",
    "the direction in which its values differ",
]
colours = plots.BLUE, plots.ORANGE, plots.GREEN, plots.GREY, plots.DARK
for axes, lines in zip(
    figures.panels(titles, 3.2), curves.values(), strict=True
):
    for (name, line), colour in zip(lines.items(), colours, strict=True):
        style = "--" if name == "everything" else ".-"
        axes.plot(line["score"], style, color=colour, label=name)
        if name != "everything":
            band = line.index, line["low"], line["high"]
            axes.fill_between(*band, color=colour, alpha=0.15, linewidth=0)
    axes.set(
        xlabel="layer of the swap", ylabel="share that follows", ylim=(0, 1.05)
    )
    axes.locator_params(axis="x", integer=True)
    figures.legend_below(axes)
figures.show(
    "How often XLM-R prefers the donor's verb after a swap. A band is a 95% interval over seeds and sets of words.",
    "A line for each swapped direction, over the layers of the encoder.",
)
read, differ = (curves[kind]["subject"] for kind in ("read", "means"))
rivals = [
    line["score"].max()
    for lines in curves.values()
    for name, line in lines.items()
    if name not in ("subject", "everything")
]
early = differ.loc[:3, "score"]
conclude(
    f"""Along the direction in which the subject's values differ, the encoder follows in {early.min():.2f} to
    {early.max():.2f} of the pairs at layers 0 to 3. At layer 2, for example, it is {with_interval(differ.loc[2])}.
    No attractor's direction and no random one gets above {max(rivals):.2f}. The effect fades with depth, to
    {differ["score"].iloc[-1]:.2f} at layer 11, perhaps because the gap has by then taken what it needs from the
    subject. **The direction that the variable reads does next to nothing**: it reaches {read["score"].max():.2f}, where
    the floor is {untouched["score"]:.2f}.""",
    early.min() > untouched["score"] + 0.1,
    max(*rivals, read["score"].max(), differ["score"].iloc[-1])
    < untouched["score"] + 0.08,
)

# %% [markdown]
# ## What was run
#
# `blmlib sweep book/studies/rules_swaps.yml` trains three rule readers, and each does this test through
# [the parameter `swaps`](../book/training.md#the-causal-test). The 40 pairs have two attractors. A verb can be used
# only if its two forms differ in one token, so the pairs draw on the whole lexicon, and the rule readers have met most
# of their words. At every layer, a variable's tokens are those that it attends to at layer 8. Layer 12 is left out,
# since no other layer follows it. With so few pairs, a small effect could go unseen.
#
# ## What we learnt
#
# The subject's variable looks at tokens that matter to the encoder, and its two values mark a difference that the
# encoder acts on. But the weights that best *detect* a difference need not point the way in which the difference
# *lies*. So a direction that was trained to read a fact is no evidence, by itself, of how the encoder uses that fact.
