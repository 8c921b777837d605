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
# # What the latents hold
#
# Masking shows that a unit matters, but not what it stands for. {cite:t}`nastase2023` leave that to future work. Our
# generated problems come with their factors, such as the number of the answer's subject, so we can ask directly.

# %% tags=["parameters", "hide-input"]
# Parameters
runs = None  # a folder of run records; None is the book's own

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from blmlib.blm.analysis.conditions import ACTIVE
from blmlib.blm.analysis.coverage import say_left_out
from blmlib.blm.analysis.study import BlmCell, Study
from blmlib.blm.solvers.disentanglement import all_scores
from blmlib.display import plots
from blmlib.display.pages import plain, say, show_table
from blmlib.experiments import stats
from blmlib.experiments.parameters import require_known
from blmlib.runner.notebooks import book_results

require_known(globals(), ["runs"])
plots.use_style()
study = Study(runs or book_results(), variants=bool(runs))


def at_home(cell: BlmCell) -> BlmCell:
    """The same runs on the set that they were trained on, if it was tested: a latent is best read where it works."""
    same_runs = (
        other for other in study.cells if other.records == cell.records
    )
    return next(
        (other for other in same_runs if other.test == cell.config["train"]),
        cell,
    )


cells = [at_home(cell) for cell in study.inspected]
if not cells:
    say(
        "**No run here has a record of its latent.** It is recorded for systems that have one."
    )


def contents(cell: BlmCell) -> list[dict]:
    return [record.summary["latent"][cell.test] for record in cell.records]


# %% [markdown]
# ## How many units are used?
#
# A unit's KL term is an upper bound on what it says about the context, in nats. A unit is *active* if its mean, or a
# discrete one's probabilities, vary between problems with a variance above 0.01 {cite:p}`burda2016`. Each line below is
# one run. Its continuous units are sorted, since their order means nothing.

# %% tags=["hide-input"]
if cells:
    titles = [f"{cell.task}: {cell.name}" for cell in cells[:6]]
    for axes, cell in zip(plots.panels(titles, 2), cells, strict=False):
        for record in cell.records:
            kl = pd.Series(record.summary["kl_per_unit"])
            discrete, continuous = (
                sorted(kl.filter(like=kind), reverse=True) for kind in "cz"
            )
            axes.plot(
                [0] * len(discrete),
                discrete,
                "o",
                color=plots.GREEN,
                alpha=0.6,
                markersize=4,
            )
            axes.plot(
                range(1, len(continuous) + 1),
                continuous,
                ".-",
                color=plots.ORANGE,
                alpha=0.7,
            )
        ranks = range(min(len(continuous), 9) + 1)
        axes.set_xticks(ranks, ["discrete", *ranks[1:]])
        axes.set(
            ylabel="KL (nats)",
            xlabel="unit, by rank",
            xlim=(-0.6, None),
            ylim=(0, None),
        )
    plt.show()
    if len(cells) > len(titles):
        say(
            f"*The figure has the first {len(titles)} of the {len(cells)} tasks, and the table has them all.*"
        )

    active = {
        (cell.task, cell.name): pd.DataFrame(
            each["variance"] for each in contents(cell)
        )
        > ACTIVE
        for cell in cells
    }
    counts = pd.DataFrame(
        {
            "runs": len(units),
            "with an active discrete part": units.filter(like="c")
            .any(axis=1)
            .sum(),
            "fewest active continuous units": units.filter(like="z")
            .sum(axis=1)
            .min(),
        }
        for units in active.values()
    )
    show_table(counts.set_index(pd.MultiIndex.from_tuples(active)))
    say(f"""The discrete part is active in {counts["with an active discrete part"].sum()} of these
    {counts["runs"].sum()} runs. In any other run its probabilities hardly depend on the problem, or there is none.
    A part that is not active stands for nothing, whatever the scores below give it. An active one may still say too
    little to count as live in [the masking report](masking.ipynb).""")
    if idle := sum((~units.any(axis=1)).sum() for units in active.values()):
        say(f"""In {idle} of them no unit at all is active: the system gives nearly one prediction for every context.
        That is enough where [the candidates give the answer away](auditing.ipynb).""")

# %% [markdown]
# ## Does a unit stand for a factor?
#
# Here is each unit's mutual information with each factor of the answer, and with the problem's lexical group. Chance
# is 0, and 1 is the most that is possible. Units are not aligned across runs, so each panel shows its first run.

