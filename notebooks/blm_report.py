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

# %% [markdown] tags=["book-only"]
# # A sample report: matrices
#
# This is the page that one command makes [for your own file and encoders](../book/own_data.md):
#
# ```sh
# blmlib report blm problems.xlsx --quick
# ```
#
# Here it reads the book's runs on the generated spray/load problems, with words that training never saw.

# %% tags=["parameters", "hide-input"]
# Parameters
runs = None  # a folder of run records; None is the book's own
only = None  # the names of the runs to read, with commas; None is all
data = None  # the data set to audit; None is no audit
export = None  # a folder for the figures, the tables and the methods

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import pandas as pd

from blmlib.blm.analysis import masking
from blmlib.blm.analysis.conditions import AT_PRIOR, STUCK, collapse_table
from blmlib.blm.analysis.coverage import say_limits, units_of
from blmlib.blm.analysis.mistakes import error_shares, plot_errors
from blmlib.blm.analysis.study import (
    BlmCell,
    Study,
    score_table,
    with_best_shortcut,
)
from blmlib.blm.problems import CORRECT
from blmlib.blm.sets.audit import audit
from blmlib.blm.sets.datasets import Stored, find_data_set
from blmlib.data.reading import Reading
from blmlib.data.storage import file_checksum, find_data
from blmlib.display import plots
from blmlib.display.exports import Exhibits, scored
from blmlib.display.pages import plain, say
from blmlib.experiments import stats
from blmlib.experiments.cells import config_of, defaults_of
from blmlib.experiments.file_options import READING_FIELDS
from blmlib.experiments.grouping import add_details
from blmlib.experiments.parameters import require_known
from blmlib.experiments.runs import Record, records_of
from blmlib.models.encoders import without_owner
from blmlib.models.token_check import warnings_of
from blmlib.runner.notebooks import book_results

require_known(globals(), ["runs", "only", "data", "export"])
plots.use_style()
exhibits = Exhibits(export)
if runs:
    records = records_of(runs, "train", only)
else:
    data = "spray-load/context-proof/III:500"
    records = [
        record
        for study in ("context_proof", "matcher")
        for record in records_of(book_results() / study, "train")
        if data.startswith(record.summary["config"]["train"])
    ]

# Each encoder is a study of its own, since its usual layer is its own.
by_revision = {}
for record in records:
    revision = record.summary["embedding"]["revision"]
    by_revision.setdefault(revision, []).append(record)
studies = [Study(own) for own in by_revision.values()]
encoders = [without_owner(study.encoder) for study in studies]
encoders = add_details(encoders, encoders, [each[-6:] for each in by_revision])
tasks = {
    encoder + f", {task}" * (len(study.tasks) > 1): [
        cell for cell in study.cells if cell.task == task
    ]
    for encoder, study in zip(encoders, studies, strict=True)
    for task in study.tasks
}
solvers = {
    task: [cell for cell in cells if cell.declared["control"]]
    for task, cells in tasks.items()
}
if any(len(cell.records) < 2 for cells in tasks.values() for cell in cells):
    say("""**This is a first look.** A system with one run has an interval over the test problems alone, and another
    seed may score very differently. Use several seeds before you publish a figure.""")
for warning in dict.fromkeys(
    each for record in records for each in warnings_of(record.summary)
):
    say(f"**Warning.** {plain(warning)}")

# %% [markdown]
# ## Can the data be trusted?
#
# A score means little if the problems repeat, or if the candidates give the answer away. The audit tries to solve them
# without the context and without an encoder.

