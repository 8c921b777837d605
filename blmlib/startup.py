"""How the processes that blmlib starts itself are set up. Importing the library changes nothing."""

import gc
import os
import signal
import sys
import threading
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

YOUNG_OBJECTS = 50_000


def start_quickly() -> None:
    """Save two seconds or more wherever JupyterLab is installed. Call it before anything imports nbformat."""
    # JupyterLab installs this module, and jsonschema then compiles its grammars. No notebook's schema needs them.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]


def shorten_warnings() -> None:
    """Print a warning as one line, without the place in the code. `progress.warnings_in` finds such lines again."""
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {' '.join(str(message).split())}\n"


def start_anew(environment: Mapping[str, str]) -> None:
    """In a kernel that has forgotten its variables, get ready for the next notebook."""
    os.environ.update(environment)
    with warnings.catch_warnings():  # a change of the filters makes Python show each warning once more
        pass
    gc.collect()
    gc.freeze()  # what is left is modules, and the next collection need not go through them again


@contextmanager
def stopping_on_signals() -> Iterator[None]:
    """Let SIGINT and SIGTERM unwind the program, so that it tidies up, and then end it with one line."""
    received: list[int] = []

    def interrupt(number: int, _: object) -> None:
        received.append(number)
        raise KeyboardInterrupt

    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    earlier = {number: signal.signal(number, interrupt) for number in numbers}
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
        if received:  # whatever error the interruption became on its way
            print("Stopped.", file=sys.stderr)
            sys.exit(128 + received[0])


def collect_seldom() -> None:
    """Look for reference cycles less often. It saves too little for blmlib to call it, but older programs may."""
    gc.set_threshold(YOUNG_OBJECTS)
