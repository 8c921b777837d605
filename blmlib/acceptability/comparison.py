"""The `minimal_pairs` runs of several models as tables, and what a report says of their method."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from blmlib.acceptability.pair_experiment import BASELINES, FOLDS
from blmlib.display.exports import scored
from blmlib.display.prose import as_paragraph, cite, counted, listed, software_used
from blmlib.experiments import stats
from blmlib.experiments.cells import Cell
from blmlib.experiments.grouping import group_records, name_apart, traits_of
from blmlib.experiments.runs import Runs, records_of
from blmlib.experiments.scores import score
from blmlib.models.encoders import without_owner

_SOURCES = {
    "blimp": f"BLiMP {cite('warstadt2020')}, of which blmlib's download has the first 150 pairs of each paradigm",
    "zorro": f"Zorro {cite('huebner2021')}",
    "syntaxgym": f"SyntaxGym {cite('hu2020')}",
    "agreement/linzen": f"the agreement sentences of earlier work {cite('linzen2016')}",
    "agreement/gulordava": f"the agreement sentences of earlier work {cite('gulordava2018')}",
    "agreement/marvin_linzen": f"the agreement sentences of earlier work {cite('marvin2018')}",
    "examples/minimal_pairs": "blmlib's model-written examples",
}


def read_cells(folder: Runs) -> list[Cell]:
    """A cell for each run, named by its model and by whatever else tells it from the others on its test set."""
    cells = group_records(records_of(folder, "minimal_pairs"))
    models = [cell.summary["embedding"] for cell in cells]
    names = [
        without_owner(each["model"]) + (f"@{each['revision_name']}" if "revision_name" in each else "")
        for each in models
    ]
    names = name_apart(names, cells, traits_of(cells), within=[cell.test for cell in cells])
    for cell, name in zip(cells, names, strict=True):
        cell.name = name
    return cells


def share(rows: pd.DataFrame, column: str = "solved") -> dict[str, float]:
    """`score`, `low` and `high` of some predictions. Too few groups give no interval."""
    return stats.unless_too_few(score(rows, column), rows["group"])


def overall(cells: Sequence[Cell]) -> pd.DataFrame:
    """A row for each model: its accuracy, the same by the mean over tokens, and the baselines."""
    columns = {"solved": "accuracy", "solved_by_mean": "by the mean", **BASELINES}
    rows = []
    for cell in cells:
        found = [
            scored(name, share(cell.predictions, column))
            for column, name in columns.items()
            if column in cell.predictions
        ]
        rows.append({"model": cell.name, **{key: value for each in found for key, value in each.items()}})
    return pd.DataFrame(rows)


def as_bars(table: pd.DataFrame) -> pd.DataFrame:
    """From `overall`: `score`, `low` and `high` for each model, and then for each baseline at its best."""
    chosen = [(row["model"], "accuracy", row) for _, row in table.iterrows()]
    chosen += [(name, name, table.iloc[table[name].argmax()]) for name in BASELINES.values()]
    rows = {name: [row[f"{column}{end}"] for end in ("", "_low", "_high")] for name, column, row in chosen}
    return pd.DataFrame.from_dict(rows, orient="index", columns=["score", "low", "high"])


def by_part(cells: Sequence[Cell], part: str = "phenomenon") -> pd.DataFrame:
    """A row for each phenomenon or paradigm and each `system`. Of the models' length baselines, the best is given."""
    rows: list[dict[str, Any]] = []
    for name in dict.fromkeys(name for cell in cells for name in cell.predictions[part]):
        own = {cell.name: cell.predictions[cell.predictions[part] == name] for cell in cells}
        found = {model: share(each) for model, each in own.items() if len(each)}
        for column, baseline in BASELINES.items():
            shares = [share(each, column) for each in own.values() if len(each)]
            found[baseline] = max(shares, key=lambda each: each["score"])
        size = max(map(len, own.values()))
        rows += [
            {part: name, "items": size, "system": system, **scored("accuracy", each)} for system, each in found.items()
        ]
    return pd.DataFrame(rows)


def differences(cells: Sequence[Cell]) -> pd.DataFrame:
    """Each model less each baseline and each other model, paired by item, with Holm's correction over all the rows."""
    leads = [(cell.name, name, cell.minus(column)) for cell in cells for column, name in BASELINES.items()]
    leads += [(one.name, other.name, one.minus(other)) for one, other in combinations(cells, 2)]
    return _with_p_values([({"model": model, "against": rival}, lead) for model, rival, lead in leads], cells[0])


def differences_by_part(first: Cell, others: Sequence[Cell], part: str = "phenomenon") -> pd.DataFrame:
    """Each of `others` less `first` on each phenomenon that has enough groups, with Holm's correction over all."""
    leads = []
    for cell in others:
        gains = cell.predictions["solved"].astype(float) - first.predictions["solved"].astype(float)
        for name, rows in cell.predictions.groupby(part, sort=False):
            if not stats.too_few(rows["group"]):
                leads.append(({part: name, "model": cell.name}, cell.mean(gains[rows.index])))
    return _with_p_values(leads, first)


