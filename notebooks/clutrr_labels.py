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
# # Are the released labels right?
#
# Every published CLUTRR score rests on the labels of its release {cite:p}`sinha2019`. Before we train on it, we put
# each test puzzle before [two judges](kinship.ipynb): the sixteen rules, tried in every bracketing, and the family
# trees that fit the puzzle's chain.
#
# Each run records that audit for its test sets, and this report reads it. For one file, the command is quicker:
#
# ```sh
# blmlib clutrr check clutrr/k23/test
# ```

# %% tags=["parameters", "hide-input"]
# Parameters
runs = None  # a folder of run records; None is the book's own

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import pandas as pd

from blmlib.clutrr.kinship.audit import LABELS
from blmlib.clutrr.kinship.readings import readings
from blmlib.clutrr.kinship.relations import GENDER_OF, Fact
from blmlib.clutrr.kinship.rules import RuleBase
from blmlib.clutrr.results import Results
from blmlib.display import plots
from blmlib.display.pages import say, show_source, show_table
from blmlib.experiments.parameters import require_known
from blmlib.runner.notebooks import book_results

require_known(globals(), ["runs"])
plots.use_style()
results = Results(runs or book_results() / "clutrr_labels")
items = results.rows.drop_duplicates(["content", "item"])

# %% [markdown]
# ## By the rules
#
# The solver fills a chart, as a parser does. For every stretch of the chain, it keeps each relation that some split of
# that stretch gives.

# %% tags=["remove-input"]
show_source(RuleBase.solve)
say(f"""It derives the label of **{items["derivable"].sum():,} of the {len(items):,}** test puzzles. Strictly from left
to right, it would manage {items["folds"].sum():,}. For **{(items["rule_answers"] > 1).sum():,}** it also derives
another answer, so even a perfect user of the rules has to guess there. On the chains of {items["revisits"].sum():,},
somebody turns up twice, so they may need fewer steps than their length says.""")

# %% [markdown]
# ## By the family trees
#
# Two of the rules forget the other side of the family. That can go wrong in three ways. These chains are our own.


# %% tags=["hide-input"]
def judged(*words: str) -> dict[str, str]:
    chain = [
        Fact(person, word, person + 1) for person, word in enumerate(words)
    ]
    genders = ["male", *(GENDER_OF[word] for word in words)]
    return {
        "a man's": "'s ".join(words),
        "the rules say": ", ".join(sorted(RuleBase.read().solve(words))),
        "the trees allow": ", ".join(sorted(readings(chain, genders)))
        or "nothing",
    }


examples = {
    "ambiguous": judged("daughter", "grandfather"),
    "wrong": judged("son", "mother", "father"),
    "impossible": judged("son", "father", "father"),
}
show_table(pd.DataFrame(examples).T)

# %% [markdown]
# A label is *sound* if the chain allows it and nothing else, and *wrong* if the chain rules it out. A chain is
# *impossible* if no family fits it, as when it gives a boy a second father.

# %% tags=["hide-input"]
colours = [plots.BLUE, plots.ORANGE, plots.RED, plots.DARK]
kinds = pd.crosstab(items["length"], items["label"], normalize="index")
axes = kinds.reindex(columns=LABELS).plot.bar(
    stacked=True, color=colours, rot=0, width=0.8
)
axes.set(xlabel="chain length k", ylabel="share of test puzzles")
axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), reverse=True)
plt.show()

# %% tags=["remove-input"]
counts = items["label"].value_counts().reindex(LABELS, fill_value=0)
say(f"""Of {len(items):,} labels, {counts["sound"]:,} ({counts["sound"] / len(items):.0%}) are sound,
{counts["ambiguous"]:,} ambiguous and {counts["wrong"]:,} wrong, and {counts["impossible"]:,} belong to impossible
chains.""")
chains = items.drop_duplicates(["content", "pattern"])
say(f"""Some files retell a few chains many times. With each chain counted once in its file,
{(chains["label"] == "sound").mean():.0%} of {len(chains):,} are sound and {(chains["label"] == "wrong").mean():.0%}
wrong.""")
by_source = pd.crosstab(items["source"], items["label"]).reindex(
    columns=LABELS, fill_value=0
)
several = (items["rule_answers"] > 1).groupby(items["source"]).sum()
show_table(
    by_source.assign(**{"several answers by the rules": several}).rename_axis(
        index=None, columns=None
    )
)

# %% [markdown]
# ## What follows
#
# A wrong label is wrong *consistently*: the same rules made the training labels. So CLUTRR still measures whether a
# model learns sixteen rules and composes them, and that is how we use it. It does not measure knowledge of kinship. A
# person, or a large pretrained model, who answers from what the words mean is marked down for being right. To test one
# of those, use the sound puzzles or generated ones.
#
# The audit has limits. It reads the chain as the file's columns give it, and not the story, so it misses a sentence
# that fails to state its fact. Nor does it read the noise, whose released edges have no type; a supporting fact could
# settle an ambiguous chain. *Uncle* and *aunt* include those by marriage, as in ordinary English.
