"""How a sweep tells a run what was planned, so that the run stops at once if its data or model has changed since."""

import json
import os
from collections.abc import Sequence

from blmlib.errors import InputError
from blmlib.experiments.parameters import Experiment

MOST_TOGETHER = 10  # seeds that are trained at once
_VARIABLE, _LATER_SEEDS = "BLMLIB_PLANNED_RUN", "BLMLIB_LATER_SEEDS"


def planned_environment(config: Experiment, identity: str) -> dict[str, str]:
    """The environment of the process that is to do this run."""
    return {_VARIABLE: f"{type(config).__name__} {identity}"} | company_environment([])


def company_environment(seeds: Sequence[int]) -> dict[str, str]:
    """Tells a run that the same worker will do these seeds next, so that it may train them along with its own."""
    return {_LATER_SEEDS: json.dumps(list(seeds))}


def later_seeds() -> list[int]:
    """The seeds that `company_environment` named. Only the first run that asks is told."""
    return json.loads(os.environ.pop(_LATER_SEEDS, "[]"))


def require_as_planned(config: Experiment, identity: str) -> bool:
    """Whether a sweep planned this run. If it planned another, that is an error. Only its first run is compared."""
    kind, _, planned = os.environ.get(_VARIABLE, "").partition(" ")
    if kind == type(config).__name__:
        del os.environ[_VARIABLE]
        if identity != planned:
            raise InputError(
                "The data, the model or the code has changed since this run was planned. "
                "Repeat the command to use them as they are now."
            )
    return kind == type(config).__name__
