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
# # Does the logic hold for new words?

# %% [markdown] tags=["conclusion"]
# Largely, but not fully. Where the function words alone decide the answer, our four networks solve about nine pairs in
# ten or more with nouns and verbs that they have never seen. That is less than with known words, and it depends on
# which new words they get. A learner that is systematic by construction loses nothing on those pairs.

# %% [markdown]
# [The last page](natural_logic.ipynb) taught networks a small logic. Someone who has learnt *all* knows that "all
# blickets wug" entails "all red blickets wug", whatever a blicket is. So we follow {cite:t}`goodwin2020`, and test with
# nouns and verbs that training never had. A *systematic* learner gets such pairs right, and does so with any new words.

# %% tags=["parameters", "hide-input"]
# Parameters
runs = None  # a folder of run records; None is the book's own

# %% tags=["hide-input"]
from collections.abc import Callable

import pandas as pd

import blmlib
from blmlib.display import figures, plots
from blmlib.display.pages import conclude, say, show_table
from blmlib.display.plots import with_interval
from blmlib.experiments.parameters import require_known
from blmlib.logic.results import (
    LABELS,
    after_a_right_answer,
    by_test,
    over_blocks,
)
from blmlib.logic.sets import (
    IDENTICAL,
    KNOWN,
    KNOWN_IDENTICAL,
    NEW,
    PERTURBED,
    SWAPPED,
)
from blmlib.runner.notebooks import book_results

require_known(globals(), ["runs"])
plots.use_style()
folder = runs or book_results() / "natural_logic"
tests = by_test(blmlib.load_results(folder, "natural_logic"))
CONTROL = "systematic control"


def with_controls(
    systems: dict, measure: Callable = over_blocks
) -> pd.DataFrame:
    found = {name: measure(rows) for name, rows in systems.items()}
    any_rows = next(iter(systems.values()))
    for name in (
        "ceiling",
        "majority",
    ):  # these are the same in every block, so they have no interval
        found[name] = measure(any_rows, name).drop(["low", "high", "spread"])
    return pd.DataFrame(found).T


def side_by_side(tables: dict) -> pd.DataFrame:
    return pd.DataFrame(
        {
            name: table.dropna(subset="score").apply(with_interval, axis=1)
            for name, table in tables.items()
        },
        known.index,
    ).fillna("none qualify")


# %% [markdown]
# ## Did the networks learn the task?
#
# There are four networks, which differ in how they turn a sentence into a vector. The *systematic control* is no rival.
# It never sees a noun or a verb, only how those of the two sentences are related, so identical words look alike to it,
# new or not, and it has met most such pairs in training. It shows that the test on those can be passed. The *majority*
# always says "independent", and the *ceiling* makes the best guess that the words allow.

# %%
known, new = (with_controls(tests[name]) for name in (KNOWN, NEW))
show_table(side_by_side({KNOWN: known, NEW: new}))

# %% tags=["remove-input"]
if runs is None:
    networks = known.index[:4]
    learnt, guessed = known["score"][networks], new["score"][networks]
    conclude(
        f"""They did. With known words they solve from {learnt.min():.2f} to {learnt.max():.2f} of new pairs. With new
        words they fall to between {guessed.min():.2f} and {guessed.max():.2f}, which is below the majority. But that is
        no fair test. Nothing tells which of two new nouns is the narrower, so even the ceiling is only
        {new["score"]["ceiling"]:.2f}. The control fails here too, since it was never trained to guess.""",
        known["low"][networks].min() > 0.9,
        new["score"][[*networks, CONTROL]].max() < new["score"]["majority"],
        new["score"]["ceiling"] < 0.8,
    )

# %% [markdown]
# ## Is it right when the new words are identical?
#
# This is the fair test. Both sentences have the same new noun and the same new verb, so the function words alone decide
# the answer. Every block has the same 1,296 pairs, and only its words differ. A systematic learner would score alike in
# all of them. The *spread* is the standard deviation of a run's score across the blocks.

# %%
identical = with_controls(tests[IDENTICAL])
familiar = with_controls(tests[KNOWN_IDENTICAL])
by_block = {
    name: rows.groupby(["run", "block"])["solved"].mean()
    for name, rows in tests[IDENTICAL].items()
}

# %% tags=["hide-input"]
axes = figures.one(1.0 + 0.35 * len(by_block))
for place, shares in enumerate(by_block.values()):
    axes.plot(
        shares,
        [place] * len(shares),
        "|",
        color=plots.BLUE,
        markersize=12,
        alpha=0.5,
    )
