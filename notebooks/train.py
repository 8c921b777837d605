# ---
# jupyter:
#   blmlib:
#     config: blmlib.blm.config.TrainConfig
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
# # Can a solver learn to continue a matrix?

# %% [markdown] tags=["conclusion"]
# Yes. From a few hundred problems, a small network learns to solve far more of them than a control that never sees the
# context. But its test uses the same words as its training, so this does not yet show that it has learnt a rule.

# %% [markdown]
# This notebook trains one solver and records the run. With its own parameters it is a chapter, on [the French agreement
# matrices](matrices.ipynb). With others it is your experiment, as its last section shows.

# %% tags=["parameters", "hide-input"]
# Parameters
train = "agreement/I:768"  # a path, a generated set or a download
test = None  # sets to test on, with commas; None holds out a part of train
lexicon = None  # your own lexicon for the generated sets
columns = None  # other column names than the usual ones
classes = None  # other names for the files' labels
encoding = None  # of the files, such as cp1251; None finds it
quoting = "auto"  # csv if quotation marks enclose cells, none if they are text
split = "random"  # lexical holds out words, and rules also paces
data_seed = 0  # decides generation and the split
folds = 10  # one part in this many is held out
fold = 0  # which part
limit = None  # at most this many problems from train
test_limit = None  # at most this many in each test set
recombine_dev = False  # make type III problems of the development set
context_rows = None  # the rows that the system sees, such as 7 or 5,6,7
disturb = None  # further tests, such as words,rows,shift-100
swaps = 0  # pairs of sentences for the causal test of a rule-reader

encoder = "FacebookAI/xlm-roberta-base"  # a Hugging Face name or a folder
layer = -1  # 0 is the input embeddings
pooling = "cls"  # cls, mean or last; tokens for the matcher
precision = "float32"  # or bfloat16; on a GPU also float16
vectors = None  # an .npz of your own vectors, in place of the encoder
standardise = None  # None is True for no-context and the matcher
shuffle_dimensions = False  # permute the vector before it is folded

system = "1x2+5"  # a latent; ffnn; matcher; rule-reader; prompt; module:Class
shape = None  # such as 32x24; None follows the encoder's width
kernel = None  # such as 15x15; None follows the shape
temperature = 0.5  # of the Gumbel-softmax

recipe = "matched"  # matched, paper or released
kl_weight = None  # None takes the recipe's
kl_fade = 0  # epochs at the start in which the KL term costs more
candidate_weight = 1.0  # of the matcher's loss on each candidate
batch_size = None  # None is 100, or 10 for the matcher
lr = 0.001
warmup = None  # the share of the steps in which the rate climbs; it then falls
epochs = 120
patience = None  # stop after this many epochs without a gain
seed = 0  # decides the first weights, the batch order and the latent's noise

prompt = None  # for the system prompt, your own prompt file
answer_by = "option"  # or letter
shots = 0  # solved examples before each question
chat = None  # None uses the model's chat template, if it has one
opening = "auto"  # the token before a prompt that is no chat

device = "auto"  # CUDA, else MPS, else the CPU
runs = "runs"  # the folder for the record

# %% tags=["hide-input"]
import pandas as pd

from blmlib.blm.analysis.captions import ERRORS, is_known
from blmlib.blm.config import TrainConfig
from blmlib.blm.prompted import new_run
from blmlib.blm.solvers.recipes import margin_loss
from blmlib.blm.solvers.systems import EncoderDecoder
from blmlib.display import figures, plots
from blmlib.display.pages import (
    conclude,
    plain,
    say,
    show_source,
    show_table,
    show_text,
)

plots.use_style()

# %% [markdown]
# ## What does it learn from?
#
# The problems are split into three parts. The solver learns from the *training* problems. The *development* problems
# tell us when it is at its best. The *test* problems are used once, at the end. Each different sentence is [turned into
# a vector](embeddings.ipynb) only once.

# %%
config = TrainConfig.from_notebook(globals())  # checks the parameters
run = new_run(config)
show_table(pd.DataFrame(run.data.describe()).T[["problems"]])

# %% tags=["remove-input"]
slots = sum(len(problem.sentences) for problem in run.data.problems)
if config.is_prompted:
    source = "A prompted model reads the sentences themselves."
elif config.vectors:
    source = "Each has one of your own vectors."
else:
    spec = config.embedding
    source = f"Their vectors are from layer {spec.layer} of {plain(spec.encoder.name)}."
