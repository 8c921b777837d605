# ---
# jupyter:
#   blmlib:
#     config: blmlib.pretraining.downstream.DownstreamConfig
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
# # Does a fine-tuned model use word order?

# %% [markdown] tags=["conclusion"]
# It does if its task needs order. MiniLM learns to spot a misplaced determiner, which a bag of words cannot do, and it
# loses much of that skill when the test sentences are shuffled.

# %% [markdown]
# A fine-tuned model has had two chances to learn about word order: in pre-training, and from the task's own examples.
# To tell them apart, {cite:t}`sinha2021b` cross the two. This page fine-tunes one model to classify whole sentences or
# pairs of them, as written or shuffled, and tests it on both. It knows the formats of the paper's eight tasks.

# %% tags=["parameters", "hide-input"]
# Parameters
task = "cola"  # or sst-2, rte, qnli, mrpc, qqp, paws, mnli
train = "examples/grammar"
test = "examples/grammar"
columns = None  # other column names than the official ones
classes = None  # what the files' own labels mean
encoding = None  # of the files, such as cp1251; None finds it
quoting = "auto"  # csv if quotation marks enclose cells, none if they are text
header = None  # the columns of a file that has no header
test_share = None  # if train and test are one file, the share to test on
limit = None  # at most this many training items
test_limit = None
data_seed = 0  # decides the samples and the shuffles

encoder = "sentence-transformers/all-MiniLM-L6-v2"
precision = "float32"  # or bfloat16, for mixed precision
train_order = "natural"  # or shuffled
permutations = 5  # of each test item
train_shift = 0  # added to every position in training; or random
test_shifts = None  # further shifts to test at, as in 0,100,200,300
pin_first = False  # leave the first special token at its own position
description_length = False  # fine-tune eight more times to measure it
epochs = 3
lr = None  # None is 0.00002, or 0.0001 for the examples
batch_size = 32
batch_parts = 1  # more parts need less memory
seed = 0  # decides the head's first weights and the batches

device = "auto"  # CUDA, else MPS, else the CPU
runs = "runs"  # the folder for the record

# %% tags=["hide-input"]
import pandas as pd

from blmlib.display import figures, plots
from blmlib.display.pages import conclude, plain, say, show_table
from blmlib.experiments.scores import score
from blmlib.pretraining.downstream import DownstreamConfig, DownstreamRun

plots.use_style()

# %% [markdown]
# ## What is the task?
#
# With its defaults, this page asks whether a sentence of a tiny model-written grammar is acceptable (1) or not (0).
# Each test item is shown as written, and then with the words of each sentence [shuffled](shuffling.ipynb). It keeps
# its label, though a shuffle may well make that label wrong.

# %%
config = DownstreamConfig.from_notebook(globals())
run = DownstreamRun(config)
examples = [
    {
        "as written": " / ".join(item.sentences),
        "shuffled": " / ".join(run.shown(item, 1)),
        "label": run.task.classes[item.label],
    }
    for item in run.tested[:4]
]
show_table(pd.DataFrame(examples), index=False)

# %% tags=["hide-input"]
for role, part in config.described().items():
    say(
        f"""**{role}**: {plain(part["name"])} has {part["rows"]:,} rows, of which {part["problems"]:,} are used."""
    )

# %% [markdown]
# ## Does the model learn it?
#
# A tenth of the training items is set aside to choose the best epoch, and is always read in its natural order. The test
# file chooses nothing.

# %%
fit = run.train()
history = pd.DataFrame(fit.history)
shown = history[["epoch", "loss", "dev_loss", "dev_score"]]
headings = ["epoch", "training loss", "development loss", "development score"]
show_table(shown.set_axis(headings, axis=1), index=False)

# %% [markdown]
# ## Does a shuffle change its score?
#
# Acceptability is scored by Matthews' correlation, which is 1 for perfect answers, and 0 for always giving one answer.
# The other tasks are
# scored by accuracy. The bag of words is a control that cannot see order, and the intervals are at 95%, over items.

# %%
tested = run.predictions
if "shift" in tested:  # the report shifted_tasks shows the other shifts
    tested = tested[tested["shift"] == run.trained[0].shift.by]
rows, metric = dict(list(tested.groupby("order"))), run.task.metric
scores = {order: score(part, "solved", metric) for order, part in rows.items()}
scores["bag of words"] = score(rows["natural"], "control", metric)
scores["majority"] = score(rows["natural"], "majority", metric)

# %% tags=["hide-input"]
table = pd.DataFrame(scores).T.rename(columns={"score": "value"})
label = metric.replace("matthews", "correlation")
plots.differences(figures.one(1.8), table, label)
figures.show(
    "The model's score on natural and on shuffled test items, and those of two controls.",
    "Points with their intervals.",
)
say(
    f"Fine-tuned on {config.train_order} text, {plain(config.model.name)} scores "
    + ", and ".join(
        f"{scores[each]['score']:.2f} on {each} text" for each in rows
    )
    + f". The bag of words scores {scores['bag of words']['score']:.2f}."
)

# %% tags=["conclusion", "remove-input"]
if not config.model_dump(exclude_defaults=True, exclude={"runs", "device"}):
    conclude(
        """The words alone do not give this task away, and the model's answers depend on their order.""",
        scores["natural"]["low"] > 0.8,
        scores["bag of words"]["low"] < 0.1
        and scores["shuffled"]["score"] < 0.6,
    )

# %% tags=["remove-input"]
if config.description_length:
    show_table(run.blocks, digits=0, index=False)
    say(f"""The training labels cost {run.blocks["bits"].sum():,.0f} bits in all. That is their [description
    length](../book/pretraining.md), and less is better.""")

# %% [markdown]
# ## What we learnt
#
# Shuffling the test shows whether a model uses order, and the bag of words shows whether the task needs it. For one of
# the paper's tasks:
#
# ```sh
# blmlib run downstream -p task cola -p train CoLA/train.tsv -p test CoLA/dev.tsv -p encoder FacebookAI/roberta-base
# ```
#
# [The next chapter](downstream_results.ipynb) does so for all eight, and reads records like the one that this cell
# writes.

# %%
is_new = run.record()

# %% tags=["remove-input"]
kept = "" if is_new else "It had been recorded before, and stays as it was."
say(f"This run's name is `{run.identity}`. {kept}")
