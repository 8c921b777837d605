"""Find the sentences of a story that state one of its facts backwards."""

import re

from blmlib.clutrr.kinship.puzzles import Puzzle
from blmlib.clutrr.kinship.relations import FEMALE, GENDER_OF, KIND_OF, MALE, UNKNOWN, WORD, WORDS, Fact

_OWNER_GENDER = {"his": MALE, "her": FEMALE}
_PHRASING = re.compile(
    rf"""
    (?:^|(?<=[.!?\]]\ ))                  # a sentence starts; one that ends in a name may lack its full stop
    \[(?P<person>[^\[\]]+)\]\             # with a name, and not a possessive one
    (?:[^\[\].!?]*\ )?                    # nobody else is named before the pronoun
    (?<!\bis\ )(?<!\bwas\ )               # in "[A] is his son, [B]'s pride", the pronoun may stand for B
    (?P<pronoun>his|her)\ (?:(?!an?\ |the\ )\w+\ )?   # perhaps an adjective
    (?P<word>{"|".join(WORDS)}),?\ \[(?P<relative>[^\[\]]+)\]
    """,
    re.VERBOSE | re.IGNORECASE,
)


def stated_backwards(puzzle: Puzzle) -> list[Fact]:
    """What the story says as "[A] ... his or her RELATION [B]", where the graph has A as that relative of B.

    For "[Ben] phoned his son [Carl]", that is (Ben, son, Carl) if by the graph Carl is Ben's father. Other phrasings
    and edges with no type are not read, so an empty list does not show that the story is right.
    """
    genders, typed = puzzle.genders, [fact for fact in puzzle.facts if fact.word != UNKNOWN]
    true = {*typed, *(fact.inverse(genders[fact.person]) for fact in typed)}
    found = []
    for match in _PHRASING.finditer(" ".join(puzzle.story.split())):
        if not {match["person"], match["relative"]} <= set(puzzle.names):
            continue
        person, relative = puzzle.names.index(match["person"]), puzzle.names.index(match["relative"])
        said = Fact(person, match["word"].lower(), relative)
        if (_OWNER_GENDER[match["pronoun"].lower()], GENDER_OF[said.word]) != (genders[person], genders[relative]):
            continue  # the words are about somebody else
        # (A, kind, B) is backwards if the graph has (B, kind, A), with the word that suits A's gender.
        turned = Fact(relative, WORD[KIND_OF[said.word], genders[person]], person)
        if turned in true and said not in true:
            found.append(said)
    return found
