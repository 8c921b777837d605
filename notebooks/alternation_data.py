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
# # Can a matrix ask who does what to what?
#
# Yes, by using verbs that can say one thing in two ways. But in the published design the answer always has the same
# shape, so it can be found without the context. We repair that by mixing the two directions.
#
# English verbs like *spray* and *load* involve an *agent* who acts, a *theme* that is moved, and a *location*. They
# have two *frames*, and the change from one to the other is called an *alternation*. A frame is named by the order of
# its three roles:
#
# | frame | order | example |
# |---|---|---|
# | ATL | agent, theme, location | The sailor loaded barrels onto the wagon. |
# | ALT | agent, location, theme | The sailor loaded the wagon with barrels. |

# %% tags=["hide-input"]
import pandas as pd

from blmlib.blm.generate.generation import Generator
from blmlib.blm.sets import shortcuts
from blmlib.display import figures, plots
from blmlib.display.pages import conclude, show_table
from blmlib.experiments.stats import share_interval

plots.use_style()

# %% [markdown]
# ## What does a spray/load matrix look like?
#
# {cite:t}`samo2023` open a matrix with one frame, and ask for the other. We call these the *spray/load* matrices. The
# six sentences in between are passives, which show that both the theme and the location can be the verb's object.

# %%
generator = Generator("spray-load", "ALT-ATL")
[problem] = generator.generate("I", count=1, seeds=["load"])
sentences = [*problem.context, problem.answer]
show_table(pd.DataFrame({"sentence": sentences}, [*range(1, 8), "answer"]))

# %% [markdown]
# This matrix goes from ALT to ATL, and so belongs to the group ALT-ATL. In the group ATL-ALT, the first sentence and
# the answer change places.
#
# ## How can an answer be wrong?

# %%
meanings = {
    "Correct": "It has the other frame.",
    "AgentAct": "The agent is the subject of a passive.",
    "Alt1": "Two noun phrases follow the verb.",
    "Alt2": "Two prepositional phrases follow the verb.",
    "NoEmb": "The last phrase belongs to the noun.",
    "LexPrep": "The frame does not take this preposition.",
    "SSM": "The roles are in the wrong places.",
    "AASSM": "The roles are wrong, with the agent last.",
}
candidates = pd.DataFrame({"candidate": problem.answers}, problem.labels)
show_table(candidates.assign(meaning=meanings).loc[list(meanings)])

# %% [markdown]
# {cite:t}`nastase2023` count NoEmb and LexPrep as errors about words, and the rest as errors about structure. The
# candidates labelled SSM and AASSM have exactly the shape of a right answer. Without the context, only knowing what can
# load what rules them out.
#
# ## Where do the words come from?
#
# The lexicon gives each verb five agents, five themes and five locations, and the template lets them mix. Here the verb
# is the *lexical seed*, the unit by which we can hold words out of training.

# %%
words = pd.DataFrame(each.cells for each in generator.language.word_sets)
roles = words.groupby("seed", sort=False)[["agent", "theme", "location"]]
listed = roles.agg(lambda cells: ", ".join(cells.unique()))
show_table(listed.head(3).rename_axis(None))

# %% [markdown]
# The lexicon is model-written, and no noun serves two verbs. The template treats every verb alike, so some short
# passives, such as *The desk was piled by the teacher*, are only marginal English.
#
# ## Is the context needed?
#
# Within one group, the right answer always has the same frame. So a simple classifier might learn that frame from the
# candidates alone. We train one on 1,500 problems, and test it on 500 others. Then we do the same with our
# *context-proof* set, which mixes the two groups, and offers every candidate in both frames.

# %%
solved = {}
for name in ("ALT-ATL", "ATL-ALT", "context-proof"):
    problems = Generator("spray-load", name).generate("III", count=2000)
    solved[name] = shortcuts.answer_set_classifier(
        problems[1500:], training=problems[:1500]
    )

# %% tags=["hide-input"]
scores = pd.DataFrame(
    {
        name: [each.mean(), *share_interval(each)]
        for name, each in solved.items()
    },
    index=["score", "low", "high"],
).T
figures.bars(axes := figures.one(1.8), scores, "share solved with no context")
axes.axvline(0.5, color="black", linestyle="--", linewidth=1)
figures.show(
    """What a classifier solves from the candidates alone, with 95% intervals. The dashed line is a coin toss between
    the two frames. Each sentence of these problems has words of its own.""",
    "The bars of the two published groups are full, and that of the context-proof set ends near one half.",
)

# %% [markdown]
# ## What we learnt

# %% tags=["remove-input"]
share = scores["score"]
conclude(
    f"""Without reading one context, the classifier solves {share["ALT-ATL"]:.0%} of the first group and
    {share["ATL-ALT"]:.0%} of the second. So a high score within one group shows only that a solver recognises a frame.
    On the context-proof set the classifier solves {share["context-proof"]:.0%}, which is about what knowing English and
    tossing a coin would give.""",
    share[["ALT-ATL", "ATL-ALT"]].min() > 0.95,
    abs(share["context-proof"] - 0.5) < 0.08,
)

# %% [markdown]
# Only the mixed set can show that a solver relates its answer to the context. Even there, the score to beat is one
# half, and the first sentence alone settles the frame. In that set, the candidate that repeats the opening frame is
# labelled `Repeat`. One that is also wrong in another way has both labels, as in `Repeat+Alt1`.
