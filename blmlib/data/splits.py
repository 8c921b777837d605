"""Seeded splits into training, development and test parts: 90:10, and a fifth of the 90 for development."""

import math
import random
from collections.abc import Iterable, Sequence
from typing import Generic, NamedTuple, TypeVar

from blmlib.errors import InputError

TEST_FOLDS = 10
DEV_SHARE = 0.2

Item = TypeVar("Item")


class Parts(NamedTuple, Generic[Item]):
    """Three disjoint lists, each in a random order, so that any first few are a fair sample."""

    train: list[Item]
    dev: list[Item]
    test: list[Item]


def shuffled(items: Iterable[Item], *names: int | str) -> list[Item]:
    """A shuffled copy of `items`. `names` seed the shuffle, so the same names give the same order."""
    ordered = list(items)
    random.Random(repr(names)).shuffle(ordered)
    return ordered


def split(
    items: Sequence[Item], seed: int, fold: int | None = 0, folds: int = TEST_FOLDS, what: str = "items"
) -> Parts[Item]:
    """Hold out fold number `fold` of `folds` for testing (`None` holds out nothing), then split the rest.

    With one seed, folds 0 to `folds` - 1 test every item exactly once.
    """
    needed = 2 if fold is None else max(folds, 4)
    if len(items) < needed:
        raise InputError(f"This split needs at least {needed} {what}, and there are {len(items)}.")
    ordered = shuffled(items, "split", seed)
    start, stop = (0, 0) if fold is None else (math.ceil(len(items) * edge / folds) for edge in (fold, fold + 1))
    rest = ordered[stop:] + ordered[:start]  # the development part moves with the fold
    dev_count = max(1, round(len(rest) * DEV_SHARE))
    return Parts(rest[dev_count:], rest[:dev_count], ordered[start:stop])
