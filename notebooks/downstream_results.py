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
# # Which tasks need word order?

# %% [markdown] tags=["conclusion"]
# For our small model, judging whether a sentence is acceptable needs it most. Two other standard tasks need it for the
# little that the model gains over a bag of words, and three are learnt about as well from shuffled sentences as from
# real ones. The model did not learn the last two tasks in our short runs, and on those a large model is known to need
# order.

# %% [markdown]
# A model is often judged by its scores on a few standard tasks. If it can earn those scores from shuffled sentences,
# then they say little about its syntax. So we follow {cite:t}`sinha2021b`, and [fine-tune](downstream.ipynb) one
# pre-trained model twice on each task: on the text as written, and on the text with its words shuffled. Each of the two
# is then tested on both kinds of text. The model is MiniLM, a small transformer that was pre-trained on natural text.
#
# | task | the question | a model-written example of a yes |
# |---|---|---|
# | CoLA | Is the sentence acceptable? | The book was written in a week. |
# | SST-2 | Is the review favourable? | a warm and funny film |
# | MNLI, RTE | Does the second sentence follow from the first? | A dog chased the cat. / The cat was chased. |
# | QNLI | Does the sentence answer the question? | Who built the mill? / The monks built it in 1210. |
# | MRPC, QQP | Do two sentences, or two questions, mean the same? | How do I learn Welsh? / How can I study Welsh? |
# | PAWS | The same, for sentences with nearly the same words | Ann met Bo in May. / In May, Ann met Bo. |
#
# The first seven tasks are from the benchmark GLUE {cite:p}`wang2019`. PAWS {cite:p}`zhang2019` is built to need word
# order, since *Ann phoned Bo* and *Bo phoned Ann* must get the answer no. MNLI has three answers, and the others two.
# CoLA is scored by *Matthews' correlation*, which is 1 for perfect answers and 0 for guessing. The others are scored by
# the share of right answers.

# %% tags=["parameters", "hide-input"]
# Parameters
runs = None  # a folder of run records; None is the book's own

# %% tags=["hide-input"]
import math

import pandas as pd

from blmlib.display import figures, plots
from blmlib.display.pages import conclude, plain, say, show_table
from blmlib.display.plots import with_ends, with_interval
from blmlib.display.words import in_words
from blmlib.experiments import stats
from blmlib.experiments.parameters import require_known
from blmlib.experiments.runs import records_of
from blmlib.experiments.scores import difference, score
from blmlib.pretraining.order_grid import AS_WRITTEN, order_grids
from blmlib.pretraining.published import ALL_SHUFFLED, CROSSED
from blmlib.pretraining.results import EncoderCell, by_task, read_cells
from blmlib.pretraining.shift_results import is_shifted
from blmlib.pretraining.tasks import TASKS
from blmlib.runner.sweep import book_runs

require_known(globals(), ["runs"])
plots.use_style()
records = records_of(runs or book_runs("task_order"), "downstream")
if any(map(is_shifted, records)):
    say("*Runs with shifts are left out. The page `shifted_tasks` reads them.*")
records = [record for record in records if not is_shifted(record)]


def draw(found: dict, label: str, caption: str) -> pd.DataFrame:
    """Plot the differences that are known, in grey for a task that was not learnt."""
    known = {name: each for name, each in found.items() if each}
    table = pd.DataFrame(known, ["value", "low", "high"]).T
    if table.empty:
        say("*No run here has what this figure needs.*")
        return table
    colours = [
        plots.BLUE if grids[name].is_learnt else plots.GREY
        for name in table.index
    ]
    plots.differences(
        figures.one(0.9 + 0.25 * len(table)), table, label, colour=colours
    )
    figures.show(
        f"{caption} Lines are 95% intervals over test items, and over seeds if there are several.",
        "A point with its interval for each task, beside a line at 0.",
    )
    return table


