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

# %% [markdown] tags=["conclusion"]
# Facts that branch off from the chain mislead the graph network, and not our composer. On the published tests, the
# graph network falls furthest, partly because it is told false facts there. The paper's systems that read lose nothing
# on average, but they did little better than a shortcut to begin with, or worse. Those tests have so few different
# chains that they show little about others.

# %% [markdown]
# A story may say more than the question needs, and a good reasoner ignores the rest. {cite:t}`sinha2019` test that with
# three kinds of *noise*. *Supporting* facts give a second way between two people of the chain. *Irrelevant* facts
# branch off from one of them, and *disconnected* facts are about other people altogether. Here is a chain of two with
# irrelevant facts.

# %% tags=["parameters", "hide-input"]
# Parameters
runs = None  # a folder of run records; None is the book's own

# %% tags=["hide-input"]
import pandas as pd

import blmlib
from blmlib.clutrr.config import ENCODER_SYSTEMS, READER, WORD_SYSTEMS
from blmlib.clutrr.kinship.puzzles import TASKS
from blmlib.clutrr.results import (
    Results,
    in_words,
    plot_by_system,
    shares,
    shares_in_print,
)
from blmlib.display import figures, plots
from blmlib.display.pages import conclude, plain, say, show_table
from blmlib.experiments.parameters import require_known
from blmlib.runner.notebooks import book_results
from blmlib.runner.sweep import unfinished_note

require_known(globals(), ["runs"])
plots.use_style()
ours = Results(book_results() / "clutrr_noise")
results = Results(runs) if runs else ours
# Tasks are compared at one length, so a length that has a single task is left out.
groups = results.rows.groupby(["train", "source", "length"], sort=False)
compared = {key: rows for key, rows in groups if rows["task"].nunique() > 1}
CLEAN = ("clutrr/clean/train", "clutrr/clean", 3)
drawn = compared if runs else {CLEAN: compared[CLEAN]}
TEXT = [*WORD_SYSTEMS, *ENCODER_SYSTEMS]
KINDS = [TASKS[task] for task in (1, 2, 3, 4)]

# Published by Sinha et al. (2019). The first four are trained on clean stories, and the rest on the noise of the test.
PUBLISHED = pd.DataFrame(
    {
        "bilstm-mean": [0.53, 0.64, 0.76, 0.45, 0.66, 0.52, 0.57],
        "bilstm-attention": [0.58, 0.76, 0.70, 0.49, 0.67, 0.51, 0.57],
        "rn": [0.49, 0.58, 0.59, 0.50, 0.68, 0.50, 0.45],
        "mac": [0.63, 0.71, 0.69, 0.59, 0.65, 0.56, 0.40],
        "bert": [0.37, 0.28, 0.24, 0.24, 0.32, 0.25, 0.17],
        "bert-lstm": [0.67, 0.66, 0.55, 0.50, 0.57, 0.53, 0.47],
        "gat": [1.00, 0.24, 0.51, 0.80, 0.98, 0.93, 0.96],
    },
    index=[*KINDS, *KINDS[1:]],
).T


def by_noise(rows: pd.DataFrame) -> pd.DataFrame:
    found = shares_in_print(rows, ["system", "task"]).unstack(sort=False)
    table = found.sort_index(axis=1).rename(index=in_words, columns=TASKS)
    return table.rename_axis(index=None, columns=None)


def show_bars(rows: pd.DataFrame, caption: str) -> None:
    parts = {TASKS[task]: part for task, part in rows.groupby("task")}
    height = 1.2 + 0.3 * (rows["system"].nunique() + 2)
    for names in (list(parts)[:4], list(parts)[4:]):
        for axes, name in zip(
            figures.panels(names, height), names, strict=True
        ):
            plot_by_system(axes, parts[name])
        if names:
            figures.show(
                caption,
                "For each kind of noise, a bar for each system and shortcut.",
            )


[example] = blmlib.read_puzzles("kinship/all/3.2:1")
say(f"> {plain(example.story)} **{plain(example.question)}**")

# %% [markdown]
# ## Does a system mind noise that it has never met?
#
# We train on clean stories, and test on each kind. Each kind has its own puzzles, so compare a score with the two
# shortcuts of its own panel first. The published test files have under ten patterns each, which is too few for an
# interval. A score on them says what happens to those few chains, and not what noise costs in general.

