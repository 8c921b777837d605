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
# # Can a solver cope with new words?

# %% [markdown] tags=["conclusion"]
# Yes, if it may read every token. On context-proof agreement with new words, the paper's solver mostly fails and our
# own, the *matcher*, nearly always succeeds. Most of that gap comes from what they read, and a smaller part from their
# design. The new words have little to do with it, since the paper's solver fails there on familiar words too.

# %% [markdown]
# A system that has learnt a rule should not care which words the rule is applied to. Say that it has learnt to continue
# a pattern with *le chat sous la table* (the cat under the table). It should then continue the same pattern with *la
# lettre pour le fermier* (the letter for the farmer), though training had neither a letter nor a farmer.
#
# The paper's solver gets one vector for each sentence. An encoder also has a vector for each *token*, which is a word
# or a piece of one. **The matcher reads all of those, and learns how to pool them.** Its encoder is as frozen as
# before, and it too scores each candidate alone.

# %% tags=["parameters", "hide-input"]
# Parameters
runs = None  # a folder of run records; None is the book's own

# %% tags=["hide-input"]
import numpy as np
import pandas as pd

from blmlib.blm.analysis import contrast, trial
from blmlib.blm.analysis.controls import (
    NO_CONTEXT,
    SINGLE_ROW,
    controls_of,
)
from blmlib.blm.analysis.coverage import every_score, say_limits
from blmlib.blm.analysis.study import BEST_SHORTCUT, Study
from blmlib.blm.analysis.verdicts import MARGIN
from blmlib.blm.solvers import matcher
from blmlib.display import figures, plots
from blmlib.display.pages import conclude, plain, say, show_source, show_table
from blmlib.display.plots import with_interval
from blmlib.display.words import in_words, task_in_words
from blmlib.experiments.parameters import require_known
from blmlib.runner.sweep import book_runs

require_known(globals(), ["runs"])
plots.use_style()
study = Study(runs or book_runs(but=trial.STUDIES), variants=bool(runs))
ours = study.find(system="matcher")
drawn = [cell for cell in ours if runs or "ATL-ALT" not in cell.task]
drawn = drawn[: figures.MOST_PANELS]
titles = [task_in_words(cell.task) for cell in drawn]
if not ours:
    say(
        "**No run here is of the matcher.** Train one with `-p system matcher -p pooling tokens -p layer 8`."
    )

# %% [markdown]
# ## The network
#
# One small network reads every sentence, in the context and among the candidates. It has several *heads*. Each head
# $h$ gives every token's vector $x_t$ a weight, and sums what it takes from the tokens. A linear map makes the sums
# into a short code:
#
# $$\mathrm{code}(s) = W \Big[\sum_t \operatorname{softmax}_t(a_h \cdot x_t)\; V_h\, x_t\Big]_{h}.$$
#
# The prediction is a weighted sum of the rows' codes, $p = b + \sum_r w_r\, \mathrm{code}(s_r)$, and the answer is the
# candidate whose code has the highest cosine to $p$. The code is short and the rows can only be added up, so as to
# leave little room for anything but the pattern.

# %% tags=["remove-input"]
show_source(matcher.Matcher.forward, matcher.Matcher.read, matcher.Matcher.pool)

# %% [markdown]
# The loss has two parts. One ranks the candidates of a problem. But type I candidates share their words, so ranking
# alone would let the words shift all their scores together, which could go wrong once the candidates' words differ. The
# other part therefore judges each candidate as right or wrong against one threshold. It is a precaution, and the last
# section says what happens without it.

# %% tags=["remove-input"]
show_source(matcher.MatcherObjective.terms)
if ours:
    size = ours[0].summary["model"]["parameters"]
    say(f"""With {matcher.HEADS} heads and a code of {matcher.CODE_SIZE} numbers, it has {size:,} weights. It reads
    layer {ours[0].options["layer"]} of {plain(study.encoder)}.""")