# %% [markdown]
# ## Does the model learn each task?
#
# A shuffle can only take away what a model has learnt. So the model that was fine-tuned on natural text must first beat
# two controls that cannot see order. One always gives the commonest label. The other is a *bag of words*, a simple
# classifier that knows which words an item has, and how many of them its two sentences share.

# %%
ways = {"crossed": ["train_order"], "searched": ["lr", "batch_size"]}
cells = read_cells(records, "downstream", **ways) if records else []
grids = order_grids(cells)  # one for each task
leads = {name: grid.lead() for name, grid in grids.items()}
learnt = [name for name, grid in grids.items() if grid.is_learnt]

# %% tags=["hide-input"]
leads = draw(
    leads,
    "lead over the better control",
    "The model's lead on natural text. A grey task is not clearly learnt, and so shows nothing about word order.",
)

# %% tags=["remove-input"]
if runs is None:
    conclude(
        f"""It learns six of the eight, though on none of those is it far ahead: its lead is at most
        {leads["value"].drop("CoLA").max():.2f} in the share of right answers, and {leads["value"]["CoLA"]:.2f} in
        CoLA's correlation. On PAWS and RTE it does not clearly beat the controls. **Those two tasks show nothing
        here**, which is a pity, since PAWS is the one that was built to need order.""",
        set(grids) - set(learnt) == {"PAWS", "RTE"} and len(grids) == 8,
    )

# %% [markdown]
# ## What does a shuffled test cost?
#
# We keep that model, and shuffle the words of every test sentence. Each item keeps its label. The *cost* is the score
# on the items as written, less the score on their shuffles.

# %%
of_test = {
    name: grid.cost("natural → shuffled") for name, grid in grids.items()
}

# %% tags=["hide-input"]
of_test = draw(
    of_test,
    "score lost",
    "The cost of shuffling the test, after fine-tuning on natural text.",
)

# %% tags=["remove-input"]
if runs is None:
    others = [name for name in learnt if name != "CoLA"]
    cost = of_test["value"]
    conclude(
        f"""On CoLA the shuffle takes all that the model had, with a cost of {with_ends(of_test.loc["CoLA"])}. That is
        no surprise, since a shuffled sentence is no longer acceptable, whatever its label says. On the other five tasks
        the cost is only {cost[others].min():.2f} to {cost[others].max():.2f}. But it should be read beside the leads
        above. On SST-2 and MRPC it is {cost["SST-2"]:.2f} and {cost["MRPC"]:.2f}, which is most of the model's lead
        over a bag of words.""",
        cost["CoLA"] > 0.9 * leads["value"]["CoLA"],
        cost[others].between(0, 0.07).all(),
        (cost / leads["value"])[["SST-2", "MRPC"]].min() > 0.5,
    )

# %% [markdown]
# ## Can a task be learnt from shuffled text?
#
# That cost may be unfair, since the model has never met such text. The second model has, for all its training items
# were shuffled. Whatever it scores on shuffled test items, it gets with almost no word order from the task. As in the
# paper, though, its epoch is chosen on natural text, and it was pre-trained on such text. The table has all four
# scores. A heading names the text of fine-tuning, and then the text of the test.

# %%
of_both = {
    name: grid.cost("shuffled → shuffled") for name, grid in grids.items()
}
scores = {name: grid.scores() for name, grid in grids.items()}

# %% tags=["hide-input"]
of_both = draw(
    of_both,
    "score lost",
    "The cost of shuffling both the training items and the test.",
)
table = {
    name + " (shows nothing)" * (name not in learnt): each.apply(
        with_interval, axis=1
    )
    for name, each in scores.items()
}
if table:
    shown = pd.DataFrame(table).T
    show_table(shown[sorted(shown, key=lambda name: ("→" not in name, name))])

