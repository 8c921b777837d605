"""What every reader of labelled text is told about a file, and what it says in return."""

import warnings
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from blmlib.data.opening import codec_name
from blmlib.errors import InputError, one_of, shorten
from blmlib.progress import announce

QUOTINGS = ("auto", "csv", "none")


@dataclass(frozen=True)
class Reading:
    """The options of every reader.

    :param columns: Other names for the columns, as in `premise=first,label=gold`.
    :param classes: Other names for the labels, as in `0=entailment,1=neutral`.
    :param encoding: Such as `cp1251`. Without it, chardet finds the encoding.
    :param quoting: With `csv`, quotation marks enclose cells, and with `none` they are text. `auto` is `csv`, except
        between tabs.
    """

    columns: str | None = None
    classes: str | None = None
    encoding: str | None = None
    quoting: str = "auto"

    def __post_init__(self) -> None:
        one_of(self.quoting, QUOTINGS, "quoting")
        if self.encoding:
            try:
                codec_name(self.encoding)
            except InputError as error:
                raise InputError(f"Parameter encoding: {error}") from None


USUAL = Reading()


@dataclass
class Tally:
    """How many rows a reader met, and how many it left out for each reason."""

    rows: int = 0
    left_out: Counter[str] = field(default_factory=Counter)
    unit: str = "row"

    def say(self, name: str) -> None:
        """Tell the user. Rows that were left out are a warning, so that no setting hides them."""
        read = f"{name}: read {self.rows:,} {self.unit}{'' if self.rows == 1 else 's'}"
        if reasons := ", and ".join(f"{count:,} {reason}" for reason, count in self.left_out.items()):
            warnings.warn(f"{read}, and left out {reasons}.", stacklevel=2)
        else:
            announce(f"{read}, and left none out.")

    def describe(self) -> dict[str, Any]:
        """The counts, for a record."""
        return {"rows": self.rows, "left_out": dict(self.left_out)}


def assignments(text: str | None, parameter: str, example: str) -> list[tuple[str, str]]:
    """Parse text such as `a=b,c=d` into the pairs (a, b) and (c, d)."""
    pairs = [part.partition("=") for part in text.split(",")] if text else []
    for left, sign, right in pairs:
        if not (left.strip() and right.strip()):
            raise InputError(f"Parameter {parameter}: {shorten(left + sign + right)} is not like {example}.")
    return [(left.strip(), right.strip()) for left, _, right in pairs]
