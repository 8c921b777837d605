"""The encoder-decoder's two convolutions in a form that is quick on a CPU, with the same parameters.

Along the context rows and along an array's height, a convolution is a product of Fourier coefficients. The
transforms are small matrix products, and what is left at each frequency is a convolution along the width alone.
For 7 rows of 32x24 and a 3x15x15 kernel that is a fifth of the arithmetic.

The frequencies along the height are odd multiples of pi/n. None of their coefficients is real, so all are handled
alike, and a convolution that stays inside the array comes out exact.

In shapes: b problems, c channels; s context rows, t windows of rows, k frequencies along the rows; i and j the
height and width of a feature map, f frequencies along the height; v the kernel's width; 2 the real and imaginary
parts. Problems come last, so that every slice that is multiplied lies together in memory.
"""

from functools import lru_cache
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

# The batch is cut into this many lanes, and each product has the lane as its first axis. Each of two threads then
# keeps to its own problems, in its own cache.
LANES = 2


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


def encode(arrays: Tensor, convolution: nn.Conv3d, head: nn.Linear) -> Tensor:
    """`head(relu(convolution(arrays[:, None])).flatten(1))`: (b, s, height, width) -> (b, outputs)."""
    batch, rows, height, width = arrays.shape
    channels, _, depth, kernel_height, kernel_width = convolution.weight.shape
    dft = basis(rows, height, depth, kernel_height, arrays.dtype)
    assert convolution.bias is not None

    lanes = _in_lanes(arrays).permute(0, 3, 2, 4, 1).reshape(LANES, height, -1)
    spectra = _multiply_each(dft.along_height, lanes).view(LANES * len(dft.of_constant), 2 * rows, -1)
    spectra = _multiply_each(dft.along_rows, spectra)
    spectra = spectra.view(len(spectra) * rows, 2, width, -1).transpose(1, 2).flatten(1, 2)  # (lane f k, width 2, b)

    kernels = dft.of_kernel @ convolution.weight.permute(1, 2, 3, 4, 0).reshape(depth * kernel_height, -1)
    kernels = kernels.view(-1, 4, kernel_width, channels).transpose(1, 2).expand(LANES, -1, -1, -1, -1)
    kernels = kernels.reshape(len(spectra), 2 * kernel_width, 2 * channels)  # (lane f k, v 2, 2 c)
    offsets = (dft.of_constant[..., None] * convolution.bias).flatten(1).repeat(LANES, 1)  # (lane f, 2 c)
    weight = head.weight.view(head.out_features, channels, rows - depth + 1, len(dft.back_along_height), -1)
    weight = weight.permute(4, 0, 3, 2, 1).flatten(2)  # (j, outputs, i t c)
    outputs = _Encode.apply(spectra, kernels, offsets, weight, dft)
    return outputs.transpose(1, 2).flatten(0, 1)[:batch] + head.bias


def decode(code: Tensor, expansion: nn.Linear, convolution: nn.ConvTranspose3d, shape: tuple[int, int]) -> Tensor:
    """`convolution(relu(expansion(code)))`, flattened: (b, latent) -> (b, height * width).

    A transposed convolution is the adjoint of a convolution, so these are `encode`'s steps in reverse.
    """
    channels, _, _, kernel_height, kernel_width = convolution.weight.shape
    dft = basis(1, shape[0], 1, kernel_height, code.dtype)
    frequencies, map_height = len(dft.of_constant), len(dft.back_along_height)
    assert convolution.bias is not None

    affine = torch.cat([expansion.weight, expansion.bias[:, None]], 1)
    affine = affine.view(channels, map_height, -1).transpose(0, 1).reshape(-1, affine.shape[1])  # (i c j, latent + 1)
    maps = _multiply_each(affine, _in_lanes(nn.functional.pad(code, (0, 1), value=1)).mT).relu_()
    spectra = _multiply_each(dft.back_along_height.T, maps.view(LANES, map_height, -1))  # (lane, f 2, c j b)

    kernels = dft.of_kernel @ convolution.weight[:, 0, 0].permute(1, 2, 0).flatten(1)
    kernels = kernels.view(frequencies, 2, 2, kernel_width, channels).transpose(2, 3).expand(LANES, -1, -1, -1, -1, -1)
    kernels = kernels.reshape(LANES * frequencies, 2 * kernel_width, 2 * channels)  # (lane f, 2 v, 2 c)
    patches = kernels @ spectra.view(len(kernels), 2 * channels, -1)  # (lane f, 2 v, j b)

    overlap = _overlap_add(shape[1], kernel_width, code.dtype)
    folded = _multiply_each(overlap, patches.view(2 * len(kernels), overlap.shape[1], -1))  # (lane f 2, width, b)
    arrays = _multiply_each(dft.along_height.T, folded.view(LANES, 2 * frequencies, -1))
    return arrays.view(LANES, shape[0] * shape[1], -1).mT.flatten(0, 1)[: len(code)] + convolution.bias


