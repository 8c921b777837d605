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
# # Training a solver
#
# Can a small network, reading only frozen sentence vectors, learn to continue a matrix? This notebook does one run
# and records it. With its defaults it is a chapter, on a third as many problems as the paper's smallest set. With
# other parameters it is your experiment:
#
# ```sh
# blmlib run train -p train agrf/I -p system 7 -p seed 1
# ```
#
# [The manual](../book/training.md) explains each parameter.

# %% tags=["parameters", "hide-input"]
# Parameters
train = "agreement/I:768"  # a path, a generated set or a download
test = None  # sets to test on, with commas; None holds out a part of train
lexicon = None  # your own lexicon for the generated sets
columns = None  # other column names than the usual ones
classes = None  # other names for the files' labels
encoding = None  # of the files, such as cp1251; None finds it
quoting = "auto"  # csv if quotation marks enclose cells, none if they are text
split = "random"  # or lexical: no lexical seed on both sides
data_seed = 0  # decides generation and the split
folds = 10  # one part in this many is held out
fold = 0  # which part
limit = None  # at most this many problems from train
test_limit = None  # at most this many in each test set
recombine_dev = False  # make type III problems of the development set
context_rows = None  # the rows that the system sees, such as 7 or 5,6,7
disturb = None  # further tests, such as words,rows,shift-100

encoder = "FacebookAI/xlm-roberta-base"  # a Hugging Face name or a folder
layer = -1  # 0 is the input embeddings
pooling = "cls"  # cls, mean or last; tokens for the matcher
precision = "float32"  # on a GPU also float16 or bfloat16
vectors = None  # an .npz of your own vectors, in place of the encoder
standardise = None  # None is True for no-context and the matcher
shuffle_dimensions = False  # permute the vector before it is folded

system = "1x2+5"  # a latent such as 5; ffnn; no-context; matcher; module:Class
shape = None  # such as 32x24; None follows the encoder's width
kernel = None  # such as 15x15; None follows the shape
temperature = 0.5  # of the Gumbel-softmax

recipe = "matched"  # matched, paper or released
kl_weight = None  # None takes the recipe's
candidate_weight = 1.0  # of the matcher's loss on each candidate
batch_size = None  # None is 100, or 10 for the matcher
lr = 0.001
epochs = 120
patience = None  # stop after this many epochs without a gain
seed = 0  # decides the first weights, the batch order and the latent's noise

device = "auto"  # CUDA, else MPS, else the CPU
runs = "runs"  # the folder for the record

# %%
from blmlib.blm.config import TrainConfig
from blmlib.blm.experiment import Run

config = TrainConfig.from_notebook(globals())
run = Run(config)

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import pandas as pd

from blmlib.blm.solvers.recipes import margin_loss
from blmlib.blm.solvers.systems import EncoderDecoder
from blmlib.display import plots
from blmlib.display.pages import plain, say, show_source, show_table

plots.use_style()

# %% [markdown]
# ## The problems and their vectors
#
# The system learns from the training problems, and the development problems choose the best epoch. The test
# problems are used once, at the end.

# %% tags=["hide-input"]
show_table(pd.DataFrame(run.data.describe()).T[["problems"]])

# %%
run.vectors.shape  # a row for each distinct sentence

# %% tags=["remove-input"]
slots = sum(len(problem.sentences) for problem in run.data.problems)
if config.vectors:
    source = "Each has one of your own vectors."
else:
    spec = config.embedding
    source = f"Each was embedded once, by layer {spec.layer} of {plain(spec.encoder.name)}."
say(
    f"""The problems have {slots:,} sentence slots but only {len(run.vectors):,} different sentences. {source}"""
)

# %% [markdown]
# ## The system
#
# The encoder-decoder stacks the context's arrays and slides a 3D convolution over them, three rows at a time. A
# linear layer turns the result into the latent's parameters. The decoder goes back from a sample of the latent to
# one array: the predicted answer.

# %% tags=["remove-input"]
show_source(EncoderDecoder.forward)
if config.is_matcher:
    say("""**This run trains the matcher**, which has a network and a loss of its own. The book's chapter *A solver for
    unseen words* explains both.""")
elif config.code_checksum:
    say(f"""**This run trains your own system**, {plain(config.system)}. Its network and its loss are in its class,
    and may differ from those described here.""")

# %%
run.solver

# %% [markdown]
# The loss asks that the prediction $e_{pred}$ score the correct candidate $e_c$ above each wrong one $e_i$ by a
# margin of 1. A latent adds its KL term, with the recipe's weight $\beta$:
#
# $$\begin{aligned} \mathrm{loss} = \sum_i \big[\,1 &- \mathrm{score}(e_c, e_{pred}) \\
#   &+ \mathrm{score}(e_i, e_{pred})\,\big]^+ + \beta\, \mathrm{KL}. \end{aligned}$$
#
# That is the paper's form. The default recipe averages over $i$ and scores by the dot product, as the paper's code
# does.

# %% tags=["remove-input"]
show_source(margin_loss)

# %% [markdown]
# ## Training

# %%
fit = run.train()
history = pd.DataFrame(fit.history).set_index("epoch")

