"""Agreement stimuli: a sentence with one gap, the form that fits it, and a form that does not."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, TypeVar

import pandas as pd

from blmlib.data.corpora import JSON_SUFFIXES, MINIMAL_PAIRS, files_in, locate, read_entries
from blmlib.data.grammar import EXAMPLES, agreement_pairs
from blmlib.data.storage import short_name
from blmlib.data.tables import SUFFIXES, tabbed_lines
from blmlib.data.textfiles import whole_number
from blmlib.errors import InputError, shorten

_GULORDAVA_COLUMNS = ("sent", "form", "class", "len_prefix", "type", "constr_id", "pattern")
_TABLE_FIELDS = replace(
    MINIMAL_PAIRS,
    names={**MINIMAL_PAIRS.names, **{name: (name,) for name in _GULORDAVA_COLUMNS}},
    required=[*MINIMAL_PAIRS.required, _GULORDAVA_COLUMNS],
)

Row = TypeVar("Row")


class Stimulus(NamedTuple):
    """A sentence split at its gap, with both forms. Stimuli that share a `group` were made from one sentence."""

    before: str
    good: str
    bad: str
    after: str
    condition: str
    group: str = ""


def read_stimuli(name: str) -> tuple[str, pd.DataFrame]:
    """The name for a record, and a row for each pair of a file or folder, numbered as `item` from 1."""
    if name == EXAMPLES:
        found = [_from_pair(good, bad, _attractor_label(count), name) for good, bad, count in agreement_pairs()][:400]
    else:
        path = locate(name, "test")
        files = files_in(path, (".gold", *SUFFIXES, *JSON_SUFFIXES))
        name, found = short_name(path), [stimulus for file in files for stimulus in _read(file)]
    rows = pd.DataFrame(found, columns=Stimulus._fields).assign(item=range(1, len(found) + 1))
    return name, rows.assign(group=pd.factorize(rows["group"].where(rows["group"] != "", rows["item"].astype(str)))[0])


def _read(path: Path) -> Iterator[Stimulus]:
    if path.suffix in (".gold", ".text"):
        return _read_linzen(path.with_suffix(".text"), path.with_suffix(".gold"))
    if path.suffix.lower() == ".txt":
        _, first_cells = next(tabbed_lines(path), ("", [""]))
        if first_cells[0].lower() in ("true", "false"):
            return _read_marvin_linzen(path)
    return _read_table(path)


def _read_linzen(text: Path, gold: Path) -> Iterator[Stimulus]:
    sentences, answers = list(tabbed_lines(text)), list(tabbed_lines(gold))
    if len(sentences) != len(answers):
        raise InputError(f"{text} has {len(sentences):,} lines and {gold.name} has {len(answers):,}. They must match.")
    for (_, [sentence, *_]), (where, cells) in zip(sentences, answers, strict=True):
        if len(cells) != 4 or (attractors := whole_number(cells[3])) is None or not all(cells):
            raise InputError(f"{where}: expected a place, two forms and a count of attractors, with tabs between.")
        good, bad = (form.lower() if sentence.islower() else form for form in cells[1:3])
        before, in_gap, after = _split_at_word(sentence, cells[0], where)
        if in_gap.lower() != good.lower():
            raise InputError(
                f"{where}: word {cells[0]} of its sentence, counted from 0, is {in_gap!r} and not {good!r}."
            )
        yield Stimulus(before, good, bad, after, _attractor_label(attractors))


def _read_marvin_linzen(path: Path) -> Iterator[Stimulus]:
    """These files have no full stops. One is added, or a model would expect it in a gap at the sentence's end."""
    for (where, good), (_, bad) in _in_twos(list(tabbed_lines(path)), path):
        if (good[0].lower(), bad[0].lower()) != ("true", "false") or len(good) != 2 or len(bad) != 2:
            raise InputError(f"{where}: expected True, a tab and a sentence, and on the next line False and its twin.")
        ending = " ." if good[1][-1:].isalnum() else ""
        yield _from_pair(good[1] + ending, bad[1] + ending, path.stem, where)


def _read_table(path: Path) -> Iterator[Stimulus]:
    entries = read_entries(path, _TABLE_FIELDS)
    if {"good", "bad"} <= set(entries[0].cells):
        for entry in entries:
            if not {"good", "bad"} <= set(entry.cells):
                raise InputError(f"{entry.where} has other keys than the first entry.")
            condition = entry.cells.get("paradigm") or entry.cells.get("phenomenon") or path.stem
            yield _from_pair(entry.sentence("good"), entry.sentence("bad"), condition, entry.where)
        return
    for first, second in _in_twos(entries, path):
        good, bad = first.cells, second.cells
        if (good.get("class"), bad.get("class")) != ("correct", "wrong") or good["sent"] != bad["sent"]:
            raise InputError(
                f"{first.where}: expected a correct form, and in the next row a wrong one for that sentence."
            )
        # In a nonce sentence, the word that stands in the gap is neither form.
        before, _, after = _split_at_word(good["sent"], good["len_prefix"], first.where)
        group = " ".join(good[name] for name in ("pattern", "constr_id"))
        yield Stimulus(before, first.sentence("form"), second.sentence("form"), after, good["type"], group)


def _in_twos(rows: Sequence[Row], path: Path) -> Iterator[tuple[Row, Row]]:
    if len(rows) % 2:
        raise InputError(f"{path} has {len(rows):,} sentences, which cannot all be in pairs.")
    return zip(rows[::2], rows[1::2], strict=True)


def _split_at_word(sentence: str, index: str, where: str) -> tuple[str, str, str]:
    words, place = sentence.removesuffix("<eos>").split(), whole_number(index)
    if place is None or place >= len(words):
        raise InputError(f"{where}: {shorten(index)} is no place in a sentence of {len(words)} words.")
    return " ".join([*words[:place], ""]), words[place], " ".join(["", *words[place + 1 :]])


def _from_pair(good: str, bad: str, condition: str, where: str) -> Stimulus:
    """Put the gap at the one word in which two sentences differ. Punctuation that ends both forms stays outside it."""
    good_words, bad_words = good.split(), bad.split()
    places = [place for place, (one, other) in enumerate(zip(good_words, bad_words, strict=False)) if one != other]
    if len(good_words) != len(bad_words) or len(places) != 1:
        raise InputError(f"{where}: {shorten(good)} and {shorten(bad)} do not differ in exactly one word.")
    before, form, after = _split_at_word(good, str(places[0]), where)
    other, ending = bad_words[places[0]], form[len(form.rstrip(".,;:!?")) :]
    if not other.endswith(ending):
        ending = ""
    return Stimulus(before, form.removesuffix(ending), other.removesuffix(ending), ending + after, condition)


def _attractor_label(count: int) -> str:
    return "1 attractor" if count == 1 else f"{count} attractors"
