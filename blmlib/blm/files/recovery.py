"""Error labels for spray/load problems that were released without them, recovered by rule.

The passives in rows 2 to 7 show each verb's agents, themes, locations and prepositions. With those lists, a candidate
is labelled by what stands before and after its verb. That works for type III too, where a candidate shares no word
with its own context.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from blmlib.blm.problems import CORRECT, UNLABELLED, Problem, words

WRONG_ANSWERS = Counter(["AgentAct", "Alt1", "Alt2", "NoEmb", "LexPrep", "SSM", "SSM", "AASSM"])
_ARTICLES = {"the", "a", "an"}
_PREPOSITION = re.compile(
    r"\b(all over|with|onto|into|on|in|over|around|across|against|along|to|at|upon|from|of|for)\b"
)
_AUXILIARY = re.compile(r" (will|can|don t)$")
_IRREGULAR = {"hung": "hang", "sown": "sow", "strung": "string", "stuck": "stick", "strewn": "strew"}
_PASSIVE = re.compile(r"(?P<subject>.+?) (?:was|were) (?P<verb>\w+(?:ed|ung|wn|ead|uck)) (?P<rest>.+)")
_OBJECT_FORM = {"i": "me", "we": "us", "he": "him", "she": "her", "they": "them"}


@dataclass
class _Verb:
    """What the contexts show of one verb. Phrases are in lower case and without articles."""

    agents: set[str] = field(default_factory=set)
    arguments: set[str] = field(default_factory=set)  # themes and locations


def recover_labels(problems: Sequence[Problem]) -> list[Problem]:
    """The problems with a label for each candidate.

    A problem has a known set of wrong answers. If the rules give a label more often than that, none of those
    candidates gets it: they stay `Unlabelled`.
    """
    verbs = _collect_verbs(problems)
    stems = {stem: participle for participle in verbs for stem in _stems(participle)}
    labelled = []
    for problem in problems:
        found = [
            CORRECT if index == problem.correct else _label(_normalised(candidate), verbs, stems)
            for index, candidate in enumerate(problem.answers)
        ]
        counts = Counter(found)
        labels = [label if label == CORRECT or counts[label] <= WRONG_ANSWERS[label] else UNLABELLED for label in found]
        labelled.append(replace(problem, labels=tuple(labels)))
    return labelled


def _normalised(sentence: str) -> str:
    return " ".join(_OBJECT_FORM.get(word, word) for word in words(sentence) if word not in _ARTICLES)


def _collect_verbs(problems: Sequence[Problem]) -> dict[str, _Verb]:
    verbs: dict[str, _Verb] = defaultdict(_Verb)
    for sentence in {sentence for problem in problems for sentence in problem.context[1:]}:
        if passive := _PASSIVE.fullmatch(_normalised(sentence)):
            verb = verbs[passive["verb"]]
            oblique, _, agent = f" {passive['rest']}".partition(" by ")
            verb.arguments |= {passive["subject"], _PREPOSITION.sub("", oblique, count=1).strip()} - {""}
            verb.agents |= {agent} - {""}
    return verbs


def _stems(participle: str) -> set[str]:
    """The forms that a verb may take: of 'wrapped', also wrap and wraps."""
    root = _IRREGULAR.get(participle, participle.removesuffix("ed"))
    roots = {root, root + "e", root[:-1] if root[-1] == root[-2] else root}
    return {participle} | {root + ending for root in roots for ending in ("", "s", "es", "ed")}


def _label(sentence: str, verbs: dict[str, _Verb], stems: dict[str, str]) -> str:
    """A noun may look like a verb ('the spray'), so the label is that of the first reading that fits a rule."""
    tokens = sentence.split()
    for place, token in enumerate(tokens):
        before, after = " ".join(tokens[:place]), " ".join(tokens[place + 1 :])
        if token in stems and (label := _label_by_rule(before, after, verbs[stems[token]])):
            return label
    return UNLABELLED


def _label_by_rule(before: str, after: str, verb: _Verb) -> str | None:
    if re.search(r"\b(was|were|is|are)$", before):
        return "AgentAct"
    rests = _continuations(after, verb.arguments)
    if _AUXILIARY.sub("", before) in verb.arguments - verb.agents:  # the agent has lost the subject's place
        if any(rest.removeprefix("with ") in verb.agents or not _PREPOSITION.match(rest) for rest in rests):
            return "AASSM"
        return "SSM" if _PREPOSITION.search(after) and not rests else None
    if _PREPOSITION.match(after):
        return "Alt2"
    if any(rest.startswith("under ") for rest in rests):
        return "LexPrep"
    if any(rest in verb.arguments for rest in rests):
        return "Alt1"
    return "NoEmb" if rests else None


def _continuations(text: str, phrases: set[str]) -> list[str]:
    """What follows each of the phrases that `text` starts with."""
    return [text.removeprefix(f"{phrase} ") for phrase in phrases if text.startswith(f"{phrase} ")]
