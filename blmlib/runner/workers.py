"""Who does a sweep's jobs: processes on this machine, or the workers of a Dask cluster."""

import os
import queue
import threading
import time
import uuid
import warnings
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import replace
from itertools import takewhile
from typing import Any, Protocol

from blmlib.errors import BlmlibError, InputError
from blmlib.experiments.planned import MOST_TOGETHER, company_environment
from blmlib.progress import announce
from blmlib.runner.disk import lack_of_room
from blmlib.runner.jobs import Job, Outcome, run_job, stop_jobs, with_tickets
from blmlib.runner.limits import MAX_THREADS, MAX_WORKERS, WAIT_MINUTES, require_within

CONNECT_SECONDS = 10
_GO_ON = "Start the cluster again and repeat the command, which goes on where it was."


class OutOfTime(BlmlibError):
    """The workers' deadline has passed."""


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


def in_companies(jobs: Sequence[Job]) -> Iterator[list[Job]]:
    """Lists of jobs for one worker each. The first of a list is told the others' seeds, and trains them too."""
    companies: dict[str | int, list[Job]] = defaultdict(list)
    for number, job in enumerate(jobs):
        companies[job.company or number].append(job)
    for company in companies.values():
        for start in range(0, len(company), MOST_TOGETHER):
            first, *later = company[start : start + MOST_TOGETHER]
            seeds = company_environment([job.values["seed"] for job in later])
            yield [replace(first, environment=first.environment | seeds), *later]


class LocalWorkers:
    """`count` jobs at a time, with no server. Unless `threads` says otherwise, they divide the cores evenly."""

    def __init__(self, count: int = 1, threads: int | None = None) -> None:
        require_within("workers", count, MAX_WORKERS)
        require_within("threads", threads or None, MAX_THREADS)
        self.count, self.threads, self._stacks_seeds = count, threads, False
        self.deadline: float | None = None  # by `time.monotonic`
        self._staying_ticket = ""

    @contextmanager
    def staying(self) -> Iterator[None]:
        """Keep the processes and their imports from one call of `run` to the next."""
        self._staying_ticket = uuid.uuid4().hex
        try:
            yield
        finally:
            stop_jobs([self._staying_ticket])
            self._staying_ticket = ""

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
        # On a CPU the workers already have a core each, and seeds would gain nothing from waiting for one worker.
        self._stacks_seeds = "cpu" not in {pick_device(device).type for device in devices}
        yield

    def run(self, jobs: Sequence[Job]) -> Iterator[Outcome]:
        """Each job's outcome as it comes. If the caller leaves early, or at the `deadline`, the jobs are stopped."""
        import torch

        visible = os.environ.get("CUDA_VISIBLE_DEVICES")
        gpus = visible.split(",") if visible else [str(n) for n in range(torch.cuda.device_count())]
        # Not divided by the jobs that are left: a resumed run must round as it did before.
        threads = self.threads or max(1, torch.get_num_threads() // self.count)
        free: queue.Queue[dict[str, str]] = queue.Queue()
        for share in shares(self.count, threads, gpus[: torch.cuda.device_count()]):
            free.put(share)
        outcomes: queue.Queue[Outcome] = queue.Queue()
        stopping = threading.Event()

        def work(company: list[Job]) -> None:
            share = free.get()
            for job in takewhile(lambda _: not stopping.is_set(), company):
                try:
                    outcomes.put(run_job(job, share))
                except Exception as error:  # the sweep waits for an outcome of each job
                    outcomes.put(Outcome(job.name, str(error), disk_full=bool(lack_of_room(str(error)))))
            free.put(share)

        pool, jobs = ThreadPoolExecutor(self.count), with_tickets(jobs, self._staying_ticket)
        may_stay = False
        try:
            for company in in_companies(jobs) if self._stacks_seeds else ([job] for job in jobs):
                pool.submit(work, company)
            for _ in jobs:
                yield outcomes.get(timeout=self.deadline and max(0.0, self.deadline - time.monotonic()))
            may_stay = bool(self._staying_ticket)
        except queue.Empty:
            raise OutOfTime("The time is up.") from None
        finally:
            stopping.set()
            pool.shutdown(wait=False, cancel_futures=True)
            if not may_stay:
                stop_jobs(job.ticket for job in jobs)
                self._staying_ticket = self._staying_ticket and uuid.uuid4().hex  # a stopped ticket stays stopped
            pool.shutdown()


class DaskWorkers:
    """The workers of a running scheduler, a job for each of their Dask threads. A lost worker's job is redone.

    Once the last worker is gone, a new one is awaited for `wait_minutes`.
    """

    def __init__(self, address: str, threads: int | None = None, wait_minutes: float = WAIT_MINUTES) -> None:
        require_within("threads", threads or None, MAX_THREADS)
        self.address, self.threads, self.wait_minutes = address, threads or 1, wait_minutes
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
        """Each job's outcome as it comes. If the caller leaves early, the jobs are stopped."""
        last_seen = time.monotonic() if self._has_workers() else None
        if last_seen is None:
            announce(f"The scheduler at {self.address} has no workers yet. Waiting for some.")
        jobs = with_tickets(jobs)
        left = {self._client.submit(run_job, job, thread_limits(self.threads), pure=False): job for job in jobs}
        has_warned = False
        try:
            while left:
                time.sleep(0.5)
                has_workers = self._has_workers()
                for future in [future for future in left if future.done()]:
                    if outcome := self._outcome(future, left[future]):
                        del left[future]
                        yield outcome
                if has_workers:
                    last_seen, has_warned = time.monotonic(), False
                elif left and last_seen is not None:
                    self._miss_workers(len(left), (time.monotonic() - last_seen) / 60, has_warned)
                    has_warned = True
        finally:
            with suppress(Exception):  # the cluster may be gone
                self._client.cancel(list(left))
                self._client.run(stop_jobs, {job.ticket for job in jobs}, on_error="ignore")

    def _has_workers(self) -> bool:
        try:
            return bool(self._client.nthreads())
        except (OSError, AttributeError, RuntimeError):  # a client that has lost its scheduler raises any of these
            raise BlmlibError(f"The scheduler at {self.address} is gone. {_GO_ON}") from None

    def _outcome(self, future: Any, job: Job) -> Outcome | None:
        """None if the result was lost with its worker: Dask then does the job again."""
        try:
            outcome: Outcome = future.result(timeout=1)
        except TimeoutError:
            return None
        except Exception as error:  # such as workers that died again and again, or lack blmlib
            outcome = Outcome(job.name, f"{type(error).__name__}: {error}")
        future.release()  # else Dask would redo it if the worker that holds its result is lost
        return outcome

    def _miss_workers(self, runs: int, minutes: float, has_warned: bool) -> None:
        state = f"The scheduler at {self.address} has lost its last worker. Runs left to do: {runs:,}."
        if minutes >= self.wait_minutes:
            raise BlmlibError(f"{state} {_GO_ON}")
        if not has_warned:
            until = time.strftime("%H:%M", time.localtime(time.time() + 60 * self.wait_minutes))
            warnings.warn(f"{state} The sweep waits for a new one until {until}.", stacklevel=1)
