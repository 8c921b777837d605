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
# # Does a model notice that the words are shuffled?

# %% [markdown] tags=["conclusion"]
# It grows less sure, but it often keeps its answer. On our few examples, RoBERTa-large, a strong model of inference,
# gives the original label to more than half of the shuffled pairs, where a guesser would give it to a third.

# %% [markdown]
# This notebook shows one model the [permutations](permutation.ipynb) of some pairs of sentences, and records the run.
# With its own parameters it is a chapter, on a few model-written pairs. With others it is your experiment, as its last
# section shows.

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

system = "pretrained"  # or finetuned, infersent, bilstm, convnet, prompt
encoder = "FacebookAI/roberta-large-mnli"  # a Hugging Face name or a folder
precision = "float32"  # or bfloat16, for a transformer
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
batch_parts = 1  # more parts need less memory
seed = 0  # decides the first weights and the batch order

prompt = None  # for the system prompt, your own prompt file
answer_by = "option"  # or letter
shots = 0  # solved examples before each question
chat = None  # None uses the model's chat template, if it has one
opening = "auto"  # the token before a prompt that is no chat

device = "auto"  # CUDA, else MPS, else the CPU
runs = "runs"  # the folder for the record

# %% tags=["hide-input"]
import math

import pandas as pd

from blmlib.display import figures, plots
from blmlib.display.pages import conclude, plain, say, show_table, show_text
from blmlib.display.prose import counted
from blmlib.display.words import in_words
from blmlib.nli.acceptance import estimate
from blmlib.nli.config import NliConfig
from blmlib.nli.experiment import NliRun
from blmlib.nli.results import measure_table, plot_by_bleu, plot_omega

plots.use_style()

# %% [markdown]
# ## Which pairs, and which model?
#
# A model that others have already trained for inference is used as it is. blmlib can also train a model first, and [the
# next chapter](nli_results.ipynb) compares several kinds.

# %%
config = NliConfig.from_notebook(globals())  # checks the parameters
run = NliRun(config)
fit = run.train()  # does nothing for a model that is already trained

# %% tags=["hide-input"]
colour, counts = plots.colour_of(config.system), (config.q, len(run.classes))
for name, stimuli in run.stimuli.items():
    sizes = stimuli.description
    say(f"""The file {plain(name)} has {counted(sizes["labelled"], "labelled pair")}. We drop {sizes["dropped"]:,} for
    being too short, and test {sizes["problems"]:,} of the rest, each in {counted(config.q, "permutation")}.""")
history = pd.DataFrame(fit.history)
if config.is_prompted:
    say(f"The model {plain(config.model.name)} is prompted, like this:")
    show_text(config.prompter.shown(run.questions[0]))
elif history.empty:
    say(f"""The model is {plain(config.model.name)}. Its outputs are {plain(", ".join(config.outputs))}, in that
    order, as {"you gave them" if config.labels else "its own settings say"}.""")
else:
    shown = history.filter(["dev_accuracy", "dev_entropy"])
    titles = ["development pairs solved", "entropy on permuted pairs (nats)"]
    for axes, column in zip(
        figures.panels(titles[: shown.shape[1]]), shown, strict=True
    ):
        axes.plot(history["epoch"], history[column], ".-", color=colour)
        axes.set(xlabel="check during training", ylim=0)
        axes.locator_params(axis="x", integer=True)
    figures.show(
        f"""Of {len(config.training.pairs):,} training pairs, {config.dev_count:,} were put aside to check the model.
        Check number {fit.best_epoch} was the best, and its weights are kept.""",
        "The share of development pairs that are solved, at each check.",
    )

# %% [markdown]
# ## What does it say about one pair?
#
# Here is the first pair as written, then respaced, and then in three of its permutations. The arrow leads from the
# premise to the hypothesis. For each version, the model gives a probability to each label.

# %%
name, stimuli = next(iter(run.stimuli.items()))
probabilities = run.probabilities[name]  # pairs × versions × labels
texts = [f"{first} ⇒ {second}" for first, second in stimuli.versions[0][:5]]
table = pd.DataFrame(probabilities[0, :5], columns=run.classes)
table.insert(0, "pair", texts)
show_table(table, index=False)

# %% tags=["remove-input"]
say(f"The gold label is *{plain(stimuli.pairs[0].label)}*.")

# %% [markdown]
# ## How many permutations does it accept?
#
# A permutation is *accepted* if it gets the gold label. For each share $x$, we count the pairs that have more than $x$
# of their permutations accepted. A model that needs word order should follow the curve of the random guesser, which
# drops steeply near a third. One that ignores order has a flat curve, like the *bag of words*. [The last
# chapter](permutation.ipynb) explains these controls, and the measures in the table.

# %%
tests = dict(list(run.predictions.groupby("test", sort=False)))
acceptance = {
    name: estimate(rows, rows["accepted"] / config.q, config.q)
    for name, rows in tests.items()
}

