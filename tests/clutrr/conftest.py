import pytest
from support import SHARED

from blmlib.clutrr.kinship.generation import Generator


@pytest.fixture(scope="session")
def generator():
    return Generator()


@pytest.fixture
def released(monkeypatch):
    if not (SHARED / "clutrr").is_dir():
        pytest.skip("the CLUTRR release is not in ../shared/data/clutrr")
    monkeypatch.setenv("BLMLIB_DATA", str(SHARED))
    return SHARED / "clutrr"
