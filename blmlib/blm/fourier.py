"""The encoder-decoder's two convolutions in a form that is quick on a CPU, with the same parameters.

Along an array's height, a convolution is a product of Fourier coefficients. The transform and its inverse are
small matrix products, and what is left at each frequency is a convolution with a kernel of height 1. For 32x24
arrays and 15x15 kernels that is under a third of the arithmetic.

In shapes: b problems, s context rows, t windows of rows, c channels, f frequencies, 2 the real and imaginary
parts, i and j the height and width of a feature map, v the kernel's width.
"""

from functools import lru_cache
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from blmlib.devices import linear

# Problems at a time, for each thread. A chunk's feature maps then stay in the core's cache.
CHUNK_PER_THREAD = 5


class Basis(NamedTuple):
    """A real DFT of an even length n. The two real coefficients, 0 and n/2, share frequency 0."""

    forward: Tensor  # (n, height): rows are (f, 2)
    inverse: Tensor  # (i, n): back to the rows that a valid convolution keeps
    product: Tensor  # (f, 2 out, 2 in, kernel height): a kernel column to its 2x2 matrix at each frequency


@lru_cache
def basis(height: int, kernel_height: int, dtype: torch.dtype) -> Basis:
    """The matrices with which `inverse @ (product(kernel) * (forward @ x))` is the valid cross-correlation."""
    length = height + height % 2
    place = torch.arange(length, dtype=torch.float64)
    angle = 2 * torch.pi / length * torch.outer(place[: length // 2], place)
    cos, sin, alternating = angle.cos(), angle.sin(), (torch.pi * place).cos()
    forward = torch.stack([cos, sin], 1)
    forward[0, 1] = alternating
    inverse = forward * (2 / length)
    inverse[0] /= 2
    product = torch.stack([torch.stack([cos, sin], 1), torch.stack([-sin, cos], 1)], 1)
    product[0, 1, 1] = alternating
    return Basis(
        forward.flatten(0, 1)[:, :height].to(dtype).contiguous(),
        inverse.flatten(0, 1)[:, : height - kernel_height + 1].T.to(dtype).contiguous(),
        product[..., :kernel_height].to(dtype).contiguous(),
    )


def encode(arrays: Tensor, convolution: nn.Conv3d, head: nn.Linear) -> Tensor:
    """`head(relu(convolution(arrays[:, None])).flatten(1))`: (b, s, height, width) -> (b, outputs)."""
    channels, _, depth, kernel_height, _ = convolution.weight.shape
    dft = basis(arrays.shape[2], kernel_height, arrays.dtype)
    assert convolution.bias is not None
    kernels = torch.einsum("foru,cduv->focdvr", dft.product, convolution.weight[:, 0])
    kernels = kernels.reshape(-1, depth, 1, kernels.shape[-2] * 2).permute(0, 3, 1, 2)  # (f 2 c, v 2, depth, 1)
    # A constant has only the first coefficient.
    bias = nn.functional.pad(convolution.bias * len(dft.forward), (0, len(kernels) - channels))
    weight = head.weight.view(head.out_features, channels, arrays.shape[1] - depth + 1, len(dft.inverse), -1)
    weight = weight.permute(0, 2, 4, 3, 1).reshape(head.out_features, -1)  # (outputs, t j i c)
    spectra = (dft.forward @ arrays).unflatten(2, (-1, 2)).transpose(3, 4).flatten(3)  # (b, s, f, width 2)
    return _Encode.apply(spectra, kernels, bias, weight, dft.inverse) + head.bias


def decode(code: Tensor, expansion: nn.Linear, convolution: nn.ConvTranspose2d, shape: tuple[int, int]) -> Tensor:
    """`convolution(relu(expansion(code)))`, flattened: (b, latent) -> (b, height * width).

    A transposed convolution is the adjoint of a convolution, so this is `encode`'s transform run backwards.
    """
    channels, _, kernel_height, kernel_width = convolution.weight.shape
    dft = basis(shape[0], kernel_height, code.dtype)
    batch, rows, frequencies = len(code), len(dft.inverse), len(dft.product)
    affine = torch.cat([expansion.weight, expansion.bias[:, None]], 1)
    affine = affine.view(channels, rows, -1, affine.shape[1]).permute(3, 2, 0, 1).flatten(1)  # (latent + 1, j c i)
    maps = (nn.functional.pad(code, (0, 1), value=1) @ affine).relu_()
    spectra = dft.inverse.T @ maps.view(-1, rows).T  # (f 2, b j c)
    kernels = torch.einsum("foru,cuv->focrv", dft.product, convolution.weight[:, 0]).reshape(
        2 * frequencies, channels, -1
    )
    patches = (
        (spectra.view(2 * frequencies, -1, channels) @ kernels).view(frequencies, 2, batch, -1, 2, kernel_width).sum(1)
    )
    patches = patches.permute(1, 0, 3, 2, 4).reshape(batch, 2 * frequencies, -1)  # (b, f 2, j v)
    folded = patches @ _overlap_add(shape[1], kernel_width, code.dtype)
    assert convolution.bias is not None
    return (dft.forward.T @ folded).flatten(1) + convolution.bias


@lru_cache
def _overlap_add(width: int, kernel_width: int, dtype: torch.dtype) -> Tensor:
    """(j v, width): puts column v of the patch at j into column j + v."""
    return torch.eye(width, dtype=dtype).unfold(0, kernel_width, 1).transpose(1, 2).flatten(0, 1)


class _Encode(torch.autograd.Function):
    """Spectra to the head's outputs, a chunk at a time. The embeddings are frozen and get no gradient."""

    @staticmethod
    def forward(ctx: Any, spectra: Tensor, kernels: Tensor, bias: Tensor, weight: Tensor, inverse: Tensor) -> Tensor:
        frequencies, span = spectra.shape[2], kernels.shape[1]
        outputs, ctx.chunks = [], []
        for chunk in spectra.split(CHUNK_PER_THREAD * torch.get_num_threads()):
            windows = chunk.unfold(3, span, 2).transpose(2, 3).flatten(3).permute(0, 3, 1, 2)  # (b, f v 2, s, j)
            mixed = nn.functional.conv2d(windows, kernels, bias, groups=frequencies).permute(0, 2, 3, 1)
            maps = (inverse @ mixed.reshape(-1, 2 * frequencies, len(kernels) // (2 * frequencies))).relu_()
            outputs.append(linear(maps.view(len(chunk), -1), weight))
            ctx.chunks.append((windows, maps, mixed.shape))
        ctx.save_for_backward(kernels, weight, inverse)
        return torch.cat(outputs)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        kernels, weight, inverse = ctx.saved_tensors
        of_kernels, of_bias, of_weight = (
            torch.zeros_like(kernels),
            kernels.new_zeros(len(kernels)),
            torch.zeros_like(weight),
        )
        sizes = [len(windows) for windows, _, _ in ctx.chunks]
        for gradient, (windows, maps, shape) in zip(gradients[0].split(sizes), ctx.chunks, strict=True):
            of_weight.addmm_(gradient.T, maps.view(len(windows), -1))
            of_maps = torch.ops.aten.threshold_backward((gradient @ weight).view_as(maps), maps, 0)
            of_mixed = (inverse.T.contiguous() @ of_maps).view(shape).permute(0, 3, 1, 2)
            _, kernel_part, bias_part = torch.ops.aten.convolution_backward(
                of_mixed,
                windows,
                kernels,
                [len(kernels)],
                [1, 1],
                [0, 0],
                [1, 1],
                False,
                [0, 0],
                inverse.shape[1] // 2,
                [False, True, True],
            )
            of_kernels += kernel_part
            of_bias += bias_part
        return None, of_kernels, of_bias, of_weight, None
