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
# # Does a learnt task depend on position?

# %% [markdown] tags=["conclusion"]
# Yes, and mostly through one token. A model that was fine-tuned at one shift does much worse at another, and a prompted
# one gets worse too. If the token that opens the text keeps its usual position, most of that loss goes away.

# %% [markdown]
# [Grammar suffers](phase_results.ipynb) when a model's positions are shifted. But that model had never met a shift.
# {cite:t}`sinha2022` also teach models a task at one shift and test them at another, and find that they do much worse
# there. We repeat that with both ways of teaching: *fine-tuning*, which trains the model further on labelled examples,
# and [few-shot prompting](few_shot.ipynb), which only shows it some.

# %% tags=["parameters", "hide-input"]
# Parameters
runs = None  # a folder of run records; None is the book's own

# %% tags=["hide-input"]
import warnings

import pandas as pd

from blmlib.display import figures, plots
from blmlib.display.pages import conclude, plain, say, show_table
from blmlib.display.plots import with_ends, with_interval
from blmlib.experiments.parameters import require_known
from blmlib.pretraining.shift_results import (
    answers_by_shift,
    beats_control,
    estimated,
    in_print,
    plot_answers,
    read_shifted,
)
from blmlib.runner.sweep import book_runs, unfinished_note

require_known(globals(), ["runs"])
plots.use_style()
with warnings.catch_warnings(record=True) as met:
    warnings.simplefilter("always")
    grids, prompted = read_shifted(
        runs or book_runs("shifted_finetuning", "few_shot")
    )

# %% [markdown]
# ## Does a fine-tuned model work at another shift?
#
# The book's task is CoLA, which asks whether a sentence is acceptable, as "The book was written" is and "The book was
# wrote" is not. Its score is *Matthews' correlation*, which is 1 for perfect answers and 0 for guessing. Each model is
# trained at one shift and tested at all. If the first token is *pinned*, it keeps its own position throughout.
#
# A row of the grid counts only if its model learnt the task. So we set its score where it was trained beside that of a
# *bag of words*, a simple classifier that knows no positions. The model's *fall* is how much lower it scores at the
# other shifts. The grid's *diagonal* holds the squares that are tested where they were trained.

# %%
found = {name: grid.by_training_shift() for name, grid in grids.items()}
learnt = {name: table["lead", "low"] > 0 for name, table in found.items()}
diagonal = {name: grid.diagonal_lead() for name, grid in grids.items()}

# %% tags=["hide-input"]
scores = {name: grid.scores() for name, grid in grids.items()}
for name, axes in figures.each_panel(
    grids,
    2.9,
    """The score for each shift of training and of testing, as the mean over seeds. The last row, if it is named random,
    gave each training item a new shift every time.""",
    "A grid of scores, with the training shift down the side and the test shift along the bottom.",
):
    table = scores[name]["score"].unstack(sort=False)
    plots.heatmap(axes, table)
HEADINGS = {
    "trained": "score there",
    "lead": "lead over the bag of words",
    "loss": "fall elsewhere",
}
for name in grids:
    table = pd.DataFrame(
        {
            HEADINGS[key]: found[name][key].dropna().apply(with_ends, axis=1)
            for key in HEADINGS
            if key in found[name]
        },
        found[name].index,
    )
    table["learnt?"] = learnt[name].map({True: "yes", False: "not clearly"})
    show_table(table.rename_axis(columns=name))
for name, grid in grids.items():
    table = scores[name].apply(with_interval, axis=1)
    table.loc[grid.constant()] = "one answer to all"
    show_table(
        table.unstack(sort=False),
        folded=f"Every square with its interval: {name}",
    )
if not grids:
    say("*No run here was fine-tuned or tested at a shift.*")

# %% tags=["remove-input"]
if runs is None:
    small, large, pinned = grids
    usual, moved = (scores[large]["score"][shift] for shift in (0, 300))
    conclude(
        f"""It does not. Trained as usual on all of CoLA, DistilRoBERTa scores {usual[0]:.2f} unshifted and
        {usual[300]:.2f} at a shift of 300, where the bag of words has
        {grids[large].scores("control")["score"].iloc[0]:.2f} at every shift. Trained at 300, it scores {moved[300]:.2f}
        there, and gives one answer to every unshifted sentence. Over those two rows, the diagonal leads the other
        squares by {with_ends(diagonal[large])}.""",
        learnt[large].all() and diagonal[large]["low"] > 0.15,
        (300, 0) in grids[large].constant(),
    )
    conclude(
        f"""The shift also makes the task harder to learn. With 2,500 items, no model that was trained at a shift scores
        above {found[small]["trained", "value"].drop(0).max():.2f} even there, so those rows say little about carrying a
        task over. With the first token pinned, the same 2,500 items are enough at every shift. The diagonal then leads
        by only {with_ends(diagonal[pinned])}.
        The usual model of that size loses {found[small]["loss", "value"][0]:.2f} at the other shifts, and pinned it
        loses {found[pinned]["loss", "value"][0]:.2f}.""",
        found[small]["trained", "value"].drop(0).max() < 0.2,
        learnt[pinned].all() and diagonal[pinned]["high"] < 0.1,
    )

# %% [markdown]
# ## Does training at random shifts cure it?
#
# The obvious cure is to give each training item a new shift every time that it is shown. We compare that model with the
# one that was trained at no shift, as is usual. We ask what the cure gains at the other shifts, and what it costs at
# none.

