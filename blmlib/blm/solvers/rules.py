"""The rules that a variable may follow. A rule splits the rows, the answer among them, between two values."""

from itertools import product
from typing import NamedTuple

import torch
from torch import Tensor, nn

from blmlib.errors import InputError

MOST_ROWS = 10  # n rows have 2 ** n rules
HEAD_START = 8.0  # of a rule that flips at a steady pace, in nats
PRIOR_GAIN = 30.0  # Adam moves every weight at one pace, and a prior has far to go
MISREADING = 0.03  # so that one misread row does not rule out a rule


class Rule(NamedTuple):
    """A variable's `values` in the rows that are seen and then in the answer, and the `pace` at which they flip."""

    values: tuple[int, ...]
    pace: int | None


class Rules(nn.Module):
    """For each variable, a learnt prior over all rules.

    `allowed` (variables, values) says which values each has. `places` are the rows seen, and then the answer's row.
    """

    splits: Tensor
    pairs: Tensor

    def __init__(self, allowed: Tensor, places: list[int]) -> None:
        super().__init__()
        if len(places) - 1 > MOST_ROWS:
            raise InputError(
                f"rule-reader reads at most {MOST_ROWS} rows, and not {len(places) - 1}. Choose some with context_rows."
            )
        splits = [(0, *rest) for rest in product((0, 1), repeat=len(places) - 1)]
        self.register_buffer("splits", torch.tensor(splits, dtype=torch.float), persistent=False)
        paces = range(1, max(places) + 1)
        steady = [tuple((place // pace - places[0] // pace) % 2 for place in places) for pace in paces]
        # Where rows are hidden, several paces may look alike, and then none names the rule.
        self.paces = {split: pace for pace, split in zip(paces, steady, strict=True) if steady.count(split) == 1}
        is_steady = torch.tensor([split in steady or not any(split) for split in splits])
        self.prior = nn.Parameter((is_steady * HEAD_START / PRIOR_GAIN).repeat(len(allowed), 1))
        pairs = allowed[:, :, None] & allowed[:, None] & ~torch.eye(allowed.shape[1], dtype=torch.bool)
        self.register_buffer("pairs", pairs[:, None], persistent=False)

    def forward(self, rows: Tensor) -> Tensor:
        """The rows' probabilities (batch, rows, variables, values) -> the answer's (batch, variables, values)."""
        beliefs, answer = self.beliefs(rows), self.splits[:, -1]
        return (1 - answer) @ beliefs.sum(-1) + answer @ beliefs.sum(-2)

    def beliefs(self, rows: Tensor) -> Tensor:
        """P(rule, first value, second value | rows) ∝ prior × fit, as (batch, variables, rules, values, values)."""
        fits, second = (rows + MISREADING).log().transpose(1, 2), self.splits[:, :-1]
        logits = ((1 - second) @ fits)[..., :, None] + (second @ fits)[..., None, :]
        logits = logits + (PRIOR_GAIN * self.prior).log_softmax(-1)[..., None, None]
        return logits.masked_fill(~self.pairs, -torch.inf).flatten(2).softmax(-1).view(logits.shape)

    def likeliest(self, rows: Tensor, answers: list[int]) -> list[Rule]:
        """For one context (rows, variables, values), each variable's likeliest rule of those that give `answers`."""
        found, splits = [], self.splits.long().cpu()
        for beliefs, answer in zip(self.beliefs(rows[None])[0].cpu(), answers, strict=True):
            pairs = torch.cartesian_prod(*[torch.arange(len(beliefs[0]))] * 2)
            values = pairs[:, splits].transpose(0, 1).flatten(0, 1)  # (rules × pairs, rows + 1)
            best = values[beliefs.flatten().masked_fill(values[:, -1] != answer, -1).argmax()].tolist()
            pace = self.paces.get(tuple(int(value != best[0]) for value in best)) if len(set(best)) > 1 else None
            found.append(Rule(tuple(best), pace))
        return found
