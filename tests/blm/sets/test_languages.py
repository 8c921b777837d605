"""The sets in English, Italian and Spanish."""

import re
from collections import Counter

import pytest

import blmlib
from blmlib.blm.config import TrainConfig
from blmlib.blm.generate.language import Language
from blmlib.blm.problems import distinct_sentences

TEMPLATES = ["agreement-en", "agreement-it", "agreement-es"]
UNFUSED = {
    "agreement-en": r"\b(of|the) \1\b",
    "agreement-it": r"\b(a|di|su|de) (il|lo|la|l'|i|gli|le)\b|\b(il|la|del|della|al|alla|i|dei|ai) [aeiou]"
    r"|\b(il|i) (z|s[^aeiou])",
    "agreement-es": r"\b(a|de) el\b",
}


@pytest.mark.parametrize(
    ("template", "seed", "form", "sentence"),
    [
        ("agreement-en", "tortue", "sg pl pl main", "The turtle near the nets of the fishermen swims slowly."),
        ("agreement-it", "rapport", "pl pl sg main", "I rapporti sugli sbagli del banchiere mancano di precisione."),
        ("agreement-it", "horloge", "sg sg sg main", "L'orologio vicino al letto dell'inquilino fa troppo rumore."),
        (
            "agreement-es",
            "lampe",
            "pl sg none completive",
            "Ana dice que las lámparas cerca del escritorio dan poca luz.",
        ),
    ],
)
def test_a_sentence(template, seed, form, sentence):
    language = Language(template)
    [words] = [each for each in language.word_sets if each.seed == seed]
    assert language.sentence(words, (*form.split(), "preposition", "right")).text == sentence


@pytest.mark.parametrize("template", TEMPLATES)
def test_every_article_is_fused_and_elided(template):
    sentences = distinct_sentences(blmlib.read_problems(f"{template}/III:600"))
    assert [text for text in sentences if re.search(UNFUSED[template], text.lower())] == []


@pytest.mark.parametrize("template", TEMPLATES)
def test_no_noun_serves_two_seeds(template):
    language = Language(template)
    nouns = [words.word(slot) for words in language.word_sets for slot in ("subject", "first", "second")]
    nouns += [word for words in language.substitutes.values() for word in words]
    assert max(Counter(form for noun in nouns for form in {noun["sg"], noun["pl"]}).values()) == 1


def test_a_lexical_split_holds_out_the_same_seeds_in_every_language():
    tests = [f"{template}/III:300" for template in ("agreement", *TEMPLATES)]
    data = TrainConfig.check({"train": tests[2], "test": tests, "split": "lexical"}).data
    [seeds] = {frozenset(group for each in test for group in each.groups) for test in data.tests.values()}
    assert len(seeds) == 7 and not seeds & {group for each in data.learnt for group in each.groups}


@pytest.mark.parametrize(
    ("name", "answer", "swapped"),
    [
        ("causative", "The gate opened by the bridge.", "The janitor opened by the bridge."),
        ("object-drop", "The artist painted by the window.", "The portrait painted by the window."),
    ],
)
def test_the_two_alternations_keep_different_nouns(name, answer, swapped):
    [problem] = [each for each in blmlib.read_problems(f"causative-drop/{name}/I") if each.groups == ("open-paint",)]
    assert (problem.answer, problem.answers[problem.labels.index("Swapped")]) == (answer, swapped)
    assert len(problem.answers) == 8 and not any(" ." in text for text in problem.answers)


@pytest.mark.parametrize(("template", "floor"), [*((each, 1 / 12) for each in TEMPLATES), ("causative-drop", 1 / 2)])
def test_no_shortcut_beats_a_guess_among_the_possible_answers(template, floor):
    assert blmlib.audit(f"{template}/context-proof/III:400").best_shortcut.value < floor + 0.1
