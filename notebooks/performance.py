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
# # Does a joint latent do better?
#
# {cite:t}`nastase2023` report that a latent with a discrete and a continuous part solves more problems than a
# continuous one. Their released code ran one seed, and treated the two samplers differently at test time. Here
# every latent gets the same treatment, the [`matched` recipe](joint.ipynb), and independent seeds. That recipe also
# charges the discrete part for the information that it carries, which the released code does not.
#
# This page and the next four are reports: they compute everything from a folder of run records. To get them for your
# own runs, name your folder:
#
# ```sh
# blmlib run performance -p runs runs/my_sweep
# ```

# %% tags=["parameters", "hide-input"]
# Parameters
runs = None  # a folder of run records; None is the book's own

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import pandas as pd

from blmlib.blm.analysis import evidence
from blmlib.blm.analysis.conditions import collapse_table
from blmlib.blm.analysis.coverage import every_score, say_left_out, say_limits
from blmlib.blm.analysis.study import CONTROLS, Study, score_table
from blmlib.blm.analysis.verdicts import MARGIN
from blmlib.blm.problems import CORRECT
from blmlib.display import plots
from blmlib.display.pages import plain, say, show_table
from blmlib.experiments import stats
from blmlib.experiments.parameters import require_known
from blmlib.models.encoders import without_owner
from blmlib.runner.notebooks import book_results
from blmlib.runner.sweep import recorded_studies, unfinished_note

require_known(globals(), ["runs"])
plots.use_style()
study = Study(runs or book_results(), variants=bool(runs))
papers = [cell for cell in study.cells if cell.kind == "paper"] or study.cells
usual = [cell for cell in papers if not cell.unusual] or papers
drawn = []


def of_task(task: str, cells: list = usual) -> list:
    return [cell for cell in cells if cell.task == task]


def show_scores(
    tasks: list[str], cells: list = usual, columns: int = 2
) -> None:
    drawn.extend(cell for cell in cells if cell.task in tasks)
    tables = {task: score_table(of_task(task, cells)) for task in tasks}
    height = 0.9 + 0.2 * max(map(len, tables.values()))
    for axes, table in zip(
        plots.panels(tasks, height, columns), tables.values(), strict=True
    ):
        plots.score_bars(axes, table, "F1")
        axes.set_xlim(0, 1.2)
    plt.show()


# %% tags=["remove-input"]
if runs is None:
    lead, count = evidence.mean_lead("1x2+5", "7", study)
    low, high = lead.interval()
    assert -MARGIN < low < 0 < high < MARGIN
    say(f"""**In our runs, the joint latent did no better than a continuous one of the same size.** Over {count} tasks,
    the mean difference in F1 is {lead.value:.3f} ({low:+.3f} to {high:+.3f}). This does not refute the paper. Our runs
    are far smaller than its own, and on many of our tasks both systems are nearly perfect, or neither uses the
    context.""")

# %% [markdown]
# ## What was run

# %% tags=["remove-input"]
records = list(
    {
        record.folder: record for cell in papers for record in cell.records
    }.values()
)
sizes = [
    sum(record.summary["data"][part]["problems"] for part in ("train", "dev"))
    for record in records
]
tested = [
    cell.records[0].summary["metrics"][cell.test]["problems"] for cell in papers
]
options = study.usual[usual[0].kind]


def stopping(patience: int | None) -> str:
    if patience:
        return f"stops after {patience} epochs without a gain on the development problems, or at {options['epochs']}"
    return f"lasts {options['epochs']} epochs"


say(f"""This page reads {len(records)} run{"s" * (len(records) > 1)}. Unless a label says otherwise, a run uses
{plain(study.encoder)} (layer {options["layer"]}, pooling `{options["pooling"]}`) and the `{options["recipe"]}` recipe,
and {stopping(options["patience"])}. Training and development sets together hold {min(sizes):,} to {max(sizes):,}
problems, and test sets {min(tested):,} to {max(tested):,}. The paper trains for 120 epochs, on up to 34,560
problems.""")
for patience in {cell.options["patience"] for cell in usual} - {
    options["patience"]
}:
    alike = {
        cell.task for cell in usual if cell.options["patience"] == patience
    }
    names = [task for task in study.main_tasks if task in alike]
    say(
        f"On these tasks a run {stopping(patience)}: {'; '.join(map(plain, names))}."
    )
if runs is None:
    say("""The runs come from the sweep files in `book/studies`, and `blmlib sweep FILE` redoes one. Electra and the
    authors' types II and III were not used. `as_published.not-run.yml` is the paper's own grid.""")
    show_table(recorded_studies("train", but="shuffled_encoders"))
    if note := unfinished_note("train", but="shuffled_encoders"):
        say(note)

