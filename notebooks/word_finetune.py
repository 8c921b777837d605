# ---
# jupyter:
#   blmlib:
#     config: blmlib.pretraining.word_finetune.WordFinetuneConfig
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
# # Can a model learn to parse in a few steps?

# %% [markdown] tags=["conclusion"]
# A pre-trained one can. After 100 steps of training on a tiny grammar, MiniLM finds the head of most words in new
# sentences, and does far better than a list of words that knows nothing of their neighbours.

# %% [markdown]
# To find out what pre-training is good for, we need tasks that a small model can learn, and that depend on word order.
# A *treebank*, which is a file of parsed sentences, gives three. This page *fine-tunes* one model on one of them: it
# puts a small new network on top of the model, and trains both on labelled examples.
#
# | task | the model must |
# |---|---|
# | `pos` | give each word its part of speech |
# | `parsing` | find each word's *head*, the word that it depends on. The main verb's head is called the *root* |
# | `swaps` | tell "the dog barked loudly" from "the barked dog loudly", in which two neighbours have changed places |

# %% tags=["parameters", "hide-input"]
# Parameters
task = "parsing"  # or pos, or swaps
train = "examples/grammar"  # a CoNLL-U file
test = "examples/grammar"
min_words = 1  # shorter sentences are left out
max_words = None  # and so are longer ones
limit = None  # at most this many training sentences
test_limit = None
data_seed = 0  # decides the test sentences and their swaps

encoder = "sentence-transformers/all-MiniLM-L6-v2"
precision = "float32"
train_order = "natural"  # or shuffled
steps = None  # None is five passes, and at least 300; 100 for the examples
batch_size = 16
lr = None  # None is 0.0001, or 0.0004 for the examples
seed = 0  # decides the training sentences, the first weights and the batches

device = "auto"  # CUDA, else MPS, else the CPU
runs = "runs"  # the folder for the record

# %% tags=["hide-input"]
import pandas as pd

from blmlib.display import figures, plots
from blmlib.display.pages import conclude, plain, say, show_table
from blmlib.experiments.scores import score
from blmlib.pretraining.shift_results import beats_control
from blmlib.pretraining.word_finetune import WordFinetuneConfig, WordFinetuneRun

plots.use_style()

# %% [markdown]
# ## What does the model answer?
#
# We train the model, and then show it a sentence that it has not seen. Each column of the table is a word, with the
# right answer and the model's below it. With its defaults, this page uses the sentences of a tiny model-written
# grammar.

# %%
config = WordFinetuneConfig.from_notebook(globals())
run = WordFinetuneRun(config)
fit = run.train()
show_table(run.answers(run.tested[0])[:10].T)

# %% [markdown]
# ## Is that better than counting?
#
# Much of a treebank can be guessed without a model. So the control is a list of the training words, which gives each
# one its commonest tag, or attaches it at its commonest distance. For `swaps`, the control prefers the sentence whose
# pairs of neighbours were commoner in training. There, a guess gets 0.5.

# %%
scores = {
    "fine-tuned model": score(run.predictions),
    "counts alone": score(run.predictions, "control"),
}
is_better = beats_control(run.predictions)

# %% tags=["hide-input"]
figures.bars(figures.one(1.5), pd.DataFrame(scores).T, "share of right answers")
figures.show(
    "The share of right answers, with 95% intervals over the test sentences.",
    "Two bars, for the model and for the control.",
)
model, control = map(plots.with_interval, scores.values())
say(f"""After {config.last_step:,} steps on {len(run.learnt):,} {config.train_order} sentences,
{plain(config.model.name)} scores {model} on {len(run.tested):,} new ones. The control scores {control}.""")
if not is_better:
    say(
        """**The model is not clearly better than the control.** Try more sentences, more steps or another rate."""
    )

# %% tags=["conclusion", "remove-input"]
if not config.model_dump(exclude_defaults=True, exclude={"runs", "device"}):
    conclude(
        """So the model has learnt something that the words alone do not tell. This grammar has few patterns, and a real
        treebank is much harder.""",
        is_better and scores["fine-tuned model"]["score"] > 0.8,
    )

# %% [markdown]
# ## What we learnt
#
# A treebank gives tasks that can be learnt in seconds, each with a control that only counts.
# [The next chapter](order_results.ipynb) gives them to models that were pre-trained with and without word order, using
# records like the one that this cell writes. For your own treebank:
#
# ```sh
# blmlib run word_finetune -p task swaps -p train train.conllu -p test test.conllu -p limit 1000
# ```

# %%
is_new = run.record()

# %% tags=["remove-input"]
kept = "" if is_new else "It had been recorded before, and stays as it was."
say(f"This run's name is `{run.identity}`. {kept}")
