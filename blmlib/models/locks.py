"""Keep two processes from doing the same work, where the file system allows it."""

import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from blmlib.progress import announce


@contextmanager
def locked(path: Path, waiting: str = "") -> Iterator[None]:
    """Hold the lock file `path`, and announce `waiting` if another process has it.

    Some network file systems have no locks. The work then goes on without one, so it must be safe to do twice.
    """
    with ExitStack() as held:
        lock = FileLock(path)
        try:
            try:
                held.enter_context(lock.acquire(timeout=1))
            except Timeout:
                if waiting:
                    announce(waiting)
                held.enter_context(lock.acquire())
        except (OSError, NotImplementedError) as error:
            message = f"{path.parent} cannot be locked ({error}), so two processes may do the same work."
            warnings.warn(message, stacklevel=1)
        yield
