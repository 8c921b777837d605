"""What several commands do with their arguments."""

from pathlib import Path

from blmlib.errors import InputError

# typer has no option that repeats and takes two values, so -p NAME VALUE is read from the extra arguments.
TAKES_PARAMETERS = {"allow_extra_args": True, "ignore_unknown_options": True}


def refuse_to_replace(paths: list[Path]) -> None:
    """No command replaces a file of the user's."""
    for path in paths:
        if path.exists():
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