# %% [markdown]
# ## Does it solve the problems?
#
# A high score need not mean that a pattern was followed across rows. So we train the matcher again on the *best single
# row*, which is chosen on development problems, and with *no context* at all. The *best shortcut* is the best way to
# choose with [neither context nor encoder](../book/reports.md#shortcuts).

# %%
KINDS = [SINGLE_ROW, NO_CONTEXT, BEST_SHORTCUT]
scores = {}
for cell in ours:
    controls = controls_of(cell, study.cells)
    rivals = {kind: controls[kind] for kind in KINDS if kind in controls}
    rivals |= {each.system: each for each in study.find(cell.task, "1x2+5")}
    systems = {"matcher": cell} | rivals
    scores[cell.task] = pd.DataFrame(
        {name: each.share() for name, each in systems.items()}
    ).T

# %% tags=["hide-input"]
for axes, cell in zip(figures.panels(titles, 2.5), drawn, strict=True):
    figures.bars(axes, scores[cell.task])
if ours:
    figures.show(
        """The matcher, its controls, and the paper's solver with its joint latent. A black line is a 95% interval over
        runs and sets of words.""",
        "A bar for each system and control, in a panel for each task.",
    )
    say_limits(ours)

# %% tags=["remove-input"]
if runs is None:
    HARDEST = "agreement/context-proof/III, lexical split"
    hardest, authors, proof_spray = (
        scores[task]
        for task in (
            HARDEST,
            "agrf/I, lexical split",
            "spray-load/context-proof/III, lexical split",
        )
    )
    on_sle = [each for task, each in scores.items() if task.startswith("sle")]
    conclude(
        f"""The matcher solves nearly every problem of every task, but only on one does a single row fall far short. On
        context-proof agreement it scores {with_interval(hardest.loc["matcher"])}, against
        {hardest["score"][SINGLE_ROW]:.2f} from one row and {hardest["score"]["1x2+5"]:.2f} for the paper's solver. On
        the authors' agreement, one row already gives {authors["score"][SINGLE_ROW]:.2f}. One row solves context-proof
        spray/load, and the authors' spray/load needs no context at all.""",
        all(each["score"]["matcher"] > 0.95 for each in scores.values()),
        hardest["high"][SINGLE_ROW] < 0.5 < 0.9 < authors["score"][SINGLE_ROW],
        proof_spray["score"][SINGLE_ROW] > 0.99,
        all(each["score"][NO_CONTEXT] > 0.99 for each in on_sle),
    )

# %% [markdown]
# ## Is that the design, the input, or the encoder?
#
# The two solvers differ in their design and in what they read, and the test has new words. To take these apart, we give
# both the same inputs, and test both on familiar words too. The paper's input is the first token of the last layer. An
# input is *standardised* if each of its numbers is scaled to the same spread. The paper's solver cannot read all
# tokens. Last, we swap the encoder for an *untrained* one, which has the same design and random weights.

# %%
compared = study
if runs is None:
    names = ["contrast_*", "context_proof", "matcher", "ablation_agreement"]
    compared = Study(book_runs(*names))
solvers = [c for c in compared.cells if c.system in ("1x2+5", "matcher")]
by_task = {
    task: contrast.scores_by_input(c for c in solvers if c.task == task)
    for task in compared.tasks
    if runs or task.startswith("agreement")
}

# %% tags=["hide-input"]
tasks = [task for task, table in by_task.items() if len(table) > 1]
tasks = tasks[: figures.MOST_PANELS]
height = 0.9 + 0.42 * max((len(by_task[task]) for task in tasks), default=0)
panels = figures.panels(map(task_in_words, tasks), height)
for axes, task in zip(panels, tasks, strict=True):
    table = by_task[task]
    figures.bars(axes, table.droplevel(1), "share solved")
    labels = (
        plots.wrapped(f"{in_words(system)}: {reads}", 26)
        for system, reads in table.index
    )
    axes.set_yticklabels(labels, fontsize="small")
