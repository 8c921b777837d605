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

# %% [markdown] tags=["conclusion"]
# Not when the two are treated alike. We trained the paper's solver on as many agreement problems as the paper did, and
# made sure that its discrete unit was at work. A joint latent then solved as many problems as a continuous one of the
# same size, to within about one in a hundred. It is ahead only under the recipe of the authors' code, which adds noise
# to the continuous latent's test. Our problems are generated and not the authors' own, so this is no refutation. On
# spray/load we cannot tell, because those problems can be solved without the context.

# %% [markdown]
# The solver must pass a whole context through [a latent](joint.ipynb) of seven numbers. {cite:t}`nastase2023` report
# that it solves more problems if two of those numbers are a choice between two categories.
#
# | latent | its name | what it might say of one context |
# |---|---|---|
# | continuous | `7` | 0.4, −1.2, 0.1, 0.9, −0.3, 1.5, 0.2 |
# | joint | `1x2+5` | the second category; and 0.1, 0.9, −0.3, 1.5, 0.2 |
#
# We compare the two under two *recipes*. The recipe `matched` treats them alike. The recipe `released` follows the
# authors' code, which adds noise to the continuous latent's test and not to the joint one's. The score is F1, the share
# of problems solved.

# %% tags=["parameters", "hide-input"]
# Parameters
runs = None  # a folder of run records; None is the book's own

# %% tags=["hide-input"]
import pandas as pd

from blmlib.blm.analysis import evidence, trial
from blmlib.blm.analysis.captions import system_label
from blmlib.blm.analysis.conditions import STUCK, collapse_of, collapse_table
from blmlib.blm.analysis.coverage import every_score, say_left_out, say_limits
from blmlib.blm.analysis.study import Study, score_table
from blmlib.blm.analysis.verdicts import MARGIN, NOT_REPRODUCED
from blmlib.display import figures, plots
from blmlib.display.pages import conclude, say, show_table
from blmlib.display.plots import with_interval
from blmlib.display.prose import counted
from blmlib.display.words import task_in_words
from blmlib.experiments.parameters import require_known
from blmlib.runner.sweep import book_runs, unfinished_note

require_known(globals(), ["runs"])
plots.use_style()
study = Study(runs or book_runs("trial_*"))
papers = [cell for cell in study.cells if cell.kind == "paper"] or study.cells

# %% [markdown]
# ## Could the test see a difference?
#
# Two systems must be equal if both solve everything, or if neither learns. And a joint latent is only a smaller
# continuous one if its discrete unit has *collapsed*, which means that it says the same for every problem. So a setting
# must first pass a *gate*: both systems score between 0.70 and 0.95, and the discrete unit is *live*. The gate looks at
# development problems only, and we fixed it before any run of the trial. We tried it on several settings, which differ
# in the solver's input and in how it is trained.

# %%
tried = Study(runs or book_runs("gate_*")).cells
joint = [cell for cell in tried if cell.system == "1x2+5"]
gate = pd.DataFrame(
    {
        "setting": trial.setting_of(cell),
        "development F1": cell.dev_scores.mean(),
        "gate": trial.gate(cell, fewest_runs=1) or "passed",
    }
    for cell in joint
)
show_table(gate, digits=3, index=False, folded="Every setting that we tried")

# %% tags=["remove-input"]
if runs is None:
    on_agreement = gate["setting"].str.startswith("French")
    by_faults = gate[on_agreement].groupby("gate")["development F1"]
    stuck = by_faults.get_group("the discrete unit collapsed")
    conclude(
        f"""On agreement, with the paper's input and this many problems, the solver reaches {stuck.min():.2f}. It
        reaches {stuck.max():.2f} if it reads the mean of a middle layer's tokens, [standardised](embeddings.ipynb). But
        in both runs the discrete unit sticks to one category. The cure is a *KL schedule*. For the first two epochs, we
        make it costly to send information through the continuous units, and costly to favour one category. The discrete
        unit is then the cheap way through, and it stays in use afterwards. We stop at 12 epochs, since 24 leave too few
        errors to compare.""",
        len(stuck) == 2,
        by_faults.size()["passed"] == 2,
        by_faults.size()["F1 above 0.95"] == 1,
    )
    continuous = {
        (cell.options["kl_fade"], cell.options["kl_weight"] is None): (
            cell.dev_scores.mean()
        )
        for cell in tried
        if cell.system == "7"
    }
    conclude(
        f"""The continuous latent gets the same schedule, but has no cheap way through while it lasts. If anything, that
        favours the joint latent. In one run each, the continuous latent's development F1 is {continuous[2, True]:.3f}
        with the schedule and {continuous[0, True]:.3f} without it.""",
        continuous[0, True] >= continuous[2, True],
    )
    [blind] = [cell for cell in tried if cell.system == "no-context"]
    on_spray_load = gate[~on_agreement]
    conclude(
        f"""**On spray/load, no setting passes.** The discrete unit collapses in all {len(on_spray_load)}, whatever the
        input, the recipe and the length of the schedule. It has nothing to do there, since the right answer has the
        same form in every problem of a group. A control that never sees the context reaches
        {plots.as_score(blind.dev_scores.mean())}, which is more than the solver does.""",
        on_spray_load["gate"].str.contains("collapsed").all(),
        blind.dev_scores.mean() > on_spray_load["development F1"].max(),
    )

