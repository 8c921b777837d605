"""Kinship templates that ask for too much are refused."""

import json

import pytest

from blmlib.clutrr.kinship.generation import Generator
from blmlib.errors import InputError

FACT = "{B} is {A}'s {AB}."
CROWD = "ENT_0_male has a son, ENT_1_male."
TOO_MUCH = {
    "long.yml": (f'any: ["{FACT}{" ha" * 1700}"]', "has 5,118 characters; the limit is 5,000"),
    "filled.yml": (f'any: ["{FACT}{" {A}{B}" * 700}"]', "filled in, .* the limit is 5,000"),
    "aliases.yml": (f'any: [&a "{FACT}{" ha" * 1000}"{", *a" * 400}]', "characters; the limit is 1,000,000"),
    "long.json": (json.dumps({"son": {"male-male": [CROWD + " ha" * 1700]}}), "the limit is 5,000"),
    "many.json": (json.dumps({"son": {"male-male": [CROWD] * 50_001}}), "50,001 templates; the limit is 50,000"),
}


@pytest.mark.parametrize("name", TOO_MUCH)
def test_too_much_is_refused(name, tmp_path):
    text, message = TOO_MUCH[name]
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        next(Generator(templates=tmp_path / name).stream(1, 2))
