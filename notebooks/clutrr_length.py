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
# # Does it hold for longer chains?
#
# A model that has learnt the rules should not care how often it must apply them. One that has learnt the training
# chains will fail as soon as they grow. This report plots accuracy against length, for a folder of
# [`clutrr_train`](clutrr_train.ipynb) records:
#
# ```sh
# blmlib run clutrr_length -p runs runs/my_sweep
# ```

# %% tags=["parameters", "hide-input"]
# Parameters
runs = None  # a folder of run records; None is the book's own

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import pandas as pd

from blmlib.clutrr.results import (
    Results,
    in_print,
    plot_by_length,
    plot_by_system,
    shares_in_print,
)
from blmlib.display import plots
from blmlib.display.pages import plain, say, show_table
from blmlib.experiments.parameters import require_known
from blmlib.experiments.stats import MIN_GROUPS
from blmlib.runner.notebooks import book_results
from blmlib.runner.sweep import unfinished_note

require_known(globals(), ["runs"])
plots.use_style()
results = Results(runs or book_results() / "clutrr_length")
tasks = list(
    results.rows.query("task == 1").groupby(["train", "source"], sort=False)
)

# Published by Sinha et al. (2019), in per cent. The models' figures are read from plots, so they are approximate.
PUBLISHED = {
    "clutrr/k23": {
        "gat": [100, 95, 75, 44, 24, 19, 12],
        "bert-lstm": [87, 70, 40, 32, 26, 26, 28],
        "mac": [68, 68, 41, 35, 31, 29, 33],
        "rn": [53, 61, 44, 40, 37, 32, 33],
        "bilstm-mean": [73, 49, 37, 33, 36, 27, 30],
        "bilstm-attention": [70, 53, 39, 36, 31, 29, 30],
        "bert": [48, 25, 21, 22, 20, 12, 13],
    },
    "clutrr/k234": {
        "gat": [100, 97, 99, 95, 75, 48, 44],
        "bert-lstm": [89, 64, 35, 39, 30, 27, 26],
        "mac": [69, 65, 42, 37, 39, 34, 29],
        "rn": [30, 57, 43, 37, 39, 37, 33],
        "bilstm-mean": [66, 47, 37, 36, 32, 39, 30],
        "bilstm-attention": [61, 49, 37, 36, 33, 38, 36],
        "bert": [48, 23, 20, 18, 20, 16, 16],
    },
}
HUMANS = pd.Series([0.848, 0.773, 0.477, 0.424, 0.406], index=range(2, 7))


def published(train: str, source: str) -> pd.DataFrame:
    figures = PUBLISHED.get(source, {}) if train == f"{source}/train" else {}
    return pd.DataFrame(figures, index=[2, 3, 4, 5, 6, 8, 10]) / 100


# %% [markdown]
# ## What was run
#
# The paper trains for 100 epochs, and averages ten runs. `rounds` cuts the composer short, or lets GAT go on for
# longer. `rules` is the symbolic solver: where it finds several answers it takes the commonest, so it marks what
# knowing the rules is worth.

# %% tags=["hide-input"]
grouped = results.runs.assign(
    weights=[
        record.summary["model"]["parameters"]
        for record in results.runs["record"]
    ],
    best=[record.summary["best_epoch"] for record in results.runs["record"]],
    epochs=[len(record.history) for record in results.runs["record"]],
    dev=[
        record.history.get("dev_score", pd.Series(dtype=float)).max()
        for record in results.runs["record"]
    ],
).groupby(["train", "system"], sort=False)
columns = {
    "seeds": ("seed", "nunique"),
    "training puzzles": ("puzzles", "max"),
    "weights": ("weights", "max"),
    "epochs": ("epochs", "max"),
    "median best epoch": ("best", lambda best: f"{best.median():g}"),
    "development accuracy": ("dev", "mean"),
}
for train, table in grouped.agg(**columns).groupby("train"):
    say(f"Trained on {plain(train)}:")
    show_table(table.droplevel("train").rename_axis(None))
