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
# # What probes can and cannot tell
#
# A model that was pre-trained on shuffled text makes a good test *of the probe*. It has never seen a sentence, so a
# probe that finds much syntax in it is measuring something else. {cite:t}`sinha2021b` found that trained probes hardly
# told such models from the natural one, and that a probe without parameters did. This report reads any folder with
# records of the last three notebooks:
#
# ```sh
# blmlib run probe_results -p runs runs/my_sweep
# ```

# %% tags=["parameters", "hide-input"]
# Parameters
runs = None  # a folder of run records; None is the book's own

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import pandas as pd

from blmlib.acceptability.verb_probes import margins
from blmlib.display import plots
from blmlib.display.pages import plain, say, show_table
from blmlib.experiments.parameters import require_known
from blmlib.experiments.runs import Record, find_records
from blmlib.experiments.scores import difference, score
from blmlib.pretraining.probing.probes import METHOD, frontier
from blmlib.pretraining.results import (
    EncoderCell,
    by_method,
    by_task,
    read_cells,
)
from blmlib.runner.notebooks import book_results
from blmlib.runner.sweep import unfinished_note

require_known(globals(), ["runs"])
plots.use_style()
folder = runs or book_results()
records = find_records(folder)
if runs is None:
    note = unfinished_note("word_probe", "sentence_probe", "verb_probe")
    say(f"""The sweep files `word_probes.yml`, `sentence_probes.yml` and `verb_probes.yml` in `book/studies` make our
    runs, on the real RoBERTa-base and on [the small models](pretrain_results.ipynb). **The small models do not test the
    paper's conclusion about RoBERTa-base.** Their trained probes were also made by an older method than RoBERTa's,
    so we cannot tell how far they fall short of it. {note}""")


def recorded(notebook: str) -> list[Record]:
    found = [each for each in records if each.summary["experiment"] == notebook]
    if not found:
        say(f"*No run of `{notebook}` is recorded here.*")
    return found


def finished(some: list[Record], *apart: str) -> dict[str, list[EncoderCell]]:
    found = (
        read_cells(some, some[0].summary["experiment"], apart) if some else []
    )
    return by_task([cell for cell in found if not cell.is_snapshot])


def name_method(method: int) -> None:
    if method < METHOD:
        say(f"""**The older method {method}: vectors not standardised.** Compare
        these scores with each other only.""")
    else:
        say(f"**Method {method}: standardised vectors.**")


def colour(cell: EncoderCell) -> str:
    return plots.colour_of(cell.model) if cell.origin else plots.PURPLE


def compare(columns: dict[str, list[EncoderCell]], control: str) -> None:
    table, seeds = {}, {}
    for name, cells in columns.items():
        found = {cell.model: score(cell.rows) for cell in cells}
        found[control] = score(cells[0].rows, "control")
        table[name] = pd.DataFrame(found).apply(plots.with_interval)
        counts = (str(cell.rows["run"].nunique()) for cell in cells)
        seeds[name] = " / ".join(counts)
    if table:
        models = [cell.model for cells in columns.values() for cell in cells]
        order = list(dict.fromkeys([*models, control]))
        table = pd.DataFrame(table).T[order].fillna("not run")
        show_table(table.assign(seeds=pd.Series(seeds)))


def cost_of_shuffling(columns: dict[str, list[EncoderCell]]) -> None:
    gaps = {}
    for name, cells in columns.items():
        # One seed of each would compare two models, and not two corpora.
        rows = {c.model: c.rows for c in cells if c.rows["run"].nunique() > 1}
        if {"natural", "shuffle-1"} <= set(rows):
            gaps[name] = difference(rows["shuffle-1"], rows["natural"])
    if gaps:
        gaps = pd.DataFrame(gaps).T
        _, axes = plt.subplots(figsize=(7, 0.9 + 0.25 * len(gaps)))
        plots.differences(axes, gaps, "accuracy of shuffle-1 less natural")
        plt.show()
        worse = " and ".join(gaps.index[gaps["high"] < 0]) or "none"
        better = " and ".join(gaps.index[gaps["low"] > 0]) or "none"
        say(f"""Of the tasks in this plot, the shuffled model is clearly worse on {plain(worse)}. It is
        clearly better on {plain(better)}.""")


# %% [markdown]
# ## Tags, labels and trees
#
# Each score is that of the configuration that did best on development data. All intervals on this page are at 95%, over
# sentences, and over seeds where there are several. One control is a list of words, with each one's usual answer. The
# harder one is an `untrained` model: **what a probe gets from it is the probe's own work.** Its vectors still tell
# which word stands where, since its positions are sinusoids and the rest of its weights random.
#
# A record names the *method* that made it. Method 2 standardises the vectors, and gives the encoder a treebank's tokens
# as they are written. Method 1 did neither, and can understate what an encoder holds, by more for some encoders than
# for others. So each method has tables and figures of its own.
#
# The last column counts each model's seeds, in the order of the columns. The plots of differences compare two corpora,
# and so have only the tasks with several seeds of both. They are not corrected for the number of comparisons, and a
# gap may only mean that shuffled text is [slower to learn](pretrain_results.ipynb).

# %% tags=["hide-input"]
words = {}
for method, some in by_method(recorded("word_probe")).items():
    words[method] = {
        f"{task}, {probe}": family
        for task, cells in finished(some, "probe").items()
        for probe in ("mlp", "linear")
        if (family := [each for each in cells if each.config["probe"] == probe])
    }
    name_method(method)
    compare(words[method], "list of words")
    for name, cells in words[method].items():
        found = {c.model: plots.with_interval(score(c.rows)) for c in cells}
        if {"natural", "shuffle-1", "untrained"} <= set(found):
            say(f"""In *{name}*, the probe gets {found["untrained"]} with no pre-training at all. So read
            {found["shuffle-1"]} after shuffled text and {found["natural"]} after natural text against that, and not
            against the list of words.""")
    cost_of_shuffling(words[method])