# %% tags=["hide-input"]
informed = [
    cell
    for cell in cells
    if contents(cell)[0].get("information")
    and max(contents(cell)[0]["variance"].values()) > ACTIVE
]
informed.sort(
    key=lambda cell: (
        len(contents(cell)[0]["information"]),
        cell.f1_by_run.mean(),
    ),
    reverse=True,
)
if informed := informed[:4]:
    for axes, cell in zip(
        plots.panels([cell.task for cell in informed], 2.3),
        informed,
        strict=True,
    ):
        plots.heatmap(axes, pd.DataFrame(contents(cell)[0]["information"]).T)
        axes.set_xlabel("unit (c discrete, z continuous)")
    plt.show()
else:
    say(
        "*No run here has an active unit and enough test problems with factors or lexical groups.*"
    )

# %% [markdown]
# A factor can be in the latent without having a unit of its own. So here are the problems themselves, in the plane of
# the two most used continuous units, and coloured by each factor in turn.

# %% tags=["hide-input"]
for cell in informed[:1]:
    record = cell.records[0]
    kl = pd.Series(record.summary["kl_per_unit"]).filter(like="z")
    plane = [f"unit_{unit}" for unit in kl.nlargest(2).index]
    points = record.predictions.dropna(subset=plane)
    factors = (
        points.filter(like="factor_")
        .nunique()
        .loc[lambda levels: levels.between(2, 6)]
        .index[:6]
    )
    if len(plane) == 2 and len(factors):
        titles = [name.removeprefix("factor_") for name in factors]
        for axes, factor in zip(
            plots.panels(titles, 2.6, columns=3), factors, strict=True
        ):
            for level, some in points.groupby(factor):
                axes.plot(
                    *some[plane].to_numpy(float).T,
                    ".",
                    markersize=4,
                    label=plots.as_text(level),
                )
            axes.set(
                xlabel=plane[0].replace("_", " "),
                ylabel=plane[1].replace("_", " "),
            )
            axes.legend(
                fontsize="x-small",
                loc="upper center",
                bbox_to_anchor=(0.5, -0.35),
                ncols=2,
                columnspacing=0.5,
                handletextpad=0,
            )
        plt.show()
        say(f"""These are {len(points)} test problems of {plain(points["test"].iloc[0])}, in the first run of
        {plain(cell.name)} trained on {plain(cell.config["train"])}.""")

# %% [markdown]
# ## Walking along a unit
#
# We set one unit to values from -3 to 3, leave the others as the context set them, and decode. The decoder gives a
# vector and no words, so we look up the nearest sentence among all the test set's candidates. The decoder was trained
# to rank candidates, not to rebuild them: read the nearest sentence for its grammar, and ignore its topic.

# %% tags=["hide-input"]
walks = [
    (cell, cell.records[0].table("traversals")) for cell in [*informed, *cells]
]
cell, walk = next(
    ((cell, walk) for cell, walk in walks if walk is not None), (None, None)
)
if cell:
    kl = pd.Series(cell.records[0].summary["kl_per_unit"])
    units = [
        unit for unit in kl.sort_values(ascending=False).index if unit[0] == "z"
    ][:2] or [kl.idxmax()]
    say(f"""These are the most used units in the first run of {plain(cell.name)} trained on
    {plain(cell.config["train"])}, for one problem of {plain(next(iter(cell.records[0].summary["metrics"])))}. *Choice*
    is the label of the problem's own candidate that then wins.""")
    first = walk[
        (walk["item"] == walk["item"].iloc[0]) & walk["unit"].isin(units)
    ]
    # A record quotes only blmlib's own sentences. Any other is named by its place.
    places = (
        "candidate "
        + (first["nearest_index"] + 1).astype(str)
        + " of problem "
        + first["nearest_item"]
    )
    first = first.assign(
        nearest=first["nearest"].fillna(places), choice=first["label"]
    )
    show_table(
        first.set_index(["unit", "value"])[["nearest", "choice"]], digits=0
    )

    factors = [
        name
        for name in contents(cell)[0].get("information", {})
        if f"factor_{name}" in walk
    ]
    if factors:
        for axes, unit in zip(
            plots.panels([f"unit {unit}" for unit in units], 2.9),
            units,
            strict=True,
        ):
            steps = walk[walk["unit"] == unit]
            levels = pd.get_dummies(
                steps[[f"factor_{name}" for name in factors]],
                prefix=factors,
                prefix_sep=" ",
            )
            plots.heatmap(
                axes, levels.groupby(steps["value"].astype(int)).mean().T
            )
            axes.label_outer()
        plt.show()
        say(f"""The heatmaps repeat the walk for {walk["item"].nunique()} problems, and give the share of nearest
        sentences that have each property. A unit that stood for one factor would change that factor's rows alone.""")

