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
# # What does the encoder add?

# %% [markdown] tags=["conclusion"]
# Nearly everything, once the words alone no longer give the answer away. On our hardest agreement matrices, the matcher
# solves almost every problem from XLM-R. From an untrained copy of XLM-R, or from the bare words, it does little better
# than a guess. On spray/load the words are enough, and the encoder adds nothing that we can see.

# %% [markdown]
# A solver that reads an encoder may owe its score to the encoder's grammar. It may also owe it to the words, which any
# encoder passes on. In French, *les* marks a plural, so a solver that counts *les* needs no grammar at all. To tell the
# two apart, we train the same solver again with one thing taken away. These are the *encoder controls*.
#
# | control | what the solver gets | what is taken away |
# |---|---|---|
# | untrained encoder | the same layer of a network of the same design, with random weights | pre-training |
# | layer 0 | each word's own vector and its place | all that the words know of each other |
# | best single row | the one sentence of the context that helps most | the pattern |
# | no context | the candidates alone | the whole context |

# %% tags=["parameters", "hide-input"]
# Parameters
runs = None  # a folder of run records; None is the book's own

# %% tags=["hide-input"]
import pandas as pd

import blmlib
from blmlib.blm.analysis.controls import (
    LAYER_0,
    SINGLE_ROW,
    SURFACE,
    UNTRAINED,
    controls_of,
    strongest,
    without_controls,
)
from blmlib.blm.analysis.coverage import say_limits
from blmlib.blm.analysis.study import BEST_SHORTCUT, Study
from blmlib.display import figures, plots
from blmlib.display.pages import conclude, say, show_table
from blmlib.display.plots import with_interval
from blmlib.display.words import task_in_words
from blmlib.experiments.parameters import require_known
from blmlib.runner.sweep import book_runs

require_known(globals(), ["runs"])
plots.use_style()
study = Study(runs or book_runs("hard_*"))
solvers = [
    cell for cell in without_controls(study.cells) if cell.declared["control"]
]

# %% [markdown]
# ## How can a sentence hide its nouns' numbers?
#
# In [the context-proof set](auditing.ipynb), the first article of a sentence nearly always belongs to the subject, and
# the next one to the first attractor. So their places are enough. In the harder set, each sentence also says who makes
# the statement. That speaker may stand before the subject, before the verb or at the end, and has a number of its own.

# %%
problems = blmlib.read_problems("agreement-hard/I")
on_letters = [p for p in problems if p.groups == ("lettre",)]
form = {"subject_number": "sg", "attractor1_number": "pl"}
same_form = {
    p.answer
    for p in on_letters
    if (form | {"attractor2_number": "sg"}).items() <= p.factors.items()
}
show_table(pd.DataFrame({"sentence": sorted(same_form)}), index=False)

# %% tags=["remove-input"]
conclude(
    """All of these say that “the letter for the farmer's nephews arrives tomorrow”, and name notaries or factory
    managers as the source. For the pattern they are one and the same: a singular subject, a plural first attractor and
    a singular second one. But neither the count of *les* nor the first article tells you so. You must work out which
    noun is the subject, and which nouns belong to it.""",
    len(same_form) > 2,
    all("a lettre pour les neveux du fermier" in text for text in same_form),
)

# %% [markdown]
# ## Does the solver need the encoder?
#
# We train [the matcher](matcher.ipynb) on type III of this set, where every sentence has other words, and test it on
# nouns that training never saw. The *best shortcut* is the best way to choose with neither context nor encoder.

# %%
found = {cell: controls_of(cell, study.cells) for cell in solvers}
scores = {
    cell: pd.DataFrame(
        {cell.system: cell.share()}
        | {kind: control.share() for kind, control in controls.items()}
    ).T
    for cell, controls in found.items()
    if set(controls) & {UNTRAINED, LAYER_0, SINGLE_ROW}
}

# %% tags=["hide-input"]
drawn = list(scores)[: figures.MOST_PANELS]
titles = [task_in_words(cell.task) for cell in drawn]
for axes, cell in zip(figures.panels(titles, 2.7), drawn, strict=True):
    figures.bars(axes, scores[cell])
if drawn:
    figures.show(
        """The solver and its controls. A black line is a 95% interval over seeds and sets of words.""",
        "A bar for the solver, and one for each of its controls.",
    )
    gains = []
    for cell in scores:
        rival = strongest(found[cell].values())
        if gain := rival.gain_of(cell):
            gains.append(
                {
                    "task": task_in_words(cell.task),
                    "system": cell.name,
                    "strongest control": rival.kind,
                    "gain": with_interval(gain.bounded()),
                }
            )
    show_table(pd.DataFrame(gains), index=False)
    say_limits(scores)
else:
    say(
        "*No run here has an encoder control.* `blmlib report blm` makes such runs."
    )

