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
# # Does pre-training need word order?

# %% [markdown] tags=["conclusion"]
# For our small models it matters, most of all when a task has few examples. With 100 of them, pre-training on shuffled
# words keeps about three fifths of its benefit in tagging words, and none that we can see in parsing. But with enough
# fine-tuning the shuffled model comes close to the natural one, and so does a model of random words.

# %% [markdown]
# {cite:t}`sinha2021b` found that a large model loses surprisingly little when it is pre-trained on shuffled text. They
# suggest that pre-training mostly teaches which words keep company, and that fine-tuning supplies what a task needs of
# word order. We ask both questions of [our small models](pretrain_results.ipynb).
#
# Models this small hardly learn the paper's tasks. So we use [three tasks from a treebank](word_finetune.ipynb), which
# they can learn. *Tagging* gives each word its part of speech. *Parsing* finds the word that each word depends on.
# *Swaps* asks which of "the dog barked loudly" and "the barked dog loudly" is the real sentence.

# %% tags=["parameters", "hide-input"]
# Parameters
runs = None  # a folder of run records; None is the book's own

# %% tags=["hide-input"]
import pandas as pd

from blmlib.display import figures, plots
from blmlib.display.pages import conclude, say, show_table
from blmlib.display.plots import with_ends, with_interval
from blmlib.display.words import in_words
from blmlib.experiments.parameters import require_known
from blmlib.experiments.scores import difference, score
from blmlib.pretraining.order_results import (
    leads,
    read_word_tasks,
    scores_of,
    surviving_share,
)
from blmlib.pretraining.perplexity import surprise_ratio
from blmlib.pretraining.published import FINETUNED
from blmlib.pretraining.results import read_cells
from blmlib.runner.sweep import book_runs, unfinished_note

require_known(globals(), ["runs"])
plots.use_style()

# %% [markdown]
# ## Does pre-training help at all?
#
# If it did not, there would be nothing for a shuffle to lose. We start with the fewest examples. The *gain* of a model
# is its score minus that of an untrained model, which is fine-tuned in just the same way.

# %%
found = read_word_tasks(runs or book_runs("order_tasks"))
as_written = {key: m for key, m in found.items() if key.order == "natural"}
scores = {key: scores_of(models) for key, models in as_written.items()}
gains = {key: leads(m, over="untrained") for key, m in as_written.items()}
fewest = {key.task: key for key in reversed(as_written)}

# %% tags=["hide-input"]
titles = {str(key): key for key in as_written if key in fewest.values()}
for title, axes in figures.each_panel(
    titles,
    2.5,
    """The share of right answers after fine-tuning, for each kind of pre-training, with 95% intervals over seeds and
    test sentences. The last bar is a control that only counts words. On swaps, a guess gets 0.5.""",
    "A bar for each kind of pre-training.",
):
    figures.bars(axes, scores[titles[title]], "share right")
if runs is None:
    tagging, parsing, swaps = titles.values()
    whole = {key: table.loc["natural"] for key, table in gains.items()}
    conclude(
        f"""It does. With 100 sentences, natural text gains {with_ends(whole[tagging])} in tagging,
        {with_ends(whole[parsing])} in parsing and {with_ends(whole[swaps])} on swaps. The model without positions gets
        exactly a half on swaps, as it must, and parses worst.""",
        all(whole[key]["low"] > 0.05 for key in titles.values()),
        scores[swaps]["score"]["no-positions"] == 0.5,
        scores[parsing]["score"].idxmin() == "no-positions",
    )

# %% [markdown]
# ## How much of the gain survives shuffling?
#
# We divide the gain of each other model by that of natural text. A share of 1 means that nothing was lost, and 0 that
# the model is no better than an untrained one. A share is given only where natural text clearly gains something.

# %%
shares = {
    variant: {key: surviving_share(m, variant) for key, m in as_written.items()}
    for variant in ("shuffle-2", "shuffle-1", "frequency")
}

# %% tags=["hide-input"]
table = {
    "gain of natural text": [
        with_ends(each.loc["natural"]) if "natural" in each.index else ""
        for each in gains.values()
    ]
}
for variant, each in shares.items():
    table[f"share with {in_words(variant)}"] = [
        with_ends(share) if share else "" for share in each.values()
    ]
show_table(pd.DataFrame(table, [*map(str, as_written)]))
if runs is None:
    kept = shares["shuffle-1"]
    conclude(
        f"""It depends on the task. With 100 sentences, shuffled words keep {with_ends(kept[tagging])} of the gain in
        tagging, and {with_ends(kept[swaps])} on swaps. In parsing they do no better than the untrained model, though
        three seeds leave that share very uncertain. Shuffled runs of two words, which leave some neighbours together,
        keep more on all three.""",
        0.55 < kept[tagging]["value"] < 0.65 and kept[tagging]["high"] < 1,
        kept[parsing]["low"]
        < kept[parsing]["value"]
        < 0
        < kept[parsing]["high"],
        all(
            shares["shuffle-2"][key]["value"] > kept[key]["value"]
            for key in titles.values()
        ),
    )