def position_test(cells: Sequence[Cell]) -> pd.DataFrame:
    """For each model that was shifted: its accuracy there, the paired change, and the share of outcomes that flip."""
    rows = []
    for cell in (cell for cell in cells if "shifted" in cell.predictions):
        change = cell.predictions["shifted"].astype(float) - cell.predictions["solved"].astype(float)
        found = scored("accuracy", share(cell.predictions, "shifted")) | _bounded("change", cell.mean(change), cell)
        rows.append({"model": cell.name, "shift": cell.config["shift"], **found, "flipped": change.abs().mean()})
    return pd.DataFrame(rows)


def methods(cells: Sequence[Cell], name: str) -> dict[str, str]:
    """The paragraphs by their headings, for `Exhibits.section`. `name` is the data's."""
    paragraphs = {
        "Data": _data(cells[0], name),
        "Scoring": (sentence for cell in cells for sentence in _scoring(cell)),
        "Baselines": _baselines(cells[0]),
        "Evaluation": _evaluation(cells),
        "Reproducibility": _reproducibility(cells),
    }
    return {title: as_paragraph(parts) for title, parts in paragraphs.items()}


def sizes_of(cell: Cell) -> Mapping[str, Any]:
    """The count of tested `problems` and of the `whole` set, the checksum, and whether they are `suites`."""
    return cell.summary["data"][f"test {cell.test}"]


def _with_p_values(leads: Sequence[tuple[dict[str, Any], stats.Estimate]], cell: Cell) -> pd.DataFrame:
    table = pd.DataFrame(names | _bounded("difference", lead, cell) for names, lead in leads)
    if not leads or stats.too_few(cell.predictions["group"]):
        return table.assign(p=np.nan)
    return table.assign(p=stats.holm([lead.p_value for _, lead in leads]))


def _bounded(name: str, found: stats.Estimate, cell: Cell) -> dict[str, float]:
    return scored(name, stats.bounded_difference(found, cell.predictions["group"]))


def _data(cell: Cell, name: str) -> Iterator[str]:
    sizes, rows = sizes_of(cell), cell.predictions
    items = counted(sizes["problems"], "prediction" if sizes["suites"] else "minimal pair")
    paradigms = counted(rows["paradigm"].nunique(), "paradigm")
    yield f"We tested {items} in {paradigms} of {_SOURCES.get(str(cell.test), name)}."
    if cell.test not in _SOURCES:
        yield f"[Say here what {name} tests, and how it was made.]"
    if sizes["problems"] < sizes["whole"]:
        yield f"""They are a random sample of at most {cell.config["per_paradigm"]} for each paradigm, out of
        {sizes["whole"]:,} in all."""
    if sizes["suites"]:
        yield """A prediction compares the summed surprisals of some regions across the conditions of one item. Regions
        were joined by spaces, with none before punctuation. Each prediction of an item counts as one trial, so the
        overall share is not a mean over suites."""
    else:
        yield "A pair is solved if its grammatical sentence gets the strictly higher score."


def _scoring(cell: Cell) -> Iterator[str]:
    scoring, model = cell.summary["scoring"], cell.summary["embedding"]["model"]
    if scoring["head"] == "masked":
        masked = f"with the later tokens of its word {cite('kauf2023')}" if scoring["within_word"] else "alone"
        yield f"For {model}, we summed pseudo-log-likelihoods {cite('salazar2020')}, masking each token {masked}."
        if sizes_of(cell)["suites"]:
            yield "A masked model also sees the later regions, which the predictions were not written for."
    elif scoring["opening"] == "none":
        yield f"For {model}, we summed the log-probabilities of all tokens but the first, with no opening token."
    else:
        yield f"For {model}, we summed the tokens' log-probabilities after the opening token {scoring['opening']}."
    if cell.config["precision"] != "float32":
        yield f"We ran {model} in {cell.config['precision']}."
    if shift := cell.config["shift"]:
        yield f"""In the position test {cite("sinha2022")}, we added {shift} to the position of every token but the
        first. A model with rotary positions then sees only a greater distance to that token."""


def _baselines(cell: Cell) -> Iterator[str]:
    yield "The length baseline takes the count of a model's tokens for their surprisal."
    which = "sentences" if sizes_of(cell)["suites"] else "grammatical sentences"
    own = f"the {which} of the test set itself, in {FOLDS} folds, so that it never saw the item that it judges"
    yield f"""The trigram baseline is a model of lower-cased words with Witten-Bell smoothing. It learnt from
    {cell.config["corpus"] or own}."""
    yield "Where a baseline ties, it earns what a guess would."


def _evaluation(cells: Sequence[Cell]) -> Iterator[str]:
    groups = counted(cells[0].predictions["group"].nunique(), "group")
    yield f"""The 95% intervals come from a jackknife over the {groups} of items that were made from one sentence, and
    have Wilson's form for a share. They cover other items of the same paradigms, and not other paradigms. Fewer than
    {stats.MIN_GROUPS} groups get none. Differences are paired by item, and the two-sided p-values of a table have
    Holm's correction."""


def _reproducibility(cells: Sequence[Cell]) -> Iterator[str]:
    yield from (software_used(cell.summary["versions"]) for cell in cells)
    yield from ("The revision of {model} is {revision}.".format(**cell.summary["embedding"]) for cell in cells)
    yield f"""The items were drawn with data seed {cells[0].config["data_seed"]}, and have the checksum
    {listed(sizes_of(cell)["checksum"] for cell in cells)}."""