# %% [markdown]
# ## The scores
#
# A title names the training set, and after an arrow another test set. `agrf` is the authors' French agreement data and
# `sle` their English spray/load data; `agreement` and `spray-load` are our generated sets. Under the *lexical split*,
# the test has words that training never saw.
#
# A bar is the mean over runs. Its line is a 95% interval that covers both other seeds and other test problems; where
# problems share their words, whole lexical groups are resampled. In spray/load, a group is all the problems whose
# answer has one verb. With a single run, the interval covers the problems alone.
#
# Stopping early can understate a system that is still at the no-context score, since it may learn later.
#
# Controls stand under every system. `no-context` never sees the context, and *chance* guesses. A *shortcut* uses
# neither the context nor an encoder: *lookup* picks a candidate that was right in training, and *central* the one most
# like the others. *Best shortcut* is the highest score of
# [all the shortcuts that blmlib has](../book/reports.md#shortcuts).

# %% tags=["hide-input"]
tasks = [task for task in study.main_tasks if of_task(task)]
hardest = [task for task in tasks if of_task(task)[0].test_type == "III"]
if others := [task for task in tasks if task not in hardest]:
    show_scores(others)

# %% [markdown]
# The paper's main figure tests on type III, where every sentence of a problem has different words. These are our runs
# of that kind.

# %% tags=["hide-input"]
if hardest:
    show_scores(hardest)
else:
    say("*No run here has a test set that is known to be of type III.*")

# %% tags=["remove-input"]
joint = [
    cell for cell in usual if cell.task in tasks and cell.system == "1x2+5"
]
gains = [
    cell.mean(cell.chose([CORRECT]) - cell.predictions["no_context"])
    for cell in joint
]
helped = (
    (stats.holm([gain.p_value for gain in gains]) < 0.05)
    & [gain.value > 0 for gain in gains]
    if joint
    else []
)
outdone = [
    cell.shortcuts.mean().max() >= cell.f1_by_run.mean() for cell in joint
]
if joint:
    say(f"""The joint latent clearly beats `no-context` on {sum(helped)} of its {len(joint)} tasks, after Holm's
    correction for their number. On {sum(outdone)}, a shortcut scores as much or more.""")
say_limits(drawn)

# %% [markdown]
# ## From one type to another
#
# Does a system that learnt on repeated words (type I) cope when the words change? Rows are training sets and columns
# test sets.

# %% tags=["hide-input"]
crossed = pd.DataFrame(
    {
        "data": cell.test.rpartition("/")[0],
        "trained on": cell.config["train"].rpartition("/")[2],
        "tested on": cell.test_type,
        "system": system,
        "F1": cell.predictions[column].mean(),
    }
    for cell in usual
    if cell.test_type and cell.task.endswith(cell.test)
    if cell.config["train"].rpartition("/")[0] == cell.test.rpartition("/")[0]
    for column, system in {"solved": cell.system, **CONTROLS}.items()
)
families = (
    []
    if crossed.empty
    else [
        each
        for each in crossed.groupby("data")
        if each[1]["tested on"].nunique() > 1
    ]
)
for name, rows in families:
    systems = sorted(
        rows["system"].unique(), key=lambda system: system in CONTROLS.values()
    )
    for axes, system in zip(
        plots.panels(systems, 1.6, columns=6), systems, strict=True
    ):
        plots.heatmap(
            axes,
            rows[rows["system"] == system].pivot_table(
                "F1", "trained on", "tested on"
            ),
        )
        axes.label_outer()
    plt.suptitle(f"F1 on {plots.as_text(name)}", fontsize="medium")
    plt.show()
if not families:
    say("*No training set here was tested on more than one type.*")

# %% [markdown]
# ## Paired comparisons
#
# Two systems answer the same problems, so their difference is known better than two bars suggest. Each point is the
# F1 of the joint latent `1x2+5` less a rival's. The grey band is the margin within which we call two systems equal.

# %% tags=["hide-input"]
rivals = dict.fromkeys(
    cell.system for cell in usual if cell.system not in ("1x2+5", "no-context")
)
pairs = [
    pair
    for rival in rivals
    for pair in study.pairs("1x2+5", rival)
    if pair[0].task in tasks and "patience" not in pair[0].unusual
]
pairs.sort(key=lambda pair: tasks.index(pair[0].task))
found = {
    f"{cell.task}: against {other.name}": cell.minus(other)
    for cell, other in pairs
}
if found:
    leads = pd.DataFrame(
        [
            (each.value, *each.interval(), each.p_value)
            for each in found.values()
        ],
        index=list(found),
        columns=["value", "low", "high", "p"],
    )
    leads["corrected p"] = stats.holm(leads["p"])
    clear = leads[leads["corrected p"] < 0.05]
    _, axes = plt.subplots(figsize=(7, 0.8 + 0.3 * len(leads)))
    starred = leads.rename(lambda name: name + " *" * (name in clear.index))
    plots.differences(
        axes, starred, "difference in F1, with its 95% interval", MARGIN
    )
    plt.show()
    say(f"""Among {len(leads)} comparisons, some intervals would miss 0 by luck. A star marks those that survive Holm's
    correction for their number: the joint latent is ahead in {(clear["value"] > 0).sum()} and behind in
    {(clear["value"] < 0).sum()}. [The verdicts](verdict.ipynb) weigh them claim by claim.""")
