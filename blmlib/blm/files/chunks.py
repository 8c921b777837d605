"""The sentence task of Nastase and Merlo (2024) as problems: given a sentence, find another with the same chunks."""

import random
from itertools import permutations
from pathlib import Path

from blmlib.blm.problems import CORRECT, Problem
from blmlib.data.tables import tabbed_lines

ROWS_IN_A_GROUP = 4


def read_chunks(path: Path) -> list[Problem]:
    """From a published table with a row for each set of words, and a column for each pattern, such as `np-s vp-s`.

    The context is one sentence. The candidates have all the grammatical patterns, and never the context's words. A
    problem draws on one group of rows only, so that a lexical split can keep the groups apart.
    """
    header, *rows = (cells[1:] for _, cells in tabbed_lines(path))
    patterns = {name: column for column, name in enumerate(header) if name.split()[0][-1] == name[-1]}
    rng, problems = random.Random(0), list[Problem]()
    for start in range(0, len(rows), ROWS_IN_A_GROUP):
        group = rows[start : start + ROWS_IN_A_GROUP]
        for given, source in permutations(group, 2):
            others = [row for row in group if row is not given]
            for pattern, column in patterns.items():
                order = rng.sample(list(patterns), len(patterns))
                answers = [(source if name == pattern else rng.choice(others))[patterns[name]] for name in order]
                labels = [CORRECT if name == pattern else _difference(name, pattern) for name in order]
                problems.append(
                    Problem(
                        (given[column],),
                        tuple(answers),
                        order.index(pattern),
                        tuple(labels),
                        id=str(len(problems)),
                        groups=(f"chunks-{start // ROWS_IN_A_GROUP}",),
                    )
                )
    return problems


def _difference(pattern: str, wanted: str) -> str:
    """The label of the first thing that is wrong: the count of chunks, or the number of one."""
    chunks, theirs = pattern.split(), wanted.split()
    if len(chunks) != len(theirs):
        return "WNA"
    return next(label for label, one, other in zip(("WNS", "WN1", "WN2"), chunks, theirs, strict=False) if one != other)
