"""Checksums in a run record, and what becomes of a record that is damaged."""

import json
import re
import warnings
from collections.abc import Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

import pandas as pd
from pyarrow import ArrowException
from safetensors import SafetensorError, safe_open

from blmlib.data.storage import check_format, digest, file_checksum, require_writable
from blmlib.errors import InputError

FORMAT = 3
SUMMARY, PREDICTIONS = "run.json", "predictions.parquet"
WEIGHTS, VECTORS = "weights.safetensors", "vectors.parquet"  # a shared record may lack these two
SET_ASIDE = ".damaged"  # hidden, so that no reader counts what it holds
_FIRST_WITH_CHECKSUMS = 3
_OWN_CHECKSUM, _FILE_CHECKSUMS = "record_checksum", "file_checksums"
_REQUIRED = ("format", "experiment", "identity", "config", "metrics", "seconds")


class DamagedRecord(InputError):
    """A file of a record is missing, or is not what was written."""

    def __str__(self) -> str:
        return f"{self.args[0]}. Restore the record from a copy, or repeat the command that made it."


def with_checksums(summary: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """`summary` with a checksum of each file in `folder`, and one of itself.

    Its own is of its values and not of its bytes, since git may change the line ends.
    """
    files = {path.name: file_checksum(path) for path in sorted(folder.iterdir())}
    values = json.loads(json.dumps({**summary, _FILE_CHECKSUMS: files}, allow_nan=False))
    return values | {_OWN_CHECKSUM: _checksum_of(values)}


def read_summary(folder: Path) -> dict[str, Any]:
    """A record's run.json, checked."""
    path = folder / SUMMARY
    try:
        summary = json.loads(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(f"{path}: no such file.") from None
    except (ValueError, RecursionError):
        raise DamagedRecord(f"{path} is damaged: it is not valid JSON") from None
    if not isinstance(summary, dict) or not isinstance(summary.get("format"), int) or summary["format"] < 1:
        raise DamagedRecord(f"{path} is not a blmlib run record, or is damaged")
    # One flipped bit makes a 7 of a 3. A record that is ours but for that digit is not one of a later blmlib.
    if summary["format"] > FORMAT and summary.get(_OWN_CHECKSUM) != _checksum_of(summary | {"format": FORMAT}):
        check_format(summary["format"], FORMAT, path)
    if missing := [key for key in _REQUIRED if key not in summary]:
        raise DamagedRecord(f"{path} is damaged: it lacks {missing[0]!r}")
    has_checksum = summary["format"] >= _FIRST_WITH_CHECKSUMS or _OWN_CHECKSUM in summary
    if has_checksum and summary.get(_OWN_CHECKSUM) != _checksum_of(summary):
        raise DamagedRecord(f"{path} is damaged: it does not match its checksum")
    return summary


def checked_file(folder: Path, name: str, summary: Mapping[str, Any]) -> Path | None:
    """A file of a record, compared with its checksum if it has one. None if it is absent and may be."""
    path, expected = folder / name, summary.get(_FILE_CHECKSUMS, {}).get(name)
    if not path.is_file():
        if name == PREDICTIONS or (expected and name not in (WEIGHTS, VECTORS)):
            raise DamagedRecord(f"{path} is missing")
        return None
    if expected and file_checksum(path) != expected:
        raise DamagedRecord(f"{path} is damaged: it does not match its checksum")
    return path


def read_parquet(path: Path) -> pd.DataFrame:
    """A table of a record."""
    with path.open("rb"):  # so that a file which we may not read is not taken for a damaged one
        try:
            return pd.read_parquet(path)
        except (OSError, ValueError, ArrowException):
            raise DamagedRecord(f"{path} is damaged: it is not a whole Parquet file") from None


def open_weights(path: Path, framework: str) -> Any:
    """The weights of a record, as `safe_open` gives them."""
    try:
        return safe_open(path, framework)
    except SafetensorError:
        raise DamagedRecord(f"{path} is damaged: it is not a whole safetensors file") from None


def damage_in(folder: Path) -> str | None:
    """What is wrong with the record in `folder`, if it holds one. A record of a later blmlib is not judged."""
    if is_vacant(folder):
        return None
    if not (folder / SUMMARY).is_file():
        return f"{folder / SUMMARY} is missing"
    try:
        summary = read_summary(folder)
        if re.fullmatch("[0-9a-f]{16}", folder.name) and summary["identity"] != folder.name:
            return f"{folder} holds the record of another run, {summary['identity']}"
        for name in summary.get(_FILE_CHECKSUMS, [PREDICTIONS]):
            checked_file(folder, name, summary)
        if _FILE_CHECKSUMS not in summary:  # an older record can only be parsed
            for path in folder.glob("[!.]*.parquet"):
                read_parquet(path)
            if (folder / WEIGHTS).is_file():
                open_weights(folder / WEIGHTS, "numpy")
    except DamagedRecord as damage:
        return str(damage.args[0])
    except InputError:
        return None
    return None


def is_vacant(folder: Path) -> bool:
    """Whether there is nothing at `folder`, not even the remains of a record."""
    return not (any(folder.iterdir()) if folder.is_dir() else folder.exists())


def set_aside_if_damaged(folder: Path) -> None:
    """Move a damaged record to where no reader counts it, and warn. Nothing is deleted."""
    if damage := damage_in(folder):
        require_writable(aside := folder.parent / SET_ASIDE)
        place = next(path for number in count(1) if not (path := aside / f"{folder.name}-{number}").exists())
        with suppress(FileNotFoundError):  # another process moved it first
            folder.rename(place)
            warnings.warn(f"{damage}. What was left of the record is kept in {place}.", stacklevel=2)


def _checksum_of(summary: Mapping[str, Any]) -> str:
    return digest({key: value for key, value in summary.items() if key != _OWN_CHECKSUM})