# %% tags=["hide-input"]
colour = plots.colour_of(config.system)
_, (left, right) = plt.subplots(1, 2, figsize=(7, 2.7))
left.plot(
    history["loss"],
    color=plots.GREY,
    label="training",
    marker="." if len(history) < 10 else "",
)
left.plot(
    history["dev_loss"],
    color=colour,
    label="development",
    marker="." if len(history) < 10 else "",
)
left.set(xlabel="epoch", ylabel="loss", ylim=0)
left.legend()
right.plot(history["dev_score"], color=colour)
right.plot(
    fit.best_epoch,
    history["dev_score"][fit.best_epoch],
    "o",
    color="black",
    label="weights kept",
)
right.set(xlabel="epoch", ylabel="development F1", ylim=(0, 1.05))
right.legend(loc="lower right")
plt.show()

# %% tags=["remove-input"]
best, last = fit.best_epoch, len(history)
late = (
    " That is near the end, so a longer run might do better still."
    if best > 0.9 * last
    else ""
)
say(
    f"Of {last} epochs, number {best} did best on the development problems, and its weights are kept.{late}"
)

# %% [markdown]
# ## The test
#
# The answer is the candidate with the highest cosine to the prediction. A tie at the top counts as a miss. Each
# miss is one false positive and one false negative, so F1 is simply the share of problems solved.
#
# A score means little alone. `no-context` learns one vector for all problems, and so measures what single
# candidates give away. *Lookup* picks a sentence that was right in training. *Central* picks the candidate most
# like the others, which no system here can do, since each scores the candidates one by one.

# %%
metrics = pd.DataFrame(run.metrics).T

# %% tags=["hide-input"]
_, panels = plt.subplots(
    len(metrics), 1, figsize=(7, 2.3 * len(metrics)), squeeze=False
)
for axes, (name, row) in zip(panels.flat, metrics.iterrows(), strict=True):
    bars = {
        "no-context": row[
            ["no_context", "no_context_low", "no_context_high"]
        ].tolist(),
        config.system: row[["f1", "f1_low", "f1_high"]].tolist(),
        **{
            shortcut: [row[shortcut], None, None]
            for shortcut in ("chance", "lookup", "central")
        },
    }
    scores = pd.DataFrame(bars, index=["score", "low", "high"], dtype=float).T
    plots.score_bars(
        axes, scores.loc[list(dict.fromkeys([config.system, *bars]))]
    )
    axes.set_title(
        f"{plots.as_text(name)}: {row['problems']:.0f} test problems, with 95% intervals"
    )
plt.show()

# %% tags=["remove-input"]
for name, row in metrics.iterrows():
    apart = row["f1_low"] > row["no_context_high"]
    verdict = (
        "The intervals lie apart: the context helps."
        if apart
        else "This does not show that the context helps."
    )
    against = (
        f"Without the context, F1 is {row['no_context']:.2f}. {verdict}"
        if config.system != "no-context"
        else ""
    )
    repeats = (
        f"**{row['problems_seen']:.0%} of its problems were in training.**"
        if row["problems_seen"]
        else ""
    )
    say(f"""On {plain(name)}, {plain(config.system)} reaches an F1 of {row["f1"]:.2f} ({row["f1_low"]:.2f} to
    {row["f1_high"]:.2f}). {against} Of this test set's sentences, {row["sentences_seen"]:.0%} also occur in training,
    and of its words, {row["words_seen"]:.0%}. {repeats}""")

# %% [markdown]
# The intervals cover the choice of test problems, for this one seed. And a test on familiar words says little about
# new ones: for that, use [the lexical split](variation.ipynb).
#
# ## What went wrong, and what the latent was used for
#
# The label of each wrong choice names the rule that was missed. The KL term of each latent unit bounds how much it
# says about the context; a unit near 0 is unused.

# %%
errors = run.predictions.query("not solved")["label"].value_counts()
kl = pd.Series(run.kl_per_unit, dtype=float)

# %% tags=["hide-input"]
_, (left, right) = plt.subplots(1, 2, figsize=(7, 2.6))
commonest = errors.head(10)[::-1]
left.barh(
    [plots.as_text(label) for label in commonest.index], commonest, color=colour
)
left.set(
    xlabel="test problems",
    title="wrong choices" if len(errors) else "no wrong choices",
)
left.xaxis.get_major_locator().set_params(integer=True)
right.bar(
    kl.index,
    kl,
    color=[
        plots.GREEN if unit.startswith("c") else plots.ORANGE
        for unit in kl.index
    ],
)
right.set(
    xlabel="unit (c discrete, z continuous)",
    ylabel="KL (nats)",
    title="on the development problems",
)
right.set_visible(len(kl) > 0)
plt.show()

# %% [markdown]
# ## The record
#
# The run is stored in one folder, named by a hash of all that decides its result. It holds the settings, the
# history, the weights, and every test problem's answer, also with parts of the latent masked. `blmlib.load_runs` reads
# a folder of such records into one table.

# %%
is_new = run.record()

# %% tags=["remove-input"]
kept = (
    ""
    if is_new
    else "It had been recorded before. That record stays as it was, and this repeat is not stored."
)
say(f"This run's name is `{run.identity}`. {kept}")
