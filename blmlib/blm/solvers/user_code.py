"""A checksum of a user's own system, so that an edit or a variant is never taken for a run that is recorded."""

import inspect
import linecache
import marshal
from functools import cache
from typing import Any

from torch import nn

from blmlib.data.storage import digest


def checksum_of(system: object, solver: nn.Module) -> str:
    """A hash of the network's layers, and of the source and the plain values of each of the user's classes."""
    classes = {base for each in (system, *solver.modules()) for base in type(each).__mro__ if is_users(base)}
    code = sorted([cls.__name__, _source_of(cls), repr(_values_of(cls))] for cls in classes)
    own_layers = [_plain(vars(module)) for module in solver.modules() if is_users(type(module))]
    of_every_module = vars(nn.Module())
    layers = [{name: value for name, value in each.items() if name not in of_every_module} for each in own_layers]
    shapes = [list(weights.shape) for weights in solver.parameters()]
    return digest([code, repr(layers), repr(solver), shapes])[:12]


def is_users(cls: type) -> bool:
    """Whether a class comes from outside blmlib and the libraries that it builds on."""
    return cls.__module__.partition(".")[0] not in ("blmlib", "torch", "transformers", "builtins")


def remember_sources(system: type) -> None:
    """Read the source of a system, and of every network that the user has defined so far."""
    classes = [system, nn.Module]
    for cls in classes:
        classes += cls.__subclasses__()
        if is_users(cls):
            _source_of(cls)


@cache
def _source_of(cls: type) -> str:
    """The files or notebook cells that hold a class's methods."""
    texts = set()
    for code in (member.__code__ for member in vars(cls).values() if inspect.isfunction(member)):
        linecache.checkcache(code.co_filename)
        texts.add("".join(linecache.getlines(code.co_filename)) or marshal.dumps(code).hex())  # python -c has no file
    return "".join(sorted(texts))


def _values_of(cls: type) -> dict[str, Any]:
    """A class's attributes, and the outer variables that its methods read. A loop may change these and no source."""
    values = dict(vars(cls))
    for method in filter(inspect.isfunction, vars(cls).values()):
        outer = inspect.getclosurevars(method)
        values |= {f"outer {name}": value for name, value in {**outer.globals, **outer.nonlocals}.items()}
    return _plain(values)


def _plain(values: dict[str, Any]) -> dict[str, Any]:
    """Those that are numbers, texts or collections of these, and so are written the same way in every process."""

    def is_plain(value: Any) -> bool:
        if isinstance(value, list | tuple | dict):
            return all(map(is_plain, value.items() if isinstance(value, dict) else value))
        return isinstance(value, int | float | str | None)

    return {name: values[name] for name in sorted(values) if not name.endswith("__") and is_plain(values[name])}
