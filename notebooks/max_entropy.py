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
# # Teaching a model to doubt
#
# A model that [accepts shuffled pairs](nli_results.ipynb) was never told not to: its training held no nonsense.
# {cite:t}`sinha2021` propose to add some, with no label but a demand for uncertainty. For each natural pair $x$ with
# label $y$, draw a permutation $\hat{x}$, and minimise
#
# $$-\log p(y \mid x) \;-\; \lambda\, H\big(p(\cdot \mid \hat{x})\big),$$
#
# where $H$ is the entropy. The paper's formula and code *add* the second term, which would make the model surer. We
# subtract it. The parameter `entropy_weight` of [`nli`](nli.ipynb) is $\lambda$, and this report compares each such run
# with its twin at $\lambda = 0$:
#
# ```sh
# blmlib run max_entropy -p runs runs/my_sweep
# ```

# %% tags=["parameters", "hide-input"]
# Parameters
runs = None  # a folder of run records; None is the book's own

# %% tags=["hide-input"]
import math

import matplotlib.pyplot as plt
import pandas as pd

from blmlib.display import plots
from blmlib.display.pages import plain, say, show_table
from blmlib.experiments.parameters import require_known
from blmlib.experiments.scores import gain
from blmlib.nli.acceptance import NAMES
from blmlib.nli.results import (
    NliCell,
    measures_in_print,
    plot_omega,
    read_cells,
)
from blmlib.runner.notebooks import book_results

require_known(globals(), ["runs"])
plots.use_style()
cells = read_cells(runs or book_results())


def but_for_the_weight(cell: NliCell) -> tuple:
    aside = dict.fromkeys(
        ["entropy_weight", "choose_by_acceptance", "seed", "test", "device"]
    )
    data = cell.summary["data"]
    return (
        cell.config | aside,
        cell.data,
        data.get("train"),
        cell.summary["embedding"],
    )


twins = [
    (usual, doubting)
    for doubting in cells
    for usual in cells
    if doubting.config["entropy_weight"] > 0 == usual.config["entropy_weight"]
    and but_for_the_weight(usual) == but_for_the_weight(doubting)
]
if not twins:
    say(
        "**No run with an entropy weight is recorded here beside its twin, so this page has no results.**"
    )
paired = [doubting for _, doubting in twins]
for cell in cells:
    if cell.config["entropy_weight"] and cell not in paired:
        say(
            f"*Left out for want of a twin: {plain(cell.model)} on {plain(cell.test)}.*"
        )
if runs is None:
    say(
        "`blmlib sweep book/studies/nli_entropy.yml` makes the runs of this page."
    )

# %% [markdown]
# There is a cheap way to meet the demand. A permutation is respaced: *don't.* becomes *do n't .*, and a model could
# learn to doubt *that*. RoBERTa's tokenizer sees both spaces, and BERT's only the first. So half of the natural
# training pairs are respaced too, and the entropy on respaced test pairs shows whether the model took the cheap way.
#
# ## Does it work?
#
# It works if accuracy holds while acceptance falls to chance, and the curve takes the guesser's shape. Differences are
# on the same pairs, with 95% intervals over premises and seeds. With fewer than ten premises, counts stand in for an
# interval, and nothing is tested.

