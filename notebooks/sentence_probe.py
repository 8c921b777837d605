# ---
# jupyter:
#   blmlib:
#     config: blmlib.pretraining.probing.sentence_probes.SentenceProbeConfig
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
# # What survives in the vector of a sentence?

# %% [markdown] tags=["conclusion"]
# Less than one might hope. On a tiny grammar, a probe reads the number of the subject from MiniLM's vector only a
# little better than a guess would, and a plain count of the sentence's words does better.

# %% [markdown]
# SentEval is a set of ten tasks for [probes](word_probe.ipynb) that see one vector for a whole sentence. They range
# from the sentence's length to whether two of its words were swapped. This page runs one of them on one model.

# %% tags=["parameters", "hide-input"]
# Parameters
task = "subj_number"  # named as SentEval's files are
test = "examples/grammar"  # it holds all three parts
columns = None  # a table's own names for its columns
classes = None  # other names for the labels
encoding = None  # of the files, such as cp1251; None finds it
quoting = "auto"  # csv if quotation marks enclose cells, none if they are text
limit = None  # at most this many training sentences
data_seed = 0  # decides that sample, and how a task is derived or split

encoder = "sentence-transformers/all-MiniLM-L6-v2"
precision = "float32"  # or bfloat16; on a GPU also float16
layer = -1
pooling = "mean"
epochs = None  # None is 4 for SentEval's files, and more for small tasks
seed = 0  # decides the first weights and the batches

device = "auto"  # CUDA, else MPS, else the CPU
runs = "runs"  # the folder for the record

# %% tags=["hide-input"]
import pandas as pd

from blmlib.display import figures, plots
from blmlib.display.pages import conclude, plain, say, show_table
from blmlib.experiments.scores import score
from blmlib.pretraining.probing import sentence_probes

plots.use_style()

# %% [markdown]
# ## What are the tasks?
#
# Seven of the ten tasks can be derived from a dependency treebank:
#
# | task | the class is |
# |---|---|
# | `sentence_length` | one of six bands of length |
# | `word_content` | which of 30 fairly common words the sentence holds |
# | `tree_depth` | the depth of the dependency tree, where SentEval has that of the phrase structure |
# | `bigram_shift` | whether two neighbours were swapped |
# | `past_present` | the main verb's tense |
# | `subj_number`, `obj_number` | the number of its subject or object |
#
# For the last three, no deciding verb or noun of the test occurs in training, so the answers cannot be learnt by heart.
# `top_constituents`, `odd_man_out` and `coordination_inversion` need SentEval's own files. A derived task is far
# smaller than the original, and its scores are not comparable with published ones.

# %%
config = sentence_probes.SentenceProbeConfig.from_notebook(globals())
run = sentence_probes.SentenceProbeRun(config)
show_table(
    run.rows.groupby("label").head(2)[["text", "label"]][:6], index=False
)
show_table(pd.crosstab(run.rows["label"], run.rows["part"])[:6])

# %% [markdown]
# ## Does the vector tell more than the words?
#
# We train ten probes: a linear one, and networks with one hidden layer in three widths and with three rates of dropout.
# The best on development data is tested. The control is a *bag of words*, a linear classifier that sees only how often
# each word occurs in the sentence.
#
# The probes get *standardised* vectors: each dimension has its mean over the training sentences taken off, and is
# divided by its standard deviation there. Otherwise an encoder whose vectors all lie far from zero would seem to know
# less than it does.

# %%
table = run.train_probes()
labels = run.rows.groupby("part")["label"]
usual = labels.get_group("train").mode()[0]
scores = {
    "probe": score(run.predictions),
    "bag of words": score(run.predictions, "control"),
    "commonest class": {"score": (labels.get_group("test") == usual).mean()},
}

# %% tags=["hide-input"]
axes = figures.one(1.7)
figures.bars(axes, pd.DataFrame(scores).T, "test accuracy")
axes.patches[0].set_color(plots.BLUE)
figures.show(
    "The accuracy of the chosen probe and of two controls, with 95% intervals.",
    "Three bars.",
)
say(f"""On {plain(config.model.name)}, the ten probes score from {table["dev"].min():.2f} to {table["dev"].max():.2f}
on development data. The chosen one scores {plots.with_interval(scores["probe"])} on the test, and the bag of words
{plots.with_interval(scores["bag of words"])}. Intervals are at 95%, over sentences or over the deciding words.""")

# %% tags=["conclusion", "remove-input"]
if not config.model_dump(exclude_defaults=True, exclude={"runs", "device"}):
    conclude(
        """The bag of words does well because it can often tell a subject's number from a *these*, or from the
        verb.""",
        0.5 < scores["probe"]["score"] < 0.75,
        scores["bag of words"]["score"] > scores["probe"]["score"],
    )

# %% [markdown]
# ## What we learnt
#
# Whatever a bag of words can do needs no word order, so it is no evidence of syntax. You can give this page SentEval's
# folder, a folder of CoNLL-U files, or a table of your own with the columns `text` and `label`:
#
# ```sh
# blmlib run sentence_probe -p task bigram_shift -p test SentEval/data/probing
# blmlib run sentence_probe -p test my_task.xlsx
# ```
#
# [A later chapter](probe_results.ipynb) compares records like the one that this cell writes.

# %%
is_new = run.record()

# %% tags=["remove-input"]
kept = "" if is_new else "It had been recorded before, and stays as it was."
say(f"This run's name is `{run.identity}`. {kept}")
