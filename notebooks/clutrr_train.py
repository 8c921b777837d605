# ---
# jupyter:
#   blmlib:
#     config: blmlib.clutrr.config.ClutrrConfig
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
# # Training a reasoner
#
# Can a model that has seen only chains of two and three facts answer chains of ten? This notebook trains one system and
# records the run. With its defaults it is a chapter, on generated puzzles. With other parameters it is your experiment:
#
# ```sh
# blmlib run clutrr_train -p train clutrr/k23/train -p test clutrr/k23/test -p system gat
# ```
#
# [The manual](../book/clutrr.md) explains each parameter.

# %% tags=["parameters", "hide-input"]
# Parameters
train = "kinship/train/1.2-3:1000"  # a path, a generated set or a download
test = "kinship/test/1.2-10:100"  # with commas; None holds out part of train
columns = None  # other column names than the usual ones
classes = None  # other names for the files' labels
encoding = None  # of the files, such as cp1251; None finds it
quoting = "auto"  # csv if quotation marks enclose cells, none if they are text
data_seed = 0  # decides generation and the split
limit = None  # at most this many puzzles from train
test_limit = None  # at most this many in each test set
entities = 20  # placeholders for people

system = "composer"  # see the table below
encoder = "google-bert/bert-base-uncased"  # for bert, bert-lstm and prompt
precision = "float32"  # for prompt; or bfloat16, and on a GPU float16
rounds = None  # None is 3 for gat, 6 for mac, and no limit for the composer
untyped = "unknown"  # an edge with no type: unknown, drop, or a word
rule_cost = None  # None is 0.001 for each entry of the composer's table

batch_size = None  # None is the paper's for the system
lr = None  # None is 0.001, or 0.1 for the composer
epochs = 15
patience = None  # stop after this many epochs without a gain
seed = 0  # decides the first weights, the batch order and the placeholders

prompt = None  # for the system prompt, your own prompt file
answer_by = "option"  # or letter
shots = 0  # solved examples before each question
chat = None  # None uses the model's chat template, if it has one
opening = "auto"  # the token before a prompt that is no chat

device = "auto"  # CUDA, else MPS, else the CPU
runs = "runs"  # the folder for the record

# %%
from blmlib.clutrr.config import ClutrrConfig
from blmlib.clutrr.experiment import ClutrrRun

config = ClutrrConfig.from_notebook(globals())
run = ClutrrRun(config)

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import pandas as pd

from blmlib.clutrr.kinship.relations import WORDS
from blmlib.clutrr.kinship.rules import RuleBase
from blmlib.clutrr.questions import question_of
from blmlib.clutrr.reasoners.graph_models import compose
from blmlib.clutrr.reasoners.inputs import numbered
from blmlib.clutrr.results import curves, plot_by_length
from blmlib.display import plots
from blmlib.display.pages import plain, say, show_source, show_table, show_text

plots.use_style()

# %% [markdown]
# ## The systems
#
# The first seven are the baselines of {cite:t}`sinha2019`. Six must find the facts in the text. The others are handed
# them as a graph, so for them only the reasoning is left.
#
# | `system` | reads | how it gets to an answer |
# |---|---|---|
# | `bilstm-mean` | words | averages a BiLSTM's states |
# | `bilstm-attention` | words | weights those states by the question |
# | `rn` | words | a Relation Network sums over all pairs of sentences |
# | `mac` | words | reads the states six times, and keeps a memory |
# | `bert` | a frozen encoder's tokens | averages them |
# | `bert-lstm` | a frozen encoder's tokens | passes them through an LSTM, and averages |
# | `gat` | the graph | passes messages along its edges, three rounds of two layers |
# | `composer` | the graph | learns what two relations make, and repeats that |
# | `rules` | the chain | is given the sixteen rules, and learns nothing |
# | `prompt` | the story, with its names | [a language model is asked](../book/prompting.md), and learns nothing |
#
# No trained system sees a name. *Ada* would give away a gender, and might be remembered from another story. Each story
# deals out random placeholders in their stead: untrained vectors, or numbers for the encoder.

# %% tags=["hide-input"]
example = run.data.train[0]
say(f"> {plain(example.story)}")
if config.is_prompted:
    show_text(config.prompter.shown(question_of(example)))
else:
    say(f"> {plain(numbered(example, config.entities)[0])}")

# %% [markdown]
# ## The composer
#
# The baselines squeeze a story into a few vectors, and then classify. The composer is built differently. For each
# *pair* of people it holds a belief $b_{xy}$ over the kinship words. Its only weights are one table $T$, of the chance
# that word $a$ and then word $b$ make word $c$. In each round, every pair asks every third person $z$:
#
# $$b_{xy}(c) \leftarrow \sum_{a,b} b_{xz}(a)\; b_{zy}(b)\; T(c \mid a, b),$$
#
# and keeps the surest reply, if that is surer than what it had. Rounds go on until nothing changes, so a long chain
# gets more of them. The table starts out almost empty, and is trained on final answers alone. No puzzle's answer
# is "no relation", so each entry also has a small cost, and stays only if it earns its keep.

