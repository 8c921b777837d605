"""For tests that start, watch and stop sweeps of the toy experiment."""

import os
import signal
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from blmlib.runner.jobs import Outcome
from blmlib.runner.notebooks import Notebook
from blmlib.runner.workers import LocalWorkers


class InThisProcess(LocalWorkers):
    """Does each run without its notebook."""

    def run(self, jobs):
        for job in jobs:
            Notebook.find(job.notebook).check(job.values).work()
            yield Outcome(job.name)


def sweep_file(text, notebook="toy.py"):
    (path := Path("study.yml")).write_text(f"notebook: {notebook}\n{text}")
    return path


def events(prefix=""):
    lines = Path("events").read_text().splitlines() if Path("events").exists() else []
    return [line for line in lines if line.startswith(prefix)]


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return result


@contextmanager
def started(*command, **options):
    """A process that is killed on leaving, with all that it started."""
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            yield process
        finally:
            with suppress(psutil.NoSuchProcess):
                for each in [*psutil.Process(process.pid).children(recursive=True), process]:
                    with suppress(psutil.NoSuchProcess):
                        each.kill()


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def kill_alone(pid):
    """SIGKILL one process, and wait until those that it started have left by themselves."""
    children = psutil.Process(pid).children(recursive=True)
    os.kill(pid, signal.SIGKILL)
    wait_for(lambda: all(map(is_gone, children)))
