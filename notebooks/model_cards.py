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
# # What do six small models know?

# %% [markdown] tags=["conclusion"]
# They know much grammar when we only compare the probabilities of sentences. When we ask them questions, they show
# little. Three of four can repeat a fact from a story, but no model clearly combines two facts, and none continues a
# matrix.

# %% [markdown]
# A *report card* holds a model's scores on a fixed set of the book's tests, each beside a control. We made one for six
# models of 120 to 250 million weights. Yours [is set beside them](../book/card.md), on the same items.
#
# | model | kind | how it is tested |
# |---|---|---|
# | RoBERTa-base, ModernBERT-base | masked | it scores sentences |
# | GPT-2, Pythia-160M | causal | it scores sentences, and is prompted |
# | SmolLM2-135M-Instruct | causal, and trained to follow instructions | the same, with prompts in its chat template |
# | Flan-T5-base | sequence-to-sequence, and trained to follow instructions | it is prompted |

# %% tags=["hide-input"]
import pandas as pd

import blmlib
from blmlib.cards.card import DONE, Card
from blmlib.cards.pages import plot_card, verdicts
from blmlib.clutrr.questions import question_of
from blmlib.display import figures, plots
from blmlib.display.pages import conclude, show_table, show_text
from blmlib.experiments.prompt_files import read_wording
from blmlib.runner.notebooks import book_results

plots.use_style()
NAMES = {
    "FacebookAI/roberta-base": "RoBERTa",
    "answerdotai/ModernBERT-base": "ModernBERT",
    "openai-community/gpt2": "GPT-2",
    "EleutherAI/pythia-160m": "Pythia",
    "HuggingFaceTB/SmolLM2-135M-Instruct": "SmolLM2",
    "google/flan-t5-base": "Flan-T5",
}


def draw(*tests: str) -> None:
    """A panel for each test, with a line for each model."""
    height = 1.5 + 0.22 * len(scores.loc[tests[0]])
    sizes = [
        f"{each} ({scores.loc[each, 'items'].max()} items)" for each in tests
    ]
    for axes, test in zip(figures.panels(sizes, height), tests, strict=True):
        rows = scores.loc[test]
        plot_card(axes, rows, rows.index)
        figures.legend_below(axes)


def span(values: pd.Series) -> str:
    return f"{values.min():.2f} to {values.max():.2f}"


# %% [markdown]
# ## Do they prefer grammatical sentences?
#
# Three tests are sets of [minimal pairs](minimal_pairs.ipynb). BLiMP has 67 kinds of contrast {cite:p}`warstadt2020`,
# Zorro has simple words {cite:p}`huebner2021`, and the third has only agreement {cite:p}`marvin2018`. SyntaxGym is
# harder {cite:p}`hu2020`. It predicts where a reader is surprised, as at *fell* in *The horse raced past the barn
# fell*, and often asks that several such predictions hold at once. Our trigrams have read only two million words.
# The far larger n-gram model that was published with BLiMP scores about 0.6 there.

# %%
card = Card()  # the book's own; Card("report") would be yours
summary = card.summary()
summary["verdict"] = verdicts(summary)  # against the best control
scores = summary[summary["status"] == DONE].replace({"model": NAMES})
scores = scores.set_index(["test", "model"]).sort_index()
grammar = scores.loc[["BLiMP", "Zorro", "agreement", "SyntaxGym"]]

# %% tags=["hide-input"]
draw("BLiMP", "Zorro", "agreement", "SyntaxGym")
figures.show(
    """Each model's share of items solved, with a 95% interval. The control is the better of two baselines: the shorter
    sentence, or trigrams that learnt from WikiText-2.""",
    "For each of four tests, five models' scores lie to the right of their controls.",
)
blimp = scores.loc["BLiMP", "score"]
conclude(
    f"""All five models that score sentences beat the better baseline on every test. On BLiMP they score from
    {span(blimp)}, and the baselines about {scores.loc["BLiMP", "control"].max():.2f}. A masked model sees the end of
    the sentence too, so on SyntaxGym it has another task than a causal one. SmolLM2 is last on all four, and the next
    section shows that this is partly our doing.""",
    (grammar["verdict"] == "above").all(),
    all(
        rows["score"].idxmin()[1] == "SmolLM2"
        for _, rows in grammar.groupby("test")
    ),
)

