import re
from collections import Counter
from functools import cache

import checkers
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from blmlib import read_problems
from blmlib.blm.generate.generation import Generator
from blmlib.blm.problems import distinct_sentences
from blmlib.errors import InputError

generator = cache(Generator)
TYPES = ["I", "II", "III"]
BROKEN_FRENCH = re.compile(r"\b(?:(?:de|à) les? |(?:le|la|de|que) [aeiouâàéèêîôœ])", re.I)


def check_words(kind, parsed, own_nouns):
    """Type I has no substitute; II has one seed and one substitute a sentence; III has no seed twice."""
    assert {sum(noun not in own_nouns for noun in each.nouns) for each in parsed} == {0 if kind == "I" else 1}
    seeds = len({each.seed for each in parsed})
    assert seeds == 1 if kind != "III" else seeds == len(parsed)


@pytest.mark.parametrize("kind", TYPES)
@pytest.mark.parametrize("set_name", ["standard", "context-proof"])
@settings(max_examples=3)
@given(seed=st.integers(0, 2**32))
def test_agreement_problems_follow_their_rules(kind, set_name, seed):
    own = {row[f"{slot}_sg"] for row in checkers.FRENCH_SEEDS for slot in ("subject", "first", "second")}
    for problem in generator("agreement", set_name).generate(kind, 72, seed):
        parsed = [checkers.parse_french(sentence) for sentence in problem.sentences]
        context, candidates = parsed[:7], parsed[7:]
        assert all(row.agrees and not row.coordinated and row.clause == context[0].clause for row in context)
        assert len(set(problem.answers)) == len(problem.answers) == (6 if set_name == "standard" else 24)
        assert [index for index, label in enumerate(problem.labels) if label == "Correct"] == [problem.correct]
        for candidate, label in zip(candidates, problem.labels, strict=True):
            expected = set(label.split("+")) - {"Correct"}
            if set_name == "standard" and candidates[problem.correct].second is None and label in ("WNA", "WN2"):
                # The documented corner: both add an attractor, and WN2's is in the number that no row shows.
                assert (candidate.second == context[0].second) == (label == "WNA")
                expected = {"WNA"}
            assert checkers.broken_agreement_rules(candidate, context) == expected
        if set_name == "standard":
            assert sorted(problem.labels) == ["AE", "Coord", "Correct", "WN1", "WN2", "WNA"]
            paces = [checkers.continuation([getattr(r, n) for r in context])[1] for n in ("subject", "first", "second")]
            assert paces == [1, 2, 4]
        check_words(kind, parsed, own)
        assert set(problem.groups) == {each.seed for each in parsed}
        names = ["subject_number", "attractor1_number", "attractor2_number", "attractor_count", "clause", "seed"]
        for each, factors in zip(parsed, problem.context_factors + problem.answer_factors, strict=True):
            found = [each.subject, each.first, each.second or "none", str(len(each.nouns) - 1), each.clause, each.seed]
            assert [factors[name] for name in names] == found
        assert all(problem.factors[name] == problem.answer_factors[problem.correct][name] for name in names)


def test_every_french_sentence_is_spelt_right():
    language = generator("agreement", "standard").language
    forms = {form for pattern in generator("agreement", "standard").patterns for form in pattern.candidates}
    sentences = {language.sentence(words, form).text for words in language.word_sets for form in forms}
    sentences |= set(distinct_sentences(generator("agreement", "standard").generate("II", 3000)))
    assert len(sentences) > 20_000
    assert not [
        sentence for sentence in sentences if BROKEN_FRENCH.search(sentence) or not checkers.parse_french(sentence)
    ]


@pytest.mark.parametrize(
    "sentence",
    [
        "Le lampe sur le bureau éclaire mal.",
        "L'hibou dans le chêne chasse au crépuscule.",
        "Les lampe sur le bureau éclairent mal.",
    ],
)
def test_the_checker_itself_rejects_bad_french(sentence):
    with pytest.raises(AssertionError):
        checkers.parse_french(sentence)


