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

# %% [markdown] tags=["book-only"]
# # A sample report: minimal pairs
#
# This is the page that one command makes [for your own pairs and language models](../book/pairs.md):
#
# ```sh
# blmlib report pairs my_minimal_pairs.csv --encoder openai-community/gpt2 --encoder FacebookAI/roberta-base
# ```
#
# Here it reads the book's runs of three models on a sample of BLiMP.

# %% tags=["parameters", "hide-input"]
# Parameters
runs = None  # a folder of run records; None is the book's own
only = None  # the names of the runs to read, with commas; None is all
export = None  # a folder for the figures, the tables and the methods
data = None  # the file that was tested, for an example; None shows none

# %% tags=["hide-input"]
import pandas as pd

from blmlib.acceptability import comparison
from blmlib.acceptability.pair_config import PairsConfig
from blmlib.cards.card import Card
from blmlib.display import plots
from blmlib.display.exports import Exhibits, for_reading, p_as_text, wide
from blmlib.display.pages import plain, say
from blmlib.display.prose import counted, data_names, listed
from blmlib.errors import InputError
from blmlib.experiments.file_options import READING_FIELDS
from blmlib.experiments.parameters import require_known
from blmlib.experiments.runs import records_of
from blmlib.experiments.stats import MIN_GROUPS
from blmlib.models.token_check import warnings_of
from blmlib.runner.notebooks import book_root

require_known(globals(), ["runs", "only", "export", "data"])
plots.use_style()
exhibits = Exhibits(export, book_root() / "book/references.bib")
if runs:
    records = records_of(runs, "minimal_pairs", only)
else:
    results = Card().results
    models = (
        "openai-community/gpt2",
        "EleutherAI/pythia-160m",
        "FacebookAI/roberta-base",
    )
    records = [
        results[model, "BLiMP, moved"].cell.records[0] for model in models
    ]
cells = comparison.read_cells(records)
if len({comparison.sizes_of(cell)["checksum"] for cell in cells}) > 1:
    raise InputError(
        "These runs were tested on different items. Name those of one sample with the parameter only."
    )
first, sizes = cells[0], comparison.sizes_of(cells[0])
name = data_names([data])[0] if data else first.test
tested = f"{counted(sizes['problems'], 'prediction' if sizes['suites'] else 'minimal pair')} of {name}"
intervals = f"""The 95% intervals cover other items of the same paradigms. A value that rests on fewer than {MIN_GROUPS}
groups of items has none."""


