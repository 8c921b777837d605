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
# # Does grammar depend on position?
#
# BLiMP {cite:p}`warstadt2020` has minimal pairs for 67 paradigms of English grammar. {cite:t}`sinha2022` report that a
# [phase shift](phase_shift.ipynb) lowers language models' scores on it, and that causal models suffer more than masked
# ones. We have only those findings, and not the paper's exact scores. This report reads any folder of `phase_shift`
# records:
#
# ```sh
# blmlib run phase_results -p runs runs/my_sweep
# ```

# %% tags=["parameters", "hide-input"]
# Parameters
runs = None  # a folder of run records; None is the book's own

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import pandas as pd

from blmlib.acceptability.results import (
    change_in_words,
    for_showing,
    named_runs,
    plot_by_shift,
)
from blmlib.acceptability.shift_experiment import by_shift
from blmlib.display import plots
from blmlib.display.pages import plain, say, show_table
from blmlib.experiments.parameters import require_known
from blmlib.models.token_check import warnings_of
from blmlib.runner.notebooks import book_results
from blmlib.runner.sweep import unfinished_note

require_known(globals(), ["runs"])
plots.use_style()
records = named_runs(runs or book_results() / "phase_shift")
models = {name: record.predictions for name, record in records.items()}
found = {name: by_shift(rows) for name, rows in models.items()}
sizes = {
    name: {
        "test set": rows["test"].iloc[0],
        "pairs": f"{rows['item'].nunique():,}",
        "paradigms": rows["paradigm"].nunique(),
        "shifts": ", ".join(map(str, found[name].index)),
    }
    for name, rows in models.items()
}
show_table(pd.DataFrame(sizes).T)
for name, record in records.items():
    for warning in warnings_of(record.summary):
        say(f"**A warning on {plain(name)}.** {plain(warning)}")
if runs is None:
    say("""`blmlib sweep book/studies/phase_shift.yml` redoes these runs. They test ten pairs of each paradigm, drawn
    from its first 150, where BLiMP has 1,000.""")
    if note := unfinished_note("phase_shift"):
        say(note)

# %% [markdown]
# ## Accuracy against the shift
#
# Intervals are at 95%, over pairs; the paradigms are taken as given. Fewer than ten pairs get no interval and no
# test. The dashed line picks the shorter sentence. Where the first token is *pinned*, only the sentence moves, and
# a gap opens behind the token that begins the text.
#
# Published for the whole benchmark, unshifted, with the code of {cite:t}`salazar2020`: 0.826 for GPT-2 medium, 0.865
# for RoBERTa-large, and 0.886 for people. Both models are about three times the size of the book's.

# %% tags=["hide-input"]
for axes, table in zip(
    plots.panels(list(found), 2.4), found.values(), strict=True
):
    plot_by_shift(axes, table)
plt.show()
for name, table in found.items():
    say(f"**{plain(name)}** {change_in_words(table)}")

# %% [markdown]
# ## What the choice hides
#
# Both sentences of a pair are shifted, so a model can find both absurd and still prefer the right one. Its loss on the
# grammatical sentences shows the damage directly. Compare a model with itself only: a masked model's loss is usually
# the lower, since it sees both sides of a word.

# %% tags=["hide-input"]
_, axes = plt.subplots(figsize=(7, 2.8))
for name, table in found.items():
    axes.plot(table["nats"], "o-", markersize=3, label=plots.as_text(name))
axes.set(xlabel="shift k", ylabel="loss (nats a token)", ylim=0)
plt.figlegend(loc="outside lower center", ncols=2)
plt.show()

# %% [markdown]
# The scores above are sums over tokens, which favour the shorter sentence. Perplexity divides by the length. Here is
# the accuracy both ways.

# %% tags=["hide-input"]
ways = {"solved": "sum", "solved_by_mean": "mean"}
table = {
    (name, way): rows.groupby("shift")[column].mean()
    for name, rows in models.items()
    for column, way in ways.items()
}
table = pd.DataFrame(table).sort_index().T
show_table(table.rename_axis(columns="k ="), digits=3)

# %% [markdown]
# ## By phenomenon
#
# The count of pairs follows each name. BLiMP's files keep *s-selection* apart, where its paper has 12 phenomena.
# Few pairs give a rough figure, so the right panel has the change at the largest shift, with its interval if there are
# ten pairs or more. A run with no shift has no such panel.

# %% tags=["hide-input"]
for name, rows in models.items():
    parts = {
        f"{phenomenon.replace('_', ' ')} ({part['item'].nunique()})": by_shift(
            part
        )
        for phenomenon, part in rows.groupby("phenomenon")
    }
    largest = rows["shift"].max()
    titles = (
        ["accuracy", f"change at k = {largest}"] if largest else ["accuracy"]
    )
    panels = plots.panels(titles, 1.1 + 0.22 * len(parts))
    plots.heatmap(
        panels[0],
        pd.DataFrame({key: part["accuracy"] for key, part in parts.items()}).T,
    )
    panels[0].set_xlabel("shift k")
    if largest:
        changes = pd.DataFrame(
            for_showing(part).iloc[-1] for part in parts.values()
        )
        changes = changes[["change", "change_low", "change_high"]]
        plots.differences(
            panels[1],
            changes.set_axis(["value", "low", "high"], axis=1),
            "change in accuracy",
        )
        panels[1].set_yticklabels([])
    plt.suptitle(plots.as_text(name), fontsize="medium")
    plt.show()
