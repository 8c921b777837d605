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
# # Do proofs carry over to other lengths?
#
# {cite:t}`gontier2020` train on chains of 2, 4 and 6 facts. Lengths 3 and 5 then test *interpolation*, and 7 to 10
# *extrapolation*. They find that answers interpolate but do not extrapolate, and that proofs go wrong at unseen lengths
# of both kinds. This report asks the same of a folder of [`proofs_train`](proofs_train.ipynb) records:
#
# ```sh
# blmlib run proofs -p runs runs/my_sweep
# ```

# %% tags=["parameters", "hide-input"]
# Parameters
runs = None  # a folder of run records; None is the book's own

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import pandas as pd

from blmlib.clutrr.proving.proof_checker import FAULTS
from blmlib.clutrr.results import Results, plot_by_length, shares_in_print
from blmlib.clutrr.scores import gain_over
from blmlib.display import plots
from blmlib.display.pages import plain, say, show_table
from blmlib.experiments.parameters import require_known
from blmlib.runner.notebooks import book_results
from blmlib.runner.sweep import unfinished_note

require_known(globals(), ["runs"])
plots.use_style()
results = Results(runs or book_results() / "proofs", "proofs_train")
trained_on = dict(
    zip(results.runs["train"], results.runs["lengths"], strict=True)
)
KINDS = ["trained length", "interpolation", "extrapolation"]


def kind_of(train: str, length: int) -> str:
    lengths = trained_on[train]
    return KINDS[
        0
        if length in lengths
        else 1
        if min(lengths) < length < max(lengths)
        else 2
    ]


everything = results.rows.reindex(
    columns=results.rows.columns.union(["valid", "proved", "fault", "steps"])
)
everything["kind"] = list(
    map(kind_of, everything["train"], everything["length"])
)
tasks = list(everything.groupby(["train", "source", "task"], sort=False))

# Answer accuracy published by Gontier et al. (2020), in per cent. Whole numbers are read from a plot.
PUBLISHED = pd.DataFrame(
    {
        "sp": [20.6, 15.8, 9.1, 2.5],
        "spr": [96, 97, 54.3, 7.2],
        "lp": [85.6, 87.7, 25.3, 8.5],
        "lpr": [86.5, 88.4, 39.0, 4.8],
        "np": [96, 95, 75.2, 20.4],
    },
    index=[3, 5, 8, 10],
)


def say_which(key: tuple[str, str, int]) -> None:
    if len(tasks) > 1:
        say("**{} → {}**, task {}.".format(*map(plain, key)))


def show_by_length(column: str, label: str) -> None:
    for (train, source, task), rows in tasks:
        systems = dict(
            list(rows.dropna(subset=column).groupby("system", sort=False))
        )
        if not systems:
            say("*No run here writes proofs.*")
            continue
        panels = plots.panels(
            list(systems),
            2.0 + 0.8 * (len(systems) <= 3),
            columns=2 if len(systems) == 4 else 3,
        )
        for axes, (system, own) in zip(panels, systems.items(), strict=True):
            for length in trained_on[train]:
                axes.axvspan(
                    length - 0.4, length + 0.4, color="#EEEEEE", linewidth=0
                )
            plot_by_length(axes, own, column, controls=column == "solved")
            if (
                column == "solved"
                and system in PUBLISHED
                and trained_on[train] == [2, 4, 6]
            ):
                axes.plot(
                    PUBLISHED[system] / 100,
                    "x",
                    color="black",
                    markersize=4,
                    label="published",
                )
            if column == "proved":
                valid = own["valid"].astype(float).groupby(own["length"]).mean()
                axes.plot(
                    valid,
                    "--",
                    color=plots.DARK,
                    linewidth=1,
                    label="valid, complete or not",
                )
        panels[0].set_ylabel(label)
        legend = {
            name: line
            for axes in panels
            for line, name in zip(
                *axes.get_legend_handles_labels(), strict=True
            )
        }
        plt.figlegend(
            legend.values(), legend, loc="outside lower center", ncols=3
        )
        plt.suptitle(
            plots.as_text(f"{train} → {source}, task {task}"), fontsize="medium"
        )
        plt.show()


# %% [markdown]
# ## What was run
#
# The paper's model has five layers of width 192, and learns from 300,000 examples in batches of 512. Its puzzles come
# from the original generator, and it samples its proofs where we take the likeliest token. So its figures show a shape,
# and are no target. With an equal number of tokens, a wordier format gets fewer examples. [The
# manual](../book/clutrr.md#parameters) lists the other differences.

# %% tags=["hide-input"]
summary = results.runs.assign(
    examples=[
        each.summary["model"]["examples"] for each in results.runs["record"]
    ]
)
sizes = {
    name: (name, "max")
    for name in ("layers", "width", "tokens", "examples", "batch_size")
}
for train, own in summary.groupby("train"):
    say(f"Trained on {plain(train)}:")
    show_table(
        own.groupby("system", sort=False)
        .agg(seeds=("seed", "nunique"), **sizes)
        .rename_axis(None)
    )
if runs is None:
    say("""`blmlib sweep book/studies/proofs.yml` redoes these runs. With one seed, an interval covers other patterns
    but not other training runs. `proofs_as_published.not-run.yml` has the paper's size.""")
    if note := unfinished_note("proofs_train"):
        say(note)

