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
# # Back to the matrices
#
# The first part of this book trained solvers to continue a pattern of sentences. This part has shown that a model can
# give right answers for reasons that survive the loss of word order. So do the solvers fail where a person would?
#
# The parameter `disturb` of [`train`](train.ipynb) tests a trained solver again on disturbed problems, and this report
# reads such records:
#
# ```sh
# blmlib run train -p train agrf/I -p disturb words,rows,shift-100
# blmlib run bridge -p runs runs
# ```

# %% tags=["parameters", "hide-input"]
# Parameters
runs = None  # a folder of run records; None is the book's own

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import pandas as pd

from blmlib import read_problems
from blmlib.blm.analysis.conditions import COLLAPSED, live_runs
from blmlib.blm.analysis.study import Study
from blmlib.blm.solvers.disturbances import OTHER_PROBLEM, Disturbance
from blmlib.display import plots
from blmlib.display.pages import plain, say, show_table
from blmlib.experiments import stats
from blmlib.experiments.parameters import require_known
from blmlib.runner.notebooks import book_results
from blmlib.runner.sweep import recorded_studies

require_known(globals(), ["runs"])
plots.use_style()
cells = Study(runs or book_results() / "bridge", disturbed=True).cells
if runs is None:
    planned, recorded = recorded_studies("train").loc["bridge.yml"]
    lacking = f"**{planned - recorded} of its {planned} runs are not recorded, and count in no figure.**"
    say(
        f"`blmlib sweep book/studies/bridge.yml` redoes these runs. {lacking * int(recorded < planned)}"
    )

# %% [markdown]
# ## The disturbances
#
# We tested no people, so the last column is what we would expect of a reader, and not a measurement.
#
# | name | what changes | a reader |
# |---|---|---|
# | `words` | every sentence is [permuted](permutation.ipynb) | is lost: which noun is the subject? |
# | `context-words` | only the context's sentences are | loses the pattern, but can still judge the candidates |
# | `spacing` | the words are only respaced; the control for those two | does not care |
# | `rows` | no context sentence keeps its row | must first put them back in order |
# | `shift-100` | the encoder [numbers positions](phase_shift.ipynb) from 100 | sees no change at all |
# | `pinned-shift-100` | the same, but the first token stays | sees no change at all |

# %%
[problem] = read_problems("agreement/I:1")
first_rows = {
    each.name: each.problems([problem], seed=0)[0].context[0]
    for each in Disturbance.parse("words,rows")
}
show_table(pd.Series(first_rows).to_frame("the first row"))

# %% [markdown]
# ## Who fails where?
#
# Bars have 95% intervals over runs and problems. The cross is the no-context control under the same disturbance, and
# the line is chance. A solver that falls to its control has lost the pattern; one that falls to chance has lost the
# sentences too.

# %% tags=["hide-input"]
for cell in cells:
    rows = cell.disturbed.query("disturbance != @OTHER_PROBLEM")
    scores, controls, changes = (
        {"intact": cell.share()},
        [cell.predictions["no_context"].mean()],
        {},
    )
    for name, part in rows.groupby("disturbance", sort=False):
        groups = part["run"], part["cluster"], part["item"].nunique()
        scores[name] = stats.share_over_runs(part["solved"], *groups)
        controls.append(part["no_context"].mean())
        changes[name] = stats.paired_difference(
            part["solved"] - part["intact"], *groups
        )
    [axes] = plots.panels(
        [f"{cell.name} on {cell.task}"], 1.1 + 0.27 * len(scores)
    )
    plots.score_bars(
        axes, pd.DataFrame(scores).T, colour=plots.colour_of(cell.system)
    )
    axes.plot(controls, range(len(controls)), "x", color="black")
    axes.axvline(
        cell.predictions["chance"].mean(), color=plots.DARK, linewidth=0.8
    )
    plt.show()
    hurt, rest = [], []
    for name, change in changes.items():
        kind = hurt if change.interval()[1] < 0 else rest
        kind.append(f"`{name}` ({change.value:+z.2f})")
    say(f"""Runs of {plain(cell.name)}: {len(cell.records)}. Clearly worse than intact, on the same problems:
    {", ".join(hurt) or "none"}. Not clearly worse: {", ".join(rest) or "none"}.""")

