"""The token vectors of sentences of different lengths, with no padding."""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from blmlib.models.devices import repeatable


@dataclass(frozen=True, eq=False)
class Tokens:
    """`vectors` is (tokens, width), one sentence after another. `lengths` has the shape of the array of sentences."""

    vectors: Tensor
    lengths: Tensor

    @classmethod
    def of_vectors(cls, vectors: Tensor) -> "Tokens":
        """(..., width) -> (...) sentences of one token."""
        return cls(vectors.flatten(0, -2), vectors.new_ones(vectors.shape[:-1], dtype=torch.long))

    @property
    def device(self) -> torch.device:
        """Where the vectors are."""
        return self.vectors.device

    def to(self, device: torch.device) -> "Tokens":
        """The same tokens, moved to `device`."""
        return Tokens(self.vectors.to(device), self.lengths.to(device))

    def __getitem__(self, rows: Tensor) -> "Tokens":
        """From a flat list of sentences, those numbered `rows`, in the shape of `rows`."""
        lengths = self.lengths[rows].flatten()
        shifts = (self.starts[rows].flatten() - (lengths.cumsum(0) - lengths)).repeat_interleave(lengths)
        places = torch.arange(len(shifts), device=self.device) + shifts
        return Tokens(self.vectors.index_select(0, places), lengths.view(rows.shape))

    def sum(self, values: Tensor) -> Tensor:
        """(tokens, ...) -> (*lengths.shape, ...): the sum over each sentence's tokens."""
        with repeatable(values.device):
            sums = values.new_zeros(self.lengths.numel(), *values.shape[1:]).index_add(0, self.owners, values)
        return sums.unflatten(0, self.lengths.shape)

    def max(self, values: Tensor) -> Tensor:
        """(tokens, k) -> (sentences, k): each column's maximum within each sentence of a flat list."""
        tops = values.new_full((self.lengths.numel(), values.shape[1]), -torch.inf)
        return tops.scatter_reduce(0, self.owners[:, None].expand_as(values), values, "amax")

    def softmax(self, scores: Tensor) -> Tensor:
        """(tokens, k) -> (tokens, k): each column's softmax within each sentence."""
        powers = (scores - self.max(scores.detach())[self.owners]).exp()
        return powers / self.sum(powers).flatten(0, -2).index_select(0, self.owners)

    def means(self) -> Tensor:
        """(*lengths.shape, width): each sentence's mean vector."""
        return self.sum(self.vectors) / self.lengths[..., None]

    @cached_property
    def owners(self) -> Tensor:
        """(tokens,): the number of each token's sentence."""
        return torch.repeat_interleave(self.lengths.flatten(), output_size=len(self.vectors))  # else a GPU is asked

    @cached_property
    def starts(self) -> Tensor:
        """(sentences,): where each sentence of a flat list begins."""
        return self.lengths.cumsum(0) - self.lengths
