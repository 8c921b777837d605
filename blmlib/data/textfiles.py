"""What users' text files hold: sentences, numbers, JSON and YAML."""

import json
import math
import re
import sys
import unicodedata
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from blmlib._moved import keep_old_names
from blmlib.data.opening import open_text
from blmlib.errors import InputError, shorten

MAX_SENTENCE_CHARACTERS = 5_000
MAX_NESTING = 100
MAX_YAML_VALUES = 500_000  # with its aliases written out. Long text counts once for every 100 characters

_INVISIBLE = "\ufeff\u200b"
_DATE = re.compile(r"\d{4}-\d\d-\d\d 00:00:00")  # as a workbook gives one
_SURROGATE = re.compile("[\ud800-\udfff]")
_HALF_A_CHARACTER = "holds half of a character (a lone surrogate), as when text is cut inside an emoji. Remove it."
_TOO_DEEP = f"lists and mappings are nested past the limit of {MAX_NESTING} levels."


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
    """A message if the sentence is empty, is too long or holds what no sentence may, and otherwise None."""
    if not text:
        return "the sentence is empty."
    if len(text) > MAX_SENTENCE_CHARACTERS:
        return f"the sentence has {len(text):,} characters; the limit is {MAX_SENTENCE_CHARACTERS:,}."
    if "\n" in text or "\r" in text:
        return (
            f"the sentence {shorten(text)} holds a line break. "
            "Remove it, or close the quotation mark that joins two rows."
        )
    if _DATE.fullmatch(text):
        return f"the sentence is the date {text[:10]}, perhaps made by a spreadsheet. Format the cell as text."
    if not text.isascii() and _SURROGATE.search(text):
        return f"the sentence {shorten(text)} {_HALF_A_CHARACTER}"
    return None


def read_json(path: Path, encoding: str | None = None) -> Any:
    """The one JSON value in a file."""
    with open_text(path, encoding) as stream:
        return parse_json(stream.read(), path)


def read_json_lines(path: Path, encoding: str | None = None) -> Iterator[tuple[str, Any]]:
    """The place and value of each line that is not empty, or of each item if the file is one JSON array."""
    with open_text(path, encoding) as stream:
        start = stream.read(4096).lstrip()
        stream.seek(0)
        if start.startswith("["):
            yield from ((f"{path}, item {n}", item) for n, item in enumerate(parse_json(stream.read(), path), 1))
        elif re.match(r"\{\s*[\r\n]", start):  # one object, laid out over many lines
            yield str(path), parse_json(stream.read(), path)
        for number, line in enumerate(stream, 1):
            if text := line.strip().lstrip(_INVISIBLE):
                yield f"{path}, line {number}", parse_json(text, path, number)


def parse_json(text: str, source: object, line: int = 1) -> Any:
    """The value of JSON text that starts at `line` of `source`."""
    where = f"{source}, line {line}"
    try:
        value = json.loads(text, object_pairs_hook=_refuse_repeated_keys)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{source}, line {line + error.lineno - 1}, column {error.colno}: not valid JSON: {error.msg}."
        ) from None
    except KeyError as error:
        raise InputError(f"{where}: the key {error} is given twice.") from None
    except RecursionError:
        raise InputError(f"{where}: {_TOO_DEEP}") from None
    except ValueError:
        raise InputError(f"{where}: a number is past the limit of {sys.get_int_max_str_digits():,} digits.") from None
    if text.count("[") + text.count("{") > MAX_NESTING or "\\ud" in text.lower():
        _check_values(value, where)
    return value


class _TextLoader(yaml.BaseLoader):
    """Keeps every value as text (in YAML, `no` and `on` are otherwise truth values); refuses repeated keys."""

    def fetch_flow_collection_start(self, token: Any) -> None:
        if self.flow_level >= MAX_NESTING:  # PyYAML's time grows with the square of the depth
            raise RecursionError
        super().fetch_flow_collection_start(token)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key in (key for key, _ in node.value if isinstance(key, yaml.ScalarNode)):
            if key.value in seen:
                raise yaml.MarkedYAMLError(problem=f"{key.value!r} is given twice", problem_mark=key.start_mark)
            seen.add(key.value)
        return super().construct_mapping(node, deep)


def read_yaml(path: Path) -> Any:
    """A YAML file as lists, mappings and text. The caller's schema gives the values their types."""
    with open_text(path) as stream:
        text = unicodedata.normalize("NFC", stream.read())
    try:
        content = yaml.load(text, _TextLoader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{path}{line}: not valid YAML: {error.problem}.") from None
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"{path}: not valid YAML: {error}") from None
    except RecursionError:
        raise InputError(f"{path}: {_TOO_DEEP}") from None
    _check_values(content, str(path), MAX_YAML_VALUES)
    return content


def _check_values(content: Any, where: str, most: float = math.inf) -> None:
    """Refuse what later code could not walk through or write: too deep, too large, or text that is not Unicode."""
    waiting, size = [(content, 1)], 0
    while waiting:
        value, depth = waiting.pop()
        if isinstance(value, str):
            size += len(value) // 100
            if _SURROGATE.search(value):
                raise InputError(f"{where}: the text {shorten(value)} {_HALF_A_CHARACTER}")
        elif isinstance(value, list | dict):
            if depth > MAX_NESTING:
                raise InputError(f"{where}: {_TOO_DEEP}")
            inside = [*value, *value.values()] if isinstance(value, dict) else value
            size += len(inside)
            waiting += ((each, depth + 1) for each in inside)
        if size > most:
            raise InputError(f"{where}: with its aliases written out, it is past the limit of {most:,} values.")


def _refuse_repeated_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        raise KeyError(Counter(key for key, _ in pairs).most_common(1)[0][0])
    return mapping


keep_old_names(__name__)
