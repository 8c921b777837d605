"""One notebook of a sweep, in a process of its own, on whichever machine takes it."""

import json
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from blmlib.data.storage import cache_folder
from blmlib.errors import BlmlibError
from blmlib.startup import start_quickly

_FOLDERS, _SWITCHES = ("BLMLIB_DATA", "HF_HOME", "HF_HUB_CACHE"), ("HF_HUB_OFFLINE",)
_ALREADY_RECORDED = 3  # an exit status


@dataclass(frozen=True)
class Outcome:
    """How a job ended. It is `skipped` if another sweep recorded the run first."""

    name: str
    error: str | None = None
    skipped: bool = False


@dataclass(frozen=True)
class Job:
    """All that a worker needs, as plain values. Its paths must mean the same on every machine.

    `record` is the folder that the notebook must write.
    """

    name: str
    notebook: str
    values: dict[str, Any]
    record: str
    out: str
    cwd: str
    environment: dict[str, str]
    products: Sequence[str] = ()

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
        ) as child:
            assert child.stdin is not None
            child.stdin.write(json.dumps(asdict(job)).encode() + b"\n")
            child.stdin.flush()
            status = child.wait()  # stdin stays open meanwhile: its end tells the child that we were killed
        if status in (0, _ALREADY_RECORDED):
            return Outcome(job.name, skipped=status == _ALREADY_RECORDED)
        log.seek(0)
        lines = log.read().decode(errors="replace").strip().splitlines()
    return Outcome(job.name, lines[-1] if status == 1 and lines else f"Its process ended with status {status}.")


def _work(job: Job) -> int:
    from blmlib.experiments.runs import has_record, is_done
    from blmlib.runner.notebooks import Notebook

    record = Path(job.record)
    # Of two sweeps that want this run, one does it and the other then finds the record.
    with FileLock(record.parent / ".locks" / record.name):
        if is_done(record, job.products):
            return _ALREADY_RECORDED
        Notebook.find(job.notebook).execute(job.values, Path(job.out))
    if not has_record(record):
        raise BlmlibError(f"The notebook wrote no record at {record}. Did its data or model change? (see {job.out})")
    return 0


def _leave_with_parent() -> None:
    while os.read(0, 1):
        pass
    os._exit(2)  # the kernel watches this process in turn


if __name__ == "__main__":
    start_quickly()
    order = Job(**json.loads(sys.stdin.readline()))
    threading.Thread(target=_leave_with_parent, daemon=True).start()
    try:
        sys.exit(_work(order))
    except BlmlibError as failure:
        sys.exit(" ".join(str(failure).split()))
