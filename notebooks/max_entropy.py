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
# # Can a model be taught to doubt shuffled sentences?

# %% [markdown] tags=["conclusion"]
# Yes, at almost no cost in accuracy. But doubting is not yet rejecting. With a light demand for doubt, our small model
# is as unsure of shuffled pairs as it can be, and still gives half of them the right label. A heavy demand, with the
# weights kept from a favourable moment, brought that share close to a guesser's third in one run.

# %% [markdown]
# A model that [accepts shuffled pairs](nli_results.ipynb), such as *cat the dog The chased*, was never told not to. Its
# training held no nonsense. So {cite:t}`sinha2021` propose to add some, with no label but with a demand for doubt.
#
# Doubt is measured by the *entropy* $H$ of the model's probabilities, which is highest when all labels are equally
# likely. For each pair $x$ with the label $y$, we draw a permutation $\hat{x}$, and train the model to lower this loss:
#
# $$-\log p(y \mid x) \;-\; \lambda\, H\big(p(\cdot \mid \hat{x})\big).$$
#
# The first term rewards the right answer on the real pair, and the second rewards doubt about the shuffled one. The
# weight $\lambda$ ("lambda") is the parameter `entropy_weight` of [the experiment](nli.ipynb). The paper's formula and
# code *add* the second term, which would make the model surer, so we subtract it.

# %% tags=["parameters", "hide-input"]
# Parameters
runs = None  # a folder of run records; None is the book's own

# %% tags=["hide-input"]
import math

import pandas as pd

from blmlib.display import figures, plots
from blmlib.display.pages import conclude, plain, say, show_table
from blmlib.display.plots import with_interval
from blmlib.display.words import in_words
from blmlib.experiments.parameters import require_known
from blmlib.nli.acceptance import NAMES
from blmlib.nli.effects import change, entropy_twins
from blmlib.nli.results import NliCell, measures_in_print, read_cells
from blmlib.runner.notebooks import book_results

require_known(globals(), ["runs"])
plots.use_style()

# %% [markdown]
# ## Does it stop accepting permutations?
#
# We compare each model that was trained to doubt with its *twin*, which was trained in the same way without the second
# term. The method works if accuracy holds, while the share of permutations that get the right label falls to that of
# guessing.

# %%
cells = read_cells(runs or book_results())
twins = entropy_twins(cells)  # for each doubting model, its usual twin
compared = list(dict.fromkeys([*twins.values(), *twins]))
scores = {
    measure: pd.DataFrame([cell.measures().loc[measure] for cell in compared])
    for measure in ("accuracy", "acceptance")
}
costs = {cell: change(cell.rows, twins[cell].rows, "solved") for cell in twins}


# %% tags=["hide-input"]
def label(cell: NliCell) -> str:
    weight = cell.config["entropy_weight"]
    short = f"λ = {weight:g}" if weight else "usual training"
    return (
        short
        if runs is None
        else f"{in_words(cell.model)}, {in_words(cell.test)}"
    )


names = [label(cell) for cell in compared]
if twins:
    titles = ["pairs solved as written", "permutations accepted"]
    panels = figures.panels(titles, 1 + 0.4 * len(names))
    for axes, table in zip(panels, scores.values(), strict=True):
        figures.bars(
            axes,
            table.set_axis(names),
            "share with the right label",
            plots.BLUE,
        )
        axes.axvline(1 / compared[0].counts[1], color="black", ls="--", lw=1)
    figures.show(
        "Each model on the pairs as written and shuffled, with 95% intervals. The dashed line is guessing.",
        "A bar for the accuracy of each model, with and without the term for doubt.",
    )
else:
    say(
        "**No run with an entropy weight is recorded here beside its twin, so this page has no results.**"
    )
for cell in cells:
    if cell.config["entropy_weight"] and cell not in twins:
        say(
            f"*Left out for want of a twin: {plain(cell.model)} on {plain(cell.test)}.*"
        )
for cell, cost in costs.items():
    if cost is None:
        say(
            f"*{plain(cell.model)} shares no seed with its twin, and is not compared.*"
        )
        continue
    value, low, high = (100 * each for each in cost.values())
    bounds = "not tested" if math.isnan(low) else f"{low:+.1f} to {high:+.1f}"
    say(f"""With {plain(label(cell))}, accuracy differs from the twin's by {value:+.1f} percentage points
    ({bounds}).""")

# %% tags=["remove-input"]
if runs is None:
    usual, mild, strong, heavy = (
        row for _, row in scores["acceptance"].iterrows()
    )
    conclude(
        f"""So accuracy hardly suffers, though a loss of about three points is not ruled out. With a weight of 1,
        acceptance falls from {with_interval(usual)} to {with_interval(mild)}. A weight of 8 brings it to
        {with_interval(strong)}, and 32 to {with_interval(heavy)}. That is only just above the third that guessing
        gives.""",
        [cell.config["entropy_weight"] for cell in compared] == [0, 1, 8, 32],
        all(-0.035 < cost["low"] < 0 < cost["high"] for cost in costs.values()),
        heavy["low"] > 1 / 3 and heavy["high"] < 0.38 < strong["low"],
        strong["high"] < mild["low"] and mild["high"] < usual["low"],
    )

# %% [markdown]
# ## Has it learnt to doubt, and for the right reason?
#
# There is a cheap way to meet the demand. A permutation is also *respaced*, so that *don't.* becomes *do n't .*, and a
# model could learn to doubt just that. To prevent it, half of the real training pairs are respaced too. We compare the
# model's mean entropy on three versions of the test pairs.

