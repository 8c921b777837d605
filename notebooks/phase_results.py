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

from blmlib.acceptability.results import plot_by_shift, read_shifts
from blmlib.acceptability.shift_experiment import by_shift
from blmlib.display import plots
from blmlib.display.pages import plain, say, show_table
from blmlib.experiments.parameters import require_known
from blmlib.runner.notebooks import book_results
from blmlib.runner.sweep import unfinished_note

require_known(globals(), ["runs"])
plots.use_style()
models = read_shifts(runs or book_results() / "phase_shift")
found = {name: by_shift(rows) for name, rows in models.items()}
if runs is None:
    say("""`blmlib sweep book/studies/phase_shift.yml` redoes these runs. They test ten pairs of each paradigm, drawn
    from its first 150, where BLiMP has 1,000.""")
    if note := unfinished_note("phase_shift"):
        say(note)

# %% [markdown]
# ## Accuracy against the shift
#
# Intervals are at 95%, over pairs; the paradigms are taken as given. The dashed line picks the shorter sentence. Where
# the first token is *pinned*, only the sentence moves, and a gap opens behind the token that begins the text.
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
    first, last = table.iloc[0], table.iloc[-1]
    verdict = (
        "falls"
        if last["change_high"] < 0
        else "rises"
        if last["change_low"] > 0
        else "does not clearly change"
    )
    say(f"""**{plain(name)}** {verdict}: {first["accuracy"]:.3f} at k = 0 and {last["accuracy"]:.3f} at
    k = {table.index[-1]}, a change of {last["change"]:+.3f} ({last["change_low"]:+.3f} to {last["change_high"]:+.3f}).
    The outcome changes for {last["flipped"]:.0%} of the {last["problems"]:,.0f} pairs.""")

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
show_table(pd.DataFrame(table).T.rename_axis(columns="k ="), digits=3)

# %% [markdown]
# ## By phenomenon
#
# The count of pairs follows each name. BLiMP's files keep *s-selection* apart, where its paper has 12 phenomena.
# Few pairs give a rough figure, so the right panel has the change at the largest
# shift with its interval.

# %% tags=["hide-input"]
for name, rows in models.items():
    parts = {
        f"{phenomenon.replace('_', ' ')} ({part['item'].nunique()})": by_shift(
            part
        )
        for phenomenon, part in rows.groupby("phenomenon")
    }
    left, right = plots.panels(
        ["accuracy", f"change at k = {rows['shift'].max()}"],
        1.1 + 0.22 * len(parts),
    )
    plots.heatmap(
        left,
        pd.DataFrame({key: part["accuracy"] for key, part in parts.items()}).T,
    )
    left.set_xlabel("shift k")
    changes = pd.DataFrame(
        {key: part.iloc[-1] for key, part in parts.items()}
    ).T
    plots.differences(
        right,
        changes[["change", "change_low", "change_high"]].set_axis(
            ["value", "low", "high"], axis=1
        ),
        "change in accuracy",
    )
    right.set_yticklabels([])
    plt.suptitle(plots.as_text(name), fontsize="medium")
    plt.show()
