"""Problems as row numbers in one table of sentence vectors, so that memory grows with sentences, not problems."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from blmlib.blm.problems import Problem


class Batch(NamedTuple):
    """Vectors (batch, rows, width) and (batch, candidates, width), the (batch,) answers, and which candidates exist."""

    context: Tensor
    candidates: Tensor
    correct: Tensor
    offered: Tensor


class EmbeddedProblems:
    """`table` is (sentences, width), and `row_of` gives each sentence's row in it."""

    def __init__(self, problems: Sequence[Problem], table: Tensor, row_of: Mapping[str, int]) -> None:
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
        items = items.to(self.table.device)
        context, candidates = (
            torch.nn.functional.embedding(rows[items], self.table) for rows in (self.context, self.candidates)
        )
        return Batch(context, candidates, self.correct[items], self.offered[items])

    def vectors(self) -> Tensor:
        """(distinct sentences, width): the vectors that these problems use."""
        return self.table[torch.cat([self.context.flatten(), self.candidates[self.offered]]).unique()]
