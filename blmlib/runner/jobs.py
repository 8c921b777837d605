"""One notebook of a sweep, on whichever machine takes it, in a process that stays for the sweep's next."""

import json
import os
import subprocess
import sys
import tempfile
import threading
import uuid
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from blmlib.data.storage import cache_folder

IDLE_SECONDS = 60  # after which a process ends by itself, since the sweep may have been killed
_FOLDERS, _SWITCHES = ("BLMLIB_DATA", "HF_HOME", "HF_HUB_CACHE"), ("HF_HUB_OFFLINE",)
_stopped_tickets: set[str] = set()
_idle: list["_Process"] = []
_idle_lock = threading.Lock()


@dataclass(frozen=True)
class Outcome:
    """How a job ended. It is `skipped` if another sweep recorded the run first."""

    name: str
    error: str | None = None
    skipped: bool = False
    warnings: Sequence[str] = ()
    disk_full: bool = False


@dataclass(frozen=True)
class Job:
    """All that a worker needs, as plain values. Its paths must mean the same on every machine.

    `record` is the folder that the notebook must write. The jobs of one sweep share a `ticket`, and with
    `reuses_kernel` their kernels too. Jobs of one `company` differ only in their seeds, and can be trained together.
    """

    name: str
    notebook: str
    values: dict[str, Any]
    record: str
    out: str
    cwd: str
    environment: dict[str, str]
    products: Sequence[str] = ()
    ticket: str = ""
    reuses_kernel: bool = False
    company: str = ""

    @classmethod
    def here(
        cls, name: str, notebook: Path, values: dict[str, Any], record: Path, out: Path, products: Sequence[Path] = ()
    ) -> "Job":
        """A job that sees this process's folder, caches and data."""
        places = str(record), str(out), str(Path.cwd())
        return cls(name, str(notebook), values, *places, absolute_settings(), [*map(str, products)])


def absolute_settings() -> dict[str, str]:
    """The environment variables with which a quiet process finds our caches and data from any folder."""
    folders = {each: Path(os.environ[each]).expanduser() for each in _FOLDERS if os.environ.get(each)}
    paths = {each: str(path.absolute()) for each, path in (folders | {"BLMLIB_CACHE": cache_folder()}).items()}
    return paths | {each: os.environ[each] for each in _SWITCHES if each in os.environ} | {"BLMLIB_QUIET": "1"}


def run_job(job: Job, environment: Mapping[str, str]) -> Outcome:
    """Run `job` in a child process, with `environment` for its share of threads and GPUs."""
    if not Path(job.cwd).is_dir():
        return Outcome(job.name, f"The worker has no folder {job.cwd}. It must be on a disk that all machines share.")
    with _idle_lock:
        process = next((each for each in _idle if (each.ticket, each.share) == (job.ticket, environment)), None)
        if process:
            _idle.remove(process)
            process.timer.cancel()
    if not process or process.has_ended():
        process = _Process(job, environment)
    try:
        outcome = process.do(job)
    except BaseException:
        process.close()
        raise
    with _idle_lock:
        if job.ticket and job.ticket not in _stopped_tickets and not process.has_ended():
            _idle.append(process)
            process.timer = threading.Timer(IDLE_SECONDS, _close_idle, [lambda each: each is process])
            process.timer.daemon = True
            process.timer.start()
            return outcome
    process.close()
    return outcome


def with_tickets(jobs: Iterable[Job], ticket: str = "") -> list[Job]:
    """Copies that `stop_jobs` can tell from those of any other sweep, unless that has the same `ticket`."""
    ticket = ticket or uuid.uuid4().hex
    return [replace(job, ticket=ticket) for job in jobs]


def stop_jobs(tickets: Iterable[str]) -> None:
    """Make `run_job` stop these jobs, in whichever thread of this process it runs them, and end their processes."""
    _stopped_tickets.update(tickets)
    _close_idle(lambda process: process.ticket in _stopped_tickets)


def _close_idle(is_chosen: Callable[["_Process"], bool]) -> None:
    with _idle_lock:
        chosen = [process for process in _idle if is_chosen(process)]
        _idle[:] = [process for process in _idle if process not in chosen]
    for process in chosen:
        process.timer.cancel()
        process.tell_to_stop()
    for process in chosen:
        process.close()


class _Process:
    """A running `job_process`."""

    timer: threading.Timer

    def __init__(self, job: Job, share: Mapping[str, str]) -> None:
        self.ticket, self.share = job.ticket, share
        # Dask sets this for its workers. With it, the system must clear the memory of every new tensor.
        inherited = {name: value for name, value in os.environ.items() if name != "MALLOC_TRIM_THRESHOLD_"}
        self._log = tempfile.TemporaryFile()  # noqa: SIM115  (close does it)
        self._child: Any = subprocess.Popen(
            [sys.executable, "-P", "-m", "blmlib.runner.job_process"],
            cwd=job.cwd,
            env={**inherited, **job.environment, **share},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            start_new_session=True,  # Ctrl-C reaches only the sweep, which then stops its jobs
        )

    def do(self, job: Job) -> Outcome:
        """The job's outcome. It fails if the process dies or the job is stopped."""
        job = replace(job, environment={**job.environment, **self.share})
        with suppress(BrokenPipeError):
            self._child.stdin.write(json.dumps(asdict(job)).encode() + b"\n")
            self._child.stdin.flush()
        with ThreadPoolExecutor(1) as reader:
            answer = reader.submit(self._child.stdout.readline)
            try:
                while job.ticket not in _stopped_tickets and wait([answer], timeout=0.05).not_done:
                    pass
            finally:
                if not answer.done():
                    self.tell_to_stop()
        if answer.result().endswith(b"\n"):
            return Outcome(**json.loads(answer.result()))
        status = self._child.wait()
        self._log.seek(0)
        printed = self._log.read().decode(errors="replace").strip().splitlines()
        return Outcome(job.name, printed[-1] if status == 1 and printed else f"Its process ended with status {status}.")

    def has_ended(self) -> bool:
        """Whether the process is gone."""
        return self._child.poll() is not None

    def tell_to_stop(self) -> None:
        """The end of its stdin says so, whether we close it or are killed."""
        with suppress(BrokenPipeError):
            self._child.stdin.close()

    def close(self) -> None:
        """Stop the process, and wait for it."""
        self.tell_to_stop()
        self._child.wait()
        self._child.stdout.close()
        self._log.close()