others = results.rows.query("task != 1").drop_duplicates(["content", "item"])
if len(others):
    say(f"""*This page reads clean puzzles only, and leaves out {len(others):,} of other tasks.
    [The report on noise](clutrr_noise.ipynb) compares the tasks.*""")
if runs is None:
    say("""`blmlib sweep book/studies/clutrr_length.yml` redoes these runs. `clutrr_as_published.not-run.yml` is the
    paper's whole grid, which we have not run.""")
    if note := unfinished_note("clutrr_train"):
        say(note)

# %% [markdown]
# ## Accuracy by length
#
# The shaded lengths were trained on. *Majority* gives each test set's commonest answer, and *ends* guesses from the
# chain's first and last word. An interval covers other seeds and other patterns, which are the different chains of
# words. Published figures are those of {cite:t}`sinha2019`, read from its plots.

# %% tags=["hide-input"]
for (train, source), rows in tasks:
    systems = dict(list(rows.groupby("system", sort=False)))
    panels = plots.panels(
        list(systems), 2.0 + 0.8 * (len(systems) <= 3), columns=3
    )
    lengths = results.runs.loc[results.runs["train"] == train, "lengths"].iloc[
        0
    ]
    for axes, (system, own) in zip(panels, systems.items(), strict=True):
        axes.axvspan(
            min(lengths) - 0.4, max(lengths) + 0.4, color="#EEEEEE", linewidth=0
        )
        plot_by_length(axes, own)
        if system in (figures := published(train, source)):
            axes.plot(
                figures[system],
                "x",
                color="black",
                markersize=4,
                label="published",
            )
    for axes in panels[::3]:
        axes.set_ylabel("accuracy")
    legend = {
        label: line
        for axes in panels
        for line, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    plt.figlegend(legend.values(), legend, loc="outside lower center", ncols=3)
    plt.suptitle(plots.as_text(f"{train} → {source}"), fontsize="medium")
    plt.show()
if not tasks:
    say("*No run here was tested on clean puzzles.*")

# %% [markdown]
# A test file can have many puzzles and yet few patterns, each told again with other names. A score on two patterns says
# almost nothing about a third. So with fewer than ten we give no interval, and draw no conclusion. A plot then shows
# the range over seeds. A table or a sentence gives the counts: "29–33 of 38" means that the worst seed solved 29 of 38
# puzzles, and the best 33.

# %% tags=["hide-input"]
for (_, source), rows in tasks:
    items = rows.drop_duplicates(["content", "item"]).groupby("length")
    sizes = items.agg(
        puzzles=("item", "size"),
        patterns=("pattern", "nunique"),
        answers=("target", "nunique"),
    )
    sizes["% seen in training"] = (
        (100 * items["pattern_seen"].mean()).round().astype(int)
    )
    show_table(sizes.T.rename_axis(columns=f"{source}, k ="))
    few = rows[rows["length"].map(sizes["patterns"]) < MIN_GROUPS]
    if len(few):
        counts = shares_in_print(few, ["system", "length"]).unstack(sort=False)
        counts = counts.sort_index(axis=1)
        show_table(counts.rename_axis(index=None, columns="accuracy at k ="))

# %% [markdown]
# ## Beyond the training lengths
#
# This is the measure of systematicity: accuracy on all chains that are longer than any in training. A second panel, if
# there is one, keeps only the puzzles whose [labels are sound](clutrr_labels.ipynb). That does not make a clean test.
# Some released stories state a fact backwards, whatever their label, so the models that read the text are marked down
# in both panels. Those that are given the graph are not.

# %% tags=["hide-input"]
for (train, source), rows in tasks:
    if (longer := rows[rows["beyond"]]).empty:
        say(
            f"*{plain(source)} has no chain longer than those of {plain(train)}.*"
        )
        continue
    parts = {
        "all puzzles": longer,
        "sound labels only": longer[longer["label"] == "sound"],
    }
    parts = {
        title: part
        for title, part in parts.items()
        if len(part) and (part is longer or len(part) < len(longer))
    }
    height = 1.1 + 0.23 * (longer["system"].nunique() + 2)
    for axes, part in zip(
        plots.panels(list(parts), height), parts.values(), strict=True
    ):
        plot_by_system(axes, part)
    span = f"k from {longer['length'].min()} to {longer['length'].max()}"
    plt.suptitle(
        plots.as_text(f"{train} → {source}, {span}"), fontsize="medium"
    )
    plt.show()
    if len(ours := longer[longer["system"] == "composer"]):
        missed = ours[~ours["solved"]]
        by_length = ours.groupby("length")["solved"].mean().mean()
        unsure = ours["rule_answers"] > 1
        cause = f"""Puzzles for which the rules themselves give several answers are {unsure.mean():.1%} of the test, and
        account for {unsure[missed.index].sum():,} of its {len(missed):,} misses over all seeds."""
        say(f"""On {plain(source)} the composer scores {in_print(ours)}, or {by_length:.3f} as
        the mean over lengths. {cause if len(missed) else ""}""")

# %% [markdown]
# The composer is given the shape of a rule, and the freedom to apply it as often as needed; it has to learn only which
# rules hold. Runs with `rounds` test the second gift. Each round can at most double the length that the composer
# spans. GAT with many rounds has the reach and not the shape; but a deep GAT is also harder to train, so look at its
# development accuracy before you blame the length.
#
# ## Beside the published figures, and people
#
# {cite:t}`sinha2019` also gave puzzles to crowd workers. Under a time limit, they got worse with length, as the models
# do. Given as long as they liked, they solved them all.

# %% tags=["hide-input"]
table = {}
for (train, source), rows in tasks:
    for system, figures in published(train, source).items():
        name = (
            system
            if sum(not published(*key).empty for key, _ in tasks) == 1
            else f"{source}: {system}"
        )
        if len(own := rows[rows["system"] == system]):
            table[name, "ours"] = own.groupby("length")["solved"].mean()
        table[name, "published"] = figures
table["people, timed", "published"] = HUMANS
table["people, untimed", "published"] = HUMANS * 0 + 1
show_table(pd.DataFrame(table).sort_index().T.rename_axis(columns="k ="))

# %% tags=["remove-input"]
if runs is None:
    short = results.rows.query("source == 'clutrr/k23' and length <= 3")
    patterns = short.groupby("length")["pattern"].nunique()
    own = short.query("system == 'bert-lstm'").groupby("length")["solved"]
    theirs = published("clutrr/k23/train", "clutrr/k23")["bert-lstm"]
    records = results.runs.query("system == 'bert-lstm'")["record"]
    history = pd.concat(record.history for record in records)
    late = history.groupby("epoch").mean().tail(6)
    first, last = late.iloc[0], late.iloc[-1]
    assert patterns.max() < 10 and (own.mean() < theirs[[2, 3]]).all()
    assert last["loss"] < first["loss"] and last["dev_loss"] > first["dev_loss"]
    assert last["dev_score"] < first["dev_score"] + 0.02
    say(f"""The files with k = 2 and 3 hold {patterns[2]} and {patterns[3]} patterns. That is too few to rank the text
    models there, or to tell whether ours match the published ones. On those puzzles, our `bert-lstm` scores below the
    paper's, and more epochs are unlikely to help it much. Over its last {len(late) - 1}, the training loss falls from
    {first["loss"]:.2f} to {last["loss"]:.2f}, while the development loss rises and development accuracy only goes from
    {first["dev_score"]:.2f} to {last["dev_score"]:.2f}: it is learning its training stories by heart. One possible
    cause is ours, and untested: to be embedded only once, a story keeps the same numbers for its names in every
    epoch.""")
