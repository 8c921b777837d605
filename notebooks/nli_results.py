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
# # Do models of inference need word order?

# %% [markdown] tags=["conclusion"]
# They need it surprisingly little. The best model that we tested, RoBERTa-large, gets nine pairs in ten right as they
# are written, and still gives the right label to about three in four of their shuffles. That agrees with the main
# finding of {cite:t}`sinha2021`, though most of their exact figures are not reproduced at our scale.

# %% [markdown]
# This page reads the records of many runs of [the last chapter's experiment](nli.ipynb). In each, a model reads a
# premise and a hypothesis, such as *The dog chased the cat* and *The cat was chased*, and says whether the first
# entails the second. Then it reads *permutations* of the pair, such as *cat the dog The chased*. A permutation is
# *accepted* if it still gets the right label.
#
# | models | what they are |
# |---|---|
# | RoBERTa-large, BART-large | large transformers, which their makers trained for inference on all of MNLI |
# | DistilBERT | a smaller transformer, which we trained on a small part of MNLI |
# | InferSent, BiLSTM, ConvNet | older and simpler networks, which we trained from word vectors |
#
# | data sets | what they are |
# |---|---|
# | MNLI | English pairs from many kinds of text |
# | SNLI | simpler English pairs, about photographs |
# | ANLI | English pairs that were written to fool models, in three rounds {cite:p}`nie2020` |
# | hard pairs | those whose hypothesis alone misleads a simple classifier {cite:p}`gururangan2018` |
# | OCNLI | Chinese pairs, on which we trained the three networks anew |

# %% tags=["parameters", "hide-input"]
# Parameters
runs = None  # a folder of run records; None is the book's own

# %% tags=["hide-input"]
import pandas as pd

from blmlib.display import figures, plots
from blmlib.display.pages import conclude, plain, say, show_table
from blmlib.display.plots import with_interval
from blmlib.display.words import in_words
from blmlib.experiments import stats
from blmlib.experiments.parameters import require_known
from blmlib.models.token_check import warnings_of
from blmlib.nli import results
from blmlib.nli.acceptance import NAMES
from blmlib.nli.controls import CONTROLS
from blmlib.nli.effects import lead_over_bag, overlap_effects
from blmlib.nli.published import (
    MEASURES,
    PEOPLE,
    compared_with_published,
    published_for,
)
from blmlib.runner.notebooks import book_results
from blmlib.runner.sweep import unfinished_note

require_known(globals(), ["runs"])
plots.use_style()

# %% [markdown]
# ## How many shuffled pairs keep their label?
#
# For each model, we set its accuracy on the pairs as written beside the share of permutations that it accepts. A model
# that needed word order would fall to the level of guessing. We also show a *bag of words*, a simple classifier that
# knows only which words a sentence has, and so scores the same in any order.

# %%
cells = results.read_cells(runs or book_results())  # a model on a test set
if runs is None:  # the runs on MiniLM have a chapter of their own
    cells = [cell for cell in cells if "MiniLM" not in cell.model]
tests = {}
for cell in cells:
    tests.setdefault(cell.test, []).append(cell)
written = {cell: cell.measures().loc["accuracy"] for cell in cells}
shuffled = {cell: cell.measures().loc["acceptance"] for cell in cells}
leads = {cell: lead_over_bag(cell.rows) for cell in cells}

# %% tags=["hide-input"]
drawn = sorted(tests.values(), key=len, reverse=True)[: figures.MOST_PANELS]
titles = [in_words(own[0].test) for own in drawn]
height = 1.5 + 0.3 * max(map(len, drawn))
for axes, own in zip(figures.panels(titles, height), drawn, strict=True):
    for offset, name, scores in (
        (-0.15, "as written", written),
        (0.15, "shuffled", shuffled),
    ):
        found = pd.DataFrame([scores[cell] for cell in own])
        at = [place + offset for place in range(len(own))]
        colour = plots.ORANGE if offset > 0 else plots.BLUE
        axes.hlines(at, found["low"], found["high"], color=colour)
        axes.plot(
            found["score"], at, "os"[offset > 0], color=colour, ms=4, label=name
        )
    bags = [cell.rows["bag_solved"].mean() for cell in own]
    axes.plot(
        bags, range(len(own)), "x", color=plots.DARK, label="bag of words"
    )
    axes.axvline(
        1 / own[0].counts[1], color=plots.GREY, ls="--", label="guessing"
    )
    names = [plots.wrapped(in_words(cell.model), 16) for cell in own]
    axes.set_yticks(range(len(own)), names, fontsize="small")
    axes.set(xlim=(0, 1), ylim=(len(own) - 0.5, -0.5))
    axes.set_xlabel("share with the right label")
    figures.legend_below(axes)