# %% tags=["remove-input"]
if runs is None:
    cost, kept = of_both["value"], ["MNLI", "QNLI", "QQP"]
    ahead = pd.DataFrame(
        {name: grids[name].lead("shuffled → shuffled") for name in learnt}
    ).T
    conclude(
        f"""Three of the six can. On MNLI, QNLI and QQP, the model loses at most {cost[kept].max():.2f}, and stays
        clearly ahead of the bag of words. Those are also the three tasks whose kind of data MiniLM had met before (see
        below), which may be the reason.""",
        cost[kept].max() < 0.025,
        list(ahead.index[ahead["low"] > 0].drop("CoLA", errors="ignore"))
        == kept,
    )
    conclude(
        f"""On SST-2 it loses {with_ends(of_both.loc["SST-2"])} and on MRPC {with_ends(of_both.loc["MRPC"])}. That
        sounds little, but the model is then no longer clearly better than the bag of words. On CoLA it loses
        {with_ends(of_both.loc["CoLA"])}, which is more than half of its score.""",
        (of_both["low"][["SST-2", "MRPC", "CoLA"]] > 0).all(),
        (ahead["low"][["SST-2", "MRPC"]] < 0).all(),
        cost["CoLA"] > scores["CoLA"]["score"][AS_WRITTEN] / 2,
    )

# %% [markdown]
# ## Does a large model do the same?
#
# Here are the *published* scores of RoBERTa-base, after fine-tuning on all of each task {cite:p}`sinha2021b`. The paper
# has no such scores for QQP.

# %%
show_table(CROSSED.rename(in_words))
published_costs = CROSSED[AS_WRITTEN] - CROSSED["shuffled → shuffled"]

# %% tags=["remove-input"]
if runs is None:
    alike = published_costs[["mnli", "mrpc", "qnli", "sst-2"]]
    conclude(
        f"""It does so in outline. With both texts shuffled, RoBERTa loses all of CoLA, and keeps most of its score on
        MNLI, MRPC, QNLI and SST-2. It loses {alike.min():.2f} to {alike.max():.2f} there, which is more than our model
        does on all but SST-2. And the two tasks that our model did not learn are ones on which order matters much. They
        cost RoBERTa {published_costs["paws"]:.2f} on PAWS and {published_costs["rte"]:.2f} on RTE. So our small model
        mostly understates what word order is worth to a large one.""",
        [task for task in alike.index if cost[in_words(task)] > alike[task]]
        == ["sst-2"],
        published_costs[["paws", "rte"]].min() > alike.max(),
    )
    say(f"""Part of those costs may come from text that is unlike that of pre-training. The paper also has a model that
    was pre-trained on shuffled text. With both texts shuffled, it scores {ALL_SHUFFLED["cola"]:.2f} on CoLA and
    {ALL_SHUFFLED["rte"]:.2f} on RTE, which is more than the natural model does.""")

# %% [markdown]
# ## What was run

# %% tags=["hide-input"]
sizes = {}
for name, grid in grids.items():
    cell = grid.cells[0]
    sizes[name] = {
        "training file": cell.config["train"],
        "items": f"{cell.summary['data']['train']['problems']:,}",
        "test file": "the same, split"
        if cell.config["test_share"]
        else cell.config["test"],
        "test items": f"{cell.rows['item'].nunique():,}",
        "epochs": cell.config["epochs"],
        "rate": str(cell.config["lr"] or "the usual"),
        "batch": cell.config["batch_size"],
        "seeds": cell.rows["run"].nunique(),
    }
if sizes:
    show_table(pd.DataFrame(sizes).T, folded="The size of each run")

# %% tags=["remove-input"]
if runs is None:
    conclude(
        """`blmlib sweep book/studies/task_order.yml` redoes these runs, in two to three hours on one core. They are far
        smaller than the paper's. Each has one seed, at most 8,000 training items, two or three epochs, and three
        shuffles of each test item where the paper has 100. So the intervals cover other test items, and not other
        seeds, which could change a small cost. One learning rate serves all, and was chosen between two, in unrecorded
        trials on a held-out tenth of CoLA's training items. No interval is corrected for the number of comparisons.""",
        all(
            each["seeds"] == 1 and each["epochs"] <= 3
            for each in sizes.values()
        ),
        len(records) == 16,
    )
    say("""GLUE hides its test labels, so we test on its development files, and choose the epoch on a tenth of the
    training items. For MNLI and QNLI we have only the development file, and split it so that no first sentence is on
    both sides. PAWS learns from its development file. QQP is a balanced selection of Quora's questions, and not GLUE's
    own split. Our copy of MiniLM was also trained to match sentences, on data that includes Quora's questions, MNLI,
    and the source of QNLI. That may raise its scores on those three.""")

