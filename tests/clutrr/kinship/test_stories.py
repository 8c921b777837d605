"""Each template is read back as English, by code that knows neither the slots nor the library's inverses."""

import json
import re
from itertools import pairwise, product

import pytest

from blmlib.clutrr.kinship.generation import Generator
from blmlib.clutrr.kinship.relations import GENDER_OF, GENDERS, WORDS
from blmlib.clutrr.kinship.templates import Templates
from blmlib.errors import InputError

# If y is x's KEY, x is y's (male, female).
CONVERSE = {
    "son daughter": "father mother",
    "grandson granddaughter": "grandfather grandmother",
    "son-in-law daughter-in-law": "father-in-law mother-in-law",
    "nephew niece": "uncle aunt",
    "husband wife": "husband wife",
    "brother sister": "brother sister",
    "brother-in-law sister-in-law": "brother-in-law sister-in-law",
}
CONVERSE |= {value: key for key, value in CONVERSE.items()}
CONVERSE = {word: value.split() for key, value in CONVERSE.items() for word in key.split()}

X, Y = r"\[(?P<x>\d)\]", r"\[(?P<y>\d)\]"
W = "(?P<w>" + "|".join(sorted(WORDS, key=len, reverse=True)) + ")"
# Ways to say that y is x's w.
CONSTRUCTIONS = [
    rf"{Y} is the {W} of {X}",
    rf"{Y}(?: is|,) {X}'s {W}(?=\.|, [a-z])",
    rf"{X}'s {W},? {Y}",
    rf"{Y}, the {W} of {X}",
    rf"{X} has an? {W} called {Y}",
]
PARAPHRASES = {
    rf"{Y} was born to {X}": "son daughter",
    rf"Of all {X}'s children, {Y}": "son daughter",
    rf"{Y} is one of {X}'s parents": "father mother",
    rf"{X} (?:is married to|and(?=.*got married)) {Y}": "husband wife",
    rf"{X} and {Y} (?:have the same parents|are siblings)": "brother sister",
    rf"Of all {X}'s grandchildren, {Y}": "grandson granddaughter",
    rf"{Y} is one of {X}'s grandparents": "grandfather grandmother",
}


def understood(sentence, genders, paraphrases=True):
    """Each (x, word, y) that the sentence states. A pronoun is the subject of its clause."""
    found = [
        (int(match["x"]), match["w"], int(match["y"]))
        for construction in CONSTRUCTIONS
        for match in re.finditer(f"(?={construction})", sentence)
    ]
    for match in re.finditer(rf"(his|her) {W},? {Y}", sentence):
        before = sentence[: match.start()]
        clause = re.split(r", and (?=\[\d\] met)| beat |\. (?!It was)", before)[-1]
        found.append((int(re.search(X, clause)["x"]), match["w"], int(match["y"])))
        assert match[1] == {"male": "his", "female": "her"}[genders[found[-1][0]]], sentence
    for construction, words in PARAPHRASES.items() if paraphrases else ():
        if match := re.search(construction, sentence):
            found.append((int(match["x"]), words.split()[genders[int(match["y"])] == "female"], int(match["y"])))
    return found


def runs():
    yield from ((first, (word,)) for first, word in product(GENDERS, WORDS))
    some = ("son", "mother", "aunt", "grandson")
    yield from ((first, words) for size in (2, 3) for first in GENDERS for words in product(some, repeat=size))


def test_every_template_states_its_facts_in_the_right_direction_and_genders():
    templates, sentences = Templates(), set()
    for first, words in runs():
        genders = (first, *(GENDER_OF[word] for word in words))
        for sentence in templates.options(words, genders):
            forwards = {
                (x, word, y) if x < y else (y, CONVERSE[word][genders[x] == "female"], x)
                for x, word, y in understood(sentence, genders)
            }
            assert forwards == {(place, word, place + 1) for place, word in enumerate(words)}, sentence
            assert all(GENDER_OF[word] == genders[y] for _, word, y in understood(sentence, genders)), sentence
            subject = genders[int(re.search(X, sentence)["x"])]
            if len(words) == 1:
                assert not re.search(r"\b(she|her)\b" if subject == "male" else r"\b(he|him|his)\b", sentence), sentence
            assert not re.search(r"\ba [aeiou]|[{}]", sentence), sentence
            sentences.add(sentence)
    assert len(sentences) > 1500


