"""The data of the book's studies is downloaded by name, and is then what the sweep files expect."""

import io
import shutil
import zipfile
from dataclasses import replace

import pytest
from support import ROOT, SHARED, serving

from blmlib.data import public
from blmlib.data.corpora import locate
from blmlib.data.public import PublicSet, public_sets
from blmlib.data.storage import public_folder
from blmlib.data.textfiles import read_yaml
from blmlib.errors import InputError
from blmlib.runner.sweep import Sweep

FILES = {file.place: file for each in public_sets() for file in each.files}


def as_published(file):
    """What the source would give: the whole file, or an archive of the files that share its address."""

    def whole(each):
        return (SHARED / each.place).read_bytes() + (b"a further line\n" if each.lines else b"")

    if not file.member:
        return whole(file)
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for each in (each for each in FILES.values() if each.url == file.url):
            archive.writestr(each.member, whole(each))
    return content.getvalue()


@pytest.fixture
def asked(monkeypatch, tmp_path):
    """A local server stands in for every source, and there is no BLMLIB_DATA."""
    if not (SHARED / "blimp").is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    monkeypatch.delenv("BLMLIB_DATA", raising=False)
    monkeypatch.chdir(tmp_path)
    with serving(lambda path: (200, {}, as_published(FILES[path[1:]]))) as (address, requests):
        local = [
            PublicSet(what, [replace(file, url=f"{address}/{file.place}") for file in files])
            for what, files in public_sets()
        ]
        monkeypatch.setattr(public, "public_sets", lambda: local)
        yield requests


def test_every_file_of_the_books_sweeps_has_a_source_with_its_checksum():
    expected = {}
    for path in (ROOT / "book/studies").glob("*.yml"):
        expected |= read_yaml(path).get("checksums", {})
    of_cards = ("zorro/", "syntaxgym/")  # no sweep file names these
    assert expected == {place: file.blob_id for place, file in FILES.items() if not place.startswith(of_cards)}


def test_each_file_arrives_whole_or_cut_as_the_book_used_it_and_only_once(asked):
    for _ in range(2):
        for place in FILES:
            assert locate(place, "test").read_bytes() == (SHARED / place).read_bytes()
    assert len(asked) == len(FILES)
    assert len(list(locate("blimp/", "test").iterdir())) == 67
    with pytest.raises(InputError, match="neither a path here"):
        locate("blim", "test")


def test_a_sweep_on_downloaded_data_has_the_runs_that_it_has_on_a_local_copy(asked, bert, monkeypatch):
    def planned():
        content = read_yaml(ROOT / "book/studies/verb_probes.yml") | {"grid": {"test": "agreement/gulordava"}}
        content["parameters"] = {"encoder": bert}
        [(identity, cell)] = Sweep(ROOT / "mine.yml", content=content).plan().items()
        return cell.config.for_record(), identity

    downloaded = planned()
    shutil.rmtree(public_folder())
    monkeypatch.setenv("BLMLIB_DATA", str(SHARED))
    assert downloaded == planned() and downloaded[0]["test"] == "agreement/gulordava"
    assert asked and not public_folder().exists()
