"""A program that was written against the release keeps working. Things may be added, and nothing taken away."""

import json
import pkgutil
from importlib import import_module
from pathlib import Path

import pytest
from released import surface

RELEASED = json.loads(Path(__file__).with_name("surface.json").read_text("utf-8"))


def accepts(now, released):
    """Whether every call that fitted the released parameters fits the present ones, and means the same."""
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
