"""SyntaxGym's predictions, such as `(6;%match%) < (6;%mismatch%)`. They are parsed, and never run as code."""

import operator
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from blmlib.errors import InputError, shorten

MOST_SYMBOLS = 150  # which also limits how deep brackets go
WHOLE_SENTENCE = "*"
_SYMBOL = re.compile(r"\(\s*(\d{1,9}|\*)\s*;\s*%([^%]+)%\s*\)|(\d+(?:\.\d+)?)|(\S)")
# From the loosest binding to the tightest. Two surprisals count as equal within SyntaxGym's own tolerance.
_OPERATORS: list[dict[str, Callable[[Any, Any], Any]]] = [
    {"&": np.logical_and, "|": np.logical_or},
    {"<": operator.lt, ">": operator.gt, "=": partial(np.isclose, rtol=1e-5, atol=1e-3)},
    {"+": operator.add, "-": operator.sub},
]
_LOGIC, _COMPARISON, _SUM = range(3)
_CLOSING = {"[": "]", "(": ")"}


class Region(NamedTuple):
    """A region's number, or `WHOLE_SENTENCE`, in one condition."""

    number: int | str
    condition: str


class Operation(NamedTuple):
    """Two terms and the sign between them. `level` is the sign's place in `_OPERATORS`."""

    level: int
    sign: str
    left: "Term"
    right: "Term"


Term = Operation | Region | float


def parse(formula: str) -> Term:
    """The formula as a tree. It must be a comparison, or several that are joined by & or |."""
    symbols: list[Region | float | str] = [
        Region(int(number) if number.isdigit() else number, condition) if number else float(value) if value else sign
        for number, condition, value, sign in _SYMBOL.findall(formula)
    ]

    def fault(cause: str) -> InputError:
        return InputError(f"the formula {shorten(formula, 100)} {cause}.")

    def term(level: int) -> Term:
        if level == len(_OPERATORS):
            return simple_term()
        found = term(level + 1)
        while symbols and isinstance(sign := symbols[0], str) and sign in _OPERATORS[level]:
            del symbols[0]
            found = Operation(level, sign, found, term(level + 1))
            if {_is_claim(found.left), _is_claim(found.right)} != {level == _LOGIC}:
                raise fault(f"needs {'a comparison' if level == _LOGIC else 'a number'} on each side of {sign}")
        return found

    def simple_term() -> Term:
        if not symbols:
            raise fault("ends too soon")
        if not isinstance(symbol := symbols.pop(0), str):
            return symbol
        if symbol == "-" and symbols and not isinstance(negated := symbols[0], str):
            del symbols[0]
            return Operation(_SUM, "-", 0.0, negated)
        if symbol not in _CLOSING:
            raise fault(f"has {symbol!r} where a number or a region such as (1;%name%) should be")
        inside = term(0)
        if not symbols or symbols.pop(0) != _CLOSING[symbol]:
            raise fault(f"lacks a closing {_CLOSING[symbol]}")
        return inside

    if len(symbols) > MOST_SYMBOLS:
        raise fault(f"is past the limit of {MOST_SYMBOLS} symbols")
    whole = term(0)
    if symbols or not _is_claim(whole) or not any(regions_of(whole)):
        raise fault("is no comparison of regions, such as (1;%good%) < (1;%bad%)")
    return whole


def value_of(term: Term, surprisal: Callable[[Region], Any]) -> Any:
    """The term's value, given each region's. Those may be arrays."""
    if isinstance(term, Operation):
        return _OPERATORS[term.level][term.sign](value_of(term.left, surprisal), value_of(term.right, surprisal))
    return surprisal(term) if isinstance(term, Region) else term


def regions_of(term: Term) -> Iterator[Region]:
    """Each region that the term names."""
    if isinstance(term, Operation):
        yield from (*regions_of(term.left), *regions_of(term.right))
    elif isinstance(term, Region):
        yield term


def _is_claim(term: Term) -> bool:
    return isinstance(term, Operation) and term.level != _SUM
