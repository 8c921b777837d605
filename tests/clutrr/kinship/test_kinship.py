"""The rules, the tree and the readings, each against answers worked out by hand or by one of the others."""

import random
from itertools import pairwise, permutations, product

import pytest

from blmlib.clutrr.kinship import readings as readings_module
from blmlib.clutrr.kinship.chains import Graph
from blmlib.clutrr.kinship.family import Family
from blmlib.clutrr.kinship.readings import OTHER, readings
from blmlib.clutrr.kinship.relations import GENDER_OF, GENDERS, KIND_OF, WORD, WORDS, Fact
from blmlib.clutrr.kinship.rules import RuleBase
from blmlib.errors import InputError

RULES = RuleBase.read()


def allowed(words, first="male", people=None):
    words = words.split()
    people = people or range(len(words) + 1)
    chain = [Fact(one, word, other) for word, (one, other) in zip(words, pairwise(people), strict=True)]
    return readings(chain, {0: first} | {fact.relative: GENDER_OF[fact.word] for fact in chain})


@pytest.mark.parametrize(
    ("words", "answers"),
    [
        ("mother brother", {"uncle"}),
        ("son grandmother", {"mother", "mother-in-law"}),
        ("daughter uncle", {"brother", "brother-in-law", OTHER}),
        ("son mother", {"wife"}),
        ("son mother father", {"father-in-law"}),
        ("wife son grandfather", {"father", "father-in-law"}),
        ("grandfather son", {"father", "uncle"}),
        ("grandson father", {"son", "son-in-law"}),
        ("father son uncle", {"uncle"}),
        ("uncle son", {OTHER}),
        ("sister husband", {"brother-in-law"}),
        ("son father", set()),  # a second father
        ("husband son", set()),
        ("father wife husband", set()),
    ],
)
def test_the_readings_of_a_mans_relatives(words, answers):
    assert allowed(words) == answers


def test_a_person_who_recurs_can_settle_or_break_a_chain():
    assert allowed("son father father", people=[0, 1, 0, 2]) == {"father"}
    assert allowed("mother daughter", people=[0, 1, 2]) == {"sister"}
    assert allowed("brother son", people=[0, 1, 0]) == set()


def test_too_many_trees_end_with_a_message(monkeypatch):
    monkeypatch.setattr(readings_module, "MAX_TREES", 50)
    with pytest.raises(InputError, match="too many to check"):
        allowed("uncle " * 9)


def test_the_rules_are_certain_and_the_guesses_are_not():
    def outcomes(first, second):
        cases = product(GENDERS, repeat=3)
        found = (allowed(f"{WORD[first, b]} {WORD[second, c]}", a) for a, b, c in cases)
        return {KIND_OF.get(word, word) for words in found for word in words}

    assert (len(RULES.certain), len(RULES.guesses)) == (14, 2)
    assert all(outcomes(*pair) == {kind} for pair, kind in RULES.certain.items())
    assert all(outcomes(*pair) > {kind} for pair, kind in RULES.guesses.items())


def test_the_family_has_the_papers_size_and_the_relations_counted_by_hand():
    family = Family.grow(4)
    kinds = [family.relation(*pair) for pair in permutations(range(len(family)), 2)]
    counts = {kind: kinds.count(kind) for kind in ("spouse", "parent", "sibling", "grandchild", "uncle/aunt")}
    assert len(family) == 42 and len(WORDS) == 22
    assert counts == {"spouse": 42, "parent": 40, "sibling": 60, "grandchild": 32, "uncle/aunt": 16 * 6}


def test_the_graph_of_the_rules_agrees_with_the_tree_unless_it_may_guess():
    def denied(rules):
        graph = Graph(Family.grow(3), rules)
        return [
            edge for edges in graph.edges.values() for edge in edges if graph.family.relation(*edge[::2]) != edge[1]
        ]

    assert not denied(RULES.certain) and denied(RULES.every)


def test_the_truth_is_among_the_readings_of_any_walk():
    family, draw = Family.grow(3), random.Random(0)
    for _ in range(300):
        flips = {household: draw.randrange(2) for household in family.wed}
        genders = [GENDERS[(person + flips[family.wed[person]]) % 2] for person in range(len(family))]
        walk = [draw.randrange(len(family))]
        for _ in range(draw.randint(1, 4)):
            walk.append(draw.choice([other for other in range(len(family)) if family.relation(walk[-1], other)]))
        chain = [Fact(one, WORD[family.relation(one, other), genders[other]], other) for one, other in pairwise(walk)]
        assert WORD.get((family.relation(walk[0], walk[-1]), genders[walk[-1]]), OTHER) in readings(chain, genders)


def test_the_solver_tries_every_bracketing():
    assert RULES.solve(["son", "mother", "daughter"]) == {"daughter"}
    assert RULES.fold(["son", "mother", "daughter"]) is None and RULES.fold(["wife", "son", "sister"]) == "daughter"
    assert RULES.solve(["wife", "son", "grandmother"]) == {"mother", "mother-in-law"}
    assert RULES.solve(["uncle", "son"]) == set() and RULES.solve(["niece"]) == {"niece"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("rules: [[child, chlid, grandchild]]", "Did you mean 'child'"),
        ("rules: [[child, child]]", "rules, item 1, item 3 is missing"),
        ("rules: [[child, child, grandchild]]\nguesses: [[child, child, child]]", "two rules for a child's child"),
        ("- [child, child, grandchild]", "a rule file is a mapping"),
        ("format: 2\nrules: []", "Upgrade blmlib"),
    ],
)
def test_a_bad_rule_file(text, message, tmp_path):
    (path := tmp_path / "rules.yml").write_text(text)
    with pytest.raises(InputError, match=message):
        RuleBase.read(path)