# %% [markdown]
# ## Is the joint latent ahead?
#
# Both systems answer the same problems, so we can take their difference problem by problem. We call it none if its
# whole interval lies within a *margin* of 0.02, which is two problems in a hundred. Where a task passes the gate, only
# the runs with a live discrete unit count. From here on, a *seed* is a run's random start, and we call the lexical
# seeds *sets of words*.

# %%
leads = trial.leads(study).sort_values("gate", kind="stable")
leads.index = [
    f"{task_in_words(cell.task)}, {trial.recipe_of(cell)}"
    for cell in leads["joint"]
]
shown = leads[["runs", "value", "low", "high", "gate"]]
shown.columns = ["seeds", "joint's lead", "from", "to", "gate"]
show_table(shown.replace({"gate": {"": "passed"}}), digits=3)

# %% tags=["hide-input"]
if len(leads):
    axes = figures.one(1.0 + 0.45 * len(leads))
    colours = [plots.GREY if faults else plots.BLUE for faults in leads["gate"]]
    plots.differences(
        axes, leads, "F1 of joint less continuous", MARGIN, colours
    )
    axes.set_yticklabels([plots.wrapped(name, 28) for name in leads.index])
    figures.show(
        """The joint latent's lead, with a 95% interval over seeds and sets of words. The band is the margin. An arrow
        leads from the type that was trained on to the type that was tested. A grey task fails the gate.""",
        "A point with its interval for each task and recipe, around a line at zero.",
    )
else:
    say("*No run of `7` has the same settings and seeds as one of `1x2+5`.*")

# %% tags=["remove-input"]
if runs is None:
    main = trial.deciding(leads, "agreement/III")
    released = trial.deciding(leads, "agreement/III", "released")
    conclude(
        f"""The first task decides the claim. There the joint latent's lead is {main.value:z.3f} ({main.low:+.3f} to
        {main.high:+.3f}), over {main.runs} seeds with a live discrete unit.""",
        main.verdict == NOT_REPRODUCED and main.reason == "no difference",
        main.high - main.low <= trial.WIDEST,
        max(-main.low, main.high) < 0.015,
    )
    joint_f1, continuous_f1 = (
        [row[side].f1_by_run.mean() for row in (main, released)]
        for side in ("joint", "rival")
    )
    conclude(
        f"""**Under the authors' recipe, the joint latent does lead,** by {released.value:.3f} ({released.low:+.3f} to
        {released.high:+.3f}). But it has not become better: it scores {joint_f1[1]:.2f} under either recipe. The
        continuous latent has become worse, from {continuous_f1[0]:.2f} to {continuous_f1[1]:.2f}. That recipe changes
        two things for it, the weight of its KL term and the noise in its test. With that weight and no noise, one run
        still has a development F1 of {continuous[2, False]:.2f}. So the lead comes from the noise, which the joint
        latent is spared.""",
        not released.gate and released.low > 0,
        f"{joint_f1[0]:.2f}" == f"{joint_f1[1]:.2f}",
        continuous[2, False] > released.rival.dev_scores.max() + 0.015,
    )
    grey = leads[leads["gate"] != ""]
    equal = grey[grey["recipe"] == "matched"]
    dead = trial.deciding(leads, "spray-load/ALT-ATL/III:16875", "released")
    conclude(
        f"""The grey tasks decide nothing, but they agree. After training on type I or II of agreement, the development
        problems are too easy for the gate, and on spray/load the discrete unit has mostly collapsed too. Under
        `matched`, none of the {len(equal)} shows a clear lead. Under `released`, the joint latent leads on spray/load
        of type III by {dead.value:.3f} ({dead.low:+.3f} to {dead.high:+.3f}), **although its discrete unit says nothing
        in any run**.""",
        (equal["low"] < 0).all(),
        grey.query("train.str.startswith('agreement')")["gate"]
        .eq("F1 above 0.95")
        .all(),
        grey.query("not train.str.startswith('agreement')")["gate"]
        .str.contains("collapsed")
        .all(),
        dead.low > 0 and all(map(collapse_of, dead.joint.records)),
    )