figures.show(
    """Accuracy on the pairs as written, and the share of their permutations that are accepted. Lines are 95% intervals.
    At most four test sets are drawn, and the tables at the end have all.""",
    "For each model, a point for the pairs as written and one for the shuffled pairs.",
)
for warning in dict.fromkeys(
    w for cell in cells for w in warnings_of(cell.summary)
):
    say(f"**Warning.** {plain(warning)}")
if untested := sum(stats.too_few(cell.rows["premise"]) for cell in cells):
    say(
        f"*Rows with fewer than ten premises have no interval, and are not tested: {untested} of {len(cells)}.*"
    )

# %% tags=["remove-input"]
if runs is None:
    roberta = max(drawn[0], key=lambda cell: written[cell]["score"])
    large = [c for c in cells if c.config["system"] == "pretrained"]
    able = [c for c in large if not c.test.startswith("anli")]
    conclude(
        f"""On MNLI, RoBERTa-large solves {with_interval(written[roberta])} of the pairs as written, and accepts
        {with_interval(shuffled[roberta])} of their permutations. So a shuffle costs it something, but leaves it far
        above guessing, and even above the bag of words. BART-large does much the same, and so do both on SNLI.""",
        roberta.model == "roberta-large-mnli",
        abs(written[roberta]["score"] - 0.9) < 0.03,
        abs(shuffled[roberta]["score"] - 0.75) < 0.03,
        all(shuffled[c]["low"] > c.rows["bag_solved"].mean() for c in able),
        all(shuffled[c]["score"] < written[c]["score"] for c in able),
    )
    conclude(
        """The other rows say little about word order. The models that we trained are hardly better than the bag of
        words, so they have little to lose in a shuffle. On ANLI, no model does clearly better than guessing even on the
        pairs as written.""",
        all(leads[c]["value"] < 0.07 for c in cells if c not in large),
        all(written[c]["low"] < 1 / 3 for c in tests["anli/R1/dev.jsonl"]),
    )

# %% [markdown]
# ## Does it hold on harder pairs?
#
# Many pairs give their label away in the hypothesis alone, as when *nobody* points to a contradiction. Such a cue
# survives any shuffle, and so might explain all of the above. In the *hard pairs*, a simple classifier finds no such
# cue. We take the model that has the most test sets, and show it on all of them. The published figures rest on 100
# permutations of a pair, and most of the book's own on 20.

# %%
by_model = {}
for cell in cells:
    by_model.setdefault(cell.model, {})[in_words(cell.test)] = cell
model, everywhere = max(by_model.items(), key=lambda each: len(each[1]))
columns = ["accuracy", "acceptance", "omega_rand", "p_correct"]
on_sets = {
    name: results.measures_in_print(cell.rows, *cell.counts)[columns]
    for name, cell in everywhere.items()
}

# %% tags=["hide-input"]
for name, cell in everywhere.items():
    on_sets[name]["pairs"] = f"{cell.data['problems']:,}"
    if (published := published_for(cell)) is not None:
        for measure in ("accuracy", "omega_rand", "p_correct"):
            on_sets[name][measure] += f"; published {published[measure]:.2f}"
table = pd.DataFrame(on_sets).T.rename(columns=NAMES)
show_table(table.rename_axis(columns=in_words(model)))

# %% tags=["remove-input"]
if runs is None:
    hard = [everywhere[f"{name}, hard pairs"] for name in ("MNLI", "SNLI")]
    anli = [everywhere[f"ANLI round {number}"] for number in (1, 2, 3)]
    bag = [cell.rows["bag_solved"].mean() for cell in hard]
    leak = [cell.measures("hypothesis")["score"]["acceptance"] for cell in hard]
    conclude(
        f"""It holds. On the hard pairs, RoBERTa accepts {with_interval(shuffled[hard[0]])} of MNLI's permutations and
        {with_interval(shuffled[hard[1]])} of SNLI's. Our control that reads only the hypothesis gets {leak[0]:.2f} and
        {leak[1]:.2f} there, and the bag of words {bag[0]:.2f} and {bag[1]:.2f}. So simple cues in the hypothesis are
        not the whole explanation, though RoBERTa may find subtler ones. ANLI adds nothing. Its later rounds were
        written against models like this one, which does no better than guessing on them as written, here as in the
        paper.""",
        all(shuffled[cell]["low"] > 0.5 for cell in hard) and max(leak) < 0.4,
        all(written[cell]["score"] < 1 / 3 for cell in anli[1:]),
        all(written[cell]["low"] < 1 / 3 for cell in anli),
    )

