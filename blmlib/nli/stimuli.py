"""What a model is shown: a sample of a test set, each pair as it is and in q other orders."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from random import Random
from typing import Any

from blmlib.data.permute import Sentence, segment
from blmlib.data.splits import shuffled
from blmlib.data.storage import digest
from blmlib.errors import InputError
from blmlib.nli.pairs import Pair, PairSet
from blmlib.progress import progress_bar

Sides = tuple[Sentence, Sentence]
ORIGINAL, SPACED, PERMUTED = 0, 1, slice(2, None)  # places among an item's versions


@dataclass(frozen=True)
class Stimuli:
    """`versions[i]` is `pairs[i]` as written, then only respaced, and then in each permutation.

    `dropped` counts the pairs of the whole file that have too few reorderings, and `segmented` holds all its pairs.
    """

    source: PairSet
    segmented: list[Sides]
    pairs: list[Pair]
    versions: list[list[Sides]]
    dropped: int

    @classmethod
    def of(cls, source: PairSet, count: int, limit: int | None, seed: int, language: str) -> "Stimuli":
        """At most `limit` pairs, drawn from those that have `count` permutations on both sides."""
        segmented = segment_pairs(source.pairs, language)
        usable = {row for row, sides in enumerate(segmented) if min(side.orders for side in sides) >= count}
        dropped, wanted = len(segmented) - len(usable), min(limit or len(usable), len(usable))
        kept: dict[int, list[Sides]] = {}
        with progress_bar("Permuting", wanted, " pairs", leave=False) as bar:
            # The whole file is shuffled, so that samples for two counts share as many pairs as they can.
            for row in shuffled(range(len(segmented)), "sample", seed):
                if row not in usable:
                    continue
                if len(kept) == wanted:
                    break
                sides = segmented[row]
                first, second = (side.permutations(count, seed, place) for place, side in enumerate(sides))
                if first and second:
                    kept[row] = [sides, spaced(sides), *zip(first, second, strict=True)]
                    bar.update()
                else:
                    dropped += 1
        if not kept:
            raise InputError(
                f"{source.name}: none of its {len(segmented):,} pairs has {count:,} reorderings on both sides. "
                "Six different words have 265, five have 44 and four have 9. Lower the parameter permutations, or "
                "for Chinese set language=zh."
            )
        rows = sorted(kept)
        return cls(source, segmented, [source.pairs[row] for row in rows], [kept[row] for row in rows], dropped)

    @property
    def flat(self) -> list[Sides]:
        """Every version of every item."""
        return [sides for versions in self.versions for sides in versions]

    @cached_property
    def description(self) -> dict[str, Any]:
        """Counts and hashes for a record. `checksum` covers the file's pairs, and `stimuli` all that is shown."""
        return {
            "checksum": self.source.checksum,
            "stimuli": digest([[side.text for side in sides] for sides in self.flat])[:32],
            "labelled": len(self.source.pairs),
            "unlabelled": self.source.unlabelled,
            "dropped": self.dropped,
            "problems": len(self.pairs),
        }


def segment_pairs(pairs: Sequence[Pair], language: str) -> list[Sides]:
    """Each pair's two sentences, split into words."""
    return [(segment(pair.premise, language), segment(pair.hypothesis, language)) for pair in pairs]


def spaced(sides: Sides) -> Sides:
    """The pair in its original word order, but with spaces around punctuation as a permutation has them."""
    return sides[0].spaced(), sides[1].spaced()


def scrambled(sides: Sequence[Sentence], random: Random) -> Sides | None:
    """One new permutation of both sentences, for training. None if either has no other order."""
    first, second = (side.permutations(1, random.getrandbits(62)) for side in sides)
    return (first[0], second[0]) if first and second else None
