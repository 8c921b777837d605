"""Limits that turn a slip of the finger into a quick message. The command reads them before any heavy import."""

from blmlib.errors import InputError

MAX_RUNS = 100_000
MAX_SEEDS = 1_000
MAX_WORKERS = 1_024
MAX_THREADS = 1_024
WAIT_MINUTES = 60  # for a new Dask worker, once the last is gone


def require_within(name: str, value: int | None, most: int) -> None:
    """Refuse a count that is given, and is not from 1 to `most`."""
    if value is not None and not 1 <= value <= most:
        raise InputError(f"The number of {name} must be from 1 to {most:,}.")
