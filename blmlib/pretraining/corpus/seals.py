"""Checksums kept inside a folder, so that a damaged corpus or checkpoint is never trained on."""

import json
from pathlib import Path

from blmlib.data.storage import file_checksum, write_file

SEAL = "checksums.json"


def seal(folder: Path) -> None:
    """Note the checksum of each file in `folder`. Call it when all are written."""
    files = [file for file in sorted(folder.iterdir()) if file.name != SEAL]
    write_file(folder / SEAL, json.dumps({file.name: file_checksum(file) for file in files}, indent=1).encode())


def is_intact(folder: Path) -> bool:
    """Whether `folder` was sealed, and still has those files unchanged."""
    try:
        noted = json.loads((folder / SEAL).read_bytes())
        return bool(noted) and all(file_checksum(folder / name) == value for name, value in noted.items())
    except (OSError, ValueError, AttributeError):
        return False
