"""Named random streams, so that a run repeats, resumes, and does not depend on what is trained beside it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

import torch
from torch import Tensor

from blmlib.data.storage import digest

_streams: ContextVar[Sequence[torch.Generator | None]] = ContextVar("streams", default=(None,))


@contextmanager
def seeded(*names: int | str) -> Iterator[None]:
    """Draw from a random stream named by `names`, and leave the caller's stream as it was."""
    # A GPU that holds no tensor yet is left alone: it may be unusable, and waking it would take its memory.
    awake = torch.cuda.is_initialized()
    with torch.random.fork_rng(devices=range(torch.cuda.device_count()) if awake else []):
        torch.default_generator.manual_seed(seed := _seed_of(names))
        if awake:
            torch.cuda.manual_seed_all(seed)
        if torch.backends.mps.is_available():
            torch.mps.manual_seed(seed)
        yield


def stream(*names: int | str) -> torch.Generator:
    """The numbers that `seeded` gives on the CPU, in a generator that no other thread draws from."""
    return torch.Generator().manual_seed(_seed_of(names))


@contextmanager
def drawing_from(streams: Sequence[torch.Generator]) -> Iterator[None]:
    """In this thread, `normal_like` and `uniform_like` take an equal share of their rows from each stream in turn."""
    earlier = _streams.set(streams)
    try:
        yield
    finally:
        _streams.reset(earlier)


def normal_like(tensor: Tensor) -> Tensor:
    """Standard normal noise in the shape of `tensor`."""
    return _noise(torch.randn, tensor)


def uniform_like(tensor: Tensor) -> Tensor:
    """Noise from 0 to 1 in the shape of `tensor`."""
    return _noise(torch.rand, tensor)


def _noise(sample: Callable[..., Tensor], like: Tensor) -> Tensor:
    """It is drawn on the CPU, so that a seed means the same on every device."""
    streams = _streams.get()
    if len(streams) == 1:
        noise = sample(like.shape, generator=streams[0], dtype=like.dtype)
    else:
        shape = len(like) // len(streams), *like.shape[1:]
        noise = torch.cat([sample(shape, generator=each, dtype=like.dtype) for each in streams])
    return noise.to(like.device, non_blocking=True)


def _seed_of(names: Sequence[int | str]) -> int:
    return int(digest(names)[:15], 16)
