"""Problems as row numbers in one table of sentence vectors, so that memory grows with sentences, not problems."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from blmlib.blm.problems import Problem
from blmlib.models.tokens import Tokens

SAMPLED_SENTENCES = 4000  # enough for a mean and a deviation, where all would copy gigabytes


class Batch(NamedTuple):
    """Vectors (batch, rows, width) and (batch, candidates, width), the (batch,) answers, and which candidates exist.

    From a table of token vectors, the first two are `Tokens`.
    """

    context: Any
    candidates: Any
    correct: Tensor
    offered: Tensor


class EmbeddedProblems:
    """`table` is (sentences, width) or the sentences' tokens, and `row_of` gives each sentence's row in it."""

    def __init__(self, problems: Sequence[Problem], table: Tensor | Tokens, row_of: Mapping[str, int]) -> None:
        most = max(len(problem.answers) for problem in problems)

        def rows(sentences: Sequence[str], length: int = 0) -> list[int]:
            return [row_of[sentence] for sentence in sentences] + [-1] * (length - len(sentences))

        self.table = table
        self.context = torch.tensor([rows(problem.context) for problem in problems], device=table.device)
        candidates = torch.tensor([rows(problem.answers, most) for problem in problems], device=table.device)
        self.candidates, self.offered = candidates.clamp_min(0), candidates >= 0
        self.correct = torch.tensor([problem.correct for problem in problems], device=table.device)

    def __len__(self) -> int:
        return len(self.correct)

    def __getitem__(self, items: Tensor) -> Batch:
        items = items.to(self.table.device, non_blocking=True)
        context, candidates = (self.look_up(rows[items]) for rows in (self.context, self.candidates))
        return Batch(context, candidates, self.correct[items], self.offered[items])

    def look_up(self, rows: Tensor) -> Any:
        """The table's rows, in the shape of `rows`."""
        # For a tensor, `embedding` is quicker than indexing.
        return self.table[rows] if isinstance(self.table, Tokens) else torch.nn.functional.embedding(rows, self.table)

    def vectors(self) -> Tensor:
        """(n, width): the vectors of the distinct sentences that these problems use, or the tokens of a sample."""
        rows = torch.cat([self.context.flatten(), self.candidates[self.offered]]).unique()
        if isinstance(self.table, Tokens):
            return self.table[rows[:: 1 + len(rows) // SAMPLED_SENTENCES]].vectors
        return self.table[rows]


class ArrayProblems(EmbeddedProblems):
    """Problems that come as vectors (problems, context_length + candidates, width) with (problems,) answers."""

    def __init__(self, vectors: Tensor, correct: Tensor, context_length: int) -> None:
        self.table, self.correct = vectors.flatten(0, 1), correct.to(vectors.device)
        rows = torch.arange(len(self.table), device=vectors.device).view(vectors.shape[:2])
        self.context, self.candidates = rows[:, :context_length], rows[:, context_length:]
        self.offered = torch.ones_like(self.candidates, dtype=torch.bool)