# %% [markdown]
# ## The answers
#
# `sp` and `lp` are the short and long proofs, a final `r` reverses them, and `np` has no proof. The shaded lengths were
# trained on, though above 2 with other patterns. *Ends* guesses from the chain's first and last word.

# %% tags=["hide-input"]
show_by_length("solved", "right answer")

# %% [markdown]
# The table gives each format's accuracy less that of *ends* on the same puzzles, with a 95% interval. A model that does
# not beat the shortcut even at the trained lengths has not learnt the task, and its fall at other lengths says little.

# %% tags=["hide-input"]
for key, rows in tasks:
    say_which(key)
    by_kind = rows.groupby(["system", "kind"], sort=False)[list(rows.columns)]
    gains = by_kind.apply(gain_over, "ends")
    texts = gains.apply(
        lambda gain: (
            "{value:+z.2f} ({low:+z.2f} to {high:+z.2f})"
            if pd.notna(gain["low"])
            else "{value:+z.2f} (too few patterns to test)"
        ).format(**gain),
        axis=1,
    ).unstack(sort=False)
    texts = texts[[kind for kind in KINDS if kind in texts]]
    show_table(texts.rename_axis(index=None, columns=None))
if runs is None:
    assert len(tasks) == 1 and gains["low"].notna().all()
    assert list(gains.index[gains["low"] > 0]) == [("sp", "trained length")]
    say("""Only short forward proofs clearly beat the shortcut, and only at the lengths seen in training. With one seed
    a format, that holds for these runs, and might not for others.""")

# %% [markdown]
# ## The proofs
#
# A proof counts here only if every step is valid and it derives the relation that was asked for. The dashed line also
# counts valid proofs that stop short.

# %% tags=["hide-input"]
show_by_length("proved", "complete proof")

# %% [markdown]
# ## Interpolation against extrapolation
#
# Brackets hold a 95% interval. With fewer than ten patterns they hold the counts, from the worst seed to the best.

# %% tags=["hide-input"]
MEASURES = {
    "solved": "right answer",
    "proved": "complete proof",
    "solved_after_gold": "answer after the gold proof",
}
for key, rows in tasks:
    say_which(key)
    found = {
        title: shares_in_print(some, ["system", "kind"], column).unstack(
            sort=False
        )
        for column, title in MEASURES.items()
        if len(some := rows.dropna(subset=column))
    }
    table = pd.concat(found).rename_axis(index=[None, None], columns=None)
    show_table(table[[kind for kind in KINDS if kind in table]])
    if len(
        right := rows.dropna(subset="proved").query(
            "solved and kind != 'trained length'"
        )
    ):
        say(f"""At unseen lengths, the models that write proofs give {len(right):,} right answers.
        {right["proved"].astype(float).mean():.0%} of those come with a complete proof.""")

# %% [markdown]
# The answer is the last step of a gold proof, or the first of a reversed one. So after the gold proof, a miss is a
# failure to copy. The exception is `np`, whose gold proof is empty.
#
# ## How do proofs fail?
#
# A chain of $k$ facts needs at least $k - 1$ steps. A model that has only ever written one, three or five may keep to
# those counts. On the right is the first fault of each proof.

# %% tags=["hide-input"]
for key, rows in tasks:
    say_which(key)
    for system, own in rows.dropna(subset="fault").groupby(
        "system", sort=False
    ):
        left, right = plots.panels(
            [f"{system}: steps written", f"{system}: first fault"], 2.3
        )
        steps = own["steps"].astype(float).groupby(own["length"])
        left.fill_between(
            steps.median().index,
            steps.quantile(0.1),
            steps.quantile(0.9),
            color=plots.GREY,
            alpha=0.3,
        )
        left.plot(
            steps.median(),
            "o-",
            color=plots.colour_of(system),
            markersize=3,
            label="median, and 10 to 90%",
        )
        left.plot(
            steps.median().index,
            steps.median().index - 1,
            ":",
            color="black",
            label="fewest possible",
        )
        left.set(xlabel="chain length k", ylabel="steps", ylim=0)
        left.set_ylim(top=left.get_ylim()[1] * 1.35)  # room for the legend
        left.legend(fontsize="x-small", loc="upper left")
        faults = pd.crosstab(
            own["length"], own["fault"], normalize="index"
        ).reindex(columns=FAULTS)
        colours = [plots.DARK, plots.ORANGE, plots.PURPLE, plots.RED, plots.SKY]
        faults.plot.bar(ax=right, stacked=True, color=colours, rot=0, width=0.8)
        right.set(
            xlabel="chain length k", ylabel="share of proofs", ylim=(0, 1)
        )
        right.legend(
            loc="center left",
            bbox_to_anchor=(1, 0.5),
            fontsize="x-small",
            reverse=True,
        )
        plt.show()

# %% tags=["remove-input"]
for run in results.runs.query("proof != 'np'").head(1).itertuples():
    if (quoted := run.record.table("proofs")) is None:
        continue  # only generated puzzles are quoted
    quoted = quoted.merge(run.record.predictions, on=["test", "item"])
    for example in quoted[quoted["fault"] != ""].head(1).itertuples():
        say(
            f"Here is {plain(run.system)} on a chain of {example.length}. Its first fault: {example.fault}."
        )
        say(f"> {plain(example.prompt)} **{plain(example.text)}**")
