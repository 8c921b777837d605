import shutil

import pytest
from support import ROOT


@pytest.fixture
def toy(tmp_path, monkeypatch):
    """Work in a folder that has the toy experiment."""
    shutil.copytree(ROOT / "tests/toy", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
