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
# # Who needs word order?
#
# {cite:t}`sinha2021` found that NLI models of every kind, in English and in Chinese, go on giving the gold label to
# shuffled pairs. This report sets our runs beside theirs. It reads any folder of [`nli`](nli.ipynb) records:
#
# ```sh
# blmlib run nli_results -p runs runs/my_sweep
# ```

# %% tags=["parameters", "hide-input"]
# Parameters
runs = None  # a folder of run records; None is the book's own

# %% tags=["hide-input"]
from collections.abc import Iterator

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.axes import Axes
from scipy.stats import spearmanr

from blmlib.display import plots
from blmlib.display.pages import plain, say, show_table
from blmlib.experiments import stats
from blmlib.experiments.parameters import require_known
from blmlib.experiments.scores import gain
from blmlib.models.token_check import warnings_of
from blmlib.nli.acceptance import NAMES
from blmlib.nli.controls import CONTROLS
from blmlib.nli.results import (
    NliCell,
    against_published,
    gain_from_bigrams,
    in_print,
    measures_in_print,
    plot_by_bleu,
    plot_entropy,
    plot_omega,
    read_cells,
)
from blmlib.runner.notebooks import book_results
from blmlib.runner.sweep import unfinished_note

require_known(globals(), ["runs"])
plots.use_style()
cells = read_cells(runs or book_results())
if runs is None:  # these have a chapter of their own
    cells = [
        cell
        for cell in cells
        if cell.records[0].folder.parent.name != "nli_entropy"
    ]
tests = {
    test: [cell for cell in cells if cell.test == test]
    for test in dict.fromkeys(cell.test for cell in cells)
}

# Published by Sinha et al. (2021) for 100 permutations: OCNLI in the paper, and the rest with its code.
MEASURES = ["accuracy", "omega_max", "omega_rand", "p_correct", "p_flipped"]
PUBLISHED = {
    "mnli/dev_matched.jsonl": {
        "roberta-large-mnli": [0.906, 0.987, 0.794, 0.707, 0.383],
        "bart-large-mnli": [0.900, 0.989, 0.784, 0.689, 0.393],
        "distilbert-base-uncased, fine-tuned": [
            0.803,
            0.968,
            0.779,
            0.775,
            0.343,
        ],
        "infersent": [0.664, 0.904, 0.712, 0.842, 0.359],
        "convnet": [0.635, 0.926, 0.684, 0.773, 0.340],
        "bilstm": [0.669, 0.925, 0.711, 0.800, 0.351],
    },
    "snli/dev.jsonl": {
        "roberta-large-mnli": [0.869, 0.988, 0.826, 0.768, 0.393],
        "bart-large-mnli": [0.881, 0.991, 0.834, 0.762, 0.363],
        "infersent": [0.549, 0.820, 0.587, 0.821, 0.323],
        "convnet": [0.506, 0.819, 0.597, 0.813, 0.339],
        "bilstm": [0.536, 0.860, 0.598, 0.762, 0.351],
    },
    "anli/R1/dev.jsonl": {
        "roberta-large-mnli": [0.458, 0.897, 0.364, 0.392, 0.286],
        "bart-large-mnli": [0.464, 0.894, 0.374, 0.379, 0.295],
        "infersent": [0.299, 0.669, 0.313, 0.425, 0.395],
        "convnet": [0.265, 0.708, 0.316, 0.648, 0.218],
        "bilstm": [0.261, 0.671, 0.340, 0.648, 0.271],
    },
    "ocnli/dev.json": {"infersent": [0.573, 0.931, 0.615, 0.771, 0.265]},
}


def published(cell: NliCell) -> pd.Series | None:
    figures = PUBLISHED.get(cell.test, {}).get(cell.model)
    return pd.Series(figures, MEASURES) if figures else None


def each_test(height: float) -> Iterator[list[tuple[Axes, NliCell]]]:
    """A figure for each test set, and in it a panel for each model."""
    for test, own in tests.items():
        panels = plots.panels([cell.model for cell in own], height, columns=3)
        yield list(zip(panels, own, strict=True))
        for number, axes in enumerate(panels):
            axes.set_ylabel(axes.get_ylabel() * (number % 3 == 0))
            axes.xaxis.label.set_size("small")
        plt.suptitle(plots.as_text(test), fontsize="medium")
        plt.show()


# %% [markdown]
# ## What was run
#
# The paper tests every pair that can be permuted, 100 times, with models trained on all 393,000 pairs of MNLI. Fewer
# pairs widen an interval. Fewer permutations change the measures themselves: they lower Ω max, and raise Pᶠ, which
# counts only pairs with at least one accepted.

