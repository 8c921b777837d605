"""One kinship puzzle, whether generated or read from a file."""

from dataclasses import dataclass, field

from blmlib.clutrr.kinship.relations import Fact, Step

CLEAN, SUPPORTING, IRRELEVANT, DISCONNECTED, ALL_NOISE, RETRIEVAL, MIXED = range(1, 8)
TASKS = {
    CLEAN: "clean",
    SUPPORTING: "supporting",
    IRRELEVANT: "irrelevant",
    DISCONNECTED: "disconnected",
    ALL_NOISE: "all noise",
    RETRIEVAL: "retrieval",
    MIXED: "clean or retrieval",
}


@dataclass(frozen=True, slots=True)
class Puzzle:
    """A story, and the question of what `query[1]` is to `query[0]`. People are numbered as in `names`.

    :param id: The name by which a run's predictions refer to the puzzle.
    :param task: The kind of story, from 1 to 7. Task 1 has no noise.
    :param story: The text, in which each name stands in square brackets.
    :param names: The people, who are numbered from 0 in this order.
    :param genders: Each person's gender.
    :param chain: The k facts that the story was built on. The fact `(0, "son", 1)` says that 1 is 0's son.
    :param noise: Any other facts of the story.
    :param query: The numbers of the two people whom the question is about.
    :param target: The answer, a kinship word.
    :param proof: The steps that derive the target from the chain, last step first.
    :param clean_story: The story without its noise.
    :param text_target: The answer as a sentence.
    :param split: The part that it belongs to, such as `train`.
    :param places: Each person's number in the whole family.
    :param source: The file and row that it came from, for messages.

    >>> import blmlib
    >>> [puzzle] = blmlib.read_puzzles("kinship/all/1.2:1")
    >>> puzzle.story
    "[Elias], [Diana]'s father, is learning to sail. At the ferry, [Miles] waved goodbye to his wife [Diana]."
    >>> puzzle.question, puzzle.target
    ('What is Miles to Elias?', 'son-in-law')
    """

    id: str
    task: int
    story: str
    names: tuple[str, ...]
    genders: tuple[str, ...]
    chain: tuple[Fact, ...]
    noise: tuple[Fact, ...]
    query: tuple[int, int]
    target: str
    proof: tuple[Step, ...] = ()
    clean_story: str = ""
    text_target: str = ""
    split: str = ""
    places: tuple[int, ...] = ()  # each person's number in the whole family
    source: str = field(default="", compare=False)  # the file and row, for messages

    @property
    def length(self) -> int:
        """k, the number of facts in the chain."""
        return len(self.chain)

    @property
    def facts(self) -> tuple[Fact, ...]:
        """The chain and then the noise."""
        return self.chain + self.noise

    @property
    def pattern(self) -> tuple[str, ...]:
        """The chain's words."""
        return tuple(fact.word for fact in self.chain)

    @property
    def path(self) -> tuple[Fact, ...]:
        """The part of the chain from one person of the query to the other: all of it, except in retrieval."""
        starts = [place for place, fact in enumerate(self.chain) if fact.person == self.query[0]]
        ends = [place for place, fact in enumerate(self.chain) if fact.relative == self.query[1]]
        return self.chain[starts[0] : ends[-1] + 1] if starts and ends else ()

    @property
    def question(self) -> str:
        """The query in words."""
        return f"What is {self.names[self.query[1]]} to {self.names[self.query[0]]}?"

    @property
    def where(self) -> str:
        """The puzzle's place, for a message."""
        return self.source or f"puzzle {self.id}"
