# ---
# jupyter:
#   blmlib:
#     config: blmlib.nli.config.NliConfig
#   jupytext:
#     formats: ipynb,py:percent
#     notebook_metadata_filter: blmlib,language_info
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
#   language_info:
#     name: python
#     pygments_lexer: ipython3
# ---

# %% [markdown]
# # Does the model notice?
#
# This notebook shows one NLI model the [permutations](permutation.ipynb) of a file's pairs, and records the run. With
# its defaults it is a chapter, on a few model-written pairs. With other parameters it is your experiment:
#
# ```sh
# blmlib run nli -p test my_pairs.csv -p test_limit 200 -p encoder facebook/bart-large-mnli
# ```
#
# [The manual](../book/word_order.md) explains each parameter.

# %% tags=["parameters", "hide-input"]
# Parameters
test = "examples/nli"  # files of pairs, with commas
test_limit = None  # at most this many pairs of each, drawn at random
permutations = None  # None is 100, or 10 for the examples
language = "en"  # how to split words; zh is Chinese
data_seed = 0  # decides the sample, the permutations and the split
columns = None  # other column names than the usual ones
pattern = None  # how to split a column that holds both sentences
classes = None  # what the files' labels mean, if they are numbers
encoding = None  # of the files, such as cp1251; None finds it
quoting = "auto"  # csv if quotation marks enclose cells, none if they are text
treebank = None  # a CoNLL-U file, for the mini-trees

system = "pretrained"  # or finetuned, infersent, bilstm, convnet
encoder = "FacebookAI/roberta-large-mnli"  # a Hugging Face name or a folder
labels = None  # the class of each output, if the model's config does not say
vectors = None  # a GloVe file for the last three systems

train = None  # files of pairs for the system and the controls to learn from
limit = None  # at most this many of them
add_full_stops = False  # for training files that have lost theirs
entropy_weight = 0.0  # above 0, learn to be unsure of permuted pairs
choose_by_acceptance = False  # prefer the weights that accept fewer of them
epochs = None  # None is 2 for finetuned, and else 20
lr = None  # None is 0.00005 for finetuned, and else 0.001
batch_size = None  # None is 32 for finetuned, and else 128
seed = 0  # decides the first weights and the batch order

device = "auto"  # CUDA, else MPS, else the CPU
runs = "runs"  # the folder for the record

# %%
from blmlib.nli.config import NliConfig
from blmlib.nli.experiment import NliRun

config = NliConfig.from_notebook(globals())
run = NliRun(config)

# %% tags=["hide-input"]
import math

import matplotlib.pyplot as plt
import pandas as pd

from blmlib.display import plots
from blmlib.display.pages import plain, say, show_table
from blmlib.nli.acceptance import estimate
from blmlib.nli.results import measure_table, plot_by_bleu, plot_omega

plots.use_style()
colour, counts = plots.colour_of(config.system), (config.q, len(run.classes))
for name, stimuli in run.stimuli.items():
    sizes = stimuli.description
    say(f"""{plain(name)} has {sizes["labelled"]:,} labelled pairs, and {sizes["unlabelled"]:,} without a label.
    Dropped for having fewer than {config.q} orders on one side: {sizes["dropped"]:,}.
    Tested: {sizes["problems"]:,}.""")

# %% [markdown]
# ## The model
#
# | `system` | what it is |
# |---|---|
# | `pretrained` | a Hugging Face classifier, as it is |
# | `finetuned` | any transformer under a new head, trained on `train` |
# | `infersent` | a BiLSTM over frozen word vectors, and the maximum over its states |
# | `bilstm` | the same, with a projection before the maximum |
# | `convnet` | four convolutions, and the maximum of each |

# %%
fit = run.train()
history = pd.DataFrame(fit.history)

# %% tags=["hide-input"]
if history.empty:
    say(f"""{plain(config.model.name)} is used as it is. Its outputs are {plain(", ".join(config.outputs))}, in that
    order, as {"you gave them" if config.labels else "its config says"}.""")
else:
    shown = history.filter(["dev_accuracy", "dev_entropy"])
    titles = ["development accuracy", "entropy on permuted pairs (nats)"]
    for axes, column in zip(
        plots.panels(titles[: shown.shape[1]], 2.3), shown, strict=True
    ):
        axes.plot(history["epoch"], history[column], ".-", color=colour)
        axes.set(xlabel="check", ylim=0)
        axes.locator_params(axis="x", integer=True)
    plt.show()
    say(f"""Of {len(config.training.pairs):,} training pairs, {config.dev_count:,} were put aside to check the model.
    Of {len(history)} checks, number {fit.best_epoch} was best, and its weights are kept.""")