# %%
cures = {}
for name, grid in grids.items():
    cured, usual = grid.squares("random")[0], grid.squares(0)
    if cured and any(usual):
        cures[name] = {
            shift: estimated(
                grid.outcomes([("random", shift)]) - grid.outcomes([(0, shift)])
            )
            for _, shift in cured
        }
table = pd.DataFrame(cures).T.map(with_ends, na_action="ignore")
show_table(table.rename_axis(columns="gain, tested at"))

# %% tags=["remove-input"]
if not cures:
    say("*No grid here has both a run at random shifts and one at none.*")
if runs is None:
    gains = pd.DataFrame(cures[large]).T["value"]
    conclude(
        f"""Not by itself. With all of CoLA, it gains from {gains.drop(0).min():.2f} to {gains.drop(0).max():.2f} at the
        shifts above 0. But at 0 it gives one answer to everything, which costs {-gains[0]:.2f}. A likely reason is that
        0 is only one of 301 shifts, and the only one at which the first token stands where it did in pre-training. With
        2,500 items it does not beat the bag of words. With the first token pinned it scores much alike at every shift,
        but there was little left to cure.""",
        all(cures[large][shift]["low"] > 0 for shift in (100, 200, 300)),
        ("random", 0) in grids[large].constant(),
        not learnt[small]["random"],
        all(abs(gain["value"]) < 0.07 for gain in cures[pinned].values()),
    )

# %% [markdown]
# ## Does a prompted task survive a shift?
#
# Here the book's task is SST-2, which asks whether a sentence from a film review is favourable. GPT-2 reads four solved
# examples before each question, and the whole text is shifted. A small model often has a liking for one answer,
# whatever the question. *Calibration* {cite:p}`zhou2024` takes that liking off, at each shift, without using any label.

# %%
answers = {name: answers_by_shift(rows) for name, rows in prompted.items()}
able = {
    name: beats_control(rows.query("shift == 0"))
    for name, rows in prompted.items()
}

# %% tags=["hide-input"]
for name, axes in figures.each_panel(
    answers,
    2.2,
    """Accuracy at each shift, with 95% intervals over the draws of examples and the questions. The dashed line always
    gives the commonest label.""",
    "A line of accuracy against the shift.",
):
    plot_answers(axes, answers[name])
for name, table in answers.items():
    show_table(in_print(table), folded=f"The numbers: {name}")
if unable := [name for name in prompted if not able[name]]:
    say(f"""These do not clearly beat the commonest label even unshifted, so they cannot show what a shift costs in
    accuracy: {plain("; ".join(unable))}.""")
if not prompted:
    say("*No run here was prompted.*")
if runs is None:
    bare, calibrated, both, _ = answers.values()
    last = calibrated.iloc[-1]
    conclude(
        f"""It survives with a loss. Calibrated, GPT-2 scores {with_interval(calibrated.loc[0])} unshifted and
        {with_interval(last)} at a shift of {last.name}, and changes {last["changed"]:.0%} of its answers. With the
        first token pinned it keeps {both["score"].iloc[-1]:.2f}, though it still changes {both["changed"].iloc[-1]:.0%}
        of them. Without calibration, its favourite answer already goes to {bare["commonest"][0]:.0%} of the unshifted
        questions, and the draws of examples differ so much that no change of accuracy is clear.""",
        list(able.values())[1:3] == [True, True],
        (calibrated["change_high"].dropna() < 0).all(),
        (both["change"].dropna().abs() < 0.03).all(),
        (bare["change_high"].dropna() > 0).all(),
    )

# %% [markdown]
# ## What was run
#
# This page reads any folder of `few_shot` records, and of `downstream` records with shifts.
# [The manual](../book/word_order.md#fine-tuning-at-a-shift) says how to make them.
#
# ```sh
# blmlib run shifted_tasks -p runs runs/my_sweep
# ```

# %% tags=["hide-input"]
tested = {
    name: grid.rows(*scores[name].index[0]) for name, grid in grids.items()
}
sizes = {
    name: {"seeds": rows["run"].nunique(), "test items": rows["item"].nunique()}
    for name, rows in (tested | prompted).items()
}
show_table(pd.DataFrame(sizes).T)
for warning in dict.fromkeys(str(each.message) for each in met):
    say(f"**A warning.** {plain(warning)}")
if runs is None:
    say(f"""`blmlib sweep book/studies/shifted_finetuning.yml` and `few_shot.yml` redo these runs. The paper has larger
    models and more tasks. We fine-tune for two epochs with one learning rate, and a longer training might let the
    shifted models catch up. With one seed, an interval covers other items but not other seeds.
    {unfinished_note("downstream", "few_shot")}""")
    say("""**Both studies were extended after we had seen their first test scores.** The runs on all of CoLA were added
    because the shifted models had learnt so little. Calibration and the last three draws of examples were added because
    the first three had not clearly beaten the commonest label. All the earlier runs are shown too.""")

# %% [markdown]
# ## What we learnt

# %% [markdown] tags=["conclusion"]
# As in the paper, a task that is learnt at one position carries over badly to another. In our two models, the simplest
# cure is to pin the first token. Training at random shifts without pinning is no cure at this scale.

# %% [markdown]
# A score that was measured with every text at the start of the window need not hold anywhere else in it.
