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
# # What do sentence encoders know about grammar?
#
# They know enough to pass many tests of it, and often less than the scores suggest. A test can usually be passed in
# more than one way. So this book takes tests that language models pass, changes one thing at a time, and sets every
# score beside a *control*, a rival that cannot know the rule.
#
# An *encoder* is a language model that turns a sentence into a list of numbers. We ask whether grammar is in those
# numbers as a rule, which holds for any words and any length, or only as a memory of familiar cases.
#
# ## Try a puzzle first
#
# These seven sentences follow a pattern. Which sentence comes next?
#
# 1. The cat under the cart is hungry.
# 2. The cats under the cart are hungry.
# 3. The cat under the carts is hungry.
# 4. The cats under the carts are hungry.
# 5. The cat under the cart of the farmer is hungry.
# 6. The cats under the cart of the farmer are hungry.
# 7. The cat under the carts of the farmer is hungry.
#
# Click on your answer.
#
# <div class="blm-try">
# <details><summary>The cats under the cart of the farmer are hungry.</summary>
# <b>No.</b> The carts change their number after every second sentence, so they are still plural here.</details>
# <details><summary>The cats under the carts are hungry.</summary>
# <b>No.</b> The farmer came in with the fifth sentence, and stays for four.</details>
# <details><summary>The cats under the carts of the farmer is hungry.</summary>
# <b>No.</b> The nouns are right, but the verb must agree with the cats.</details>
# <details><summary>The cats under the carts of the farmer are hungry.</summary>
# <b>Yes.</b> The cats change in every sentence, the carts in every second one, and the farmer stays.</details>
# <details><summary>The cats under the carts of the farmers are hungry.</summary>
# <b>No.</b> Nothing in the pattern makes the farmer plural.</details>
# </div>
#
# Such a puzzle is called a *Blackbird Language Matrix*, or a *matrix* for short. To solve it, you had to read the
# number of each noun, and find how it changes. If a small network can do that from an encoder's numbers alone, then
# those numbers at least tell singular from plural. Whether that is grammar, or only the look of the words, takes a
# control. Most of [the book's matrices](matrices.ipynb) are like this one, but in French.
#
# ## Where do the questions come from?
#
# **Part one** rebuilds and tests the solver of {cite:t}`nastase2023`. It squeezes a matrix into a summary of a few
# numbers, called a *latent*, and predicts the answer from that. The paper's main claim is that it does better if the
# latent is *joint*: part of it a choice between categories, and part of it ordinary continuous numbers. Its rival is a
# latent that is all continuous.
#
# ![The solver's parts, from the context to the chosen candidate.](../book/figures/system.svg)
#
# **Part two** follows the work of Koustuv Sinha and his colleagues on whether models are *systematic*. Does a rule
# still hold for a longer chain of reasoning {cite:p}`sinha2019`? Does a model notice when the words are shuffled
# {cite:p}`sinha2021`, or when a sentence is moved {cite:p}`sinha2022`? And did it need word order to learn at all
# {cite:p}`sinha2021b`?
#
# ## What did we find?
#
# A score is a share from 0 to 1. The brackets after it hold a 95% interval, the range that we cannot rule out. Our
# encoder works in twelve steps, called *layers*, and after each it has a list of numbers for every word. The paper's
# solver reads just one list for a whole sentence, from the last layer.

# %% tags=["remove-input"]
import pandas as pd

from blmlib.acceptability.results import read_shifts
from blmlib.acceptability.shift_experiment import by_shift
from blmlib.blm.analysis import trial
from blmlib.blm.analysis.controls import LAYER_0, UNTRAINED, controls_of
from blmlib.blm.analysis.study import BEST_SHORTCUT, Study, score_table
from blmlib.blm.analysis.variable_tables import variables_of
from blmlib.blm.analysis.verdicts import NOT_REPRODUCED
from blmlib.clutrr.results import Results, shares
from blmlib.display import figures, plots
from blmlib.display.pages import conclude
from blmlib.display.plots import with_interval
from blmlib.experiments.runs import find_records
from blmlib.experiments.scores import score
from blmlib.nli import results as nli
from blmlib.pretraining import results as pretraining
from blmlib.runner.notebooks import book_results
from blmlib.runner.sweep import book_runs

plots.use_style()
records = find_records(book_results())