# %% tags=["hide-input"]
sizes = {
    (cell.test.replace("/", " / "), cell.model): {
        "trained here on": ""
        if cell.config["system"] == "pretrained"
        else f"{cell.summary['data']['train']['problems']:,}",
        "seeds": len(cell.records),
        "dropped": f"{cell.data['dropped']:,} of {cell.data['labelled']:,}",
        "tested × q": f"{cell.data['problems']:,} × {cell.counts[0]}",
    }
    for cell in cells
}
sizes = pd.DataFrame.from_dict(sizes, orient="index")
show_table(sizes, folded="The size of each run")
warnings = (each for cell in cells for each in warnings_of(cell.summary))
for warning in dict.fromkeys(warnings):
    say(f"**Warning.** {plain(warning)}")
if runs is None:
    say("""`blmlib sweep book/studies/nli_transformers.yml` and `nli_networks.yml` redo these runs. Our networks read a
    transformer's input embeddings where the paper's read GloVe. Of the MNLI pairs that we train on, 10,000 come from a
    copy without full stops, and only the last of each is put back. `nli_as_published.not-run.yml` is the paper's grid,
    which we have not run.""")
    if note := unfinished_note("nli"):
        say(note)

# %% [markdown]
# ## In order, and shuffled
#
# Each row sets a model's accuracy on the pairs as written beside the share of their permutations that still get the
# gold label. A model that needed word order would fall to the dashed line, which is chance. The cross is a bag of
# words, which scores the same in any order.

# %% tags=["hide-input"]
orders = {"as written": "accuracy", "shuffled": "acceptance"}
units = {"as written": "pairs", "shuffled": "permutations"}
height = 1.2 + 0.28 * max(map(len, tests.values()))
for axes, own in zip(
    plots.panels(list(tests), height), tests.values(), strict=True
):
    for offset, (name, measure) in zip(
        (-0.15, 0.15), orders.items(), strict=True
    ):
        found = pd.DataFrame([cell.measures().loc[measure] for cell in own])
        at, colour = (
            [n + offset for n in range(len(own))],
            plots.colour_of(name),
        )
        axes.hlines(at, found["low"], found["high"], color=colour)
        look = {"color": colour, "ms": 4, "label": f"{name} ({units[name]})"}
        axes.plot(found["score"], at, "os"[offset > 0], **look)
    bags = [cell.rows["bag_solved"].mean() for cell in own]
    axes.plot(
        bags, range(len(own)), "x", color=plots.DARK, label=CONTROLS["bag"]
    )
    axes.axvline(1 / own[0].counts[1], color=plots.GREY, linestyle="--")
    names = [plots.wrapped(cell.model, 24) for cell in own]
    axes.set_yticks(range(len(own)), names, fontsize="x-small")
    axes.set(
        xlim=(0, 1),
        ylim=(len(own) - 0.5, -0.5),
        xlabel="share with the gold label",
    )
plt.figlegend(
    *axes.get_legend_handles_labels(), loc="outside lower center", ncols=3
)
plt.show()


def beats_the_bag(cell: NliCell) -> bool:
    rows = cell.rows
    gains = rows["solved"].astype(float) - rows["bag_solved"]
    clusters = rows["seed"], rows["premise"], rows["item"].nunique()
    return gain(gains, *clusters)["low"] > 0


testable = [cell for cell in cells if not stats.too_few(cell.rows["premise"])]
better = [cell for cell in testable if beats_the_bag(cell)]
above = sum(
    cell.measures().loc["acceptance", "low"] > 1 / cell.counts[1]
    for cell in better
)
if testable:
    say(f"""In {len(better)} of {len(testable)} rows the model clearly beats the bag of words, and in {above} of those
    its acceptance is clearly above chance. The other rows say little about word order: a model that knows no more than
    the bag has nothing to lose in a shuffle.""")
if untested := len(cells) - len(testable):
    say(
        f"""*Rows with fewer than ten premises have no interval, and are not tested: {untested} of {len(cells)}.*"""
    )

# %% [markdown]
# ## The measures
#
# Brackets hold 95% intervals, over premises and seeds. A measure that rests on fewer than ten premises has its counts
# there instead, from the worst seed to the best. Accuracy and the Ω measures count pairs. Pᶜ, Pᶠ and mean acceptance
# count permutations.
#
# Published figures are from the table of results that comes with the paper's code, and for OCNLI from the paper. That
# code keeps only pairs with eight words or more on each side, so ours are also given for those alone. The
# [controls](permutation.ipynb) answer the same pairs as the models above them.