say(
    f"""These problems hold {slots:,} sentences, of which {len(run.data.sentences):,} are different. {source}"""
)

# %% [markdown]
# ## How does it choose an answer?
#
# ![The solver's parts, from the context to the chosen candidate.](../book/figures/system.svg)
#
# The solver folds each vector of the context into an array, and stacks the seven arrays. It slides a small window of
# learnt weights over the stack, three sentences deep, which is called a *convolution*. From the result it computes [the
# latent](joint.ipynb). The decoder turns the latent back into one vector, which is its prediction of the answer. The
# solver then picks the candidate whose vector has the highest cosine with that prediction.

# %% tags=["remove-input"]
show_source(EncoderDecoder.forward)
if config.is_matcher:
    say("""**This run trains the matcher**, which has a network and a loss of its own. The book's chapter *A solver for
    unseen words* explains both.""")
elif config.system in ("rule-reader", "two-level", "sentence-vae"):
    say(f"""**This run trains {config.system}**, which has a network and a loss of its own. The book explains both, in
    its chapters *From vectors to rules*.""")
elif config.is_prompted:
    say("""**This run prompts a language model**, so nothing is trained. The model's answer is the candidate, or the
    letter, that it finds likeliest after this text:""")
    show_text(
        config.prompter.shown(next(iter(config.asked.values()))[0].intact)
    )
elif config.code_checksum:
    say(f"""**This run trains your own system**, {plain(config.system)}. Its network and its loss are in its class,
    and may differ from those described here.""")

# %% [markdown]
# ## How does it learn?
#
# The loss asks that the right candidate should score higher than each wrong one, by a *margin* of at least 1. Whatever
# is missing from that margin is added to the loss. So is the latent's KL charge, with a weight $\beta$:
#
# $$\mathrm{loss} = \sum_i \max(0,\, 1 - s_\text{right} + s_i) + \beta\, \mathrm{KL}.$$
#
# In the paper, a candidate's score $s$ is its cosine with the prediction. A cosine is small help when all vectors point
# the same way, so our usual recipe follows the paper's code. It scores by the *dot product*, which is the cosine times
# the lengths of both vectors, and it averages over the wrong candidates.

# %% tags=["remove-input"]
show_source(margin_loss)

# %% [markdown]
# Training goes through the training problems many times, and each pass is called an *epoch*. After each, we count how
# many development problems are solved. In the end we keep the weights of the best epoch.

# %%
fit = run.train()
history = pd.DataFrame(fit.history)

# %% tags=["hide-input"]
colour, marker = (
    plots.colour_of(config.system),
    "." if len(history) < 10 else "",
)
if len(history):  # a prompt has none
    history = history.set_index("epoch")
    left, right = figures.panels(["the loss", "development problems solved"])
    left.plot(
        history["loss"], color=plots.GREY, marker=marker, label="training"
    )
    left.plot(
        history["dev_loss"], color=colour, marker=marker, label="development"
    )
    left.set(xlabel="epoch", ylabel="loss", ylim=0)
    left.legend()
    right.plot(history["dev_score"], color=colour)
    best = fit.best_epoch
    right.plot(best, history["dev_score"][best], "ko", label="weights kept")
    right.set(xlabel="epoch", ylabel="share solved", ylim=(0, 1.05))
    right.legend(loc="lower right")
    figures.show(
        f"The course of training. Of {len(history)} epochs, number {best} did best.",
        "The loss on the training and development problems, epoch by epoch.",
    )
    if best > 0.9 * len(history):
        say(
            "The best epoch is near the end, so a longer run might do better still."
        )

# %% [markdown]
# ## Does it use the context?
#
# The paper's measure is called *F1*. With one answer to each problem, F1 is simply the share of problems solved, and a
# tie for the first place counts as a miss.
#
# A score means little alone, so we compare it with three rivals. The control *no context* predicts one and the same
# vector for every problem. It is trained like the solver, but always on [standardised](embeddings.ipynb) vectors.
# It shows what single candidates give away. *Lookup* picks a
# candidate that was right in training. *Most like the others* is [the shortcut of the first chapter](matrices.ipynb),
# which our solver cannot use.

# %%
metrics = pd.DataFrame(run.metrics).T
show_table(metrics[["f1", "no_context", "lookup", "central", "chance"]])

