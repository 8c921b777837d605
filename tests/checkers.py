"""Parsers that recover a generated sentence's structure from its text and the word lists alone.

They share no code with the generator, and read neither its templates nor the factors that it reports.
"""

import csv
import re
from functools import cache
from typing import NamedTuple

from support import ROOT


def rows(name):
    with (ROOT / "blmlib/blm/data" / name).open(encoding="utf-8-sig") as stream:
        return list(csv.DictReader(stream))


FRENCH_SEEDS, FRENCH_NOUNS = rows("agreement.csv"), {}
for entry in rows("french_nouns.csv") + [
    {name: seed[f"{slot}_{name}"] for name in ("sg", "pl", "gender")}
    for seed in FRENCH_SEEDS
    for slot in ("subject", "first", "second")
]:
    for form in ("sg", "pl"):
        FRENCH_NOUNS[entry[form].lstrip("*")] = entry
FRENCH_VERBS = {seed[f"verb_{number}"]: (seed, number) for seed in FRENCH_SEEDS for number in ("sg", "pl")}
_VERB = re.compile(f"(.*) ({'|'.join(map(re.escape, FRENCH_VERBS))})\\.")
_NOUN = "|".join(sorted(map(re.escape, FRENCH_NOUNS), key=len, reverse=True))
_PHRASE = re.compile(rf"(.*?)\b(le |la |les |l'|du |des |au |aux )({_NOUN})(?: |$)")
_FUSED = {"du ": ("de", "le "), "des ": ("de", "les "), "au ": ("à", "le "), "aux ": ("à", "les ")}


class French(NamedTuple):
    seed: str
    clause: str
    nouns: tuple
    subject: str
    first: str
    second: str | None
    coordinated: bool
    agrees: bool


@cache
def parse_french(sentence):
    """Fails unless every article has its noun's gender, number and elision."""
    assert sentence[0].isupper() and "*" not in sentence and "  " not in sentence
    body, verb = _VERB.fullmatch(sentence).groups()
    (seed, verb_number), clause = FRENCH_VERBS[verb], "main"
    if body.startswith(opening := f"{seed['introduction']} que "):
        body, clause = body.removeprefix(opening), "completive"
    elif body.endswith(closing := f" {seed['relative']}"):
        body, clause = body.removesuffix(closing), "relative"
    body = body[0].lower() + body[1:]
    phrases = list(_PHRASE.finditer(body))
    assert "".join(phrase[0] for phrase in phrases) == body and len(phrases) in (2, 3), sentence
    links, numbers, nouns = [], [], []
    for link, article, word in (phrase.groups() for phrase in phrases):
        preposition, article = _FUSED.get(article, ("", article))
        noun, number = FRENCH_NOUNS[word], "pl" if article == "les " else "sg"
        singular = "l'" if noun["sg"][0] in "aeiouhâéèêîôœ" else {"m": "le ", "f": "la "}[noun["gender"]]
        assert word == noun[number].lstrip("*") and article in ("les ", singular), sentence
        links.append((link + preposition).strip())
        numbers.append(number)
        nouns.append(noun["sg"])
    coordinated = links[-1].split()[0] == "et"
    kept = links[1:-1] if coordinated else links[1:]
    assert links[0] == "" and kept == [seed["preposition1"], seed["preposition2"]][: len(kept)], sentence
    controller = "pl" if coordinated and len(phrases) == 2 else numbers[0]
    return French(seed["seed"], clause, tuple(nouns), *[*numbers, None][:3], coordinated, verb_number == controller)


def continuation(values):
    """The eighth of a sequence that swaps between two values at a steady pace, and that pace."""
    pace = next(place for place, value in enumerate(values) if value != values[0])
    expected = [values[place // pace % 2 * pace] for place in range(8)]
    assert expected[:7] == list(values)
    return expected[7], pace


def broken_agreement_rules(candidate, context):
    """The names of the rules that a parsed candidate breaks, given the parsed context."""
    subject, first, second = (
        continuation([getattr(row, n) for row in context])[0] for n in ("subject", "first", "second")
    )
    broken = {
        "WNS": candidate.subject != subject,
        "WN1": candidate.first != first,
        "WNA": (candidate.second is None) != (second is None),
        "WN2": None not in (candidate.second, second) and candidate.second != second,
        "Coord": candidate.coordinated,
        "AE": not candidate.agrees,
        "clause": candidate.clause != context[0].clause,
    }
    return {name for name, is_broken in broken.items() if is_broken}


ENGLISH_ROWS = rows("spray-load.csv")
_ROLES = {"agent": "A", "theme": "T", "location": "L"}
_ROLE_OF_KIND = {row[f"{slot}_kind"]: role for row in ENGLISH_ROWS for slot, role in _ROLES.items()}
ENGLISH_NOUNS = {row[slot]: (role, row[f"{slot}_number"]) for row in ENGLISH_ROWS for slot, role in _ROLES.items()}
ENGLISH_NOUNS |= {row["word"]: (_ROLE_OF_KIND[row["kind"]], row["number"]) for row in rows("english_nouns.csv")}
ENGLISH_VERBS = {row[form]: row for row in ENGLISH_ROWS for form in ("past", "participle")}
_ENGLISH_NOUN = re.compile(rf"\b(the )?({'|'.join(sorted(ENGLISH_NOUNS, key=len, reverse=True))})\b")

SPRAY_LOAD_FRAMES = {
    "ATL": {"": "A V T P L", "AgentAct": "A be V T P L", "Alt1": "A V T L", "Alt2": "A V with T P L"}
    | {"NoEmb": "A V T of", "LexPrep": "A V T under L", "SSM": "T V A P L", "AASSM": "T V L with A"},
    "ALT": {"": "A V L with T", "AgentAct": "A be V L with T", "Alt1": "A V L T", "Alt2": "A V P L with T"}
    | {"NoEmb": "A V L of", "LexPrep": "A V L under T", "SSM": "L V A with T", "AASSM": "L V T with A"},
}
PASSIVES = ["T be V by A", "T be V P L by A", "T be V P L", "L be V by A", "L be V with T by A", "L be V with T"]


class English(NamedTuple):
    seed: str
    nouns: tuple
    skeleton: str


@cache
def parse_english(sentence):
    """The order of roles, such as 'A V T P L'. Fails on a wrong article, auxiliary or verb form."""
    assert sentence[0].isupper() and sentence.endswith(".")
    text = sentence[:-1].lower()
    [form] = [word for word in text.split() if word in ENGLISH_VERBS]
    verb = ENGLISH_VERBS[form]
    text = text.replace(verb["about_theme"], "of").replace(verb["about_location"], "of")
    nouns = [match[2] for match in _ENGLISH_NOUN.finditer(text)]
    assert all(bool(match[1]) == (ENGLISH_NOUNS[match[2]][0] != "T") for match in _ENGLISH_NOUN.finditer(text))
    names = {form: "V", verb["preposition"]: "P", {"sg": "was", "pl": "were"}[ENGLISH_NOUNS[nouns[0]][1]]: "be"}
    skeleton = [names.get(word, word) for word in _ENGLISH_NOUN.sub(lambda m: ENGLISH_NOUNS[m[2]][0], text).split()]
    assert form == verb["participle" if "be" in skeleton else "past"], sentence
    return English(verb["seed"], tuple(nouns), " ".join(skeleton))