def _in_lanes(batch: Tensor) -> Tensor:
    """(b, ...) -> (lanes, b / lanes, ...), filled up with zeros."""
    if spare := -len(batch) % LANES:
        batch = torch.cat([batch, batch.new_zeros(spare, *batch.shape[1:])])
    return batch.unflatten(0, (LANES, -1))


def _multiply_each(matrix: Tensor, stack: Tensor) -> Tensor:
    """(m, n) times each of (count, n, p). `matmul` would copy the stack to make one large product."""
    return torch.bmm(matrix.expand(len(stack), -1, -1), stack)


@lru_cache
def _overlap_add(width: int, kernel_width: int, dtype: torch.dtype) -> Tensor:
    """(width, v j): puts column v of the patch at j into column j + v."""
    with torch.inference_mode(False):
        return torch.eye(width, dtype=dtype).unfold(1, width - kernel_width + 1, 1).flatten(1)


class _Encode(torch.autograd.Function):
    """Spectra to the head's (lane, outputs, b), one column j of the feature maps at a time, in reused buffers.

    The embeddings are frozen, so the spectra get no gradient.
    """

    @staticmethod
    def forward(ctx: Any, spectra: Tensor, kernels: Tensor, offsets: Tensor, weight: Tensor, dft: Basis) -> Tensor:
        work, batch = _Workspace(spectra, kernels, dft), spectra.shape[2]
        maps = spectra.new_empty(len(weight), LANES, weight.shape[2], batch)
        outputs = spectra.new_zeros(LANES, weight.shape[1], batch)
        mixing, offsets = kernels.mT, offsets[..., None].expand_as(work.constant).contiguous()
        heads = weight[:, None].expand(-1, LANES, -1, -1)
        columns = maps.view(len(maps), LANES, len(dft.back_along_height), -1)
        for window, column, flat, head in zip(work.windows, columns, maps, heads, strict=True):
            torch.bmm(mixing, window, out=work.mixed)
            work.constant.add_(offsets)
            torch.bmm(work.back_along_rows, work.by_row, out=work.by_frequency)
            torch.bmm(work.back_along_height, work.by_height, out=column)
            outputs.baddbmm_(head, flat.relu_())
        ctx.save_for_backward(weight, maps)
        ctx.work = work
        return outputs

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        (weight, maps), work, gradient = ctx.saved_tensors, ctx.work, gradients[0].contiguous()
        of_kernels = weight.new_empty(len(work.mixed), work.windows.shape[2], work.mixed.shape[1])
        of_constant, of_weight = torch.zeros_like(work.constant), torch.empty_like(weight)
        of_flat, of_head = torch.empty_like(maps[0]), weight.new_empty(LANES, *weight.shape[1:])
        of_column = of_flat.view(LANES, work.back_along_height.shape[1], -1)
        along_height, along_rows, of_mixed = work.back_along_height.mT, work.back_along_rows.mT, work.mixed.mT
        heads = weight[:, None].expand(-1, LANES, -1, -1).mT
        for j, (window, flat, head) in enumerate(zip(work.windows, maps, heads, strict=True)):
            torch.add(*torch.bmm(gradient, flat.mT, out=of_head), out=of_weight[j])
            torch.bmm(head, gradient, out=of_flat)
            torch.ops.aten.threshold_backward.grad_input(of_flat, flat, 0, grad_input=of_flat)  # ReLU's, in place
            torch.bmm(along_height, of_column, out=work.by_height)
            torch.bmm(along_rows, work.by_frequency, out=work.by_row)
            of_constant.add_(work.constant)
            of_kernels.baddbmm_(window, of_mixed, beta=min(j, 1))
        return None, of_kernels, of_constant.sum(2), of_weight, None


class _Workspace:
    """Two buffers, each seen in the shapes that its neighbouring products need."""

    def __init__(self, spectra: Tensor, kernels: Tensor, dft: Basis) -> None:
        groups = LANES * len(dft.of_constant)
        self.windows = spectra.unfold(1, kernels.shape[1], 2).permute(1, 0, 3, 2)  # (j, lane f k, v 2, b)
        self.mixed = spectra.new_empty(len(kernels), kernels.shape[2], spectra.shape[2])  # (lane f k, 2 c, b)
        self.constant = self.mixed.unflatten(0, (groups, -1))[:, 0]  # (lane f, 2 c, b), where k is 0
        self.by_row = self.mixed.view(groups, dft.back_along_rows.shape[1], -1)  # (lane f, k 2, c b)
        self.by_frequency = spectra.new_empty(groups, len(dft.back_along_rows), self.by_row.shape[2])
        self.by_height = self.by_frequency.view(LANES, dft.back_along_height.shape[1], -1)  # (lane, f 2, t c b)
        self.back_along_rows = dft.back_along_rows.expand(groups, -1, -1)
        self.back_along_height = dft.back_along_height.expand(LANES, -1, -1)