# %% tags=["remove-input"]
if runs is None:
    [matcher] = [c for c in scores if c.config["train"] == "agreement-hard/III"]
    own, table = found[matcher], scores[matcher]
    f1, rival = table["score"], strongest(own.values())
    earlier = Study(book_runs("matcher", "ablation_agreement"))
    [easier] = earlier.find(
        "agreement/context-proof/III, lexical split", "matcher"
    )
    bare_words = controls_of(easier, earlier.cells)[LAYER_0].share()
    conclude(
        f"""The matcher scores {with_interval(table.loc["matcher"])}. On the untrained encoder it scores
        {with_interval(table.loc[UNTRAINED])}, and on layer 0 {with_interval(table.loc[LAYER_0])}. The floor is
        {f1[BEST_SHORTCUT]:.2f}, which is about what a guess among the eight grammatical candidates gets. On the
        context-proof set, layer 0 had reached {with_interval(bare_words)}. So it is the trained layers that tell the
        solver which noun is which.""",
        rival.gain_of(matcher).interval()[0] > 0.5,
        f1[rival.kind] - f1[BEST_SHORTCUT] < 0.15,
        abs(f1[BEST_SHORTCUT] - 1 / 8) < 0.03,
        bare_words["low"] > table.loc[list(SURFACE), "high"].max(),
    )
    conclude(
        f"""The single row scores {f1[SINGLE_ROW]:.2f}, which understates that control, since the matcher learns slowly
        from one row. A perfect reader of one row would [solve a quarter](auditing.ipynb) of the problems. Even against
        that, the matcher gains {f1["matcher"] - 0.25:.2f}.""",
        f1[SINGLE_ROW] < 0.25,
    )
    [english] = [
        c for c in scores if c.config["train"] == "spray-load-hard/III"
    ]
    other = scores[english]["score"]
    conclude(
        f"""**The hard spray/load set gives the other answer.** In it, the frame, the voice and the tense each change at
        a pace of their own. So it does need the pattern: the matcher scores {plots.as_score(other["matcher"])} with all
        rows, and {other[SINGLE_ROW]:.2f} with one. But it also scores {plots.as_score(other[LAYER_0])} on layer 0, and
        {other[UNTRAINED]:.2f} on the untrained encoder. Little words such as *with*, *by* and *will* mark all three
        features, and any encoder passes those on. This set tests a solver, and not what an encoder knows.""",
        other[SINGLE_ROW] < 0.35,
        other[["matcher", *SURFACE]].min() > 0.95,
    )

# %% [markdown]
# ## Does it cope with new rules?
#
# A *rule* says at which pace each noun changes its number. One rule is that the subject changes in every row, the first
# attractor in every third, and the second in every fourth. There are 24 rules, and the test above has met them all in
# training. The split `rules` holds some of them out, together with the words.

# %%
by_split = {
    task_in_words(cell.task): cell.share()
    for cell in solvers
    for other in solvers
    if other.config["split"] == "rules"
    if cell.system == other.system
    if cell.config["train"] == other.config["train"]
}

# %% tags=["hide-input"]
if by_split:
    figures.bars(figures.one(1.8), pd.DataFrame(by_split).T, colour=plots.RED)
    figures.show(
        "The solver on new words, and on new words and new rules. The lines do not cover the choice of rules.",
        "A bar for each split.",
    )
else:
    say("*No run here has the split `rules`.*")

# %% tags=["remove-input"]
if runs is None:
    [new_rules] = [c for c in solvers if c.config["split"] == "rules"]
    conclude(
        f"""It scores {with_interval(new_rules.share())} on the new rules. That is less of a feat than it sounds. Each
        pace was met in training, and only their combination is new. And the matcher weighs the rows in one way for all
        the nouns, so it could hardly learn a combination by heart.""",
        new_rules.share()["low"] > 0.9,
    )

# %% [markdown] tags=["conclusion"]
# ## What was run
#
# `blmlib sweep book/studies/hard_agreement.yml` and `hard_spray_load.yml` redo these runs. Each bar is the mean of
# three seeds. A run has 2,500 problems in all, and a fifth of the sets of words (60 in French, 30 in English) is held
# out for the test. It reads layer 8 of XLM-R in half precision, for at most 30 epochs, and stops after 8 without a
# gain. A control might creep higher with more problems or more patience. The single row was chosen on development
# problems, and the set was designed without a look at its test. The lexicons are model-written, and no native speaker
# has checked them.
#
# [`blmlib report blm`](../book/own_data.md#the-encoder-controls) runs these controls on your own data.

# %% [markdown] tags=["conclusion"]
# ## What we learnt
#
# A control with no context cannot show what an encoder adds, and an untrained encoder and layer 0 can. Against those,
# pre-training has given XLM-R a reliable way to tell a subject and its attractors from the other nouns of a sentence,
# and to carry their numbers. That holds for a solver that reads every token. It does not show that XLM-R uses this
# knowledge when it predicts a word. And a set can need its whole pattern and still need no grammar, as spray/load does.
