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
# # Does noise get in the way?
#
# A story may say more than the question needs. {cite:t}`sinha2019` trained on clean stories and tested with
# [three kinds of noise](kinship.ipynb). The text models hardly minded, while the graph model fell from 1.00 to as low
# as 0.24. This report makes that table from a folder of [`clutrr_train`](clutrr_train.ipynb) records:
#
# ```sh
# blmlib run clutrr_noise -p runs runs/my_sweep
# ```

# %% tags=["parameters", "hide-input"]
# Parameters
runs = None  # a folder of run records; None is the book's own

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import pandas as pd

from blmlib.clutrr.kinship.puzzles import TASKS
from blmlib.clutrr.results import (
    Results,
    plot_by_system,
    shares_in_print,
)
from blmlib.display import plots
from blmlib.display.pages import plain, say, show_table
from blmlib.experiments.parameters import require_known
from blmlib.runner.notebooks import book_results
from blmlib.runner.sweep import unfinished_note

require_known(globals(), ["runs"])
plots.use_style()
results = Results(runs or book_results() / "clutrr_noise")
# Tasks are compared at one length, so a length that has a single task is left out.
groups = results.rows.groupby(["train", "source", "length"], sort=False)
compared = [(key, rows) for key, rows in groups if rows["task"].nunique() > 1]

# Published by Sinha et al. (2019), trained on clean stories.
PUBLISHED = pd.DataFrame(
    {
        "bilstm-mean": [0.53, 0.64, 0.76, 0.45],
        "bilstm-attention": [0.58, 0.76, 0.70, 0.49],
        "rn": [0.49, 0.58, 0.59, 0.50],
        "mac": [0.63, 0.71, 0.69, 0.59],
        "bert": [0.37, 0.28, 0.24, 0.24],
        "bert-lstm": [0.67, 0.66, 0.55, 0.50],
        "gat": [1.00, 0.24, 0.51, 0.80],
    },
    index=list(TASKS.values())[:4],
)

# %% [markdown]
# ## A gap in the released graphs
#
# The released files list the noise edges, but not their types. A text model reads the story, and does not need them.
# A graph model must be given *something*. The paper's code silently gives every such edge the type of one and the same
# relation, so the model is told things that are false, such as that a woman is somebody's son.
#
# We try it three ways. By default an untyped edge gets a type of its own, which means nothing to a GAT trained on
# clean graphs; the composer cannot see such an edge at all, so its released scores say nothing about noise.
# `untyped=son` does as the paper's code does. And blmlib's generated puzzles, `kinship`, have the true type on every
# edge.
#
# Compare clean with noisy puzzles of one source only. The two sources differ in more than their types: the titles
# below show how many of their chains were seen in training.
#
# ## The scores
#
# An interval covers other seeds and other patterns. With fewer than ten patterns there is none: the line is then the
# range over seeds, and the score describes those few chains alone. Each kind of noise has its own puzzles, so compare a
# score with the shortcuts in its own panel first.

# %% tags=["hide-input"]
for (train, source, length), rows in compared:
    by_task = dict(list(rows.groupby("task")))
    height = 1.1 + 0.22 * (rows["system"].nunique() + 2)
    for axes, part in zip(
        plots.panels([TASKS[task] for task in by_task], height),
        by_task.values(),
        strict=True,
    ):
        items = part.drop_duplicates(["content", "item"])
        plot_by_system(axes, part)
        sizes = f"{len(items)} puzzles, {items['pattern'].nunique()} patterns"
        seen = f"{items['pattern_seen'].mean():.0%} seen"
        axes.set_title(f"{axes.get_title()}\n{sizes}, {seen}", fontsize="small")
    plt.suptitle(
        plots.as_text(f"{train} → {source}, k = {length}"), fontsize="medium"
    )
    plt.show()
if not compared:
    say("*No run here was tested on two tasks of one length.*")
for (train, source, length), rows in groups:
    if rows["task"].nunique() == 1:
        say(
            f"""*Left out, since it has only one task: {plain(train)} → {plain(source)}, k = {length}.*"""
        )

# %% [markdown]
# ## The noise table
#
# Brackets hold a 95% interval. With fewer than ten patterns they hold the counts, from the worst seed to the best.

# %% tags=["hide-input"]
for (train, source, length), rows in compared:
    found = shares_in_print(rows, ["system", "task"])
    table = found.unstack(sort=False).sort_index(axis=1).rename(columns=TASKS)
    if (train, source) == ("clutrr/clean/train", "clutrr/clean"):
        table = pd.concat(
            [
                table,
                PUBLISHED.T.map("{:.2f}".format).add_suffix(
                    ", published", axis=0
                ),
            ]
        )
    seeds = (
        rows.groupby("system")["seed"].nunique().agg(["min", "max"]).unique()
    )
    say(
        f"**{plain(train)} → {plain(source)}**, *k* = {length}; seeds a system: {' to '.join(map(str, seeds))}."
    )
    show_table(table.rename_axis(index=None, columns=None))

# %% tags=["remove-input"]
for (_, source, _), rows in compared:
    for system, own in rows[rows["system"].str.startswith("gat")].groupby(
        "system"
    ):
        scores = own.groupby("task")["solved"].mean().rename(TASKS)
        texts = shares_in_print(own, "task").rename(TASKS)
        if "clean" in scores and len(noisy := scores.drop("clean")):
            worst, best = (
                f"{texts[task]} on *{task}*"
                for task in (noisy.idxmin(), noisy.idxmax())
            )
            say(f"""On {plain(source)}, *{plain(system)}* scores {texts["clean"]} on clean puzzles. On the others
            it scores {worst if len(noisy) == 1 else f"from {worst} to {best}"}.""")
if runs is None:
    released = results.rows.query("source == 'clutrr/clean' and length == 3")
    most = released.groupby("task")["pattern"].nunique().max()
    assert most < 10
    say(f"""Each released file here has at most {most} patterns. So those scores say what happens to a few chains, and
    not how much noise costs in general. Only the generated puzzles have enough patterns for an interval.""")
    say(f"""`blmlib sweep book/studies/clutrr_noise.yml` redoes these runs, of {results.runs["epochs"].max()} epochs
    where the paper has 100. The paper also trains on each kind of noise, and GAT then scores 0.98, 0.93 and 0.96
    (published). Those runs are in `clutrr_as_published.not-run.yml`.""")
    if note := unfinished_note("clutrr_train"):
        say(note)