# %%
scores = {
    key: rows.pivot_table("solved", "system", "task").rename(columns=TASKS)
    for key, rows in drawn.items()
}

# %% tags=["hide-input"]
for (train, source, length), rows in drawn.items():
    show_bars(
        rows,
        f"Trained on {train}, and tested on chains of {length} from {source}.",
    )
if not compared:
    say("*No run here was tested on two tasks of one length.*")
if runs is None:
    found = scores[CLEAN]
    text = found.loc[found.index.intersection(TEXT)]
    change = text[KINDS[1:]].sub(text["clean"], axis=0)
    reader, graph = found.loc[READER], found.loc["gat, untyped=son"]
    ends = drawn[CLEAN]["ends"].mean()
    conclude(
        f"""The published systems that read solve from {text["clean"].min():.2f} to {text["clean"].max():.2f} of the
        clean puzzles, where the shortcut solves {ends:.2f}. Noise moves a score by anything from
        {change.min(axis=None):+.2f} to {change.max(axis=None):+.2f}, and the gains and losses cancel out. Our
        reader-composer stays between {reader.min():.2f} and {reader.max():.2f}. The graph network falls furthest, as it
        does in the paper: from {graph["clean"]:.2f} to as low as {graph.min():.2f}.""",
        abs(change.mean(axis=None)) < 0.02,
        text["clean"].max() < ends + 0.15,
        (found["clean"] - found.min(axis=1)).idxmax() == graph.name,
    )

# %% [markdown]
# ## Why does the graph network fall?
#
# The published files list the edges of the noise, but not their types. A system that reads the story does not need
# them, but a graph network must be given something. The paper's code gives every such edge the type of one and the same
# relation, so the network is told things that are false, such as that a woman is somebody's son. The row with *false
# types* does the same (`untyped=son`), and our default gives those edges a type of their own. The composer cannot see
# such an edge at all, so its scores on the published puzzles say nothing about noise. Our generated puzzles have the
# true type on every edge, and enough patterns for an interval. Their chains are also ones that training has, so compare
# scores within a row.

# %%
graphs = ours.rows.query("train == 'clutrr/clean/train' and length == 3")
graphs = graphs[graphs["system"].str.startswith(("gat", "composer"))]
typed = graphs.query("source == 'kinship'")
on_graphs = graphs.pivot_table("solved", ["source", "system"], "task")

# %% tags=["hide-input"]
table = {
    "published puzzles": by_noise(graphs.drop(typed.index)),
    "ours, with true types": by_noise(typed),
}
show_table(pd.concat(table))
if runs is None:
    false, unknown = (
        on_graphs.loc["clutrr/clean", name].rename(TASKS)
        for name in ("gat, untyped=son", "gat")
    )
    true = shares(typed, ["system", "task"]).rename(TASKS, level=1)
    conclude(
        f"""On these seven chains, the false types explain much of the fall. With a type of their own on those edges,
        the score with supporting facts rises from {false["supporting"]:.2f} to {unknown["supporting"]:.2f}, and that
        with irrelevant ones from {false["irrelevant"]:.2f} to {unknown["irrelevant"]:.2f}. But they do not explain all
        of it. Given the true types, the network still scores only {plots.with_interval(true.loc["gat", "irrelevant"])}
        where facts branch off from the chain. The composer solves every kind.""",
        (unknown - false)[["supporting", "irrelevant"]].min() > 0.2,
        true["high"]["gat", "irrelevant"] < true["low"]["gat", "clean"],
        graphs.drop(typed.index)["pattern"].nunique() == 7,
        true["score"]["composer"].min() > 0.995,
    )

# %% [markdown]
# ## Does it help to train on noise?
#
# The paper has three more releases, in which every training story has one kind of noise. We train on each, and test on
# its own kind. The graph network gets the paper's false types, in training too. Each release has its own test chains,
# on which the shortcuts score differently, so these bars do not compare with those of the first figure.

# %%
noisy = ours.rows.query("train != 'clutrr/clean/train' and length == 3")
own_kind = noisy[noisy["source"] == "clutrr/" + noisy["task"].map(TASKS)]
trained = own_kind.pivot_table("solved", "system", "task").rename(columns=TASKS)