def with_p(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(p=table["p"].map(p_as_text, na_action="ignore"))


for cell in cells:
    for warning in warnings_of(cell.summary):
        say(f"**A warning on {plain(cell.name)}.** {plain(warning)}")

# %% [markdown]
# ## What was tested?
#
# A minimal pair is solved if the model finds its grammatical sentence the likelier. In a suite, an item is solved if a
# prediction about the surprisal of some of its regions holds.

# %% tags=["hide-input"]
say(f"""The models were given {plain(tested)}, which has {sizes["whole"]:,}.""")
if data:
    options = {key: first.config[key] for key in READING_FIELDS}
    item = PairsConfig.check({"test": data, **options}).whole.rows.iloc[0]
    if sizes["suites"]:
        texts = {
            key: each.text for key, each in item["claim"].sentences().items()
        }
        texts["prediction"] = item["claim"].formula
    else:
        texts = {"grammatical": item["good"], "ungrammatical": item["bad"]}
    table = pd.DataFrame(texts.items(), columns=["role", "sentence"])
    exhibits.table("example", table, f"The first item of {name}.")
openings = [
    f"{cell.summary['scoring']['opening']} for {cell.name}"
    for cell in cells
    if cell.summary["scoring"]["opening"]
]
if openings:
    say(f"""The token before each sentence was {plain(listed(openings))}. That choice can change outcomes, and
    `-p opening` sets it.""")
if sizes["suites"] and len(openings) < len(cells):
    say("""**A masked model also sees the later regions.** The predictions were written for a reader who does not, so
    its score does not measure the same thing as a causal model's.""")

# %% [markdown]
# ## The scores
#
# Two baselines know no grammar. *Length* prefers fewer tokens, and *trigrams* knows only which words follow which two
# others. If a baseline scores well, then the items do not need grammar. *By the mean* is the model's accuracy when each
# score is divided by its count of tokens.

# %% tags=["hide-input"]
table = comparison.overall(cells)
phenomena = comparison.by_part(cells)
bars = comparison.as_bars(table)
[axes] = plots.panels([""], 0.9 + 0.3 * len(bars))
plots.score_bars(axes, bars, "share of items solved")
for bar in axes.patches[: len(cells)]:
    bar.set_color(plots.BLUE)
exhibits.figure(
    "scores",
    f"Accuracy on {tested}. Grey bars are baselines, and of the models' length baselines the best. {intervals}",
)
exhibits.table(
    "scores",
    table,
    f"Accuracy on {tested}, and that of two baselines. Length is counted in the model's own tokens. {intervals}",
)

# %% [markdown]
# ## By phenomenon

# %% tags=["hide-input"]
grid = phenomena.pivot_table("accuracy", "phenomenon", "system", sort=False)
[axes] = plots.panels([""], 1.4 + 0.22 * len(grid := grid[:60]))
plots.heatmap(axes, grid)
axes.set(xlabel="", ylabel="")
axes.tick_params(axis="x", rotation=20)
caption = f"Accuracy by phenomenon on {tested}. Of the models' length baselines, the best is given."
exhibits.figure("phenomena", caption)
parts = {"phenomena": ("phenomenon", phenomena)}
if first.predictions["paradigm"].nunique() > len(grid):
    parts["paradigms"] = "paradigm", comparison.by_part(cells, "paradigm")
for title, (part, table) in parts.items():
    exhibits.table(
        title,
        table,
        f"{caption.replace('phenomenon', part, 1)} {intervals}",
        shown=wide(table, [part, "items"], "system"),
    )

# %% [markdown]
# ## Which differences are real?
#
# Both sides of a difference answer the same items, so it is known better than two intervals suggest.

# %% tags=["hide-input"]
table = comparison.differences(cells)
caption = f"""How much higher each model's accuracy is than that of each baseline and each other model, on {tested}.
Differences are paired by item, and the p-values have Holm's correction over the table. {intervals}"""
blank = "a test for which the items are too few"
exhibits.table(
    "differences", table, caption, shown=for_reading(with_p(table)), blank=blank
)
table = comparison.differences_by_part(first, cells[1:])
if len(table) and len(grid) > 1:
    caption = f"""How much higher each model's accuracy is than that of {first.name}, by phenomenon, on {tested}.
    Differences are paired by item, and the p-values have Holm's correction over the table. A phenomenon with fewer than
    {MIN_GROUPS} groups of items is left out."""
    shown = wide(with_p(table), ["phenomenon"], "model")
    exhibits.table("differences-by-phenomenon", table, caption, shown=shown)

# %% [markdown]
# ## Does it matter where the sentence stands?
#
# Each sentence is scored again further along the model's window, while the first token stays in its place. The words
# are the same, so nothing should change. A model with rotary positions sees only that the first token is further away.

# %% tags=["hide-input"]
table = comparison.position_test(cells)
if len(table):
    caption = f"""Accuracy on {tested} when every position but the first is raised by the shift, its paired change, and
    the share of pairs whose outcome flips. {intervals}"""
    exhibits.table("position", table, caption)
if unmoved := [cell.name for cell in cells if not cell.config["shift"]]:
    say(f"""*There is no position test for {plain(listed(unmoved))}.* It needs minimal pairs, an opening token, a window
    with room for the shift, and absolute or rotary positions that blmlib can set.""")

# %% [markdown]
# ## Methods
#
# This is a draft for your paper. Fill in whatever stands in square brackets, and cite the models.

# %% tags=["hide-input"]
exhibits.section("methods", comparison.methods(cells, name))
exhibits.preview()
