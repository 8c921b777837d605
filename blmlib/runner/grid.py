"""The points of a sweep's grid, and those that its exclusions name."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from blmlib.errors import InputError
from blmlib.experiments.parameters import Experiment
from blmlib.runner.limits import MAX_RUNS

Grid = Mapping[str, Sequence[Any]]


@dataclass(frozen=True)
class GridPoint:
    """One point of the grid: what varies, all that is passed to the notebook, and the checked whole."""

    varied: dict[str, Any]
    values: dict[str, Any]
    config: Experiment

    def __str__(self) -> str:
        return " ".join(f"{name}={getattr(self.config, name)}" for name in self.varied) or "the one run"


def check_grids(grids: Sequence[Grid], fixed: Mapping[str, Any]) -> None:
    """Refuse a grid that is empty, too large, or varies what is `fixed`. Nothing is expanded."""
    for grid in grids:
        for name, values in grid.items():
            if name in fixed or name == "runs":
                raise InputError(f"{name} cannot vary in the grid, since it is fixed for the sweep.")
            if not values:
                raise InputError(f"the grid gives no value for {name}.")
    if sum(math.prod(map(len, grid.values())) for grid in grids) > MAX_RUNS:
        raise InputError(f"the grid has more than {MAX_RUNS:,} runs. Split it.")


def expand(grids: Sequence[Grid]) -> Iterator[dict[str, Any]]:
    """What varies at each point."""
    for grid in grids:
        yield from (dict(zip(grid, point, strict=True)) for point in product(*grid.values()))


def without_excluded(
    points: Sequence[GridPoint], rules: Sequence[Grid], point_at: Callable[[dict[str, Any]], GridPoint]
) -> list[GridPoint]:
    """The points that no rule matches. Values are compared once typed, so that 1e-3 matches 0.001."""
    typed: dict[tuple[str, str], Hashable] = {}  # by a parameter's name, and a value as it is written
    having: dict[tuple[str, Hashable], set[int]] = defaultdict(set)
    for name in {name for rule in rules for name in rule}:
        for number, point in enumerate(points):
            value = _key(getattr(point.config, name, None))
            having[name, value].add(number)
            if name in point.varied:
                typed[name, repr(point.varied[name])] = value

    def points_with(name: str, value: Any) -> set[int]:
        if (name, repr(value)) not in typed:
            typed[name, repr(value)] = _typed(name, value, points, point_at)
        return having[name, typed[name, repr(value)]]

    excluded: set[int] = set()
    for rule in rules:
        each_name = [set().union(*(points_with(name, value) for value in values)) for name, values in rule.items()]
        matching = set.intersection(*each_name) if rule else set(range(len(points)))
        if not matching:  # most likely a misspelling, which would let unwanted runs through
            raise InputError(f"the exclusion {rule} matches no run.")
        excluded |= matching
    if len(excluded) == len(points):
        raise InputError("no run is left in the grid.")
    return [point for number, point in enumerate(points) if number not in excluded]


def _typed(
    name: str, value: Any, points: Sequence[GridPoint], point_at: Callable[[dict[str, Any]], GridPoint]
) -> Hashable:
    """A value as the config holds it, at the first point that allows it."""
    for point in points:
        try:
            return _key(getattr(point_at(point.varied | {name: value}).config, name))
        except InputError as error:
            refusal = error
    raise refusal


def _key(value: Any) -> Hashable:
    return value if isinstance(value, Hashable) else repr(value)