if tasks:
    figures.show(
        """The paper's solver (joint latent) and the matcher. A panel that does not say “new words” has familiar ones.
        Where their inputs have one name, they read the same vectors. A black line is a 95% interval over seeds and sets
        of words.""",
        "A bar for each solver and input, in a panel for each kind of test and encoder.",
    )
else:
    say("*No task here was run with two solvers or two inputs.*")

# %% tags=["remove-input"]
if runs is None:
    new, familiar, untrained = (
        by_task[f"agreement/context-proof/III{rest}"]["score"]
        for rest in (
            ", lexical split",
            "",
            ", lexical split, untrained:xlm-roberta-base",
        )
    )
    FIRST, MEAN, TOKENS = (
        f"{reads}, standardised"
        for reads in (
            "first token of layer 12",
            "mean of layer 8",
            "all tokens of layer 8",
        )
    )
    paper, own = new["1x2+5"], new["matcher"]
    conclude(
        f"""**The input matters most.** With new words, the matcher scores {own[FIRST]:.2f} on the paper's vector,
        {own[MEAN]:.2f} on the mean of a middle layer, and {own[TOKENS]:.2f} on all its tokens. **The design matters
        too.** On the same two sentence vectors, both standardised, the paper's solver scores {paper[FIRST]:.2f} and
        {paper[MEAN]:.2f}, so the better vector hardly helps it. It has no KL schedule here and only about 1,600
        problems to learn from, and on an easier set [it gains much from more](performance.ipynb).""",
        own[TOKENS] - own[MEAN] > own[MEAN] - paper[MEAN] > 0.2,
        paper.max() < 0.25,
    )
    conclude(
        f"""**The new words do not explain the gap.** On familiar words, the paper's solver still gets at most
        {familiar["1x2+5"].max():.2f}, and the matcher gains little on all tokens. But on the two sentence vectors it
        rises to {familiar["matcher"][FIRST]:.2f} and {familiar["matcher"][MEAN]:.2f}. So there it leans on the words
        that it knows, and the two designs lie further apart.""",
        familiar["1x2+5"].max() < 0.25,
        familiar["matcher"][TOKENS] - own[TOKENS] < 0.05,
        (familiar["matcher"] - own)[[FIRST, MEAN]].min() > 0.15,
    )
    conclude(
        f"""**The encoder's training matters, but it is not everything.** From the tokens of an untrained encoder, the
        matcher still solves {untrained["matcher"][TOKENS]:.2f} of the problems. From layer 0, where a token knows
        nothing of the other words, it solves {own["all tokens of layer 0, standardised"]:.2f}. The words and their
        places give that much away.""",
        0.3 < untrained["matcher"][TOKENS] < own[TOKENS] - 0.2,
    )

# %% [markdown]
# ## What has it learnt?
#
# The rule is there to be read in the rows' weights $w_r$. We scale each run's weights so that the largest is 1.

# %%
weights = {}
for cell in drawn:
    by_run = np.array([r.summary["model"]["row_weights"] for r in cell.records])
    largest = abs(by_run).max(axis=1, keepdims=True)
    weights[cell.task] = by_run / np.where(largest, largest, 1)

# %% tags=["hide-input"]
for axes, by_run in zip(
    figures.panels(titles, 2.1), weights.values(), strict=True
):
    rows = range(1, by_run.shape[1] + 1)
    axes.plot(rows, by_run.T, ".-", color=plots.RED, alpha=0.6)
    axes.axhline(0, color=plots.GREY, linewidth=0.8)
    axes.set(
        xlabel="context row", ylabel="weight", xticks=rows, ylim=(-1.1, 1.1)
    )
if drawn:
    figures.show(
        "The weight of each row in the prediction. Each line is one run.",
        "Lines over the rows of the context, in a panel for each task.",
    )

