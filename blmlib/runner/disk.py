"""What the commands need in order to end with one message, and no partial file, on a full disk."""

import errno
import os
import shutil
from pathlib import Path
from typing import Any

_NO_ROOM = [os.strerror(code) for code in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)]


def lack_of_room(message: str) -> str | None:
    """The system's words for a full disk, if `message` has them. From another process, only a message comes back."""
    return next((words for words in _NO_ROOM if words in message), None)


def copy_folder(source: Path, target: Path, **options: Any) -> None:
    """As `shutil.copytree`, but its error is the first cause, and not a list of every file."""
    try:
        shutil.copytree(source, target, copy_function=shutil.copyfile, **options)
    except shutil.Error as error:
        cause = error.args[0][0][2]
        raise OSError(lack_of_room(cause) or cause) from None
