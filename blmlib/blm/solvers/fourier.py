"""The encoder-decoder's two convolutions in a form that is quick on a CPU, with the same parameters.

Along the context rows and along an array's height, a convolution is a product of Fourier coefficients. The
transforms are small matrix products, and what is left at each frequency is a convolution along the width alone.
For 7 rows of 32x24 and a 3x15x15 kernel that is a fifth of the arithmetic.

The frequencies along the height are odd multiples of pi/n. None of their coefficients is real, so all are handled
alike, and a convolution that stays inside the array comes out exact.

In shapes: b problems, c channels; s context rows, t windows of rows, k frequencies along the rows; i and j the
height and width of a feature map, f frequencies along the height; v the kernel's width; 2 the real and imaginary
parts. The channels are cut into groups g of 16. This file lays the operands out, and `fourier_plans` multiplies them.
"""

from functools import lru_cache
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from blmlib.blm.solvers import fourier_plans as plans
from blmlib.models.products import WIDTH, whole_vectors

LANES = 2  # blmlib does not read this, but older programs may. A plan's lanes follow from the threads


class Basis(NamedTuple):
    """The real matrices of the transforms."""

    along_height: Tensor  # (f 2, height)
    along_rows: Tensor  # (k 2, 2 s)
    of_kernel: Tensor  # (f k 2 2, depth * kernel height): a kernel column to its 2x2 matrix at each frequency
    of_constant: Tensor  # (f, 2): the coefficients of all ones, which are 0 unless k is 0
    back_along_rows: Tensor  # (2 t, k 2)
    back_along_height: Tensor  # (i, f 2)


@lru_cache
def basis(rows: int, height: int, depth: int, kernel_height: int, dtype: torch.dtype) -> Basis:
    """The transforms for `rows` arrays of one height, and a kernel of one depth and height."""
    with torch.inference_mode(False):  # the cached matrices may later be used with gradients
        frequencies = (height + 1) // 2
        up = torch.outer(torch.arange(frequencies) + 0.5, torch.arange(height)).double() * torch.pi / frequencies
        across = torch.outer(torch.arange(rows), torch.arange(rows)).double() * 2 * torch.pi / rows
        along_height = _rotation(-up)[..., 0].transpose(1, 2).flatten(0, 1)
        along_rows = _rotation(-across).permute(0, 2, 3, 1)  # (k, 2, 2, s)
        of_kernel = _rotation(up[:, None, None, :kernel_height] + across[None, :, :depth, None])
        matrices = (
            along_height,
            along_rows.reshape(2 * rows, -1),
            of_kernel.permute(0, 1, 5, 4, 2, 3).reshape(-1, depth * kernel_height),
            along_height.sum(1).view(-1, 2) * rows,
            along_rows[..., : rows - depth + 1].reshape(2 * rows, -1).T / rows,
            along_height[:, : height - kernel_height + 1].T / frequencies,
        )
        # cos(pi / 2) comes out as 6e-17, and products of such numbers are denormal, which is slow.
        return Basis(*(matrix.where(matrix.abs() > 1e-14, 0).to(dtype).contiguous() for matrix in matrices))


def _rotation(angle: Tensor) -> Tensor:
    """Multiplication by exp(i angle) as a (..., 2, 2) matrix."""
    cos, sin = angle.cos(), angle.sin()
    return torch.stack([cos, -sin, sin, cos], -1).unflatten(-1, (2, 2))


def can_take(inputs: Tensor, channels: int) -> bool:
    """Whether the plans serve. Where they do not, `encode` and `decode` compute the plain form."""
    is_exact = inputs.dtype in (torch.float32, torch.float64) and not torch.is_autocast_enabled("cpu")
    return inputs.is_cpu and is_exact and channels % WIDTH == 0


def encode(arrays: Tensor, convolution: nn.Conv3d, head: nn.Linear) -> Tensor:
    """`head(relu(convolution(arrays[:, None])).flatten(1))`: (b, s, height, width) -> (b, outputs)."""
    if not can_take(arrays, convolution.out_channels):
        return head(convolution(arrays[:, None]).relu().flatten(1))
    batch, rows, height, width = arrays.shape
    channels, _, depth, kernel_height, kernel_width = convolution.weight.shape
    dft = basis(rows, height, depth, kernel_height, arrays.dtype)
    sizes = _sizes(dft, batch, channels, width, kernel_width, head.out_features)
    assert convolution.bias is not None

    # With the real parts first, the second transform finds its operands in place.
    along_height = dft.along_height.view(-1, 2, height).transpose(0, 1).flatten(0, 1).expand(rows, -1, -1)
    along_rows = dft.along_rows.view(-1, 2, rows).mT.flatten(1).expand(sizes.f, -1, -1)
    spectra = torch.bmm(along_height, arrays.flatten(1).T.contiguous().view(rows, height, -1))  # (s, 2 f, width b)
    spectra = torch.bmm(along_rows, spectra.view(2 * rows, sizes.f, -1).transpose(0, 1))
    spectra = spectra.view(sizes.f, rows, 2, width, batch).transpose(2, 3).flatten(2, 3)  # (f, k, width 2, b)
    kernels = _kernels(dft, convolution.weight[:, 0], sizes)
    weight = head.weight.view(sizes.latent, sizes.g, WIDTH, sizes.t, sizes.i, sizes.j)
    weight = weight.permute(1, 5, 0, 4, 3, 2).flatten(3)  # (g, j, outputs, i t c)
    return _Encode.apply(spectra, kernels, convolution.bias.view(-1, WIDTH), weight, dft, sizes) + head.bias