study = Study(book_runs(but=trial.STUDIES), variants=False)
[familiar] = study.find("agrf/I", "1x2+5")
hardest = "agreement/context-proof/III, lexical split"
[joint], [matcher] = (
    study.find(hardest, each) for each in ("1x2+5", "matcher")
)
papers_input = {"layer": 12, "pooling": "cls", "epochs": 120, "patience": 15}
matrices = pd.DataFrame(
    {
        "1x2+5": joint.share(),
        "matcher, one vector": study.twin(matcher, **papers_input).share(),
        "matcher, layer 0": study.twin(matcher, layer=0).share(),
        "matcher": matcher.share(),
        BEST_SHORTCUT: score_table([joint, matcher]).loc[BEST_SHORTCUT],
    }
).T
main = trial.deciding(trial.leads(Study(book_runs("trial_*"))), "agreement/III")
harder = Study(book_runs("hard_*"))
[on_harder] = harder.find("agreement-hard/III, lexical split", "matcher")
controls = controls_of(on_harder, harder.cells)
f1 = matrices["score"]
conclude(
    f"""**We did not reproduce the paper's main claim.** We trained its solver on as many French matrices as the paper
    did, and it solves {with_interval(main.joint.share())} of them. A joint latent did no better than a continuous one
    of the same size: the difference is {main.value:z.3f} ({main.low:+.3f} to {main.high:+.3f}). It is ahead only under
    the recipe of the authors' code, which adds noise to its rival's test. Our matrices are
    generated and not the authors' own, so [this trial](performance.ipynb) does not refute them.""",
    main.verdict == NOT_REPRODUCED,
)
conclude(
    f"""**A high score on matrices need not mean that a rule was learnt.** The paper's solver scores
    {with_interval(familiar.share())} on the authors' matrices, but it has met almost all their sentences in training.
    Those matrices also [fall to a trick](auditing.ipynb) that never reads the seven sentences, though this solver
    cannot use it. So we made matrices with new words in the test, and
    {round(1 / joint.predictions["chance"].mean())} choices that give nothing away. Trained on about two thousand of
    those, the solver scores {with_interval(matrices.loc["1x2+5"])}, and a control that sees no sequence scores
    {joint.predictions["no_context"].mean():.2f}.""",
    familiar.summary["metrics"][familiar.test]["sentences_seen"] > 0.9,
    familiar.shortcuts.mean().max() == 1,
)
conclude(
    f"""**Hard matrices can be solved from the same encoder, and thanks to its training.** Our own solver,
    [the matcher](matcher.ipynb), scores {with_interval(matrices.loc["matcher"])} on those matrices. It owes most of its
    lead to reading the list of every word, from a middle layer. With the paper's one list, it scores
    {with_interval(matrices.loc["matcher, one vector"])}. But from the *bare words*, the lists that go into the first
    layer and know nothing of each other, it already gets {with_interval(matrices.loc["matcher, layer 0"])}. On [still
    harder French ones](encoder_controls.ipynb), the bare words give {with_interval(controls[LAYER_0].share())} and an
    untrained encoder {with_interval(controls[UNTRAINED].share())}, while the trained one gives
    {with_interval(on_harder.share())}.""",
    f1["matcher"] - f1["matcher, one vector"]
    > 0.8 * (f1["matcher"] - f1["1x2+5"]),
    0.4 < f1["matcher, layer 0"] < f1["matcher"] - 0.3,
    all(each.gain_of(on_harder).value > 0.5 for each in controls.values()),
)

[reader] = [
    cell
    for cell in Study(book_runs("rules_agreement")).cells
    if cell.config["test"] and cell.test == cell.config["train"]
]
conclude(
    f"""**A solver can find the grammar for itself.** [Our rule reader](rule_reader.ipynb) is told only which answers
    are right. It comes to describe each sentence by four symbols, which turn out to be the numbers of its nouns and its
    verb. It scores {with_interval(reader.share())}, or {with_interval(reader.share("hard"))} if ties between those
    symbols count as misses, and can say why it chose each answer.""",
    variables_of(reader).groupby("seed")["factor"].nunique().eq(4).all(),
    reader.share()["score"] > 0.9,
)

puzzles = Results(book_runs("clutrr_length", "clutrr_reader")).rows
puzzles = puzzles.query("source == 'clutrr/k23'")
longer, short = (
    puzzles.query("beyond"),
    puzzles.query("not beyond and system == 'gat'"),
)
chains = shares(longer, "system").loc[
    ["bilstm-attention", "reader-composer", "gat", "composer"]
]
shortcut = longer.drop_duplicates(["content", "item"])["ends"].mean()
chains.loc["first and last word", "score"] = shortcut
conclude(
    f"""**Longer chains defeat most reasoners.** A father's sister is an aunt, and such steps can be chained. We trained
    networks on chains of two and three family facts. A graph network solves {short["solved"].mean():.0%} of the test
    puzzles that are as short, but only {with_interval(chains.loc["gat"])} of [the longer ones](clutrr_length.ipynb). A
    shortcut that ignores the middle of the chain gets {shortcut:.2f}. A network that we built to combine rules gets
    {with_interval(chains.loc["composer"])}. Both networks are handed the facts. A published one that must read them
    from a story gets {with_interval(chains.loc["bilstm-attention"])}, and [ours with a reader in
    front](clutrr_reader.ipynb) gets {with_interval(chains.loc["reader-composer"])}.""",
    chains["high"]["gat"] < 0.6 < 0.95 < chains["low"]["composer"],
)

