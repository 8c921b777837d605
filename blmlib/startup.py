"""What makes the processes that blmlib starts itself start sooner. Importing the library changes nothing."""

import gc
import sys

YOUNG_OBJECTS = 50_000


def start_quickly() -> None:
    """Save two seconds or more wherever JupyterLab is installed. Call it before anything imports nbformat."""
    # JupyterLab installs this module, and jsonschema then compiles its grammars. No notebook's schema needs them.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]


def collect_seldom() -> None:
    """Look for reference cycles less often. It saves too little for blmlib to call it, but older programs may."""
    gc.set_threshold(YOUNG_OBJECTS)