# %% tags=["hide-input"]
show_bars(
    own_kind,
    "The book's runs, each trained and tested on the same kind of noise, with chains of three.",
)
if runs is None:
    by_source = noisy.query("system == 'gat, untyped=son'")
    by_source = by_source.pivot_table("solved", "source", "task").rename(
        columns=TASKS
    )
    graph, apart = (
        trained.loc["gat, untyped=son"],
        by_source.loc["clutrr/disconnected"],
    )
    conclude(
        f"""The graph network does as in the paper, with one seed and on these few chains. It solves at least
        {graph.min():.2f} with the noise that it has met, which is about what it solves of the same release's clean
        puzzles. But the lesson may not carry over. Trained with disconnected facts, it still scores
        {apart["supporting"]:.2f} with supporting facts and {apart["irrelevant"]:.2f} with irrelevant ones.""",
        abs(
            graph.to_numpy()
            - by_source["clean"][[f"clutrr/{kind}" for kind in graph.index]]
        ).max()
        < 0.05,
        apart[["supporting", "irrelevant"]].max() < apart["clean"] - 0.25,
    )
    text = trained.loc[trained.index.intersection(TEXT)]
    shortcuts = own_kind.groupby("task")[["ends", "majority"]].mean()
    lead = text - shortcuts.max(axis=1).rename(TASKS)
    conclude(
        f"""Training on noise does not lift the systems that read much above the better shortcut of their panel. Their
        lead over it runs from {lead.min(axis=None):+.2f} to {lead.max(axis=None):+.2f}.""",
        lead.max(axis=None) < 0.15 and lead.mean(axis=None) < 0.02,
    )

# %% [markdown]
# ## What was run
#
# `blmlib run clutrr_noise -p runs FOLDER` makes the first figure and the tables below from your own records. Brackets
# hold a 95% interval over seeds and patterns. With fewer than ten patterns they hold the counts, from the worst seed to
# the best.

# %% tags=["hide-input"]
for (train, source, length), rows in compared.items():
    seeds = (
        rows.groupby("system")["seed"].nunique().agg(["min", "max"]).unique()
    )
    puzzles = rows.drop_duplicates(["content", "item"]).groupby("task")
    controls = (
        puzzles[["ends", "majority", "pattern_seen"]]
        .mean()
        .T.map("{:.2f}".format)
    )
    controls = controls.rename(index=in_words, columns=TASKS).rename(
        {"pattern_seen": "pattern seen in training"}
    )
    show_table(
        pd.concat([by_noise(rows), controls]).rename_axis(columns=None),
        folded=f"{train} → {source}, k = {length}; seeds a system: {' to '.join(map(str, seeds))}",
    )
alone = [key for key, _ in groups if key not in compared]
if runs and alone:
    names = "; ".join(
        f"{plain(train)} → {plain(source)}, k = {length}"
        for train, source, length in alone
    )
    say(f"*Left out, since it has only one task: {names}.*")
if runs is None:
    published = {
        "trained on clean stories": PUBLISHED.iloc[:, :4],
        "trained on the same noise": PUBLISHED.iloc[:, 4:],
    }
    show_table(
        pd.concat(published, axis=1).rename(in_words),
        folded="The figures of Sinha et al. (2019)",
    )
    puzzles = ours.rows.query("source != 'kinship' and length == 3")
    is_sound = puzzles.drop_duplicates(["content", "item"])["label"] == "sound"
    conclude(
        f"""`blmlib sweep book/studies/clutrr_noise.yml` redoes these runs. They have 15 epochs where the paper has 100,
        and the reader-composer has six. The graph systems and the BiLSTM with attention have three seeds on clean
        stories, and every other run has one, where the paper averages ten. Only {is_sound.mean():.0%} of the published
        test puzzles with three facts have [a sound label](clutrr_labels.ipynb), which is one more reason to read little
        into a small difference.""",
        is_sound.mean() < 0.5,
    )
    if note := unfinished_note("clutrr_train"):
        say(note)

# %% [markdown] tags=["conclusion"]
# ## What we learnt
#
# Before you blame a model for a fall, check what it was given. And a score that noise does not move shows little if a
# shortcut earns as much. The firm finding is on our own puzzles: a true fact that branches off the chain misleads a
# graph network that trained on clean chains, and does not mislead the composer.