[roberta] = [
    cell
    for cell in nli.read_cells(records)
    if (cell.model, cell.test)
    == ("roberta-large-mnli", "mnli/dev_matched.jsonl")
]
shuffles = pd.DataFrame(
    {
        "as written": roberta.measures().loc["accuracy"],
        "shuffled": roberta.measures().loc["acceptance"],
        "bag of words": roberta.measures("bag").loc["acceptance"],
        "guessing": roberta.measures("random").loc["acceptance"],
    }
).T
shifted = by_shift(read_shifts(records)["gpt2"])["accuracy"]
conclude(
    f"""**Models overlook what matters, and mind what does not.** Asked whether one sentence follows from another, the
    model RoBERTa [still gives the intact pair's right answer](nli_results.ipynb) for
    {with_interval(shuffles.loc["shuffled"])} of our shuffles, in which every word is out of place. A *bag of words*,
    which knows only which words occur, gets {shuffles["score"]["bag of words"]:.2f}.
    Yet if we only [tell GPT-2 that an intact sentence starts
    {shifted.index[-1]} places later](phase_results.ipynb) in its text, its share of right judgements of grammar falls
    from {shifted.iloc[0]:.2f} to {shifted.iloc[-1]:.2f}.""",
    shuffles["low"]["shuffled"] > 0.6,
    shifted.iloc[-1] < shifted.iloc[0] - 0.2,
)

trees = {
    cell.model: cell
    for cell in pretraining.read_cells(book_runs("order_probes"), "word_probe")
}
parses = {model: score(cell.rows) for model, cell in trees.items()}
parses["list of words"] = score(trees["natural"].rows, "control")
parses = pd.DataFrame(parses).T
conclude(
    f"""**A test can supply the syntax that it finds.** A *probe* is a small network that is trained to read something,
    here a parse tree, from an encoder's numbers. [Our probe](probe_results.ipynb) attaches
    {with_interval(parses.loc["natural"])} of the words rightly from a model of natural text, and
    {with_interval(parses.loc["shuffle-1"])} from a model of shuffled text. But it already gets
    {with_interval(parses.loc["untrained"])} from a model that was never trained, and
    {parses["score"]["list of words"]:.2f} from the words alone. These models are tiny, and settle nothing about large
    ones.""",
    parses["low"]["untrained"] > parses["high"]["list of words"],
)

questions = {
    "What solves a hard matrix?": (matrices, "share solved"),
    "What follows a longer chain?": (chains, "share solved, 4 to 10 facts"),
    "Does RoBERTa notice a shuffle?": (shuffles, "share with the right label"),
    "What does a probe parse from?": (parses, "share of words attached"),
}
in_words = {
    "1x2+5": "the paper's solver",
    "matcher": "matcher, every word",
    "matcher, layer 0": "matcher, bare words",
    "matcher, one vector": "matcher, one list",
    "composer": "rules, given facts",
    "reader-composer": "reader and rules",
    "gat": "graph network",
    "bilstm-attention": "story reader",
    "first and last word": "shortcut",
    "natural": "natural text",
    "shuffle-1": "shuffled text",
    "untrained": "no training",
    "list of words": "words alone",
}
for axes, (table, label) in zip(
    figures.panels(questions, 2.2), questions.values(), strict=True
):
    figures.bars(axes, table, label)
    axes.set_yticklabels(table.rename(in_words).index)
    axes.set_xlim(0, 1.4)
figures.show(
    "Four of the findings. Grey bars are controls, and black lines are 95% intervals.",
    "The share of hard matrices solved by the paper's solver, three forms of the matcher, and the best shortcut.",
)

# %% [markdown]
# ## How should I read the book?
#
# Each chapter takes up one question, and shows the work behind its answer. You can skip the code, or open any
# chapter as a notebook and change it. The [glossary](../book/glossary.md) explains the terms, and a click enlarges a
# figure.
#
# - **Part one** [builds the solver](../book/solving.md), [builds data](../book/building.md) that it cannot cheat on,
#   [tests the paper's claims](../book/testing.md), and builds [a solver that explains itself](../book/rules.md).
#   [Its summary](../book/part_one.md) has the main table.
# - **Part two** tests models [on longer chains](../book/reasoning.md), [under shuffles and
#   shifts](../book/disturbing.md), and [after training without word order](../book/learning.md). It has [a
#   summary](../book/part_two.md) too.
# - **The manual** takes you from [installing](../book/install.md) to [a report on your own
#   spreadsheet](../book/own_data.md).
#
# Every result here is computed, either when the book is built or from a recorded run that a sweep file redoes from
# public data. The runs were made on two processor cores, so most are smaller than the papers', and each page says how.
# Published figures are marked as published. The example sentences are our own, and model-written.
