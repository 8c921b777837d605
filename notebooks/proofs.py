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

# %% [markdown] tags=["conclusion"]
# Hardly. Our small models write nearly perfect proofs at the lengths that they were trained on. At a length in between,
# most of their proofs are wrong, and at longer ones all are. Their answers carry over better than their proofs, but
# over the longer chains none clearly beats a shortcut.

# %% [markdown]
# A model that [writes proofs](proofs_train.ipynb) takes one step at a time, so it might take as many as a puzzle needs.
# {cite:t}`gontier2020` test that in two ways. *Interpolation* is a length between those of training, and
# *extrapolation* a length beyond them. They find that answers interpolate but do not extrapolate, and that proofs go
# wrong at unseen lengths of both kinds.
#
# Their task is too hard to learn on two processor cores, so we shrank it. Our models train on chains of two and four
# facts, which are told in the order of the chain. Length 3 then tests interpolation, and 5 to 7 extrapolation. One
# model writes a *short proof* that ends in the answer. One writes it *reversed*, so that it starts from the answer. The
# third answers with *no proof*.

# %% tags=["parameters", "hide-input"]
# Parameters
runs = None  # a folder of run records; None is the book's own

# %% tags=["hide-input"]
import pandas as pd

from blmlib.clutrr.proving.proof_checker import FAULTS
from blmlib.clutrr.results import (
    Results,
    in_words,
    plot_lengths,
    shares,
    shares_in_print,
)
from blmlib.display import figures, plots
from blmlib.display.pages import conclude, plain, say, show_table
from blmlib.display.plots import with_interval
from blmlib.experiments.parameters import require_known
from blmlib.runner.notebooks import book_results
from blmlib.runner.sweep import unfinished_note

require_known(globals(), ["runs"])
plots.use_style()
TRAINED, BETWEEN, BEYOND = KINDS = [
    "trained length",
    "interpolation",
    "extrapolation",
]


def with_kinds(results: Results) -> pd.DataFrame:
    rows = results.rows.reindex(
        columns=results.rows.columns.union(["proved", "fault", "steps"])
    )
    shortest = rows["train"].map(
        results.runs.groupby("train")["lengths"].first().map(min)
    )
    kinds = pd.Series(BETWEEN, rows.index).mask(
        rows["beyond"] | (rows["length"] < shortest), BEYOND
    )
    return rows.assign(kind=kinds.mask(rows["is_trained"], TRAINED))


results = Results(runs or book_results() / "proofs_small", "proofs_train")
everything = with_kinds(results)
tasks = dict(list(everything.groupby(["train", "source", "task"], sort=False)))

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


def show_by_length(column: str, caption: str) -> None:
    for (train, source, task), rows in tasks.items():
        if rows[column].isna().all():
            say("*No run here writes proofs.*")
            continue
        plot_lengths(
            axes := figures.one(3.3), rows, column, controls=column == "solved"
        )
        figures.legend_below(axes)
        which = (
            f" Trained on {train}, and tested on task {task} of {source}."
            if runs
            else ""
        )
        figures.show(
            f"""{caption} Trained lengths have a grey ground, and a band is a 95% interval over seeds and
            patterns.{which}""",
            "A line for each format of proof, against the length of the chain.",
        )


# %% [markdown]
# ## Have the models learnt the task?
#
# If a model fails at the lengths that it was trained on, its failure at others says nothing. So there is a *gate*: it
# must answer 0.95 of the puzzles at each trained length, on a set where the shortcut from the chain's first and last
# word does not. A chain of two has no other words, so it is the chains of four that tell a model from the shortcut.

# %%
trained = everything[everything["is_trained"]]
gate = trained.pivot_table("solved", ["train", "system"], "length")
shortcut = trained.groupby("length")["ends"].mean()

# %% tags=["hide-input"]
if len(trained):
    table = gate.rename(index=in_words)
    table = (
        table.droplevel("train")
        if len(tasks) == 1
        else table.set_axis(table.index.map(", ".join))
    )
    table.loc[in_words("ends")] = shortcut
    show_table(table.rename_axis(index=None, columns="facts in the chain"))
if runs is None:
    seen = trained.query("length == 4")["pattern_seen"].mean()
    conclude(
        f"""All three models pass. The puzzles are new, but {seen:.0%} of those with four facts have a chain of words
        that training has too. So the gate shows that the task was learnt, and not that the rules were.""",
        gate.min(axis=None) >= 0.95 > shortcut[4],
    )

# %% [markdown]
# ## Are the answers right at other lengths?
#
# First we look at the answer alone, whatever the proof before it says.

# %%
answers = shares(everything, ["system", "kind"])
shortcut = everything.groupby("kind")["ends"].mean()

# %% tags=["hide-input"]
show_by_length("solved", "Right answers.")
if runs is None:
    between, beyond = (answers.xs(kind, level=1) for kind in KINDS[1:])
    conclude(
        f"""At the length in between, the shortcut solves {shortcut[BETWEEN]:.2f}. The model that starts from the answer
        clearly beats it, with {with_interval(between.loc["spr"])}. The one with no proof scores
        {with_interval(between.loc["np"])}. The one that must reach its answer by a proof falls to
        {with_interval(between.loc["sp"])}, as it does in the paper.""",
        between["high"]["sp"] < shortcut[BETWEEN] < between["low"]["spr"],
    )
    by_seed = everything.query("system == 'np' and kind == @BEYOND")
    by_seed = by_seed.groupby("seed")["solved"].mean()
    conclude(
        f"""Over all the longer chains, the shortcut still solves {shortcut[BEYOND]:.2f}, and both models that write
        proofs are clearly below it, though the reversed one holds up for one more fact. The model with no proof depends
        on its luck in training: its seeds score from {by_seed.min():.2f} to {by_seed.max():.2f}.""",
        beyond["high"][["sp", "spr"]].max() < shortcut[BEYOND],
        everything.query("system == 'spr' and length == 5")["solved"].mean()
        > 0.7,
        beyond["low"]["np"] < shortcut[BEYOND],
        by_seed.max() - by_seed.min() > 0.3,
    )

