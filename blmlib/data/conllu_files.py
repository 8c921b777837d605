"""Treebanks in CoNLL-U."""

import io
from pathlib import Path
from typing import NamedTuple

from blmlib.data.textfiles import open_text
from blmlib.errors import InputError

_CONLLU_COLUMNS = ("form", "upos", "head", "deprel", "feats")


class TaggedSentence(NamedTuple):
    """A treebank's words with their universal tags, heads (from 1; 0 is the root), arcs' labels and features."""

    words: tuple[str, ...]
    tags: tuple[str, ...]
    heads: tuple[int | None, ...]
    labels: tuple[str, ...]
    features: tuple[str, ...] = ()


def read_treebank(path: Path) -> list[TaggedSentence]:
    """The sentences of a CoNLL-U file, without multiword ranges and empty nodes."""
    import conllu

    sentences: list[TaggedSentence] = []
    with open_text(path) as stream:
        try:
            lines = io.StringIO(stream.read(), newline=None)  # conllu takes only \n for the end of a line
            for tokens in conllu.parse_incr(
                lines, field_parsers={"feats": _unparsed, "deps": _unparsed, "misc": _unparsed}
            ):
                words = [token for token in tokens if isinstance(token["id"], int)]
                if words:
                    fields = (tuple(word[name] for word in words) for name in _CONLLU_COLUMNS)
                    sentences.append(TaggedSentence(*fields))
        except (conllu.exceptions.ParseException, KeyError) as error:
            cause = f"a line lacks the column {error}" if isinstance(error, KeyError) else error
            raise InputError(f"{path}, sentence {len(sentences) + 1}: not CoNLL-U: {cause}") from None
    if not sentences:
        raise InputError(f"{path} holds no CoNLL-U sentences.")
    return sentences


def _unparsed(line: list[str], column: int) -> str:
    return line[column]
