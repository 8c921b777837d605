"""How a sweep tells a run what was planned, so that the run stops at once if its data or model has changed since."""

import os

from blmlib.errors import InputError
from blmlib.experiments.parameters import Experiment

_VARIABLE = "BLMLIB_PLANNED_RUN"


def planned_environment(config: Experiment, identity: str) -> dict[str, str]:
    """The environment of the process that is to do this run."""
    return {_VARIABLE: f"{type(config).__name__} {identity}"}


def require_as_planned(config: Experiment, identity: str) -> None:
    """Refuse a run that is not the planned one. Only the first run of the planned kind is compared."""
    kind, _, planned = os.environ.get(_VARIABLE, "").partition(" ")
    if kind == type(config).__name__:
        del os.environ[_VARIABLE]
        if identity != planned:
            raise InputError(
                "The data, the model or the code has changed since this run was planned. "
                "Repeat the command to use them as they are now."
            )
