"""Share a card's time among its tests. Samples grow in steps, and the test that has had least time goes next."""

import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

MOST_GROWTH = 4  # in one step, so that a wrong guess costs little


@dataclass
class Ladder:
    """One test's sizes, and how far it has climbed. `guess` gives the seconds for a growth in size."""

    name: str
    sizes: Sequence[int]
    guess: Callable[[int], float]
    size: int = 0
    spent: float = 0.0
    slowness: float | None = None  # the last step's seconds, over those that were guessed
    is_open: bool = True

    def climbed(self, size: int, seconds: float) -> None:
        """Note a step that has been done."""
        self.slowness = seconds / self.guess(size - self.size)
        self.size, self.spent = size, self.spent + seconds


@dataclass
class Schedule:
    """Its steps depend only on the `budget` and on the seconds that earlier steps took, so they can be retraced."""

    ladders: Sequence[Ladder]
    budget: float
    lost: float = field(default=0.0, init=False)  # in steps that failed or were stopped

    @property
    def left(self) -> float:
        """The seconds that are not spent."""
        return self.budget - self.lost - sum(ladder.spent for ladder in self.ladders)

    def next_step(self) -> tuple[Ladder, int] | None:
        """The test to go on with and its new size, or None if no step would fit the time that is left.

        While nothing is known of the model's speed, the cheapest step is tried whatever the guess.
        """
        steps = [(ladder, size) for ladder in self.ladders if ladder.is_open and (size := self._next_size(ladder))]
        is_measured = any(ladder.slowness for ladder in self.ladders)
        fitting = [step for step in steps if self.left > 0 and (not is_measured or self.expected(*step) <= self.left)]
        share = self.budget / len(self.ladders)

        def turn(step: tuple[Ladder, int]) -> tuple[bool, float]:
            """A test's first score comes before another's second, unless it would take twice its share."""
            total = step[0].spent + self.expected(*step)
            return bool(step[0].size) or total > 2 * share, total

        return min(fitting, key=turn, default=None)

    def expected(self, ladder: Ladder, size: int) -> float:
        """The seconds for a step, by the test's own last one, or else by those of the other tests."""
        others = [each.slowness for each in self.ladders if each.slowness] or [1.0]
        return ladder.guess(size - ladder.size) * (ladder.slowness or statistics.median(others))

    def _next_size(self, ladder: Ladder) -> int | None:
        """Each run has a fixed cost, so a size is passed over while the step beyond it is within a fair share."""
        larger = [size for size in ladder.sizes if size > ladder.size]
        share = min(self.left, self.budget / len(self.ladders) - ladder.spent)
        near = [size for size in larger if size <= MOST_GROWTH * ladder.size and self.expected(ladder, size) <= share]
        return max(near, default=min(larger, default=None))
