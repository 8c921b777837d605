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
# # What does a model learn from shuffled text?

# %% [markdown] tags=["conclusion"]
# It learns something about which words share a sentence, but not to expect their natural order. Only the model of
# natural text is much more surprised by a shuffled sentence than by the real one. All our models are small, and even
# that one predicts a hidden token only a little better than counts of its neighbours do.

# %% [markdown]
# Before we ask what word order in pre-training is good for, we must know that the models differ. So we
# [pre-train](pretrain.ipynb) one small model on each version of a corpus, three times with different seeds. The book's
# corpus is a million words of Wikipedia.
#
# | model | what it reads |
# |---|---|
# | natural text | "the baker opened her shop early" |
# | shuffled runs of 2 words | "opened her shop early the baker" |
# | shuffled words | "shop the early baker her opened" |
# | random words | "of the was river in the", with every word drawn by its frequency |
# | no positions | natural text, but the model cannot see which token stands where |
# | untrained | nothing |

# %% tags=["parameters", "hide-input"]
# Parameters
runs = None  # a folder of run records; None is the book's own

# %% tags=["hide-input"]
import pandas as pd

from blmlib.display import figures, plots
from blmlib.display.pages import conclude, plain, say, show_table
from blmlib.display.words import in_words
from blmlib.experiments.parameters import require_known
from blmlib.pretraining.perplexity import in_print, perplexities, surprise_ratio
from blmlib.pretraining.results import read_cells
from blmlib.runner.sweep import book_runs, unfinished_note

require_known(globals(), ["runs"])
plots.use_style()
cells = read_cells(runs or book_runs("order_models"), "pretrain")
has_several_tests = len({cell.task for cell in cells}) > 1
models = {c.model + f", on {c.task}" * has_several_tests: c for c in cells}
as_ratio = "{score:.2f} ({low:.2f}–{high:.2f})".format_map

# %% [markdown]
# ## Which models expect an order?
#
# *Perplexity* is about how many tokens a model hesitates between when one is hidden, so lower is better. We give each
# model new sentences as they were written, and the same sentences with their words shuffled. Then we divide the second
# perplexity by the first. A model that is blind to order has a ratio of 1.

# %%
texts = {name: dict(list(c.rows.groupby("kind"))) for name, c in models.items()}
ratios = {
    name: surprise_ratio(text["shuffle-1"], text["natural"])
    for name, text in texts.items()
    if {"natural", "shuffle-1"} <= set(text)
}

# %% tags=["hide-input"]
if ratios:
    found, axes = pd.DataFrame(ratios).T, figures.one(1 + 0.25 * len(ratios))
    labels = [plots.wrapped(in_words(name), 24) for name in ratios]
    colours = [plots.colour_of(name) for name in ratios]
    axes.axvline(1, color=plots.GREY, linewidth=0.8)
    axes.hlines(labels, found["low"], found["high"], color=colours)
    axes.scatter(found["score"], labels, color=colours, s=20, zorder=3)
    axes.set(xlabel="ratio of perplexities", xlim=0)
    axes.invert_yaxis()
    figures.show(
        "How many times more a shuffle surprises each model, with 95% intervals over seeds and sentences.",
        "A point for each model, beside a line at a ratio of 1.",
    )
table = pd.DataFrame({name: in_print(c.rows) for name, c in models.items()}).T
table = table.rename(columns={"natural": "as written", "shuffle-1": "shuffled"})
table["ratio"] = pd.Series(ratios, dtype=object).map(as_ratio)
show_table(table.rename(in_words))

# %% tags=["remove-input"]
if runs is None:
    conclude(
        f"""A shuffle makes the model of natural text {ratios["natural"]["score"]:.0f} times as unsure. The model of
        shuffled runs of two words minds it a little. The model of shuffled words is even slightly more at home in
        shuffled text. The model without positions gets the very same tokens both times, so its ratio must be exactly 1,
        which checks our code.""",
        ratios["natural"]["low"] > 5,
        1 < ratios["shuffle-2"]["low"] < ratios["shuffle-2"]["high"] < 3,
        0.9 < ratios["shuffle-1"]["score"] < 1,
        abs(ratios["no-positions"]["score"] - 1) < 1e-4,
    )