# %% tags=["hide-input"]
if data:
    config = config_of(records[0])
    reading = Reading(**{name: config[name] for name in READING_FIELDS})
    data_set = find_data_set(data, config["data_seed"], reading=reading)
    found = audit(data_set.problems)
    flagged = ", ".join(found.flagged)
    say(f"""The data has {found.summary}
    {f"**Flagged: {flagged}.**" if flagged else "Nothing is flagged."}""")
    # The reader of matrices refuses a faulty row, and never skips it.
    if isinstance(data_set, Stored):
        say(f"Problems read: {len(data_set.problems):,}. Rows left out: none.")
    elif config["lexicon"]:
        say(f"""**This audit has the template's own words, and the runs had {plain(config["lexicon"])}.** To audit
        those, write the set to a file with `blmlib generate`, and give that to `blmlib check`.""")
    checks = [
        {
            "check": each.check,
            "flag": "FLAG" * each.flagged,
            "value": each.value,
            "guessing": each.baseline,
            "what is counted": each.detail.partition("; first")[0],
        }
        for each in found.findings.values()
    ]
    table = pd.DataFrame(checks, dtype=object)
    exhibits.table("audit", table, "The audit of the data.")

overlaps = {
    cell.test: cell.records[0].summary["metrics"][cell.test]
    for cells in tasks.values()
    for cell in cells
}
for test, seen in overlaps.items():
    say(f"""Of the {seen["problems"]:,} test problems of {plain(test)}, training has {seen["problems_seen"]:.0%}. It has
    {seen["answers_seen"]:.0%} of their right answers, and {seen["words_seen"]:.0%} of their words.""")

# %% [markdown]
# ## The scores
#
# F1 is the share of test problems solved. `ffnn` is a plain network, `7` an encoder-decoder with a continuous latent,
# and `1x2+5` one with a joint latent. All three read one vector a sentence, and the `matcher` reads every token's.
# A name with a colon in it is a system of your own.
#
# The grey bars are controls. Those named *no-context* never see the context, and *chance* guesses. A *shortcut* uses
# neither the context nor an encoder: *lookup* picks a candidate that was right in training, and *central* the one most
# like the others. *Best shortcut* is the highest test score of all the shortcuts in the audit, which here learn from
# the runs' own training problems.
#
# **No control here shows what the encoder adds.** A solver may score far above all of these from the words alone.
# Before you credit the encoder with grammar, make a second report with `--system matcher -p layer 0`, and compare. At
# that layer, a token's vector knows nothing of the other words.

# %% tags=["hide-input"]
scores = {task: score_table(cells) for task, cells in tasks.items()}
panels = plots.panels(list(tasks), 1 + 0.22 * max(map(len, scores.values())))
for axes, table in zip(panels, scores.values(), strict=True):
    plots.score_bars(axes, table, "F1")
    axes.set_xlim(0, 1.2)
exhibits.figure("scores")
rows = [
    {"encoder": task, "system": system, **scored("F1", row)}
    for task, table in scores.items()
    for system, row in table.iterrows()
]
exhibits.table("scores", pd.DataFrame(rows), "F1, with 95% intervals.")
notes = [
    f"""On {plain(cell.test)}, the best shortcut is *{cell.best_shortcut}*, and the intervals resample
    {units_of(cell)}."""
    for cell in map(with_best_shortcut, tasks.values())
    if cell
]
for note in dict.fromkeys(notes):
    say(note)
say_limits(cell for cells in tasks.values() for cell in cells)

# %% [markdown]
# ## Which differences are real?
#
# A system has used the context only as far as it beats its twin that sees none. Each system is also compared with
# itself on the first encoder. Both sides of a difference answer the same problems, so it is known better than two bars
# suggest.


# %% tags=["hide-input"]
def with_bounds(name: str, found: stats.Estimate) -> dict[str, float]:
    low, high = (min(1, max(-1, end)) for end in found.interval())
    return scored(name, {"score": found.value, "low": low, "high": high})


def over_no_context(cell: BlmCell, cells: list[BlmCell]) -> tuple:
    control = cell.declared["control"]
    for twin in cells:
        is_twin = twin.system == control and twin.unusual == cell.unusual
        if is_twin and control != "no-context" and cell.minus(twin):
            return twin.name, cell.minus(twin)
    if control != "no-context":
        say(
            f"""*{plain(cell.name)} lacks its twin, {plain(control)}, so its lead may be too large.*"""
        )
    gains = cell.chose([CORRECT]) - cell.predictions["no_context"]
    return "no-context", cell.mean(gains)


