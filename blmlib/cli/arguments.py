"""What several commands do with their arguments."""

import os
from pathlib import Path
from typing import Annotated

import typer

from blmlib.errors import InputError

# typer has no option that repeats and takes two values, so -p NAME VALUE is read from the extra arguments.
TAKES_PARAMETERS = {"allow_extra_args": True, "ignore_unknown_options": True}

Columns = Annotated[str | None, typer.Option(help="Other names for the columns, as in USUAL=MINE,USUAL=MINE.")]
Classes = Annotated[str | None, typer.Option(help="Other names for the labels, as in MINE=USUAL,MINE=USUAL.")]
Encoding = Annotated[str | None, typer.Option(help="The file's, such as cp1251. [default: found by chardet]")]
Quoting = Annotated[str, typer.Option(help="csv if quotation marks enclose cells, and none if they are text.")]


def refuse_to_replace(paths: list[Path]) -> None:
    """No command replaces a file of the user's."""
    for path in paths:
        if os.path.lexists(path):
            raise InputError(f"{path} exists already. Remove it or choose another name.")


def parameter_pairs(arguments: list[str]) -> dict[str, str]:
    """The values of each -p NAME VALUE."""
    values = {}
    for start in range(0, len(arguments), 3):
        flag, *pair = arguments[start : start + 3]
        if flag not in ("-p", "--parameters") or len(pair) < 2 or "-p" in pair:
            raise InputError(f"Expected -p NAME VALUE, not {' '.join([flag, *pair])!r}.")
        if pair[0] in values:
            raise InputError(f"Parameter {pair[0]} is given twice.")
        values[pair[0]] = pair[1]
    return values


def names_and_parameters(arguments: list[str], at_least: int = 1) -> tuple[list[str], dict[str, str]]:
    """The plain words among the arguments, and the values of each -p NAME VALUE."""
    names, flagged, left = [], [], list(arguments)
    while left:
        if left[0].startswith("-"):
            flagged += left[:3]
            del left[:3]
        else:
            names.append(left.pop(0))
    values = parameter_pairs(flagged)
    if len(names) < at_least:
        raise InputError("Name at least one model.")
    return names, values
