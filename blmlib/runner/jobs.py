"""One notebook of a sweep, in a process of its own, on whichever machine takes it."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
import uuid
import warnings
from _thread import interrupt_main
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import IO, Any

from filelock import FileLock

from blmlib.data.storage import cache_folder
from blmlib.errors import BlmlibError
from blmlib.progress import each_warning_once, warnings_in
from blmlib.runner.disk import lack_of_room
from blmlib.startup import start_quickly

_FOLDERS, _SWITCHES = ("BLMLIB_DATA", "HF_HOME", "HF_HUB_CACHE"), ("HF_HUB_OFFLINE",)
_STOPPED, _ALREADY_RECORDED, _DISK_FULL = 2, 3, 4  # exit statuses
_SECONDS_TO_STOP = 10
_stopped_tickets: set[str] = set()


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

    `record` is the folder that the notebook must write. `ticket` tells the job from the same run in another sweep.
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
    # Dask sets this for its workers. With it, the system must clear the memory of every new tensor.
    inherited = {name: value for name, value in os.environ.items() if name != "MALLOC_TRIM_THRESHOLD_"}
    with tempfile.TemporaryFile() as log:
        with subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            cwd=job.cwd,
            env={**inherited, **job.environment, **environment},
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            start_new_session=True,  # Ctrl-C reaches only the sweep, which then stops its jobs
        ) as child:
            assert child.stdin is not None
            child.stdin.write(json.dumps(asdict(job)).encode() + b"\n")
            child.stdin.flush()
            # The end of its stdin tells the child to stop, whether we close it or are killed.
            while child.poll() is None and job.ticket not in _stopped_tickets:
                time.sleep(0.05)
        log.seek(0)
        printed = log.read().decode(errors="replace").strip()
    status, heard = child.returncode, warnings_in(printed)
    if status in (0, _ALREADY_RECORDED):
        return Outcome(job.name, skipped=status == _ALREADY_RECORDED, warnings=heard)
    error = printed.splitlines()[-1] if status in (1, _DISK_FULL) and printed else None
    if status == _DISK_FULL and not lack_of_room(error or ""):  # the log had no room either
        error = "The disk is full. Free some space or choose another folder."
    return Outcome(job.name, error or f"Its process ended with status {status}.", False, heard, status == _DISK_FULL)


def with_tickets(jobs: Iterable[Job]) -> list[Job]:
    """Copies that `stop_jobs` can tell from all others."""
    return [replace(job, ticket=uuid.uuid4().hex) for job in jobs]


def stop_jobs(tickets: Iterable[str]) -> None:
    """Make `run_job` stop these jobs, in whichever thread of this process it runs them."""
    _stopped_tickets.update(tickets)


def _work(job: Job) -> int:
    from blmlib.experiments.runs import has_record, is_done
    from blmlib.runner.notebooks import Notebook

    record = Path(job.record)
    with ExitStack() as held:
        try:
            # Of two sweeps that want this run, one does it and the other then finds the record.
            held.enter_context(FileLock(record.parent / ".locks" / record.name))
        except OSError as error:
            if lack_of_room(str(error)):
                raise
            warnings.warn(f"{record.parent} allows no file locks, so two sweeps there may both do a run.", stacklevel=1)
        if is_done(record, job.products):
            return _ALREADY_RECORDED
        Notebook.find(job.notebook).execute(job.values, Path(job.out))
    if not has_record(record):
        raise BlmlibError(f"The notebook wrote no record at {record}. Did its data or model change? (see {job.out})")
    return 0


def _take_stdin() -> IO[bytes]:
    """Move the pipe from the sweep away from descriptor 0.

    On Windows, loading a library such as NumPy looks at stdin, and hangs while another thread waits to read it.
    """
    pipe = os.fdopen(os.dup(0), "rb")
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    return pipe


def _leave_with_parent(pipe: IO[bytes]) -> None:
    while os.read(pipe.fileno(), 1):
        pass
    interrupt_main()
    time.sleep(_SECONDS_TO_STOP)
    os._exit(_STOPPED)  # the kernel watches this process in turn


def _main() -> int:
    start_quickly()
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's & would have it ignored
    pipe = _take_stdin()
    job = Job(**json.loads(pipe.readline()))
    try:
        threading.Thread(target=_leave_with_parent, args=[pipe], daemon=True).start()
        with each_warning_once():
            return _work(job)
    except KeyboardInterrupt:
        return _STOPPED
    except (BlmlibError, OSError) as failure:
        with suppress(OSError):
            os.write(2, " ".join(str(failure).split()).encode(errors="backslashreplace") + b"\n")
        return _DISK_FULL if lack_of_room(str(failure)) else 1


if __name__ == "__main__":
    sys.exit(_main())