# %% [markdown]
# ## Is what survives a knowledge of which words keep company?
#
# That is the paper's explanation, and the model of random words tests it. Its text has no sentences at all. It can only
# have learnt how common each word is, and how a word is put together from its pieces. So the lead of shuffled words
# over random words is what the company of a word adds.

# %%
company = {
    str(key): difference(models["shuffle-1"], models["frequency"])
    for key, models in as_written.items()
    if {"shuffle-1", "frequency"} <= set(models)
}
company = pd.DataFrame(company, ["value", "low", "high"]).T

# %% tags=["hide-input"]
if len(company):
    axes = figures.one(0.9 + 0.25 * len(company))
    plots.differences(axes, company, "shuffled minus random words")
    figures.show(
        "The lead of shuffled words over random words, with 95% intervals over seeds and test sentences.",
        "A point with its interval for each task and count of sentences, beside a line at 0.",
    )
if runs is None:
    others = company.drop(str(tagging))
    conclude(
        f"""In tagging it partly is: the lead of {with_ends(company.loc[str(tagging)])} is about a third of what natural
        text gains there. In parsing and on swaps, random words do about as well, and the lead is never more than
        {others["value"].max():.2f}. A likely reason is that every corpus keeps the pieces of a word in order. That
        teaches a model to look at the next token, which is just what those tasks need. We have not tested that
        reason.""",
        company["low"][str(tagging)] > 0,
        0.25
        < company["value"][str(tagging)] / gains[tagging]["value"]["natural"]
        < 0.4,
        (others["value"].abs() < 0.03).all(),
    )

# %% [markdown]
# The paper's large models differ from ours here: random words keep little of their gain. Below are their shares. We
# work them out from its *published* scores. MNLI asks whether one sentence follows from another, PAWS whether two mean
# the same, SST-2 whether a review is favourable, and CoLA whether a sentence is acceptable.

# %% tags=["hide-input"]
published = FINETUNED - FINETUNED.loc["untrained"]
published = (published / published.loc["natural"]).loc[list(shares)]
show_table(published.T.rename(index=in_words, columns=in_words))

# %% [markdown]
# ## Does fine-tuning supply the order?
#
# The shuffled model [does not prefer the natural order](pretrain_results.ipynb) when its pre-training ends. So if it
# catches up with the natural one as we fine-tune both for longer and on more sentences, fine-tuning has supplied what
# it lacked.

# %%
behind = {
    key: difference(models["natural"], models["shuffle-1"])
    for key, models in as_written.items()
    if {"natural", "shuffle-1"} <= set(models)
}

# %% tags=["hide-input"]
tasks = [key.task for key in as_written]
for task, axes in figures.each_panel(
    [task for task in dict.fromkeys(tasks) if tasks.count(task) > 1],
    3.1,
    """Scores after fine-tuning on more sentences, with 95% intervals. The largest sample also gets the most steps.""",
    "A line for each kind of pre-training, against the count of training sentences.",
):
    curves = pd.concat(
        {k.sentences: t for k, t in scores.items() if k.task == task}
    )
    for name, curve in curves.groupby(level=1, sort=False):
        if len(curve := curve.droplevel(1)) == tasks.count(task):
            colour, label = (
                plots.colour_of(name),
                plots.wrapped(in_words(name), 20),
            )
            axes.plot(
                curve["score"], "o-", color=colour, label=label, markersize=4
            )
            axes.vlines(curve.index, curve["low"], curve["high"], color=colour)
    sizes = curves.index.levels[0]
    axes.set(xscale="log", xlabel="training sentences", ylabel="share right")
    axes.set_xticks(sizes, [f"{size:,}" for size in sizes])
    axes.minorticks_off()
    if axes.lines:
        figures.legend_below(axes)
if runs is None:
    parsed, swapped = (key._replace(sentences=4000) for key in (parsing, swaps))
    conclude(
        f"""It supplies much of it. From 100 sentences to 4,000, the natural model's lead over the shuffled one falls
        from {with_ends(behind[parsing])} to {with_ends(behind[parsed])} in parsing, and from
        {with_ends(behind[swaps])} to {with_ends(behind[swapped])} on swaps. The untrained model does not catch up in
        that time, so pre-training still helps, even without order. On swaps, though, the shuffled model is still no
        better than counts of neighbours. And there, 1,000 sentences do not narrow the lead at all. The runs on 4,000
        also have four times the steps, so we cannot say whether sentences or steps did it.""",
        0
        < behind[parsed]["low"]
        < behind[parsed]["high"]
        < behind[parsing]["low"],
        0 < behind[swapped]["value"] < behind[swaps]["value"] / 2,
        behind[swaps._replace(sentences=1000)]["value"]
        > behind[swaps]["value"],
        gains[parsed]["low"]["shuffle-1"] > 0.03
        and gains[swapped]["low"]["shuffle-1"] > 0.1,
        scores[swapped]["score"]["shuffle-1"]
        < scores[swapped]["score"]["counts alone"],
    )

# %% [markdown]
# The paper has one more test. If a model gets its order from fine-tuning, then shuffling the fine-tuning sentences too
# should take it away. The test sentences stay as they were written.

