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
# # A solver for unseen words
#
# A system that has learnt a rule should not care which words the rule is applied to. The paper's system does badly
# when the words change. Can anything solve those problems from the same encoder? We try a solver of our own, the
# *matcher*. Its encoder is as frozen as before, and it too scores each candidate alone.
#
# It changes one rule of the game. **It reads the vectors of a sentence's tokens, and learns how to pool them.** So it
# shows what can be learnt from the encoder's states, and not what one ready-made sentence vector holds. The ablation
# below measures that difference.

# %% tags=["parameters", "hide-input"]
# Parameters
runs = None  # a folder of run records; None is the book's own

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from blmlib.blm.analysis import trial
from blmlib.blm.analysis.coverage import every_score, say_limits
from blmlib.blm.analysis.study import BlmCell, Study, score_table
from blmlib.blm.analysis.verdicts import MARGIN
from blmlib.blm.solvers import matcher
from blmlib.display import plots
from blmlib.display.pages import plain, say, show_source, show_table
from blmlib.experiments import stats
from blmlib.experiments.parameters import require_known
from blmlib.runner.sweep import book_runs

require_known(globals(), ["runs"])
plots.use_style()
study = Study(runs or book_runs(but=trial.STUDIES), variants=bool(runs))
ours = study.find(system="matcher")
if not ours:
    say(
        "**No run here is of the matcher.** Train one with `-p system matcher -p pooling tokens -p layer 8`."
    )

# %% tags=["remove-input"]
if runs is None:
    [full] = study.find("agreement/context-proof/III, lexical split", "matcher")
    [joint] = study.find(full.task, "1x2+5")
    tokens_alone = study.twin(full, layer=0)
    papers_input = study.twin(
        full, layer=12, pooling="cls", epochs=120, patience=15
    )
    f1 = {
        cell: cell.f1_by_run.mean()
        for cell in (full, joint, tokens_alone, papers_input)
    }
    assert f1[full] > 0.95 and f1[full] - f1[papers_input] > 0.8 * (
        f1[full] - f1[joint]
    )
    assert 0.4 < f1[tokens_alone] < f1[full] - 0.3
    say(f"""**The problems can be solved, and mostly because of that input.** On context-proof agreement with new words,
    the matcher scores {f1[full]:.2f} and the paper's system {f1[joint]:.2f}. Given the paper's sentence vector, the
    matcher scores only {f1[papers_input]:.2f}. We have not given the paper's systems a middle layer or standardised
    vectors on this task, so this is no ranking of the two designs.""")
    say(f"""Nor is all of the score the encoder's grammar. On layer 0, where a token's vector knows nothing of the other
    words, the matcher already scores {f1[tokens_alone]:.2f}. [The next page](encoder_controls.ipynb) closes that gap
    with a harder set, and an untrained encoder.""")

# %% [markdown]
# ## The network
#
# One small network reads every sentence, in the context and among the candidates. Each of its heads $h$ gives the
# tokens $x_t$ weights, and sums what it takes from them. A linear map makes the sums into a short code:
#
# $$\mathrm{code}(s) = W \Big[\sum_t \operatorname{softmax}_t(a_h \cdot x_t)\; V_h\, x_t\Big]_{h}.$$
#
# The prediction is a weighted sum of the rows' codes, $p = b + \sum_r w_r\, \mathrm{code}(s_r)$, and the answer is the
# candidate whose code has the highest cosine to $p$. The code is short and the rows can only be
# added up, so as to leave little room for anything but the pattern.

# %% tags=["remove-input"]
show_source(matcher.Matcher.forward, matcher.Matcher.read)

# %% [markdown]
# The loss has two parts. One ranks the candidates of a problem. But type I candidates share their words, so ranking
# alone would let the words shift all their scores together, which could go wrong once the candidates' words differ. The
# other part therefore judges each candidate as right or wrong against one threshold. The ablation asks if it is needed.

# %% tags=["remove-input"]
show_source(matcher.MatcherObjective.terms)
if ours:
    options, size = (
        ours[0].options,
        ours[0].records[0].summary["model"]["parameters"],
    )
    say(f"""With {matcher.HEADS} heads and a code of {matcher.CODE_SIZE} numbers, it has {size:,} weights. It reads
    layer {options["layer"]} of {plain(study.encoder)}.""")

# %% [markdown]
# ## Does it work?
#
# The bars are as in [the first report](performance.ipynb). `matcher-no-context` holds every row's weight at
# 0. *Row* is the matcher on the single row that did best on the development problems. *Lookup* knows only the sentences
# that the run itself learnt from, and *best shortcut* is the best of
# [all that blmlib has](../book/reports.md#shortcuts).