def test_the_reader_of_this_test_can_tell_a_wrong_direction():
    assert understood("[0] is the son of [1].", ["male", "male"]) == [(1, "son", 0)]


def test_held_out_templates_occur_in_one_part_only():
    for words, genders in [(("son",), ("male", "male")), (("son", "wife"), ("male", "male", "female"))]:
        train, test, every = (set(Templates(part=part).options(words, genders)) for part in ("train", "test", "all"))
        assert not {re.sub(X, "", each) for each in train} & {re.sub(X, "", each) for each in test}
        assert train | test == every and 0.1 < len(test) / len(every) < 0.3


def test_no_template_is_another_from_the_other_side():
    sentences = Templates().options(("brother",), ("male", "male"))
    mirrored = [text for text in sentences if "parents" not in text and "siblings" not in text]
    assert len({re.sub(X, "", text) for text in mirrored}) == len(mirrored)


@pytest.mark.parametrize("task", [1, 6])
def test_the_words_alone_give_the_gender_of_the_answer(task):
    for puzzle in Generator().stream(task, 2, 200):
        numbered = re.sub(
            r"\[(\w+)\]", lambda name, names=puzzle.names: f"[{names.index(name[1])}]", puzzle.clean_story
        )
        who = puzzle.query[1]
        named_by_word = any(y == who for *_, y in understood(numbered, puzzle.genders, paraphrases=False))
        assert named_by_word or re.search(rf"\[{who}\][^.]* (his|her) ", numbered), numbered


def test_a_story_tells_each_fact_once():
    for puzzle in Generator(longest_run=3).stream(5, 6, 40):
        for fact in puzzle.facts:
            assert all(f"[{puzzle.names[person]}]" in puzzle.story for person in fact[::2])
    for puzzle in Generator().stream(1, 4, 40):
        numbers = {name: f"[{number}]" for number, name in enumerate(puzzle.names)}
        told = re.findall(r"\[(\w+)\]", puzzle.clean_story)
        pairs = [frozenset(pair) for pair in pairwise(numbers[name] for name in told)]
        assert all(frozenset(f"[{person}]" for person in fact[::2]) in pairs for fact in puzzle.chain)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('any: ["{A} met {B}."]', "never says how A and B are related"),
        ('any: ["{A} has a {AB}."]', r"never names \{B\}"),
        ('any: ["{A.__class__} {AB} {B}"]', "unknown slot"),
        ('any: ["{A} {AB} {B} [sic]"]', "square bracket"),
        ('chlid: ["{A} raised {B}."]', "Did you mean 'child'"),
        ("any: text", "expected a mapping .* see any"),
    ],
)
def test_a_bad_template_file(text, message, tmp_path):
    (path := tmp_path / "mine.yml").write_text(text)
    with pytest.raises(InputError, match=message):
        Templates(path)


def test_crowd_templates_with_hyphens_the_misspelling_and_a_wrong_slot(tmp_path):
    content = {
        "son-in-law": {"female-male": ["ENT_0_female has a son-in-law, ENT_1_male.", "ENT_0_male and ENT_1_male"]},
        "neice": {"male-female": ["ENT_1_female is ENT_0_male's niece."]},
    }
    (path := tmp_path / "crowd.json").write_text(json.dumps(content))
    with pytest.warns(UserWarning, match="1 of 3 templates are left out"):
        templates = Templates(path)
    assert templates.options(("son-in-law",), ("female", "male")) == ["[0] has a son-in-law, [1]."]
    assert templates.options(("niece",), ("male", "female")) == ["[1] is [0]'s niece."]


@pytest.mark.filterwarnings("ignore:.*templates are left out")
def test_the_released_crowd_templates_tell_stories(released):
    generator = Generator("test", templates=released / "amt_templates/train.json", longest_run=3)
    for puzzle in generator.stream(5, 5, 50):
        assert set(re.findall(r"\[(\w+)\]", puzzle.story)) == set(puzzle.names) and "ENT_" not in puzzle.story
