"""Premises, hypotheses and labels, from the official files or any table with named columns."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from blmlib.data.corpora import Entry, Fields, locate, read_entries, require_used
from blmlib.data.labels import MOST_CLASSES, NO_LABEL, Labels, class_name, refuse_number
from blmlib.data.opening import open_text
from blmlib.data.reading import Reading, Tally
from blmlib.data.storage import digest, short_name
from blmlib.data.textfiles import clean
from blmlib.errors import InputError, shorten
from blmlib.models.encoders import Encoder

EXAMPLES = "examples/nli"
USUAL_ORDER = ("entailment", "neutral", "contradiction", "not_entailment")

_FIELDS = Fields(
    {
        "premise": ("premise", "sentence1", "context"),
        "hypothesis": ("hypothesis", "sentence2"),
        "label": ("gold_label", "label"),
        "text": ("text",),
    },
    required=[("premise", "hypothesis", "label"), ("text", "label")],
    unquoted=lambda columns: "sentence1_parse" in columns or columns == ["index", "sentence1", "sentence2", "label"],
)
_ALIGNED_FILES = {"premise": "s1", "hypothesis": "s2", "label": "labels"}


@dataclass(frozen=True)
class Pair:
    """A premise, a hypothesis and their label. `item` counts the file's entries from 1, labelled or not."""

    premise: str
    hypothesis: str
    label: str
    item: int = field(default=0, compare=False)
    where: str = field(default="", compare=False, repr=False)


@dataclass(frozen=True)
class PairSet:
    """A file's labelled pairs, how many had no label, and the columns that were read."""

    name: str
    pairs: list[Pair]
    unlabelled: int
    columns: set[str]

    @cached_property
    def checksum(self) -> str:
        """A hash of the pairs, whatever their layout."""
        return digest([(pair.premise, pair.hypothesis, pair.label, pair.item) for pair in self.pairs])[:32]


def read_pairs(
    path: str | os.PathLike[str],
    columns: str | None = None,
    pattern: str | None = None,
    classes: str | None = None,
    encoding: str | None = None,
    quoting: str = "auto",
) -> list[Pair]:
    """The labelled pairs of a file. Each has a `premise`, a `hypothesis` and a `label`.

    Those labelled `-`, on which the annotators did not agree, are left out.

    :param path: The file, a folder in InferSent's layout, or `examples/nli` for blmlib's own few pairs.
    :param columns: Other names for the columns, as in `premise=first,label=gold`.
    :param pattern: Splits a column that holds both sentences, as in `P: {premise} H: {hypothesis}`.
    :param classes: What the labels mean, as in `0=entailment,1=neutral`.
    :param encoding: The encoding of a file, such as `cp1251`. `None` finds it.
    :param quoting: `csv` if quotation marks enclose cells, and `none` if they are text. `auto` is `csv`, except between
        tabs.

    >>> import blmlib
    >>> pair = blmlib.read_pairs("examples/nli")[0]
    >>> pair.premise
    'The baker opened her shop an hour before sunrise.'
    >>> pair.hypothesis, pair.label
    ('The shop was open early in the morning.', 'entailment')
    """
    found = read_set(str(path), columns, pattern, classes, "path", encoding, quoting)
    require_used(columns, found.columns)
    return found.pairs


def read_set(
    name: str,
    columns: str | None,
    pattern: str | None,
    classes: str | None,
    role: str = "path",
    encoding: str | None = None,
    quoting: str = "auto",
) -> PairSet:
    """`read_pairs` with the set's name for a record. `role` is the parameter that gave `name`."""
    path = Path(__file__).parent / "data/pairs.csv" if name == EXAMPLES else locate(name, role)
    labels, patterns, pairs = Labels(classes), _compile_patterns(pattern), []
    reading = Reading(columns, classes, encoding, quoting)
    entries = _aligned_entries(path, encoding) if path.is_dir() else read_entries(path, _FIELDS, reading)
    for item, entry in enumerate(entries, 1):
        if label := labels.class_of(entry.cells["label"], entry.where):
            if not labels.names(entry.cells["label"]):
                refuse_number(label, entry.where, "0=entailment,1=neutral,2=contradiction")
            pairs.append(Pair(*_texts(entry, patterns), label, item, entry.where))
    if not pairs:
        raise InputError(f"{path}: none of its {len(entries):,} pairs has a label.")
    if len(found := {pair.label for pair in pairs}) > MOST_CLASSES:
        raise InputError(f"{path} has {len(found):,} different labels. Is the right column taken as the label?")
    used = {column for entry in entries for column in entry.columns.values()}
    name, unlabelled = name if name == EXAMPLES else short_name(path, 2), len(entries) - len(pairs)
    Tally(len(entries), +Counter({NO_LABEL: unlabelled})).say(name)
    return PairSet(name, pairs, unlabelled, used)


def in_usual_order(labels: Iterable[str]) -> list[str]:
    """The distinct labels: first those of `USUAL_ORDER` in that order, then the others alphabetically."""
    found = set(labels)
    return [name for name in USUAL_ORDER if name in found] + sorted(found - set(USUAL_ORDER))


