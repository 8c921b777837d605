"""Spaces and invisible characters that a reader overlooks, and that a tokenizer may turn into tokens."""

import re
import unicodedata

_CANDIDATES = re.compile(r"^ +| +$| {2,}|[^ -~]")
_JOINERS = "\u200c\u200d"  # after a letter of Persian or an Indic script, these are spelling
# Unicode counts these as marks or letters, though they show nothing.
_BLANK = "\u034f\u115f\u1160\u2800\u3164\uffa0"


def odd_spaces(sentence: str) -> list[str]:
    """The name of each run of spaces, space at an end, other kind of space, and invisible character, in order.

    >>> odd_spaces("The  goat\u00a0is here. ")
    ['2 spaces', 'no-break space', 'a space at an end']
    """
    found = []
    for match in _CANDIDATES.finditer(sentence):
        mark, before = match[0], sentence[: match.start()][-1:]
        if mark[0] == " ":
            found.append("a space at an end" if mark == " " else f"{len(mark)} spaces")
        elif (not mark.isprintable() or mark in _BLANK) and not (mark in _JOINERS and before > "\u0590"):
            found.append("tab" if mark == "\t" else unicodedata.name(mark, f"character {ord(mark):#04x}").lower())
    return found
