"""Failures that the user can mend. They are shown as one message, without a traceback."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches


class BlmlibError(Exception):
    """A failure whose message names the cause."""

    def _render_traceback_(self) -> list[str]:
        # IPython shows this in place of the stack, in a live notebook and under papermill.
        return [f"{type(self).__name__}: {self}"]


class InputError(BlmlibError, ValueError):
    """A file, name or parameter that cannot be used. It is a `ValueError`, and its message names the cause.

    >>> import blmlib
    >>> try:
    ...     blmlib.permutations("The baker opened her shop.", count=0)
    ... except blmlib.InputError as error:
    ...     print(error)
    Parameter count: 0 is not a whole number from 1.
    """


class Unavailable(InputError):
    """A model or a public file that cannot be had here and now."""


class StorageError(BlmlibError, OSError):
    """A file that cannot be written, as on a full disk."""


def suggest(name: str, known: Iterable[str]) -> str:
    """A hint for a name that is not among `known`: the nearest one, or else all of them."""
    names = list(known)
    if nearest := get_close_matches(name, names, n=1):
        return f"Did you mean {nearest[0]!r}?"
    return f"Choose from: {', '.join(names)}."


def one_of(name: str, known: Collection[str], parameter: str = "") -> str:
    """`name`, if it is known. A validator leaves `parameter` out, since its field is named for it."""
    if name not in known:
        place = f"Parameter {parameter}: " if parameter else ""
        raise InputError(f"{place}{name!r} is unknown. {suggest(str(name), known)}")
    return name


def shorten(text: str, width: int = 60) -> str:
    """Quote a user's text for a message."""
    return repr(text if len(text) <= width else text[:width] + "…")
