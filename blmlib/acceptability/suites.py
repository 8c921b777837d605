"""Read SyntaxGym's test suites. An item has a sentence for each condition, and a sentence has numbered regions."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from pydantic import BaseModel, Field

from blmlib.acceptability import formulas
from blmlib.acceptability.formulas import WHOLE_SENTENCE, Region, Term
from blmlib.data.corpora import locate
from blmlib.data.opening import open_text, unzipped
from blmlib.data.reading import Tally
from blmlib.data.storage import short_name, storable_name
from blmlib.data.textfiles import clean, read_json, sentence_fault
from blmlib.errors import InputError
from blmlib.experiments.parameters import validated
from blmlib.models.surprisal import Divided

# The circuits of Hu et al. (2020), by the start of a suite's name. Any other suite is a phenomenon of its own.
_CIRCUITS = {
    "number_": "agreement",
    "npi_|reflexive_": "licensing",
    "npz_|mvrr|nn-nv": "garden paths",
    "subordination": "gross syntactic state",
    "center_embed": "centre embedding",
    "fgd[_-]|cleft": "long-distance dependencies",
}


class _Region(BaseModel):
    region_number: int
    content: str


class _Condition(BaseModel):
    condition_name: str
    regions: list[_Region] = Field(min_length=1)


class _Item(BaseModel):
    item_number: int
    conditions: list[_Condition]


class _Prediction(BaseModel):
    formula: str


class _Suite(BaseModel):
    meta: dict[str, Any] = {}
    predictions: list[_Prediction] = Field(min_length=1)
    items: list[_Item] = Field(min_length=1)


class Claim(NamedTuple):
    """One prediction about one item. `conditions` has the regions of each sentence that the formula names."""

    formula: str
    conditions: Mapping[str, Mapping[int, str]]

    @property
    def term(self) -> Term:
        """The parsed formula."""
        return formulas.parse(self.formula)

    def parts_of(self, region: Region) -> list[int]:
        """The places of a region among those of its sentence."""
        numbers = list(self.conditions[region.condition])
        return list(range(len(numbers))) if region.number == WHOLE_SENTENCE else [numbers.index(int(region.number))]

    def sentences(self) -> dict[str, Divided]:
        """Each condition's sentence. Regions are joined by spaces, but none is put before a comma or a full stop."""
        found, named = {}, list(formulas.regions_of(self.term))
        for condition, regions in self.conditions.items():
            text, ends = "", []
            for content in regions.values():
                text += f" {content}" if text and re.match(r"[^,.;:!?]", content) else content
                ends.append(len(text))
            wanted = {part for region in named if region.condition == condition for part in self.parts_of(region)}
            found[condition] = Divided(text, ends, wanted)
        return found


def suite_files(name: str) -> list[Path]:
    """The suites of a file or a folder. There are none if it holds minimal pairs."""
    path = locate(name, "test")
    inside = sorted(each for each in path.iterdir() if each.name[0] not in ".~") if path.is_dir() else [path]
    files = [file for file in inside if unzipped(file).suffix.lower() == ".json"]
    return files if any(map(_is_a_suite, files)) else []


def read_suites(name: str, encoding: str | None = None) -> tuple[str, pd.DataFrame]:
    """The name for a record, and a row for each prediction of each item, with its `claim`."""
    rows = [row for file in suite_files(name) for row in _rows(file, encoding)]
    Tally(len(rows), unit="prediction").say(name := short_name(locate(name, "test")))
    return name, pd.DataFrame(rows, columns=["item", "claim", "phenomenon", "paradigm", "group"])


def _is_a_suite(file: Path) -> bool:
    with open_text(file) as stream:
        return '"region_number"' in stream.read(2**20)


def _rows(file: Path, encoding: str | None) -> Iterator[tuple[str, Claim, str, str, str]]:
    suite, name = validated(_Suite, read_json(file, encoding), f"{file},"), storable_name(unzipped(file).stem)
    if suite.meta.get("metric", "sum") != "sum":
        raise InputError(f"{file}: its metric is {suite.meta['metric']!r}, and blmlib only sums a region's surprisal.")
    _require_distinct([item.item_number for item in suite.items], f"{file}: the item")
    phenomenon = next((circuit for start, circuit in _CIRCUITS.items() if re.match(start, name)), name)
    for number, prediction in enumerate(suite.predictions, 1):
        paradigm = name if len(suite.predictions) == 1 else f"{name}, prediction {number}"
        try:
            named = list(formulas.regions_of(formulas.parse(prediction.formula)))
        except InputError as error:
            raise InputError(f"{file}, prediction {number}: {error}") from None
        for item in suite.items:
            claim = Claim(prediction.formula, _conditions(item, named, f"{file}, item {item.item_number}"))
            yield f"{paradigm}:{item.item_number}", claim, phenomenon, paradigm, f"{name}:{item.item_number}"


def _conditions(item: _Item, named: list[Region], where: str) -> dict[str, dict[int, str]]:
    _require_distinct([each.condition_name for each in item.conditions], f"{where}: the condition")
    found = {}
    for each in item.conditions:
        _require_distinct([region.region_number for region in each.regions], f"{where}: the region")
        regions = {region.region_number: " ".join(clean(region.content).split()) for region in each.regions}
        if fault := sentence_fault(" ".join(regions.values()).strip()):
            raise InputError(f"{where}, condition {each.condition_name}: {fault}")
        found[each.condition_name] = dict(sorted(regions.items()))
    for number, condition in named:
        if condition not in found or number not in (*found[condition], WHOLE_SENTENCE):
            raise InputError(f"{where} has no region {number} in a condition {condition!r}, which a prediction names.")
    return {condition: found[condition] for _, condition in named}


def _require_distinct(names: list[Any], what: str) -> None:
    if len(set(names)) < len(names):
        raise InputError(f"{what} {max(names, key=names.count)!r} is given twice.")