# %% [markdown]
# ## One pair
#
# Here is the first pair as written, respaced, and in three of its permutations, with the model's probabilities. Answers
# are stored as the work goes on, so an interrupted run goes on where it stopped.

# %%
name, stimuli = next(iter(run.stimuli.items()))
probabilities = run.probabilities[name]  # pairs × versions × classes

# %% tags=["hide-input"]
texts = [f"{first} ⇒ {second}" for first, second in stimuli.versions[0][:5]]
show_table(
    pd.DataFrame(probabilities[0, :5], columns=run.classes).assign(pair=texts)[
        ["pair", *run.classes]
    ],
    index=False,
)
say(f"The gold label is *{plain(stimuli.pairs[0].label)}*.")

# %% [markdown]
# ## All pairs
#
# A model that needs word order should lie near the random guesser's curve. One that ignores it has a flat curve, like
# the bag of words. Without `train`, the controls learn from the test file's other premises, so on a small file they are
# weak. Intervals are at 95%, over premises.

# %%
tests = dict(list(run.predictions.groupby("test", sort=False)))

# %% tags=["hide-input"]
panels = plots.panels(list(tests), 3.0)
for axes, rows in zip(panels, tests.values(), strict=True):
    plot_omega(axes, rows, *counts, colour)
plt.figlegend(
    *panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3
)
plt.show()
for name, rows in tests.items():
    show_table(measure_table(rows, *counts).rename_axis(columns=name))
    mean = estimate(rows, rows["accepted"] / config.q, config.q)
    say(f"""The model solves {rows["solved"].mean():.2f} of the pairs as written and {rows["spaced_solved"].mean():.2f}
    respaced. Of the permutations it accepts {plots.with_interval(mean)}, where chance is {1 / counts[1]:.2f}.""")

# %% [markdown]
# ## Which answers, and how sure?
#
# A model could accept many permutations of one class by giving that answer to all nonsense. The left panel shows
# whether it does. The right one gives the entropy of its probabilities, in nats; the line is the entropy of knowing
# nothing.

# %% tags=["hide-input"]
rows = run.predictions
left, right = plots.panels(["answers to permutations", "entropy"], 2.6)
given = (
    rows.groupby("label")[[f"as_{each}" for each in run.classes]].mean()
    / config.q
)
plots.heatmap(
    left, given.set_axis(run.classes, axis=1).reindex(run.classes).dropna()
)
left.set(xlabel="answer", ylabel="gold label")
doubts = [
    rows["entropy"],
    rows["entropy_accepted"].dropna(),
    rows["entropy_permuted"],
]
right.boxplot(
    doubts,
    tick_labels=["as written", "accepted", "all permuted"],
    medianprops={"color": colour},
    flierprops={"markersize": 2},
)
right.axhline(math.log(counts[1]), color=plots.GREY, linestyle="--")
right.set(ylabel="nats")
plt.show()

# %% [markdown]
# ## What makes a permutation acceptable?
#
# Perhaps the bigrams that survive. The grey line pools all pairs, and the coloured one compares each permutation with
# the others of its own pair.

# %% tags=["hide-input"]
bands = run.by_bleu.merge(rows[["test", "item", "premise"]]).assign(seed=0)
for axes, name in zip(plots.panels(list(tests), 2.4), tests, strict=True):
    plot_by_bleu(axes, bands[bands["test"] == name], colour)
plt.show()
if run.minitrees:
    ratio = (rows["overlap_permuted"] / rows["overlap"]).where(
        rows["overlap"] > 0
    )
    _, axes = plt.subplots(figsize=(7, 2.4))
    axes.plot(ratio, rows["accepted"] / config.q, ".", color=colour, alpha=0.4)
    axes.set(
        xlabel="mini-tree overlap, permuted over original",
        ylabel="share accepted",
    )
    plt.show()
    say(
        f"The tagger gets {run.minitrees.tagger.accuracy:.1%} of the treebank's held-out words right."
    )

# %% [markdown]
# With a `treebank`, the run also measures the overlap of part-of-speech *mini-trees*.
# [The next chapter](nli_results.ipynb) explains those, and compares recorded runs on real data.
#
# ## The record

# %%
is_new = run.record()

# %% tags=["remove-input"]
kept = (
    ""
    if is_new
    else "It had been recorded before. That record stays as it was."
)
saved = f"The model is in `models/{run.identity}` beside it." * (
    config.system == "finetuned"
)
say(f"This run's name is `{run.identity}`. {kept} {saved}")
