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
# # On the authors' data
#
# The last chapter trained on a few hundred problems of our own. Does the same system solve the real thing? Here it
# is on BLM-AgrF type I {cite:p}`an2023`: all 2,304 problems, the latent `1x2+5`, and the paper's 120 epochs.
#
# These runs take longer than a book should, so this page reads their records. To redo them, and then this page:
#
# ```sh
# blmlib sweep book/studies/real_data.yml --workers 2
# blmlib run real_data -p runs runs/real_data
# ```

# %% tags=["parameters", "hide-input"]
# Parameters
runs = None  # the records of book/studies/real_data.yml; None is the book's own

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import pandas as pd

import blmlib
from blmlib.blm.analysis.study import BEST_SHORTCUT, Study, score_table
from blmlib.display import plots
from blmlib.display.pages import say, show_table
from blmlib.experiments.parameters import require_known
from blmlib.experiments.runs import read_record
from blmlib.experiments.stats import share_interval
from blmlib.runner.notebooks import book_results

require_known(globals(), ["runs"])
plots.use_style()

# %% tags=["hide-input"]
table = blmlib.load_runs(runs or book_results() / "real_data")
conditions = {
    "random split": "train == 'agrf/I' and split == 'random' and encoder.str.contains('xlm')",
    "lexical split": "split == 'lexical'",
    "random split, MiniLM": "encoder.str.contains('MiniLM')",
    "trained on our sentences": "train == 'agreement/I'",
}
chosen = {name: table.query(query) for name, query in conditions.items()}

# %% [markdown]
# Three of the four conditions have three training runs on one test set. The *lexical split* tests on words that
# training never saw. It has eight folds with one run each, so that every set of words is tested once.
# We pool each condition's test problems, average each problem over its runs, and
# take a 95% interval that allows for problems sharing their words.


# %% tags=["hide-input"]
def summarise(rows: pd.DataFrame) -> pd.DataFrame:
    records = [read_record(folder) for folder in rows["folder"]]
    predictions = pd.concat(record.predictions for record in records)
    columns = {
        "solved": "1x2+5",
        "no_context": "no-context",
        "chance": "chance",
        "lookup": "lookup",
    }
    items = (
        predictions.groupby(["group", "item"])[list(columns)]
        .mean()
        .rename(columns=columns)
    )
    groups = items.index.get_level_values("group")
    intervals = {
        name: share_interval(items[name].to_numpy(), groups)
        for name in ("1x2+5", "no-context")
    }
    found = (
        pd.DataFrame(intervals, index=["low", "high"])
        .T.reindex(items.columns)
        .assign(score=items.mean())
    )
    best = score_table(Study(records).cells).filter([BEST_SHORTCUT], axis=0)
    return pd.concat([found, best])


scores = {name: summarise(rows) for name, rows in chosen.items()}

# %% tags=["hide-input"]
_, panels = plt.subplots(2, 2, figsize=(7, 4), sharex=True, sharey=True)
for axes, (name, each) in zip(panels.flat, scores.items(), strict=True):
    plots.score_bars(axes, each, "F1")
    axes.set(title=name, xlim=(0, 1.17))
    axes.label_outer()
plt.show()


# %% tags=["remove-input"]
def score(condition: str, system: str = "1x2+5") -> str:
    return "{score:.3f} ({low:.2f} to {high:.2f})".format(
        **scores[condition].loc[system]
    )


say(f"""Under the paper's random split, the system reaches {score("random split")} with XLM-R. Without the context,
F1 is {score("random split", "no-context")}. But {chosen["random split"]["sentences_seen"].mean():.0%} of those test
sentences were also in training. Under the lexical split {chosen["lexical split"]["sentences_seen"].mean():.0%} were,
and F1 is {score("lexical split")}.""")
say(f"""all-MiniLM-L6-v2 is an English model with vectors half as long. It reaches {score("random split, MiniLM")},
against {score("random split, MiniLM", "no-context")} without the context.""")
say(f"""Trained on our generated sentences and tested on all of the authors', the system reaches
{score("trained on our sentences")}, against {score("trained on our sentences", "no-context")}. That test has new words,
and also a kind of wrong answer that ours lacks: the subject's number flipped under the same verb.""")
if runs is None:
    assert all(
        each.loc[BEST_SHORTCUT, "score"] == 1 for each in scores.values()
    )
    say("""None of these scores proves that the pattern was learnt. A [shortcut](auditing.ipynb) that sees neither the
    context nor an encoder solves every one of these test problems.""")

# %% [markdown]
# The intervals cover the choice of test problems. How much do the runs differ?

# %% tags=["hide-input"]
spread = {
    name: rows["f1"].agg(["count", "min", "max"])
    for name, rows in chosen.items()
}
show_table(
    pd.DataFrame(spread)
    .T.astype({"count": int})
    .set_axis(["runs", "lowest F1", "highest F1"], axis=1),
    digits=3,
)

# %% [markdown]
# For comparison, {cite:t}`nastase2023` publish an average of 0.871 for XLM-R on agreement. They do not say what it
# runs over. Their main figures test on type III, which is harder, so it is no target for the numbers above.
#
# ## How fast does it learn?

# %% tags=["hide-input"]
_, axes = plt.subplots(figsize=(7, 2.8))
for name, colour in {
    "random split": plots.RED,
    "lexical split": plots.SKY,
}.items():
    for number, folder in enumerate(chosen[name]["folder"]):
        history = read_record(folder).history
        axes.plot(
            history["epoch"],
            history["dev_score"],
            color=colour,
            linewidth=1,
            label=None if number else name,
        )
axes.axhline(
    scores["random split"].loc["chance", "score"],
    color=plots.GREY,
    linestyle="--",
    label="chance",
)
axes.set(xlabel="epoch", ylabel="development F1", ylim=(0, 1.03))
axes.legend(loc="lower right", ncols=3)
plt.show()

# %% [markdown]
# Each line is one run. The development problems are split as the test problems are, so the lexical runs choose
# their epoch on unseen words too.
#
# This page uses one latent and one data set, so it says nothing about whether a joint latent beats a continuous one.
# [The study](performance.ipynb) takes that up.