# %% [markdown]
# ## Would a person do the same?
#
# A shuffle may leave enough for anyone to guess the label. We tested no people, but the paper did. It gave two experts
# in inference 200 permutations, all of which RoBERTa had accepted. These are its *published* shares of right answers,
# with their margins of error. The last two columns part the permutations by whether RoBERTa had solved the pair as
# written.

# %%
people = {
    part: PEOPLE[part].apply("{0.score:.2f} ± {0.margin:.2f}".format, axis=1)
    for part in ("all", "solved", "failed")
}
show_table(pd.DataFrame(people))

# %% [markdown]
# One expert did better than guessing, and the other about as well as guessing. So at least one person found something
# in a shuffle, and neither found all that the model did. The comparison favours the model, since the permutations were
# picked for its success.

# %% [markdown]
# ## Is it a few pairs, or most of them?
#
# A mean could hide two kinds of pair, some that survive every shuffle and some that survive none. So we take the most
# accurate model on the first test set, and ask how many pairs have more than a given share of their permutations
# accepted. [The three Ω measures](permutation.ipynb) are points on this curve.

# %%
best = max(drawn[0], key=lambda cell: written[cell]["score"])
shown = ["accuracy", "acceptance", "omega_max", "omega_rand", "omega_all"]
table = results.measure_table(best.rows, *best.counts)
show_table(table.loc[[NAMES[measure] for measure in shown]])

# %% tags=["hide-input"]
named = f"{in_words(best.model)} on {in_words(best.test)}"
results.plot_omega(axes := figures.one(3.4), best.rows, *best.counts)
figures.legend_below(axes)
figures.show(
    f"{named}, with its three controls. The flatter a curve is, the less the order matters.",
    "Four falling step curves: the model's, and those of its three controls.",
)

# %% tags=["remove-input"]
if runs is None:
    omega = best.measures()["score"]
    conclude(
        f"""It is most of them. For {omega["omega_rand"]:.0%} of the pairs, RoBERTa accepts more permutations than
        guessing would. Note that the random guesser has the same Ω max as RoBERTa, which is why we do not lean on that
        measure.""",
        omega["omega_rand"] > 0.7,
        omega["omega_max"] == best.measures("random")["score"]["omega_max"],
    )

# %% [markdown]
# ## Is the model at least unsure?
#
# It might give the right label only by a hair. *Entropy* measures its doubt: 0 nats is certainty, and 1.1 nats is three
# equally likely labels. We take the pairs that it solved, and compare its doubt as written with its doubt about the
# permutations that it accepted.

# %%
solved = best.rows.query("solved")
doubt = solved[["entropy", "entropy_accepted"]].median()

# %% tags=["hide-input"]
results.plot_entropy(axes := figures.one(), best.rows, best.counts[1])
labels = [
    "all pairs,\nas written",
    "accepted, of\nsolved pairs",
    "accepted, of\nfailed pairs",
]
axes.set_xticklabels(labels, fontsize="small")
figures.show(
    f"""The doubt of {named}. A box holds the middle half of the pairs, and the dashed line is the doubt of knowing
    nothing.""",
    "Box plots of entropy for pairs as written, and for the accepted permutations of solved and of failed pairs.",
)

# %% tags=["remove-input"]
if runs is None:
    conclude(
        f"""Yes, it is less sure. RoBERTa's median entropy rises from {doubt["entropy"]:.2f} to
        {doubt["entropy_accepted"]:.2f} nats, and the paper's plot shows about 0.69 for the latter. So the model does
        notice that something is wrong. Yet it usually keeps its answer.""",
        doubt["entropy_accepted"] > doubt["entropy"] + 0.4,
    )

