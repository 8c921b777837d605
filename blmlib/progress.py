"""Progress that reaches whoever is watching. `BLMLIB_QUIET=1` turns it off."""

import os
import sys
from typing import Any, TextIO

from tqdm import tqdm


def progress_bar(description: str, total: int | None, unit: str, shown: bool = True, **options: Any) -> tqdm:
    """A bar in the cell of a live notebook, and otherwise on the terminal, even under papermill."""
    stream = _stream()
    return tqdm(
        desc=description,
        total=total,
        unit=unit,
        file=stream,
        mininterval=0.2 if _live() or stream.isatty() else 10,  # a log file gets a line now and then
        disable=not shown or bool(os.environ.get("BLMLIB_QUIET")),
        **options,
    )


def announce(message: str) -> None:
    """One line where the bars go."""
    if not os.environ.get("BLMLIB_QUIET"):
        tqdm.write(message, file=_stream())


def _live() -> bool:
    return "JPY_SESSION_NAME" in os.environ


def _stream() -> TextIO:
    in_batch_kernel = "ipykernel" in sys.modules and not _live()
    return (sys.__stderr__ if in_batch_kernel else None) or sys.stderr
