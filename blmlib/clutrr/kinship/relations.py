"""The kinship words. A kind, such as child, has no gender; a word, such as son, has one."""

from typing import NamedTuple

MALE, FEMALE = GENDERS = ("male", "female")
OPPOSITE = {MALE: FEMALE, FEMALE: MALE}

_WORDS_OF = {
    "child": ("son", "daughter"),
    "parent": ("father", "mother"),
    "spouse": ("husband", "wife"),
    "sibling": ("brother", "sister"),
    "grandchild": ("grandson", "granddaughter"),
    "grandparent": ("grandfather", "grandmother"),
    "child-in-law": ("son-in-law", "daughter-in-law"),
    "parent-in-law": ("father-in-law", "mother-in-law"),
    "nephew/niece": ("nephew", "niece"),
    "uncle/aunt": ("uncle", "aunt"),
    "sibling-in-law": ("brother-in-law", "sister-in-law"),
}
_INVERSE_PAIRS = [
    ("child", "parent"),
    ("grandchild", "grandparent"),
    ("child-in-law", "parent-in-law"),
    ("nephew/niece", "uncle/aunt"),
]

KINDS = tuple(_WORDS_OF)
INVERSE = {kind: kind for kind in KINDS} | dict(_INVERSE_PAIRS) | {second: first for first, second in _INVERSE_PAIRS}
WORD = {(kind, gender): word for kind, words in _WORDS_OF.items() for gender, word in zip(GENDERS, words, strict=True)}
WORDS = tuple(WORD.values())
KIND_OF = {word: kind for (kind, _), word in WORD.items()}
GENDER_OF = {word: gender for (_, gender), word in WORD.items()}
UNKNOWN = ""  # the word of a fact whose file does not give one


class Fact(NamedTuple):
    """`relative` is `person`'s `word`: (0, "son", 1) says that 1 is 0's son."""

    person: int
    word: str
    relative: int

    def inverse(self, gender_of_person: str) -> "Fact":
        """The same fact from the other side."""
        return Fact(self.relative, WORD[INVERSE[KIND_OF[self.word]], gender_of_person], self.person)


class Step(NamedTuple):
    """One use of a rule: x's `first` is z, and z's `second` is y, so x's `conclusion` is y."""

    first: Fact
    second: Fact
    conclusion: Fact


def spelt(text: str) -> str:
    """A word as blmlib spells it. The released files write neice."""
    return text.strip().lower().replace("neice", "niece")
