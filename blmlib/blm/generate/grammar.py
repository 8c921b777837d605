"""From features and words to a sentence. There is one rule: braces are filled in, the innermost first.

A name in braces is a feature, a phrase or a lexicon column. So `{the_{gender}_{number}}` first becomes
`{the_f_sg}` and then `la`. A phrase with a `*` in its name is the fallback for the names that fit it. Text from the
lexicon is never filled in again, and nothing is evaluated.
"""

import re
from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import NamedTuple

from blmlib.blm.generate.lexicons import WordSet
from blmlib.blm.generate.patterns import Form
from blmlib.blm.generate.templates import Template
from blmlib.data.textfiles import MAX_SENTENCE_CHARACTERS, sentence_fault
from blmlib.errors import InputError, shorten, suggest

NOTHING = "-"  # a lexicon cell that is empty on purpose
MAX_DEPTH = 100  # of braces within braces and phrases within phrases

_TOO_LONG = f"longer than the limit of {MAX_SENTENCE_CHARACTERS:,} characters"

# Literal text, and a nested tuple for each pair of braces.
Phrase = tuple["str | Phrase", ...]


class Rendered(NamedTuple):
    """A sentence, its features and derived factors, and the lexicon columns whose text it shows."""

    text: str
    factors: dict[str, str]
    shown: frozenset[str]


class Grammar:
    """The phrases and spelling rules of a template."""

    def __init__(self, template: Template) -> None:
        self.features, self.derived = list(template.features), list(template.derived)
        self.phrases = {
            name.lower(): _parse(name, text) for name, text in (template.phrases | template.derived).items()
        }
        self.wildcards = [name for name in self.phrases if "*" in name]
        self.rules = [(re.compile(pattern), replacement) for pattern, replacement in template.spelling]
        self._matches: dict[str, Phrase | None] = {}

    def render(self, form: Form, words: WordSet) -> Rendered:
        """The sentence with these features and words."""
        factors = dict(zip(self.features, form, strict=True))
        filling = _Filling(self, {name.lower(): value for name, value in factors.items()}, words)
        text = self.spell(filling.value("sentence", True))
        factors |= {name: filling.value(name.lower(), False) for name in self.derived}
        if not text:
            raise InputError(f"{words.origin}: the sentence is empty for {factors}.")
        text = re.sub(r"\w", lambda letter: letter[0].upper(), text, count=1)
        if fault := sentence_fault(text):
            raise InputError(f"{words.origin}: {fault}")
        return Rendered(text, factors, frozenset(filling.shown))

    def spell(self, text: str) -> str:
        """Close up spaces and apply the spelling rules in order."""
        text = " ".join(text.split())
        for pattern, replacement in self.rules:
            text = pattern.sub(replacement, text)
            if len(text) > MAX_SENTENCE_CHARACTERS:
                raise InputError(f"The spelling rule {shorten(pattern.pattern)} makes {shorten(text)} {_TOO_LONG}.")
        return text

    def wildcard(self, name: str) -> Phrase | None:
        """The first phrase with a `*` that fits `name`."""
        if name not in self._matches:
            self._matches[name] = next((self.phrases[w] for w in self.wildcards if fnmatchcase(name, w)), None)
        return self._matches[name]


class _Filling:
    """One sentence being filled in. Each name is filled in once, so phrases that double do not double the work."""

    def __init__(self, grammar: Grammar, features: Mapping[str, str], words: WordSet) -> None:
        self.grammar, self.features, self.words = grammar, features, words
        self.shown: set[str] = set()
        self._filled: dict[tuple[str, bool], str] = {}

    def value(self, name: str, visible: bool, asked_as: Phrase = (), depth: int = 0) -> str:
        if name in self.features:
            return self.features[name]
        if (name, visible) in self._filled:
            return self._filled[name, visible]
        phrase = self.grammar.phrases.get(name)
        if phrase is None and name in self.words.cells:
            return self._cell(name, visible)
        if phrase is None and (phrase := self.grammar.wildcard(name)) is None:
            raise InputError(
                f"{self.words.origin}: the template asks for {{{_with_braces(asked_as)}}}, which here is {name!r}, "
                f"and there is no such column or phrase. " + suggest(name, [*self.words.cells, *self.grammar.phrases])
            )
        text = self._filled[name, visible] = self._text(phrase, visible, name, depth)
        return text

    def _text(self, phrase: Phrase, visible: bool, name: str, depth: int) -> str:
        if depth > MAX_DEPTH:
            raise InputError(
                f"The template's phrases refer to each other without end, or past the limit of {MAX_DEPTH} levels. "
                f"One of them is {shorten(name)}."
            )
        parts = [
            part
            if isinstance(part, str)
            else self.value(self._text(part, False, name, depth + 1).lower(), visible, part, depth + 1)
            for part in phrase
        ]
        if sum(map(len, parts)) > MAX_SENTENCE_CHARACTERS:
            raise InputError(f"{self.words.origin}: the phrase {shorten(name)} is {_TOO_LONG}.")
        return "".join(parts)

    def _cell(self, column: str, visible: bool) -> str:
        cell = self.words.cells[column]
        if not cell:
            raise InputError(f"{self.words.origin}, column {column}: the cell is empty. Write {NOTHING} for no word.")
        if cell == NOTHING:
            return ""
        if visible:
            self.shown.add(column)
        return cell


def _parse(name: str, text: str) -> Phrase:
    stack: list[list[str | Phrase]] = [[]]
    for piece in filter(None, re.split(r"([{}])", text)):
        if piece == "{":
            stack.append([])
        elif piece != "}":
            stack[-1].append(piece)
        elif len(stack) > 1:
            inner = tuple(stack.pop())
            stack[-1].append(inner)
        else:
            stack.clear()
            break
    if len(stack) != 1:
        raise InputError(f"The braces of the phrase {name} do not pair up: {shorten(text, 200)}.")
    return tuple(stack[0])


def _with_braces(phrase: Phrase) -> str:
    return "".join(part if isinstance(part, str) else f"{{{_with_braces(part)}}}" for part in phrase)
