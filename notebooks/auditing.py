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
# # What does a data set give away?

# %% [markdown] tags=["conclusion"]
# The published design of agreement matrices gives away the whole answer. It can be found from the candidates alone, and
# also from any one of several sentences of the context. We build a *context-proof* set that closes the first leak, and
# in which one sentence solves at most a quarter of the problems.

# %% [markdown]
# Before asking what a model knows, we should ask what the data lets it get away with. An *audit* looks for repeats and
# stray spaces, and tries every *shortcut* that blmlib has. A shortcut is a way to pick a candidate with no context and
# no encoder, such as always taking the longest. The command `blmlib check FILE` audits any file of matrices, and so
# does this notebook if you set `data`.

# %% tags=["parameters", "hide-input"]
# Parameters
data = "agreement/I"
against = None  # a training set, to measure the overlap with

# %% tags=["hide-input"]
from dataclasses import replace

import pandas as pd

import blmlib
from blmlib.blm.generate.generation import Generator
from blmlib.blm.sets.shortcuts import SHORTCUTS
from blmlib.display import figures, plots
from blmlib.display.pages import conclude, plain, say, show_table
from blmlib.experiments.parameters import require_known

require_known(globals(), ["data", "against"])
plots.use_style()

# %% [markdown]
# ## What does the audit find?
#
# Unless you have set `data`, we audit [our generated agreement matrices](agreement_data.ipynb), which follow the
# published design. The audit *flags* each check that finds a fault. [The manual](../book/reports.md#shortcuts)
# describes every shortcut. The one called *central* picks the candidate that is most like the others, and the
# *answer-set classifier* learns from examples which candidates look right.

# %%
report = blmlib.audit(data, against)
flagged = report.table.loc[report.flagged]
show_table(flagged)
show_table(report.table, folded="All the checks")

# %% tags=["remove-input"]
say(f"The set *{plain(data)}* has {report.summary}")

# %% [markdown]
# The column *guessing* is the score of a blind guess among all the candidates, which is what *chance* means throughout
# the book. A shortcut is flagged if it [clearly beats that](../book/reports.md#shortcuts). The check *single row*
# learns what follows one sentence of the context, and we return to it below. A *lexical group* is the problems of one
# [lexical seed](agreement_data.ipynb).
#
# ## Would the audit notice a real fault?
#
# Let us spoil a set in the ways that real files get spoilt. We put every answer first, we repeat ten problems, and in
# five others we copy the answer over a wrong candidate.


# %%
def answer_first(p: blmlib.Problem) -> blmlib.Problem:
    turned = p.answers[p.correct :] + p.answers[: p.correct]
    return replace(p, answers=turned, correct=0, answer_factors=())


spoilt = [answer_first(p) for p in blmlib.read_problems("agreement/III:200")]
spoilt[:5] = [
    replace(p, answers=(*p.answers[:-1], p.answer)) for p in spoilt[:5]
]
spoilt_report = blmlib.audit(spoilt + spoilt[-10:])
faults = ["position", "duplicate problems", "correct sentence twice"]
show_table(spoilt_report.table.loc[faults])

# %% tags=["remove-input"]
conclude("It finds all three.", set(faults) <= set(spoilt_report.flagged))

# %% [markdown]
# ## Can the candidates be made to give nothing away?
#
# In the published design, each wrong candidate is one edit from the right one, which puts the right one in the middle.
# The cure is to offer *every* combination of the features. For agreement, that is two numbers of the subject, two of
# the first attractor and three states of the second. Each comes with a verb that agrees and one that does not, which
# makes 24 candidates. They are the same whatever the answer is.

# %%
designs = {
    "published design": blmlib.read_problems("agreement/I"),
    "context-proof": blmlib.read_problems("agreement/context-proof/I"),
}
problem = next(
    p for p in designs["context-proof"] if p.factors["clause"] == "main"
)
candidates = pd.DataFrame({"candidate": problem.answers}, problem.labels)
by_faults = candidates.sort_index(key=lambda labels: labels.str.count("W|AE"))
show_table(by_faults.iloc[::4])

