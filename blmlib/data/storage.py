"""Where blmlib keeps files, and how it writes them so that none is ever left half written."""

import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import platformdirs

from blmlib.data.textfiles import whole_number
from blmlib.errors import BlmlibError, InputError, StorageError, shorten

MOST_PARTS_OF_A_PATH = 32  # between commas


def cache_folder() -> Path:
    """`BLMLIB_CACHE`, or the user's cache folder."""
    return Path(os.environ.get("BLMLIB_CACHE") or platformdirs.user_cache_dir("blmlib")).expanduser()


def data_folder() -> Path | None:
    """`BLMLIB_DATA`, if it is set."""
    folder = os.environ.get("BLMLIB_DATA")
    return Path(folder).expanduser() if folder else None


def public_folder() -> Path:
    """Where the public data sets are downloaded to. It is laid out as `BLMLIB_DATA` would be."""
    return cache_folder() / "downloads" / "public"


def find_data(name: str | os.PathLike[str]) -> Path | None:
    """The path if it exists, or else the same path under `BLMLIB_DATA` if that does."""
    # Path's own methods would raise for a name that merely starts with a tilde, or is too long for a file.
    path, data = Path(os.path.expanduser(name)), data_folder()  # noqa: PTH111
    return next((place for place in (path, data and data / path) if place and os.path.exists(place)), None)  # noqa: PTH110


def names_in(listed: str | None) -> list[str]:
    """Split a comma-separated list of data sets. An existing path is kept whole, even if it holds commas."""
    names, parts = [], listed.split(",") if listed else []
    while parts:
        lengths = range(min(len(parts), MOST_PARTS_OF_A_PATH), 1, -1)
        length = next((length for length in lengths if find_data(",".join(parts[:length]).strip())), 1)
        names.append(",".join(parts[:length]).strip())
        del parts[:length]
    return names


def short_name(path: Path, parts: int = 1) -> str:
    """A path as a record names it: relative to `BLMLIB_DATA`, or else its last `parts`, to hide local folders."""
    for root in (data_folder(), public_folder()):
        if root and root.resolve() in path.parents:
            return storable_name(path.relative_to(root.resolve()).as_posix())
    return storable_name("/".join(path.parts[1:][-parts:]))


def storable_name(name: str) -> str:
    """A file's name need not be UTF-8, but what a record calls it must be."""
    return os.fsencode(name).decode(errors="backslashreplace")


def digest(value: Any) -> str:
    """The SHA-256 of a JSON value, whatever the order of its keys."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def checksum(label: str, *contents: bytes | memoryview) -> str:
    """A hash of a label and the bytes that go with it, to detect a damaged file."""
    running = hashlib.sha256(label.encode())
    for content in contents:
        running.update(content)
    return running.hexdigest()[:32]


def file_checksum(path: Path) -> str:
    """The SHA-256 of a file of any size."""
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def check_format(found: object, newest: int, where: object) -> None:
    """Refuse a stored file whose format version this release does not know."""
    version = whole_number(found)
    if not version:
        raise InputError(f"{where}: its format version, {shorten(str(found))}, is not a whole number from 1.")
    if version > newest:
        raise InputError(f"{where} has format version {version}; this blmlib reads up to {newest}. Upgrade blmlib.")


def require_writable(folder: Path) -> None:
    """Fail now, rather than after long work, if nothing can be written in `folder`."""
    with _as_storage_error(folder):
        folder.mkdir(parents=True, exist_ok=True)
        probe = folder / f".probe-{uuid.uuid4().hex}"
        try:
            probe.write_bytes(b"\0")
        finally:
            probe.unlink(missing_ok=True)


@contextmanager
def whole_or_nothing(target: Path) -> Iterator[Path]:
    """Yield a hidden path to write a file or a folder at; it becomes `target` by one rename."""
    draft = target.with_name(f".draft-{uuid.uuid4().hex}{target.suffix}")
    try:
        with _as_storage_error(target):
            target.parent.mkdir(parents=True, exist_ok=True)
            yield draft
            for path in draft.iterdir() if draft.is_dir() else [draft]:
                if path.is_file():
                    with path.open("rb+") as written:  # else a power cut can leave a renamed, empty file
                        os.fsync(written.fileno())
            draft.replace(target)
    finally:
        if draft.is_dir():
            shutil.rmtree(draft, ignore_errors=True)
        elif draft.exists():
            draft.unlink()


def write_file(target: Path, content: bytes) -> None:
    """Write `content` whole or not at all."""
    with whole_or_nothing(target) as draft:
        draft.write_bytes(content)


@contextmanager
def _as_storage_error(target: Path) -> Iterator[None]:
    try:
        yield
    except BlmlibError:
        raise
    except OSError as error:
        raise StorageError(
            f"Cannot write {target}: {error.strerror or error}. Free some space or choose another folder."
        ) from error
