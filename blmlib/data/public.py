"""The public data sets that the book's sweep files name, downloaded when no such path exists."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

from blmlib.data.sources import RemoteFile, download_unless_there
from blmlib.data.storage import find_data, public_folder
from blmlib.data.textfiles import read_yaml
from blmlib.progress import announce


class PublicSet(NamedTuple):
    """Some files from one source. `what` says what they are, and whether they are only a part of the data set."""

    what: str
    files: list[RemoteFile]


@cache
def public_sets() -> list[PublicSet]:
    """Every source, with its files."""
    return [
        PublicSet(
            source["what"],
            [
                RemoteFile(url, blob, place, name if url.endswith(".zip") else "", int(source.get("lines", 0)))
                for place, (name, blob) in source["files"].items()
                for url in [source["url"].format(name)]
            ],
        )
        for source in read_yaml(Path(__file__).with_name("public_files.yml"))
    ]


def find_or_download(name: str) -> Path | None:
    """As `find_data`, or else the downloaded copy of a public file or folder, such as `blimp`."""
    if path := find_data(name):
        return path
    place = name.strip().rstrip("/")
    for what, files in public_sets():
        if wanted := [file for file in files if f"{file.place}/".startswith(f"{place}/")]:
            _say_once(what)
            path = public_folder() / place
            for file in wanted:
                download_unless_there(file, public_folder() / file.place)
    return path


@cache
def _say_once(what: str) -> None:
    announce(f"Using the book's public copy of this data set. {what}.")
