import pytest
from hypothesis import given
from hypothesis import strategies as st

from blmlib.data.splits import split
from blmlib.errors import InputError


def test_the_papers_sizes():
    assert [len(part) for part in split(range(2304), seed=0)] == [1658, 415, 231]


@given(count=st.integers(10, 200), folds=st.integers(2, 10), seed=st.integers(0, 99))
def test_folds_test_every_item_once_and_parts_never_meet(count, folds, seed):
    rotations = [split(range(count), seed, fold, folds) for fold in range(folds)]
    assert sorted(item for parts in rotations for item in parts.test) == list(range(count))
    for parts in rotations:
        assert all(parts) and sorted(parts.train + parts.dev + parts.test) == list(range(count))


def test_too_few_items_are_refused():
    with pytest.raises(InputError, match="at least 10 seeds, and there are 9"):
        split(range(9), 0, what="seeds")