# %% [markdown]
# ## Has the shuffled model learnt anything?
#
# A model that had learnt nothing would be indifferent to order too. And a low perplexity can be cheap. A rare word is
# cut into pieces, no shuffle parts them, and one piece gives the next away. So we need two controls. The model of
# random words has the pieces, but no sentences. A *bigram model* only counts which tokens stand side by side in a
# model's own corpus. A ratio below 1 means that a model beats its control.

# %%
written = {name: t["natural"] for name, t in texts.items() if "natural" in t}
against = {"bigrams": {}, "random words": {}}
for name, rows in written.items():
    if "bigram" in rows and not name.startswith("untrained"):
        against["bigrams"][name] = surprise_ratio(rows, rows, ("pll", "bigram"))
    if "frequency" in written and not name.startswith(
        ("frequency", "untrained")
    ):
        of_random_words = surprise_ratio(rows, written["frequency"])
        against["random words"][name] = of_random_words

# %% tags=["hide-input"]
table = pd.DataFrame(against).map(as_ratio, na_action="ignore")
show_table(
    table.rename(in_words).rename_axis(columns="perplexity over that of")
)
if runs is None:
    bigrams, random_words = against.values()
    conclude(
        f"""It has. On natural text, the model of shuffled words has {as_ratio(random_words["shuffle-1"])} of the
        perplexity of the model of random words, so the other words of a sentence do help it. The model
        of natural text is far better than either, but has {as_ratio(bigrams["natural"])} of the perplexity of its
        bigrams. So much of what it knows may be only which token goes next to which. Without positions a model cannot
        even put a word's pieces together, and no trained model does worse.""",
        random_words["shuffle-1"]["high"] < 1,
        random_words["natural"]["high"] < 0.5,
        0.8 < bigrams["natural"]["score"] < bigrams["natural"]["high"] < 1,
        random_words["no-positions"]["low"] > 1,
    )

# %% [markdown]
# ## What was run
#
# This page reads any folder of [`pretrain`](pretrain.ipynb) records:
#
# ```sh
# blmlib run pretrain_results -p runs runs/my_sweep
# ```
#
# Look at the curves before you trust a comparison. They often rest on a plateau and then fall, when the model finds out
# how to look at a token's neighbours. If training ends during that fall, the seeds disagree, and a score says only how
# early each one set off.

# %% tags=["hide-input"]
if trained := {name: c for name, c in models.items() if c.origin["steps"]}:
    axes = figures.one(3.2)
    for name, cell in trained.items():
        for record in cell.records:
            steps, losses = record.history["step"], record.history["loss"]
            [line] = axes.plot(steps, losses, color=plots.colour_of(name), lw=1)
        line.set_label(plots.wrapped(in_words(name), 26))
    axes.set(xlabel="step", ylabel="training loss (nats)")
    figures.legend_below(axes)
    figures.show(
        "Each seed's loss on its own kind of text.",
        "Falling curves of the loss against the step of training.",
    )
table = {name: perplexities(c.rows)["score"] for name, c in models.items()}
table["token frequencies"] = perplexities(cells[0].rows, "unigram")["score"]
show_table(
    pd.DataFrame(table).T.rename(index=in_words, columns=in_words),
    digits=0,
    folded="Every model on every kind of text that was scored",
)
size = cells[0].records[0].summary["data"]["train"]
say(f"""{plain(cells[0].config["corpus"])} gives {size["words"]:,} words. The models are tested on
{plain(cells[0].task)}.""")
if runs is None:
    say(f"""`blmlib sweep book/studies/order_models.yml` redoes these runs. Each model has two layers of width 128 and
    trains for 4,000 steps, which takes about nine minutes on one core. The curves are still falling slowly at the end.
    {unfinished_note("pretrain")}""")

# %% [markdown]
# {cite:t}`sinha2021b` trained models of twelve layers on 16 GB of text. Their *published* perplexities, on each model's
# own kind of text, are 2.1 for natural text, 25.9 for shuffled runs of two words and 104.1 for shuffled words. Their
# natural and fully shuffled models are both above 200 on the other's text. Those models have another vocabulary, so
# compare the pattern and not the size.
#
# ## What we learnt

# %% [markdown] tags=["conclusion"]
# The models differ as they should. One expects an order, one knows which words keep company but expects no order of
# them, and one knows neither. So we can now ask [what each kind of knowledge is worth](order_results.ipynb).

# %% [markdown]
# A comparison of corpora says something only if each model has first beaten a control that has learnt less.
