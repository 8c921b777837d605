"""Put every encoder's vectors on one scale, so that a probe's score does not depend on their mean or their units."""

import torch
from sklearn.preprocessing import StandardScaler
from torch import Tensor, nn

from blmlib.models.tokens import Tokens

ROWS_AT_ONCE = 4096  # the statistics are in float64, and a treebank's vectors can fill a gigabyte
ROUNDING = 1e-5  # a deviation below this share of the values themselves is float32's rounding


class Standardiser(nn.Module):
    """Gives each dimension mean 0 and deviation 1 over the (rows, width) training vectors. A constant one becomes 0."""

    mean: Tensor
    scale: Tensor

    def __init__(self, training: Tensor) -> None:
        super().__init__()
        scaler = StandardScaler()
        for rows in training.split(ROWS_AT_ONCE):
            scaler.partial_fit(rows.cpu().double().numpy())
        mean, deviation = torch.tensor(scaler.mean_).float(), torch.tensor(scaler.var_).sqrt().float()
        # Rounding differs with a sentence's length, and so a probe could learn from it if it were magnified.
        varies = deviation > ROUNDING * mean.abs().clamp(min=mean.abs().median())
        self.register_buffer("mean", mean)
        self.register_buffer("scale", torch.where(varies, 1 / deviation, 0))

    def forward(self, batch: Tokens) -> Tokens:
        """A batch at a time, so that no second copy of all the vectors is needed."""
        return Tokens((batch.vectors - self.mean).mul_(self.scale), batch.lengths)
