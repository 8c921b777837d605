"""Public files at pinned addresses: taken from `BLMLIB_DATA`, else downloaded once and checked."""

import hashlib
import io
import zipfile
from dataclasses import dataclass
from itertools import islice
from pathlib import Path, PurePosixPath

from blmlib.data.storage import cache_folder, data_folder, whole_or_nothing
from blmlib.errors import InputError, Unavailable


@dataclass(frozen=True)
class RemoteFile:
    """A file's address, the git blob id of its bytes, and its place under `BLMLIB_DATA`.

    The file may be a `member` of the zip archive at the address, and may be only its first `lines`.
    """

    url: str
    blob_id: str
    place: str
    member: str = ""
    lines: int = 0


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
    download_unless_there(remote, cached)
    return cached


def download_unless_there(remote: RemoteFile, target: Path) -> None:
    """Leave a copy whose checksum is right at `target`."""
    if not (target.is_file() and blob_id(target) == remote.blob_id):
        _download(remote, target)


def _download(remote: RemoteFile, target: Path) -> None:
    import pooch
    import requests

    part = f"its member {remote.member}" if remote.member else "it"
    part = f"the first {remote.lines:,} lines of {part}" if remote.lines else part
    by_hand = f"Download it elsewhere and put {part} at $BLMLIB_DATA/{remote.place}."
    with whole_or_nothing(target) as draft:
        try:
            pooch.HTTPDownloader(progressbar=True, timeout=30)(remote.url, str(draft), None)
        except requests.RequestException as error:
            answer = error.response
            cause = "no connection" if answer is None else f"the server answered {answer.status_code}"
            raise Unavailable(f"Cannot download {remote.url}: {cause}. {by_hand}") from None
        try:
            draft.write_bytes(_wanted_part(remote, draft.read_bytes()))
        except (zipfile.BadZipFile, KeyError):
            raise InputError(f"{remote.url} did not give an archive with {remote.member}. {by_hand}") from None
        if (found := blob_id(draft)) != remote.blob_id:
            raise InputError(
                f"{remote.url} did not give the published file: "
                f"its git blob id is {found}, not {remote.blob_id}. {by_hand}"
            )


def _wanted_part(remote: RemoteFile, content: bytes) -> bytes:
    if remote.member:
        content = zipfile.ZipFile(io.BytesIO(content)).read(remote.member)
    return b"".join(islice(io.BytesIO(content), remote.lines or None))
