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
# # Building alternation data
#
# Agreement is about form. Can a matrix also ask who does what to what? English verbs like *spray* and *load* take
# an agent (A), a theme (T) and a location (L) in two frames: *A loads T onto L*, called ATL, and *A loads L with
# T*, called ALT. {cite:t}`samo2023` open a matrix with one frame and ask for the other. The six rows between are
# passives, which show that both T and L can be the object.

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import pandas as pd

from blmlib.blm.generate.generation import Generator
from blmlib.blm.sets import shortcuts
from blmlib.display import plots
from blmlib.display.pages import say, show_table

plots.use_style()

# %%
groups = {
    name: Generator("spray-load", name) for name in ("ALT-ATL", "ATL-ALT")
}
problem = groups["ALT-ATL"].generate("I", count=1, seeds=["load"])[0]
rows = pd.DataFrame(
    [*problem.context_factors, problem.answer_factors[problem.correct]],
    index=[*range(1, 8), "answer"],
)
show_table(
    rows[["alternant", "frame"]].assign(
        sentence=[*problem.context, problem.answer]
    )
)

# %% [markdown]
# That is the group ALT-ATL. The group ATL-ALT swaps the first row and the answer.
#
# ## Eight ways to be wrong

# %% tags=["hide-input"]
meanings = {
    "Correct": "the other frame",
    "AgentAct": "the agent is the subject of a passive",
    "Alt1": "two noun phrases after the verb",
    "Alt2": "two prepositional phrases after the verb",
    "NoEmb": "the last phrase modifies the noun",
    "LexPrep": "a preposition that the frame does not take",
    "SSM": "the roles are in the wrong places",
    "AASSM": "the roles again, with the agent last",
}
candidates = pd.DataFrame(
    {"label": problem.labels, "candidate": problem.answers}
)
candidates = (
    candidates.assign(meaning=candidates["label"].map(meanings))
    .set_index("label")
    .loc[list(meanings)]
)
show_table(candidates.reset_index(), index=False)

# %% [markdown]
# {cite:t}`nastase2023` count NoEmb and LexPrep as lexical errors, and the rest as structural. The two SSM
# candidates have exactly the shape of a right answer. Only knowing what can load what rules them out.
#
# ## The words
#
# The lexicon gives each verb five rows, and the template lets their agents, themes and locations mix. The verb is
# the lexical seed.

# %% tags=["hide-input"]
language = groups["ALT-ATL"].language
words = pd.DataFrame(each.cells for each in language.word_sets)
listed = words.groupby("seed", sort=False)[["agent", "theme", "location"]].agg(
    lambda cells: ", ".join(cells.unique())
)
show_table(listed.head(3))

# %% tags=["remove-input"]
say(f"""With {len(language.seeds)} verbs that makes {groups["ALT-ATL"].capacity():,} problems in each group, as in the
paper. The lexicon is model-written, and no noun serves two verbs.""")

# %% [markdown]
# The template applies every row to every verb. Some short passives, such as *The desk was piled by the teacher*,
# are marginal English as a result.
#
# ## Is the context needed?
#
# Within one group, the right answer always has the same frame. So a classifier might learn that frame from the
# candidates alone. We fit one on 1,500 problems and test it on 500 others. Then we do the same on the
# *context-proof* set, which mixes the two groups and offers every candidate in both frames.

# %%
sets = groups | {"context-proof": Generator("spray-load", "context-proof")}
solved = {}
for name, generator in sets.items():
    problems = generator.generate("III", count=2000)
    solved[name] = shortcuts.answer_set_classifier(
        problems[1500:], training=problems[:1500]
    )

# %% tags=["hide-input"]
from blmlib.experiments.stats import share_interval

scores = pd.DataFrame(
    {
        name: [each.mean(), *share_interval(each)]
        for name, each in solved.items()
    }
)
_, axes = plt.subplots(figsize=(7, 1.8))
plots.score_bars(
    axes,
    scores.set_axis(["score", "low", "high"]).T,
    "share solved without the context",
)
axes.axvline(
    0.5,
    color="black",
    linestyle="--",
    linewidth=1,
    label="a coin toss between the frames",
)
axes.legend(loc="lower right", fontsize="small")
plt.show()

# %% tags=["remove-input"]
say(f"""Without reading one context, the classifier solves {solved["ALT-ATL"].mean():.0%} of ALT-ATL and
{solved["ATL-ALT"].mean():.0%} of ATL-ALT. On the context-proof set it solves {solved["context-proof"].mean():.0%},
where knowing English and tossing a coin gives 50%.""")

# %% [markdown]
# So a high score within one group shows that a system recognises a frame. Only the mixed set can show that it
# relates the answer to the context. Even there, the floor is one half and not chance, and the first row alone settles
# the frame. The candidate that repeats the opening frame is labelled `Repeat`, and one that is also wrong in another
# way has a compound label such as `Repeat+Alt1`.