# %% [markdown]
# ## Does the order that survives explain it?
#
# The paper finds that a permutation is accepted more often if it keeps more pairs of neighbouring words, as measured by
# [BLEU-2](permutation.ipynb). But short sentences keep more neighbours by luck, and may be easier for other reasons. So
# we compare each permutation only with the others of its own pair. For each model and data set, we take the interval
# for what a permutation gains by keeping more neighbours. Then we count the intervals that lie wholly above zero, and
# those wholly below it.

# %%
gains = [results.gain_from_bigrams(cell.bleu) for cell in cells]
gains = pd.DataFrame(
    [each for each in gains if each != (-1, 1)], columns=["low", "high"]
)
helped, hurt = (gains["low"] > 0).sum(), (gains["high"] < 0).sum()

# %% tags=["hide-input"]
results.plot_by_bleu(axes := figures.one(2.8), best.bleu)
figures.legend_below(axes)
figures.show(
    f"Acceptance by BLEU-2, for {named}. If surviving neighbours helped, the line within pairs would rise.",
    "Two lines of acceptance against BLEU-2: over all pairs, and within pairs.",
)
if runs is None:
    conclude(
        f"""We find no such effect within pairs. In none of our {len(gains)} tests of a model on a data set does the
        interval exclude zero. For the two large models the intervals are wide, so a modest gain is not ruled out.""",
        helped == hurt == 0,
    )
elif len(gains):
    say(f"""Of {len(gains)} tests with enough premises, the interval lies above zero in {helped}, and below it in
    {hurt}.""")
else:
    say("*No run has enough premises for a test.*")

# %% [markdown]
# ## Do familiar kinds of neighbour explain it?
#
# The paper offers a second explanation. In training, *shop* may mostly stand near articles, adjectives and verbs, and a
# shuffle can happen to put it near the same kinds of word. A word's *mini-tree* is the four commonest parts of speech
# within two places of it in training. The *overlap* is the share of those four that it has in a given sentence too.
#
# If models lean on this, the pairs that keep the most overlap should be accepted most. That compares different pairs,
# so we also compare each pair's accepted permutations with its rejected ones.

# %%
effects = {cell: overlap_effects(cell.rows) for cell in cells}
effects = {cell: each for cell, each in effects.items() if each is not None}
first = {
    in_words(c.model): each for c, each in effects.items() if c in drawn[0]
}

# %% tags=["hide-input"]
if first:
    labels = {
        "between": "rank correlation",
        "within": "accepted minus rejected",
    }
    titles = [f"{kind} pairs" for kind in labels]
    height = 1.2 + 0.3 * len(first)
    for axes, kind in zip(figures.panels(titles, height), labels, strict=True):
        found = pd.DataFrame(
            {name: each.loc[kind] for name, each in first.items()}
        )
        plots.differences(axes, found.T, labels[kind])
    figures.show(
        f"""Whether overlap goes with acceptance on {in_words(best.test)}, with 95% intervals. The explanation predicts
        points to the right of zero.""",
        "For each model, the correlation between kept overlap and acceptance, with its interval.",
    )
else:
    say(
        "*No run on the first test set has a treebank and enough pairs for this.*"
    )
if runs is None:
    between, within = (
        pd.DataFrame(each.loc[kind] for each in effects.values())
        for kind in labels
    )
    conclude(
        f"""Our runs give it next to no support. Between pairs, overlap clearly helps in one of the {len(effects)} tests
        on English data, which luck could explain, and it goes with *less* acceptance in {(between["high"] < 0).sum()}.
        Within pairs, accepted and rejected permutations never differ by more than {within["value"].abs().max():.0%} of
        the overlap.""",
        (between["low"] > 0).sum() == 1,
        within["value"].abs().max() < 0.03,
    )

# %% [markdown]
# ## Do we get the published figures?
#
# The paper and its code give five measures for each model. We ask whether each published figure lies inside our
# interval. Ω max and Pᶠ depend on the count of permutations, so we compare them only where we have the paper's 100. We
# compare nothing that rests on fewer than ten premises.

# %%
compared = compared_with_published(cells)
places = pd.crosstab(compared["model"].map(in_words), compared["place"])
show_table(places.rename_axis(index=None, columns=None))

