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
# # Building agreement data
#
# The authors of BLM-AgrF {cite:p}`an2023` published their sentences, but no generator. To ask a new question we
# need to make new data, and to know exactly what is in it. How does one get from a list of words to thousands of
# matrices?
#
# In blmlib it takes two files: a *lexicon*, which is a spreadsheet of words, and a *template*, which says how they
# combine.

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.colors import ListedColormap

from blmlib.blm.generate.generation import Generator
from blmlib.display import plots
from blmlib.display.pages import say, show_table

plots.use_style()

# %% [markdown]
# ## The words
#
# Each row of the lexicon is a *lexical seed*: three nouns with their plurals and genders, and what goes around
# them. The lexicon is model-written, and no noun serves two seeds.

# %%
generator = Generator("agreement")
language = generator.language
seeds = {words.seed: words for words in language.word_sets}
show_table(
    pd.DataFrame({name: seeds[name].cells for name in ("horloge", "hibou")})
)

# %% [markdown]
# ## From features to a sentence
#
# A sentence is one seed and a value for each *feature*. The template strings the words together, and then its
# spelling rules do what French does: *le* and *la* elide before a vowel, and *de le* becomes *du*. The star in
# `*hibou` blocks elision, as it does in a dictionary.

# %% tags=["hide-input"]
defaults = {
    feature: values[0] for feature, values in language.template.features.items()
}
changes = [
    {},
    {"subject_number": "pl"},
    {"attractor2_number": "sg"},
    {"attractor2_number": "pl"},
]
changes += [{"clause": "completive"}, {"clause": "relative"}]
forms = [tuple((defaults | change).values()) for change in changes]
names = [
    ", ".join(f"{feature} = {value}" for feature, value in change.items())
    or "defaults"
    for change in changes
]
show_table(
    pd.DataFrame(
        {
            "sentence": [
                language.sentence(seeds["hibou"], form).text for form in forms
            ]
        },
        index=names,
    )
)

# %% [markdown]
# ## From sentences to matrices
#
# The subject starts singular or plural, and so does the first attractor. The second attractor takes two of its
# three states, in either order. That makes 2 × 2 × 6 = 24 patterns, drawn here with the answer in the last column
# of each.

# %% tags=["hide-input"]
shade = {"none": 0, "sg": 1, "pl": 2}
colours = ["#eeeeee", plots.SKY, plots.ORANGE]
palette = ListedColormap(colours)
main = [
    pattern for pattern in generator.patterns if "main" in pattern.candidates[0]
]
figure, panels = plt.subplots(4, 6, figsize=(7, 2.9))
for axes, pattern in zip(panels.flat, main, strict=True):
    cells = [
        [
            shade[form[feature]]
            for form in (*pattern.context, pattern.candidates[0])
        ]
        for feature in range(3)
    ]
    axes.pcolormesh(cells, cmap=palette, vmin=0, vmax=2, ec="white", lw=0.5)
    axes.axvline(7, color="black", linewidth=1)
    axes.set(xticks=[], yticks=[], ylim=(3, 0), frame_on=False)
for axes in panels[:, 0]:
    axes.set_yticks(
        [0.5, 1.5, 2.5],
        ["subject", "attractor 1", "attractor 2"],
        rotation=0,
        size=7,
    )
patches = [plt.Rectangle((0, 0), 1, 1, color=colour) for colour in colours]
figure.legend(
    patches,
    ["absent", "singular", "plural"],
    loc="outside lower center",
    ncols=3,
)
plt.show()

# %%
problems = generator.generate("I", seed=0)
answers = pd.DataFrame(problem.factors for problem in problems)
show_table(
    pd.crosstab(
        [answers["subject_number"], answers["attractor1_number"]],
        answers["attractor2_number"],
    )
)

# %% tags=["remove-input"]
say(f"""Three clause types and {len(language.seeds)} seeds allow {generator.capacity():,} different problems. By default
we draw the paper's {len(problems):,}. The table counts their answers: every form is the answer equally often. The
candidates of each problem are shuffled.""")

# %% [markdown]
# ## A corner of the design
#
# WN2 is "the second attractor in the wrong number". But in a third of the patterns the answer has no second
# attractor. What are WN2 and WNA, the wrong count of attractors, then?

# %% tags=["hide-input"]
problem = next(
    p
    for p in problems
    if (p.factors["attractor2_number"], p.factors["clause"]) == ("none", "main")
)
rows = {"row 4": problem.context[3], "row 7": problem.context[6]}
rows |= {
    label: problem.answers[problem.labels.index(label)]
    for label in ("Correct", "WNA", "WN2", "Coord")
}
show_table(pd.DataFrame({"sentence": rows}))

# %% [markdown]
# WNA keeps the second attractor of rows 1 to 4, so only the count is wrong. WN2 has it in the number that no row
# shows. It then has the wrong count as well, which cannot be helped; but all six candidates differ. Coord makes a
# coordinated subject, so its verb is plural: it must not be an agreement error too.
#
# ## Your own words
#
# Copy the lexicon, change it in any spreadsheet program, and generate from it:
#
# ```sh
# blmlib template agreement mine
# blmlib generate agreement/I mine/problems.xlsx --lexicon mine/agreement.csv
# ```
#
# The file has the authors' columns, and then each problem's seed and each sentence's factors. For another language
# or phenomenon, see [A new phenomenon](new_phenomenon.ipynb).
