"""Who does a sweep's jobs: processes on this machine, or the workers of a Dask cluster."""

import os
import queue
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import AbstractContextManager, contextmanager
from typing import Any, Protocol

from blmlib.errors import InputError
from blmlib.progress import announce
from blmlib.runner.jobs import Job, Outcome, run_job

CONNECT_SECONDS = 10


class Workers(Protocol):
    """A way to run jobs."""

    def ready(self, devices: Collection[str]) -> AbstractContextManager[None]:
        """Fail now, before any embedding, if jobs for these devices could not run."""

    def run(self, jobs: Sequence[Job]) -> Iterator[Outcome]:
        """Each job's outcome as it comes."""


def thread_limits(threads: int) -> dict[str, str]:
    """The environment that holds a process to `threads`."""
    return dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), str(threads))


def shares(workers: int, threads: int, gpus: Sequence[str]) -> list[dict[str, str]]:
    """Each worker's environment: `threads` threads, and the GPUs dealt out in turn."""
    return [
        thread_limits(threads) | ({"CUDA_VISIBLE_DEVICES": gpus[number % len(gpus)]} if gpus else {})
        for number in range(workers)
    ]


class LocalWorkers:
    """`count` jobs at a time, with no server. Unless `threads` says otherwise, they divide the cores evenly."""

    def __init__(self, count: int = 1, threads: int | None = None) -> None:
        self.count, self.threads = count, threads

    @contextmanager
    def ready(self, devices: Collection[str]) -> Iterator[None]:
        """Check that each device is here."""
        from blmlib.models.devices import pick_device

        for device in devices:
            if ":" in device:
                raise InputError(
                    f"Parameter device: a sweep gives each worker its own GPU, so write cuda for {device}. "
                    "Choose the GPUs with CUDA_VISIBLE_DEVICES."
                )
            pick_device(device)
        yield

    def run(self, jobs: Sequence[Job]) -> Iterator[Outcome]:
        """Each job's outcome as it comes."""
        import torch

        visible = os.environ.get("CUDA_VISIBLE_DEVICES")
        gpus = visible.split(",") if visible else [str(n) for n in range(torch.cuda.device_count())]
        # Not divided by the jobs that are left: a resumed run must round as it did before.
        threads = self.threads or max(1, torch.get_num_threads() // self.count)
        free: queue.Queue[dict[str, str]] = queue.Queue()
        for share in shares(self.count, threads, gpus[: torch.cuda.device_count()]):
            free.put(share)

        def work(job: Job) -> Outcome:
            share = free.get()
            try:
                return run_job(job, share)
            except OSError as error:
                return Outcome(job.name, str(error))
            finally:
                free.put(share)

        pool = ThreadPoolExecutor(self.count)
        try:
            yield from (future.result() for future in as_completed([pool.submit(work, job) for job in jobs]))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


class DaskWorkers:
    """The workers of a running scheduler, a job for each of their Dask threads. A lost worker's job is redone."""

    def __init__(self, address: str, threads: int | None = None) -> None:
        self.address, self.threads = address, threads or 1
        self._client: Any = None

    @contextmanager
    def ready(self, devices: Collection[str]) -> Iterator[None]:
        """Connect. The devices are the workers' affair."""
        try:
            from distributed import Client
        except ImportError:
            raise InputError("--scheduler needs Dask. Run: pip install dask distributed") from None
        try:
            self._client = Client(self.address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"No Dask scheduler answers at {self.address}: {error}") from None
        with self._client:
            yield

    def run(self, jobs: Sequence[Job]) -> Iterator[Outcome]:
        """Each job's outcome as it comes."""
        from distributed import as_completed

        if not self._client.nthreads():
            announce(f"The scheduler at {self.address} has no workers yet. Waiting for some.")
        names = {self._client.submit(run_job, job, thread_limits(self.threads), pure=False): job.name for job in jobs}
        for future in as_completed(names, loop=self._client.loop):
            try:
                yield future.result()
            except Exception as error:  # such as workers that died again and again, or lack blmlib
                yield Outcome(names[future], f"{type(error).__name__}: {error}")
            future.release()  # else Dask would redo it if the worker that holds its result is lost