# %% [markdown]
# ## How well do the systems do?
#
# Equal scores would mean little if neither system used the context. So we set both beside the control with *no
# context*, and beside the [best shortcut](auditing.ipynb).
# The continuous latent `5` is the joint one without its discrete unit. The *plain network*, `ffnn`, is the paper's
# baseline: three layers with no narrow latent between them.

# %%
on_task = {
    task: [cell for cell in papers if cell.task == task]
    for task in study.main_tasks
}
scores = {
    task: score_table(cells).drop(["lookup", "central"])
    for task, cells in on_task.items()
    if cells
}

# %% tags=["hide-input"]
tasks = sorted(scores, key=lambda task: -len(scores[task]))
if runs is None:
    tasks = [main.joint.task, dead.joint.task]
    tasks += [f"agreement/{kind} → agreement/III" for kind in ("II", "I")]
tasks = tasks[: figures.MOST_PANELS]
height = 0.9 + 0.33 * max(len(scores[task]) for task in tasks)
panels = figures.panels(map(task_in_words, tasks), height)
for axes, task in zip(panels, tasks, strict=True):
    figures.bars(axes, scores[task])
    labels = (
        system_label(name).replace("recipe=", "") for name in scores[task].index
    )
    axes.set_yticklabels(
        [plots.wrapped(name, 22) for name in labels], fontsize="small"
    )
figures.show(
    "The share of test problems solved. A black line is a 95% interval over seeds and sets of words.",
    "A bar for each system and control, in a panel for each task.",
)
say_limits(papers)

# %% tags=["remove-input"]
if runs is None:
    f1 = scores[main.joint.task]
    [small] = Study(book_runs("generated")).find("agreement/III", "1x2+5")
    seen = main.joint.summary["metrics"][main.joint.test]["sentences_seen"]
    conclude(
        f"""Trained on type III, the joint latent scores {with_interval(f1.loc["1x2+5"])}, far above the control at
        {f1["score"]["no-context"]:.2f} and the best shortcut at {f1["score"]["best shortcut"]:.2f}. So it does use the
        context. With a sixteenth of the problems, the paper's input and no schedule, it had scored only
        {with_interval(small.share())}. The gate shows that the number of problems makes most of that difference. As in
        the paper, the test is a random part of the set, and {seen:.0%} of its sentences also occur in training. It
        therefore says little about new words.""",
        stuck.min() - small.dev_scores.mean()
        > (stuck.max() - small.dev_scores.mean()) / 2,
        f1["low"]["1x2+5"]
        > f1["high"][["no-context", "best shortcut"]].max() + 0.3,
        small.share()["high"] < 0.5,
        seen > 0.8,
    )
    over_plain = main.joint.minus(study.twin(main.joint, "ffnn")).bounded()
    spray_load, on_ii, on_i = (scores[task]["score"] for task in tasks[1:])
    conclude(
        f"""The paper's systems hardly differ. On agreement, the plain network is behind by only
        {over_plain["score"]:.3f} ({over_plain["low"]:+.3f} to {over_plain["high"]:+.3f}), and `5` scores
        {f1["score"]["5"]:.2f}. The training problems matter far more. The joint latent scores {on_ii["1x2+5"]:.2f} on
        the same test after training on as many problems of type II, and {on_i["1x2+5"]:.2f} after the smaller type I.
        On spray/load it scores {spray_load["1x2+5"]:.2f}, and the control with no context
        {plots.as_score(spray_load["no-context"])}.""",
        0 < over_plain["low"] < over_plain["high"] < 0.03,
        on_i["1x2+5"] < on_ii["1x2+5"] < f1["score"]["1x2+5"] - 0.2,
        spray_load["no-context"] > spray_load["1x2+5"],
    )

# %% [markdown] tags=["conclusion"]
# ## Smaller runs, on the authors' data too
#
# We have only a part of the authors' own data, which is their type I and one test set. We also ran both latents on that
# and on small generated sets, with the paper's input and no KL schedule.

