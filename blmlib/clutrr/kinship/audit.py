"""Check puzzles without a model: whether their labels are right, and how well shortcuts score."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence

import pandas as pd

from blmlib.clutrr.kinship.backwards import stated_backwards
from blmlib.clutrr.kinship.puzzles import Puzzle
from blmlib.clutrr.kinship.readings import readings
from blmlib.clutrr.kinship.relations import GENDER_OF
from blmlib.clutrr.kinship.rules import RuleBase
from blmlib.errors import InputError

SOUND, AMBIGUOUS, WRONG, IMPOSSIBLE = LABELS = ("sound", "ambiguous", "wrong", "impossible")
_MEANINGS = {
    SOUND: "the chain allows the target and nothing else",
    AMBIGUOUS: "it allows the target and another answer",
    WRONG: "it rules the target out",
    IMPOSSIBLE: "no family fits it",
}


def audit_puzzles(puzzles: Iterable[Puzzle], rules: RuleBase | None = None) -> pd.DataFrame:
    """Check each puzzle's target against the rules and against family trees, and give a row for each puzzle.

    By the rules: `derivable` (some bracketing gives the target), `rule_answers` (how many answers all bracketings give)
    and `folds` (left to right gives it). By family trees, `label`: sound, ambiguous, wrong or impossible, and
    `readings`: the answers that they allow, with commas. `revisits` says whether somebody recurs on the chain. None
    of these reads the story, or the noise, which the released files do not type. `backwards` says whether the story is
    known to state a fact backwards; it may do so whatever the label.

    :param puzzles: The puzzles to check.
    :param rules: The rules to check them by. `None` takes CLUTRR's sixteen.

    >>> import blmlib
    >>> from blmlib.clutrr.kinship.audit import audit_puzzles
    >>> rows = audit_puzzles(blmlib.read_puzzles("kinship/all/1.4:10"))
    >>> rows["label"].value_counts().to_dict()
    {'sound': 10}
    """
    rules, rows = rules or RuleBase.read(), []
    for puzzle in puzzles:
        words = [fact.word for fact in puzzle.path]
        derived = rules.solve(words)
        try:
            allowed = readings(puzzle.path, puzzle.genders)
        except InputError as error:
            raise InputError(f"{puzzle.where}: {error}") from None
        if puzzle.target in allowed:
            label = SOUND if len(allowed) == 1 else AMBIGUOUS
        else:
            label = WRONG if allowed else IMPOSSIBLE
        rows.append(
            {
                "item": puzzle.id,
                "task": puzzle.task,
                "length": puzzle.length,
                "target": puzzle.target,
                "derivable": puzzle.target in derived,
                "rule_answers": len(derived),
                "folds": rules.fold(words) == puzzle.target,
                "label": label,
                "readings": ",".join(sorted(allowed)),
                "revisits": len({puzzle.chain[0].person, *(fact.relative for fact in puzzle.chain)}) <= puzzle.length,
                "backwards": bool(stated_backwards(puzzle)),
            }
        )
    return pd.DataFrame(rows)


def describe_audit(table: pd.DataFrame) -> str:
    """The counts of `audit_puzzles`, as text."""
    counts = {
        "puzzles": len(table),
        "whose target the rules derive": table["derivable"].sum(),
        "for which the rules derive several answers": (table["rule_answers"] > 1).sum(),
        "on whose chain somebody recurs": table["revisits"].sum(),
        **{f"{label}: {meaning}": (table["label"] == label).sum() for label, meaning in _MEANINGS.items()},
        "or more whose story states a fact backwards, whatever the label": table["backwards"].sum(),
    }
    lines = [f"{count:>9,} {what}" for what, count in counts.items()]
    if flawed := table.loc[table["label"] != SOUND, "item"].head(3).tolist():
        lines.append(f"The first that are not sound: {', '.join(map(repr, flawed))}")
    return "\n".join(lines)


def mild_flaws(table: pd.DataFrame) -> pd.DataFrame:
    """For each row of `audit_puzzles`, whether its flaw is of one of two mild kinds.

    `lacks_in_law`: the label is wrong, and says X where the chain allows X-in-law alone. `no_rival`: it is ambiguous,
    but no other reading is the target of any puzzle in `table`.
    """
    targets = set(table["target"])
    rivals = table["readings"].map(lambda allowed: len(targets.intersection(allowed.split(","))) - 1)
    return pd.DataFrame(
        {
            "lacks_in_law": table["readings"] == table["target"] + "-in-law",
            "no_rival": (table["label"] == AMBIGUOUS) & (rivals == 0),
        }
    )


def by_the_ends(learnt: Sequence[Puzzle], tested: Sequence[Puzzle]) -> list[str]:
    """A shortcut that composes nothing: training's commonest answer to chains with the same first and last word."""

    def cues(puzzle: Puzzle) -> list[Hashable]:
        first, last = puzzle.path[0].word, puzzle.path[-1].word
        return [(first, last), last, GENDER_OF[last], None]

    answers: dict[Hashable, Counter[str]] = defaultdict(Counter)
    for puzzle in learnt:
        for cue in cues(puzzle):
            answers[cue][puzzle.target] += 1
    return [next(answers[cue] for cue in cues(puzzle) if cue in answers).most_common(1)[0][0] for puzzle in tested]
