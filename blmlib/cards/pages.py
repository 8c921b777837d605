"""A card as a reader sees it: lines for a terminal, figures, and a methods section."""

import re
from collections.abc import Iterator, Sequence

import pandas as pd
from matplotlib.axes import Axes

from blmlib.cards.card import DONE, Card, Result
from blmlib.display import plots
from blmlib.display.prompt_prose import how_it_was_asked
from blmlib.display.prose import as_paragraph, between, cite, listed, software_used
from blmlib.experiments.stats import MIN_GROUPS
from blmlib.models.encoders import without_owner

_SOURCES = {
    "BLiMP": ("warstadt2020",),
    "Zorro": ("huebner2021",),
    "agreement": ("marvin2018",),
    "SyntaxGym": ("hu2020",),
    "BLiMP, moved": ("sinha2022",),
    "kinship, stated": ("sinha2019",),
    "matrices, by sentence": ("merlo2023", "samo2023"),
    "inference": ("williams2018",),
    "inference, words shuffled": ("sinha2021",),
    "verb in a gap": ("linzen2016",),
    "probe for relations": ("pimentel2020",),
}


def verdicts(summary: pd.DataFrame) -> pd.Series:
    """For each row of a summary, how the score stands to its control, after Holm's correction."""
    side = summary["lead"].gt(0).map({True: "above", False: "below"}).where(summary["p"] < 0.05, "no clear difference")
    return side.where(summary["p"].notna(), "too few items").where(summary["status"] == DONE, "")


def as_lines(card: Card) -> Iterator[str]:
    """Each model's scores, each with its interval and its control."""
    summary = card.summary()
    for model, rows in summary.assign(verdict=verdicts(summary)).groupby("model", sort=False):
        yield f"\n{model}"
        for _, row in rows[rows["status"] == DONE].iterrows():
            control = f"{row['control_name']} {row['control']:.2f}: {row['verdict']}"
            yield f"  {row['test']:27}{plots.with_interval(row):19}{row['items']:6,} items   {control}"
        if left_out := list(rows.loc[rows["status"] != DONE, "test"]):
            yield f"  Not scored, for reasons that the report gives: {'; '.join(left_out)}.\n"


def plot_card(axes: Axes, rows: pd.DataFrame, names: Sequence[str], rivals: pd.DataFrame | None = None) -> None:
    """A line for each of a summary's `rows`: the score with its interval, its control, and the test's `rivals`."""
    places = range(len(rows))
    if rivals is not None and len(rivals):
        place_of = dict(zip(rows["test"], places, strict=True))
        at = rivals["test"].map(place_of) + 0.27
        axes.plot(rivals["rival_score"], at, "^", color=plots.GREY, markersize=4, label="reference models")
    axes.hlines(places, rows["low"], rows["high"], color=plots.BLUE)
    axes.plot(rows["score"], places, "o", color=plots.BLUE, markersize=5, label="score")
    axes.plot(rows["control"], places, "x", color=plots.RED, label="control")
    axes.set_yticks(places, [plots.wrapped(name, 26) for name in names])
    axes.set(xlim=(-0.03, 1.03), ylim=(len(rows) - 0.4, -0.6), xlabel="share of items")


def plot_curve(axes: Axes, rows: pd.DataFrame, stages: Sequence[str]) -> None:
    """One test's rows of a summary, over the `stages` of one training. The stages are evenly spaced."""
    rows, places = rows.set_index("model").reindex(list(stages)), range(len(stages))
    axes.plot(places, rows["control"], "x--", color=plots.RED, label="control")
    axes.vlines(places, rows["low"], rows["high"], color=plots.BLUE, alpha=0.5)
    axes.plot(places, rows["score"], "o-", color=plots.BLUE, markersize=3, label="score")
    names = [plots.as_text(stage.rpartition("@")[2] if "@" in stage else without_owner(stage)) for stage in stages]
    axes.set_xticks(places, names, rotation=40, ha="right", fontsize="x-small")
    axes.set(ylim=(0, 1.03), ylabel="share of items")


