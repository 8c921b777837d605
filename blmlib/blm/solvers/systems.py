"""The networks that turn a context into a predicted answer vector (Nastase and Merlo 2023), and a control."""

import math
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from blmlib.blm.solvers import fourier
from blmlib.blm.solvers.latents import Code, LatentSpec
from blmlib.errors import InputError

CHANNELS = 32
KERNEL_DEPTH = 3


class Prediction(NamedTuple):
    """The predicted answer (batch, width), and the latent code where the system has one."""

    vector: Tensor
    code: Code | None = None


class WithWorkings(Prediction):
    """A prediction that also carries what else its system's loss needs."""

    workings: Any

    @classmethod
    def of(cls, vector: Tensor, code: Code | None, workings: Any) -> "WithWorkings":
        """It still unpacks as a vector and a code."""
        prediction = cls(vector, code)
        prediction.workings = workings
        return prediction


class ArrayLayout(NamedTuple):
    """How a sentence vector is folded into an array, and the kernel that slides over it."""

    shape: tuple[int, int]
    kernel: tuple[int, int]

    @classmethod
    def for_width(
        cls, width: int, shape: tuple[int, int] | None = None, kernel: tuple[int, int] | None = None
    ) -> "ArrayLayout":
        """The squarest exact shape, taller than wide, and a kernel that covers the same share as the paper's.

        That gives the paper's 32x24 and 15x15 for width 768, and 24x16 and 11x10 for width 384.
        """
        if shape is None:
            columns = max(n for n in range(1, math.isqrt(width) + 1) if width % n == 0)
            shape = (width // columns, columns)
        if math.prod(shape) != width:
            raise InputError(f"Parameter shape: {shape[0]}x{shape[1]} is not the encoder's width, {width}.")
        kernel = kernel or (max(1, round(shape[0] * 15 / 32)), max(1, round(shape[1] * 15 / 24)))
        if kernel[0] > shape[0] or kernel[1] > shape[1]:
            raise InputError(f"Parameter kernel: {kernel[0]}x{kernel[1]} does not fit in {shape[0]}x{shape[1]}.")
        return cls(shape, kernel)


class EncoderDecoder(nn.Module):
    """Context -> 3D convolution -> latent -> transposed convolution -> answer.

    `forward` is the definition. On a CPU, `fast` computes both halves in another order (see `fourier`).
    """

    def __init__(
        self,
        rows: int,
        layout: ArrayLayout,
        latent: LatentSpec,
        temperature: float = 0.5,
        noise_at_test: bool = False,
        fast: bool = True,
    ) -> None:
        super().__init__()
        self.shape, self.latent = layout.shape, latent
        self.temperature, self.noise_at_test, self.fast = temperature, noise_at_test, fast
        depth = min(KERNEL_DEPTH, rows)
        self.map_shape = (CHANNELS, *(side - span + 1 for side, span in zip(*layout, strict=True)))
        self.convolution = nn.Conv3d(1, CHANNELS, (depth, *layout.kernel))
        self.to_latent = nn.Linear((rows - depth + 1) * math.prod(self.map_shape), latent.parameter_count)
        self.from_latent = nn.Linear(latent.size, math.prod(self.map_shape))
        self.deconvolution = nn.ConvTranspose3d(CHANNELS, 1, (1, *layout.kernel))

    def forward(self, context: Tensor) -> Prediction:
        """`context` is (batch, rows, width)."""
        parameters = self.encode(context.unflatten(-1, self.shape))
        code = self.latent.draw(parameters, self.temperature, noise=self.training or self.noise_at_test)
        return Prediction(self.decode(code.values), code)

    def encode(self, arrays: Tensor) -> Tensor:
        """(batch, rows, 32, 24) -> the latent's parameters."""
        if self.fast and arrays.is_cpu and not arrays.requires_grad:
            return fourier.encode(arrays, self.convolution, self.to_latent)
        maps = self.convolution(arrays[:, None]).relu()
        return self.to_latent(maps.flatten(1))

    def decode(self, code: Tensor) -> Tensor:
        """(batch, latent size) -> (batch, width)."""
        if self.fast and code.is_cpu:
            return fourier.decode(code, self.from_latent, self.deconvolution, self.shape)
        maps = self.from_latent(code).relu().unflatten(1, self.map_shape)
        return self.deconvolution(maps[:, :, None]).flatten(1)


class FeedForward(nn.Module):
    """The paper's baseline. The last ReLU is the released code's, and can zero the whole prediction."""

    def __init__(self, rows: int, width: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(rows * width, 2 * width),
            nn.ReLU(),
            nn.Linear(2 * width, 2 * width),
            nn.ReLU(),
            nn.Linear(2 * width, width),
            nn.ReLU(),
        )

    def forward(self, context: Tensor) -> Prediction:
        """`context` is (batch, rows, width)."""
        return Prediction(self.layers(context.flatten(1)))


class NoContext(nn.Module):
    """A control that predicts one learned vector for all problems, to show what the candidates give away alone."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.vector = nn.Parameter(torch.randn(width) / width)

    def forward(self, context: Tensor) -> Prediction:
        """Only the batch size of `context` is used."""
        return Prediction(self.vector.expand(len(context), -1))


def spread(vectors: Tensor) -> Tensor:
    """(n, width) -> (width,): what standardising divides by. A constant dimension gets 1, and so stays 0."""
    deviation = vectors.std(0, correction=0)
    return deviation.where(deviation >= 1e-8, 1)


class Solver(nn.Module):
    """A system together with the preparation of its inputs: a choice of rows, standardisation and a shuffle."""

    mean: Tensor | None
    scale: Tensor | None
    order: Tensor | None

    def __init__(
        self,
        system: nn.Module,
        rows: list[int] | None = None,
        standardise_by: Tensor | None = None,
        order: Tensor | None = None,
    ) -> None:
        """`standardise_by` is (sentences, width): the training sentences, and no others. `order` is (width,)."""
        super().__init__()
        self.system, self.rows = system, rows
        self.register_buffer("mean", None if standardise_by is None else standardise_by.mean(0))
        self.register_buffer("scale", None if standardise_by is None else spread(standardise_by))
        self.register_buffer("order", order)

    def view(self, vectors: Tensor) -> Tensor:
        """(..., width) sentence vectors as the system gets them."""
        if self.mean is not None and self.scale is not None:
            vectors = (vectors - self.mean).div_(self.scale)
        return vectors if self.order is None else vectors[..., self.order]

    def seen(self, context: Tensor) -> Tensor:
        """(batch, rows, width) -> the rows that the system gets, as it gets them."""
        return self.view(context if self.rows is None else context[:, self.rows])

    def forward(self, context: Tensor, candidates: Tensor) -> tuple[Prediction, Tensor]:
        """(batch, rows, width) and (batch, candidates, width) -> the prediction, and the candidates in its space."""
        return self.system(self.seen(context)), self.view(candidates)
