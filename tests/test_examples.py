"""The examples in the library's docstrings, and what the API pages promise of each entry."""

import doctest
import inspect
import pkgutil
import re
import runpy
from importlib import import_module

import pytest
from support import ROOT

import blmlib
from blmlib.blm.solvers import registry
from blmlib.blm.solvers.settings import SolverSettings

SOURCES = [path for path in sorted(ROOT.glob("blmlib/**/*.py")) if ">>> " in path.read_text("utf-8")]
PAGES = sorted(ROOT.glob("book/api*.md"))
# Each entry's name, with the options that stand below it.
ENTRIES = dict(re.findall(r"\.\. auto\w+:: ([\w.]+).*\n((?: +:.*\n)*)", "".join(p.read_text("utf-8") for p in PAGES)))
LISTED = {name: pkgutil.resolve_name(name) for name in ENTRIES}
# A reader pastes these, so they must do their own imports.
STANDALONE = {f"{each.__module__}.{each.__qualname__}" for each in LISTED.values()} - {
    "blmlib.display.exports.Exhibits"
}


def arguments(value):
    if hasattr(value, "model_fields"):
        return set(value.model_fields)
    if inspect.isclass(value) and issubclass(value, Exception):
        return set()
    return set(inspect.signature(value).parameters) - {"self"}


def described(value):
    found = re.findall(r"(?m)^:param (\w+): (\S.*(?:\n +.*)*)", inspect.cleandoc(value.__doc__ or ""))
    return {name: " ".join(text.split()) for name, text in found}


def methods_shown(name):
    if not (option := re.search(r":members:(.*)", ENTRIES[name])):
        return []
    members = re.findall(r"\w+", option[1]) or [each for each in vars(LISTED[name]) if not each.startswith("_")]
    found = [getattr(LISTED[name], member, None) for member in members]
    return [each for each in found if inspect.isfunction(each) or inspect.ismethod(each)]


@pytest.mark.parametrize("path", SOURCES, ids=lambda path: path.stem)
def test_a_docstrings_example_gives_what_it_shows(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(registry, "_registered", {})
    runner = doctest.DocTestRunner(verbose=False)
    for test in doctest.DocTestFinder().find(import_module(".".join(path.relative_to(ROOT).with_suffix("").parts))):
        if test.name in STANDALONE:
            test.globs = {"__name__": "__main__"}
        runner.run(test)
    assert runner.tries and not runner.failures


def test_the_api_pages_list_every_public_name():
    assert {f"blmlib.{name}" for name in blmlib.__all__} <= set(LISTED)


def test_the_index_links_to_each_page_and_names_its_entries():
    paragraphs = (ROOT / "book/api.md").read_text("utf-8").split("\n\n")
    for page in ROOT.glob("book/api_*.md"):
        [paragraph] = [each for each in paragraphs if f"({page.name})" in each]
        assert re.findall(r"`(\w+)`", paragraph) == re.findall(r"auto\w+:: [\w.]*\.(\w+)", page.read_text("utf-8"))


@pytest.mark.parametrize("name", LISTED)
def test_an_entry_has_an_example_and_describes_each_parameter(name):
    assert not inspect.ismodule(LISTED[name]), "List its functions one by one."
    assert any(example.want for example in doctest.DocTestParser().get_examples(LISTED[name].__doc__))
    for each in [LISTED[name], *methods_shown(name)]:
        assert set(described(each)) == arguments(each), each.__qualname__


def test_the_estimator_describes_its_settings_as_the_train_notebook_does():
    meanings = runpy.run_path(str(ROOT / "book/parameter_tables.py"))["meanings"](SolverSettings)
    del meanings["system"]  # the estimator also takes a class
    assert meanings.items() <= described(blmlib.BlmSolver).items()
