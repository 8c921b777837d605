# ---
# jupyter:
#   jupytext:
#     formats: ipynb,py:percent
#     notebook_metadata_filter: blmlib,language_info
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
#   language_info:
#     name: python
#     pygments_lexer: ipython3
# ---

# %% [markdown]
# # Does the solver work on the authors' data?

# %% [markdown] tags=["conclusion"]
# Yes, it solves nearly every test problem, as long as it has met the sentences in training. With new words it gets
# about one in five wrong. And neither score proves that it has learnt the pattern, because a shortcut solves all of
# these problems.

# %% [markdown]
# [The last chapter](train.ipynb) trained a solver on a few hundred problems of our own. Here the same solver, with a
# joint latent, gets the 2,304 simplest problems of the French agreement set BLM-AgrF {cite:p}`an2023`. Like [the matrix
# of the first chapter](matrices.ipynb), each keeps the same words throughout, which the authors call *type I*. Training
# on them takes longer than a book should, so this page reads the records of earlier runs.

# %% tags=["parameters", "hide-input"]
# Parameters
runs = None  # the records of book/studies/real_data.yml; None is the book's own

# %% tags=["hide-input"]
import pandas as pd

from blmlib.blm.analysis.study import BEST_SHORTCUT, Study, score_table
from blmlib.display import figures, plots
from blmlib.display.pages import conclude, show_table
from blmlib.display.plots import with_interval
from blmlib.experiments.parameters import require_known
from blmlib.runner.notebooks import book_results

require_known(globals(), ["runs"])
plots.use_style()

# %% [markdown]
# ## How many problems does it solve?
#
# We test it in four ways.
#
# - **Familiar words.** As in the paper, a random tenth of the problems is held out for the test. Their sentences may
#   still occur in other problems.
# - **New words.** The test problems are built from nouns that training never saw. This is the *lexical split*.
# - **Another encoder.** This is the first test again, with the vectors of MiniLM in place of XLM-R's. MiniLM is a small
#   model of English.
# - **Trained on our sentences.** The solver learns from our generated matrices, and is tested on all of the authors'.
#
# A *cell* holds the runs that differ only by chance, and `score_table` gives its score beside its controls.

# %%
study = Study(runs or book_results() / "real_data")
tasks = {
    "agrf/I": "familiar words",
    "agrf/I, lexical split": "new words",
    "agrf/I, all-MiniLM-L6-v2": "another encoder",
    "agreement/I → agrf/I": "trained on our sentences",
}
cells = {tasks.get(cell.task, cell.task): cell for cell in study.cells}
scores = {name: score_table([cell]) for name, cell in cells.items()}

# %% tags=["hide-input"]
shown = [name for name in tasks.values() if name in scores] or [*scores][:4]
for axes, name in zip(figures.panels(shown, 2), shown, strict=True):
    figures.bars(axes, scores[name].drop(["lookup", "central"]))
figures.show(
    """The solver, the control that has no context, and the best of the shortcuts that use neither context nor encoder.
    A black line is a 95% interval, over runs and over sets of words.""",
    "Bars for the solver, the control, guessing and the best shortcut.",
)

# %% tags=["remove-input"]
if runs is None:
    solver = {name: table.loc["1x2+5"] for name, table in scores.items()}
    control = {name: table.loc["no-context"] for name, table in scores.items()}
    seen = {
        name: next(iter(cell.summary["metrics"].values()))["sentences_seen"]
        for name, cell in cells.items()
    }
    conclude(
        f"""With familiar words, the solver scores {with_interval(solver["familiar words"])}. The two numbers in
        brackets are the ends of the interval. But {seen["familiar words"]:.0%} of that test's sentences were also in
        training. With new words none was, and the score falls to {with_interval(solver["new words"])}.""",
        solver["familiar words"]["score"] > 0.98,
        solver["new words"]["high"] < solver["familiar words"]["low"],
        0.75 < solver["new words"]["score"] < 0.85,
        seen["new words"] == 0,
    )
    conclude(
        f"""Even the English model scores {with_interval(solver["another encoder"])} on these French sentences, which
        shows how little grammar the familiar test needs. The solver that learnt from our sentences scores only
        {with_interval(solver["trained on our sentences"])}. Its test has new words, and also a kind of wrong candidate
        that ours lacks, in which the subject's number is flipped under the same verb.""",
        solver["another encoder"]["score"] > 0.95,
        solver["trained on our sentences"]["high"] < 0.6,
    )

# %% [markdown]
# ## How fast does it learn?
#
# Each record holds the share of development problems that were solved after each epoch. The development problems are
# split off in the same way as the test problems.

# %%
curves = {
    name: [record.history.set_index("epoch") for record in cells[name].records]
    for name in shown[:2]
}

# %% tags=["hide-input"]
axes = figures.one()
for (name, histories), colour in zip(
    curves.items(), plots.PALETTE, strict=False
):
    for history in histories:
        [line] = axes.plot(history["dev_score"], color=colour, linewidth=1)
    line.set_label(plots.as_text(name))
axes.set(xlabel="epoch", ylabel="share solved", ylim=(0, 1.03))
axes.legend(loc="lower right")
figures.show(
    "The development problems that are solved during training. Each line is one run.",
    "Rising curves, which level off higher for familiar words than for new ones.",
)

# %% tags=["remove-input"]
if runs is None:
    gains = [
        history["dev_score"].tail(20).mean()
        - history["dev_score"].iloc[40:60].mean()
        for history in curves["new words"]
    ]
    conclude(
        """Both kinds of curve level off well before training ends. So more epochs would probably not close the gap
        between familiar and new words.""",
        abs(sum(gains) / len(gains)) < 0.02,
    )

# %% [markdown]
# ## What was run
#
# Each run has the paper's 120 epochs. The lexical split has eight *folds*: each run holds out another eighth of the
# words, so that every word is tested once. The other tests have three runs each, which differ in their random first
# weights.

# %% tags=["hide-input"]
spread = {
    name: cell.f1_by_run.agg(["count", "min", "max"])
    for name, cell in cells.items()
}
spread = pd.DataFrame(spread).T.astype({"count": int})
show_table(
    spread.set_axis(["runs", "lowest score", "highest score"], axis=1), 3
)

# %% [markdown]
# These commands redo the runs, and then this page:
#
# ```sh
# blmlib sweep book/studies/real_data.yml --workers 2
# blmlib run real_data -p runs runs/real_data
# ```
#
# {cite:t}`nastase2023` publish an average of 0.871 for XLM-R on agreement, but do not say what it is an average of.
# Their main figures test on harder matrices, so it is no target for the scores above.

# %% [markdown] tags=["conclusion"]
# ## What we learnt

# %% tags=["remove-input"]
if runs is None:
    conclude(
        """The solver beats its control in all four tests, so it does use the context. How well it does depends on
        whether it has met the words. And a shortcut solves every one of these problems with no context at all. To learn
        more, we need [data of our own](../book/building.md). Whether the joint latent beats a continuous one is a
        question for [a later study](performance.ipynb).""",
        all(solver[name]["low"] > control[name]["high"] for name in scores),
        all(table["score"][BEST_SHORTCUT] == 1 for table in scores.values()),
    )
