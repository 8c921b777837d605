"""A short template that asks for too much is refused, and one with chosen substitutes needs no model."""

import pytest
import yaml

from blmlib import read_problems
from blmlib.blm.generate import patterns
from blmlib.blm.generate.language import Language
from blmlib.blm.generate.templates import BUILT_IN
from blmlib.errors import InputError

FEATURES = [f"f{number}" for number in range(24)]
DOUBLING = {f"p{n}": f"{{p{n + 1}}}{{p{n + 1}}}" for n in range(30)} | {"sentence": "{noun} {n} {p0}"}
TOO_MUCH = {
    "ten constant features": ({"constant": {name: [*"abcd"] for name in FEATURES[:10]}}, {}, "2,097,152 matrices"),
    "many paces": ({"paces": {name: [*range(1, 30)] for name in FEATURES}}, {}, "paces combine past the limit"),
    "24 crossed lists": (
        {"crossed": [[{"label": name, "set": {name: "b"}}] for name in FEATURES]},
        {},
        "limit of 1,000 candidates",
    ),
    "large matrices": ({"rows": 100, "constant": {n: [*"abcd"] for n in FEATURES[:7]}}, {}, "2,000,000 sentences"),
    "many rows": ({"rows": 10**9}, {}, "at most 100 items"),
    "doubling phrases": ({}, {"phrases": DOUBLING | {"p30": "ha"}}, "'p18' is longer than the limit of 5,000"),
    "a long sentence": ({}, {"phrases": {"sentence": "{noun} {n}" + " ha" * 1700}}, "longer than the limit of 5,000"),
    "doubling rules": ({}, {"spelling": [[".", r"\g<0>\g<0>"]] * 30}, "spelling rule .* longer than the limit"),
    "deep braces": ({}, {"phrases": {"sentence": "{" * 2000 + "n" + "}" * 2000}}, "limit of 100 levels"),
    "many features": ({}, {"features": {f"f{n}": ["a"] for n in range(101)}}, "at most 100 items"),
}


def template(folder, in_set, changes):
    matrices = {"rows": 3, "paces": {"n": [1]}, "wrong": [{"label": "Number", "set": {"n": "other"}}]}
    content = {
        "format": 1,
        "lexicon": "words.csv",
        "features": {"n": ["one", "two"]} | {name: [*"abcd"] for name in FEATURES},
        "phrases": {"sentence": "{noun} {n}"},
        "sets": {"standard": matrices | in_set},
    }
    (folder / "words.csv").write_text("seed,noun\ngoat,goat\n")
    (path := folder / "mine.yml").write_text(yaml.safe_dump(content | changes))
    return path


@pytest.mark.parametrize("case", TOO_MUCH)
def test_too_much_is_refused_before_the_matrices_are_built(case, tmp_path, monkeypatch):
    built, build = [], patterns.Pattern
    monkeypatch.setattr(patterns, "Pattern", lambda *fields: built.append(fields) or build(*fields))
    in_set, changes, message = TOO_MUCH[case]
    with pytest.raises(InputError, match=message):
        read_problems(f"{template(tmp_path, in_set, changes)}/I")
    assert len(built) <= 2


def test_phrases_that_double_nothing_are_filled_in_once(tmp_path):
    problems = read_problems(f"{template(tmp_path, {}, {'phrases': DOUBLING | {'p30': ''}})}/I")
    assert {problem.answer for problem in problems} == {"Goat one", "Goat two"}


def test_chosen_substitutes_need_no_model_and_no_word_list(tmp_path):
    content = yaml.load((BUILT_IN / "agreement.yml").read_text("utf-8"), yaml.BaseLoader)
    rule, path = content["substitution"], tmp_path / "agreement.yml"
    del rule["model"], rule["words"]
    content["lexicon"], rule["chosen"] = str(BUILT_IN / content["lexicon"]), str(BUILT_IN / rule["chosen"])
    path.write_text(yaml.safe_dump(content, sort_keys=False))
    assert read_problems(f"{path}/II:20") == read_problems("agreement/II:20")
    with pytest.raises(InputError, match="needs a model and words"):
        Language(path).choose_substitutes()
    del rule["chosen"]
    path.write_text(yaml.safe_dump(content))
    with pytest.raises(InputError, match="give a chosen table of substitutes, or both a model and the words"):
        Language(path)
