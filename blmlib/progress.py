"""Progress and warnings that reach whoever is watching. `BLMLIB_QUIET=1` turns the progress off."""

import os
import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TextIO

from tqdm import tqdm

_NAMED_RUNS = 10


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


class RunWarning(UserWarning):
    """A warning that one run of a sweep gave in its own process."""

    def __init__(self, run: str, text: str) -> None:
        super().__init__(run, text)
        self.run, self.text = run, text

    def __str__(self) -> str:
        return f"{self.run}: {self.text}"


@contextmanager
def each_warning_once() -> Iterator[None]:
    """Print each warning once, as one line. At the end, name the further runs that gave the warning of another."""
    sources: dict[str, list[str | None]] = {}

    def show(message: Warning | str, *_: Any, **__: Any) -> None:
        run, text = (message.run, message.text) if isinstance(message, RunWarning) else (None, str(message))
        if (text := " ".join(text.split())) not in sources:
            tqdm.write(f"Warning: {run}: {text}" if run else f"Warning: {text}", file=sys.stderr)
        sources.setdefault(text, []).append(run)

    earlier, warnings.showwarning = warnings.showwarning, show
    try:
        yield
    finally:
        warnings.showwarning = earlier
        for first, *later in dict.fromkeys(map(tuple, sources.values())):
            if first and (others := [run for run in later if run]):
                names = "; ".join(others[:_NAMED_RUNS])
                if len(others) > _NAMED_RUNS:
                    names += f"; and {len(others) - _NAMED_RUNS:,} more"
                print(f"The warning of {first} also came from: {names}.", file=sys.stderr)


def warnings_in(printed: str) -> list[str]:
    """The different warnings in what another of blmlib's processes printed."""
    return list(dict.fromkeys(re.findall(r"\bWarning: ([^\r\n]+)", printed)))


def _live() -> bool:
    return "JPY_SESSION_NAME" in os.environ


def _stream() -> TextIO:
    in_batch_kernel = "ipykernel" in sys.modules and not _live()
    return (sys.__stderr__ if in_batch_kernel else None) or sys.stderr