# %% tags=["hide-input"]
for test, own in tests.items():
    table, shown_controls = {}, None
    for cell in reversed(own):
        controls = {
            name: cell.measures(control)["score"].dropna().map(plots.as_score)
            for control, name in CONTROLS.items()
        }
        rows = {}
        rows[cell.model, "ours"] = measures_in_print(cell.rows, *cell.counts)
        if (figures := published(cell)) is not None:
            rows[cell.model, "ours, 8+ words"] = measures_in_print(
                cell.rows.query("words >= 8"), *cell.counts
            )
            rows[cell.model, "published"] = figures.map("{:.2f}".format)
        if not pd.DataFrame(controls).equals(shown_controls):
            shown_controls = pd.DataFrame(controls)
            rows |= {(cell.model, name): controls[name] for name in controls}
        table = rows | table
    shown = pd.DataFrame(table).reindex(MEASURES).T.rename(columns=NAMES)
    if test == cells[0].test:
        say(f"**{plain(test)}**")
    show_table(shown, folded=test * (test != cells[0].test))

# %% [markdown]
# How many of the published figures lie inside our intervals? The table counts every model and test set that has any,
# and uses our rows on all pairs. Ω max and Pᶠ are compared only where a pair has 100 permutations, as in the paper. No
# measure is compared on fewer than ten premises.

# %% tags=["hide-input"]
compared = [
    against_published(cell, figures).assign(
        model=cell.model, test=cell.test, system=cell.config["system"]
    )
    for cell in cells
    if (figures := published(cell)) is not None
]
if compared:
    compared = pd.concat(compared).rename(NAMES)
    compared = compared.reset_index(names="measure")
    places = pd.crosstab(compared["model"], compared["place"], margins=True)
    places = places.reindex(
        index=[*compared["model"].unique(), "All"],
        columns=["inside", "outside", "not compared"],
        fill_value=0,
    )
    show_table(places.rename_axis(index=None, columns=None))
    outside = compared.query("place == 'outside'")
    shown = outside[["model", "test", "measure", "ours", "published"]]
    if len(shown):
        show_table(shown, index=False, folded="The figures that lie outside")
else:
    say("*No run here has a published figure.*")

# %% tags=["remove-input"]
if runs is None:
    tested = compared.query("place != 'not compared'")
    inside = tested["place"] == "inside"
    given = tested["system"] == "pretrained"
    assert inside.mean() < 0.5 and inside[~given].mean() < 0.5
    assert inside[given].mean() > 0.5
    assert tested[given]["model"].nunique() == 2
    assert tested[~given]["model"].nunique() == 4
    assert all(len(cell.records) == 1 for cell in cells)
    few = [cell for cell in cells if cell.config["system"] == "pretrained"]
    most = max(cell.data["problems"] for cell in few)
    say(f"""Most published figures are not reproduced at our scale: **{inside.sum()} of {len(inside)}** lie inside our
    intervals. For the two large models, whose weights we download, {inside[given].sum()} of {given.sum()} do. That is a
    weak test, since we give them at most {most} pairs, and their intervals are wide. For the
    four models that we train ourselves, only {inside[~given].sum()} of {(~given).sum()} do. Those learn from far fewer
    pairs than the paper's, and have one seed each, so a miss does not show that the paper is wrong.""")

# %% [markdown]
# The paper's Pᶜ and Pᶠ leave out the pairs with nothing accepted. With those kept, both are lower. *Respaced* is the
# accuracy on pairs that are in order, but spaced as a permutation is.

# %% tags=["hide-input"]
further = ["p_correct_all", "p_flipped_all", "omega_all", "acceptance"]
table = {
    (cell.test.replace("/", " / "), cell.model): {
        **measures_in_print(cell.rows, *cell.counts)[further],
        "respaced": in_print(cell.rows, cell.rows["spaced_solved"]),
    }
    for cell in cells
}
table = pd.DataFrame(table).T.rename(columns=NAMES)
show_table(table, folded="These measures, for every run")

# %% [markdown]
# ## The whole curve
#
# $\Omega_x$ is the share of pairs with more than $x$ of their permutations accepted. The flatter the curve, the less
# the order matters; the guesser's falls off a cliff at chance.

# %% tags=["hide-input"]
for panels in each_test(2.6):
    for axes, cell in panels:
        plot_omega(
            axes,
            cell.rows,
            *cell.counts,
            plots.colour_of(cell.config["system"]),
        )
    plt.figlegend(
        *axes.get_legend_handles_labels(),
        loc="outside lower center",
        ncols=5,
        fontsize="small",
    )

# %% [markdown]
# ## Is the model at least unsure?
#
# It might give the gold label by a hair. So take the entropy of its probabilities over each pair's accepted
# permutations. The dashed line is the entropy of knowing nothing. On MNLI, the paper's plots show medians of about 0.69
# and 0.88 nats for RoBERTa's solved and failed pairs, and 0.38 and 0.67 for BART's.