def problems_of(cell: BlmCell) -> tuple:
    parts = cell.records[0].summary["data"]
    return parts["train"]["checksum"], parts[f"test {cell.test}"]["checksum"]


leads, firsts, against_twin = [], {}, []
for task, cells in solvers.items():
    for cell in cells:
        against_twin.append(len(leads))
        leads.append((task, cell.name, *over_no_context(cell, tasks[task])))
        kind = cell.name, problems_of(cell)
        rival, first = firsts.setdefault(kind, (task, cell))
        if first is not cell and (lead := cell.minus(first)):
            leads.append((task, cell.name, rival, lead))
if leads:
    table = pd.DataFrame(
        {"encoder": task, "system": system, "against": rival}
        | with_bounds("difference in F1", lead)
        for task, system, rival, lead in leads
    )
    table["p"] = stats.holm([lead.p_value for *_, lead in leads])
    caption = """Paired differences, with 95% intervals. The p-values have Holm's correction for their number."""
    exhibits.table("differences", table, caption)
    blind = table.iloc[against_twin]
    helped = ((blind["p"] < 0.05) & (blind["difference in F1"] > 0)).sum()
    say(f"The context clearly helps in {helped} of {len(blind)} cases.")

# %% [markdown]
# ## What goes wrong?
#
# A wrong candidate's label names the rule that it breaks. A bar is the share of all test problems that end in that
# error. If the data has no labels, every error is *Unlabelled*.

# %% tags=["hide-input"]
errors = {task: error_shares(solvers[task] or tasks[task]) for task in tasks}
panels = plots.panels(list(errors), 2.8)
for axes, shares in zip(panels, errors.values(), strict=True):
    plot_errors(axes, shares)
exhibits.figure("errors")
rows = [
    {"encoder": task, "system": row["system"], "error": row["rule"]}
    | scored("share", row)
    for task, shares in errors.items()
    for _, row in shares.iterrows()
]
if rows:
    caption = """The share of test problems that end in each error, with 95% intervals."""
    exhibits.table("errors", pd.DataFrame(rows), caption)

# %% [markdown]
# ## What does the latent hold?
#
# *Masking* sets a part of the latent to 0. That can break a decoder even if the part told it nothing, so the control is
# to *swap* the part for another problem's. Only a part whose swap costs F1 says something about the problem.

# %% tags=["hide-input"]
rows = [
    {"encoder": task, "system": cell.name, "part": name}
    | with_bounds("masked", masking.f1_lost(cell, part, "masked"))
    | with_bounds("swapped", masking.f1_lost(cell, part, "swapped"))
    for task, cells in solvers.items()
    for cell in cells
    for part, name in masking.PARTS.items()
    if part in cell.parts
]
if rows:
    losses = pd.DataFrame(rows)
    names = losses["encoder"] + ", " + losses["system"] + ": " + losses["part"]
    _, pair = plt.subplots(
        1, 2, figsize=(7, 1 + 0.3 * len(rows)), sharex=True, sharey=True
    )
    for axes, way in zip(pair, masking.WAYS, strict=True):
        lost = losses[[way, f"{way}_low", f"{way}_high"]].set_axis(names)
        lost.columns = ["value", "low", "high"]
        plots.differences(axes, lost, "F1 lost")
        axes.set_title(way, fontsize="medium")
    exhibits.figure("masking")
    caption = """The F1 that is lost when a part of the latent is masked or swapped, with 95% intervals."""
    exhibits.table("masking", losses, caption)
    for task, cells in solvers.items():
        for _, row in collapse_table(cells).iterrows():
            if collapsed := row[AT_PRIOR] + row[STUCK]:
                say(f"""**The discrete part of {plain(row["system"])} on {plain(task)} collapsed in {collapsed} of
                {collapsed + row["live"]} runs.** It then says next to nothing about the problem, and masking it shows
                nothing about what a working one would hold.""")