# %% tags=["remove-input"]
if runs is None:
    analogy = [-0.5, 0.5, 0, 0, -0.5, 0.5, 1]
    conclude(
        """On context-proof agreement, every run finds the same analogy. It takes row 7, and adds half of the step from
        row 1 to row 2, and half of that from row 5 to row 6. On context-proof spray/load it takes the opposite of row
        1. On the authors' spray/load the runs disagree, as they may where the context is not needed.""",
        np.allclose(weights[HARDEST], analogy, atol=0.15),
        (
            weights["spray-load/context-proof/III, lexical split"][:, 0] == -1
        ).all(),
        np.ptp(weights["sle/ALT-ATL/I → sle/ALT-ATL/test"], axis=0).max() > 0.5,
    )

# %% [markdown]
# And where do the heads look? This is a right answer with words that training never saw. A head's number means nothing
# in another run. A token's vector at a middle layer also holds much about its neighbours, so a head may read a noun's
# number from a word beside it.

# %% tags=["hide-input"]
attended = [
    (cell, table)
    for cell in ours
    if cell.config["split"] == "lexical"
    and (table := cell.records[0].table("attention")) is not None
]
for cell, table in attended[:1]:
    longest = table["sentence"].value_counts().idxmax()
    tokens = table[table["sentence"] == longest].set_index("token")
    heads = tokens.filter(like="head").rename(
        lambda token: token.replace("▁", "")
    )
    axes = figures.one(0.9 + 0.2 * len(heads))
    plots.heatmap(axes, heads)
    axes.set_ylabel("")
    figures.show(
        f"Each head's weight on each token of one sentence, in the first run on {task_in_words(cell.task)}.",
        "A table of weights, shaded by size, with a row for each token.",
    )
if not attended:
    say(
        "*Attention is recorded for the matcher on tokens and a built-in set, and shown for the lexical split.*"
    )

# %% [markdown]
# ## What was run

# %% tags=["remove-input"]
if runs is None:
    say(
        """With few sets of words and hardly a miss, an interval cannot show how other words would fare."""
    )
    ablated = [study.twin(cell, candidate_weight=0) for cell in ours]
    losses = [
        cell.minus(twin)
        for cell, twin in zip(ours, ablated, strict=True)
        if twin
    ]
    conclude(
        """The second part of the loss turned out not to be needed. Without it, the matcher did as well on both tasks
        where we tried that.""",
        len(losses) == 2,
        all(loss.interval()[1] < MARGIN for loss in losses),
    )
matchers = {
    (cell.task, cell.system, str(cell.options)): cell
    for cell in (*study.cells, *compared.cells)
    if cell.kind == "matcher" or cell in solvers
}
if ours:
    show_table(
        every_score(matchers.values()), index=False, folded="Every score"
    )

# %% [markdown] tags=["conclusion"]
# `blmlib sweep book/studies/matcher.yml` redoes the matcher's scores, with five seeds or eight folds, and about 2,000
# problems. The single rows are in `matcher_rows.yml`. The other inputs and the other loss are in
# `ablation_agreement.yml` and `ablation_spray_load.yml`, and the rest of the second figure is in
# `contrast_agreement.yml`, with three seeds. On one vector for a sentence the matcher learns slowly, so it gets more
# epochs there.
#
# The network and its schedule were chosen on development problems of the context-proof sets and of spray/load, and
# fixed before it saw a test set. The spray/load development problems were recombined into type III for this
# (`recombine_dev`), since type I cannot show whether scores compare across words. The context-proof sets are tested
# on one fold only, because the other folds would test the words that the design was chosen on.
#
# The scores on the authors' data are less clean. The ideas of a middle layer and of a loss on each candidate came from
# an earlier prototype on sentence vectors, which had been scored on those test sets. And in their agreement data every
# group of words is tested in some fold, so none is purely for development.

# %% [markdown] tags=["conclusion"]
# ## What we learnt
#
# The numbers of a sentence's nouns can be read from XLM-R's tokens, in the same way for new words as for familiar ones.
# A single vector for the sentence makes that much harder. So a solver's failure may say more about its input than about
# the encoder. But a success may be owed to the words alone, and [the next page](encoder_controls.ipynb) rules that out
# for agreement.