# %% tags=["remove-input"]
conclude(
    "Those are six of the 24. The right one says “The reports on the fires at the factories lack precision”.",
    problem.answer.startswith("Les rapports sur les incendies des usines"),
)

# %% [markdown]
# A label lists [all the rules that the candidate breaks](matrices.ipynb), and WNS means the wrong number on the
# subject. Now we try the shortcuts on both designs.

# %%
reports = {name: blmlib.audit(problems) for name, problems in designs.items()}
solved = {
    name: {check: each.findings[check].value for check in SHORTCUTS.values()}
    for name, each in reports.items()
}

# %% tags=["hide-input"]
for axes, name in zip(figures.panels(solved, 2.9), solved, strict=True):
    figures.bars(axes, pd.DataFrame({"score": solved[name]}), "share solved")
figures.show(
    """The share of problems that each shortcut solves, with no context and no encoder. Position always picks the same
    place, and lookup picks a sentence that was right in training.""",
    "On the published design, two shortcuts solve every problem. On the context-proof set all bars are short.",
)

# %% tags=["remove-input"]
best = {name: each.best_shortcut for name, each in reports.items()}
conclude(
    f"""The best shortcut solves {best["published design"].value:.0%} of the published design, and
    {best["context-proof"].value:.0%} of the context-proof set. Guessing among its twelve grammatical candidates solves
    {solved["context-proof"]["possible answers"]:.0%}.""",
    best["published design"].value > 0.99,
    not best["context-proof"].flagged,
)

# %% [markdown]
# ## Is one sentence of the context enough?
#
# There is a second leak. In the published design, the answer is always the seventh sentence with the subject's number
# flipped, so the other six are not needed. The context-proof set varies which noun changes at which pace. It also lets
# a noun change after every third sentence. With only the paces of one, two and four sentences, every noun would differ
# between the first sentence and the answer, and so the first sentence would give too much away.
#
# How well could any solver do from the features of one sentence? For each form of that sentence, it can do no better
# than to give the commonest answer. We count that over all the patterns.


# %%
def best_possible(patterns: list, row: int) -> float:
    cases = [(str(p.context[row]), str(p.candidates[0])) for p in patterns]
    counts = pd.DataFrame(cases, columns=["seen", "answer"]).value_counts()
    return counts.groupby("seen").max().sum() / len(patterns)


ceiling = pd.DataFrame(index=range(1, 8))
for name, design in zip(designs, ["standard", "context-proof"], strict=True):
    patterns = Generator("agreement", design).patterns
    ceiling[name] = [best_possible(patterns, row) for row in range(7)]

# %% tags=["hide-input"]
ceiling.plot.bar(ax=(axes := figures.one(2.8)), rot=0, width=0.8, legend=False)
axes.set(xlabel="the one sentence that is seen", ylabel="best possible score")
figures.legend_below(axes)
figures.show(
    "The highest share of problems that can be solved from a single sentence of the context.",
    "In the published design some sentences allow a perfect score. In the context-proof set all bars are low.",
)

# %% tags=["remove-input"]
copying = reports["context-proof"].findings["copy a row"]
conclude(
    f"""The audit finds what is left of this leak. In a quarter of the context-proof patterns, nothing changes after the
    seventh sentence. Where all the sentences share their words, copying that sentence solves {copying.value:.0%} of the
    problems, and the audit flags it. So a solver must be compared with one that sees a single row.""",
    copying.flagged and "row 7" in copying.detail,
    0.2 < copying.value < 0.3,
)

# %% [markdown]
# ## What we learnt

# %% tags=["remove-input"]
conclude(
    f"""The published design can be solved from its candidates alone, or from one sentence of its context. In the
    context-proof set, the candidates give nothing away, and no single sentence allows more than
    {ceiling["context-proof"].max():.0%}. A solver that does better than that has compared sentences. Whether it needed
    the encoder's grammar to do so is [another question](encoder_controls.ipynb). With such data we can
    [test the paper's claims](../book/testing.md).""",
    (ceiling["published design"] == 1).sum() > 1,
    ceiling["context-proof"].max() < 0.5,
)
