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
# # Add a phenomenon
#
# This page builds a BLM for a language and a phenomenon that blmlib knows nothing about: the Italian
# causative/inchoative alternation. *La bambina ha rotto lo specchio* (the girl broke the mirror) alternates with
# *Lo specchio si è rotto* (the mirror broke). It takes a spreadsheet and a template file, and no Python. The files
# are in `book/examples/`; their words are model-written.

# %% tags=["hide-input"]
import re
import tempfile
from pathlib import Path

import pandas as pd
from IPython.display import Markdown

import blmlib
from blmlib.display.pages import conclude, say, show_table
from blmlib.runner.notebooks import book_root

folder = book_root() / "book/examples"


def section(*names: str) -> Markdown:
    """Some top-level entries of the template file."""
    text = (folder / "causative.yml").read_text(encoding="utf-8")
    entries = [
        re.search(rf"^{name}:.*?(?=^\w|\Z)", text, re.M | re.S)[0]
        for name in names
    ]
    return Markdown(f"```yaml\n{''.join(entries).strip()}\n```")


# %% [markdown]
# ## 1. Write the lexicon
#
# One row for each set of words, as CSV or .xlsx. Only the column `seed` is required: rows with one seed stay
# together in a lexical split. The other names are yours. Here `stem` is the participle without its last vowel.

# %% tags=["remove-input"]
lexicon = pd.read_csv(folder / "causative.csv")
show_table(
    lexicon.set_index("seed")
    .loc[["rompere", "aprire", "strappare", "fermare"]]
    .T
)

# %% [markdown]
# ## 2. Name what varies
#
# The template lists the features that change from sentence to sentence. The first value of each is its default.

# %% tags=["remove-input"]
section("format", "lexicon", "features")

# %% [markdown]
# ## 3. Write the phrases
#
# There is one rule: a name in braces is replaced by a feature's value, a lexicon cell or another phrase, and inner
# braces go first. So `{the_{patient_gender}_{number}}` becomes `{the_m_sg}` and then *il*. And `{{frame}}` becomes
# `{passive}` and then that phrase. Participle agreement works the same way: `ending` picks the vowel from the
# patient's gender and number, or from the opposite gender where we want an error.

# %% tags=["remove-input"]
section("phrases")

# %% [markdown]
# ## 4. Add the spelling rules
#
# Italian articles depend on the next sound, and then fuse with a preposition: *in il studio* must become *nello
# studio*. These are regular expressions, applied in order to the finished sentence.

# %% tags=["remove-input"]
section("spelling")

# %% [markdown]
# ## 5. Lay out the matrix
#
# The last row is the answer, so this context has five sentences. The frames cycle, and the patient's number changes
# after row 3. Each wrong candidate is the answer with something changed, under a label of your own.
# Step 8 explains the second set.

# %% tags=["remove-input"]
section("sets")

# %% [markdown]
# ## 6. Generate, and read what comes out
#
# A template's path works wherever a built-in name does: add `/I`, `/II` or `/III`.

# %%
problems = blmlib.read_problems(f"{folder}/causative.yml/I")
problem = next(
    p
    for p in problems
    if p.groups == ("spegnere",) and p.factors["number"] == "pl"
)
show_table(
    pd.DataFrame(
        {"sentence": problem.sentences}, index=[*range(1, 6), *problem.labels]
    )
)

# %% [markdown]
# ## 7. Vary the words
#
# Types II and III need a masked language model and a word list, with the columns that a slot has in the lexicon
# (`sg`, `gender`, `kind`). The model chooses once, and its choice is cached. A substitute brings its own gender, so
# articles and prepositions follow it.

# %% tags=["remove-input"]
section("substitution")

# %%
varied = blmlib.read_problems(f"{folder}/causative.yml/III")
show_table(
    pd.DataFrame(
        {"type III": [*varied[0].context, varied[0].answer]},
        index=[*range(1, 6), "answer"],
    )
)

# %% [markdown]
# ## 8. Save it and audit it

# %%
with tempfile.TemporaryDirectory() as scratch:
    blmlib.write_problems(varied, Path(scratch) / "causative.xlsx")
    report = blmlib.audit(Path(scratch) / "causative.xlsx")
show_table(report.table)

# %% tags=["remove-input"]
best = report.best_shortcut.value
say(f"""Without the context, the best shortcut scores {best:.2f}. Guessing between the singular and the plural
inchoative scores {report.findings["possible answers"].value:.2f}.""")

# %% [markdown]
# The audit has found the leak of [the published designs](auditing.ipynb) in ours: most wrong candidates keep the
# answer's number, and so point to it. The template's second set, `context-proof`, closes the leak. In place of `wrong`
# it has `crossed`, with the change of number in one list and the other changes in a second.

# %%
mended = blmlib.audit(f"{folder}/causative.yml/context-proof/III")
show_table(mended.table)

# %% tags=["remove-input"]
conclude(
    f"""Now the best shortcut scores {mended.best_shortcut.value:.2f}, which is a guess between the two numbers. Only
    the context can tell which is wanted. One row of it is still enough, as the flag says: to change that, give two
    features paces of their own, as the [hard sets](encoder_controls.ipynb) do.""",
    mended.best_shortcut.value < 0.56,
    best > 0.7,
    mended.flagged == ["single row"],
)

# %% [markdown]
# From a terminal, the same steps and a training run are:
#
# ```sh
# blmlib copy mine
# blmlib generate mine/book/examples/causative.yml/context-proof/III causative.xlsx
# blmlib check causative.xlsx
# blmlib run train -p train mine/book/examples/causative.yml/context-proof/III -p split lexical -p folds 4 -p epochs 20
# ```
#
# A fault in either file is reported with its place, such as the lexicon row whose gender no phrase knows.
# [Templates and lexicons](../book/templates.md) lists every key.
