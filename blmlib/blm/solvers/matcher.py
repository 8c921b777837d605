"""blmlib's own solver. One small network reads each sentence into a short code, and the rows' codes are summed."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from blmlib.blm.solvers.batches import Batch
from blmlib.blm.solvers.recipes import similarity
from blmlib.blm.solvers.systems import Prediction
from blmlib.models.tokens import Tokens

HEADS, HEAD_SIZE, CODE_SIZE = 8, 4, 16
# A cosine counts as "right" above THRESHOLD, and SHARPNESS turns its distance from there into a logit.
THRESHOLD, SHARPNESS = 0.5, 10.0
ROW_GAIN = 30.0  # Adam moves every weight at one pace, and the rows' weights have the furthest to go


class Matcher(nn.Module):
    """The network. It sees the listed `rows` of `context_length` rows; with none, it is the no-context control.

    `mean` and `scale` (width,) standardise the token vectors.
    """

    mean: Tensor
    scale: Tensor
    visible: Tensor
    heads, head_size = HEADS, HEAD_SIZE

    def __init__(self, context_length: int, rows: list[int], mean: Tensor, scale: Tensor) -> None:
        super().__init__()
        self.register_buffer("mean", mean.clone())
        self.register_buffer("scale", scale.clone())
        self.register_buffer("visible", torch.tensor([float(row in rows) for row in range(context_length)]))
        self.per_token = nn.Linear(len(mean), self.heads * (1 + self.head_size))
        self.to_code = nn.Linear(self.heads * self.head_size, CODE_SIZE)
        self.row_steps = nn.Parameter(torch.zeros(context_length))
        self.offset = nn.Parameter(torch.randn(CODE_SIZE) / 10)

    @property
    def row_weights(self) -> Tensor:
        """(rows,): how much of each row's code goes into the prediction."""
        return ROW_GAIN * self.row_steps * self.visible

    def forward(self, context: Tokens | Tensor, candidates: Tokens | Tensor) -> tuple[Prediction, Tensor]:
        """(batch, rows) and (batch, candidates) sentences -> the predicted code, and each candidate's own."""
        predicted = self.row_weights @ self.read(context) + self.offset
        return Prediction(predicted), self.read(candidates)

    def read(self, sentences: Tokens | Tensor) -> Tensor:
        """(...) sentences -> (..., CODE_SIZE)."""
        return self.to_code(self.pool(sentences).flatten(-2))

    def pool(self, sentences: Tokens | Tensor) -> Tensor:
        """(...) sentences -> (..., heads, head_size). A sentence vector is read as a sentence of one token."""
        tokens = sentences if isinstance(sentences, Tokens) else Tokens.of_vectors(sentences)
        attention, values = self.attend(tokens)
        return tokens.sum(attention[..., None] * values)

    def attend(self, tokens: Tokens) -> tuple[Tensor, Tensor]:
        """Each head's weight on each token (tokens, heads), which sum to 1 in a sentence, and what it takes from it."""
        relevance, values = self.project(tokens.vectors).split([self.heads, self.heads * self.head_size], dim=1)
        return tokens.softmax(relevance), values.unflatten(1, (self.heads, self.head_size))

    def project(self, vectors: Tensor) -> Tensor:
        """(tokens, width) -> each head's relevance, and then each head's values."""
        # Standardising the weights is far less work than standardising the tokens.
        weight = self.per_token.weight / self.scale
        return nn.functional.linear(vectors, weight, self.per_token.bias - weight @ self.mean)


@dataclass(frozen=True)
class MatcherObjective:
    """Rank the candidates of a problem, and with `candidate_weight`, also judge each one alone as right or wrong."""

    candidate_weight: float

    def terms(self, prediction: Prediction, candidates: Tensor, batch: Batch) -> dict[str, Tensor]:
        """The batch means of `loss` and of its two parts."""
        logits = SHARPNESS * (similarity(prediction.vector, candidates, cosine=True) - THRESHOLD)
        ranking = nn.functional.cross_entropy(logits.masked_fill(~batch.offered, -torch.inf), batch.correct)
        right = nn.functional.one_hot(batch.correct, logits.shape[1]).to(logits.dtype)
        each = nn.functional.binary_cross_entropy_with_logits(logits, right, reduction="none")
        alone = (each * batch.offered).sum(1).mean()
        return {"loss": ranking + self.candidate_weight * alone, "ranking": ranking, "alone": alone}
