"""The labels of a file: their standard spellings, what `classes` says they mean, and which look like slips."""

import warnings
from collections import Counter
from collections.abc import Mapping
from difflib import get_close_matches

from blmlib.data.reading import assignments
from blmlib.data.tables import column_name
from blmlib.data.textfiles import whole_number
from blmlib.errors import InputError

MOST_CLASSES = 20
NO_LABEL = "with no label"

_UNLABELLED = ("-", "-1", "hidden")  # the annotators did not agree, or the label is kept secret
_SPELLINGS = {
    "e": "entailment",
    "n": "neutral",
    "c": "contradiction",
    "contradictory": "contradiction",
    "non_entailment": "not_entailment",
}
_RARE_SHARE = 0.01


def class_name(label: str) -> str:
    """The standard spelling of a label: `entailment` for ENTAILMENT, Entailment and e."""
    name = column_name(label)
    return _SPELLINGS.get(name, name)


class Labels:
    """What the parameter `classes` makes of a file's labels. 1.0 is 1, and case matters only if both are named."""

    def __init__(self, classes: str | None) -> None:
        self._exact: dict[str, str] = {}
        for old, new in assignments(classes, "classes", "0=entailment"):
            if "=" not in new and self._exact.get(old, new) != new:
                raise InputError(f"Parameter classes: it gives {old!r} two meanings, {self._exact[old]} and {new}.")
            parts = [old, *new.split("=")]  # a label such as Number=Plur holds the sign itself
            self._exact |= {"=".join(parts[:cut]): "=".join(parts[cut:]) for cut in range(1, len(parts))}
        self._meanings = {_standard(old): new for old, new in self._exact.items()}

    def names(self, label: str) -> bool:
        """Whether `classes` says what the label means."""
        return _standard(label) in self._meanings

    def renamed(self, label: str) -> str:
        """The label's new name, or else the label as it is written."""
        if not self._exact:
            return label
        return self._exact.get(label) or self._meanings.get(_standard(label), label)

    def class_of(self, label: str, where: str) -> str | None:
        """The label's class in its standard spelling, or None if it says that the row has no label."""
        if not label:
            raise InputError(f"{where}: the label is empty. Write - for a row that has none.")
        name = _standard(self.renamed(label))
        return None if name in _UNLABELLED else name


def refuse_number(name: str, where: str, example: str) -> None:
    """A number is never taken for a named class."""
    if name.isdigit():
        raise InputError(
            f"{where}: the label is the number {name}, and data sets number their classes differently. "
            f"Say what each means with the parameter classes, such as {example}."
        )


def warn_of_slips(counts_by_file: Mapping[str, Counter[str]]) -> None:
    """Name each label that would be trained as a class of its own, and is more likely another one misspelt."""
    counts = sum(counts_by_file.values(), Counter())
    if len(counts) > MOST_CLASSES:
        return
    commoner: list[str] = []
    for label, count in counts.most_common():
        lacking = [name for name, found in counts_by_file.items() if label not in found]
        # A label that holds another at its end, as not_entailment and ungrammatical do, is that one's opposite.
        others = [other for other in commoner if not _is_opposite(label, other) and not other[-1].isdigit()]
        if like := get_close_matches(label, others, n=1, cutoff=0.75):
            cause = f"looks like {like[0]!r}"
        elif lacking:
            cause = f"is not in {lacking[0]}"
        elif count < _RARE_SHARE * counts.total() or (count == 1 and len(commoner) > 1):
            cause = "is rare"
        else:
            cause = ""
        if cause:
            meant = like[0] if like else "other"
            warnings.warn(
                f"The label {label!r}, in {count:,} of {counts.total():,} rows, {cause}, and is a class of its own. "
                f"If it is a slip, rename it with the parameter classes, as in {label}={meant}.",
                stacklevel=2,
            )
        commoner.append(label)


def _is_opposite(one: str, other: str) -> bool:
    shorter, longer = sorted((one, other), key=len)
    differ_in_sign = one[1:] == other[1:] and "+" in (one[0], other[0])
    return differ_in_sign or (longer.endswith(shorter) and len(longer) - len(shorter) > 1)


def _standard(label: str) -> str:
    if label in ("-", "-1", "-1.0"):
        return label.removesuffix(".0")
    number = whole_number(label)
    return class_name(label) if number is None else str(number)
