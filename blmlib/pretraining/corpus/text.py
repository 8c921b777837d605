"""A corpus as a stream of sentences. It is never held in memory."""

import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from blmlib.data.corpora import files_in, locate
from blmlib.data.grammar import EXAMPLES, treebank, written
from blmlib.data.storage import digest, file_checksum, names_in, short_name, whole_or_nothing
from blmlib.data.textfiles import clean, open_text
from blmlib.errors import InputError, one_of
from blmlib.pretraining.corpus.shuffling import RESAMPLED, count_words, transform
from blmlib.progress import progress_bar

LAYOUTS = ("sentences", "paragraphs", "wikitext")
HELD_OUT_ONE_IN = 50

_SUFFIXES = (".txt", ".tokens", ".raw")
_SENTENCE_END = re.compile(r"""(?:(?<=[.!?])|(?<=[.!?]["'”’)]))\s+(?=["'“‘(]?(\w))""")
_ABBREVIATION = re.compile(r"(?:\b[A-Z]|\b(?:Mr|Mrs|Ms|Dr|St|Prof|Mt|Gen|Col|Lt|vs|e\.g|i\.e))\.$")
_WIKITEXT_REPAIRS = (
    (re.compile(r" @([-,.])@ "), r"\1"),
    (re.compile(r'" (.+?) "'), r'"\1"'),
    (re.compile(r" (?=[.,;:!?%)\]]|'s\b|'t\b)|(?<=[(\[$£]) "), ""),
)


@dataclass(frozen=True)
class Corpus:
    """The sentences of some files that have from `min_words` to `max_words` words. No files means the examples.

    A hash of the text sets one sentence in 50 aside. `held_out=True` gives those, False the others, and None all.
    """

    name: str
    files: tuple[Path, ...]
    layout: str = "sentences"
    min_words: int = 1
    max_words: int | None = None
    held_out: bool | None = None

    def __post_init__(self) -> None:
        one_of(self.layout, LAYOUTS, "layout")

    def __iter__(self) -> Iterator[str]:
        for sentence in self._all_sentences():
            words = sentence.split()
            if self.min_words <= len(words) <= (self.max_words or len(words)):
                text = " ".join(words)
                if self.held_out is None or self.held_out == (zlib.crc32(text.encode()) % HELD_OUT_ONE_IN == 0):
                    yield text

    @cached_property
    def checksum(self) -> str:
        """A hash of the content and of how it is read. A corpus that gives no sentence is refused."""
        if next(iter(self), None) is None:
            lengths = f"of {self.min_words} to {self.max_words or 'any number of'} words"
            problem = f"{self.name} has no sentence {lengths}"
            if self.held_out:
                raise InputError(f"{problem} to hold out. Give a test corpus.")
            raise InputError(f"{problem}. Check the parameters layout, min_words and max_words.")
        content = [file_checksum(path) for path in self.files] or list(self)
        return digest([content, self.layout, self.min_words, self.max_words, self.held_out])[:32]

    def _all_sentences(self) -> Iterator[str]:
        if not self.files:
            yield from (written(sentence.words) for sentence in treebank())
        for path in self.files:
            with open_text(path) as stream:
                for line in stream:
                    yield from sentences_of(clean(line), self.layout)


def find_corpus(listed: str, parameter: str) -> tuple[str, tuple[Path, ...]]:
    """The name for a record, and the files of a list of files and folders."""
    if listed == EXAMPLES:
        return listed, ()
    paths = [locate(name, parameter) for name in names_in(listed) or [listed]]
    return ",".join(map(short_name, paths)), tuple(file for path in paths for file in files_in(path, _SUFFIXES))


def write_transformed(corpus: Corpus, out: Path, kind: str, seed: int = 0) -> int:
    """Write the corpus as text of that kind, a sentence a line, and give its count of words."""
    words, changed = 0, transform(corpus, kind, seed, count_words(corpus) if kind in RESAMPLED else None)
    with whole_or_nothing(out) as draft, draft.open("w", encoding="utf-8", newline="\n") as stream:
        for sentence in progress_bar("Writing", None, " sentences", iterable=changed):
            stream.write(f"{sentence}\n")
            words += sentence.count(" ") + 1
    return words


def sentences_of(line: str, layout: str) -> Iterator[str]:
    """Split a line into sentences. WikiText's headings are dropped and its punctuation rejoined, as in the paper."""
    if layout == "wikitext":
        if line.startswith("= "):
            return
        for pattern, replacement in _WIKITEXT_REPAIRS:
            line = pattern.sub(replacement, line)
        line = line.replace("<unk>", "Unk")  # an ordinary word, which may begin a sentence
    start = 0
    for end in _SENTENCE_END.finditer(line) if layout != "sentences" else ():
        if not end[1].islower() and not _ABBREVIATION.search(line, max(0, end.start() - 6), end.start()):
            yield line[start : end.start()]
            start = end.end()
    yield line[start:]
