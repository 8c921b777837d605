"""Substitute words for types II and III, chosen by a masked language model.

The model scores each word of a word list in the slot's own sentence. The list gives the word's forms and
attributes, and the sentence is then built anew, so gender, number, elision and contraction stay right. A word
goes to one slot of one seed, so that a lexical split keeps the substitutes apart too.
"""

import re
import warnings
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from blmlib.blm.generate.grammar import Grammar
from blmlib.blm.generate.lexicons import Word, WordSet, column_of, read_rows
from blmlib.blm.generate.patterns import Form
from blmlib.blm.generate.templates import Substitution
from blmlib.data.tables import write_table
from blmlib.errors import InputError

METHOD = 1  # part of the cache key: raise it when a change here would choose other words

Substitutes = dict[tuple[str, str], list[Word]]  # by seed and slot


@dataclass(frozen=True)
class _Gap:
    """A slot of a seed, in a sentence that shows the form `shown` of its word."""

    words: WordSet
    slot: str
    form: Form
    shown: str


def fits(word: Word, original: Word, keep: Sequence[str]) -> bool:
    """Whether `word` has the original's value of each kept attribute that the lexicon gives."""
    return all(word.get(name, "").lower() == original[name].lower() for name in keep if original.get(name))


def choose_substitutes(
    rule: Substitution, word_list: Path, grammar: Grammar, word_sets: Sequence[WordSet], forms: Sequence[Form]
) -> Substitutes:
    """Ask the model, and share out the words so that their summed log-probability is highest."""
    from blmlib.models.scoring import masked_span_scores

    gaps = _gaps(rule, grammar, word_sets, forms)
    rows = read_rows(word_list, list(dict.fromkeys([*(gap.shown for gap in gaps), *rule.keep])))
    # A word that the lexicon already uses would cross from one side of a lexical split to the other.
    taken = {
        words.cells.get(column_of(slot, name), "").lower()
        for words in word_sets
        for slot in rule.slots
        for name in {gap.shown for gap in gaps}
    }
    pool = list({cells[gaps[0].shown].lower(): (origin, cells) for origin, cells in rows}.values())
    pairs, spans = [], []
    for row, gap in enumerate(gaps):
        original = gap.words.word(gap.slot)
        for column, (origin, word) in enumerate(pool):
            if word[gap.shown].lower() not in taken and fits(word, original, rule.keep):
                changed = WordSet(gap.words.seed, gap.words.with_word(gap.slot, word).cells, origin)
                text = grammar.render(gap.form, changed).text
                found = list(re.finditer(rf"(?<!\w){re.escape(grammar.spell(word[gap.shown]))}(?!\w)", text, re.I))
                if len(found) == 1:  # else the sentence has the word already
                    pairs.append((row, column))
                    spans.append((text, *found[0].span()))
    if not pairs:
        raise InputError(
            f"{word_list}: no word fits any slot. A substitute is new and has the same {', '.join(rule.keep)}."
        )
    scores = np.full((len(gaps), len(pool)), -np.inf)
    # On the CPU, since a sweep's main process makes the data, and must not take hold of a GPU.
    scores[tuple(zip(*pairs, strict=True))] = masked_span_scores(spans, rule.model, "cpu")
    chosen: Substitutes = defaultdict(list)
    for gap, columns in zip(gaps, share_out(scores, rule.per_slot), strict=True):
        chosen[gap.words.seed, gap.slot] += [pool[column][1] for column in columns]
    return dict(chosen)


def share_out(scores: np.ndarray, per_row: int) -> list[list[int]]:
    """Up to `per_row` columns for each row of (gaps, words) scores, best first; minus infinity forbids a pair.

    Each round gives every row one more unused column, by optimal assignment. A row that is left with nothing
    shares its best column with another.
    """
    from scipy.optimize import linear_sum_assignment

    chosen: list[list[int]] = [[] for _ in scores]
    free = scores.copy()
    for _ in range(min(per_row, scores.shape[1])):
        for row, column in zip(*linear_sum_assignment(np.maximum(free, -1e9), maximize=True), strict=True):
            if np.isfinite(free[row, column]):
                chosen[row].append(int(column))
                free[:, column] = -np.inf
    sharing = [row for row, columns in enumerate(chosen) if not columns and np.isfinite(scores[row]).any()]
    for row in sharing:
        chosen[row].append(int(scores[row].argmax()))
    if sharing:
        warnings.warn(
            f"The word list is too short: {len(sharing)} slots share their substitute with another slot, "
            "so it may stand on both sides of a lexical split.",
            stacklevel=2,
        )
    return chosen


def read_substitutes(path: Path) -> Substitutes:
    """Read a table whose columns are seed, slot, and then the forms and attributes of a word."""
    chosen: Substitutes = defaultdict(list)
    for _, cells in read_rows(path, ["seed", "slot"]):
        chosen[cells.pop("seed"), cells.pop("slot")].append(cells)
    return dict(chosen)


def write_substitutes(chosen: Substitutes, path: Path) -> None:
    """Write the table that `read_substitutes` reads."""
    names = list(next(word for words in chosen.values() for word in words))
    rows = ([seed, slot, *(word[name] for name in names)] for (seed, slot), words in chosen.items() for word in words)
    write_table(path, ["seed", "slot", *names], rows)


def _gaps(rule: Substitution, grammar: Grammar, word_sets: Sequence[WordSet], forms: Sequence[Form]) -> list[_Gap]:
    """One gap for each seed, slot and combination of kept attributes, in the first form that shows the slot."""
    gaps: dict[tuple[str | None, ...], _Gap] = {}
    for words in word_sets:
        for slot in rule.slots:
            word = words.word(slot)
            key = (words.seed, slot, *map(word.get, rule.keep))
            if key in gaps:
                continue
            for form in forms:
                shown = grammar.render(form, words).shown
                if names := [name for name in word if column_of(slot, name) in shown]:
                    gaps[key] = _Gap(words, slot, form, names[0])
                    break
    if unseen := [slot for slot in rule.slots if all(gap.slot != slot for gap in gaps.values())]:
        raise InputError(f"The substitution slot {unseen[0]!r} owns no lexicon column that a sentence shows.")
    return list(gaps.values())
