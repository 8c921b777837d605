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
# # A sample report: word order
#
# This is the page that one command makes [for your own pairs and NLI model](../book/own_data.md):
#
# ```sh
# blmlib report nli pairs.csv --encoder facebook/bart-large-mnli --quick
# ```
#
# Here it reads the book's run of RoBERTa-large on MNLI.

# %% tags=["parameters", "hide-input"]
# Parameters
runs = None  # a folder of run records; None is the book's own
only = None  # the names of the runs to read, with commas; None is all
export = None  # a folder for the figures, the tables and the methods
data = (
    None  # the file that was tested, for an example; None shows a made-up one
)

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.axes import Axes

from blmlib.display import plots
from blmlib.display.exports import Exhibits, for_reading, scored, wide
from blmlib.display.pages import plain, say
from blmlib.display.prose import listed
from blmlib.experiments.parameters import require_known
from blmlib.experiments.runs import records_of
from blmlib.models.token_check import warnings_of
from blmlib.nli import methods
from blmlib.nli.acceptance import NAMES
from blmlib.nli.controls import CONTROLS
from blmlib.nli.results import (
    NliCell,
    measures_in_print,
    plot_by_bleu,
    plot_entropy,
    plot_omega,
    read_cells,
    shown_estimate,
)
from blmlib.runner.notebooks import book_results, book_root

require_known(globals(), ["runs", "only", "export", "data"])
plots.use_style()
exhibits = Exhibits(export, book_root() / "book/references.bib")
if runs:
    cells = read_cells(records_of(runs, "nli", only))
else:
    cells = read_cells(book_results() / "nli_transformers")
    cells = [cell for cell in cells if cell.model.startswith("roberta")][:1]
several = len({cell.test for cell in cells}) > 1
files = methods.file_names(cells)
on_file = {
    name: f", {shown}" if several else "" for name, shown in files.items()
}
models = {cell.model + on_file[cell.test]: cell for cell in cells}
tested, intervals = (
    methods.describe_tests(cells),
    methods.intervals_cover(cells),
)


def panels(height: float) -> list[tuple[Axes, NliCell]]:
    return list(zip(plots.panels(list(models), height), cells, strict=True))


def legend(axes: Axes) -> None:
    handles = axes.get_legend_handles_labels()
    plt.figlegend(*handles, loc="outside lower center", ncols=3)


if min(min(cell.counts[0], cell.data["problems"]) for cell in cells) < 100:
    say("""**This is a first look.** Fewer than 100 pairs give wide intervals. Fewer than 100 permutations lower Ω max
    and raise Pᶠ, so that those two do not compare with published figures.""")
for name, cell in models.items():
    for warning in warnings_of(cell.summary):
        for recorded, shown in files.items():
            warning = warning.replace(recorded, shown)
        say(f"**A warning on {plain(name)}.** {plain(warning)}")

# %% [markdown]
# ## What was tested?
#
# Each pair is shown as written, and in other orders in which no word keeps its place. A pair with too few such orders
# is dropped, so the test leans towards longer sentences.

# %% tags=["hide-input"]
exhibits.table("example", *methods.example(cells, data))
rows = [
    {
        "model": name,
        "pairs": cell.data["labelled"] + cell.data["unlabelled"],
        "unlabelled": cell.data["unlabelled"],
        "dropped": cell.data["dropped"],
        "tested": cell.data["problems"],
        "premises": cell.rows["premise"].nunique(),
        "commonest label": cell.rows["label"]
        .value_counts(normalize=True)
        .max(),
        "permutations": cell.counts[0],
    }
    for name, cell in models.items()
]
caption = f"""The pairs of {listed(files[cell.test] for cell in cells)}. Unlabelled pairs were left out, and so were
dropped ones, in which a sentence has too few other orders. The tested pairs are the rest, or a random sample of them.
The count of different premises and the share of the commonest label are those of the tested pairs."""
exhibits.table("data", pd.DataFrame(rows), caption)

# %% [markdown]
# ## Does the model notice?
#
# A permutation is *accepted* if the model gives it the pair's gold label. Ω max is the share of pairs with any
# accepted, and Ω rand the share with more accepted than chance would give. Pᶜ is the share accepted for the pairs that
# the model solves as written, and Pᶠ for those it fails. Both leave out pairs with none.
#
# Read each against the controls. A bag of words cannot notice a shuffle, so its Pᶜ is 1. A guesser gets an Ω max near
# 1 by luck. If the hypothesis alone scores well, the file gives its labels away.
#
# A measure that rests on fewer than ten premises gets no interval. A further table then gives its counts.

# %% tags=["hide-input"]
main = ["accuracy", "omega_max", "omega_rand", "p_correct", "p_flipped"]
further = [measure for measure in NAMES if measure not in main]
for title, chosen in {"measures": main, "further-measures": further}.items():
    rows, systems = [], []
    for name, cell in models.items():
        for control, label in {"": "the model", **CONTROLS}.items():
            rows.append(row := {"model": name, "answers of": label})
            systems.append(label + on_file[cell.test] if control else name)
            for measure, found in cell.measures(control).loc[chosen].iterrows():
                row |= scored(NAMES[measure], found)
    table = pd.DataFrame(rows)
    definitions = " ".join(methods.DEFINITIONS[measure] for measure in chosen)
    caption = f"""{title.replace("-", " ").capitalize()} of each model and of three controls, on {tested}.
    {methods.ACCEPTED} {definitions} {intervals}"""
    shown = methods.controls_once(for_reading(table), systems)
    blank = "a measure for which no pair counts"
    exhibits.table(title, table, caption, shown=shown, blank=blank)