# %% tags=["hide-input"]
def best_row(cell: BlmCell) -> BlmCell | None:
    rows = range(1, cell.records[0].summary["model"]["context_length"] + 1)
    twins = (study.twin(cell, context_rows=str(row)) for row in rows)
    return study.best_on_development(list(filter(None, twins)))


def beside(cell: BlmCell) -> pd.DataFrame:
    row = best_row(cell)
    rivals = [
        row,
        study.twin(cell, "matcher-no-context"),
        *study.find(cell.task, "1x2+5"),
    ]
    table = score_table([cell, *filter(None, rivals)]).drop("no-context")
    names = (
        {row.name: f"matcher, row {row.options['context_rows']}"} if row else {}
    )
    return table.rename(names)


if ours:
    for axes, cell in zip(
        plots.panels([cell.task for cell in ours], 2.3), ours, strict=True
    ):
        plots.score_bars(axes, beside(cell), "F1")
        axes.set_xlim(0, 1.25)
    plt.show()
    say_limits(ours)

# %% [markdown]
# We set a target for each kind of task, and aimed at 0.99 beyond them.

# %% tags=["hide-input"]
TARGETS = {
    "context-proof/III, lexical": 0.95,
    "agrf/I, lexical": 0.93,
    "/I → sle/": 0.97,
}
aimed = pd.DataFrame(
    {
        "task": cell.task,
        "runs": len(cell.records),
        "test groups": cell.predictions["cluster"].nunique(),
        **cell.share(),
        "lowest run": cell.f1_by_run.min(),
        "target": target,
    }
    for cell in ours
    for mark, target in TARGETS.items()
    if mark in cell.task
)
if len(aimed):
    shown = aimed.assign(score=aimed["score"].apply(plots.as_score, digits=3))
    show_table(shown.rename(columns={"score": "F1"}), digits=3, index=False)
    reached, missed = (
        aimed["score"] >= aimed["target"],
        aimed.query("score < target")["task"],
    )
    say(f"""The mean reaches its target on {reached.sum()} of {len(aimed)} tasks, and 0.99 on
    {(aimed["score"] >= 0.99).sum()}. {"".join(f"**It misses the target on {plain(task)}.** " for task in missed)}
    *Test groups* counts the sets of words that the interval resamples. With few of them and hardly a miss, the interval
    cannot show how other words would fare.""")
else:
    say("*No task here has a target.*")

# %% [markdown]
# A high score need not mean that a pattern was followed across rows. How much of the context does each task take?

# %% tags=["remove-input"]
needs = {}
for cell in ours:
    controls = {
        "no context": study.twin(cell, "matcher-no-context"),
        "one row": best_row(cell),
    }
    gaps = {
        name: gap
        for name, other in controls.items()
        if other and (gap := cell.minus(other))
    }
    if len(gaps) == 2:
        clear = [
            gap.value >= MARGIN and gap.interval()[0] > 0
            for gap in gaps.values()
        ]
        needs[cell.task] = {
            **{f"F1 lost with {name}": gap.value for name, gap in gaps.items()},
            "clearly needs": "several rows"
            if all(clear)
            else "one row"
            if clear[0]
            else "no context",
        }
if needs:
    show_table(pd.DataFrame.from_dict(needs, orient="index"))

# %% [markdown]
# ## Why does it work?
#
# We take away one thing at a time. Each point is the F1 that is lost, on the same problems with the same seeds.
# `pooling=mean` and `pooling=cls` give the same network one vector for a sentence, and `layer=12, pooling=cls` is the
# paper's input. `candidate_weight=0.0` leaves the ranking loss alone. Layer 0 holds the tokens with no context. On
# sentence vectors the network learns slowly, so those runs get more epochs.