# %% [markdown]
# ## Does the first token matter?
#
# A causal model needs some token before a sentence, or it could not score the first word. We give each model its own
# beginning-of-text token. But SmolLM2's is the one that opens a turn in a chat, after which it expects the name of a
# speaker. So we also try the token of the model that it was made from, and no token at all.

# %%
cells = blmlib.load_results(book_results() / "openings")
openings = {cell.summary["scoring"]["opening"]: cell for cell in cells}
own, base = openings["<|im_start|>"], openings["<|endoftext|>"]
gain = base.minus(own)
flipped = (base.predictions["solved"] != own.predictions["solved"]).mean()
moved = scores.loc["BLiMP, moved"]

# %% tags=["hide-input"]
labels = {
    "<|im_start|>": "its own token",
    "<|endoftext|>": "its base model's token",
    "none": "no token",
}
found = {labels[token]: cell.score() for token, cell in openings.items()}
left, right = figures.panels(
    ["SmolLM2 on BLiMP, by the opening token", "BLiMP, moved 100 positions"],
    2.6,
)
figures.bars(left, pd.DataFrame(found).T, "share of pairs solved", plots.BLUE)
plot_card(right, moved, moved.index)
figures.legend_below(right)
figures.show(
    """Two changes that leave every word as it was. In the second panel, each sentence is moved away from the first
    token, and the control is the same model on the same pairs, not moved.""",
    "Three bars for SmolLM2's opening tokens, and five models' scores on moved sentences.",
)
low, high = gain.interval()
conclude(
    f"""The choice of token changes the outcome of {flipped:.0%} of the pairs. With its base model's token, SmolLM2
    gains {gain.value:.2f} ({low:.2f} to {high:.2f}) and reaches {base.score()["score"]:.2f}, so a ranking of models can
    rest on this one choice. Position matters too. [As we saw](phase_results.ipynb), GPT-2 falls far when its sentence
    is moved. Pythia has *rotary* positions, which tell it only how far apart tokens are. Yet it loses
    {-moved["lead"]["Pythia"]:.2f} when the first token is merely further away. The other three show no clear
    change.""",
    low > 0,
    set(moved.index[moved["verdict"] != "no clear difference"])
    == {"GPT-2", "Pythia"},
    moved["lead"]["GPT-2"] < -0.15 < moved["lead"]["Pythia"] < 0,
)

# %% [markdown]
# ## Can they answer a question?
#
# Now we [prompt](../book/prompting.md) the four generative models. Before we call a failure a lack of knowledge, we
# must show that the prompt reaches the model at all. So we start with an easy [kinship puzzle](kinship.ipynb), whose
# story states the answer outright. The model's answer is the likeliest of 22 words for a relative, after this text:

# %%
[puzzle] = blmlib.read_puzzles("kinship/test/6.2:1")
show_text(read_wording("kinship", "option").as_one_text(question_of(puzzle)))
stated = scores.loc["kinship, stated"]
two_steps = scores.loc["kinship, two steps"]  # the answer must be inferred

# %% tags=["hide-input"]
draw("kinship, stated", "kinship, two steps")
figures.show(
    """Prompted kinship puzzles, with 95% intervals over patterns of relations. The control is the better of two: the
    same question with no story, and the commonest answer.""",
    "For stated facts, three of four models lie to the right of their controls. For two steps, all are near them.",
)
taught = ["SmolLM2", "Flan-T5"]
conclude(
    f"""Prompting works. The two models that were trained on instructions find the stated fact in
    {span(stated["score"][taught])} of the stories, and with no story in {span(stated["control"][taught])}. Pythia is
    clearly above its control too, and GPT-2 is not. When the answer takes two steps, the scores fall to between
    {two_steps["score"].min():.2f} and {two_steps["score"].max():.2f}, and none is clearly above its control. The
    intervals are wide enough to hide a small ability.""",
    list(stated.index[stated["verdict"] != "above"]) == ["GPT-2"],
    (two_steps["verdict"] == "no clear difference").all(),
)

# %% [markdown]
# ## Can they continue a matrix?
#
# We use the English [spray/load matrices](alternation_data.ipynb) with 16 candidates, and ask in two ways. *By
# sentence*, we take the candidate that is likeliest as the eighth line of the list. *By letter*, the model sees all the
# candidates and must name one.

# %%
chosen, kept = {}, {}
for model, name in NAMES.items():
    if result := card.results.get((model, "matrices, by sentence")):
        chosen[name] = result.cell.predictions["label"].value_counts(
            normalize=True
        )
        rotated = card.results[model, "matrices, by letter"]
        kept[name] = rotated.share("same choice when rotated")["score"]
