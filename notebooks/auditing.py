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
# # Auditing a data set
#
# Before asking what a model knows, ask what the data gives away. Are there repeats, or stray spaces that a tokenizer
# would see? Does the answer sit in one place, or stand out by its length? Can it be found with no context at all?
# `blmlib check FILE` asks these questions of any BLM file, and this notebook does the same. Set `data` to audit your
# own.

# %% tags=["parameters"]
# Parameters
data = "agreement/I"
against = None  # a training set, to measure the overlap with

# %% tags=["hide-input"]
from dataclasses import replace

import matplotlib.pyplot as plt
import pandas as pd

import blmlib
from blmlib.blm.sets.shortcuts import SHORTCUTS
from blmlib.display import plots
from blmlib.display.pages import plain, say, show_table
from blmlib.experiments.parameters import require_known

require_known(globals(), ["data", "against"])
plots.use_style()


# %%
report = blmlib.audit(data, against)
show_table(report.table)

# %% tags=["remove-input"]
labels = ", ".join(
    f"{plain(label)} {count:,}" for label, count in report.labels.items()
)
say(
    f"{plain(data)} has {report.summary} Flagged: {', '.join(report.flagged) or 'nothing'}. Labels: {labels}."
)

# %% [markdown]
# A shortcut is flagged when it beats guessing by more than 0.05, and luck would do that less than once in a
# thousand times. Where the candidates' factors are known, "guessing" means guessing among the forms that are ever
# right. That guess is the check *possible answers*. It takes knowledge of grammar, so it is flagged only above one
# half. But it takes no context, so it counts towards the best shortcut.
#
# ## Would it notice a real fault?
#
# Let us spoil a set the way that real files get spoilt: put every answer first, repeat ten problems, and in five
# others copy the answer over a wrong candidate.

# %%
spoilt = [
    replace(
        p,
        answers=p.answers[p.correct :] + p.answers[: p.correct],
        correct=0,
        answer_factors=(),
    )
    for p in blmlib.read_problems("agreement/III:200")
]
spoilt[:5] = [
    replace(p, answers=(*p.answers[:-1], p.answer)) for p in spoilt[:5]
]
table = blmlib.audit(spoilt + spoilt[-10:]).table
show_table(
    table.loc[["position", "duplicate problems", "correct sentence twice"]]
)

# %% [markdown]
# ## Answer sets that give nothing away
#
# The central shortcut is built into the published design: if each wrong candidate is one edit from the right one,
# the right one is in the middle. The cure is to offer *every* combination of the features. For agreement that is
# two subjects, by two first attractors, by three states of the second, each with a verb that agrees and one that
# does not. The answer set is then the same whatever the answer is. A candidate's label lists all the rules that it
# breaks; WNS is the wrong number on the subject.

# %%
proof = blmlib.read_problems("agreement/context-proof/I")
problem = next(p for p in proof if p.factors["clause"] == "main")
candidates = pd.DataFrame(
    {"label": problem.labels, "candidate": problem.answers}
)
show_table(
    candidates.sort_values(
        "label", key=lambda labels: labels.str.count(r"\+|W|AE")
    ).iloc[::3],
    index=False,
)

# %% [markdown]
# Those are 8 of the 24. Here are the shortcuts on both designs.

# %%
standard = blmlib.read_problems("agreement/I")
reports = {
    "published design": blmlib.audit(standard),
    "context-proof": blmlib.audit(proof),
}

# %% tags=["hide-input"]
checks = list(SHORTCUTS.values())
_, panels = plt.subplots(1, 2, figsize=(7, 3), sharey=True)
for axes, (name, each) in zip(panels, reports.items(), strict=True):
    scores = pd.DataFrame(
        {"score": {check: each.findings[check].value for check in checks}}
    )
    plots.score_bars(axes, scores, "share solved")
    axes.axvline(
        each.findings["central"].baseline,
        color="black",
        linestyle="--",
        linewidth=1,
        label="guessing",
    )
    axes.set(title=name, xlim=(0, 1.2))
panels[1].legend(loc="lower right")
plt.show()

# %% tags=["remove-input"]
best = {name: each.best_shortcut for name, each in reports.items()}
informed = reports["context-proof"].findings["possible answers"].value
assert best["published design"].flagged and not best["context-proof"].flagged
say(f"""The best shortcut solves {best["published design"].value:.0%} of the published design, and
{best["context-proof"].value:.0%} of the context-proof set, where guessing among the twelve grammatical candidates
solves {informed:.0%}.""")

# %% [markdown]
# ## No row should be enough
#
# There is a second leak. In the published design, the answer is row 7 with the subject's number flipped, so six of
# the seven rows are not needed. The context-proof set varies which feature changes at which pace. It also adds a
# pace of three, because with paces 1, 2 and 4 alone, every feature of the answer differs from row 1.
#
# What is the best that any solver could do from one row's features? We count it over all the patterns.

# %%
from blmlib.blm.generate.generation import Generator

ceilings = {}
for name, set_name in {
    "published design": "standard",
    "context-proof": "context-proof",
}.items():
    patterns = Generator("agreement", set_name).patterns
    for row in range(7):
        counts = pd.DataFrame(
            (str(p.context[row]), str(p.candidates[0])) for p in patterns
        ).value_counts()
        ceilings[name, row + 1] = counts.groupby(level=0).max().sum() / len(
            patterns
        )

# %% tags=["hide-input"]
ceiling = pd.Series(ceilings).unstack(0)[list(reports)]
axes = ceiling.plot.bar(
    rot=0, color=[plots.RED, plots.SKY], figsize=(7, 2.5), width=0.75
)
axes.set(
    xlabel="the one row that the solver sees",
    ylabel="best possible share solved",
    ylim=(0, 1.05),
)
plt.show()

# %% tags=["remove-input"]
say(f"""In the published design one row allows {ceiling["published design"].max():.0%}. In the context-proof set no row
allows more than {ceiling["context-proof"].max():.0%}. A system that does better there has compared rows.""")
