"""Agreement stimuli: a sentence with one gap, the form that fits it, and a form that does not."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from blmlib._moved import keep_old_names
from blmlib.acceptability.minimal_pairs import PAIR_FIELDS, alternate_lines, as_pairs, in_twos
from blmlib.data.corpora import ENTRY_SUFFIXES, Entry, files_in, locate, read_entries, require_used, warn_of_unread
from blmlib.data.grammar import EXAMPLES, agreement_pairs
from blmlib.data.opening import unzipped
from blmlib.data.reading import USUAL, Reading, Tally
from blmlib.data.storage import short_name, storable_name
from blmlib.data.tables import tabbed_lines
from blmlib.data.textfiles import whole_number
from blmlib.errors import InputError, shorten

_GULORDAVA_COLUMNS = ("sent", "form", "class", "len_prefix", "type", "constr_id", "pattern")
_TABLE_FIELDS = replace(
    PAIR_FIELDS,
    names={**PAIR_FIELDS.names, **{name: (name,) for name in _GULORDAVA_COLUMNS}},
    required=[*PAIR_FIELDS.required, _GULORDAVA_COLUMNS],
)
_LINZEN_FILES = (".text", ".gold")
_NO_SINGLE_GAP = "that do not differ in exactly one word"


class Stimulus(NamedTuple):
    """A sentence split at its gap, with both forms. Stimuli that share a `group` were made from one sentence."""

    before: str
    good: str
    bad: str
    after: str
    condition: str
    group: str = ""


def read_stimuli(name: str, reading: Reading = USUAL) -> tuple[str, pd.DataFrame]:
    """The name for a record, and a row for each pair of a file or folder, numbered as `item` from 1.

    Pairs that do not differ in exactly one word have no gap, and are left out. `attrs["tally"]` counts them.

    :param name: A file or a folder of agreement stimuli, or `examples/grammar` for blmlib's own examples.
    :param reading: The options for reading a file, such as `columns`, as a `Reading` from `blmlib.data.reading`.

    >>> from blmlib.acceptability.stimuli import read_stimuli
    >>> name, rows = read_stimuli("examples/grammar")
    >>> rows.loc[0, ["before", "good", "bad", "after"]].tolist()
    ['The pilots ', 'warn', 'warns', ' that young soldier beside that king.']
    """
    used = set[str]()
    if name == EXAMPLES:
        found = [_from_pair(good, bad, _attractor_label(count)) for good, bad, count in agreement_pairs()][:400]
    else:
        path = locate(name, "test")
        files = files_in(path, (".gold", *ENTRY_SUFFIXES))
        warn_of_unread(path, files)
        name, found = short_name(path), [stimulus for file in files for stimulus in _read(file, reading, used)]
        require_used(reading.columns, used)
    kept = {item: stimulus for item, stimulus in enumerate(found, 1) if stimulus}
    if not kept:
        raise InputError(f"{name}: its {len(found):,} pairs do not differ in exactly one word. Try phase_shift.")
    tally = Tally(len(found), +Counter({_NO_SINGLE_GAP: len(found) - len(kept)}), "pair")
    tally.say(name)
    rows = pd.DataFrame(kept.values(), columns=Stimulus._fields).assign(item=list(kept))
    rows["group"] = pd.factorize(rows["group"].where(rows["group"] != "", rows["item"].astype(str)))[0]
    rows.attrs["tally"] = tally.describe()
    return name, rows


def has_gaps(path: Path, reading: Reading) -> bool:
    """Whether a file has the layout of one of the agreement studies: Linzen's, Marvin and Linzen's, or Gulordava's."""
    if (suffix := unzipped(path).suffix.lower()) not in (".txt", ".tab", ".tsv") or reading.columns:
        return suffix in _LINZEN_FILES
    first = [cell.lower() for cell in next(tabbed_lines(path, reading.encoding), ("", [""]))[1]]
    return (suffix == ".txt" and len(first) == 2 and first[0] in ("true", "false")) or set(_GULORDAVA_COLUMNS) <= set(
        first
    )