def methods(card: Card) -> dict[str, str]:
    """The paragraphs by their headings, for `Exhibits.section`."""
    results = list(card.results.values())
    paragraphs = {
        "Tests": _tests(results),
        "Scoring": (sentence for result in results for sentence in _scoring(result)),
        "Prompts": _prompts(results),
        "Evaluation": _evaluation(card),
        "Reproducibility": _reproducibility(card),
    }
    return {title: text for title, parts in paragraphs.items() if (text := as_paragraph(parts))}


def _tests(results: Sequence[Result]) -> Iterator[str]:
    yield "Each model was given those of the following tests that apply to it. All are in English."
    for name in dict.fromkeys(result.test.name for result in results):
        own = [result for result in results if result.test.name == name]
        items = between((len(result.rows.index.unique(0)) for result in own), "item")
        source = f" {cite(*_SOURCES[name])}" if name in _SOURCES else ""
        controls = listed(
            control for result in own for control in result.test.controls.values() if control in result.rows
        )
        about = re.sub("^It ", "The model ", own[0].test.about)
        yield f"The test “{name}”{source} had {items}. {about} We compared it with: {controls}."
    if any(result.cell.experiment in ("train", "clutrr_train") for result in results):
        yield "Matrices and kinship stories were generated by blmlib, from model-written lexicons and templates."


def _scoring(result: Result) -> Iterator[str]:
    summary, model = result.cell.summary, result.model
    if scoring := summary.get("scoring"):
        if scoring["head"] == "masked":
            masked = f"with the later tokens of its word {cite('kauf2023')}" if scoring["within_word"] else "alone"
            yield f"""For {model}, a sentence's score is its pseudo-log-likelihood {cite("salazar2020")}, with each
            token masked {masked}."""
        else:
            yield f"For {model}, a sentence's score is its log-probability (opening token: {scoring['opening']})."
        yield "The trigram baseline learnt from WikiText-2, and the length baseline counts a model's tokens."
    if prompting := summary.get("prompting"):
        alike = "in its chat template" if prompting["chat"] else "as plain text"
        yield f"Prompts were given to {model} {alike}."
    if (precision := result.cell.config.get("precision", "float32")) != "float32":
        yield f"We ran {model} in {precision}."


def _prompts(results: Sequence[Result]) -> Iterator[str]:
    prompted = [result for result in results if "prompting" in result.cell.summary]
    for question in dict.fromkeys(result.cell.summary["prompting"]["question"] for result in prompted):
        own = [result for result in prompted if result.cell.summary["prompting"]["question"] == question]
        tests = listed(f"“{result.test.name}”" for result in own)
        yield how_it_was_asked(f"the models in {tests}", own[0].cell.summary["prompting"], False)


def _evaluation(card: Card) -> Iterator[str]:
    if card.minutes:
        yield f"The items are random samples, whose sizes were set by a limit of {card.minutes:g} minutes."
    yield f"""A score is a share of items. Its 95% interval comes from a jackknife over groups of items that belong
    together, such as the pairs of one premise, and has Wilson's form. Fewer than {MIN_GROUPS} groups get none. An
    interval covers the choice of items, and not that of a prompt's wording or of a probe's seed. Beside each score
    stands the control that did best on the same items, a choice that favours the controls. Differences are paired by
    item, and their two-sided p-values have Holm's correction over one model's rows of a table."""
    if any("untrained model" in result.rows for result in card.results.values()):
        yield """A network that is trained on a model's vectors was also trained on layer 0, and on an untrained model
        with the same architecture and one draw of random weights."""


def _reproducibility(card: Card) -> Iterator[str]:
    yield from (software_used(result.cell.summary["versions"]) for result in card.results.values())
    yield from (f"The revision of {label} is {model['revision']}." for label, model in card.models.items())
