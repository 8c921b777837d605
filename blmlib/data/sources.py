"""Public files at pinned addresses: taken from `BLMLIB_DATA`, else downloaded once and checked."""

import hashlib
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from blmlib.data.storage import cache_folder, data_folder, whole_or_nothing
from blmlib.errors import InputError, Unavailable


@dataclass(frozen=True)
class RemoteFile:
    """A file's address, the git blob id of its bytes, and its place under `BLMLIB_DATA`."""

    url: str
    blob_id: str
    place: str


def blob_id(path: Path) -> str:
    """What `git hash-object` prints for the file."""
    content = path.read_bytes()
    return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()


def fetch(remote: RemoteFile) -> Path:
    """The path of a local copy whose checksum is right. The file is downloaded if there is none."""
    data = data_folder()
    if data and (local := data / remote.place).is_file():
        if (found := blob_id(local)) != remote.blob_id:
            raise InputError(
                f"{local} is not the published file: its git blob id is {found}, not {remote.blob_id}. "
                "Remove it, or give its path in place of the data set's name."
            )
        return local
    cached = cache_folder() / "downloads" / remote.blob_id / PurePosixPath(remote.place).name
    if not (cached.is_file() and blob_id(cached) == remote.blob_id):
        _download(remote, cached)
    return cached


def _download(remote: RemoteFile, target: Path) -> None:
    import pooch
    import requests

    by_hand = f"Download it elsewhere and put it at $BLMLIB_DATA/{remote.place}."
    with whole_or_nothing(target) as draft:
        try:
            pooch.HTTPDownloader(progressbar=True, timeout=30)(remote.url, str(draft), None)
        except requests.RequestException as error:
            answer = error.response
            cause = "no connection" if answer is None else f"the server answered {answer.status_code}"
            raise Unavailable(f"Cannot download {remote.url}: {cause}. {by_hand}") from None
        if (found := blob_id(draft)) != remote.blob_id:
            raise InputError(
                f"{remote.url} did not give the published file: "
                f"its git blob id is {found}, not {remote.blob_id}. {by_hand}"
            )
