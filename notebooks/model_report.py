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
# # A sample report: one model's card
#
# This is the page that one command makes [for any language model](../book/card.md):
#
# ```sh
# blmlib report model HuggingFaceTB/SmolLM2-135M-Instruct --minutes 10
# ```
#
# Here it reads the book's own runs of that model.

# %% tags=["parameters", "hide-input"]
# Parameters
card = None  # the folder of a card; None is one of the book's reference models
export = None  # a folder for the figures, the tables and the methods

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import pandas as pd

from blmlib.cards import pages
from blmlib.cards.card import DONE, Card
from blmlib.display import plots
from blmlib.display.exports import Exhibits, for_reading, p_as_text, wide
from blmlib.display.pages import plain, say, show_table
from blmlib.display.prose import listed
from blmlib.experiments.parameters import require_known
from blmlib.experiments.stats import MIN_GROUPS
from blmlib.models.encoders import without_owner
from blmlib.models.token_check import warnings_of
from blmlib.runner.notebooks import book_root

require_known(globals(), ["card", "export"])
plots.use_style()
exhibits = Exhibits(export, book_root() / "book/references.bib")
references = Card()
ours = (
    Card(card) if card else references.of("HuggingFaceTB/SmolLM2-135M-Instruct")
)
summary = ours.summary()
done = summary[summary["status"] == DONE]
beside = ours.beside(references)
several = len(ours.models) > 1
intervals = f"""Brackets and lines are 95% intervals over items. A score that rests on fewer than {MIN_GROUPS} groups of
items has none."""


def readable(table: pd.DataFrame) -> pd.DataFrame:
    """With p-values as a paper has them, and without the model if there is but one."""
    if "p" in table:
        table = table.assign(p=table["p"].map(p_as_text, na_action="ignore"))
    return for_reading(table if several else table.drop(columns="model"))


def with_interval(table: pd.DataFrame) -> pd.DataFrame:
    return table.rename(columns={"low": "score_low", "high": "score_high"})


for warning in dict.fromkeys(
    each
    for result in ours.results.values()
    for each in warnings_of(result.cell.summary)
):
    say(f"**Warning.** {plain(warning)}")

# %% [markdown]
# ## The scores
#
# Each score is the share of a test's items that the model gets right. Beside it stands a *control*, which is a way to
# score without the knowledge in question. A score shows that knowledge only as far as it lies above its control.

# %% tags=["hide-input"]
models = list(done["model"].unique())
height = 1 + 0.3 * done.groupby("model").size().max()
panels = plots.panels(models, height)
for axes, model in zip(panels, models, strict=True):
    rows = done[done["model"] == model]
    rivals = beside[beside["model"] == model]
    pages.plot_card(axes, rows, rows["test"], rivals)
plt.figlegend(
    *panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3
)
exhibits.figure(
    "card",
    f"""The share of items solved in each test, with its best control. The book's reference models are scored on those
    of the same items that they were given. {intervals}""",
)
shown = with_interval(done).assign(verdict=pages.verdicts(done))
shown = shown.assign(
    control_name=shown["control_name"] + shown["control"].map(" {:.2f}".format)
)
columns = ["model", "test", "items", "score", "score_low", "score_high"]
shown = shown[[*columns, "control_name", "verdict"]].astype({"items": int})
exhibits.table(
    "summary",
    summary,
    f"""The share of items solved in each test, and the control that did best on the same items. The verdict compares
    the two item by item, at p < 0.05 after Holm's correction over a model's tests. {intervals}""",
    shown=readable(shown.rename(columns={"control_name": "control"})),
)
about = {each.test.name: each.test.about for each in ours.results.values()}
show_table(pd.DataFrame({"what the model must do": about}))
openings = [
    f"{token} for {model}"
    for (model, _), result in ours.results.items()
    if (token := result.cell.summary.get("scoring", {}).get("opening"))
]
if openings:
    say(f"""The token before each sentence was {plain(listed(openings))}. If that token opens a turn of a chat, the
    scores on sentences may be several points too low. `-p opening` sets another.""")

# %% [markdown]
# A small model that is prompted is often no better than guessing. If it fails even at *kinship, stated*, then the
# prompt does not reach it, and its other prompted scores say nothing about what it knows.
#
# ## What was not scored, and why?

# %% tags=["hide-input"]
left_out = summary.loc[summary["status"] != DONE, ["model", "test", "status"]]
exhibits.table(
    "skipped",
    left_out,
    "The tests that have no score, each with the reason.",
    shown=readable(left_out),
)

# %% [markdown]
# ## How does it compare?
#
# Two models are compared only on the items that both were given, so their difference is known better than their two
# intervals suggest. The reference models are small, and their samples may be smaller than yours.

# %% tags=["hide-input"]
comparisons = {"references": beside}
if several:
    comparisons["differences"] = ours.beside(ours)
for name, table in comparisons.items():
    if table.empty:
        say("*No other model was given any of these items.*")
        continue
    shown = table.assign(rival=table["rival"].map(without_owner))
    lead = shown["lead"].map("{:+.2f}".format) + shown["p"].lt(0.05).map(
        {True: "*", False: ""}
    )
    cells = shown["rival_score"].map("{:.2f}".format) + " [" + lead + "]"
    rows = ["model", "test", "items"] if several else ["test", "items"]
    spread = wide(shown[[*rows, "rival"]].assign(score=cells), rows, "rival")
    exhibits.table(
        name,
        table,
        """Each column is another model's score on the items that both were given. Square brackets hold the lead over
        it, with a star if p < 0.05 after Holm's correction. The CSV file has the intervals.""",
        shown=spread,
        blank="a model that was not given these items",
    )

# %% tags=["hide-input"]
for number, (name, stages) in enumerate(ours.revisions().items(), 1):
    own = done[done["model"].isin(stages)]
    tests = list(own["test"].unique())
    if not tests:
        continue
    say(f"**The course of training: {plain(name)}.**")
    panels = plots.panels(tests, 2.4, columns=3)
    for axes, test in zip(panels, tests, strict=True):
        pages.plot_curve(axes, own[own["test"] == test], stages)
    handles = panels[0].get_legend_handles_labels()
    plt.figlegend(*handles, loc="outside lower center", ncols=2)
    exhibits.figure(
        f"curves-{number}",
        f"""Each test's score over the stages of {name}, which were all given the same items. The stages are evenly
        spaced, whatever their steps. {intervals}""",
    )

# %% [markdown]
# ## All the controls
#
# A prompted model is also asked with its rows shuffled, and with its lettered options rotated. A model that follows a
# matrix's pattern should suffer from the first. Under the second, every model should keep its choice. One
# that rarely does has a favourite letter.

# %% tags=["hide-input"]
controls = ours.controls()
exhibits.table(
    "controls",
    controls,
    f"The share of items that each control solves. {intervals}",
    shown=readable(with_interval(controls)),
)

# %% [markdown]
# ## Methods
#
# This is a draft for your paper. Add the citations of the models.

# %% tags=["hide-input"]
exhibits.section("methods", pages.methods(ours))
exhibits.preview()
