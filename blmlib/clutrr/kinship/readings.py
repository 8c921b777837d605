"""Every answer that a chain of facts allows, found by building each family tree that fits it.

Nothing here knows the rule base. The trees have CLUTRR's conventions: a person marries at most once, to one of the
other gender and never to a relative; siblings share both parents; and different names are different people.
"""

from collections.abc import Iterator, Sequence

from blmlib.clutrr.kinship.family import Family
from blmlib.clutrr.kinship.relations import GENDER_OF, GENDERS, KIND_OF, WORD, Fact
from blmlib.errors import InputError

OTHER = "another relative"  # one for whom CLUTRR has no word, such as a cousin
MAX_TREES = 20_000

# What each kind means, as walks over a tree.
_WALKS = {
    **{kind: [[kind]] for kind in ("parent", "child", "spouse", "sibling")},
    "grandchild": [["child", "child"]],
    "grandparent": [["parent", "parent"]],
    "child-in-law": [["child", "spouse"]],
    "parent-in-law": [["spouse", "parent"]],
    "nephew/niece": [["sibling", "child"], ["spouse", "sibling", "child"]],
    "uncle/aunt": [["parent", "sibling"], ["parent", "sibling", "spouse"]],
    "sibling-in-law": [["spouse", "sibling"], ["sibling", "spouse"]],
}

# For each person, named or not: the household of birth, the household of marriage, and the gender.
_Tree = tuple[tuple[int, int, str], ...]


def readings(chain: Sequence[Fact], genders: Sequence[str]) -> set[str]:
    """What the chain's last person can be to its first. It is empty if the facts contradict each other.

    It uses no rules, but tries every family tree that fits the facts.

    :param chain: The facts, as in a puzzle's `chain`.
    :param genders: Each person's gender, by their number.

    >>> from blmlib.clutrr.kinship.readings import readings
    >>> from blmlib.clutrr.kinship.relations import Fact
    >>> chain = [Fact(0, "son", 1), Fact(1, "grandmother", 2)]  # 2 is the grandmother of 0's son
    >>> sorted(readings(chain, ["female", "male", "female"]))
    ['mother', 'mother-in-law']
    """
    named = [chain[0].person]
    trees: list[tuple[_Tree, tuple[int, ...]]] = [(((0, 1, genders[named[0]]),), (0,))]  # with each name's place
    for person, word, relative in chain:
        start = named.index(person)
        again = named.index(relative) if relative in named else None  # set if the relative was mentioned before
        trees = [
            (grown, (*places, end) if again is None else places)
            for tree, places in trees
            for walk in _WALKS[KIND_OF[word]]
            for grown, end in _follow(tree, places[start], walk, GENDER_OF[word])
            if (end not in places if again is None else end == places[again])
        ]
        if len(trees) > MAX_TREES:
            raise InputError(f"more than {MAX_TREES:,} family trees fit the chain, which is too many to check.")
        if again is None:
            named.append(relative)
    last, gender = named.index(chain[-1].relative), GENDER_OF[chain[-1].word]
    kinds = {_as_family(tree).relation(0, places[last]) for tree, places in trees}
    return {WORD[kind, gender] if kind else OTHER for kind in kinds}


def _as_family(tree: _Tree) -> Family:
    born, wed, _ = zip(*tree, strict=True)
    return Family(born, wed)


def _follow(tree: _Tree, start: int, walk: Sequence[str], gender: str) -> Iterator[tuple[_Tree, int]]:
    """Each way to walk from `start` to somebody of `gender`, adding people where need be."""
    if len(walk) == 1:
        yield from _step(tree, start, walk[0], gender)
        return
    for between in GENDERS:
        for grown, place in _step(tree, start, walk[0], between):
            yield from _follow(grown, place, walk[1:], gender)


def _step(tree: _Tree, start: int, move: str, gender: str) -> Iterator[tuple[_Tree, int]]:
    born, wed, _ = tree[start]
    household = born if move in ("parent", "sibling") else wed
    in_couple, new_household = move in ("parent", "spouse"), 2 * len(tree)
    present = [
        place
        for place, (other_born, other_wed, other_gender) in enumerate(tree)
        if (other_wed if in_couple else other_born) == household and other_gender == gender
    ]
    yield from ((tree, place) for place in present if place != start)
    if not (in_couple and present):  # a household has one husband and one wife, but room for any number of children
        newcomer = (new_household, household, gender) if in_couple else (household, new_household, gender)
        yield (*tree, newcomer), len(tree)
