"""From the error names in the authors' files to the labels of Nastase and Merlo (2023)."""

from collections.abc import Collection
from functools import lru_cache

from blmlib.blm.problems import CORRECT, UNLABELLED

_ANY_RELEASE = {
    "coordination": "Coord",
    "mis_num": "WNA",
    "agreement_error": "AE",
    "agreement_error_v": "AE",
    "agreement_error_n1": "AE",
    "agreement_error_n2": "AE",
    "cragentact": "AgentAct",
    "cralternation1": "Alt1",
    "cralternation2": "Alt2",
    "crnoemb": "NoEmb",
    "crlexprep": "LexPrep",
    "crssm1": "SSM",
    "crssm2": "SSM",
    "craassm1": "AASSM",
}
# The 2023 files count the subject as N1, and the 2024 files count from the first attractor.
_BY_RELEASE = {"2023": {"n1_alter": "AE-subject", "n2_alter": "WN1"}, "2024": {"n1_alter": "WN1", "n2_alter": "WN2"}}

LEXICAL = frozenset({"NoEmb", "LexPrep"})
PUBLISHED = frozenset({*_ANY_RELEASE.values(), "AE-subject", "WN1", "WN2"})
STRUCTURAL = (PUBLISHED - LEXICAL) | {"WNS", "Repeat", "WAlt", "WVoice", "WTense"}  # these only in blmlib's own sets


def rules_of(label: str, own_rules: Collection[str] = ()) -> list[str]:
    """The rules that a label names. Only blmlib's own compounds name several, as WN1+AE does.

    A set from a user's template has compounds of that template's labels, which are its `own_rules`.

    >>> rules_of("WN1+AE"), rules_of("[+animate]"), rules_of("[+animate]+AE", ["[+animate]"])
    (['WN1', 'AE'], ['[+animate]'], ['[+animate]', 'AE'])
    """
    known = {*STRUCTURAL, *LEXICAL, *own_rules}
    rules: list[str] = []
    pieces: list[str] = []
    for piece in label.split("+"):
        pieces.append(piece)
        if "+".join(pieces) in known:  # a rule's own name may hold a plus
            rules.append("+".join(pieces))
            pieces = []
    return [label] if pieces else rules


def kind_of(label: str) -> str:
    """Whether a wrong candidate is `structural`, `lexical`, `both`, or `other`, as an unknown label or a tie is."""
    rules = set(rules_of(label))
    if not rules <= STRUCTURAL | LEXICAL:
        return "other"
    return "structural" if rules <= STRUCTURAL else "lexical" if rules <= LEXICAL else "both"


def releases_of(names: Collection[str]) -> set[str]:
    """The releases that these error names come from: plain `agreement_error` means 2023, and with a suffix 2024."""
    marks = {name.lower() for name in names} & {name for name in _ANY_RELEASE if name.startswith("agreement")}
    return {"2023" if mark == "agreement_error" else "2024" for mark in marks}


@lru_cache(maxsize=2**16)
def paper_labels(names: tuple[str, ...], correct: int, file_releases: frozenset[str] = frozenset()) -> tuple[str, ...]:
    """The paper's labels for one problem's error names. A name stays as it is if it, or its release, is unknown."""
    releases = releases_of(names) or set(file_releases)
    known = _ANY_RELEASE | (_BY_RELEASE[releases.pop()] if len(releases) == 1 else {})
    return tuple(
        CORRECT if index == correct else known.get(name.lower(), name or UNLABELLED) for index, name in enumerate(names)
    )
