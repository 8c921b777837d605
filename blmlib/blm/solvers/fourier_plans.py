"""The products of the Fourier form and of its gradients, a tile at a time. `fourier` explains the letters.

A tile is one column j of the feature maps, for one group g of channels and a few problems. It goes through all its
products while it is in a core's cache. A task has one group and a lane of columns, and buffers of its own.
"""

from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np
import torch

from blmlib.models.products import WIDTH, Plan, whole_vectors

PROBLEMS_A_TILE = 100


class Sizes(NamedTuple):
    """All that a plan depends on. `latent` counts the head's outputs, or the decoder's inputs with its constant 1."""

    dtype: torch.dtype
    b: int
    g: int
    f: int
    k: int
    t: int
    i: int
    j: int
    v: int
    latent: int
    lanes: int

    @property
    def width(self) -> int:
        """The width of a sentence's array."""
        return self.j + self.v - 1

    @property
    def tasks(self) -> int:
        """How many threads can share the work."""
        return self.lanes * self.g


class Tile(NamedTuple):
    """Where a tile lies. A sum over tiles starts anew in the task's `first_column`, or with the `first_problems`."""

    task: int
    lane: int
    g: int
    j: int
    problems: slice
    size: int  # how many problems
    window: slice  # of (width 2): what the kernel covers at column j
    first_column: bool
    first_problems: bool


