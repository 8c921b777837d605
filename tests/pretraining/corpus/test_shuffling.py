import tracemalloc
from collections import Counter
from itertools import count, islice
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare
from support import run_command

from blmlib.errors import InputError
from blmlib.pretraining.corpus.shuffling import KINDS, count_words, fuse, shuffle, transform
from blmlib.pretraining.corpus.text import Corpus, find_corpus, sentences_of, write_transformed


@given(st.integers(0, 30), st.integers(1, 4), st.integers(0, 1000))
def test_units_cover_the_sentence_no_free_span_is_left_and_every_unit_moves(length, n, seed):
    words = [str(number) for number in range(length)]
    units, mixed = fuse(words, n, Random(seed)), shuffle(words, n, Random(seed))
    assert [word for unit in units for word in unit] == words and {len(unit) for unit in units} <= {1, n}
    assert n == 1 or "1" * n not in "".join(str(len(unit)) for unit in units)
    order = sorted(units, key=lambda unit: mixed.index(unit[0]))
    assert [word for unit in order for word in unit] == mixed
    assert len(units) < 2 or all(old != new for old, new in zip(units, order, strict=True))


def test_spans_and_orders_are_drawn_uniformly():
    random = Random(0)
    # Of the three bigrams of four words, the middle one comes first in a third of the cases, and blocks the others.
    middle = sum(len(fuse("abcd", 2, random)) == 3 for _ in range(3000))
    orders = Counter("".join(shuffle("abcd", 1, random)) for _ in range(3000))
    assert middle == pytest.approx(1000, abs=80) and len(orders) == 9 and chisquare([*orders.values()]).pvalue > 0.01


@pytest.mark.parametrize(("kind", "sentence"), [("shuffle-1", "Yes."), ("shuffle-1", "no no"), ("shuffle-3", "a b c")])
def test_a_sentence_that_cannot_change_does_not_hang(kind, sentence):
    assert list(transform([sentence, ""], kind)) == [sentence, ""]


def test_resampling_keeps_lengths_and_follows_frequencies_or_does_not():
    corpus = ["a a a a a a a a a b", "a a a a a a a a a c"] * 300
    for kind, share in (("frequency", 0.9), ("uniform", 1 / 3)):
        drawn = list(transform(corpus, kind, 0, count_words(corpus)))
        assert {len(each.split()) for each in drawn} == {10}
        assert count_words(drawn)["a"] / 6000 == pytest.approx(share, abs=0.02)


@pytest.mark.parametrize("kind", KINDS[1:])
def test_a_transform_is_seeded_and_streams(kind):
    def first(seed):
        endless = (f"{n} one two three four five six seven eight" for n in count())
        return list(islice(transform(endless, kind, seed, Counter("abcdef")), 20))

    assert first(0) == first(0) != first(1)


def test_memory_does_not_grow_with_the_corpus(tmp_path):
    def peak(lines):
        (path := tmp_path / f"{lines}.txt").write_text("".join(f"word {n} of a long corpus\n" for n in range(lines)))
        stream = transform(Corpus("c", (path,)), "shuffle-2")
        next(stream)  # the file's encoding is checked in blocks of a fixed size
        tracemalloc.start()
        assert sum(1 for _ in stream) == lines - 1
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(10_000) < peak(2000) + 20_000


@pytest.mark.parametrize(
    ("layout", "line", "expected"),
    [
        ("sentences", "It rains. We stay.", ["It rains. We stay."]),
        (
            "paragraphs",
            'Dr. Lee met J. Doe. "Why?" she asked. Été!',
            ["Dr. Lee met J. Doe.", '"Why?" she asked.', "Été!"],
        ),
        ("wikitext", "= = A heading = =", []),
        (
            "wikitext",
            'It \'s a well @-@ made " boat " ( 1 @,@ 200 t ) . <unk> sank it .',
            ['It\'s a well-made "boat" (1,200 t).', "Unk sank it."],
        ),
    ],
)
def test_layouts(layout, line, expected):
    assert list(sentences_of(line, layout)) == expected


def test_a_repeated_sentence_is_never_both_trained_on_and_held_out(tmp_path):
    (path := tmp_path / "c.txt").write_text("".join(f"line  {n % 500}\r\n" for n in range(1000)))
    train, test = (list(Corpus("c", (path,), held_out=side)) for side in (False, True))
    assert len(train) + len(test) == 1000 and test and not set(train) & set(test)


def test_the_command_writes_a_sentence_a_line_and_replaces_nothing(tmp_path):
    (tmp_path / "in.txt").write_text("Ça va. Very well.\n", encoding="utf-16")
    arguments = ("shuffle", tmp_path / "in.txt", out := tmp_path / "out.txt", "--layout", "paragraphs")
    assert "4 words" in run_command(*arguments).stdout and out.read_text("utf-8") == "va. Ça\nwell. Very\n"
    assert run_command(*arguments).returncode == 2


def test_bad_input_is_named_and_leaves_no_file(tmp_path):
    with pytest.raises(InputError, match="Did you mean 'shuffle-"):
        write_transformed(Corpus("c", ()), tmp_path / "out.txt", "shuffle")
    with pytest.raises(InputError, match="count_words"):
        transform(["a"], "uniform")
    with pytest.raises(InputError, match="no sentence of 90 to any number of words"):
        _ = Corpus("c", (), min_words=90).checksum
    assert not (tmp_path / "out.txt").exists()


def test_no_line_or_word_of_wikitext_is_lost(public):
    name = "wikitext-2/wiki.train.tokens"
    assert count_words(Corpus(*find_corpus(name, "corpus"))).total() == 2_051_910
    prose = [line for line in (public / "wikitext-2/wiki.valid.tokens").open(encoding="utf-8") if line[:3] != " = "]
    read = Corpus(*find_corpus("wikitext-2/wiki.valid.tokens", "corpus"), "wikitext")
    assert [*filter(str.isalnum, "".join(read).lower())] == [*filter(str.isalnum, "".join(prose).lower())]
