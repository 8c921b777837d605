# ---
# jupyter:
#   jupytext:
#     formats: ipynb,py:percent
#     notebook_metadata_filter: blmlib,language_info
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
#   language_info:
#     name: python
#     pygments_lexer: ipython3
# ---

# %% [markdown]
# # What a Blackbird Language Matrix is
#
# A model that picks the right verb form may know a rule, or may have met the sentence before. How could we tell?
# {cite:t}`merlo2023` borrows an idea from Raven's intelligence tests: show a sequence that follows hidden rules,
# and ask what comes next. A *Blackbird Language Matrix* (BLM) is such a sequence, made of sentences.
#
# Here is one about French subject-verb agreement. Sentence 5 says "The cat under the farmer's cart is very
# hungry". What is sentence 8?

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import pandas as pd
import seaborn as sns

import blmlib
from blmlib.blm.sets import shortcuts
from blmlib.display import plots
from blmlib.display.pages import say, show_table

plots.use_style()

# %%
problems = blmlib.read_problems("agreement/I:4608")
opening, fifth = "Le chat sous la charrette a très faim.", "du paysan"
problem = next(
    p for p in problems if p.context[0] == opening and fifth in p.context[4]
)
show_table(
    pd.DataFrame({"context": [*problem.context, "?"]}, index=range(1, 9))
)

# %% [markdown]
# ## Three rules at three paces
#
# Each sentence has a subject, one or two nouns that follow it, and a verb. The nouns are called *attractors*,
# because they tempt the verb to agree with them. Our generator records the number of each, so we can draw the
# rules.

# %% tags=["hide-input"]
features = {
    "subject_number": "subject",
    "attractor1_number": "attractor 1",
    "attractor2_number": "attractor 2",
}
rows = [*problem.context_factors, problem.answer_factors[problem.correct]]
grid = (
    pd.DataFrame(rows, index=[*range(1, 8), "answer"])[list(features)]
    .rename(columns=features)
    .T
)

_, axes = plt.subplots(figsize=(7, 1.9))
shades = grid.map({"none": 0, "sg": 1, "pl": 2}.get)
colours = ["#eeeeee", plots.SKY, plots.ORANGE]
sns.heatmap(
    shades,
    annot=grid,
    fmt="",
    cmap=colours,
    vmin=0,
    vmax=2,
    cbar=False,
    linewidths=3,
    ax=axes,
)
axes.set_xlabel("sentence")
plt.show()

# %% [markdown]
# The subject changes number in every row, the first attractor in every second row, and the second attractor after
# row 4. A fourth rule never changes: the verb agrees with the subject. The answer continues all four.
#
# ## Wrong answers that mean something
#
# The solver picks from a set of candidates. Each wrong one breaks one rule and bears that rule's label, so a
# mistake says which rule was missed.

# %% tags=["hide-input"]
meanings = {
    "Correct": "continues every rule",
    "AE": "agreement error: the verb disagrees",
    "WN1": "wrong number on attractor 1",
    "WN2": "wrong number on attractor 2",
    "WNA": "wrong count of attractors",
    "Coord": "'et' in place of the last preposition",
}
candidates = pd.DataFrame(
    {"candidate": problem.answers, "label": problem.labels}
)
show_table(
    candidates.assign(meaning=candidates["label"].map(meanings)), index=False
)

# %% [markdown]
# Only AE is ungrammatical. The others are good French that does not fit the sequence. So a BLM asks for more than
# a grammaticality judgement: the solver must read number and structure from each sentence, and then find the
# pattern across sentences.
#
# ## Does a high score prove that?
#
# Not by itself. Every wrong candidate above is one edit away from the right one, which puts the right one in the
# middle. Let us ignore the context and pick the candidate whose words differ least from the others'.

# %%
scores = {
    "chance": shortcuts.chance(problems).mean(),
    "most central candidate": shortcuts.central(problems).mean(),
}
_, axes = plt.subplots(figsize=(7, 1.4))
plots.score_bars(
    axes, pd.DataFrame({"score": scores}), "share of problems solved"
)
plt.show()

# %% tags=["remove-input"]
say(f"""With no model and no context, that solves {scores["most central candidate"]:.0%} of these {len(problems):,}
problems, where guessing solves {scores["chance"]:.0%}.""")

# %% [markdown]
# The systems in this book score each candidate alone, so they cannot use this shortcut. A prompted language model
# sees all the candidates, and can. That is why every score in this book stands beside a control, and why
# [a later chapter](auditing.ipynb) builds answer sets that give nothing away.
#
# The design of these matrices is that of BLM-AgrF {cite:p}`an2023`. The sentences are ours, generated from a
# model-written lexicon.