# %% tags=["remove-input"]
if runs is None:
    smaller = Study(book_runs(but=trial.STUDIES), variants=False)
    lead, count = evidence.mean_lead("1x2+5", "7", smaller)
    low, high = lead.interval()
    [matched], [printed] = (
        smaller.find("agrf/I", "1x2+5", **changes)
        for changes in ({}, {"recipe": "paper"})
    )
    [passing] = trial.leads(smaller).query("gate == ''").itertuples()
    conclude(
        f"""They agree with the trial. Over {count} tasks, the joint latent's lead is {lead.value:z.3f} on average
        ({low:+.3f} to {high:+.3f}). Only one of them passes the gate, which is the authors' agreement data with new
        words. There the lead is {passing.value:z.3f} ({passing.low:+.3f} to {passing.high:+.3f}), an interval too wide
        to decide anything. We also tried the loss exactly as the paper prints it, on the authors' agreement
        data. The discrete unit then collapses in every run, and the solver scores {with_interval(printed.share())},
        which is below the control's {printed.predictions["no_context"].mean():.2f}. That is why we use the other two
        recipes.""",
        -MARGIN < low < 0 < high < MARGIN,
        passing.joint.task == "agrf/I, lexical split",
        passing.low < 0 < MARGIN < passing.high,
        all(map(collapse_of, printed.records)),
        printed.f1_by_run.mean() < printed.predictions["no_context"].mean(),
    )
    [as_released] = trial.leads(Study(book_runs("released_*"))).itertuples()
    conclude(
        f"""**On the authors' spray/load data, their recipe gives the joint latent a lead with no working discrete
        unit.** With ModernBERT, the paper's input and no schedule, the lead is {as_released.value:.3f}
        ({as_released.low:+.3f} to {as_released.high:+.3f}) over {as_released.runs} seeds. Yet the discrete unit is
        stuck in every run. And the joint latent scores {with_interval(as_released.joint.share())}, where the control
        with no context scores {as_released.joint.predictions["no_context"].mean():.2f}. `released_spray_load.yml`
        redoes these runs.""",
        as_released.low > 0,
        set(map(collapse_of, as_released.joint.records)) == {STUCK},
        as_released.joint.f1_by_run.mean()
        < as_released.joint.predictions["no_context"].mean(),
    )
    of_paper = [cell for cell in smaller.cells if cell.kind == "paper"]
    show_table(
        every_score(of_paper),
        index=False,
        folded="The scores of the smaller runs",
    )
    say("""The paper gives averages of 0.871 on agreement and 0.91 on the alternations for XLM-R, and 0.866 and 0.95 for
    Electra. It does not say what those published averages run over, so no score of ours confirms or contradicts
    them.""")

# %% [markdown]
# ## What was run

# %% tags=["remove-input"]
records = {record.folder for cell in papers for record in cell.records}
say(f"This page reads {counted(len(records), 'run')}.")
if runs is None:
    sizes = main.joint.summary["data"]
    say(f"""`blmlib sweep book/studies/gate_agreement.yml` redoes the gate, and `trial_agreement.yml` the trial. On type
    III it has {sizes["train"]["problems"]:,} problems for training and {sizes["dev"]["problems"]:,} for development, as
    the paper has, and {sizes[f"test {main.joint.test}"]["problems"]:,} for the test. It departs from the paper in its
    generated problems, its input, its schedules and its 12 epochs in place of 120, and it embeds with XLM-R in half
    precision. The KL schedule was found in short pilot runs, on development problems. The joint and the continuous
    latent have five seeds on type III, and all else there has three.""")
    say("""`gate_spray_load.yml` and `trial_spray_load.yml` do the same for the group ALT-ATL, with the paper's 10,800
    training problems. Its type I is the authors' own, and so is the test that goes with that. The encoder there is
    ModernBERT, at layer 15 of 22, since we could not download the paper's Electra. Because no setting passed the gate,
    we ran three seeds of the two latents and one of the other systems, and left out the other group.
    `as_published.not-run.yml` is the paper's own grid.""")
    say(unfinished_note("train"))
show_table(every_score(papers), index=False, folded="Every score of this page")
if len(states := collapse_table(papers)):
    show_table(states, index=False, folded="The state of each discrete unit")
say_left_out(
    study,
    papers,
    "Those read tokens, and have [a report of their own](matcher.ipynb).",
)

# %% [markdown]
# This page and the next four compute everything from a folder of run records. To get one for your own runs, name your
# folder:
#
# ```sh
# blmlib run performance -p runs runs/my_sweep
# ```

# %% [markdown] tags=["conclusion"]
# ## What we learnt
#
# Given enough problems, the paper's solver learns French agreement matrices well. A discrete unit does not make it
# better, even when that unit is in use. The released code's test is enough to make it look better, and may be the
# source of the paper's result. The paper's spray/load matrices cannot test the claim, as they do not need the context.
# The next pages ask [what it gets wrong](errors.ipynb), and [what the discrete unit is used for](masking.ipynb).