# %% [markdown]
# ## Are the proofs right?
#
# A proof is *complete* if every step is valid and it derives the relation that was asked for. A chain of $k$ facts
# needs $k - 1$ steps, so our models have only ever written one step or three.

# %%
written = everything.dropna(subset="fault")
steps = written.pivot_table("steps", "system", "length", aggfunc="median")
faults = pd.crosstab([written["system"], written["kind"]], written["fault"])

# %% tags=["hide-input"]
show_by_length("proved", "Complete proofs.")
if len(written):
    say("This is the median number of steps that each model writes:")
    show_table(
        steps.rename(in_words).rename_axis(
            index=None, columns="facts in the chain"
        ),
        digits=0,
    )
    faults = faults.reindex(columns=FAULTS, fill_value=0).rename(index=in_words)
    show_table(
        faults.rename_axis(index=[None, None], columns=None),
        folded="Each proof's first fault",
    )
if runs is None:
    proved = shares(written, ["kind", "system"], "proved")
    conclude(
        f"""At the length in between, {with_interval(proved.loc[BETWEEN, "sp"])} of the forward proofs are complete,
        and {with_interval(proved.loc[BETWEEN, "spr"])} of the reversed ones. So most right answers there stand beside a
        wrong proof. On longer chains, not one proof is complete. The table shows why. A chain of three needs two steps,
        and the models write three. A chain of seven needs six, and they write two. They have not learnt to take as many
        steps as the story needs, and most often go wrong by citing a fact that nobody gave them.""",
        proved["score"][TRAINED].min() > 0.95,
        (proved["score"][BETWEEN] < between["score"][["sp", "spr"]] / 2).all(),
        proved["score"][BEYOND].max() == 0,
        (steps[3] == 3).all() and (steps[7] == 2).all(),
        faults.sum().idxmax() == "unfounded premise",
    )

# %% tags=["remove-input"]
for run in results.runs.query("proof != 'np'").head(1).itertuples():
    if (quoted := run.record.table("proofs")) is None:
        continue  # only generated puzzles are quoted
    quoted = quoted.merge(run.record.predictions, on=["test", "item"])
    for example in quoted[quoted["fault"] != ""].head(1).itertuples():
        say(
            f"""Here is what one model (*{plain(in_words(run.system))}*) wrote for a chain of {example.length}. Its
            first fault: {example.fault}."""
        )
        say(f"> {plain(example.prompt)} **{plain(example.text)}**")

# %% [markdown]
# ## What was run
#
# `blmlib run proofs -p runs FOLDER` makes this page from your own records. In the tables, brackets hold a 95% interval.
# With fewer than ten patterns they hold the counts, from the worst seed to the best. We also hand each model the true
# proof, or *gold* one, and ask for the answer alone. A miss is then only a failure to copy, unless that proof is empty.

# %% tags=["hide-input"]
MEASURES = {
    "solved": "right answer",
    "proved": "complete proof",
    "solved_after_gold": "answer after the gold proof",
}


def show_scores(rows: pd.DataFrame, title: str) -> None:
    found = {
        measure: shares_in_print(some, ["system", "kind"], column).unstack(
            sort=False
        )
        for column, measure in MEASURES.items()
        if len(some := rows.dropna(subset=column))
    }
    table = (
        pd.concat(found)
        .rename(index=in_words)
        .rename_axis(index=[None, None], columns=None)
    )
    show_table(table[[kind for kind in KINDS if kind in table]], folded=title)


sizes = {name: (name, "max") for name in ("layers", "width", "tokens")}
sizes = results.runs.groupby(["train", "system"], sort=False).agg(
    seeds=("seed", "nunique"), **sizes
)
show_table(sizes.rename(index=in_words), folded="The runs")
for (train, source, task), rows in tasks.items():
    show_scores(rows, f"Every score: {train} → {source}, task {task}")
if runs is None:
    larger = with_kinds(Results(book_results() / "proofs", "proofs_train"))
    best = larger.query("is_trained").groupby("system")["solved"].mean().max()
    conclude(
        f"""`blmlib sweep book/studies/proofs_small.yml` redoes these runs, with three seeds. Their loss counts only the
        proof and the answer, and their stories have eight names. `proofs.yml` has all five formats on a task like the
        paper's, with shuffled facts and lengths 2, 4 and 6. After eight million tokens, the best of those answers
        {best:.2f} at the trained lengths, so they fail the gate and show nothing about length. The paper's model has
        five layers of width 192, and learns from 300,000 examples. `proofs_as_published.not-run.yml` has that size.""",
        best < 0.95,
    )
    show_scores(larger, "The runs that fail the gate")
    published = (
        (PUBLISHED.T / 100)
        .rename(in_words)
        .rename_axis(columns="facts in the chain")
    )
    show_table(
        published,
        folded="Right answers in Gontier et al. (2020), trained on lengths 2, 4 and 6",
    )
    if note := unfinished_note("proofs_train"):
        say(note)

# %% [markdown] tags=["conclusion"]
# ## What we learnt
#
# Writing a proof did not make these models systematic. They learnt the shape of the proofs that they were shown, and
# not the step that could be repeated. A right answer is no evidence that the proof beside it is right, so check the
# proof. This agrees with the paper, on a much smaller task. It does not tell what a large pre-trained model would do.