# %% tags=["remove-input"]
show_source(compose)

# %% [markdown]
# ## Training
#
# A fifth of the training set is put aside to choose the best epoch. It has the same lengths as the rest.

# %%
fit = run.train()
history = pd.DataFrame(fit.history)

# %% tags=["hide-input"]
if len(history):
    colour = plots.colour_of(config.system)
    left, right = plots.panels(["loss", "development accuracy"], 2.5)
    left.plot(
        "epoch", "loss", ".-", data=history, color=plots.GREY, label="training"
    )
    left.plot(
        "epoch",
        "dev_loss",
        ".-",
        data=history,
        color=colour,
        label="development",
    )
    left.set(xlabel="epoch", ylabel="nats", ylim=0)
    left.legend()
    for axes in (left, right):
        axes.locator_params(axis="x", integer=True)
    right.plot("epoch", "dev_score", ".-", data=history, color=colour)
    right.set(xlabel="epoch", ylabel="share solved", ylim=(0, 1.05))
    plt.show()
    say(f"""`{config.system}` trained on {len(run.data.train):,} puzzles. Of {len(history)} epochs, number
    {fit.best_epoch} did best, and its weights are kept.""")

# %% [markdown]
# ## The test
#
# Two shortcuts stand beside the score. *Majority* always gives the test set's commonest answer. *Ends* looks only at
# the chain's first and last word, and gives training's commonest answer for those. Puzzles with the same chain tend to
# succeed or fail together, so the intervals count patterns, not puzzles.

# %%
metrics = pd.DataFrame(run.metrics).T

# %% tags=["hide-input"]
parts = curves(run.predictions, config.system)
panels = plots.panels(list(parts), 2.8)
for axes, rows in zip(panels, parts.values(), strict=True):
    plot_by_length(axes, rows)
    axes.set_ylabel("accuracy")
plt.figlegend(
    *panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3
)
plt.show()
shown = ["problems", "patterns", "accuracy", "majority", "ends"]
shown += list(metrics.filter(["no_context", "shuffled_rows", "rotated"]))
show_table(metrics[shown].astype({"problems": int, "patterns": int}))

# %% [markdown]
# ## What did it learn?
#
# The composer's table can be read. Rows are the first word and columns the second; a cell is dark if the composer is
# sure that the two make *something*. A dot marks the pairs for which the rule base has a rule.

# %% tags=["hide-input"]
if (learnt := run.learnt_rules) is None or learnt.empty:
    say("*This run has no such table.*")
else:
    rules = RuleBase.read()
    learnt = learnt.sort_values("chance").drop_duplicates(
        ["first", "second"], keep="last"
    )
    grid = learnt.pivot(
        index="first", columns="second", values="chance"
    ).reindex(index=WORDS[:12], columns=WORDS[:20])
    _, axes = plt.subplots(figsize=(7, 4))
    image = axes.imshow(grid.fillna(0), cmap="Blues", vmin=0, vmax=1)
    for row, first in enumerate(grid.index):
        known = [
            column
            for column, second in enumerate(grid)
            if rules.solve([first, second])
        ]
        axes.plot(known, [row] * len(known), ".", color=plots.ORANGE)
    axes.set_xticks(range(grid.shape[1]), grid.columns, rotation=90)
    axes.set_yticks(range(len(grid)), grid.index)
    axes.set(xlabel="second word", ylabel="first word")
    plt.colorbar(image, label="chance of the likeliest result", shrink=0.7)
    plt.show()
    sure = learnt[learnt["chance"] > 0.5]
    right = sum(
        rules.solve([each.first, each.second]) == {each.result}
        for each in sure.itertuples()
    )
    say(f"""{len(sure)} entries have a chance above a half. {right} of them are rules of the rule base, with the right
    result, and {len(sure) - right} are not. The cost prunes an entry that helps no training puzzle. It cannot
    prune one that helps, so the table may hold shortcuts that the rule base lacks.""")

# %% [markdown]
# ## The record
#
# The run is stored in one folder, named by a hash of all that decides its result.
# [The next chapter](clutrr_length.ipynb) compares such records.

# %%
is_new = run.record()

# %% tags=["remove-input"]
kept = (
    ""
    if is_new
    else "It had been recorded before. That record stays as it was, and this repeat is not stored."
)
say(f"This run's name is `{run.identity}`. {kept}")
