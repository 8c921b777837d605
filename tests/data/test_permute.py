import itertools
from collections import Counter
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from blmlib import InputError, permutations
from blmlib.data import permute
from blmlib.data.permute import Sentence, bleu_2, deranged, segment


def plain(words):
    return Sentence(" ".join(words), tuple(words), tuple(range(len(words))))


def by_brute_force(words):
    return {order for order in itertools.permutations(words) if all(map(str.__ne__, order, words))}


def test_punctuation_stays_and_every_word_moves():
    text = "Well, the miller didn't sell (the old) mill to Ada."
    sentence, found = segment(text), permutations(text)
    assert sentence.words[:6] == ("Well", ",", "the", "miller", "did", "n't") and len(set(found)) == 100
    for order in (each.split(" ") for each in found):
        assert sorted(order) == sorted(sentence.words)
        assert [new for new, old in zip(order, sentence.words, strict=True) if new == old] == [",", "(", ")", "."]


def test_the_seed_decides_and_a_larger_count_starts_with_a_smaller_one():
    text = "one two three four five six seven"
    assert permutations(text, 20) == permutations(text, 100)[:20] != permutations(text, 20, seed=1)


@pytest.mark.parametrize(("words", "count"), [(0, 0), (1, 0), (2, 1), (4, 9), (5, 44), (6, 265)])
def test_the_count_of_derangements(words, count):
    assert plain("abcdef"[:words]).orders == count


@given(st.text("abcd", min_size=1, max_size=7))
def test_all_orders_are_found_and_no_more(words):
    sentence, expected = plain(words), by_brute_force(words)
    assert sentence.orders == len(expected) and sentence.permutations(len(expected) + 1) == []
    assert {each.words for each in sentence.permutations(len(expected))} == expected


@given(st.text("abcd", min_size=2, max_size=7).filter(by_brute_force))
def test_built_orders_are_valid(words):
    random = Random(0)
    assert {tuple(permute._built(words, random)) for _ in range(30)} <= by_brute_force(words)


def test_orders_are_equally_likely():
    random = Random(0)
    counts = Counter(tuple(deranged("aabcd", random)) for _ in range(6000))
    assert len(counts) == 12 and 430 < min(counts.values()) <= max(counts.values()) < 570


def test_repeated_words_do_not_hang():
    words = ["a"] * 100 + ["b"] * 99 + ["c"]  # one shuffle in 10^58 is valid
    assert plain(words).orders == 100 == len({each.text for each in plain(words).permutations(100)})


@pytest.mark.parametrize("text", ["", "Yes.", "?!", "no no no no no no yes", "one two three four five"])
def test_too_few_orders_are_refused(text):
    with pytest.raises(InputError, match="does not have 100 different reorderings"):
        permutations(text)


def test_chinese_moves_words_and_not_characters():
    text = "我的朋友明天早上去图书馆，下午回学校。"
    assert {"朋友", "图书馆", "学校"} <= set(segment(text, "zh").words)
    for order in permutations(text, 30, language="zh"):
        assert "图书馆" in order and order.endswith("。") and sorted(order) == sorted(text)


def test_orders_that_read_the_same_without_spaces_count_once():
    assert Sentence("好好好", ("好", "好好"), (0, 1), "").permutations(1) == []


def test_an_unknown_language_is_named():
    with pytest.raises(InputError, match="language: 'qq' cannot be split"):
        segment("x", "qq")


@given(st.lists(st.sampled_from("abcd"), min_size=2, max_size=12), st.randoms())
def test_bleu_2_is_sacrebleus(words, random):
    from sacrebleu import BLEU

    order = random.sample(words, len(words))
    bleu = BLEU(tokenize="none", smooth_method="none", max_ngram_order=2)
    assert bleu_2(words, order) == pytest.approx(bleu.corpus_score([" ".join(order)], [[" ".join(words)]]).score / 100)