def labels_of(encoder: Encoder, given: str | None = None) -> list[str]:
    """The class of each of a classifier's outputs: as `given`, or else as its config says. It is never guessed."""
    config = encoder.config
    heads = config.get("architectures") or []
    if heads and not any("SequenceClassification" in head for head in heads):
        raise InputError(
            f"{encoder.name} is a {heads[0]}, not a classifier of pairs. "
            "Name one that is, or train this one with system=finetuned and a train file. "
            "A generative model can be asked with system=prompt."
        )
    stated = _stated_classes(encoder)
    if given:
        labels = [class_name(label) for label in given.split(",")]
        if len(labels) != len(stated) or not all(labels):
            raise InputError(f"Parameter labels: {encoder.name} has {len(stated)} outputs. Give a class for each.")
        # Outputs may be merged or renamed, but a class that both name must be at the output where the config has it.
        ours, theirs = ([*map(_meaning, names)] for names in (labels, stated))
        if any(name in ours and (name, name) not in zip(ours, theirs, strict=True) for name in theirs):
            raise InputError(
                f"Parameter labels: the config of {encoder.name} gives another order, {','.join(stated)}. Name the "
                "outputs in that order. If the config is wrong, save the model in a folder and mend its id2label."
            )
    elif not any(re.fullmatch(r"(label_?)?\d*", label) for label in stated):
        labels = stated
    else:
        raise InputError(
            f"The config of {encoder.name} does not say which output is which class. Look at its model card, and give "
            "the classes in that order as the parameter labels, such as contradiction,neutral,entailment."
        )
    if len(set(labels)) < 2:
        raise InputError(f"{encoder.name} must tell at least two classes apart, and has only {labels[0]}.")
    return labels


def _stated_classes(encoder: Encoder) -> list[str]:
    """Each output's class in the config, or "" where it has none. A config that contradicts itself says nothing."""
    config = encoder.config
    named = config.get("id2label") or dict.fromkeys(range(config.get("num_labels", 2)), "")
    if not isinstance(named, dict) or not all(str(number).isdecimal() for number in named):
        raise InputError(f"The id2label in the config of {encoder.name} must give a name for each output's number.")
    stated = [class_name(str(named[number])) for number in sorted(named, key=int)]
    numbers = {class_name(name): str(number) for name, number in (config.get("label2id") or {}).items()}
    for name in set(stated) & set(numbers):
        if numbers[name] not in (str(place) for place, each in enumerate(stated) if each == name):
            return [""] * len(stated)
    return stated


def _meaning(name: str) -> str:
    """The usual class that a name such as `entails` or `contradicts` stands for, or else the name."""
    return next((usual for usual in USUAL_ORDER if name[:6] == usual[:6]), name)


def _aligned_entries(folder: Path, encoding: str | None) -> list[Entry]:
    """InferSent's layout: the files `s1.*`, `s2.*` and `labels.*`, which have a line for each pair."""
    sides = {}
    for role, stem in _ALIGNED_FILES.items():
        if len(files := list(folder.glob(f"{stem}.*"))) != 1:
            raise InputError(
                f"{folder} is a folder, with {len(files)} files named {stem}.*. Name one file of pairs, or a folder "
                "with one file each of s1.*, s2.* and labels.*."
            )
        with open_text(files[0], encoding) as stream:
            sides[role] = [clean(line) for line in stream]
        while sides[role] and not sides[role][-1]:
            sides[role].pop()
    if len({len(lines) for lines in sides.values()}) > 1:
        counts = ", ".join(f"{_ALIGNED_FILES[role]} has {len(lines):,}" for role, lines in sides.items())
        raise InputError(f"{folder}: its three files need a line for each pair, but {counts}.")
    return [
        Entry(f"{folder}, line {number}", dict(zip(sides, cells, strict=True)), {}, in_table=False)
        for number, cells in enumerate(zip(*sides.values(), strict=True), 1)
    ]


def _compile_patterns(pattern: str | None) -> list[re.Pattern[str]]:
    compiled = []
    for template in pattern.split(" || ") if pattern else []:
        parts = re.split(r"\{(premise|hypothesis)\}", clean(template))
        if sorted(parts[1::2]) != ["hypothesis", "premise"] or not parts[2]:
            raise InputError(
                f"Parameter pattern: {shorten(template)} needs {{premise}} and {{hypothesis}} once each, "
                "with something between them."
            )
        pieces = (f"(?P<{part}>.*)" if number % 2 else re.escape(part) for number, part in enumerate(parts))
        compiled.append(re.compile("".join(pieces), re.DOTALL))
    return compiled


def _texts(entry: Entry, patterns: Sequence[re.Pattern[str]]) -> tuple[str, str]:
    if not {"premise", "hypothesis"} <= set(entry.cells):
        text = entry.cells["text"]
        if not (match := next(filter(None, (pattern.fullmatch(text) for pattern in patterns)), None)):
            cause = "fits no pattern" if patterns else "is all that it has. The parameter pattern says how to split it"
            raise InputError(f"{entry.where}: the text {shorten(text)} {cause}.")
        entry = entry._replace(cells={role: clean(side) for role, side in match.groupdict().items()})
    return entry.sentence("premise"), entry.sentence("hypothesis")
