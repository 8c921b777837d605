"""A template and a lexicon together: every sentence that they can make, each built once."""

import os
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from blmlib.blm.generate.grammar import Grammar
from blmlib.blm.generate.lexicons import WordSet, owns, read_lexicon
from blmlib.blm.generate.patterns import Form, Pattern, patterns_of
from blmlib.blm.generate.substitutes import (
    METHOD,
    Substitutes,
    choose_substitutes,
    fits,
    read_substitutes,
    write_substitutes,
)
from blmlib.blm.generate.templates import Substitution, read_template, template_path
from blmlib.blm.problems import Factors
from blmlib.data.opening import require_file
from blmlib.data.sources import blob_id
from blmlib.data.storage import cache_folder, digest
from blmlib.errors import InputError
from blmlib.models.encoders import find_encoder

Variant = tuple[WordSet, str]  # a word set with one substitute, and that word's slot


class Sentence(NamedTuple):
    """A sentence, its factors, and the lexicon columns whose text it shows."""

    text: str
    factors: Factors
    shown: frozenset[str]


class Language:
    """The sentences of a `template`, which is a built-in name or a file. `lexicon` replaces the template's own."""

    def __init__(self, template: str | os.PathLike[str], lexicon: str | os.PathLike[str] | None = None) -> None:
        self.path = template_path(template)
        self.template = read_template(self.path)
        try:
            self.grammar = Grammar(self.template)
        except InputError as error:
            raise InputError(f"{self.path}: {error}") from None
        self._uses_template_lexicon = lexicon is None
        self.lexicon = self.path.parent / self.template.lexicon if lexicon is None else Path(lexicon).expanduser()
        self.word_sets = read_lexicon(self.lexicon, self.template.recombine)
        self.seeds = list(dict.fromkeys(words.seed for words in self.word_sets))
        self._sentences: dict[tuple[WordSet, Form], Sentence] = {}
        self._variants: dict[tuple[WordSet, Form], list[Variant]] = {}
        self._swaps: dict[tuple[WordSet, str], list[Variant]] = {}

    def patterns(self, set_name: str) -> list[Pattern]:
        """The matrices of one of the template's sets."""
        try:
            return patterns_of(self.template, set_name)
        except InputError as error:
            raise InputError(f"{self.path}: {error}") from None

    def sentence(self, words: WordSet, form: Form, substituted: str = "none") -> Sentence:
        """The sentence of these words and features."""
        if (sentence := self._sentences.get((words, form))) is None:
            text, factors, shown = self.grammar.render(form, words)
            sentence = Sentence(text, factors | {"seed": words.seed, "substituted": substituted}, shown)
            self._sentences[words, form] = sentence
        return sentence

    def varied(self, words: WordSet, form: Form, draw: float) -> Sentence:
        """The sentence with a substitute for one of the words that it shows, chosen by `draw` in [0, 1)."""
        if (variants := self._variants.get((words, form))) is None:
            plain = self.sentence(words, form)
            slots = [slot for slot in self._rule.slots if any(owns(slot, column) for column in plain.shown)]
            variants = self._variants[words, form] = [swap for slot in slots for swap in self._swapped(words, slot)]
            if not variants:
                advice = "; if the template names a chosen table, make it anew with blmlib substitutes"
                source = self._rule.words + advice if self._rule.words else self._rule.chosen
                raise InputError(
                    f"{words.origin}: no word of {plain.text!r} has a substitute. Add fitting words to {source}."
                )
        changed, slot = variants[int(draw * len(variants))]
        return self.sentence(changed, form, slot)

    @cached_property
    def substitutes(self) -> Substitutes:
        """The template's own table of substitutes, or else the model's choice, made once and cached."""
        if self._rule.chosen and self._uses_template_lexicon:
            return read_substitutes(self.path.parent / self._rule.chosen)
        word_list = self._word_list()
        inputs = [METHOD, find_encoder(self._rule.model).revision, *map(blob_id, [self.path, self.lexicon, word_list])]
        cached = cache_folder() / "substitutes" / f"{digest(inputs)[:32]}.csv"
        if not cached.is_file():
            write_substitutes(self.choose_substitutes(), cached)
        return read_substitutes(cached)

    def choose_substitutes(self) -> Substitutes:
        """Ask the masked language model afresh. The words are chosen for the first set, and all sets share them."""
        patterns = self.patterns(next(iter(self.template.sets)))
        forms = list(dict.fromkeys(form for pattern in patterns for form in (*pattern.context, pattern.candidates[0])))
        return choose_substitutes(self._rule, self._word_list(), self.grammar, self.word_sets, forms)

    def _word_list(self) -> Path:
        if not (self._rule.model and self._rule.words):
            raise InputError(
                f"{self.path}: to choose substitutes for {self.lexicon.name}, the substitution section needs a model "
                "and words. Its chosen table serves only the lexicon that the template names."
            )
        require_file(path := self.path.parent / self._rule.words)
        return path

    @cached_property
    def _rule(self) -> Substitution:
        rule = self.template.substitution
        if rule is None:
            raise InputError(f"{self.path}: types II and III need a substitution section.")
        beside = self.path.parent / rule.model
        return rule.model_copy(update={"model": str(beside.resolve())}) if rule.model and beside.is_dir() else rule

    def _swapped(self, words: WordSet, slot: str) -> list[Variant]:
        if (words, slot) not in self._swaps:
            original, offered = words.word(slot), self.substitutes.get((words.seed, slot), [])
            self._swaps[words, slot] = [
                (words.with_word(slot, word), slot) for word in offered if fits(word, original, self._rule.keep)
            ]
        return self._swaps[words, slot]