def _read(path: Path, reading: Reading, used: set[str]) -> Iterator[Stimulus | None]:
    """The file's stimuli. The names of the columns that were read are added to `used`."""
    content = unzipped(path)
    if content.suffix in _LINZEN_FILES:
        text, gold = (path.with_name(content.stem + kind + path.name[len(content.name) :]) for kind in _LINZEN_FILES)
        return _read_linzen(text, gold, reading.encoding)
    condition = storable_name(content.stem)
    if content.suffix.lower() == ".txt":
        _, first_cells = next(tabbed_lines(path, reading.encoding), ("", [""]))
        if first_cells[0].lower() in ("true", "false"):
            return _read_marvin_linzen(path, condition, reading.encoding)
    entries = alternate_lines(path, reading) or read_entries(path, _TABLE_FIELDS, reading)
    used.update(entries[0].columns.values())
    if set(_GULORDAVA_COLUMNS) <= set(entries[0].cells) and not {"good", "bad"} <= set(entries[0].cells):
        return _read_gulordava(entries, path)
    return (
        _from_pair(
            entry.sentence("good"),
            entry.sentence("bad"),
            entry.cells.get("paradigm") or entry.cells.get("phenomenon") or condition,
        )
        for entry in as_pairs(entries, path, reading)
    )


def _read_linzen(text: Path, gold: Path, encoding: str | None) -> Iterator[Stimulus]:
    sentences, answers = list(tabbed_lines(text, encoding)), list(tabbed_lines(gold, encoding))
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


def _read_marvin_linzen(path: Path, condition: str, encoding: str | None) -> Iterator[Stimulus | None]:
    """These files have no full stops. One is added, or a model would expect it in a gap at the sentence's end."""
    for (where, good), (_, bad) in in_twos(list(tabbed_lines(path, encoding)), path):
        if (good[0].lower(), bad[0].lower()) != ("true", "false") or len(good) != 2 or len(bad) != 2:
            raise InputError(f"{where}: expected True, a tab and a sentence, and on the next line False and its twin.")
        ending = " ." if good[1][-1:].isalnum() else ""
        yield _from_pair(good[1] + ending, bad[1] + ending, condition)


def _read_gulordava(entries: list[Entry], path: Path) -> Iterator[Stimulus]:
    for first, second in in_twos(entries, path):
        good, bad = first.cells, second.cells
        if (good.get("class"), bad.get("class")) != ("correct", "wrong") or good["sent"] != bad["sent"]:
            raise InputError(
                f"{first.where}: expected a correct form, and in the next row a wrong one for that sentence."
            )
        # In a nonce sentence, the word that stands in the gap is neither form.
        before, _, after = _split_at_word(good["sent"], good["len_prefix"], first.where)
        group = " ".join(good[name] for name in ("pattern", "constr_id"))
        yield Stimulus(before, first.sentence("form"), second.sentence("form"), after, good["type"], group)


def _split_at_word(sentence: str, index: str, where: str) -> tuple[str, str, str]:
    words, place = sentence.removesuffix("<eos>").split(), whole_number(index)
    if place is None or place >= len(words):
        raise InputError(f"{where}: {shorten(index)} is no place in a sentence of {len(words)} words.")
    return " ".join([*words[:place], ""]), words[place], " ".join(["", *words[place + 1 :]])


def _from_pair(good: str, bad: str, condition: str) -> Stimulus | None:
    """Put the gap at the one word in which two sentences differ. Punctuation that ends both forms stays outside it."""
    good_words, bad_words = good.split(), bad.split()
    places = [place for place, (one, other) in enumerate(zip(good_words, bad_words, strict=False)) if one != other]
    if len(good_words) != len(bad_words) or len(places) != 1:
        return None
    before, form, after = _split_at_word(good, str(places[0]), shorten(good))
    other, ending = bad_words[places[0]], form[len(form.rstrip(".,;:!?")) :]
    if not other.endswith(ending):
        ending = ""
    return Stimulus(before, form.removesuffix(ending), other.removesuffix(ending), ending + after, condition)


def _attractor_label(count: int) -> str:
    return "1 attractor" if count == 1 else f"{count} attractors"


keep_old_names(__name__)