@pytest.mark.parametrize("kind", TYPES)
@pytest.mark.parametrize("set_name", ["ALT-ATL", "ATL-ALT", "context-proof"])
@settings(max_examples=3)
@given(seed=st.integers(0, 2**32))
def test_spray_load_problems_follow_their_rules(kind, set_name, seed):
    own = {row[slot] for row in checkers.ENGLISH_ROWS for slot in ("agent", "theme", "location")}
    frames = checkers.SPRAY_LOAD_FRAMES
    for problem in generator("spray-load", set_name).generate(kind, 60, seed):
        parsed = [checkers.parse_english(sentence) for sentence in problem.sentences]
        skeletons = [each.skeleton for each in parsed]
        opening, answer = ("ALT", "ATL") if skeletons[0] == frames["ALT"][""] else ("ATL", "ALT")
        assert skeletons[:7] == [frames[opening][""], *checkers.PASSIVES] and problem.factors["alternant"] == answer
        expected = [(label or "Correct", frame) for label, frame in frames[answer].items()]
        if set_name == "context-proof":
            expected += [(f"Repeat+{label}".rstrip("+"), frame) for label, frame in frames[opening].items()]
        else:
            assert set_name == f"{opening}-{answer}"
            expected.append(("SSM", frames[opening]["SSM"]))
        assert sorted(zip(problem.labels, skeletons[7:], strict=True)) == sorted(expected)
        assert problem.labels[problem.correct] == "Correct" and len(set(problem.answers)) == len(expected)
        check_words(kind, parsed, own)


@pytest.mark.parametrize(
    ("name", "size"),
    [("agreement/I", 2304), ("agreement/III", 38400), ("spray-load/ALT-ATL/I", 3750), ("spray-load/ATL-ALT/II", 15000)],
)
@pytest.mark.slow
def test_the_papers_sizes_have_no_repeat_and_no_favourite_position(name, size):
    problems = read_problems(name)
    assert len(problems) == len({problem.question for problem in problems}) == len({p.id for p in problems}) == size
    shares = [count / size for count in Counter(problem.correct for problem in problems).values()]
    assert shares == pytest.approx([1 / len(problems[0].answers)] * len(problems[0].answers), abs=0.025)


def test_the_lexicons_are_as_large_as_promised_and_seeds_share_no_noun():
    agreement, alternation = generator("agreement", "standard"), generator("spray-load", "ALT-ATL")
    assert (len(agreement.patterns), len(agreement.language.seeds), len(alternation.language.seeds)) == (72, 64, 30)
    for each, parse in ((agreement, checkers.parse_french), (alternation, checkers.parse_english)):
        parsed = map(parse, distinct_sentences(each.generate("III", 600)))
        pairs = {(noun, sentence.seed) for sentence in parsed for noun in sentence.nouns}
        assert len(pairs) == len({noun for noun, _ in pairs}) > 500


@pytest.mark.parametrize(
    ("name", "forms"), [("agreement/context-proof/III:720", 36), ("spray-load/context-proof/I:720", 2)]
)
def test_each_grammatical_candidate_is_right_equally_often(name, forms):
    problems = read_problems(name)
    features = [key for key in problems[0].answer_factors[0] if key not in ("seed", "substituted")]
    counts = Counter(tuple(problem.factors[key] for key in features) for problem in problems)
    assert list(counts.values()) == [720 // forms] * forms


def test_no_single_row_decides_a_context_proof_agreement_problem():
    def best_from_one_row(set_name):
        best = 0
        for row in range(7):
            pairs = Counter((p.context[row], p.candidates[0]) for p in generator("agreement", set_name).patterns)
            likeliest = {shown: count for (shown, _), count in pairs.most_common()[::-1]}
            best = max(best, sum(likeliest.values()) / pairs.total())
        return best

    assert best_from_one_row("standard") == 1 and best_from_one_row("context-proof") <= 0.25


def test_generation_is_seeded_and_a_small_set_starts_a_large_one():
    few = read_problems("agreement/III:30", data_seed=5)
    assert few == read_problems("agreement/III:90", data_seed=5)[:30] != read_problems("agreement/III:30", data_seed=6)


def test_more_problems_than_exist_are_refused():
    assert len({problem.question for problem in read_problems("agreement/I:4608")}) == 4608
    with pytest.raises(InputError, match="1 to 4,608 different type I problems, not 4,609"):
        read_problems("agreement/I:4609")