# %%
versions = {
    "entropy": "as written",
    "entropy_spaced": "respaced",
    "entropy_permuted": "shuffled",
}
doubt = pd.DataFrame(cell.rows[list(versions)].mean() for cell in compared)
doubt = doubt.rename(columns=versions).set_axis(names)

# %% tags=["hide-input"]
if twins:
    axes = figures.one(1.6 + 0.55 * len(names))
    doubt.plot.barh(ax=axes, width=0.8, legend=False)
    axes.set_yticklabels([plots.wrapped(name, 24) for name in names])
    axes.axvline(math.log(compared[0].counts[1]), color="black", ls="--", lw=1)
    axes.set_xlabel("mean entropy (nats)")
    axes.invert_yaxis()
    figures.legend_below(axes, 3)
    figures.show(
        "Each model's doubt about the three versions. The dashed line is the most doubt that there can be.",
        "Three bars for each model: its entropy on pairs as written, respaced and shuffled.",
    )

# %% tags=["remove-input"]
if runs is None:
    conclude(
        """It has. On shuffled pairs, the doubt is now all but the greatest possible. Respacing adds no doubt to that
        about the pairs as written, so the model did not take the cheap way.""",
        doubt["shuffled"].iloc[1:].min() > math.log(3) - 0.02,
        (doubt["respaced"] - doubt["as written"]).abs().max() < 0.01,
    )

# %% [markdown]
# ## How can it be unsure, and still right?
#
# A model that says 0.34, 0.33 and 0.33 is as unsure as can be, and yet its answer is the first label. If those last
# hundredths still lean towards the right label, it goes on accepting permutations. The loss hardly objects, since
# entropy is almost flat near its peak. Acceptance falls to guessing only when something else decides the answer, such
# as a slight liking for one label. So let us see which labels the permutations get.

# %%
answers = pd.DataFrame(
    cell.rows.filter(regex="^as_").mean() / cell.counts[0] for cell in compared
)
answers = answers.set_axis(names).rename(columns=lambda name: name[3:])
show_table(answers)

# %% tags=["remove-input"]
if runs is None:
    liked, share = answers.idxmax(axis=1), answers.max(axis=1)
    conclude(
        f"""The usual model spreads its answers over the three labels, and each doubting one has a liking of its own.
        With a weight of 1, the model calls {share.iloc[1]:.0%} of all permutations *{liked.iloc[1]}*. With 8, it says
        *{liked.iloc[2]}* for {share.iloc[2]:.0%}, and with 32 it says *{answers.iloc[3].idxmin()}* for only
        {answers.iloc[3].min():.0%}. So these models do not guess evenly, but their answers have less and less to do
        with the pair.""",
        share.iloc[0] < 0.45 < share.iloc[1:].min(),
        answers.iloc[3].min() < 0.1,
    )

# %% [markdown]
# ## What was run
#
# With `choose_by_acceptance`, training keeps the weights of a moment at which few permutations of the development pairs
# were accepted. In the table, brackets hold 95% intervals over premises and runs. [An earlier
# chapter](permutation.ipynb) explains the measures.

# %% tags=["hide-input"]
if twins:
    measured = [measures_in_print(cell.rows, *cell.counts) for cell in compared]
    table = pd.DataFrame(measured, index=names).T.rename(NAMES)
    show_table(table, folded="Every measure")
if runs is None:
    sizes = compared[0].summary["data"]["train"], compared[0].data
    conclude(
        f"""The model is MiniLM, a small transformer. It was trained once for each weight, on {sizes[0]["problems"]:,}
        pairs of MNLI, and tested on {sizes[1]["problems"]:,} others with {compared[0].counts[0]} permutations each. The
        sweep file `book/studies/nli_entropy.yml` redoes all four runs.""",
        all(
            len(cell.records) == 1 and "MiniLM" in cell.model
            for cell in compared
        ),
    )
    history = compared[3].records[0].history.set_index("epoch")
    kept = compared[3].summary["best_epoch"]
    around = history["dev_acceptance"].loc[kept - 1 : kept + 1].tolist()
    second, third = (
        cell.records[0].history["dev_score"].max() for cell in compared[2:]
    )
    conclude(
        f"""The runs with weights of 8 and 32 also have `choose_by_acceptance`. We planned each after we had seen the
        test scores of the lighter weights, so they are a second and a third try on the same pairs. Before the third, we
        fixed that the development score would decide between the two. That score adds accuracy and doubt, and takes off
        any acceptance above a third. It prefers 32, with {third:.2f} against {second:.2f}. The moment matters too. With
        32, the kept weights accepted {around[1]:.2f} of the development permutations, and those of the checks before
        and after accepted {around[0]:.2f} and {around[2]:.2f}. Each weight has one seed, and the intervals say nothing
        about another.""",
        around[1] < min(around[0], around[2]),
        all(cell.config["choose_by_acceptance"] for cell in compared[2:]),
        third > second,
    )

# %% [markdown]
# This command makes the same page for a folder of your own runs:
#
# ```sh
# blmlib run max_entropy -p runs runs/my_sweep
# ```
#
# Do not judge such runs by Ω max. A model that answers nonsense at random keeps an Ω max near 1, and one that gives all
# nonsense the same label has about a third. Both have learnt the lesson.

# %% [markdown] tags=["conclusion"]
# ## What we learnt
#
# A little training makes a model as unsure of shuffled pairs as it can be, but its acceptance of them came close to
# guessing only with a heavy weight and a chosen checkpoint. The lesson is also a narrow one. A few impossible
# neighbours are enough to tell a shuffle from a sentence. It does not follow that the model uses word order to find out
# who did what to whom.