# %% tags=["hide-input"]
rivals = {
    "lookup": "lookup",
    "central": "most like the others",
    "chance": "chance",
}
for name, row in metrics.iterrows():
    bars = {
        system: row[[key, f"{key}_low", f"{key}_high"]].tolist()
        for key, system in {
            "f1": config.system,
            "no_context": "no-context",
        }.items()
    }
    again = row.filter(["shuffled_rows", "rotated"])  # a prompt's controls
    bars |= {
        key.replace("_", " "): [again[key], None, None] for key in again.index
    }
    bars |= {label: [row[key], None, None] for key, label in rivals.items()}
    scores = pd.DataFrame(bars, index=["score", "low", "high"], dtype=float).T
    figures.bars(figures.one(2.2), scores)
    figures.show(
        f"""Scores on {row["problems"]:.0f} test problems of {name}. A black line is a 95% interval, which allows for
        the choice of test problems, but not for the luck of training.""",
        "Bars for the solver, the control with no context, two shortcuts and guessing.",
    )
    say(f"""Of the sentences in this test, {row["sentences_seen"]:.0%} also occur in training, and so do
    {row["words_seen"]:.0%} of its words.""")
    if row["problems_seen"]:
        say(f"**{row['problems_seen']:.0%} of its problems were in training.**")

# %% [markdown]
# ## Which rules does it miss, and which units does it use?
#
# The label of each wrong choice names [the rule that was missed](matrices.ipynb). The KL charge of each unit is an
# upper limit on how much it says about the context, so a unit near 0 is unused.

# %%
errors = run.predictions.query("not solved")["label"].value_counts()
charges = pd.Series(run.kl_per_unit, dtype=float)

# %% tags=["hide-input"]
known = all(map(is_known, run.metrics))  # a user's labels may mean other things
error_key = " ".join(
    f"{label} means that {ERRORS[label]}."
    for label in errors.index[:10]
    if known and label in ERRORS
)
titles = ["wrong choices" if len(errors) else "no wrong choices"]
titles += ["what the units hold"] if len(charges) else []
left, *others = figures.panels(titles)
commonest = errors.head(10)[::-1]
left.barh([*map(plots.as_text, commonest.index)], commonest, color=colour)
left.set_xlabel("test problems")
left.locator_params(axis="x", integer=True)
for axes in others:
    colours = [
        plots.GREEN if "c" in unit else plots.ORANGE for unit in charges.index
    ]
    axes.bar(charges.index, charges, color=colours)
    axes.set(xlabel="c is discrete, and z continuous", ylabel="charge (nats)")
figures.show(
    f"""The labels of the wrong choices in the test. For a solver with a latent, also the charge of each of its units.
    {error_key}""",
    "A bar for each label of a wrong choice.",
)

# %% tags=["remove-input"]
if not config.model_dump(exclude_defaults=True):
    conclude(
        """Most of the solver's mistakes are about the attractors, and not about the verb. No unit has collapsed, and
        the continuous ones hold more than the discrete one.""",
        errors.filter(like="WN").sum() > errors.sum() / 2,
        charges.min() > 0.05,
        charges.filter(like="z").sum() > charges["c1"],
    )

# %% [markdown]
# ## The record, and runs of your own
#
# A run is stored in one folder, which is named by a hash of all that decides its result. The record holds the settings,
# the weights and the answer to every test problem. `blmlib.load_runs` reads a folder of records into one table.

# %%
is_new = run.record()

# %% tags=["remove-input"]
say(f"This run's name is `{run.identity}`.")
if not is_new:
    say("It had been recorded before, and that record stays as it was.")

# %% [markdown]
# One command runs this notebook with other parameters. [The manual](../book/training.md) explains each of them.
#
# ```sh
# blmlib run train -p train agrf/I -p system 7 -p seed 1
# ```

# %% [markdown] tags=["conclusion"]
# ## What we learnt

# %% tags=["remove-input"]
if not config.model_dump(exclude_defaults=True):
    [row] = run.metrics.values()
    conclude(
        f"""The solver answers {row["f1"]:.0%} of the test problems, and the control {row["no_context"]:.0%}. Their
        intervals lie apart, so the solver does use the context. But it has met {row["words_seen"]:.0%} of the test's
        words in training. [A later chapter](variation.ipynb) takes that help away. First we try the solver on
        [the authors' own data](real_data.ipynb).""",
        row["f1_low"] > row["no_context_high"],
        row["words_seen"] > 0.9,
    )
