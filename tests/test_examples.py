"""The examples in the library's docstrings."""

import doctest
from importlib import import_module

import pytest
from support import ROOT

from blmlib.blm.solvers import registry

SOURCES = [path for path in sorted(ROOT.glob("blmlib/**/*.py")) if ">>> " in path.read_text("utf-8")]


@pytest.mark.parametrize("path", SOURCES, ids=lambda path: path.stem)
def test_a_docstrings_example_gives_what_it_shows(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(registry, "_registered", {})
    found = doctest.testmod(import_module(".".join(path.relative_to(ROOT).with_suffix("").parts)))
    assert found.attempted and not found.failed
