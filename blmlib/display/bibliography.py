"""The works that a text cites, taken from a BibTeX file."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from pybtex.database import BibliographyData, Entry, parse_string

from blmlib.display.prose import CITATION, listed
from blmlib.errors import InputError


class Bibliography:
    """The entries of a .bib file, each of which ends with a brace on a line of its own."""

    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        source = Path(path).read_text("utf-8") if path else ""
        # The letter of 2021a tells two works apart in the book. In a paper, that is BibTeX's task.
        source = re.sub(r"(year = \{\d{4})[a-z]\}", r"\1}", source)
        self._sources = {entry[1]: entry[0] for entry in re.finditer(r"(?ms)^@\w+\{([^,\s]+),.*?^\}", source)}
        self._data: BibliographyData = parse_string(source, "bibtex")

    def cited_in(self, text: str) -> list[str]:
        """The keys that a text cites, in alphabetical order."""
        keys = sorted({key for keys in CITATION.findall(text) for key in keys.split(",")})
        if unknown := [key for key in keys if key not in self._sources]:
            raise InputError(f"The bibliography has no entry for {listed(unknown)}.")
        return keys

    def spelt_out(self, text: str) -> str:
        """The text with each citation as in (Merlo 2023; An et al. 2023)."""
        return CITATION.sub(lambda found: f"({'; '.join(map(self._short, found[1].split(',')))})", text)

    def reference(self, key: str) -> str:
        """A work as a list of references gives it."""
        entry = self._data.entries[key]
        fields = entry.fields
        place = next((fields[name] for name in ("booktitle", "journal", "note") if name in fields), "")
        parts = [f"{listed(_surnames(entry))} ({fields['year']})", fields["title"], place]
        return " ".join(part if part[-1] in ".?" else f"{part}." for part in map(_without_braces, parts) if part)

    def bibtex(self, keys: Iterable[str]) -> str:
        """A .bib file of only these entries, as they are written."""
        return "\n".join(f"{self._sources[key]}\n" for key in keys)

    def _short(self, key: str) -> str:
        entry = self._data.entries[key]
        return f"{cited_authors(entry)} {entry.fields['year']}"


def cited_authors(entry: Entry) -> str:
    """As in `Nastase and Merlo` or `An et al.`"""
    names = _surnames(entry)
    return " and ".join(names) if len(names) < 3 else f"{names[0]} et al."


def _surnames(entry: Entry) -> list[str]:
    return [_without_braces(" ".join(person.last_names)) for person in entry.persons["author"]]


def _without_braces(text: str) -> str:
    return re.sub("[{}]", "", text)
