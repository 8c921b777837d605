import json
from dataclasses import replace

import pytest

from blmlib import audit, read_problems
from blmlib.blm.problems import Problem
from blmlib.blm.sets import shortcuts
from blmlib.data.spacing import odd_spaces


def problem(answers, correct=0, context="c"):
    return Problem((context,), tuple(answers), correct, ("",) * len(answers))


def test_a_shortcut_shares_its_credit_among_ties():
    problems = [problem(["a b", "a b c", "a d", "e b"]), problem(["a", "b"]), problem(["x y z", "a", "a b", "a c"])]
    assert shortcuts.central(problems).tolist() == [1, 0.5, 0]
    assert shortcuts.chance(problems).tolist() == [0.25, 0.5, 0.25]
    assert shortcuts.by_length(problems, longest=False).tolist() == [1 / 3, 0.5, 0]


def test_lookup_prefers_what_was_right_and_avoids_what_was_wrong():
    training = [problem(["right", "wrong"])]
    tested = [problem(["right", "new"]), problem(["new", "wrong", "other"]), problem(["new", "right"])]
    assert shortcuts.lookup(tested, training).tolist() == [1, 0.5, 0]


def test_overlap_counts_distinct_sentences_and_words():
    shares = shortcuts.overlap([problem(["A b", "c d"]), problem(["e", "c d"])], [problem(["A b", "D"])])
    assert shares == {"problems_seen": 0.5, "answers_seen": 0.5, "sentences_seen": 0.5, "words_seen": 0.8}


def test_planted_faults_are_counted():
    problems = [problem([f"yes {n}", f"no {n}", f"non {n}"], context=f"c{n}") for n in range(30)]
    problems += [problems[0], replace(problems[1], correct=1), problem("aab"), problem("bxx", context="l’a l'a")]
    report = audit(problems)
    counted = ["duplicate problems", "conflicting problems", "correct sentence twice", "duplicate candidates"]
    assert [report.findings[check].value for check in counted] == [1, 2, 1, 1]
    assert {"position", "mixed apostrophes", *counted} <= set(report.flagged)


def test_a_long_answer_is_a_giveaway_and_control_characters_are_shown_as_text():
    report = audit([Problem((f"c{n}",), ("long one", "a", "b"), 0, ("\x1b[2J", "", "")) for n in range(20)])
    assert "longest" in report.flagged and "shortest" not in report.flagged and "\x1b" not in str(report)


@pytest.mark.parametrize("name", ["agreement/I:400", "spray-load/ALT-ATL/III:600"])
def test_the_published_designs_can_be_solved_without_the_context(name):
    assert audit(read_problems(name)).findings["answer-set classifier"].value > 0.9


@pytest.mark.parametrize(("name", "guessing"), [("agreement", 1 / 12), ("spray-load", 1 / 2)])
@pytest.mark.parametrize("kind", ["I", "III"])
def test_the_context_proof_sets_cannot(name, guessing, kind):
    problems = read_problems(f"{name}/context-proof/{kind}:1500")
    assert shortcuts.possible_answers(problems).mean() == pytest.approx(guessing)
    assert shortcuts.central(problems).mean() < guessing + 0.05

    def grammatical(each):
        kept = [index for index, label in enumerate(each.labels) if set(label.split("+")) <= GRAMMATICAL]
        return problem([each.answers[index] for index in kept], kept.index(each.correct))

    # Told which candidates are grammatical, the shortcuts have their best chance.
    helped = list(map(grammatical, problems))
    assert shortcuts.central(helped).mean() == pytest.approx(guessing, abs=0.05)
    assert shortcuts.answer_set_classifier(helped[600:], helped[:600]).mean() == pytest.approx(guessing, abs=0.05)


GRAMMATICAL = {"Correct", "WNS", "WN1", "WN2", "WNA", "Repeat"}


@pytest.mark.slow
def test_the_known_faults_of_the_authors_agreement_files(authors):
    whole = audit(read_problems(authors / "agrf/type_I"))
    assert whole.findings["central"].value == 1 and "mixed apostrophes" in whole.flagged
    assert "position" not in whole.flagged and "4,352 distinct sentences" in whole.summary
    sample = audit(read_problems(authors / "samples_2024/agr_en_type_i.csv"))
    values = [sample.findings[check].value for check in ("position", "duplicate candidates", "correct sentence twice")]
    assert values == [1, 100, 12]


@pytest.mark.slow
@pytest.mark.parametrize(("group", "twice"), [("ALT-ATL", 24), ("ATL-ALT", 23)])
def test_the_known_faults_of_the_authors_alternation_files(group, twice, authors):
    train, test = (read_problems(authors / f"spray_load/{group}_{part}.jsonl") for part in ("typeI_train", "test"))
    assert audit(train).findings["correct sentence twice"].value == twice
    report = audit(test, against=train)
    assert report.findings["sentences seen"].value == pytest.approx(0.96, abs=0.02)
    assert report.findings["lookup"].value > 0.95 and {"lookup", "sentences seen"} <= set(report.flagged)


def test_runs_of_spaces_are_flagged_with_their_place(tmp_path):
    row = {
        "input": "The goat   of the farmer is here . </s> The goats    of the farmer are here .",
        "target_options": ["The goat   of the farmers is here .", "The goat of the farmers  are here ."],
        "target": 0,
    }
    (path := tmp_path / "runs_of_spaces.jsonl").write_text(json.dumps(row))
    report = audit(path)
    assert report.flagged == ["odd spaces", "uneven spaces"] and report.findings["odd spaces"].value == 4
    assert report.findings["odd spaces"].detail.endswith("Sent_1 (3 spaces)")


@pytest.mark.parametrize(
    ("sentence", "found"),
    [
        ("L’été s'achève, « déjà ».", []),
        ("می\u200cروم", []),
        ("a\u200cb", ["zero width non-joiner"]),
        ("a\u00a0b\tc\u00add", ["no-break space", "tab", "soft hyphen"]),
        (" a  b", ["a space at an end", "2 spaces"]),
    ],
)
def test_what_counts_as_an_odd_space(sentence, found):
    assert odd_spaces(sentence) == found


def test_the_best_shortcut_may_be_one_that_is_not_flagged():
    best = audit("spray-load/context-proof/III:40").best_shortcut
    assert (best.check, best.value, best.flagged) == ("possible answers", 0.5, False)


def test_the_shortcuts_of_a_run_learn_from_training_alone():
    training = [problem(["aaa", "b", "cc"], correct=1)]
    [found] = shortcuts.all_shortcuts({"test": [problem(["b", "dd", "eee"], correct=2)]}, training).values()
    assert list(found) == list(shortcuts.SHORTCUTS)
    expected = {"position": 0, "shortest": 0, "longest": 1, "central": 1 / 3, "lookup": 0}
    assert found.dropna(axis=1).iloc[0].to_dict() == expected


def test_a_share_is_flagged_only_above_its_stated_limit():
    findings = audit(read_problems("spray-load/context-proof/I:100")).findings
    assert [findings[check].limit for check in ("possible answers", "central", "single row")] == [0.5, 0.55, 0.55]
    assert all(each.value > each.limit for each in findings.values() if each.flagged and each.limit)
    assert findings["single row"].flagged and not findings["possible answers"].flagged
