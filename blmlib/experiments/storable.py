"""Refuse, before any work, a value or a name that could not be written down afterwards."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from blmlib.errors import InputError, shorten

MAX_DIGITS = 40
MAX_NAME_BYTES = 255  # of one file or folder, on every common file system
_SURROGATE = re.compile("[\ud800-\udfff]")  # how Python holds a byte of a name that is not UTF-8


def require_storable(parameters: Mapping[str, Any]) -> None:
    """Refuse a parameter that no notebook or record could hold."""
    for name, value in parameters.items():
        for each in (name, *(value if isinstance(value, list | tuple) else [value])):
            if isinstance(each, int) and abs(each) >= 10**MAX_DIGITS:
                raise InputError(f"Parameter {name}: the number has more than {MAX_DIGITS} digits.")
            if isinstance(each, str | Path) and _SURROGATE.search(str(each)):
                raise InputError(
                    f"Parameter {ascii(name)[1:-1]}: {shorten(str(each))} is not valid UTF-8 text. "
                    "If it names a file or a folder, rename that."
                )


def usable_path(path: Path) -> Path:
    """`path` with its ~ expanded, if a file can have that name."""
    try:
        name = os.fsencode(os.path.expanduser(path))  # noqa: PTH111  (Path's would raise for an unknown ~name)
    except ValueError:
        name = b"\0"
    if b"\0" in name:
        raise InputError(f"{shorten(str(path))} has a character that no file name can have.")
    if any(len(os.fsencode(part)) > MAX_NAME_BYTES for part in path.parts):
        raise InputError(f"{shorten(str(path))} is too long: a file or folder name has at most {MAX_NAME_BYTES} bytes.")
    return Path(os.fsdecode(name))
