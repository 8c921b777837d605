from itertools import islice

import pytest
from support import run_command

from blmlib import read_puzzles
from blmlib.clutrr.kinship import generation
from blmlib.clutrr.kinship.audit import audit_puzzles
from blmlib.clutrr.kinship.chains import pattern_limit
from blmlib.clutrr.kinship.generation import Generator
from blmlib.clutrr.kinship.relations import GENDER_OF, KIND_OF
from blmlib.clutrr.kinship.rules import DATA
from blmlib.errors import InputError


def people(facts):
    return {person for fact in facts for person in fact[::2]}


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(generation, "PATIENCE", 500)


@pytest.mark.parametrize("length", [2, 3, 6, 10, 14])
def test_every_task_has_true_facts_one_answer_and_a_proof(length, generator):
    family = generator.graph(length).family
    for task in range(1, 8):
        puzzles = list(generator.stream(task, length, 30))
        table = audit_puzzles(puzzles)
        assert (table["label"] == "sound").all() and table["derivable"].all() and (table["rule_answers"] == 1).all()
        assert (table["length"] == length).all() and not table["revisits"].any()
        for puzzle in puzzles:
            assert len(set(puzzle.names)) == len(puzzle.names) == len(people(puzzle.facts))
            for person, word, relative in puzzle.facts:
                assert family.relation(puzzle.places[person], puzzle.places[relative]) == KIND_OF[word]
                assert puzzle.genders[relative] == GENDER_OF[word]
                assert KIND_OF[word] != "spouse" or puzzle.genders[person] != puzzle.genders[relative]
            known = set(puzzle.chain)
            for first, second, conclusion in reversed(puzzle.proof):
                assert {first, second} <= known
                known.add(conclusion)
            assert (puzzle.query[0], puzzle.target, puzzle.query[1]) in known


def test_each_kind_of_noise_touches_the_chain_as_it_should(generator):
    for puzzle in generator.stream(2, 6, 50):
        ends = [
            (first.person, second.relative) for first, second in zip(puzzle.noise[::2], puzzle.noise[1::2], strict=True)
        ]
        assert 1 <= len(ends) <= 3 and set(ends) <= {fact[::2] for fact in puzzle.chain}
        assert not {fact.relative for fact in puzzle.noise[::2]} & people(puzzle.chain)
    for task, shared in ((3, 1), (4, 0)):
        for puzzle in generator.stream(task, 6, 50):
            assert 1 <= len(puzzle.noise) <= 3 and len(people(puzzle.noise) & people(puzzle.chain)) == shared


def test_retrieval_asks_for_a_stated_fact(generator):
    def stated(task):
        return [(each.query[0], each.target, each.query[1]) in each.chain for each in generator.stream(task, 3, 20)]

    assert (sum(stated(1)), sum(stated(6)), sum(stated(7))) == (0, 20, 10)


def test_a_stream_is_seeded_and_its_start_does_not_depend_on_its_length():
    first = list(Generator(seed=1).stream(5, 4, 5))
    assert first == list(islice(Generator(seed=1).stream(5, 4), 5)) != list(Generator(seed=2).stream(5, 4, 5))


def test_held_out_patterns_are_disjoint_except_at_length_two():
    train, test = (
        {k: {each.pattern for each in Generator(part).stream(1, k, 700)} for k in (2, 3)} for part in ("train", "test")
    )
    assert len(train[2]) == 54 and train[2] >= test[2]
    assert not train[3] & test[3] and 0.05 < len(test[3]) / len(train[3]) < 0.2


def test_guesses_that_pose_as_rules_let_no_bad_label_out(tmp_path):
    text = (DATA / "rules.yml").read_text().replace("guesses:\n", "")
    (path := tmp_path / "rules.yml").write_text(text)
    puzzles = list(Generator(rules=path).stream(1, 4, 200))
    assert (audit_puzzles(puzzles)["label"] == "sound").all()
    # They were used, where the rest of the chain settles the matter.
    assert any(KIND_OF[word] == "uncle/aunt" for puzzle in puzzles for word in puzzle.pattern)


@pytest.mark.parametrize(
    ("rule", "message"),
    [("[child, child, uncle/aunt]", "the family tree denies"), ("[child, sibling-in-law, child]", "no chain so long")],
)
def test_a_useless_rule_is_reported(rule, message, tmp_path, impatient):
    (path := tmp_path / "rules.yml").write_text(f"rules: [{rule}]")
    with pytest.raises(InputError, match=message):
        list(Generator(rules=path).stream(1, 2, 1))


def test_a_chain_that_is_true_in_its_tree_but_ambiguous_is_dropped(tmp_path):
    (path := tmp_path / "rules.yml").write_text("rules: [[parent, parent, grandparent], [child, grandparent, parent]]")
    generator = Generator(rules=path)
    assert {KIND_OF[puzzle.target] for puzzle in generator.stream(1, 2, 50)} == {"grandparent"}


def test_distinct_patterns_up_to_all_that_exist(generator):
    assert pattern_limit(generator.rules.certain, 2) == 54 and pattern_limit(generator.rules.certain, 30) is None
    assert len({puzzle.pattern for puzzle in generator.stream(1, 2, 54, distinct=True)}) == 54


@pytest.mark.parametrize(
    ("options", "asked", "message"),
    [
        ({}, (1, 2, 55, True), "At most 54 patterns of length 2 exist"),
        ({"part": "test"}, (1, 3, 100, True), "repeated a pattern"),
        ({"children": 1}, (1, 6, 1), "needs 7 people, and the family has 6"),
        ({"children": 4}, (1, 12, 1), "no chain so long in a family of 42"),
        ({"children": 1}, (4, 4, 1), "no room for noise"),
        ({}, (1, 31, 1), "must be from 2 to 30"),
        ({}, (8, 2, 1), "no task 8"),
        ({}, (1, 2, 0), "at least 1"),
        ({"part": "tset"}, (1, 2, 1), "Did you mean 'test'"),
        ({"longest_run": 4}, (1, 2, 1), "from 1 to 3"),
    ],
)
def test_an_impossible_request_ends_with_its_reason(options, asked, message, impatient):
    with pytest.raises(InputError, match=message):
        list(Generator(**options).stream(*asked))


def test_the_commands_write_and_audit_a_file(tmp_path):
    out = tmp_path / "puzzles.csv"
    assert run_command("clutrr", "generate", "kinship/test/5.2-3+6:4", out).stdout.endswith("12 puzzles\n")
    assert read_puzzles(out) == read_puzzles("kinship/test/5.2+3+6:4")
    assert "12 sound" in (result := run_command("clutrr", "check", out, "--strict")).stdout and not result.returncode
    failed = run_command("clutrr", "generate", "kinship/all/1.3+12:4", tmp_path / "no.csv", "--children", 4)
    assert failed.returncode == 2 and "more children" in failed.stderr and list(tmp_path.glob("*.csv")) == [out]
