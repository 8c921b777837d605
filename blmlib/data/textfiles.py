"""Text files in the encodings that people save them in."""

import codecs
import json
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

import yaml

from blmlib.errors import InputError, shorten

MAX_FILE_BYTES = 4 * 2**30
MAX_SENTENCE_CHARACTERS = 5_000

_BYTE_ORDER_MARKS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
]
_UTF8_LETTER = re.compile(rb"[\xc3-\xc5][\x80-\x9f\xa1-\xba\xbc-\xbf]|\xe2\x80[\x80-\xbf]")
# Bytes that Windows-1252 lacks; Mac Roman's accented letters and apostrophe; words in other scripts.
_NOT_WESTERN = re.compile(rb"[\x81\x8d\x8f\x90\x9d]|[a-z][\x87\x88\x89\x8e\xd5]|\x8e[a-z]|[\xc0-\xff]{4}")
_INVISIBLE = "\ufeff\u200b"


def require_file(path: Path) -> None:
    """Refuse a path that is no file, an empty file, or one past the size limit."""
    if not path.is_file():
        raise InputError(f"{path}: no such file.")
    size = path.stat().st_size
    if size == 0:
        raise InputError(f"{path}: the file is empty.")
    check_size(size, path)


def check_size(size: int, path: Path) -> None:
    """Refuse content past `MAX_FILE_BYTES`."""
    if size > MAX_FILE_BYTES:
        raise InputError(
            f"{path}: {size / 2**30:.1f} GiB is past the limit of {MAX_FILE_BYTES / 2**30:g} GiB. Split it."
        )


def open_text(path: Path) -> TextIO:
    """Open UTF-8, UTF-16, UTF-32 or Windows-1252 text. Line ends are kept, as `csv` needs."""
    require_file(path)
    try:
        return path.open(encoding=_detect_encoding(path), newline="")
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from None


def clean(text: str) -> str:
    """Text without outer space, with accents composed: the two spellings of é must be one sentence."""
    if text.isascii():
        return text.strip()
    return unicodedata.normalize("NFC", text.strip().strip(_INVISIBLE).strip())


def whole_number(value: object) -> int | None:
    """2 for 2, "2" and "2.0", as spreadsheets and pandas write it; None for what is no whole number."""
    try:
        number = float(str(value))
    except ValueError:
        return None
    return int(number) if number.is_integer() and number >= 0 else None


def sentence_fault(text: str) -> str | None:
    """A message if the sentence is empty, is too long or holds a line break, and otherwise None."""
    if not text:
        return "the sentence is empty."
    if len(text) > MAX_SENTENCE_CHARACTERS:
        return f"the sentence has {len(text):,} characters; the limit is {MAX_SENTENCE_CHARACTERS:,}."
    if "\n" in text or "\r" in text:
        return (
            f"the sentence {shorten(text)} holds a line break. "
            "Remove it, or close the quotation mark that joins two rows."
        )
    return None


def read_json(path: Path) -> Any:
    """The one JSON value in a file."""
    with open_text(path) as stream:
        return _parse_json(stream.read(), path, 0)


def read_json_lines(path: Path) -> Iterator[tuple[str, Any]]:
    """The place and value of each line that is not empty, or of each item if the file is one JSON array."""
    with open_text(path) as stream:
        is_array = stream.read(4096).lstrip().startswith("[")
        stream.seek(0)
        if is_array:
            yield from ((f"{path}, item {n}", item) for n, item in enumerate(_parse_json(stream.read(), path, 0), 1))
        for number, line in enumerate(stream, 1):
            if text := line.strip().lstrip(_INVISIBLE):
                yield f"{path}, line {number}", _parse_json(text, path, number - 1)


class _TextLoader(yaml.BaseLoader):
    """Keeps every value as text (in YAML, `no` and `on` are otherwise truth values); refuses repeated keys."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"{key.value!r} is given twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def read_yaml(path: Path) -> Any:
    """A YAML file as lists, mappings and text. The caller's schema gives the values their types."""
    with open_text(path) as stream:
        text = unicodedata.normalize("NFC", stream.read())
    try:
        return yaml.load(text, _TextLoader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{path}{line}: not valid YAML: {error.problem}.") from None
    except yaml.YAMLError as error:
        raise InputError(f"{path}: not valid YAML: {error}") from None


def _parse_json(text: str, path: Path, lines_before: int) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_refuse_repeated_keys)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{path}, line {lines_before + error.lineno}, column {error.colno}: not valid JSON: {error.msg}."
        ) from None
    except KeyError as error:
        raise InputError(f"{path}, line {lines_before + 1}: the key {error} is given twice.") from None


def _refuse_repeated_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        keys = [key for key, _ in pairs]
        raise KeyError(next(key for key in keys if keys.count(key) > 1))
    return mapping


def _blocks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as stream:
        yield from iter(lambda: stream.read(2**22), b"")


def _first_bad_line(path: Path, encoding: str) -> int | None:
    decoder = codecs.getincrementaldecoder(encoding)()
    line = 1
    try:
        for block in _blocks(path):
            line += decoder.decode(block).count("\n")
        decoder.decode(b"", final=True)
    except UnicodeError as error:
        before = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
        return line + before.count(b"\n")
    return None


def _detect_encoding(path: Path) -> str:
    with path.open("rb") as stream:
        head = stream.read(4096)
    declared = next((name for mark, name in _BYTE_ORDER_MARKS if head.startswith(mark)), None)
    if declared is None and b"\0" in head:
        odd, even = head[1::2].count(0), head[0::2].count(0)
        if max(odd, even) < len(head) / 8 or min(odd, even) > len(head) / 16:
            raise InputError(
                f"{path}: this is not a text file: it holds NUL bytes. Save it as CSV (UTF-8) or as .xlsx."
            )
        declared = "utf-16-le" if odd > even else "utf-16-be"
    encoding = declared or "utf-8"
    bad_line = _first_bad_line(path, encoding)
    if bad_line is None:
        return encoding
    if declared:
        raise InputError(f"{path}, line {bad_line}: not valid {declared}, though the file starts as that.")
    for block in _blocks(path):
        if _UTF8_LETTER.search(block):
            raise InputError(f"{path}, line {bad_line}: the file mixes UTF-8 with another encoding. Save it as UTF-8.")
        if _NOT_WESTERN.search(block):
            raise InputError(
                f"{path}, line {bad_line}: the encoding is neither UTF-8 nor Windows-1252. Save it as UTF-8."
            )
    return "cp1252"
