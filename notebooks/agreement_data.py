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
# # How are agreement matrices made?
#
# They are made from two files. A *lexicon* is a spreadsheet of words, and a *template* says how the words combine. From
# these, blmlib builds thousands of matrices in which every form of the answer is equally common.
#
# We need this because the authors of BLM-AgrF {cite:p}`an2023` published their sentences, but no generator. To ask a
# new question, we must make new data, and know exactly what is in it.

# %% tags=["hide-input"]
import pandas as pd
from matplotlib.colors import ListedColormap

from blmlib.blm.generate.generation import Generator
from blmlib.display import figures, plots
from blmlib.display.pages import conclude, show_table

plots.use_style()

# %% [markdown]
# ## Where do the words come from?
#
# Each row of the lexicon is a *lexical seed*: three nouns that go well together, with their plurals and genders, and
# the words around them. Here is part of the seed for "The owl in the oak of the forest hunts at dusk". The lexicon is
# model-written, and no noun serves two seeds.

# %%
generator = Generator("agreement")
language = generator.language
[owl] = [words for words in language.word_sets if words.seed == "hibou"]
nouns = {slot: owl.word(slot) for slot in ("subject", "first", "second")}
show_table(pd.DataFrame(nouns).T[["sg", "pl", "gender", "kind"]])

# %% [markdown]
# The rows are the subject and its first and second [attractor](matrices.ipynb), and *sg* and *pl* are the singular and
# the plural. The star in `*hibou` does not mean ungrammatical. As in a French dictionary, it says that *le* is not
# shortened before this word.
#
# ## How do words become a sentence?
#
# A sentence is one seed, with a value for each *feature* of the template, such as the subject's number or the type of
# clause. The template strings the words together. Then its spelling rules do what French does: *le* and *la* become
# *l'* before a vowel, and *de les* becomes *des*.

# %%
usual = {name: each[0] for name, each in language.template.features.items()}
changes = {
    "the plainest form": {},
    "a plural subject": {"subject_number": "pl"},
    "a second attractor": {"attractor2_number": "pl"},
    "after 'Thomas says that'": {"clause": "completive"},
    "with 'that one protects'": {"clause": "relative"},
}
forms = [tuple((usual | change).values()) for change in changes.values()]
sentences = [language.sentence(owl, form).text for form in forms]
show_table(pd.DataFrame({"sentence": sentences}, index=list(changes)))

# %% [markdown]
# ## How do sentences become a matrix?
#
# The subject starts singular or plural, and so does the first attractor. The second attractor can be absent, singular
# or plural, and a matrix uses two of those three states, in either order. That makes 2 × 2 × 6 = 24 *patterns* for each
# type of clause.

# %%
patterns = [p for p in generator.patterns if "main" in p.candidates[0]]
grids = [
    pd.DataFrame([*pattern.context, pattern.candidates[0]]).iloc[:, :3].T
    for pattern in patterns
]
len(grids)

# %% tags=["hide-input"]
axes = figures.one(3.2)
colours = {"none": "#eeeeee", "sg": plots.SKY, "pl": plots.ORANGE}
look = {
    "cmap": ListedColormap(list(colours.values())),
    "ec": "white",
    "lw": 0.5,
}
for number, grid in enumerate(grids):
    left, top = 9.5 * (number % 4), 4 * (number // 4)
    edges = [left + n for n in range(9)], [top + n for n in range(4)]
    shades = grid.map(list(colours).index)
    axes.pcolormesh(*edges, shades, vmin=0, vmax=2, **look)
    axes.plot([left + 7] * 2, [top, top + 3], color="black", linewidth=1)
names = ["absent", "singular", "plural"]
for colour, name in zip(colours.values(), names, strict=True):
    axes.plot([], [], "s", color=colour, markersize=9, label=name)
axes.invert_yaxis()
axes.axis("off")
figures.legend_below(axes, 3)
figures.show(
    """The 24 patterns. In each, the three rows are the subject and the two attractors, the columns are the sentences,
    and the answer is to the right of the black line.""",
    "Twenty-four small grids of three rows and eight columns, coloured by grammatical number.",
)

# %% [markdown]
# ## Is any answer commoner than the others?
#
# If one form were the answer more often than the rest, a solver could learn to prefer it. So we generate a whole set,
# and count its answers by the numbers of their three nouns.

# %%
problems = generator.generate("I", seed=0)
answers = pd.DataFrame(problem.factors for problem in problems)
counts = pd.crosstab(
    [answers["subject_number"], answers["attractor1_number"]],
    answers["attractor2_number"],
    rownames=["subject", "first attractor"],
    colnames=["second attractor"],
)
show_table(counts)

# %% [markdown]
# Every form is the answer equally often. The candidates of each problem are shuffled too.
#
# ## What if the answer has no second attractor?
#
# The label WN2 means that the second attractor has the wrong number, and WNA that the count of attractors is wrong. But
# in a third of the patterns, the answer has no second attractor at all. Here is what those candidates are then.

# %%
problem = next(
    p
    for p in problems
    if (p.factors["attractor2_number"], p.factors["clause"]) == ("none", "main")
)
rows = {"sentence 4": problem.context[3], "sentence 7": problem.context[6]}
for label in ("Correct", "WNA", "WN2", "Coord"):
    rows[label] = problem.answers[problem.labels.index(label)]
show_table(pd.DataFrame({"sentence": rows}))

# %% tags=["remove-input"]
conclude(
    """The right answer says “The mirrors behind the armchairs reflect the light”, and *de la coiffeuse* adds “of the
    dressing table”.""",
    rows["Correct"]
    == "Les miroirs derrière les fauteuils reflètent la lumière.",
    "de la coiffeuse" in rows["WNA"],
)

# %% [markdown]
# WNA keeps the second attractor of the first four sentences, so only the count is wrong. WN2 has that attractor in the
# number that no sentence shows. It then has the wrong count as well, which cannot be helped. Coord joins two nouns with
# *et* ("and") into one subject, so its verb is plural. Otherwise it would be an agreement error too.
#
# ## How do I use my own words?
#
# Copy the lexicon, change it in any spreadsheet program, and generate from it. For another language or another point of
# grammar, see [Add a phenomenon](new_phenomenon.ipynb).
#
# ```sh
# blmlib template agreement mine
# blmlib generate agreement/I mine/problems.xlsx --lexicon mine/agreement.csv
# ```
#
# ## What we learnt

# %% tags=["remove-input"]
conclude(
    f"""With {len(language.seeds)} seeds, three types of clause and {len(patterns)} patterns, blmlib can make
    {generator.capacity():,} different problems. It usually draws {len(problems):,}, as many as the paper has of type I.
    We know the seed and the factors of every sentence, and no form of the answer is commoner than another. Next we do
    the same for [a pattern of meaning](alternation_data.ipynb).""",
    counts.stack().nunique() == 1,
    generator.capacity() == 3 * len(patterns) * len(language.seeds),
)
