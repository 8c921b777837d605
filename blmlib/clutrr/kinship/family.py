"""Family trees, and how two people in one are related. Nothing here knows the rule base."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from blmlib.clutrr.kinship.relations import INVERSE

GENERATIONS = 3


@dataclass(frozen=True)
class Family:
    """A tree of numbered people. `born[i]` is the household of i's parents, and `wed[i]` that of i and any spouse."""

    born: Sequence[int]
    wed: Sequence[int]

    @classmethod
    def grow(cls, children: int) -> "Family":
        """Build three generations. Everyone marries an outsider, and each couple of the first two has `children`."""
        born: list[int] = []
        wed, homes = [], [-1]
        for _ in range(GENERATIONS):
            founded = []
            for home in homes:
                household = len(born)  # the outsider's parents get a household that holds nobody else
                born += [home, household + 1]
                wed += [household, household]
                founded.append(household)
            homes = [household for household in founded for _ in range(children)]
        return cls(born, wed)

    def __len__(self) -> int:
        return len(self.born)

    @cached_property
    def _couples(self) -> dict[int, list[int]]:
        heads: dict[int, list[int]] = {}
        for person, household in enumerate(self.wed):
            heads.setdefault(household, []).append(person)
        return heads

    def parents(self, person: int) -> list[int]:
        """The person's parents, if they are in the tree."""
        return self._couples.get(self.born[person], [])

    def spouses(self, person: int) -> list[int]:
        """A list that holds the person's spouse, or is empty."""
        return [other for other in self._couples[self.wed[person]] if other != person]

    def ties(self) -> Iterator[tuple[int, str, int]]:
        """Each (person, kind, relative) among parents, children, spouses and siblings."""
        households: dict[int, list[int]] = {}
        for person, household in enumerate(self.born):
            households.setdefault(household, []).append(person)
        for person, household in enumerate(self.born):
            for parent in self.parents(person):
                yield from [(person, "parent", parent), (parent, "child", person)]
            yield from ((person, "spouse", spouse) for spouse in self.spouses(person))
            yield from ((person, "sibling", other) for other in households[household] if other != person)

    def relation(self, person: int, relative: int) -> str | None:
        """The kind that `relative` is of `person`, or None if no kind fits, as for a cousin."""
        if person == relative:
            return None
        if kind := self._elder_or_peer(person, relative):
            return kind
        kind = self._elder_or_peer(relative, person)
        return INVERSE[kind] if kind else None

    def _elder_or_peer(self, person: int, relative: int) -> str | None:
        born, wed = self.born, self.wed
        if born[person] == wed[relative]:
            return "parent"
        if born[person] == born[relative]:
            return "sibling"
        if wed[person] == wed[relative]:
            return "spouse"
        for parent in self.parents(person):
            if born[parent] == wed[relative]:
                return "grandparent"
            if any(born[parent] == born[other] for other in self._couples[wed[relative]]):
                return "uncle/aunt"  # by blood or by marriage
        for spouse in self.spouses(person):
            if born[spouse] == wed[relative]:
                return "parent-in-law"
            if born[spouse] == born[relative]:
                return "sibling-in-law"
        return None
