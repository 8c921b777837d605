"""The harder sets, the split that holds out rules, and the checks that read one row."""

import csv
import re
from collections import Counter, defaultdict
from dataclasses import replace

import pytest
from support import ROOT

import blmlib
from blmlib.blm.config import TrainConfig
from blmlib.blm.generate.generation import Generator
from blmlib.blm.problems import rule_of
from blmlib.blm.sets import row_checks


@pytest.mark.parametrize("template", ["agreement-hard", "spray-load-hard"])
def test_no_row_allows_more_than_a_quarter_and_every_problem_offers_the_same_forms(template):
    patterns = Generator(template).patterns
    assert len({frozenset(pattern.candidates) for pattern in patterns}) == 1
    for row in range(7):
        answers = defaultdict(Counter)
        for pattern in patterns:
            answers[pattern.context[row]][pattern.candidates[0]] += 1
        assert sum(max(counts.values()) for counts in answers.values()) / len(patterns) <= 0.25


def test_the_hard_sentences_are_spelt_as_they_should_be():
    french, english = (Generator(name).language for name in ("agreement-hard", "spray-load-hard"))
    plain = next(w for w in french.word_sets if w.seed == "hommage" and w.cells["aside"] == "-" == w.cells["closing"])
    text = french.sentence(plain, ("pl", "sg", "pl", "right")).text
    assert text.lower().endswith("les hommages à l'ancêtre des fondateurs émeuvent tout le monde.")
    forms = [("ATL", "passive", "perfect", "right"), ("ALT", "active", "future", "swapped")]
    assert [english.sentence(english.word_sets[0], form).text for form in forms] == [
        "Paint has been sprayed onto the wall by the painter.",
        "The painter will spray paint with the wall.",
    ]
    sentences = {text for problem in blmlib.read_problems("agreement-hard/III:600") for text in problem.sentences}
    faults = re.compile(r"\b(de|à) les? |\b(le|la|de|que) [aeiouéâê]|[*{]| [,.]|,[,.]|  ")
    assert [text for text in sentences if faults.search(text)] == []


def test_no_noun_of_one_seed_of_hard_agreement_stands_in_another():
    with (ROOT / "blmlib/blm/data/agreement-hard.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    seeds_of = defaultdict(set)
    for row in rows:
        speakers = " ".join(row[part] for part in ("opening", "aside", "closing"))
        for noun in re.findall(r"\b(?:les|des|aux) (\w+)", speakers) + [
            row[f"{s}_pl"] for s in ("subject", "first", "second")
        ]:
            seeds_of[noun].add(row["seed"])
    assert len(seeds_of) > 300 and all(len(seeds) == 1 for seeds in seeds_of.values())


@pytest.mark.parametrize("name", ["agreement-hard/I:3000", "agreement/context-proof/III:300", "file"])
def test_the_split_by_rules_shares_neither_rules_nor_words(name, tmp_path):
    if name == "file":
        blmlib.write_problems("spray-load-hard/I:400", name := str(tmp_path / "mine.jsonl"))
    data = TrainConfig.check({"train": name, "split": "rules", "folds": 4}).data
    parts = [data.train, data.dev, *data.tests.values()]
    for kind in (lambda problem: [rule_of(problem.factors)], lambda problem: problem.groups):
        sides = [{each for problem in part for each in kind(problem)} for part in parts]
        assert all(sides) and sum(map(len, sides)) == len(set.union(*sides))


def test_the_folds_of_the_split_by_rules_test_each_rule_once():
    tested = []
    for fold in range(4):
        data = TrainConfig.check({"train": "spray-load-hard/I:400", "split": "rules", "folds": 4, "fold": fold}).data
        tested += {rule_of(problem.factors) for problem in data.tests["spray-load-hard/I:400"]}
    assert len(tested) == len(set(tested)) == 24


@pytest.mark.parametrize(
    ("name", "message"), [("spray-load/ALT-ATL/I:50", "are not known"), ("agreement/I:50", "10 different rules")]
)
def test_a_set_with_too_few_rules_is_refused(name, message):
    with pytest.raises(blmlib.InputError, match=message):
        _ = TrainConfig.check({"train": name, "split": "rules"}).data


def test_copying_row_7_solves_the_problems_in_which_nothing_has_pace_1():
    problems = blmlib.read_problems("agreement/context-proof/I:240")
    unchanged = [problem.answer == problem.context[6] for problem in problems]
    assert row_checks.copy_row(problems, 6).tolist() == unchanged and 0.15 < sum(unchanged) / 240 < 0.35
    finding = blmlib.audit(problems).findings["copy a row"]
    assert finding.flagged and finding.value >= sum(unchanged) / 240


@pytest.mark.parametrize("with_factors", [True, False])
def test_a_row_that_decides_is_found_with_or_without_factors(with_factors):
    def audited(name):
        problems = blmlib.read_problems(name)
        bare = [replace(problem, context_factors=(), answer_factors=()) for problem in problems]
        return blmlib.audit(problems if with_factors else bare).findings["single row"]

    decided, undecided = audited("spray-load/context-proof/I:200"), audited("spray-load-hard/I:100")
    assert decided.flagged and decided.value > 0.9 and "row 1" in decided.detail and not undecided.flagged


def test_chance_is_the_same_for_every_check():
    findings = blmlib.audit("agreement/context-proof/I:60").findings.values()
    assert [each.baseline for each in findings if each.baseline is not None] == pytest.approx([1 / 24] * 9)