# %% tags=["hide-input"]
losses = {
    (cell.task, other.name.removeprefix("matcher, ")): loss
    for cell in ours
    for other in study.cells
    if other.task == cell.task and other.system == "matcher"
    if other.unusual
    and "context_rows" not in other.unusual
    and (loss := cell.minus(other))
}
if losses:
    lost = pd.DataFrame(
        [
            (each.value, *each.interval(), each.p_value)
            for each in losses.values()
        ],
        index=pd.MultiIndex.from_tuples(losses),
        columns=["value", "low", "high", "p"],
    )
    lost["clear"] = stats.holm(lost["p"]) < 0.05
    tasks = list(lost.index.unique(0))
    panels = plots.panels(
        tasks, 1 + 0.22 * lost.groupby(level=0).size().max(), columns=1
    )
    for axes, task in zip(panels, tasks, strict=True):
        rows = lost.loc[task]
        starred = rows.set_axis(rows.index + np.where(rows["clear"], " *", ""))
        plots.differences(
            axes, starred, "F1 lost, with its 95% interval", MARGIN, plots.RED
        )
        axes.sharex(panels[0])
        axes.label_outer()
    plt.show()
    say(
        f"A star marks a difference that survives Holm's correction for these {len(lost)} comparisons."
    )
    for task in tasks:
        rows = lost.loc[task].sort_values("value", ascending=False)
        matter = rows[rows["clear"] & (rows["value"] >= MARGIN)]
        costs = "; ".join(
            f"`{name}` ({cost:.2f})" for name, cost in matter["value"].items()
        )
        rest = "; ".join(f"`{name}`" for name in rows.index.drop(matter.index))
        say(f"""On {plain(task)}, these clearly cost {MARGIN:g} or more: {costs or "none"}. These do not:
        {rest or "none"}.""")
else:
    say("*No run here varies the matcher's options.*")

# %% tags=["remove-input"]
matchers = [cell for cell in study.cells if cell.system == "matcher"]
rows_shown = [best_row(cell) for cell in ours]
if unseen := [
    cell
    for cell in matchers
    if cell not in (*ours, *rows_shown)
    and (cell.task, cell.name.removeprefix("matcher, ")) not in losses
]:
    say(f"""*The figures leave out {len(unseen)} of the matcher's {len(matchers)} settings and tasks: single rows other
    than the best, and any that share no seed and task with the usual setting.*""")
    show_table(every_score(unseen), index=False, folded="Their scores")

# %% [markdown]
# ## What has it learnt?
#
# The rule is there to be read in the rows' weights $w_r$. Each line is one run, scaled so that its largest weight is 1.

# %% tags=["hide-input"]
if ours:
    for axes, cell in zip(
        plots.panels([cell.task for cell in ours], 2, columns=3),
        ours,
        strict=True,
    ):
        for record in cell.records:
            weights = np.array(record.summary["model"]["row_weights"])
            rows = range(1, len(weights) + 1)
            axes.plot(
                rows,
                weights / (abs(weights).max() or 1),
                ".-",
                color=plots.RED,
                alpha=0.6,
            )
        axes.axhline(0, color=plots.GREY, linewidth=0.8)
        axes.set(
            xlabel="context row", ylabel="weight", xticks=rows, ylim=(-1.1, 1.1)
        )
    plt.show()

# %% [markdown]
# A pattern that repeats can be continued by an analogy, such as *row 8 = row 7 + row 6 - row 5*, and a sum of codes can
# express any of those. And where do the heads look? These are right answers with words that training never saw.

# %% tags=["hide-input"]
attended = [
    (cell, table)
    for cell in ours
    if cell.config["split"] == "lexical"
    and (table := cell.records[0].table("attention")) is not None
]
for cell, table in attended[:2]:
    longest = table["sentence"].value_counts().idxmax()
    heads = (
        table[table["sentence"] == longest]
        .set_index("token")
        .filter(like="head")
    )
    [axes] = plots.panels([cell.task], 1.1 + 0.2 * heads.shape[1])
    plots.heatmap(axes, heads.rename(lambda token: token.replace("▁", "")).T)
    axes.tick_params(axis="x", rotation=90)
    axes.set_xlabel("")
    plt.show()
if not attended:
    say(
        "*Attention is recorded for the matcher on tokens and a built-in set, and shown for the lexical split.*"
    )

# %% [markdown]
# These are the first runs, and a head's number means nothing in another. A token's vector at a middle layer also holds
# much about its neighbours, so a head may read a noun's number from a word beside it.
#
# ## How it was chosen
#
# The network and its schedule were chosen on development problems of the context-proof sets and of spray/load, and
# fixed before it saw a test set. The spray/load development problems were recombined into type III for this
# (`recombine_dev`), since type I cannot show whether scores compare across words. The context-proof sets are tested
# on one fold only, because the other folds would test the words that the design was chosen on.
#
# The scores on the authors' data are less clean. The ideas of a middle layer and of a loss on each candidate came from
# an earlier prototype on sentence vectors, which had been scored on those test sets. And in their agreement data every
# group of words is tested in some fold, so none is purely for development.
#
# `blmlib sweep book/studies/matcher.yml` redoes the scores. The controls and ablations are in `matcher_rows.yml`,
# `ablation_agreement.yml` and `ablation_spray_load.yml`.
