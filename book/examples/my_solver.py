"""A solver that reads the rows one after another, as a person would."""

import blmlib
from torch import Tensor, nn


class RowReader(nn.Module):
    def __init__(self, width: int, memory: int = 64) -> None:
        super().__init__()
        self.read = nn.GRU(width, memory, batch_first=True)
        self.predict = nn.Linear(memory, width)

    def forward(self, context: Tensor) -> Tensor:
        """(batch, rows, width) -> (batch, width)"""
        states, _ = self.read(context)
        return self.predict(states[:, -1])


class Recurrent(blmlib.System):
    reads = "vectors"
    control = "no-context"
    standardises = True

    def network(self, rows: int, width: int) -> nn.Module:
        return RowReader(width)

    def loss(self, prediction, candidates, batch) -> Tensor:
        scores = (candidates * prediction.vector[:, None]).sum(-1)
        scores = scores.masked_fill(~batch.offered, -float("inf"))
        return nn.functional.cross_entropy(scores, batch.correct)
