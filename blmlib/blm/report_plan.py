"""The runs that `blmlib report blm` adds to the systems' own: encoder controls, other layers, and other sets."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from blmlib.blm.analysis.cell import BlmCell
from blmlib.blm.analysis.controls import at_layer_0
from blmlib.blm.analysis.study import Study
from blmlib.blm.inputs import DATA_FIELDS, TrainInputs
from blmlib.blm.report import as_sweep
from blmlib.blm.solvers.registry import find_system
from blmlib.data.storage import find_data, names_in
from blmlib.display.prose import data_names
from blmlib.errors import InputError, shorten
from blmlib.experiments.prompt_options import PROMPT
from blmlib.experiments.runs import Record
from blmlib.models import untrained
from blmlib.models.encoders import find_encoder

_INPUT_FIELDS = (*DATA_FIELDS, "encoder", "layer", "context_rows")
Grid = dict[str, Any]  # one system on one encoder and one training set, with all its settings and a list of seeds


@dataclass(frozen=True)
class ReportPlan:
    """`sweep` is as `sweep_for` gives it. It is trained on each of `files`, and with several, tested on them all.

    `layers` is `all`, or numbers with commas between them.
    """

    sweep: Mapping[str, Any]
    files: Sequence[str]
    layers: str | None = None
    controls: bool = True

    def curves(self) -> dict[str, Any]:
        """The runs from which the layers are chosen."""
        if not (grids := [*self._curves()]):
            raise InputError("--layers does not apply to a prompt, to a control, or to your own vectors.")
        return as_sweep(grids)

    def whole(self, curves: Sequence[Record] = ()) -> dict[str, Any]:
        """Every run of the report. With `layers`, it needs the records of `curves`."""
        own = [*self._grids()]
        if self.layers:
            own = _at_chosen_layers(own, Study([*curves]).cells)
            controls = [*self._curves()]
        else:
            controls = [each for grid in own if self.controls and _reads_layers(grid) for each in _twins(grid)]
        controls += _single_rows(own) if self.controls else []
        return as_sweep([*own, *controls])

    def _grids(self) -> Iterator[Grid]:
        for file in self.files:
            for varied in self.sweep["grid"]:
                grid = {**self.sweep["parameters"], **varied, "train": file}
                if str(grid.get("layer")) == "0" and "pooling" in grid:
                    grid |= at_layer_0(grid["pooling"])
                if len(self.files) > 1:
                    grid["test"] = ",".join([*self.files, *names_in(grid.get("test"))])
                systems = [grid["system"]] if isinstance(grid["system"], str) else grid["system"]
                yield from (grid | {"system": system} for system in systems)

    def _curves(self) -> Iterator[Grid]:
        for grid in filter(_reads_layers, self._grids()):
            layers = self._layers_of(grid["encoder"])
            for encoder in dict.fromkeys([grid["encoder"], *([_twin_of(grid)] if self.controls else [])]):
                yield grid | {"encoder": encoder} | at_layer_0(grid["pooling"])
                yield from (grid | {"encoder": encoder, "layer": layer} for layer in layers)

    def _layers_of(self, encoder: str) -> list[int]:
        depth, listed = find_encoder(encoder).layers, str(self.layers).replace(" ", "")
        if listed == "all":
            return [*range(1, depth + 1)]
        layers = sorted({*map(int, listed.split(","))} - {0}) if re.fullmatch(r"\d{1,4}(,\d{1,4})*", listed) else []
        if not layers or layers[-1] > depth:
            raise InputError(
                f"--layers is all, or numbers from 1 to {depth} with commas between them, since {encoder} has {depth} "
                f"layers. It cannot be {shorten(listed)}."
            )
        return layers


def named_files(arguments: Sequence[str]) -> dict[str, str]:
    """Each training set by its name, from FILE or NAME=FILE. A file whose own name has = in it is that file."""
    pairs = []
    for argument in arguments:
        name, mark, file = argument.partition("=")
        is_named = mark and os.sep not in name and not find_data(argument)
        if is_named and (not name.strip() or not file or "," in name):
            raise InputError(f"In {shorten(argument)}, write NAME=FILE, with no comma in the name.")
        pairs.append((name.strip(), file) if is_named else ("", argument))
    files = [file for _, file in pairs]
    if len(files) > 1 and (joined := [file for file in files if "," in file]):
        raise InputError(f"Each of several training sets is one file or folder with no comma, and not {joined[0]}.")
    places = [path.resolve() if (path := find_data(file)) else file for file in files]
    if twice := [file for file, place in zip(files, places, strict=True) if places.count(place) > 1]:
        raise InputError(f"The training set {twice[0]} is given twice.")
    names = [name or own for (name, _), own in zip(pairs, data_names(files), strict=True)]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"Two training sets are called {twice[0]}. Name each, as in first=a.csv second=b.csv.")
    return dict(zip(names, files, strict=True))


def _is_solver(grid: Grid) -> bool:
    """Whether the system is trained, and is no control itself."""
    return grid["system"] != PROMPT and find_system(grid["system"]).control is not None


def _reads_layers(grid: Grid) -> bool:
    return _is_solver(grid) and "encoder" in grid


def _twin_of(grid: Grid) -> str:
    return untrained.twin_name(grid["encoder"])


def _twins(grid: Grid) -> list[Grid]:
    is_at_0 = _inputs(grid).embedding.layer == 0
    return [grid | {"encoder": _twin_of(grid)}, *([] if is_at_0 else [grid | at_layer_0(grid["pooling"])])]


def _single_rows(grids: Sequence[Grid]) -> Iterator[Grid]:
    """A row takes as many runs as a system. So on each encoder and set, only the matcher or else the first has them."""
    leading: dict[tuple[str, str], Grid] = {}
    for grid in sorted(filter(_is_solver, grids), key=lambda grid: grid["system"] != "matcher"):
        leading.setdefault((grid["train"], grid.get("encoder", "")), grid)
    for grid in leading.values():
        inputs = _inputs(grid)
        if inputs.context_rows is None and (rows := len(inputs.data.train[0].context)) > 1:
            yield grid | {"context_rows": [str(row) for row in range(1, rows + 1)]}


def _at_chosen_layers(grids: Sequence[Grid], cells: Sequence[BlmCell]) -> list[Grid]:
    """Each system at its best layer on development data, and its control without the context at the same one."""
    placed = []
    for grid in grids:
        if _reads_layers(grid):
            inputs = _inputs(grid)
            wanted = grid["system"], inputs.embedding.encoder.revision, inputs.data.describe()["train"]["checksum"]
            own = [cell for cell in cells if cell.layer and (cell.system, cell.revision, cell.problems[0]) == wanted]
            best = Study.best_on_development(sorted(own, key=lambda cell: cell.layer or 0))
            assert best is not None
            placed.append(grid := grid | {"layer": best.layer})
            if (control := find_system(grid["system"]).control) != "no-context":
                placed.append(grid | {"system": control})
        elif grid["system"] in (PROMPT, "no-context"):
            placed.append(grid)
    return placed


def _inputs(grid: Grid) -> TrainInputs:
    return TrainInputs.check({name: value for name, value in grid.items() if name in _INPUT_FIELDS})