# %% tags=["hide-input"]
for usual, doubting in twins:
    q, classes = usual.counts
    panels = plots.panels([usual.model, doubting.model], 3.0)
    plot_omega(panels[0], usual.rows, q, classes, plots.SKY)
    plot_omega(panels[1], doubting.rows, q, classes, plots.RED)
    plt.figlegend(
        *panels[1].get_legend_handles_labels(),
        loc="outside lower center",
        ncols=5,
        fontsize="small",
    )
    plt.suptitle(plots.as_text(usual.test), fontsize="medium")
    plt.show()
    table = {
        f"λ = {cell.config['entropy_weight']:g}": {
            **measures_in_print(cell.rows, *cell.counts).rename(NAMES),
            "entropy as written (nats)": f"{cell.rows['entropy'].mean():.2f}",
            "entropy when respaced (nats)": f"{cell.rows['entropy_spaced'].mean():.2f}",
            "entropy when permuted (nats)": f"{cell.rows['entropy_permuted'].mean():.2f}",
        }
        for cell in (usual, doubting)
    }
    show_table(pd.DataFrame(table))
    both = doubting.rows.merge(
        usual.rows, on=["seed", "item", "premise"], suffixes=("", "_usual")
    )
    if both.empty:
        say("*The two share no seed, and are not compared.*")
        continue
    changes = {}
    for column in ("solved", "spaced_solved"):
        gains = both[column].astype(float) - both[f"{column}_usual"]
        change = gain(
            gains, both["seed"], both["premise"], both["item"].nunique()
        )
        value, low, high = (100 * each for each in change.values())
        bounds = (
            "not tested" if math.isnan(low) else f"{low:+.1f} to {high:+.1f}"
        )
        changes[column] = f"{value:+.1f} points ({bounds})"
    say(f"""{plain(doubting.model)} learnt from {doubting.summary["data"]["train"]["problems"]:,} pairs. The entropy
    term changes its accuracy by {changes["solved"]}, and by {changes["spaced_solved"]} on respaced pairs.
    The share of permutations accepted goes from {usual.rows["accepted"].mean() / q:.2f} to
    {doubting.rows["accepted"].mean() / q:.2f}, where chance is {1 / classes:.2f}.
    Entropy on permutations goes from {usual.rows["entropy_permuted"].mean():.2f} to
    {doubting.rows["entropy_permuted"].mean():.2f} nats, of at most {math.log(classes):.2f}.""")
    if doubting.measures().loc["acceptance", "low"] > 1 / classes:
        say("**So acceptance stays clearly above chance.**")

# %% [markdown]
# ## Unsure, and still right
#
# Entropy and acceptance can part ways. A model that says 0.34, 0.33 and 0.33 is as unsure as can be, and yet its answer
# is the first class. If those last hundredths still lean towards the gold label, it goes on accepting permutations. The
# loss hardly objects, since the entropy is flat at its maximum. Acceptance falls to chance only when something else
# decides the answer, such as a slight liking for one class. So look at which classes the permutations get, and at how
# acceptance moves during training, on development pairs and their permutations.

# %% tags=["hide-input"]
answers = {
    (cell.test, cell.model): cell.rows.filter(regex="^as_").mean()
    / cell.counts[0]
    for twin in twins
    for cell in twin
}
if answers:
    table = pd.DataFrame(answers).rename(lambda name: name.removeprefix("as_"))
    show_table(table.T.rename_axis(columns="share of permutations"))
for _, doubting in twins:
    record = doubting.records[0]
    if "dev_acceptance" in record.history:
        history = record.history.set_index("epoch")
        [axes] = plots.panels([f"{doubting.model}, first seed"], 2.8)
        axes.plot(history["dev_accuracy"], "o-", label="pairs solved")
        axes.plot(
            history["dev_acceptance"], "s-", label="permutations accepted"
        )
        chance, chosen = 1 / doubting.counts[1], record.summary["best_epoch"]
        axes.axhline(chance, color=plots.GREY, linestyle="--", label="chance")
        axes.axvline(chosen, color=plots.DARK, linestyle=":", label="chosen")
        axes.set(xlabel="check during training", ylabel="share")
        plt.figlegend(loc="outside lower center", ncols=4)
        plt.show()

# %% [markdown]
# `choose_by_acceptance` prefers a check at which acceptance is low. The book's run with that option and $\lambda = 8$
# was planned after we had seen the test scores at $\lambda = 1$, so it is a second try on the same pairs.
#
# Do not judge the method by Ω max either. A model that answers nonsense at random keeps an Ω max near 1, and one that
# gives all nonsense the same label has an Ω max of about a third. Both have learnt the lesson.
#
# And the lesson is a narrow one. To tell a shuffle from a sentence, a few impossible bigrams are enough. It does not
# follow that the model uses word order to find out who did what to whom.