controls = card.controls().groupby(["test", "control"])["score"]

# %% tags=["hide-input"]
draw("matrices, by sentence", "matrices, by letter")
figures.show(
    """Prompted matrices, with 95% intervals over verbs. The control guesses between the two candidates whose form is
    right in some problem. A guess among all 16 would score 0.06.""",
    "In both ways of asking, all four models lie far to the left of the control.",
)
repeats = pd.DataFrame(chosen).loc["Repeat"]
matrices = scores.loc[["matrices, by sentence", "matrices, by letter"]]
conclude(
    f"""No model can. By sentence, they do even worse than a guess: at least {repeats.min():.0%} of the time, each picks
    the candidate that repeats the context's first sentence. With the list left empty, they score from
    {span(controls.get_group(("matrices, by sentence", "no context")))}, so they do tend to pick a grammatical
    candidate. By letter, they score from {span(matrices.loc["matrices, by letter", "score"])}. When we rotate the
    options, each keeps its choice in at most {max(kept.values()):.0%} of the problems, so they mostly go by the
    letter.""",
    (matrices["verdict"] == "below").all(),
    repeats.min() > 0.9,
    max(kept.values()) < 0.5,
)

# %% [markdown]
# Far larger models find such questions hard too. The benchmark CALAMITA asks Italian agreement matrices by letter, with
# eight candidates. Its published F1 over the letters, with no example in the prompt, is 0.34 for Llama-3.1-70B-Instruct
# and 0.10 for Llama-3.1-8B-Instruct, where a guess gets 0.125 (from the leaderboard of `calamita-eval`).
#
# ## Can they draw an inference?
#
# Last, we ask whether a premise of MNLI {cite:p}`williams2018` makes a hypothesis true: yes, no or maybe. Then we ask
# again with [the words shuffled](permutation.ipynb).

# %%
intact = scores.loc["inference"]
shuffled = scores.loc["inference, words shuffled"]

# %% tags=["hide-input"]
draw("inference", "inference, words shuffled")
figures.show(
    """Prompted inference, with 95% intervals over premises. On the intact pairs, the best control is a bag of words
    that learnt from the test file's other pairs. On the shuffled ones the control is a guess, and a high score is a
    fault.""",
    "Only Flan-T5 lies to the right of its control, in both panels.",
)
conclude(
    f"""Flan-T5 scores {plots.with_interval(intact.loc["Flan-T5"])}, which is not clearly above the bag of words, and
    the others stay near a guess's third. Flan-T5's training included MNLI's training pairs, so this task is not new to
    it. With every word out of place, it still gives the original label {shuffled["score"]["Flan-T5"]:.0%} of the time,
    [as the classifiers did](nli_results.ipynb).""",
    not (intact["verdict"] == "above").any(),
    intact["score"].drop("Flan-T5").between(0.3, 0.45).all(),
    shuffled["verdict"]["Flan-T5"] == "above",
)

# %% [markdown]
# ## What was run
#
# This study is scaled down to small models, to the samples that the figures name, to one wording of each prompt with no
# examples, and to three shuffles of each pair. A difference counts as clear if it holds item by item, at p < 0.05 after
# Holm's correction over a model's tests. The two masked models also filled a gap with a verb, and the table below has
# those scores. The card's trained matcher and probes were not run. These commands make the records again, in under an
# hour on two cores:
#
# ```sh
# blmlib report model answerdotai/ModernBERT-base FacebookAI/roberta-base \
#   google/flan-t5-base HuggingFaceTB/SmolLM2-135M-Instruct \
#   EleutherAI/pythia-160m openai-community/gpt2 --book-sizes --workers 2
# blmlib sweep book/studies/openings.yml
# ```

# %% tags=["hide-input"]
texts = scores.apply(plots.with_interval, axis=1).unstack("model")
tests = summary.loc[summary["status"] == DONE, "test"].unique()
show_table(texts.loc[tests, list(NAMES.values())], folded="The six cards")

# %% [markdown] tags=["conclusion"]
# ## What we learnt
#
# The same model can look able or helpless, depending on how we ask. These models judge sentences well and answer
# questions badly. And choices that seem harmless, such as the token before a sentence, can move a score as far as a
# change of model does. So record those choices, check on an easy task that the prompt works, and read every score
# against its control. None of this says what a large model would do.