# %% tags=["hide-input"]
for panels in each_test(2.2):
    for axes, cell in panels:
        colour = plots.colour_of(cell.config["system"])
        plot_entropy(axes, cell.rows, cell.counts[1], colour)
medians = [
    f"{plain(cell.model)} from {solved['entropy'].median():.2f} to {solved['entropy_accepted'].median():.2f}"
    for cell in tests[cells[0].test]
    if (solved := cell.rows.query("solved"))["entropy_accepted"].count()
]
if medians:
    say(f"""On the solved pairs of {plain(cells[0].test)}, a shuffle that is accepted takes the median entropy of
    {"; ".join(medians)}.""")

# %% [markdown]
# ## Do surviving bigrams help?
#
# The paper finds that acceptance rises with BLEU-2. Short sentences keep more bigrams by chance, and may be easier for
# other reasons, so beside the pooled line we compare each permutation only with the others of its own pair.

# %% tags=["hide-input"]
for panels in each_test(2.2):
    for axes, cell in panels:
        plot_by_bleu(axes, cell.bleu, plots.colour_of(cell.config["system"]))
    plt.figlegend(
        *axes.get_legend_handles_labels(), loc="outside lower center", ncols=2
    )


bounds = [gain_from_bigrams(cell.bleu) for cell in cells]
if bounds := [each for each in bounds if each != (-1, 1)]:
    say(f"""Of these {len(cells)} panels, {len(bounds)} have enough premises for a test. Within a pair, the permutations
    above the lowest band are clearly more often accepted in {sum(low > 0 for low, _ in bounds)} of them, and clearly
    less often in {sum(high < 0 for _, high in bounds)}.""")
else:
    say("*No panel has enough premises for a test.*")

# %% [markdown]
# ## Do familiar neighbours help?
#
# A word's *mini-tree* is the four commonest parts of speech within two words of it. In training, *shop* may stand among
# determiners, adjectives and verbs; a shuffle can happen to put it among the same. The overlap is the share of those
# four that the word has here too, averaged over a pair's words, with each permutation tagged anew. If models lean on
# such neighbourhoods, the pairs that lose least overlap should be the most accepted. That compares pairs, which also
# differ in length, so the right panel compares each pair's accepted permutations with its rejected ones.

# %% tags=["hide-input"]
tagged = [cell for cell in cells if "overlap" in cell.rows]
between, within = {}, {}
for cell in tagged:
    rows = cell.rows.query("overlap > 0")
    pairs = rows.groupby("item")[
        ["overlap", "overlap_permuted", "accepted"]
    ].mean()
    ratio = pairs["overlap_permuted"] / pairs["overlap"]
    mixed = rows.dropna(subset=["overlap_accepted", "overlap_rejected"])
    if (
        not stats.too_few(mixed["premise"])
        and min(ratio.nunique(), pairs["accepted"].nunique()) > 1
    ):
        name = f"{cell.model}, {cell.test.partition('/')[0]}"
        name = f"{cell.model}, {cell.test}" if name in between else name
        rho = spearmanr(ratio, pairs["accepted"]).statistic
        between[name] = (rho, *stats.correlation_interval(rho, len(pairs)))
        gap = (mixed["overlap_accepted"] - mixed["overlap_rejected"]) / mixed[
            "overlap"
        ]
        mean = stats.mean_over_runs_and_items(
            gap, mixed["seed"], mixed["premise"]
        )
        within[name] = (mean.value, *mean.interval())
if between:
    found = [
        pd.DataFrame(each, ["value", "low", "high"]).T
        for each in (between, within)
    ]
    left, right = plots.panels(
        ["between pairs", "within pairs"], 1.3 + 0.25 * len(between)
    )
    plots.differences(
        left, found[0], "rank correlation of overlap\nratio and acceptance"
    )
    plots.differences(right, found[1], "overlap ratio: accepted\nless rejected")
    right.set_yticklabels([])
    plt.show()
    above, below = (
        [(sign * each[edge] > 0).sum() for each in found]
        for sign, edge in ((1, "low"), (-1, "high"))
    )
    say(f"""Between pairs, overlap clearly helps in {above[0]} of the {len(between)} rows and hurts in {below[0]}.
    Within pairs, it helps in {above[1]} and hurts in {below[1]}. No count on this page is corrected for the number of
    comparisons. The tagger gets {tagged[0].summary["tagger_accuracy"]:.1%} of its treebank's held-out words right.""")
    if len(between) < len(cells):
        say(f"""*Left out for want of a treebank or of enough pairs: {len(cells) - len(between)} of the
        {len(cells)} rows of this page.*""")
else:
    say("*No run here has a treebank and enough pairs for this.*")
