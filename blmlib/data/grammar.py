"""A tiny model-written grammar of English. It gives notebooks example data that needs no download."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from random import Random

from blmlib.data.conllu_files import TaggedSentence

EXAMPLES = "examples/grammar"

_NOUNS = "baker pilot farmer doctor painter singer teacher sailor student driver dancer judge nurse poet clerk".split()  # noqa: SIM905
_NOUNS += "friend guest king queen writer actor soldier officer artist lawyer hunter player worker".split()  # noqa: SIM905
_VERBS = "help call greet follow thank visit warn trust join answer paint defend respect interrupt".split()  # noqa: SIM905
_ADJECTIVES = ("old", "young", "tired", "quiet", "clever", "proud", "kind", "tall")
_PREPOSITIONS = ("near", "behind", "beside", "with")
_ADVERBS = ("often", "never", "rarely", "always")
_DETERMINERS = {"Sing": ("the", "the", "this", "that", "every"), "Plur": ("the", "the", "these", "those", "many")}


@dataclass(frozen=True, eq=False)
class _Word:
    form: str
    tag: str
    label: str
    features: str = "_"
    before: tuple["_Word", ...] = ()
    after: tuple["_Word", ...] = ()

    def with_heads(self, head: "_Word | None" = None) -> Iterator[tuple["_Word", "_Word | None"]]:
        for word in (*self.before, self, *self.after):
            if word is self:
                yield self, head
            else:
                yield from word.with_heads(self)


@cache
def treebank() -> list[TaggedSentence]:
    """6,000 different sentences with their trees, always the same."""
    random, found = Random("grammar"), dict[TaggedSentence, None]()
    while len(found) < 6000:
        arcs = list(_clause(random).with_heads())
        places = {word: place for place, (word, _) in enumerate(arcs, 1)}
        rows = [(word.form, word.tag, places[head] if head else 0, word.label, word.features) for word, head in arcs]
        found[TaggedSentence(*zip(*rows, strict=True))] = None
    return list(found)


def written(words: tuple[str, ...] | list[str]) -> str:
    """Join words into a sentence that starts with a capital and has no space before its full stop."""
    return " ".join(words).replace(" .", ".").capitalize()


def agreement_pairs() -> Iterator[tuple[str, str, int]]:
    """Each present-tense sentence, its twin whose verb disagrees, and the number of attractors before the verb."""
    for sentence in treebank():
        verb = sentence.heads.index(0)
        if "Pres" in sentence.features[verb]:
            form, words = sentence.words[verb], list(sentence.words)
            words[verb] = form.removesuffix("s") if form.endswith("s") else f"{form}s"
            subject, *others = (each for each in sentence.features[:verb] if "Number" in each)
            yield written(sentence.words), written(words), sum(each != subject for each in others)


def _clause(random: Random) -> _Word:
    number, tense = random.choice(("Sing", "Plur")), random.choice(("Pres", "Pres", "Past"))
    present_ending = "s" if number == "Sing" else ""
    form = random.choice(_VERBS) + ("ed" if tense == "Past" else present_ending)
    subject = _noun(random, "nsubj", number)
    adverb = _Word(random.choice(_ADVERBS), "ADV", "advmod")
    before = (subject, adverb) if _rarely(random) else (subject,)
    after = (_noun(random, "obj"), _Word(".", "PUNCT", "punct"))
    return _Word(form, "VERB", "root", f"Tense={tense}|VerbForm=Fin", before, after)


def _noun(random: Random, label: str, number: str | None = None, depth: int = 0) -> _Word:
    number = number or random.choice(("Sing", "Plur"))
    # Unused words are drawn too. Other draws would give other sentences, and their checksum names users' records.
    preposition = _Word(random.choice(_PREPOSITIONS), "ADP", "case")
    determiner = _Word(random.choice(_DETERMINERS[number]), "DET", "det")
    adjective = _Word(random.choice(_ADJECTIVES), "ADJ", "amod")
    before = [preposition, determiner] if label == "nmod" else [determiner]
    if _rarely(random):
        before.append(adjective)
    after = (_noun(random, "nmod", depth=depth + 1),) if depth < 2 and _rarely(random) else ()
    form = random.choice(_NOUNS) + ("s" if number == "Plur" else "")
    return _Word(form, "NOUN", label, f"Number={number}", tuple(before), after)


def _rarely(random: Random) -> bool:
    return random.random() < 0.35
