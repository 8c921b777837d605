"""Each reordering keeps the words and changes the order, and gives what its definition says."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import SHARED

from blmlib.translation.config import EXAMPLES
from blmlib.translation.reorderings import REORDERINGS, chunks, reordered
from blmlib.translation.trees import ROOT, Token, Tree, as_written, read_trees

TAGS = ["NOUN", "PROPN", "PRON", "VERB", "AUX", "ADJ", "ADV", "DET", "ADP", "CCONJ", "SCONJ", "PUNCT"]
ENGLISH = read_trees(EXAMPLES["examples/english"])


@st.composite
def trees(draw):
    """Any heads at all: crossing arcs, several roots, cycles and no parse."""
    count = draw(st.integers(0, 14))
    token = st.builds(
        Token,
        st.sampled_from(["a", "A", "b", "c", "dd", "3.5", "10 000", ",", "."]),
        st.sampled_from(TAGS),
        st.sampled_from(["det", "amod", "nmod:poss", "flat:name", "obj"]),
    )
    places = draw(st.permutations(range(count)))
    sound = {place: draw(st.sampled_from(places[:rank] or [ROOT])) for rank, place in enumerate(places)}
    broken = draw(st.dictionaries(st.integers(0, 13), st.none() | st.integers(-1, max(0, count - 1)), max_size=1))
    return Tree(tuple(draw(token)._replace(head=(sound | broken)[place]) for place in range(count)))


def check(tree, name, seed=0):
    if (order := reordered(tree, name, seed)) is not None:
        assert sorted(order) == list(tree.body) and len(order) > 5
        assert tree.text(order).lower() != tree.text().lower()
        assert tree.words(order)[len(order) :] == tree.words()[len(order) :]
        assert sorted(" ".join(tree.recapitalised(order)).lower().split()) == sorted(tree.text().lower().split())
        assert order == reordered(tree, name, seed)
        assert REORDERINGS[name].is_random or order == reordered(tree, name, seed + 1)
    return order is not None


@given(trees(), st.integers(0, 9))
@settings(max_examples=150, derandomize=True, deadline=None)
def test_any_sentence_keeps_its_words_and_changes_its_order(tree, seed):
    for name in REORDERINGS:
        check(tree, name, seed)


@pytest.mark.slow
@pytest.mark.parametrize("language", ["en", "fr", "de"])
def test_so_does_every_sentence_of_the_real_treebanks(language):
    if not (path := SHARED / f"pud/{language}_pud-ud-test.conllu").is_file():
        pytest.skip("the public data sets are not in ../shared/data")
    found = read_trees(path)
    changed = {name: sum(check(tree, name) for tree in found) for name in REORDERINGS}
    assert len(changed) == 17 and min(changed.values()) > 100
    assert changed["mirror-inorder"] == changed["reversal"] > 980  # so no contraction broke a tree


@pytest.mark.parametrize(
    ("name", "sentence", "expected"),
    [
        ("mirror-preorder", 1, "found cat a small house behind the children The have ."),
        ("mirror-inorder", 1, "cat a small house behind the found children The have ."),
        ("mirror-postorder", 1, "a small cat behind the house The children have found ."),
        ("rotation", 1, "a small cat behind the house found The children have ."),
        ("noun-verb-swap", 1, "have The children a small cat found behind the house ."),
        ("noun-verb-mismatch", 2, "rains a coffee drinks and the newspaper reads when it My sister ."),
        ("adverb-verb-swap", 0, "The old baker opens often her shop in the morning ."),
        ("noun-adjective-swap", 1, "The children have found a house cat behind the small ."),
        ("conjunction-reversal", 2, "My sister reads the newspaper when drinks a coffee and it rains ."),
        ("verb-first", 2, "reads My sister the newspaper and drinks a coffee when it rains ."),
        ("verb-swap", 1, "The children found have a small cat behind the house ."),
        ("reversal", 1, "house the behind cat small a found have children The ."),
    ],
)
def test_known_answers(name, sentence, expected):
    assert ENGLISH[sentence].text(reordered(ENGLISH[sentence], name)) == expected


@pytest.mark.parametrize(
    ("name", "moved"),
    [
        ("first-half-shuffle", {0, 1, 2, 3, 4}),
        ("last-half-shuffle", {5, 6, 7, 8, 9}),
        ("function-word-shuffle", {0, 4, 7, 8}),
        ("word-shuffle", set(range(10))),
    ],
)
def test_a_shuffle_moves_only_its_own_words(name, moved):
    orders = [reordered(ENGLISH[1], name, seed) for seed in range(30)]
    assert {place for order in orders for place, word in enumerate(order) if place != word} == moved


def test_nouns_move_in_whole_chunks():
    assert chunks(ENGLISH[0]) == [[0, 1, 2], [5, 6], [8, 9]]
    texts = {ENGLISH[0].text(reordered(ENGLISH[0], "noun-swap", seed)) for seed in range(60)}
    assert len(texts) == 5 and "the morning often opens her shop in The old baker ." in texts


def test_a_contraction_is_one_token_and_an_empty_node_none(tmp_path):
    rows = [
        "1 Il PRON 2",
        "2 parle VERB 0",
        "2.1 parle VERB _",
        "3-4 du _ _",
        "3 de ADP 5",
        "4 le DET 5",
        "5 chat NOUN 2",
    ]
    lines = ["{}\t{}\t_\t{}\t_\t_\t{}\tdep\t_\t_\n".format(*row.split()) for row in rows]
    (path := tmp_path / "a.conllu").write_text("".join(lines))
    [tree] = read_trees(path)
    assert [(token.tag, token.head) for token in tree.tokens] == [("PRON", 1), ("VERB", ROOT), ("ADP", 3), ("NOUN", 1)]
    assert tree.text() == "Il parle du chat ."


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('"The price rose by 3.5 points!"', 'Points 3.5 by rose price the " ! "'),
        ("I saw it", "It saw I ."),
        ("NATO met here.", "Here met NATO ."),
    ],
)
def test_the_capital_goes_to_the_first_word_and_the_ending_stays(text, expected):
    tree = Tree.unparsed(text)
    assert " ".join(tree.recapitalised(tree.body[::-1])) == expected


@pytest.mark.parametrize(
    "text", ["Like fjords, lakes aren't shallow.", "“It's Ann's,” he said (twice).", 'A "well-known" $5 fee, or 3%!']
)
def test_intact_tokens_are_written_as_a_person_wrote_them(text):
    tokens = re.findall(r"\w+(?=n't)|n't|'s|\w+|\S", text)
    assert as_written(tokens) == text