# %% [markdown]
# This page reads any folder of `downstream` records. If yours has several models, their snapshots from pre-training, or
# their [description length](../book/pretraining.md), it compares those too. Where several rates or batch sizes were
# tried, a model has the one that did best on its development items.
#
# ```sh
# blmlib run downstream_results -p runs runs/my_sweep
# ```


# %% tags=["remove-input"]
def as_written(cell: EncoderCell) -> tuple[pd.DataFrame, str]:
    rows = cell.rows[cell.rows["order"] == "natural"]
    return rows, TASKS[cell.config["task"]].metric


def scored(cell: EncoderCell) -> dict:
    rows, metric = as_written(cell)
    return score(rows, "solved", metric)


natural = [cell for cell in cells if cell.config["train_order"] == "natural"]
tasks = by_task([cell for cell in natural if not cell.is_snapshot])
for task, (first, *others) in tasks.items() if runs else ():
    say(
        f"On **{plain(in_words(task))}**, {plain(first.model)} scores {with_interval(scored(first))}."
    )
    gaps = {
        cell.model: {
            "score": with_interval(scored(cell)),
            f"minus {first.model}": with_ends(
                difference(as_written(cell)[0], *as_written(first))
            ),
        }
        for cell in others
    }
    if gaps:
        show_table(pd.DataFrame(gaps).T)

followed = by_task([cell for cell in natural if cell.is_snapshot])
for task, axes in figures.each_panel(
    followed,
    2.8,
    "Each point is a model that was saved during pre-training, and then fine-tuned like the finished one.",
    "A line for each model, of its score against the step of pre-training.",
    in_words,
):
    early = [cell.model for cell in followed[task]]
    for model in dict.fromkeys([*early, "untrained"]):
        path = [c for c in natural if (c.task, c.model) == (task, model)]
        if points := {cell.origin["step"]: scored(cell) for cell in path}:
            line, colour = pd.DataFrame(points).T, plots.colour_of(model)
            name = plots.wrapped(model, 20)
            axes.plot(line["score"], "o-", color=colour, label=name)
            axes.vlines(line.index, line["low"], line["high"], color=colour)
    axes.set(xlabel="pre-training step", ylabel="score")
    figures.legend_below(axes)

kilobits = {}
coded = (
    read_cells(records, "downstream", ["description_length"], **ways)
    if records
    else []
)
for cell in coded:
    config = cell.config
    if (
        config["description_length"]
        and config["train_order"] == "natural"
        and not cell.is_snapshot
    ):
        blocks = cell.table("blocks")
        totals = blocks.groupby(["run", "record"])["bits"].sum() / 1000
        mean = stats.mean_over_runs(totals.groupby("run").mean())
        spread = " ({:.2f}–{:.2f})".format(*mean.interval()) * (mean.runs > 1)
        price = math.log2(len(TASKS[config["task"]].classes))
        control = f"{blocks['end'].max() * price / 1000:.2f}"
        column = kilobits.setdefault(cell.task, {"full price": control})
        column[cell.model] = f"{mean.value:.2f}{spread}"
if kilobits:
    say(
        "This is the description length of the training labels in kilobits, with 95% intervals over seeds."
    )
    show_table(pd.DataFrame(kilobits))

# %% [markdown] tags=["conclusion"]
# ## What we learnt
#
# A good score on a standard task need not show that a model uses word order, since much of it can be earned with the
# words shuffled. That does not show that order is useless. A weak model may reach only the easy items, for which the
# words are enough. To learn about syntax, it is better to ask about it directly, as [the next
# chapters](word_probe.ipynb) do.
