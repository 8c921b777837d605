# ---
# jupyter:
#   blmlib:
#     config: blmlib.acceptability.pair_config.PairsConfig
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
# # Does a language model prefer the grammatical sentence?

# %% [markdown] tags=["conclusion"]
# Mostly, yes. GPT-2 finds the grammatical sentence of a pair the likelier one far more often than a count of tokens or
# of word sequences would. It is also surprised at the very word that goes wrong.

# %% [markdown]
# A *minimal pair* is two sentences that differ in one respect, so that only one is grammatical. This notebook gives
# such pairs to one language model, and records the run. With its own parameters it is a chapter, on a few model-written
# pairs. With others it is your experiment, as its last section shows.

# %% tags=["parameters", "hide-input"]
# Parameters
test = "examples/minimal_pairs"  # pairs or suites: a file, a folder or a name
columns = None  # other column names than the usual ones
classes = None  # other names for the files' labels
encoding = None  # of the files, such as cp1251; None finds it
quoting = "auto"  # csv if quotation marks enclose cells, none if they are text
per_paradigm = None  # at most this many items of each paradigm
data_seed = 0  # decides that sample
corpus = None  # text for the trigrams; None is the set's other sentences

encoder = "openai-community/gpt2"  # a masked or a causal language model
precision = "float32"  # or bfloat16; on a GPU also float16
opening = "auto"  # the token before a causal model's sentence, or none
within_word = False  # a masked model also loses the rest of the word
shift = 0  # above 0, also score each pair this far from the first token

device = "auto"  # CUDA, else MPS, else the CPU
runs = "runs"  # the folder for the record

# %% tags=["hide-input"]
import pandas as pd

import blmlib
from blmlib.acceptability.comparison import share
from blmlib.acceptability.pair_config import PairsConfig
from blmlib.acceptability.pair_experiment import BASELINES, PairsRun
from blmlib.display import figures, plots
from blmlib.display.pages import conclude, plain, say, show_table

plots.use_style()

# %% [markdown]
# ## Where is the model surprised?
#
# A *causal* model, such as GPT-2, gives each word a probability from the words before it. The word's *surprisal* is
# minus the logarithm of that probability, and its unit is the *nat*. An expected word has a surprisal near 0. A
# *masked* model, such as RoBERTa, predicts each token from all the others instead {cite:p}`salazar2020`.

# %%
config = PairsConfig.from_notebook(globals())  # checks the parameters
run = PairsRun(config)
first = run.items.loc[0]
shown = config.sentences[:2] if config.has_suites else [first.good, first.bad]
options = {"opening", "within_word", "device", "precision"}
words = blmlib.surprisal(
    shown, config.encoder, **config.model_dump(include=options)
)

# %% tags=["hide-input"]
titles = ["grammatical", "ungrammatical"]
if config.has_suites:
    titles = ["one condition", "another condition"]
parts = [part for _, part in words.groupby("sentence")]
for axes, part in zip(figures.panels(titles[: len(parts)]), parts, strict=True):
    axes.bar(part["place"], part["surprisal"], color=plots.BLUE)
    labels = [plots.as_text(word) for word in part["word"]]
    axes.set_xticks(part["place"], labels, rotation=60, ha="right")
    top = 1.1 * words["surprisal"].max()
    axes.set(ylabel="surprisal (nats)", ylim=(0, top))
figures.show(
    f"The surprisal of each word of the first item, for {config.model.name}.",
    "Two rows of bars, one bar for each word of the two sentences.",
)

# %% tags=["remove-input"]
is_chapter = not config.model_dump(exclude_defaults=True)
if is_chapter:
    good, bad = (part.set_index("place")["surprisal"] for part in parts)
    place = (bad - good).idxmax()
    conclude(
        f"""The two sentences are alike up to the verb, and so are their bars. Then *is* surprises the model by
        {bad[place] - good[place]:.1f} nats more than *are* does, although the noun next to it is singular.""",
        parts[1]["word"].iloc[place] == "is",
        bad[place] > good[place] + 1,
    )

# %% [markdown]
# Most models mark where a word begins and not where it ends, so the tokens of *cat* also begin *cats*. The function
# `surprisal` corrects for that {cite:p}`oh2024,pimentel2024`.
#
# ## How often does it prefer the grammatical sentence?
#
# A sentence's score is the sum of its tokens' log-probabilities. A pair is *solved* if the grammatical sentence has the
# higher score. In a *suite* of SyntaxGym {cite:p}`hu2020`, an item is solved if a prediction about the surprisal of
# some of its words holds.
#
# Guessing solves half of all pairs, but two *baselines* may do better without any grammar. *Length* picks the sentence
# with fewer tokens. *Trigrams* knows only how often each word has followed the two before it.

# %%
rows = run.predictions
systems = {"solved": config.model.name, **BASELINES}
if config.shift:
    systems["shifted"] = f"the model, {config.shift} positions on"
scores = pd.DataFrame(
    {name: share(rows, column) for column, name in systems.items()}
).T
by_phenomenon = rows.groupby("phenomenon")[list(systems)].mean()

# %% tags=["hide-input"]
figures.bars(axes := figures.one(2), scores, "share of items solved")
axes.patches[0].set_color(plots.BLUE)
figures.show(
    f"The model and its baselines on {len(rows):,} items of {run.name}. A black line is a 95% interval.",
    "A bar for the model, and one for each baseline.",
)
show_table(by_phenomenon.rename(columns=systems), folded="By phenomenon")
if opening_token := config.scoring["opening"]:
    say(f"The token before each sentence was: {plain(opening_token)}.")
for name, check in config.token_checks().items():
    say(plain(check.warning(config.model.name, name)))

# %% [markdown]
# ## The record, and runs of your own
#
# The run is stored with the outcome of every item.

# %%
is_new = run.record()

# %% tags=["remove-input"]
say(f"This run's name is `{run.identity}`.")
if not is_new:
    say("It had been recorded before, and that record stays as it was.")

# %% [markdown]
# The first command runs this notebook on your own pairs. The second compares two models on a sample of the benchmark
# BLiMP {cite:p}`warstadt2020`. [The manual](../book/pairs.md) explains both.
#
# ```sh
# blmlib run minimal_pairs -p test my_minimal_pairs.csv -p encoder FacebookAI/roberta-base
# blmlib report pairs blimp --encoder openai-community/gpt2 --encoder FacebookAI/roberta-base --quick
# ```

# %% [markdown] tags=["conclusion"]
# ## What we learnt

# %% tags=["remove-input"]
if is_chapter:
    model, *baselines = (row for _, row in scores.iterrows())
    best = max(row["score"] for row in baselines)
    conclude(
        f"""GPT-2 solves {model["score"]:.0%} of these pairs, and the better baseline {best:.0%}. But the pairs are few
        and easy, and the trigrams had only the other pairs to learn from. [The next chapter](model_cards.ipynb) puts
        six models to real benchmarks, beside trigrams that have read two million words.""",
        model["low"] > best,
    )
