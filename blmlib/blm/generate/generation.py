"""Problems of types I, II and III from a template and a lexicon."""

import os
import random
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from copy import copy
from itertools import islice, zip_longest

from blmlib.blm.generate.language import Language, Sentence
from blmlib.blm.generate.lexicons import WordSet
from blmlib.blm.generate.patterns import Form, Pattern
from blmlib.blm.generate.templates import TYPES
from blmlib.blm.problems import Problem, Rule, rule_of
from blmlib.data.storage import digest
from blmlib.errors import InputError, suggest

MAX_PROBLEMS = 1_000_000
MAX_SENTENCES = 50_000_000  # the rows and candidates of all the problems
_GIVE_UP_AFTER = 2_000  # this many repeated problems in a row mean that the lexicon is used up


class Generator:
    """Generates the problems of one set of a template, with the template's lexicon or another.

    :param template: A built-in name (`agreement`, `spray-load`) or a file.
    :param set_name: One of the template's sets. It may be left out where there is one set, or one named `standard`.
    :param lexicon: A file of your own words, in place of the template's.

    >>> from blmlib.blm.generate.generation import Generator
    >>> generator = Generator("spray-load", "ALT-ATL")
    >>> problems = generator.generate("I", count=5)
    >>> len(problems)
    5
    >>> problems[0].context[0]
    'The camper sprinkled the omelette with pepper.'
    """

    def __init__(
        self,
        template: str | os.PathLike[str],
        set_name: str | None = None,
        lexicon: str | os.PathLike[str] | None = None,
    ) -> None:
        self.language = Language(template, lexicon)
        sets = list(self.language.template.sets)
        self.set_name = set_name or (sets[0] if len(sets) == 1 else "standard")
        if self.set_name not in sets:
            fault = f"has no set {set_name!r}" if set_name else "has several sets, so write TEMPLATE/SET/TYPE"
            raise InputError(f"The template {template} {fault}. {suggest(set_name or '', sets)}")
        self.patterns = self.language.patterns(self.set_name)

    def capacity(self, seeds: Collection[str] | None = None) -> int:
        """How many different type I problems there are.

        :param seeds: The lexical seeds whose words may be used. `None` allows all.
        """
        return len(self.patterns) * len(self._word_sets(seeds))

    def of_rules(self, rules: Collection[Rule]) -> "Generator":
        """A generator of only those matrices whose paces are among `rules`.

        :param rules: Each is a problem's `rule_of(problem.factors)`.
        """
        narrower = copy(self)
        narrower.patterns = [pattern for pattern in self.patterns if rule_of(pattern.pace_factors) in rules]
        return narrower

    def default_count(self, kind: str) -> int:
        """The template's size for a type, within what the lexicon allows for type I.

        :param kind: The type, `I`, `II` or `III`.
        """
        sizes = self.language.template.sets[self.set_name].sizes
        size = next((size for name, size in sizes.items() if name == kind), None)
        return min(size or MAX_PROBLEMS, self.capacity()) if kind == "I" or size is None else size

    def generate(
        self, kind: str = "I", count: int | None = None, seed: int = 0, seeds: Collection[str] | None = None
    ) -> list[Problem]:
        """A list of different problems, in which every form is the answer equally often.

        :param kind: The type, `I`, `II` or `III`.
        :param count: How many to make. `None` is `default_count`. A smaller count gives the start of a larger one.
        :param seed: Decides the random choices.
        :param seeds: The lexical seeds whose words may be used. `None` allows all.
        """
        lexicon = self.language.lexicon
        if kind not in TYPES:
            raise InputError(f"There is no type {kind!r}. Choose from: {', '.join(TYPES)}.")
        if unknown := sorted(set(seeds or ()) - set(self.language.seeds)):
            raise InputError(f"{lexicon} has no seed {unknown[0]!r}.")
        count = self.default_count(kind) if count is None else count
        limit = min(self.capacity(seeds), MAX_PROBLEMS) if kind == "I" else MAX_PROBLEMS
        if not 0 < count <= limit:
            raise InputError(f"{lexicon.name} can give 1 to {limit:,} different type {kind} problems, not {count:,}.")
        size = max(len(pattern.context) + len(pattern.candidates) for pattern in self.patterns)
        if count * size > MAX_SENTENCES:
            raise InputError(
                f"{count:,} problems of {size:,} sentences pass the limit of {MAX_SENTENCES:,} in all. Ask for fewer."
            )
        stream = kind if seeds is None else f"{kind}-{digest(sorted(seeds))[:6]}"
        rng = random.Random(repr((seed, self.set_name, stream)))
        problems = list(islice(self._problems(kind, self._word_sets(seeds), rng, stream), count))
        if len(problems) < count:
            raise InputError(
                f"{lexicon.name} gave only {len(problems):,} different type {kind} problems, not {count:,}. "
                "Ask for fewer, or add words."
            )
        return problems

    def _word_sets(self, seeds: Collection[str] | None) -> list[WordSet]:
        return [words for words in self.language.word_sets if seeds is None or words.seed in seeds]

    def _problems(self, kind: str, word_sets: list[WordSet], rng: random.Random, stream: str) -> Iterator[Problem]:
        by_seed: dict[str, list[WordSet]] = defaultdict(list)
        for words in word_sets:
            by_seed[words.seed].append(words)
        families = list(by_seed.values())
        seen_questions: set[tuple[str, ...]] = set()
        repeats = 0
        while True:
            for words, pattern in self._balanced_pairs(word_sets, rng):
                forms, rows = pattern.context + pattern.candidates, len(pattern.context)
                if kind == "I":
                    sentences = [self.language.sentence(words, form) for form in forms]
                    _require_different(pattern.labels, sentences[rows:], words)
                else:
                    sources = [words] * len(forms) if kind == "II" else _draw_across_seeds(families, len(forms), rng)
                    pairs = zip(sources, forms, strict=True)
                    sentences = [self.language.varied(source, form, rng.random()) for source, form in pairs]
                texts = tuple([sentence.text for sentence in sentences])
                if texts[: rows + 1] in seen_questions or len(set(texts[rows:])) < len(pattern.candidates):
                    repeats += 1
                    if repeats > _GIVE_UP_AFTER:
                        return
                    continue
                repeats = 0
                yield _assemble(f"{stream}-{len(seen_questions)}", kind, pattern, sentences, rng)
                seen_questions.add(texts[: rows + 1])
            if kind == "I":  # with no substitutes, a second pass would only repeat the first
                return

    def _balanced_pairs(self, word_sets: list[WordSet], rng: random.Random) -> Iterator[tuple[WordSet, Pattern]]:
        """Pair each word set with each pattern once, in rounds that hold each form of the answer once."""
        by_answer: dict[Form, list[Pattern]] = defaultdict(list)
        for pattern in self.patterns:
            by_answer[pattern.candidates[0]].append(pattern)
        queues = [_in_random_order(word_sets, patterns, rng) for patterns in by_answer.values()]
        for one_round in zip_longest(*queues):
            yield from filter(None, rng.sample(one_round, len(one_round)))


