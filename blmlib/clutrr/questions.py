"""A kinship puzzle as a question for a language model. Unlike the trained systems, it sees the people's names."""

import re
from dataclasses import replace
from random import Random

from blmlib.clutrr.kinship.files import MENTION
from blmlib.clutrr.kinship.puzzles import Puzzle
from blmlib.clutrr.kinship.relations import WORDS
from blmlib.models.prompting import Asked, Question


def question_of(puzzle: Puzzle) -> Question:
    """The story without the brackets around its names. Every kinship word is an option."""
    person, relative = (puzzle.names[number] for number in puzzle.query)
    slots = {"story": MENTION.sub(r"\1", puzzle.story), "person": person, "relative": relative}
    return Question(slots, WORDS, WORDS.index(puzzle.target), puzzle.where)


def asked_of(puzzle: Puzzle, seed: int) -> Asked:
    """The question, the same with no story, and the same with no sentence in its place, if there are several."""
    question = question_of(puzzle)
    sentences = re.split(r"(?<=[.!?])\s+", question.slots["story"])
    by = Random(repr((seed, puzzle.story))).randrange(1, max(2, len(sentences)))
    stories = "", " ".join(sentences[by:] + sentences[:by])
    return Asked(question, *(replace(question, slots={**question.slots, "story": story}) for story in stories))