# %% tags=["remove-input"]
if runs is None:
    tested = compared.query("place != 'not compared'")
    inside = tested["place"] == "inside"
    given = tested["system"] == "pretrained"
    conclude(
        f"""Mostly we do not: **{inside.sum()} of {len(inside)}** published figures lie inside our intervals. For the
        two large models, whose weights we download, {inside[given].sum()} of {given.sum()} do. That is a weak test,
        since we give them at most {max(cell.data["problems"] for cell in large)} pairs, and their intervals are wide.
        For the four models that we train ourselves, only {inside[~given].sum()} of {(~given).sum()} do. Those learn
        from far fewer pairs than the paper's, and are trained once each, so a miss does not show that the paper is
        wrong.""",
        inside.mean() < 0.5
        and inside[~given].mean() < 0.5 < inside[given].mean(),
        tested.groupby(given)["model"].nunique().tolist() == [4, 2],
        all(len(cell.records) == 1 for cell in cells),
    )
elif compared.empty:
    say("*No run here has a published figure.*")

# %% [markdown]
# ## What was run
#
# The paper tests every pair that can be permuted, 100 times, with models that were trained on all 393,000 pairs of
# MNLI. We test fewer pairs, which widens the intervals. Where we also use fewer permutations, Ω max is lower and Pᶠ
# higher for that reason alone. No count on this page is corrected for the number of comparisons.
#
# In these tables, brackets hold 95% intervals over premises and runs. A measure that rests on fewer than ten premises
# has its counts there instead. The published figures come with the paper's code, or for OCNLI and the later rounds of
# ANLI from the paper. That code keeps only the pairs with at least eight words on each side, so we give our figures for
# those too.

# %% tags=["hide-input"]
sizes, ours, beside, controls = {}, {}, {}, {}
for cell in cells:
    key, data = (in_words(cell.test), in_words(cell.model)), cell.data
    training = cell.summary["data"].get("train", {}).get("problems")
    sizes[key] = {
        "trained here on": ""
        if cell.config["system"] == "pretrained"
        else f"{training:,}",
        "runs": len(cell.records),
        "too short": f"{data['dropped']:,} of {data['labelled']:,}",
        "pairs tested": f"{data['problems']:,}",
        "permutations": cell.counts[0],
    }
    ours[key] = results.measures_in_print(cell.rows, *cell.counts)
    ours[key]["respaced"] = results.in_print(
        cell.rows, cell.rows["spaced_solved"]
    )
    for control, name in CONTROLS.items():
        sample = f"{data['problems']:,} pairs × {cell.counts[0]}"
        found = cell.measures(control)["score"].dropna().map(plots.as_score)
        twins = controls.setdefault((key[0], name, sample), [])
        twins += [] if any(found.equals(each) for each in twins) else [found]
    if (published := published_for(cell)) is not None:
        longer = results.measures_in_print(
            cell.rows.query("words >= 8"), *cell.counts
        )
        beside[*key, "ours"] = ours[key][MEASURES]
        beside[*key, "ours, 8+ words"] = longer[MEASURES]
        beside[*key, "published"] = published.map("{:.2f}".format)
controls = {
    (*key, n + 1): each
    for key, found in controls.items()
    for n, each in enumerate(found)
}
for title, table in {
    "The size of each run": sizes,
    "Every measure of every model": ours,
    "The controls, for each sample and training set": controls,
    "Our figures beside the published ones": beside,
}.items():
    if table:
        show_table(pd.DataFrame(table).T.rename(columns=NAMES), folded=title)
if runs is None:
    say("""The paper also has MNLI's mismatched development set and SNLI's test set. We have their hard pairs in place
    of those, so the paper's figures do not compare. Our three networks read a transformer's word vectors where the
    paper's read those of GloVe. Of the MNLI pairs that we train on, 10,000 come from a copy that lacks full stops, and
    only the last of each is put back. The sweep files `nli_transformers.yml` and `nli_networks.yml` in `book/studies`
    redo these runs. `nli_as_published.not-run.yml` is the paper's whole grid, which we have not run.""")
    if note := unfinished_note("nli"):
        say(note)

# %% [markdown]
# This command makes the same page for a folder of your own runs:
#
# ```sh
# blmlib run nli_results -p runs runs/my_sweep
# ```

# %% [markdown] tags=["conclusion"]
# ## What we learnt
#
# The two large models keep most of their right answers when every word is out of place. For RoBERTa, that holds even
# where the hypothesis alone misleads a simple classifier. It does grow less sure, so it is not blind to order. We could
# not confirm the paper's two explanations, and our own small models are too weak to add anything. [The next
# chapter](max_entropy.ipynb) tries to teach a model to reject nonsense.
