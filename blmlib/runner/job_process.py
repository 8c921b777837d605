"""The process that does a worker's jobs: it reads each from its stdin, and answers on its stdout."""

import json
import os
import queue
import signal
import threading
import time
import warnings
from _thread import interrupt_main
from contextlib import ExitStack, suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import IO, Any

from filelock import FileLock

from blmlib.errors import BlmlibError
from blmlib.runner.disk import lack_of_room
from blmlib.runner.jobs import Job, Outcome
from blmlib.startup import start_quickly

_SECONDS_TO_STOP = 10


class Kernel(ExitStack):
    """A kernel that is started when a job needs one, and serves until it is closed."""

    _manager: Any = None

    def for_job(self, job: Job) -> Any:
        """The kernel's manager."""
        from blmlib.runner.kernels import reusable_kernel

        if self._manager is None:
            self._manager = self.enter_context(reusable_kernel(Path(job.cwd), job.environment))
            self.callback(setattr, self, "_manager", None)
        return self._manager


def do_job(job: Job, kernel: Kernel) -> Outcome:
    """Never raises for a failure that the user can mend. After one the kernel is closed, since it may be unsound."""
    with warnings.catch_warnings(record=True) as heard:
        try:
            outcome = Outcome(job.name, skipped=not _execute(job, kernel))
        except (BlmlibError, OSError) as failure:
            error = " ".join(str(failure).split())
            outcome = Outcome(job.name, error, disk_full=bool(lack_of_room(error)))
    if outcome.error or not job.reuses_kernel:
        kernel.close()
    return replace(outcome, warnings=list(dict.fromkeys(" ".join(str(each.message).split()) for each in heard)))


def _execute(job: Job, kernel: Kernel) -> bool:
    """False if the run was recorded already."""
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
            return False
        Notebook.find(job.notebook).execute(job.values, Path(job.out), kernel.for_job(job), job.environment)
    if not has_record(record):
        raise BlmlibError(f"The notebook wrote no record at {record}. Did its data or model change? (see {job.out})")
    return True


def _take_stdin() -> IO[bytes]:
    """Move the pipe from the sweep away from descriptor 0.

    On Windows, loading a library such as NumPy looks at stdin, and hangs while another thread waits to read it.
    """
    pipe = os.fdopen(os.dup(0), "rb", buffering=0)
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    return pipe


def _listen(pipe: IO[bytes], jobs: "queue.Queue[Job | None]") -> None:
    """The end of the pipe says to stop, whether the sweep has closed it or was killed."""
    for line in pipe:
        jobs.put(Job(**json.loads(line)))
    if jobs.unfinished_tasks:
        interrupt_main()
    jobs.put(None)
    time.sleep(_SECONDS_TO_STOP)
    os._exit(1)  # the kernel watches this process in turn


def _main() -> None:
    start_quickly()
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's & would have it ignored
    answers = os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(2, 1)  # nothing else may write among the answers
    jobs: queue.Queue[Job | None] = queue.Queue()
    with suppress(KeyboardInterrupt, BrokenPipeError), Kernel() as kernel:
        threading.Thread(target=_listen, args=[_take_stdin(), jobs], daemon=True).start()
        while job := jobs.get():
            outcome = do_job(job, kernel)
            jobs.task_done()
            answers.write(json.dumps(asdict(outcome)).encode() + b"\n")


if __name__ == "__main__":
    _main()