# %% [markdown]
# *Published* for the English Web Treebank and models of RoBERTa-base's size, as MLP / linear:
#
# | task | natural | shuffle-1 | frequency |
# |---|---|---|---|
# | pos | 0.937 / 0.888 | 0.886 / 0.808 | 0.891 / 0.798 |
# | arcs | 0.896 / 0.844 | 0.836 / 0.753 | 0.849 / 0.763 |
# | parsing | 0.804 / 0.663 | 0.693 / 0.562 | 0.742 / 0.657 |
#
# The paper's natural model is its own, trained on a tenth of the text that the released RoBERTa-base had. Note the last
# column: a model of random words "parses" at 0.74. Whatever syntax that takes, the probe has learnt it.
#
# Does a limit on the probe's complexity separate the models better? Here is each model's Pareto curve, for its first
# seed. The dashed line is the list of words.


# %% tags=["hide-input"]
def draw_curves(axes: plt.Axes, cells: list[EncoderCell]) -> None:
    for cell in cells:
        table = cell.table("configurations").query("record == 0")
        best, name = frontier(table), plots.wrapped(cell.model, 30)
        look = {"color": colour(cell), "label": name, "markersize": 3}
        axes.step(best["complexity"], best["test"], "o-", where="post", **look)
    axes.axhline(cells[0].rows["control"].mean(), color=plots.DARK, ls="--")
    is_mlp = cells[0].config["probe"] == "mlp"
    axes.set_xscale("log" if is_mlp else "symlog")
    axes.set_xlabel("parameters" if is_mlp else "nuclear norm")
    axes.set(ylabel="test accuracy", ylim=(0, 1))
    axes.set_xlim(None if is_mlp else 0, 1.5 * axes.dataLim.x1)


for method, columns in words.items():
    if not columns:
        continue
    name_method(method)
    panels = plots.panels(list(columns), 2.1)
    for axes, cells in zip(panels, columns.values(), strict=True):
        draw_curves(axes, cells)
    lines = {line.get_label(): line for axes in panels for line in axes.lines}
    named = [line for name, line in lines.items() if name[0] != "_"]
    plt.figlegend(handles=named, loc="outside lower center", ncols=4)
    plt.show()

# %% [markdown]
# ## Whole sentences
#
# `bigram_shift` is the task that is about nothing but word order, and there the bag of words must be at chance. On
# SentEval's own files, the *published* scores for it are 0.818 for the natural model and 0.584 for `shuffle-1`. The
# shuffled model is the higher one on five of the ten tasks, and by far on length and word content.

# %% tags=["hide-input"]
for method, some in by_method(recorded("sentence_probe")).items():
    name_method(method)
    compare(sentences := finished(some), "bag of words")
    cost_of_shuffling(sentences)

# %% [markdown]
# ## Agreement, with nothing trained
#
# A model is asked only the pairs whose forms are single tokens for it. So models with different tokenizers answer
# different questions, and the table counts them. A small vocabulary may leave nothing but *is* and *are*. The margin is
# $100\,(P(\text{good}) - P(\text{bad}))$.
#
# *Published* for the natural, `shuffle-1` and `frequency` models: 0.912, 0.590 and 0.654 on Linzen's sentences; 0.687,
# 0.681 and 0.609 on Gulordava's; and 0.881, 0.707 and 0.501 on Marvin and Linzen's. The book's
# stimuli are not quite the paper's: they are a later selection of Linzen's sentences, and only the subject-verb part of
# Marvin and Linzen's.

# %% tags=["hide-input"]
verbs = finished(recorded("verb_probe"))
for task, cells in verbs.items():
    found = {cell.model: score(cell.rows) for cell in cells}
    table = {
        cell.model: {
            "accuracy": plots.with_interval(found[cell.model]),
            "no context": f"{cell.rows['control'].mean():.2f}",
            "margin": f"{margins(cell.rows).mean():z.2f}",
            "pairs": f"{cell.metrics['problems']:,}",
            "conditions": cell.rows["condition"].nunique(),
            "verbs": cell.metrics["contrasts"],
            "skipped": f"{cell.metrics['skipped']:,}",
        }
        for cell in cells
    }
    say(f"**{plain(task)}**")
    show_table(pd.DataFrame(table).T)
    above = [model for model, each in found.items() if each["low"] > 0.5]
    say(f"Clearly above a coin toss: {plain(', '.join(above) or 'no model')}.")
cost_of_shuffling(verbs)

# %% [markdown]
# A gap between two models that do not beat a coin toss shows no grammar in either. A model may agree with the nearest
# noun, or with most of the nouns, and the better it learns that habit, the worse it does when an attractor intervenes.
# The conditions tell such habits from knowledge of the subject.
# An empty cell has no pair that the model could be asked.

# %% tags=["hide-input"]
for task, cells in verbs.items():
    table = {
        plots.wrapped(cell.model, 14): cell.rows.groupby("condition")["solved"]
        for cell in cells
    }
    table = pd.DataFrame({name: part.mean() for name, part in table.items()})
    _, axes = plt.subplots(figsize=(7, 1.5 + 0.22 * len(table)))
    plots.heatmap(axes, table)
    axes.set_title(plots.as_text(task), fontsize="medium")
    axes.set(ylabel="")
    plt.show()