# %% tags=["hide-input"]
for name, rows in tests.items():
    plot_omega(axes := figures.one(3.4), rows, *counts, colour)
    figures.legend_below(axes)
    figures.show(
        f"""The model and its controls on {in_words(name)}. Unless you give training pairs, the controls learn from the
        other premises of the test, and so on a small file they are weak.""",
        "Four falling step curves: the model's, and those of its three controls.",
    )
    show_table(measure_table(rows, *counts), folded="All the measures")
    say(f"""The model solves {rows["solved"].mean():.0%} of the pairs as written, and {rows["spaced_solved"].mean():.0%}
    of them respaced. Its mean acceptance is {plots.with_interval(acceptance[name])}, where guessing gives
    {1 / counts[1]:.2f}. The brackets hold a 95% interval over premises.""")
    if config.is_prompted:
        controls = ["no_context", "shuffled_rows", "rotated", "majority"]
        show_table(rows.filter(controls).mean().to_frame("accuracy"))

# %% [markdown]
# ## Which labels does it give, and how sure is it?
#
# A model could accept many permutations of one label by giving that label to all nonsense. So we count its answers by
# gold label. We also measure its doubt by the *entropy* of its probabilities. That is 0 if it is certain, and 1.1 nats
# if three labels are equally likely.

# %%
rows = run.predictions
answers = rows.groupby("label")[[f"as_{each}" for each in run.classes]].mean()
answers = answers.set_axis(run.classes, axis=1) / config.q
doubts = {
    "as written": rows["entropy"],
    "accepted": rows["entropy_accepted"].dropna(),
    "all permuted": rows["entropy_permuted"],
}

# %% tags=["hide-input"]
left, right = figures.panels(["answers to permutations", "doubt"], 2.8)
plots.heatmap(left, answers.reindex(run.classes).dropna())
left.set(xlabel="the model's answer", ylabel="gold label")
left.tick_params(axis="x", rotation=20)
look = {"medianprops": {"color": colour}, "flierprops": {"markersize": 2}}
right.boxplot(doubts.values(), tick_labels=list(doubts), **look)
right.axhline(math.log(counts[1]), color=plots.GREY, linestyle="--")
right.set(ylabel="entropy (nats)")
figures.show(
    """In the grid, each row shares out the permutations of one gold label, and the diagonal is what was accepted. A box
    holds the middle half of the pairs, and the dashed line is the doubt of knowing nothing.""",
    "A grid of gold labels by the model's answers to permuted pairs.",
)

# %% [markdown]
# ## Do surviving word pairs help?
#
# Perhaps a permutation is accepted because some neighbours stayed together, which [BLEU-2](permutation.ipynb) measures.
# Short sentences keep more neighbours by luck, and may be easier for other reasons. So we also compare each permutation
# only with the others of its own pair.

# %%
bands = run.by_bleu.merge(rows[["test", "item", "premise"]]).assign(seed=0)

# %% tags=["hide-input"]
for name in tests:
    plot_by_bleu(axes := figures.one(2.8), bands[bands["test"] == name], colour)
    figures.legend_below(axes)
    figures.show(
        f"Acceptance on {in_words(name)}, by how much order survives. If that helped, the lines would rise.",
        "Two lines of acceptance against BLEU-2: over all pairs, and within pairs.",
    )
if run.minitrees:
    kept = (rows["overlap_permuted"] / rows["overlap"]).where(
        rows["overlap"] > 0
    )
    axes = figures.one()
    axes.plot(kept, rows["accepted"] / config.q, ".", color=colour, alpha=0.4)
    axes.set(
        xlabel="mini-tree overlap, permuted over original",
        ylabel="share accepted",
    )
    figures.show(
        f"""Each point is a pair, and the chapter on the results explains mini-trees. The tagger gets
        {run.minitrees.tagger.accuracy:.1%} of the treebank's held-out words right.""",
        "A cloud of points: acceptance against the overlap of mini-trees.",
    )

# %% [markdown] tags=["conclusion"]
# So few pairs cannot show whether the lines rise, since each interval covers a wide range.

# %% [markdown]
# ## The record, and runs of your own
#
# The run is stored with the model's answers to every pair. An interrupted run goes on where it stopped.

# %%
is_new = run.record()

# %% tags=["remove-input"]
say(f"This run's name is `{run.identity}`.")
if not is_new:
    say("It had been recorded before, and that record stays as it was.")
if config.system == "finetuned":
    say(f"The model is in `models/{run.identity}` beside it.")

# %% [markdown]
# One command runs this notebook on your pairs and your model. [The manual](../book/word_order.md) explains each
# parameter.
#
# ```sh
# blmlib run nli -p test my_pairs.csv -p test_limit 200 -p encoder facebook/bart-large-mnli
# ```

# %% [markdown] tags=["conclusion"]
# ## What we learnt

# %% tags=["remove-input"]
if not config.model_dump(exclude_defaults=True):
    [mean] = acceptance.values()
    before, after = (
        doubts[each].median() for each in ("as written", "all permuted")
    )
    conclude(
        f"""With every word out of place, the model still gives the gold label to {mean["score"]:.0%} of the
        permutations, where a guesser would give it to a third. It does grow less sure: its median entropy rises from
        {before:.2f} to {after:.2f} nats. These few pairs are only a sample of the method, so
        [the next chapter](nli_results.ipynb) turns to real data.""",
        mean["low"] > 1 / 3,
        mean["score"] > 0.5,
        after > before + 0.1,
    )