def _require_different(labels: Sequence[str], candidates: list[Sentence], words: WordSet) -> None:
    first_label: dict[str, str] = {}
    for label, candidate in zip(labels, candidates, strict=True):
        if candidate.text in first_label:
            raise InputError(
                f"{words.origin}: the candidates {first_label[candidate.text]} and {label} are both {candidate.text!r}."
            )
        first_label[candidate.text] = label


def _assemble(name: str, kind: str, pattern: Pattern, sentences: list[Sentence], rng: random.Random) -> Problem:
    context, candidates = sentences[: len(pattern.context)], sentences[len(pattern.context) :]
    order = rng.sample(range(len(candidates)), len(candidates))
    labels = tuple([pattern.labels[index] for index in order])
    factors = {factor: value for factor, value in candidates[0].factors.items() if factor != "substituted"}
    return Problem(
        context=tuple([sentence.text for sentence in context]),
        answers=tuple([candidates[index].text for index in order]),
        correct=order.index(0),
        labels=labels,
        id=name,
        source_labels=labels,
        groups=tuple(sorted({sentence.factors["seed"] for sentence in sentences})),
        factors=factors | pattern.pace_factors | {"type": kind},
        context_factors=tuple([sentence.factors for sentence in context]),
        answer_factors=tuple([candidates[index].factors for index in order]),
    )


def _in_random_order(
    word_sets: Sequence[WordSet], patterns: Sequence[Pattern], rng: random.Random
) -> Iterator[tuple[WordSet, Pattern]]:
    """Every pair once: a Fisher-Yates shuffle that stores only the places it has touched."""
    moved: dict[int, int] = {}
    for left in range(len(word_sets) * len(patterns), 0, -1):
        place = rng.randrange(left)
        pair = moved.get(place, place)
        moved[place] = moved.get(left - 1, left - 1)
        yield word_sets[pair // len(patterns)], patterns[pair % len(patterns)]


def _draw_across_seeds(families: list[list[WordSet]], count: int, rng: random.Random) -> list[WordSet]:
    """Draw `count` word sets in random order, repeating a seed only when the seeds run out."""
    rounds, rest = divmod(count, len(families))
    drawn = families * rounds + rng.sample(families, rest)
    if rounds:
        rng.shuffle(drawn)
    return [family[int(rng.random() * len(family))] for family in drawn]