# %%
crossed = {
    (f"{key.task}, {key.sentences:,} sentences", in_words(name)): {
        "fine-tuned as written": score(models[name]),
        "fine-tuned shuffled": score(rows),
    }
    for key, models in as_written.items()
    for name, rows in found.get(key._replace(order="shuffled"), {}).items()
    if name in models
}

# %% tags=["hide-input"]
if crossed:
    show_table(pd.DataFrame(crossed).T.map(with_interval))
else:
    say("*No model here was fine-tuned in both orders.*")
if runs is None:
    natural, shuffled, _ = (
        row["fine-tuned shuffled"]["score"] for row in crossed.values()
    )
    counts = scores[parsing._replace(sentences=1000)]["score"]["counts alone"]
    conclude(
        f"""It does: the shuffled model falls to {shuffled:.2f}, where counts alone get {counts:.2f}. But the natural
        model falls to {natural:.2f} too. Shuffled sentences teach a parser to ignore order, whatever it knew before. So
        on this task the test cannot tell where order came from, and the curves above are the better evidence.""",
        max(natural, shuffled) < counts,
    )

# %% [markdown]
# ## What was run
#
# This page reads any folder of [`word_finetune`](word_finetune.ipynb) records:
#
# ```sh
# blmlib run order_results -p runs runs/my_sweep
# ```

# %% tags=["hide-input"]
for title, shown in (
    ("Every score, with its interval", lambda rows: with_interval(score(rows))),
    (
        "Each seed's score",
        lambda rows: " / ".join(
            rows.groupby("run")["solved"].mean().map(plots.as_score)
        ),
    ),
):
    table = {
        str(key): {in_words(name): shown(rows) for name, rows in models.items()}
        for key, models in found.items()
    }
    show_table(pd.DataFrame(table).T, folded=title)
if runs is None:
    gate = read_word_tasks(book_runs("order_gate_tasks"))
    passed = [leads(gate[key]).loc["natural"] for key in titles.values()]
    on_dev = {
        cell.model: cell.rows.query("kind == 'natural'")
        for cell in read_cells(book_runs("order_gate_models"), "pretrain")
    }
    ratio = surprise_ratio(on_dev["shuffle-1"], on_dev["frequency"])
    conclude(
        f"""**Before we saw any test score, the first seed had to pass three checks on development data.** Natural
        text had to gain 0.05 on two tasks, and gained {passed[0]["value"]:.2f}, {passed[1]["value"]:.2f} and
        {passed[2]["value"]:.2f}. Shuffled words had to give a lower perplexity than random ones, and gave
        {with_interval(ratio)} of it. And the model without positions had to be at chance on swaps, which it was.""",
        all(each["value"] > 0.05 for each in passed),
        ratio["high"] < 1,
        gate[swaps]["no-positions"]["solved"].mean() == 0.5,
    )
    say(f"""[The manual](../book/pretraining.md) lists the sweep files that redo all of it. The treebank
    is the English Web Treebank, cut to sentences of 5 to 28 words, and 1,000 of its test sentences are used. Each of
    three seeds has its own pre-trained models and its own sample of training sentences. Fine-tuning takes about 300
    steps, or 1,250 for 4,000 sentences. {unfinished_note("word_finetune", "minimal_pairs")}""")
    asked = read_cells(book_runs("order_pairs"), "minimal_pairs")
    zorro = {cell.model: score(cell.rows) for cell in asked}
    conclude(
        f"""We also gave the first seed the minimal pairs of [Zorro](../book/pairs.md), with no fine-tuning. Natural
        text solved {with_interval(zorro["natural"])} and the untrained model {with_interval(zorro["untrained"])}, so
        that test says nothing about these models, and we stopped there.""",
        zorro["natural"]["score"] < zorro["untrained"]["high"],
    )
    for limit in (
        """Five things limit the result. First, we chose the tasks because they need order, and we chose the way of
        pre-training in short unrecorded trials on development data. Finding swaps is also much like the natural model's
        own pre-training. Second, each task has one learning rate, chosen on development data, and the shuffled model's
        scores depend much on it.""",
        """Third, every model that has positions, even the untrained one, starts with a built-in liking for nearby
        tokens. That may make the untrained model a harder control than usual, and the shares smaller. Fourth, we added
        the runs of random words on 4,000 sentences after seeing the other test scores of two seeds. Last, the intervals
        are not corrected for the number of comparisons.""",
    ):
        say(limit)

# %% [markdown]
# ## What we learnt

# %% [markdown] tags=["conclusion"]
# As the paper suggests, fine-tuning can teach a model of shuffled text much of the word order that a task needs. But
# natural pre-training stays ahead, and by more when examples are few. And in our parsing and swaps, what shuffled
# text gives is hardly more than random words give. Our models are far too small to say what happens in a large one.

# %% [markdown]
# Whether order in pre-training matters depends on the task, and on how much the model is then taught. So test with few
# examples and with many. Few show best how the corpora differ, but the shuffled model's gain in parsing appears only
# with more.