def tiles(plan: Plan, sizes: Sizes) -> Iterator[Tile]:
    """The tiles of each task in turn. Each task is begun in `plan`."""
    edges = np.linspace(0, sizes.b, 1 - (-sizes.b // PROBLEMS_A_TILE), dtype=int).tolist()
    for task, (lane, g) in enumerate(product(range(sizes.lanes), range(sizes.g))):
        plan.begin_task()
        for j, (start, stop) in product(range(lane, sizes.j, sizes.lanes), pairwise(edges)):
            window = slice(2 * j, 2 * (j + sizes.v))
            yield Tile(task, lane, g, j, slice(start, stop), stop - start, window, j == lane, start == 0)


@lru_cache(maxsize=16)
def encoder(sizes: Sizes) -> Plan:
    """From `spectra` to the feature `maps`, and to each task's share of the `outputs`."""
    plan, (_, b, g, f, k, t, i, j, v, latent, _) = Plan(sizes.dtype), sizes
    spectra, back_along_rows, back_along_height, maps, mixed, by_height = _encoder_arrays(plan, sizes)
    kernels, bias = plan.array("kernels", g, f, k, 2 * v, 2 * WIDTH), plan.array("bias", g, t * WIDTH)
    head = plan.array("head", g, j, i * t * WIDTH, whole_vectors(latent))
    outputs = plan.array("outputs", sizes.tasks, b, whole_vectors(latent))
    for tile in tiles(plan, sizes):
        n, own_maps, sums = tile.size, maps[tile.g, tile.j, tile.problems], outputs[tile.task, tile.problems]
        own_mixed, own_height = mixed[tile.task, :n], by_height[tile.task, :n]
        for at in range(f):
            windows = spectra[at, :, tile.window, tile.problems].mT
            plan.multiply(own_mixed.swapaxes(0, 1), windows, kernels[tile.g, at])
            plan.multiply(own_height[:, at], back_along_rows, own_mixed.reshape(n, 2 * k, WIDTH))
        plan.multiply(own_maps, back_along_height, own_height.reshape(n, 2 * f, -1), plus=bias[tile.g], relu=True)
        plan.multiply(sums, own_maps.reshape(n, -1), head[tile.g, tile.j], plus=None if tile.first_column else sums)
    return plan


@lru_cache(maxsize=16)
def encoder_gradients(sizes: Sizes) -> Plan:
    """From `of_outputs` to `of_head`, and to each lane's share of `of_kernels` and `of_bias`."""
    plan, (_, b, g, f, k, t, i, j, v, latent, lanes) = Plan(sizes.dtype), sizes
    spectra, back_along_rows, back_along_height, maps, mixed, by_height = _encoder_arrays(plan, sizes)
    head, of_head = (plan.array(name, g, j, latent, i * t * WIDTH) for name in ("head", "of_head"))
    of_outputs, one = plan.array("of_outputs", b, latent), plan.array("one", 1)
    of_kernels = plan.array("of_kernels", lanes, g, f, k, 2 * v, 2 * WIDTH)
    of_bias = plan.array("of_bias", lanes, g, 1, t * WIDTH)
    of_maps = plan.array("of_maps", sizes.tasks, PROBLEMS_A_TILE, i * t * WIDTH)
    for tile in tiles(plan, sizes):
        n, gradient, is_first = tile.size, of_outputs[tile.problems], tile.first_column and tile.first_problems
        own_maps, own_of_maps = maps[tile.g, tile.j, tile.problems].reshape(n, -1), of_maps[tile.task, :n]
        own_mixed, own_height = mixed[tile.task, :n], by_height[tile.task, :n]
        plan.multiply(own_of_maps, gradient, head[tile.g, tile.j], where_positive=own_maps)
        sums = of_head[tile.g, tile.j]
        plan.multiply(sums, gradient.T, own_maps, plus=None if tile.first_problems else sums)
        sums, ones = of_bias[tile.lane, tile.g], np.broadcast_to(one, (1, n * i))
        plan.multiply(sums, ones, own_of_maps.reshape(n * i, -1), plus=None if is_first else sums)
        plan.multiply(own_height.reshape(n, 2 * f, -1), back_along_height.T, own_of_maps.reshape(n, i, -1))
        for at in range(f):
            plan.multiply(own_mixed.reshape(n, 2 * k, WIDTH), back_along_rows.T, own_height[:, at])
            sums, windows = of_kernels[tile.lane, tile.g, at], spectra[at, :, tile.window, tile.problems]
            plan.multiply(sums, windows, own_mixed.swapaxes(0, 1), plus=None if is_first else sums)
    return plan


@lru_cache(maxsize=16)
def decoder(sizes: Sizes) -> Plan:
    """From `code` to each task's share of the answer's `spectra`, which must start as zeros."""
    plan, covered = Plan(sizes.dtype), whole_vectors(2 * sizes.v)
    kernels = plan.array("kernels", sizes.g, sizes.f, 2 * WIDTH, covered)
    spectra = plan.array("spectra", sizes.tasks, sizes.f, sizes.b, 2 * (sizes.j - 1) + covered)
    for tile, _, _, by_height in _expanded_tiles(plan, sizes):
        sums = spectra[tile.task, :, tile.problems, 2 * tile.j : 2 * tile.j + covered]
        plan.multiply(sums, by_height.swapaxes(0, 1), kernels[tile.g], plus=sums)
    return plan


@lru_cache(maxsize=16)
def decoder_gradients(sizes: Sizes) -> Plan:
    """From `of_spectra` to `of_affine`, and to the shares of `of_kernels` and `of_code`. The maps are made again."""
    plan, (_, b, g, f, _, _, i, j, v, latent, lanes) = Plan(sizes.dtype), sizes
    kernels = plan.array("kernels", g, f, 2 * v, 2 * WIDTH)
    of_kernels = plan.array("of_kernels", lanes, *kernels.shape)
    turned = plan.array("turned", g, j, i * WIDTH, whole_vectors(latent))
    of_spectra, of_affine = (
        plan.array("of_spectra", f, b, 2 * sizes.width),
        plan.array("of_affine", g, j, latent, i * WIDTH),
    )
    of_code = plan.array("of_code", sizes.tasks, b, whole_vectors(latent))
    for tile, (code, back_along_height), maps, by_height in _expanded_tiles(plan, sizes):
        n, windows, sums = tile.size, of_spectra[:, tile.problems, tile.window], of_kernels[tile.lane, tile.g]
        is_first = tile.first_column and tile.first_problems
        plan.multiply(sums, windows.mT, by_height.swapaxes(0, 1), plus=None if is_first else sums)
        # From here on, the two buffers hold their own gradients.
        plan.multiply(by_height.swapaxes(0, 1), windows, kernels[tile.g])
        plan.multiply(maps, back_along_height, by_height.reshape(n, 2 * f, WIDTH), where_positive=maps)
        sums = of_affine[tile.g, tile.j]
        plan.multiply(sums, code.T, maps.reshape(n, -1), plus=None if tile.first_problems else sums)
        sums = of_code[tile.task, tile.problems]
        plan.multiply(sums, maps.reshape(n, -1), turned[tile.g, tile.j], plus=None if tile.first_column else sums)
    return plan


def _encoder_arrays(plan: Plan, sizes: Sizes) -> tuple[np.ndarray, ...]:
    _, b, g, f, k, t, i, j, _, _, _ = sizes
    return (
        plan.array("spectra", f, k, 2 * sizes.width, b),
        plan.array("back_along_rows", 2 * t, 2 * k),
        plan.array("back_along_height", i, 2 * f),
        plan.array("maps", g, j, b, i, t * WIDTH),
        plan.array("mixed", sizes.tasks, PROBLEMS_A_TILE, k, 2 * WIDTH),
        plan.array("by_height", sizes.tasks, PROBLEMS_A_TILE, f, 2 * t, WIDTH),
    )


def _expanded_tiles(
    plan: Plan, sizes: Sizes
) -> Iterator[tuple[Tile, tuple[np.ndarray, np.ndarray], np.ndarray, np.ndarray]]:
    """Each tile with its codes and the transform, its maps (b, i, c), and their coefficients (b, f, 2 c)."""
    _, b, g, f, _, _, i, j, _, latent, _ = sizes
    code, affine = plan.array("code", b, latent), plan.array("affine", g, j, latent, i * WIDTH)
    back_along_height = plan.array("back_along_height", i, 2 * f)
    maps = plan.array("maps", sizes.tasks, PROBLEMS_A_TILE, i, WIDTH)
    by_height = plan.array("by_height", sizes.tasks, PROBLEMS_A_TILE, f, 2 * WIDTH)
    for tile in tiles(plan, sizes):
        n = tile.size
        own_maps, own_height = maps[tile.task, :n], by_height[tile.task, :n]
        plan.multiply(own_maps.reshape(n, -1), code[tile.problems], affine[tile.g, tile.j], relu=True)
        plan.multiply(own_height.reshape(n, 2 * f, WIDTH), back_along_height.T, own_maps)
        yield tile, (code[tile.problems], back_along_height), own_maps, own_height
