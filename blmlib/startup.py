"""Settings for the processes that blmlib starts itself. Importing the library into a user's own changes nothing."""

import gc
import sys

YOUNG_OBJECTS = 50_000  # Python's 700 spends a quarter of the time that PyTorch takes to import on collecting nothing


def collect_seldom() -> None:
    """Look for reference cycles less often."""
    gc.set_threshold(YOUNG_OBJECTS)


def start_quickly() -> None:
    """For a process that is no notebook's kernel. Call it before anything imports nbformat."""
    collect_seldom()
    # JupyterLab installs it, and jsonschema then compiles its grammars for seconds. No notebook's schema needs them.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
