"""A model in a local folder is known by its content."""

import os
import time
from functools import lru_cache
from pathlib import Path

from blmlib.data.storage import digest, file_checksum
from blmlib.errors import InputError

LOCAL = "local-"
# The files that decide a model's vectors: weights, config and tokenizer.
_HASHED_SUFFIXES = (".safetensors", ".json", ".txt", ".model", ".codes", ".spm")


def revision_of(folder: Path) -> str:
    """`local-` and a hash of the model's files. A file is read again only if it may have changed."""
    try:
        files = sorted(path for path in folder.iterdir() if path.suffix in _HASHED_SUFFIXES and path.is_file())
        return LOCAL + digest({path.name: _checksum(path) for path in files})[:32]
    except OSError as error:
        raise InputError(f"Encoder {folder} cannot be read: {error.strerror}.") from None


def _checksum(path: Path) -> str:
    if _may_change_unseen(status := path.stat()):
        return file_checksum(path)
    return _remembered_checksum(path, (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))


def _may_change_unseen(status: os.stat_result) -> bool:
    # A copy can keep a file's size and date, but not its ctime. On Windows that is only the time of creation.
    tick = 0.02 if status.st_ctime_ns % 10**9 else 2.0  # two writes within one tick of the disk's clock look alike
    return os.name == "nt" or time.time() - status.st_ctime < tick


@lru_cache(maxsize=4096)
def _remembered_checksum(path: Path, _stamp: tuple[int, ...]) -> str:
    return file_checksum(path)