counted = []
for name, cell in models.items():
    found, texts = cell.measures(), measures_in_print(cell.rows, *cell.counts)
    low, chance = found.loc["acceptance", "low"], 1 / cell.counts[1]
    if pd.isna(low):
        verdict = "The premises are too few to test that against"
    else:
        verdict = (
            f"That is {'clearly' if low > chance else 'not clearly'} above"
        )
    say(f"""{plain(name)} solves {texts["accuracy"]} of the pairs as written, and gives the gold label to
    {texts["acceptance"]} of the permutations. {verdict} a guesser's {chance:.2f}.""")
    few = texts[found["low"].isna() & found["score"].notna()].rename(NAMES)
    counted += [(name, measure, text) for measure, text in few.items()]
if counted:
    table = pd.DataFrame(
        counted, columns=["model", "measure", "score (counts)"]
    )
    caption = f"""The measures that rest on fewer than ten premises, on {tested}. In place of an interval, each has its
    count of successes, of trials and of premises. A trial is a pair or, for Pᶜ, Pᶠ and mean acceptance, a
    permutation."""
    if any(len(cell.records) > 1 for cell in cells):
        caption += " A range is from the worst seed to the best."
    exhibits.table(
        "counts",
        table,
        caption,
        shown=wide(table, ["measure"], "model"),
        blank="a measure that has an interval for that model, or for which no pair counts",
    )
asked_again = {
    "solved": "as written",
    "no_context": "no premise",
    "shuffled_rows": "sentences swapped",
}
asked_again |= {"rotated": "options rotated", "majority": "commonest answer"}
asked_again["same_when_rotated"] = "same choice when rotated"
rows = [
    {"model": name, "asked": label}
    | scored("accuracy", shown_estimate(cell.rows, cell.rows[column]))
    for name, cell in models.items()
    for column, label in asked_again.items()
    if column in cell.rows and cell.config["system"] == "prompt"
]
if rows:
    table = pd.DataFrame(rows)
    caption = f"""The accuracy of each prompted model when it is asked again in other ways, and that of always giving
    the commonest answer, on {tested}. {intervals}"""
    if "same choice when rotated" in set(table["asked"]):
        caption += " The same choice is no accuracy: it is how often the model kept its option under another letter."
    exhibits.table(
        "prompt-controls", table, caption, shown=wide(table, ["asked"], "model")
    )

# %% [markdown]
# Ω x is the share of pairs with more than x of their permutations accepted. The flatter the curve, the less the order
# matters to the model.

# %% tags=["hide-input"]
for axes, cell in panels(3):
    plot_omega(axes, cell.rows, *cell.counts)
legend(axes)
caption = f"""Ω x, the share of pairs with more than x of their permutations accepted, on {tested}. Grey lines are
controls. {intervals}"""
exhibits.figure("omega", caption)

# %% [markdown]
# ## Where do the errors go?
#
# A model that answers nonsense with one fixed label accepts every permutation of the pairs that have that label, and no
# other. Each row here is a gold label, and shows which labels its pairs' permutations get.

# %% tags=["hide-input"]
rows = []
for (axes, cell), name in zip(panels(2.4), models, strict=True):
    q, classes = cell.counts[0], cell.summary["classes"]
    by_label = cell.rows.groupby("label")
    given = by_label[[f"as_{each}" for each in classes]].mean() / q
    plots.heatmap(
        axes, given.set_axis(classes, axis=1).reindex(classes).dropna()
    )
    axes.set(xlabel="label given to a permutation", ylabel="gold label")
    rows += [
        {"model": name, "gold label": label, "pairs": own["item"].nunique()}
        | scored("accuracy", shown_estimate(own, own["solved"]))
        | scored("mean acceptance", shown_estimate(own, own["accepted"] / q, q))
        for label, own in by_label
    ]
caption = f"For each gold label, the share of permutations that get each label, on {tested}."
exhibits.figure("labels", caption)
table = pd.DataFrame(rows)
caption = f"""Accuracy on the pairs as written, and the mean share of permutations that get the gold label (mean
acceptance), by gold label, on {tested}. {intervals}"""
exhibits.table(
    "labels",
    table,
    caption,
    shown=wide(table, ["gold label"], "model"),
    blank="a label that no tested pair has",
)

# %% [markdown]
# ## Is the model at least unsure?
#
# It might give the gold label by a hair. These are the entropies of its probabilities, and the dashed line is that of
# knowing nothing.

# %% tags=["hide-input"]
for axes, cell in panels(2.4):
    plot_entropy(axes, cell.rows, cell.counts[1])
caption = f"""The entropy of a model's probabilities on {tested}: for the pairs as written, and for the accepted
permutations of the pairs that it solves and fails as written. Boxes span the quartiles over pairs, and the dashed line
is the entropy of equal probabilities."""
exhibits.figure("entropy", caption)

# %% [markdown]
# ## Do surviving bigrams help?
#
# BLEU-2 measures how many of a sentence's bigrams a shuffle has kept. Short sentences keep more and may be easier, so
# the solid line compares each permutation only with the others of its own pair. A band needs five pairs to be shown.

# %% tags=["hide-input"]
for axes, cell in panels(2.6):
    plot_by_bleu(axes, cell.bleu)
legend(axes)
caption = f"""The share of permutations that get the gold label, by their BLEU-2 against the original, on {tested}. The
solid line compares each permutation only with the others of its pair. A band needs five pairs to be shown.
{intervals}"""
exhibits.figure("bleu", caption)

# %% [markdown]
# ## Methods
#
# This is a draft for your paper. Add where the pairs come from, and cite the models.

# %% tags=["hide-input"]
exhibits.section("methods", methods.methods(cells))
exhibits.preview()
