"""Try a model on a few tokens before any long work, since no list of families is ever complete."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

import torch
from torch import Tensor

from blmlib.errors import BlmlibError, InputError
from blmlib.models.encoders import first_line
from blmlib.models.memory import OutOfMemory, is_out_of_memory

TRIAL_TOKENS = 12


@contextmanager
def trying(name: str, task: str) -> Iterator[None]:
    """Turn whatever goes wrong inside into a refusal of the model `name`. The random stream is left as it was."""
    try:
        with torch.no_grad(), torch.random.fork_rng(devices=[]):
            yield
    except BlmlibError:
        raise
    except Exception as error:  # each family fails in its own way
        if is_out_of_memory(error):
            raise OutOfMemory("the model and one sentence") from None
        raise InputError(f"Encoder {name} cannot {task}: {first_line(error)}") from error


def trial_batch(sentences: Iterable[list[int]], device: torch.device) -> Tensor:
    """(2, tokens): the start of the longest sentence, and the same with all but its first token reversed."""
    ids = max(sentences, key=len)[:TRIAL_TOKENS]
    return torch.tensor([ids, [ids[0], *ids[:0:-1]]], device=device)


def agree(found: Tensor, expected: Tensor, tolerance: float = 2e-3) -> bool:
    """Whether they differ by no more than `tolerance` of the largest value. What is not finite is reported later."""
    return found.shape == expected.shape and not (found - expected).abs().max() > tolerance * expected.abs().max()


def require_independent_rows(compute: Callable[[Tensor], Tensor], batch: Tensor, tolerance: float = 2e-3) -> None:
    """Inside `trying`: refuse a model whose result for a sentence is not the same alone as in a batch."""
    if not agree(compute(batch)[1:], compute(batch[1:]), tolerance):
        raise ValueError("what it gives for a sentence depends on chance, or on the other sentences of a batch.")
