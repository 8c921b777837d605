"""A program that was written against the release keeps working. Things may be added, and nothing taken away."""

import json
import pkgutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest
from released import surface

RELEASED = json.loads(Path(__file__).with_name("surface.json").read_text("utf-8"))


def accepts(now, released):
    """Whether every call that fitted the released parameters fits the present ones, and means the same."""
    now = [name if (name := each.partition("=")[0]) in released else each for each in now]  # a default may be added
    by_place = released[: released.index("*")] if "*" in released else released
    added = [each for each in now if each not in released]
    optional = all("=" in each or each.startswith("*") for each in added)
    return now[: len(by_place)] == by_place and set(released) <= set(now) and optional


def faults(now, released):
    if isinstance(released, dict):
        lost = [f"lost {name}" for name in released if name not in now]
        return lost + [
            f"{name} {fault}" for name in released if name in now for fault in faults(now[name], released[name])
        ]
    if released is None or (now is not None and accepts(now, released)):
        return []
    return [f"took {released} and takes {now}"]


@pytest.mark.parametrize(
    ("now", "kept"),
    [
        (["a", "b=1", "c=2", "*", "d=3"], True),
        (["a", "b=2", "*", "d=3"], False),
        (["a", "c=2", "b=1", "*", "d=3"], False),
        (["a", "b=1", "*", "d=3", "e"], False),
        (["a", "b=1"], False),
    ],
)
def test_the_check_itself_knows_a_break(now, kept):
    assert (not faults({"call": now}, {"call": ["a", "b=1", "*", "d=3"]})) == kept


def test_every_function_class_and_argument_is_there():
    broken = {}
    for place, released in RELEASED["library"].items():
        module, name = place.split(":")
        try:
            broken[place] = faults(surface.describe(getattr(import_module(module), name)), released)
        except (ImportError, AttributeError) as error:
            broken[place] = [error]
    assert {place: found for place, found in broken.items() if found} == {}


def test_every_command_keeps_its_flags_and_their_defaults():
    now = surface.commands()
    for command, flags in RELEASED["commands"].items():
        assert flags.items() <= now[command].items(), command


def test_every_notebook_keeps_its_parameters_and_a_users_copy_finds_its_imports():
    now = surface.notebooks()
    for name, released in RELEASED["notebooks"].items():
        assert released["parameters"].items() <= now[name]["parameters"].items(), name
        exec("\n".join(released["imports"]), {})
        if released["config"]:
            assert pkgutil.resolve_name(released["config"]) is pkgutil.resolve_name(now[name]["config"])


def test_every_data_set_keeps_its_name():
    assert set(RELEASED["names"]["data sets"]) <= set(surface.data_sets())


def test_the_api_page_of_the_release_names_nothing_that_is_gone():
    assert all(pkgutil.resolve_name(name) for name in RELEASED["names"]["API page"])


def test_an_old_path_and_its_new_one_are_one_module():
    from blmlib._moved import MODULES

    assert set(MODULES) <= {place.partition(":")[0] for place in RELEASED["library"]}
    for old, new in MODULES.items():
        assert import_module(old) is import_module(new) and import_module(old).__spec__.name == new


def test_an_old_module_is_an_attribute_of_its_old_folder_in_a_new_process():
    script = "import blmlib, blmlib.blm; print(blmlib.storage.digest.__module__, blmlib.blm.labels.__name__)"
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed.split() == ["blmlib.data.storage", "blmlib.blm.files.labels"]