# %% [markdown]
# ## Three scores of disentanglement
#
# **MIG** {cite:p}`chen2018` asks by how much the best unit for a factor beats the second best, in mutual information.
# **SAP** {cite:p}`kumar2018` asks the same of a threshold on one unit. **DCI** {cite:p}`eastwood2018` fits a forest for
# each factor: *disentanglement* is high if each unit serves one factor, *completeness* if each factor needs one unit,
# and *informativeness* is the forests' accuracy. First we try them on codes whose answer we know.

# %%
random = np.random.default_rng(0)
truth = random.integers(2, size=(1000, 2))  # two binary factors
first, second = truth.T
known_codes = {
    "perfect": np.c_[first, second],
    "duplicated": np.c_[first, first, second, second],
    "mixed": np.c_[first + second, first - second],
    "noise": random.normal(size=(1000, 2)),
}
known = {name: all_scores(code, truth) for name, code in known_codes.items()}
show_table(pd.DataFrame(known).T)

# %% [markdown]
# A mixed code holds everything and separates nothing, and the scores tell it from a perfect one. With binary factors,
# SAP is about one half at best, and guessing has an informativeness of one half.
#
# Now the trained latents. A point is the mean over runs, with its 95% interval. The grey mark is the same score after
# the factors are shuffled among the problems.

# %% tags=["hide-input"]
rivals = [study.twin(cell, "7") for cell in cells if cell.system != "7"]
scored = [
    cell
    for cell in [*cells, *filter(None, rivals)]
    if cell.parts and "scores" in contents(cell)[0]
]
scored.sort(key=lambda cell: cell.task)
names = {
    "mig": "MIG",
    "sap": "SAP",
    "disentanglement": "D",
    "completeness": "C",
    "informativeness": "I",
}
if scored:
    _, row = plt.subplots(
        1, len(names), figsize=(7, 1 + 0.42 * len(scored)), sharey=True
    )
    for axes, (score, title) in zip(row, names.items(), strict=True):
        for place, cell in enumerate(scored):
            if values := [
                each["scores"][score]
                for each in contents(cell)
                if score in each.get("scores", {})
            ]:
                mean, colour = (
                    stats.mean_over_runs(values),
                    plots.colour_of(cell.system),
                )
                axes.hlines(
                    place, *np.clip(mean.interval(), 0, 1), color=colour
                )
                axes.plot(
                    mean.value,
                    place,
                    "o",
                    color=colour,
                    markersize=4,
                    clip_on=False,
                )
                chance = np.mean(
                    [
                        each["shuffled"][score]
                        for each in contents(cell)
                        if "shuffled" in each
                    ]
                )
                axes.plot(
                    chance,
                    place,
                    "|",
                    color=plots.DARK,
                    markersize=10,
                    clip_on=False,
                )
        axes.set(xlim=(0, 1), xticks=[0, 1], xlabel=title)
    labels = [plots.wrapped(f"{cell.task}: {cell.name}", 42) for cell in scored]
    row[0].set_yticks(range(len(scored)), labels, fontsize="small")
    row[0].set_ylim(len(scored) - 0.5, -0.5)
    plt.show()
    gaps = [
        np.mean([each["scores"].get("mig", np.nan) for each in contents(cell)])
        for cell in scored
    ]
    say(f"""MIG lies between {np.nanmin(gaps):.2f} and {np.nanmax(gaps):.2f}, where a perfect code has
    {known["perfect"]["mig"]:.2f}. D needs two factors, so a task with one has none.""")
else:
    say("*No test set here has enough problems with factors that vary.*")

# %% tags=["remove-input"]
say_left_out(
    study,
    [*cells, *scored],
    "It takes one system with a latent for each task, on the set that it was trained on where that was tested.",
)