axes.axvline(identical["score"]["majority"], color=plots.GREY, linestyle=":")
axes.set_yticks(
    range(len(by_block)), [plots.wrapped(name, 24) for name in by_block]
)
axes.set(
    xlim=(0, 1.02),
    ylim=(len(by_block) - 0.5, -0.5),
    xlabel="share of pairs solved",
)
figures.show(
    "Identical new words. Each stroke is one block in one run, and the dotted line is the majority.",
    "For each network, strokes that show its score in each block.",
)
table = side_by_side({KNOWN: familiar, NEW: identical})
show_table(
    table.assign(
        spread=familiar["spread"], new_spread=identical["spread"]
    ).rename(columns={"spread": "spread, known", "new_spread": "spread, new"}),
    digits=3,
)
by_label = {
    (name, LABELS[label]): over_blocks(part)
    for name, rows in tests[IDENTICAL].items()
    for label, part in rows.groupby("label")
}
show_table(
    pd.DataFrame(by_label).T[["score", "spread"]], folded="For each relation"
)
if runs is None:
    scores = identical["score"][networks]
    cost = familiar["score"][networks] - scores
    wider = (identical["spread"] / familiar["spread"])[networks]
    negation = pd.Series(
        {name: by_label[name, LABELS["^"]]["score"] for name in networks}
    )
    conclude(
        f"""The networks solve from {scores.min():.2f} to {scores.max():.2f} of these pairs, far above the majority. So
        most of what they know of the function words does carry over. But the new words cost them between
        {cost.min():.2f} and {cost.max():.2f}, and the spread across blocks is at least {int(wider.min())} times that
        with known words. The loss is greatest where exactly one sentence is true, which is a rare relation in training:
        there they solve from {negation.min():.2f} to {negation.max():.2f}. The control scores
        {with_interval(identical.loc[CONTROL])}, and the same in every block.""",
        scores.min() > 0.88 and cost.min() > 0.02 and wider.min() > 2,
        all(
            negation[name] <= found["score"]
            for (name, _), found in by_label.items()
            if name in networks
        ),
        identical["score"][CONTROL] >= 0.99
        and identical["spread"][CONTROL] < 1e-9,
    )

# %% [markdown]
# ## Does one right answer lead to another?
#
# Two more tests start from a pair of new words that a network has answered rightly, and change it. One replaces,
# adds or removes a single function word. The other swaps the two sentences, which turns *entails* into *is entailed*
# and leaves the other relations alone. A network that always said "independent" would pass most of these pairs. So we
# also count only the *telling* ones: those whose label changes with the word, or that are not independent when swapped.

# %%
telling = {PERTURBED: "label != label_before", SWAPPED: "label != '#'"}
probes = {}
for test, condition in telling.items():
    some = {name: rows.query(condition) for name, rows in tests[test].items()}
    probes[test] = {
        "all pairs": with_controls(tests[test]),
        "after a right answer": with_controls(
            tests[test], after_a_right_answer
        ),
        "the telling ones": with_controls(some, after_a_right_answer),
    }

# %% tags=["hide-input"]
for test, tables in probes.items():
    show_table(side_by_side(tables).rename_axis(columns=test))
by_label = {
    (test, name, LABELS[label]): after_a_right_answer(part)
    for test in probes
    for name, rows in tests[test].items()
    for label, part in rows.groupby("label")
}
table = (
    pd.DataFrame(by_label)
    .T[["score", "spread", "pairs"]]
    .astype({"pairs": int})
)
show_table(table, folded="After a right answer, for each relation")
say("""The ceiling bounds only the first column. It is the best guess over all pairs, and mostly says "independent", so
on a chosen part of them a network can do better.""")
if runs is None:
    changed, swapped = (
        probes[test]["the telling ones"]["score"]
        for test in (PERTURBED, SWAPPED)
    )
    least = int(100 * swapped[networks].min()) / 100
    conclude(
        f"""The networks are consistent. After a right answer, they get at least {least} of the telling swaps right.
        They follow a telling change of one word in only {changed[networks].min():.2f} to {changed[networks].max():.2f}
        of the cases. That is weak evidence against them, since the new label often depends on how two new words are
        related, which they cannot know. The control follows {changed[CONTROL]:.2f} of those changes, but gets only
        {swapped[CONTROL]:.2f} of the telling swaps right. It is built to pass the test on identical words, and not
        these.""",
        swapped[networks].min() > 0.95 and swapped[CONTROL] < 0.9,
        changed[[*networks, CONTROL]].max() < 0.8,
    )

# %% [markdown]
# ## What was run
#
# An interval covers other seeds and other new words, but not another sample of pairs. The tests on new words have a
# sample of 250, so their majority and ceiling differ a little from those of a whole block.
#
# `blmlib sweep book/studies/natural_logic.yml` redoes the book's runs, and `blmlib run logic_results -p runs FOLDER`
# makes this page from yours. Each of the book's runs has the paper's small condition: 20 blocks with 51,840 pairs for
# training, and 20 new blocks. There are three seeds. Our networks are 64 wide and train for 6 epochs, where the paper's
# are 600 wide and train for 20. We did not run its large condition of 185 blocks. [The manual](../book/logic.md) has
# the details.

# %% [markdown] tags=["conclusion"]
# ## What we learnt
#
# A high score on known words did not show that these networks treat all words alike, and a low score on new words did
# not show that they fail to. Only the test whose ceiling is perfect could tell. It finds a real but modest dependence
# on the words. That agrees with the paper's main claim, though our networks are smaller and we have not compared the
# size of the effect.