else:
    say("*No system here has a latent.*")

# %% [markdown]
# ## Methods


# %% tags=["hide-input"]
def data_of(record: Record) -> str:
    config = record.summary["config"]
    parts = "; ".join(
        f"{name}, {part['problems']:,} problems (checksum {part['checksum']})"
        for name, part in record.summary["data"].items()
    )
    return f"""The problems of {config["train"]} had a {config["split"]} split with data seed {config["data_seed"]}:
    {parts}."""


TOLD = {"train", "test", "split", "data_seed", "limit", "test_limit"}
TOLD |= {"folds", "fold", "encoder", "layer", "pooling", "system", "seed"}
TOLD |= {"standardise", "lr", "batch_size", "epochs", "patience", "device"}


def training_of(cell: BlmCell) -> str:
    config, encoder = cell.config, cell.summary["embedding"]
    seeds = sorted({each.summary["config"]["seed"] for each in cell.records})
    read = "read layer {layer} of {model} with {pooling} pooling"
    steps = [read.format(**encoder)]
    if config["vectors"]:
        steps = [f"read our own vectors of width {encoder['width']}"]
    if config["standardise"]:
        steps.append("standardised")
    epochs = f"{config['epochs']} epochs"
    details = [
        f"rate {config['lr']:g}",
        f"batches of {config['batch_size'] or cell.declared['batch_size']}",
    ]
    if config["patience"]:
        epochs = f"at most {epochs}"
        details.append(f"patience {config['patience']}")
    details += [
        f"{name} {config[name]}"
        for name, default in defaults_of("train").items()
        if name not in (*TOLD, "vectors")
        and config[name] not in (default, None)
    ]
    if code := cell.declared.get("code"):
        details.append(f"code checksum {code}")
    word = "seeds" if len(seeds) > 1 else "seed"
    details.append(f"{word} {', '.join(map(str, seeds))}")
    return (
        f"{', '.join(steps)}, and trained for {epochs} ({', '.join(details)})"
    )


trainings = {}
for cell in (cell for cells in tasks.values() for cell in cells):
    trainings.setdefault(training_of(cell), {})[cell.system] = None
models = {
    "{model} (revision {revision})".format(**record.summary["embedding"])
    for record in records
    if not record.summary["config"].get("vectors")
}
own_vectors = {
    "Our own vectors have the checksum {revision}.".format(
        **record.summary["embedding"]
    )
    for record in records
    if record.summary["config"].get("vectors")
}
versions = {
    "blmlib {blmlib}, PyTorch {torch} and transformers {transformers}".format(
        **record.summary["versions"]
    )
    for record in records
}
file = find_data(data) if data else None
easiest = filter(None, map(with_best_shortcut, tasks.values()))
tried = dict.fromkeys(name for cell in easiest for name in cell.shortcuts)
sentences = [
    f"We solved Blackbird Language Matrices with {'; '.join(sorted(versions))}.",
    *dict.fromkeys(map(data_of, records)),
    f"The SHA-256 of {file.name} is {file_checksum(file)}."
    if file and file.is_file()
    else "",
    f"The frozen encoder{'s were' if len(models) > 1 else ' was'} {' and '.join(sorted(models))}."
    if models
    else "",
    *sorted(own_vectors),
    *(
        f"The system{'s' * (len(systems) > 1)} {', '.join(systems)} {how}."
        for how, systems in trainings.items()
    ),
    """The encoder-decoders follow Nastase and Merlo (2023). Each run used Adam, and kept the epoch with the best
    development F1. F1 is the share of test problems solved, and a tie is a miss. Intervals are at 95%, from a jackknife
    over runs and over test problems or their lexical groups, in Wilson's form for a share. Differences are paired.""",
    f"""The best shortcut is the one with the highest test score among these, which use no context and no encoder:
    {", ".join(tried)}."""
    if tried
    else "",
]
exhibits.paragraph("methods", " ".join(sentences))
