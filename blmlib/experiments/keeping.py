"""What a sweep's worker keeps from one notebook to the next. Anywhere else, nothing is kept.

Each run is compared with the sweep's plan, so what is kept can never stand in for other data unnoticed.
"""

import os
import warnings
from collections.abc import Callable
from typing import Any, TypeVar

VARIABLE = "BLMLIB_WORKER_KEEPS"
Value = TypeVar("Value")

_kept: dict[str, tuple[Any, Any, list[warnings.WarningMessage]]] = {}


def is_keeping() -> bool:
    """Whether this is the kernel of a worker that will run further notebooks."""
    return bool(os.environ.get(VARIABLE))


def kept(name: str, key: Any, make: Callable[[], Value]) -> Value:
    """What `make` gives, or gave for the same `key`, with the same warnings. Only the latest of each name stays."""
    if not is_keeping():
        return make()
    if name not in _kept or _kept[name][0] != key:
        _kept.pop(name, None)  # before its successor takes memory
        with warnings.catch_warnings(record=True) as heard:
            _kept[name] = key, make(), heard
    _, value, heard = _kept[name]
    for warning in heard:
        warnings.warn_explicit(warning.message, warning.category, warning.filename, warning.lineno)
    return value