# %% [markdown]
# A loss under `words` is the failure that we hope for. A loss under a shift is one that no reader would share. Read
# both with care: any disturbance moves the vectors away from those that the solver trained on, and that alone can hurt.
# Where `spacing` loses too, hold the shuffles against that control, and not against the intact problems.
#
# ## Which part of the latent moves?
#
# For the discrete part we count how often the category changes, and for the continuous part we take the distance that
# its mean travels, in deviations of the prior. The yardstick is the move to *another problem's* latent. The titles
# give each part's KL term. A part with almost none has collapsed: it holds nothing, and its moves are noise. So has a
# discrete part that is the same for every problem. The latent reads the context alone, so `words` and `context-words`
# move it alike.

# %% tags=["hide-input"]
PARTS = {
    "moved_c": ("discrete: share changed", plots.GREEN),
    "moved_z": ("continuous: distance", plots.ORANGE),
}
for cell in cells:
    rows = cell.disturbed
    if not (
        parts := {
            column: part for column, part in PARTS.items() if column in rows
        }
    ):
        continue
    kl = pd.DataFrame(record.summary["kl_per_unit"] for record in cell.records)
    nats = {
        column: kl.filter(like=column[-1]).sum(axis=1).median()
        for column in parts
    }
    collapsed = {column for column in parts if nats[column] < COLLAPSED}
    if live_runs(cell)[1]:
        collapsed.add("moved_c")
    titles = [
        f"{parts[column][0]} ({each:.2f} nats{', collapsed' * (column in collapsed)})"
        for column, each in nats.items()
    ]
    panels = plots.panels(titles, 1.4 + 0.25 * rows["disturbance"].nunique())
    findings = []
    for axes, (column, (title, colour)) in zip(
        panels, parts.items(), strict=True
    ):
        means = {
            name: stats.mean_over_runs_and_items(
                part[column], part["run"], part["cluster"]
            )
            for name, part in rows.groupby("disturbance", sort=False)
        }
        colours = [
            plots.GREY if name == OTHER_PROBLEM else colour for name in means
        ]
        axes.barh(
            list(means),
            [mean.value for mean in means.values()],
            color=colours,
            height=0.65,
        )
        axes.hlines(
            list(means),
            *zip(*(mean.interval() for mean in means.values()), strict=True),
            color="black",
        )
        axes.set_xlim(0, 1 if column == "moved_c" else None)
        axes.invert_yaxis()
        axes.label_outer()
        kind = title.split(":")[0]
        if column in collapsed:
            findings.append(
                f"The {kind} part has collapsed, and its moves are noise."
            )
            continue
        yardstick = means.pop(OTHER_PROBLEM).value
        most = max(means, key=lambda name: means[name].value)
        floor = means[most].interval()[0]
        near = [name for name in means if means[name].interval()[1] >= floor]
        rivals = ", ".join(f"`{name}`" for name in near if name != most)
        findings.append(f"""The {kind} part's largest move is {means[most].value:.2f}, under `{most}`, where another
        problem moves it by {yardstick:.2f}. {f"That interval overlaps with: {rivals}." * bool(rivals)}""")
    plt.suptitle(
        plots.wrapped(f"{cell.name} on {cell.task}", 84), fontsize="medium"
    )
    plt.show()
    say(" ".join(findings))
    first = rows[rows["run"] == rows["run"].iloc[0]]
    units = first.groupby("disturbance", sort=False)[
        list(first.filter(regex=r"moved_z\d").columns[:10])
    ].mean()
    if units.shape[1] > 1:
        say(
            "Units do not correspond between runs, so here is how far each moves in the first run alone:"
        )
        show_table(
            units.rename(
                columns=lambda name: name.removeprefix("moved_")
            ).rename_axis(None)
        )