else:
    say(
        "*No other system was run with the same settings and seeds as `1x2+5`.*"
    )

# %% tags=["remove-input"]
if runs is None:
    wins = [
        pair
        for pair, name in zip(pairs, found, strict=True)
        if name in clear.index
    ]
    assert {rival.system for _, rival in wins} <= {"ffnn", "1x2"}
    over_ffnn = [cell for cell, rival in wins if rival.system == "ffnn"]
    assert over_ffnn and not any(
        helped[joint.index(cell)] for cell in over_ffnn
    )
    say("""No star is against a continuous latent. Where the joint latent is ahead of the plain network `ffnn`, it does
    not clearly beat `no-context`. So those stars show that `ffnn` does badly, and not that the latent helps.""")

# %% [markdown]
# ## What else moves the score?
#
# `recipe=paper` is the loss as printed, and `recipe=released` that of the paper's code. `shuffle_dimensions` permutes
# the vector before it is folded into an array: if the 32x24 layout means something, that should hurt. `context_rows`
# shows the system one row only; we give the row that did best on the development problems. `patience=None` runs
# every epoch, to see whether a low score came from stopping early.

# %% tags=["hide-input"]
varied = [
    task
    for task in tasks
    if any(cell.unusual for cell in of_task(task, papers))
]
for task in varied:
    cells = of_task(task, papers)
    by_row = [cell for cell in cells if set(cell.unusual) == {"context_rows"}]
    beaten = set(by_row) - {study.best_on_development(by_row)}
    changed = {cell.system for cell in cells if cell.unusual}
    show_scores(
        [task],
        [
            cell
            for cell in cells
            if cell.system in changed and cell not in beaten
        ],
        columns=1,
    )
if not varied:
    say("*No task above was run with other options.*")

# %% tags=["remove-input"]
if runs is None:
    [matched], [released], [printed] = (
        study.find("agrf/I", "1x2+5", **changes)
        for changes in ({}, {"recipe": "released"}, {"recipe": "paper"})
    )
    states = collapse_table([matched, released, printed])
    assert printed.minus(matched).value < 0 and states["live"][2] == 0
    assert printed.f1_by_run.mean() < printed.predictions["no_context"].mean()
    assert states["stuck"][1] > states["live"][1] and states["live"][0] > 2
    say(f"""The recipe decides what becomes of the discrete part. Its KL term bounds what it says about a problem, in
    *nats*, and 0.69 nats is all that two categories can hold. On `agrf/I`, the term averages
    {states["mean KL"][0]:.2f} under `matched`, which charges for it, and {states["mean KL"][1]:.2f} under `released`,
    which does not. The higher figure is no sign of more use: in {states["stuck"][1]} of those {len(released.records)}
    runs, the part is the same for every problem. Under the loss as printed it collapses in every run, and the system
    scores below `no-context`. Our other tasks were run under `matched` alone, so we do not know how far their results
    depend on that choice.""")

# %% [markdown]
# ## Beside the published averages
#
# The paper gives four averages in its text {cite:p}`nastase2023`. Ours are over the two systems `7` and `1x2+5`, on the
# authors' data, under the random split.

# %% tags=["hide-input"]
comparable = pd.DataFrame(
    {
        "source": f"ours, {without_owner(cell.config['encoder'])}",
        "data": "agreement" if cell.test.startswith("agrf") else "alternations",
        "F1": cell.f1_by_run.mean(),
    }
    for cell in usual
    if cell.on_authors_data
    and cell.config["split"] == "random"
    and cell.system in ("7", "1x2+5")
    and study.twin(cell, "7")
)
published = pd.DataFrame(
    {"agreement": [0.871, 0.866], "alternations": [0.91, 0.95]},
    index=["published, XLM-R", "published, Electra"],
)
ours = (
    [] if comparable.empty else [comparable.pivot_table("F1", "source", "data")]
)
show_table(pd.concat([published, *ours]), digits=3)

# %% [markdown]
# The two kinds of row measure different things, so neither confirms the other.
#
# - The paper does not say what its averages run over. They probably mix training on types I, II and III.
# - Its agreement results are mostly tested on type III. We have the authors' type I only, which is easier.
# - Its alternation results include training on the full types II and III. We train on a part of type I, and test on
#   the release's high-variation set, which is harder.
# - Its code uses another KL weight for each latent size, and one seed.

# %% tags=["remove-input"]
shown = every_score(dict.fromkeys(drawn))
show_table(shown, index=False, folded="Every score of this page")
say_left_out(
    study,
    drawn,
    """The bars above leave out tests on types I and II of a system that was also tested on type III, all single rows
    but the best, and tasks that have no run with the usual options. Beside the paper's systems they also leave out
    those that read tokens, which have [a report of their own](matcher.ipynb).""",
)
