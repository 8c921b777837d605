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
# # What is a Blackbird Language Matrix?
#
# It is a puzzle made of sentences. Seven of them follow some hidden rules of grammar, and a solver must pick the
# eighth. The puzzle is meant to show whether a model knows a rule, but we will see that the published kind can also be
# solved by a trick.
#
# The idea is that of {cite:t}`merlo2023`, who borrowed it from Raven's picture puzzles for testing intelligence. We
# call a Blackbird Language Matrix a *BLM*, a *matrix*, or simply a *problem*.

# %% tags=["hide-input"]
import pandas as pd
import seaborn as sns

import blmlib
from blmlib.blm.sets import shortcuts
from blmlib.display import figures, plots
from blmlib.display.pages import conclude, show_table

plots.use_style()

# %% [markdown]
# ## What does one look like?
#
# Here is a matrix about subject-verb agreement in French. Its seven sentences, or *rows*, are the *context*. The first
# says "The cat under the cart is very hungry", and the fifth says "The cat under the farmer's cart is very hungry".
# *Le* and *la* mean "the" before a singular noun, and *les* before a plural one. The verb is *a* in the singular and
# *ont* in the plural.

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
# ## What are the rules?
#
# Each sentence has a subject, one or two further nouns, and a verb. The further nouns are called *attractors*, because
# they tempt a speaker to make the verb agree with them. blmlib generated this matrix, and it noted the grammatical
# number of each noun. Such notes are called *factors*.

# %%
nouns = {
    "subject_number": "subject",
    "attractor1_number": "first attractor",
    "attractor2_number": "second attractor",
}
factors = [*problem.context_factors, problem.answer_factors[problem.correct]]
numbers = pd.DataFrame(factors, index=range(1, 9))[list(nouns)]

# %% tags=["hide-input"]
axes, grid = figures.one(1.7), numbers.rename(columns=nouns).T
sns.heatmap(
    grid.map({"none": 0, "sg": 1, "pl": 2}.get),
    annot=grid.replace("none", "–"),
    fmt="",
    cmap=["#eeeeee", plots.SKY, plots.ORANGE],
    cbar=False,
    linewidths=3,
    ax=axes,
)
axes.set_xlabel("sentence (the eighth is the answer)")
figures.show(
    "The number of each noun in each sentence: singular (sg), plural (pl) or absent (–).",
    "A grid of three nouns by eight sentences, coloured by grammatical number.",
)

# %% [markdown]
# Three things change, each at its own *pace*. The subject changes its number in every sentence, and the first attractor
# in every second sentence. The second attractor is absent from the first four sentences, and present in the last four.
# A fourth rule never changes: the verb agrees with the subject. The answer must continue all four.
#
# ## What can a wrong answer tell us?
#
# The solver does not write the answer. It picks one of several *candidates*. Each wrong candidate breaks one rule and
# bears that rule's *label*, so a mistake says which rule was missed.

# %%
meanings = {
    "Correct": "It continues every rule.",
    "AE": "Agreement error: the verb disagrees.",
    "WN1": "Wrong number on the first attractor.",
    "WN2": "Wrong number on the second attractor.",
    "WNA": "Wrong count of attractors.",
    "Coord": "Coordination: 'et' (and) joins the last noun.",
}
candidates = pd.DataFrame({"candidate": problem.answers}, problem.labels)
show_table(candidates.assign(meaning=meanings).loc[list(meanings)])

# %% [markdown]
# Only the agreement error is ungrammatical. The other candidates are good French that does not fit the sequence. So a
# matrix asks for more than a judgement of grammaticality. The solver must read the numbers from each sentence, and then
# find their pattern across the sentences.
#
# ## Does a high score prove that the rules were found?
#
# Look at the candidates again. Each wrong one is a small edit of the right one, and so the right one is the most like
# all the others. Let us ignore the context, and pick the candidate whose words differ least from the others' words. We
# call such a trick a *shortcut*.

# %%
solved = {
    "guessing": shortcuts.chance(problems).mean(),
    "the candidate most like the others": shortcuts.central(problems).mean(),
}

# %% tags=["hide-input"]
figures.bars(figures.one(1.5), pd.DataFrame({"score": solved}))
figures.show(
    f"The share of all {len(problems):,} generated problems that can be solved with no model and no context.",
    "Two bars: a short one for guessing, and a full one for the shortcut.",
)

# %% [markdown]
# ## What we learnt

# %% tags=["remove-input"]
guessing, central = solved.values()
conclude(
    f"""A matrix tests rules that hold across sentences, and its labels say which rule a solver missed. But a high score
    does not prove that the rules were found. A shortcut solves {central:.0%} of these problems, where guessing solves
    {guessing:.0%}.""",
    central > 0.95,
)

# %% [markdown]
# The solvers in this book score each candidate alone, so they cannot use this shortcut. A language model that is shown
# all the candidates in a prompt can. That is why every score in this book stands beside a *control*, which is a rival
# that cannot know the rule. [A later chapter](auditing.ipynb) builds sets of candidates that give nothing away.
#
# The design of these matrices is that of the data set BLM-AgrF {cite:p}`an2023`. The sentences are ours, generated from
# a model-written list of words.