def decode(code: Tensor, expansion: nn.Linear, convolution: nn.ConvTranspose3d, shape: tuple[int, int]) -> Tensor:
    """`convolution(relu(expansion(code)))`, flattened: (b, latent) -> (b, height * width).

    A transposed convolution is the adjoint of a convolution, so these are `encode`'s steps in reverse.
    """
    channels, _, _, kernel_height, kernel_width = convolution.weight.shape
    if not can_take(code, channels):
        maps = expansion(code).relu().view(len(code), channels, 1, shape[0] - kernel_height + 1, -1)
        return convolution(maps).flatten(1)
    dft = basis(1, shape[0], 1, kernel_height, code.dtype)
    sizes = _sizes(dft, len(code), channels, shape[1], kernel_width, expansion.in_features + 1)
    assert convolution.bias is not None

    affine = torch.cat([expansion.weight, expansion.bias[:, None]], 1)  # the code ends in a 1, for the bias
    affine = affine.view(sizes.g, WIDTH, sizes.i, sizes.j, -1).permute(0, 3, 4, 2, 1).flatten(3)  # (g, j, latent, i c)
    kernels = _kernels(dft, convolution.weight[:, 0], sizes)[:, :, 0]
    spectra = _Decode.apply(pad(code, (0, 1), value=1), affine, kernels, dft, sizes)  # (f, b, width 2)
    spectra = spectra.unflatten(2, (-1, 2)).permute(0, 3, 1, 2).reshape(2 * sizes.f, -1)
    arrays = (dft.along_height.T @ spectra).view(shape[0], len(code), shape[1])
    return arrays.transpose(0, 1).flatten(1) + convolution.bias


def _sizes(dft: Basis, batch: int, channels: int, width: int, kernel_width: int, latent: int) -> plans.Sizes:
    heights = {"f": len(dft.of_constant), "i": len(dft.back_along_height)}
    rows = {"k": len(dft.along_rows) // 2, "t": len(dft.back_along_rows) // 2}
    groups, columns = channels // WIDTH, width - kernel_width + 1
    lanes = min(columns, max(1, torch.get_num_threads() // groups))
    others = {"b": batch, "g": groups, "j": columns, "v": kernel_width, "latent": latent, "lanes": lanes}
    return plans.Sizes(dft.along_height.dtype, **heights, **rows, **others)


def _kernels(dft: Basis, weight: Tensor, sizes: plans.Sizes) -> Tensor:
    """(channels, depth, kernel height, v) -> (g, f, k, v 2, 2 c)."""
    kernels = dft.of_kernel @ weight.permute(1, 2, 3, 0).reshape(dft.of_kernel.shape[1], -1)
    kernels = kernels.view(sizes.f, sizes.k, 2, 2, sizes.v, sizes.g, WIDTH).permute(5, 0, 1, 4, 2, 3, 6)
    return kernels.reshape(sizes.g, sizes.f, sizes.k, 2 * sizes.v, 2 * WIDTH)


def _turned(matrices: Tensor) -> Tensor:
    """Transposed, with each row filled up to whole vectors."""
    return pad(matrices.mT, (0, -matrices.shape[-2] % WIDTH))


class _Encode(torch.autograd.Function):
    """Spectra to the head's (b, outputs). The embeddings are frozen, so the spectra get no gradient."""

    @staticmethod
    def forward(
        ctx: Any, spectra: Tensor, kernels: Tensor, bias: Tensor, head: Tensor, dft: Basis, sizes: plans.Sizes
    ) -> Tensor:
        inverses = {"back_along_rows": dft.back_along_rows, "back_along_height": dft.back_along_height}
        found = plans.encoder(sizes).run(
            spectra=spectra, kernels=kernels, bias=bias.repeat(1, sizes.t), head=_turned(head), **inverses
        )
        ctx.save_for_backward(found["spectra"], head, found["maps"])
        ctx.inverses, ctx.sizes = inverses, sizes
        return found["outputs"].sum(0)[:, : sizes.latent]

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        (spectra, head, maps), sizes = ctx.saved_tensors, ctx.sizes
        found = plans.encoder_gradients(sizes).run(
            spectra=spectra, head=head, maps=maps, of_outputs=gradients[0], one=head.new_ones(1), **ctx.inverses
        )
        of_bias = found["of_bias"].view(sizes.lanes, sizes.g, -1, WIDTH).sum((0, 2))
        return None, _over_lanes(found["of_kernels"]), of_bias, found["of_head"], None, None


class _Decode(torch.autograd.Function):
    """Codes to the spectra (f, b, width 2) of the answer's array."""

    @staticmethod
    def forward(ctx: Any, code: Tensor, affine: Tensor, kernels: Tensor, dft: Basis, sizes: plans.Sizes) -> Tensor:
        ctx.save_for_backward(code, affine, kernels)
        ctx.inverse, ctx.sizes = dft.back_along_height, sizes
        spectra = code.new_zeros(sizes.tasks, sizes.f, sizes.b, 2 * (sizes.j - 1) + whole_vectors(2 * sizes.v))
        plans.decoder(sizes).run(
            code=code, affine=affine, kernels=_turned(kernels), back_along_height=ctx.inverse, spectra=spectra
        )
        return spectra.sum(0)[..., : 2 * sizes.width]

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        (code, affine, kernels), sizes = ctx.saved_tensors, ctx.sizes
        operands = {"code": code, "affine": affine, "turned": _turned(affine), "kernels": kernels}
        found = plans.decoder_gradients(sizes).run(**operands, back_along_height=ctx.inverse, of_spectra=gradients[0])
        of_code = found["of_code"].sum(0)[:, : sizes.latent]
        return of_code, found["of_affine"], _over_lanes(found["of_kernels"]), None, None


def _over_lanes(parts: Tensor) -> Tensor:
    return parts[0] if len(parts) == 1 else parts.sum(0)
