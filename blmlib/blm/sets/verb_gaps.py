"""Pairs of sentences with a gap for the verb. They have the same words, and every noun in the other number."""

from typing import Any, NamedTuple

from blmlib.blm.generate.generation import Generator
from blmlib.data.splits import shuffled
from blmlib.errors import InputError

SUBJECT, AGREEMENT = "subject_number", "agreement"
_OTHER = {"sg": "pl", "pl": "sg"}


class Gap(NamedTuple):
    """A sentence's token ids with the mask at `place`, and the token that `agrees` there and the one that does not."""

    ids: list[int]
    place: int
    agrees: int
    disagrees: int


class GapPair(NamedTuple):
    """A sentence, and the `donor` whose verb has the other form. `group` is their lexical seed."""

    group: str
    own: Gap
    donor: Gap


def gap_pairs(generator: Generator, tokenizer: Any, count: int, seed: int) -> list[GapPair]:
    """Up to `count` pairs in which the verb's two forms differ in exactly one token."""
    language, features = generator.language, generator.language.template.features
    if {*features.get(SUBJECT, ())} != {*_OTHER} or {*features.get(AGREEMENT, ())} != {"right", "wrong"}:
        raise InputError(
            f"Parameter swaps: the template needs the features {SUBJECT} (sg, pl) and {AGREEMENT} (right, wrong)."
        )
    numbers = [name for name in features if name.endswith("_number")]

    def gap(words: Any, form: dict[str, str]) -> Gap | None:
        texts = [language.sentence(words, (*(form | {AGREEMENT: way}).values(),)).text for way in ("right", "wrong")]
        good, bad = tokenizer(texts)["input_ids"]
        places = [place for place, (one, other) in enumerate(zip(good, bad, strict=False)) if one != other]
        if len(good) != len(bad) or len(places) != 1:
            return None
        [place] = places
        return Gap([*good[:place], tokenizer.mask_token_id, *good[place + 1 :]], place, good[place], bad[place])

    forms = [dict(zip(features, form, strict=True)) for form in sorted({p.candidates[0] for p in generator.patterns})]
    forms = [form for form in forms if all(form[name] in _OTHER for name in numbers)]
    choices = [(words, form) for words in language.word_sets for form in forms]
    pairs = []
    for words, form in shuffled(choices, "gaps", seed):
        own, donor = gap(words, form), gap(words, form | {name: _OTHER[form[name]] for name in numbers})
        if own and donor and (own.agrees, own.disagrees) == (donor.disagrees, donor.agrees):
            pairs.append(GapPair(words.seed, own, donor))
        if len(pairs) == count:
            break
    if not pairs:
        raise InputError("Parameter swaps: no verb of the lexicon has two forms that differ in one token.")
    return pairs
