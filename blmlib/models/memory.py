"""Make do with the memory that there is: back off when a batch does not fit, and give back what is done with."""

import gc
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import Any, TypeVar

import torch

from blmlib.errors import BlmlibError

Item = TypeVar("Item")
Result = TypeVar("Result")
_SIGNS = ("out of memory", "can't allocate memory", "not enough memory", "alloc_failed")


class OutOfMemory(BlmlibError, MemoryError):
    """The least that a step needs does not fit on its device."""

    def __init__(self, what: str, advice: str = "precision=bfloat16, a smaller model, or another device") -> None:
        super().__init__(f"There is not enough memory for {what}. Try {advice}.")


def is_out_of_memory(error: BaseException) -> bool:
    """Only CUDA has a class of error for it. The CPU and MPS say so in words."""
    if isinstance(error, torch.OutOfMemoryError | MemoryError):
        return True
    return isinstance(error, RuntimeError) and any(sign in str(error).lower() for sign in _SIGNS)


def release_memory() -> None:
    """Free the tensors that only garbage holds, and hand a GPU's spare memory back."""
    gc.collect()
    if torch.cuda.is_initialized():
        torch.cuda.empty_cache()


def moved(model: Any, device: torch.device) -> Any:
    """The model on the device, or a message if it does not fit there."""
    try:
        return model.to(device)
    except RuntimeError as error:
        if not is_out_of_memory(error):
            raise
    size = sum(weights.nbytes for weights in model.parameters())
    raise OutOfMemory(f"the model's {size / 1e9:.1f} GB of weights on {device}")


def in_fitting_batches(
    batches: Iterable[Sequence[Item]], compute: Callable[[list[Item]], Result]
) -> Iterator[tuple[list[Item], Result]]:
    """Each batch with its result. Once one does not fit in memory, it and all later ones are cut in half."""
    reuse_freed_memory()
    parts = 1
    for batch in batches:
        left = list(batch)
        while left:
            some = left[: -(-len(batch) // parts)]
            try:
                result = compute(some)
            except (RuntimeError, MemoryError) as error:
                if not is_out_of_memory(error):
                    raise
                if len(some) == 1:
                    raise OutOfMemory("the model and one sentence") from None
            else:
                yield some, result
                del left[: len(some)]
                continue
            parts *= 2
            release_memory()  # only here, since the error's traceback held the batch's tensors


@cache
def reuse_freed_memory() -> None:
    """Keep a step on the CPU from getting its large tensors from the system each time, which must then clear them.

    glibc keeps freed blocks up to the size of the largest that it has seen freed, and at most 32 MiB. So we free one
    such block, which is never touched. With another allocator this does nothing.
    """
    torch.empty(31 * 2**20, dtype=torch.uint8)
