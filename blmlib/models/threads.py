"""Give each core a piece of work of its own. That beats cutting every operation in parts, which wait for each other."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

import torch

Piece = TypeVar("Piece")
Result = TypeVar("Result")


@contextmanager
def dividing_the_cores(pieces: int) -> Iterator[tuple[ThreadPoolExecutor, int]]:
    """A pool and its count of threads, which is at most `pieces`. Each has an equal share of PyTorch's threads."""
    threads = torch.get_num_threads()
    workers = max(1, min(threads, pieces))
    try:
        with ThreadPoolExecutor(workers, initializer=torch.set_num_threads, initargs=(threads // workers,)) as pool:
            yield pool, workers
    finally:
        torch.set_num_threads(threads)  # a new thread takes over the count that was set last, in any thread


def side_by_side(work: Callable[[Piece], Result], pieces: Sequence[Piece]) -> Iterator[Result]:
    """`map`, for work that is safe in threads. Few pieces are begun ahead, so that stopping is quick."""
    with dividing_the_cores(len(pieces)) as (pool, workers):
        begun: deque[Future[Result]] = deque()
        for piece in pieces:
            begun.append(pool.submit(work, piece))
            if len(begun) >= 2 * workers:
                yield begun.popleft().result()
        yield from (each.result() for each in begun)
