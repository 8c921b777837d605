from collections import Counter

import pytest

from blmlib.data.labels import Labels, warn_of_slips
from blmlib.errors import InputError


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (
            [{"entailment": 9, "neutral": 9, "nuetral": 8}],
            "'nuetral', in 8 of 26 rows, looks like 'neutral'.*nuetral=neutral",
        ),
        ([{"yes": 9, "no": 9}, {"yes": 9, "no": 9, "maybe": 9}], "'maybe', in 9 of 45 rows, is not in file 0"),
        ([{"yes": 9, "no": 9, "label": 1}], "'label', in 1 of 19 rows, is rare"),
    ],
)
def test_a_label_that_looks_like_a_slip_is_named(files, message):
    with pytest.warns(UserWarning, match=message) as caught:
        warn_of_slips({f"file {number}": Counter(counts) for number, counts in enumerate(files)})
    assert len(caught) == 1


@pytest.mark.parametrize(
    "labels",
    [
        "entailment neutral contradiction",
        "entailment not_entailment",
        "grammatical ungrammatical",
        "bin_1 bin_2",
        "+anim -anim",
    ],
)
def test_classes_that_are_meant_get_no_warning(labels, recwarn):
    warn_of_slips({"a": Counter(labels.split() * 5)})
    assert not recwarn


def test_classes_can_part_two_spellings_and_rename_a_label_with_an_equals_sign():
    labels = Labels("n=small,N=big,Number=Sing=sg,Number=Plur=pl,Yes=1")
    assert [*map(labels.renamed, ["n", "N", "Number=Sing", "Number=Plur", "YES"])] == ["small", "big", "sg", "pl", "1"]
    with pytest.raises(InputError, match="gives '1' two meanings"):
        Labels("1=neutral,1=contradiction")
