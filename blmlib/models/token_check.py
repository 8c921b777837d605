"""What a tokenizer hides from its model: differences between sentences, and words that it does not know."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from blmlib.data.storage import digest
from blmlib.models import encoders
from blmlib.models.encoders import Encoder
from blmlib.models.vector_cache import remembered

NOTABLE_UNKNOWN_SHARE = 0.01

_AT_ONCE = 1000

Ids = Mapping[str, tuple[int, ...]]


class TokenCheck(NamedTuple):
    """Of a test's `items`, `same_tokens` cannot be told from a wrong answer. `unknown_tokens` is a share of tokens."""

    items: int
    same_tokens: int
    unknown_tokens: float

    def warning(self, model: str, test: str) -> str:
        """What a reader of the score must know, or nothing."""
        notes = []
        if self.same_tokens:
            notes.append(
                f"In {self.same_tokens:,} of the {self.items:,} items of {test}, {model} gets the very same tokens "
                "for the right answer as for a wrong one. It cannot tell them apart, whatever it knows."
            )
        if self.unknown_tokens >= NOTABLE_UNKNOWN_SHARE or (self.same_tokens and self.unknown_tokens):
            notes.append(f"{self.unknown_tokens:.1%} of the tokens of {test} are unknown to {model}.")
        return " ".join(notes)


def check_choices(encoder: Encoder, choices: Sequence[Sequence[str]], others: Sequence[str] = ()) -> TokenCheck:
    """Each choice is the right sentence and then the wrong ones. `others` count for the unknown share only."""

    def count_same(ids: Ids) -> int:
        return sum(any(ids[wrong] == ids[right] for wrong in rest) for right, *rest in choices)

    return _check(encoder, [*choices, others], len(choices), count_same, "choices")


def check_labelled(encoder: Encoder, items: Sequence[Sequence[str]], labels: Sequence[Hashable]) -> TokenCheck:
    """Each item is a sentence or a pair. It is counted if an item with another label has the same tokens."""

    def count_same(ids: Ids) -> int:
        labels_of: dict[Hashable, list[Hashable]] = defaultdict(list)
        for sentences, label in zip(items, labels, strict=True):
            labels_of[tuple(ids[sentence] for sentence in sentences)].append(label)
        return sum(len(found) for found in labels_of.values() if len(set(found)) > 1)

    return _check(encoder, items, len(items), count_same, [*map(str, labels)])


def have_same_tokens(encoder: Encoder, pairs: Sequence[Sequence[str]]) -> np.ndarray:
    """Whether each pair's two sentences are one to the model. Their scores may still differ, by rounding alone."""
    ids = _tokenised(encoders.load_tokenizer(encoder), [sentence for pair in pairs for sentence in pair])
    return np.array([ids[one] == ids[other] for one, other in pairs], bool)


def warnings_of(summary: Mapping[str, Any]) -> list[str]:
    """The warnings of a record's token checks. Older records have none."""
    model = summary["config"].get("encoder")
    found = (TokenCheck(**check).warning(model, test) for test, check in summary.get("tokens", {}).items())
    return [warning for warning in found if warning]


def _tokenised(tokenizer: Any, sentences: Sequence[str]) -> Ids:
    distinct, ids = list(dict.fromkeys(sentences)), dict[str, tuple[int, ...]]()
    for start in range(0, len(distinct), _AT_ONCE):
        some = distinct[start : start + _AT_ONCE]
        found = tokenizer(some, add_special_tokens=False, verbose=False)["input_ids"]
        ids.update(zip(some, map(tuple, found), strict=True))
    return ids


def _dropped_letters(tokenizer: Any, sentences: Iterable[str]) -> int:
    """A tokenizer with no unknown token leaves out the letters that it lacks. Each counts as an unknown token."""
    counts = {letter: count for letter, count in Counter("".join(sentences)).items() if letter.isalnum()}
    ids = _tokenised(tokenizer, ["aa", *(f"a{letter}a" for letter in counts)])
    if tokenizer.unk_token_id in ids["aa"]:
        return 0
    return sum(count for letter, count in counts.items() if ids[f"a{letter}a"] == ids["aa"])


def _check(
    encoder: Encoder, groups: Sequence[Sequence[str]], items: int, count_same: Callable[[Ids], int], kind: object
) -> TokenCheck:
    """The counts are cached, since a run whose vectors are cached has no other need to load a tokenizer."""

    def compute(missing: list[str]) -> Iterator[tuple[list[str], np.ndarray]]:
        tokenizer = encoders.load_tokenizer(encoder)
        ids, unknown = _tokenised(tokenizer, [each for group in groups for each in group]), tokenizer.unk_token_id
        dropped, kept = _dropped_letters(tokenizer, ids), sum(map(len, ids.values()))
        share = (dropped + sum(each.count(unknown) for each in ids.values())) / max(1, dropped + kept)
        yield missing, np.array([[count_same(ids), share]])

    key = digest(["token check", encoder.revision])[:32]
    [[same, share]] = remembered(key, [digest([groups, kind])], compute, "Checking tokens")
    return TokenCheck(items, int(same), float(f"{share:.4g}"))
