"""Signals, and clusters that lose their workers."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from support import COMMAND
from toy.driving import events, is_gone, started, sweep_file, wait_for

from blmlib.errors import BlmlibError
from blmlib.runner import workers
from blmlib.runner.jobs import Job, Outcome
from blmlib.runner.workers import DaskWorkers

pytestmark = pytest.mark.usefixtures("toy")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "kill", "number"),
    [
        (["run", "toy.py"], os.killpg, signal.SIGINT),  # as Ctrl-C does
        (["sweep", "study.yml"], os.kill, signal.SIGINT),
        (["book", "--source", "."], os.kill, signal.SIGTERM),
    ],
    ids=["run", "sweep", "book"],
)
def test_a_signal_stops_every_process_with_one_line(arguments, kill, number, tmp_path):
    sweep_file("grid: {number: [0, 1]}")
    Path("hold-0").touch()
    for name in ("book", "notebooks"):
        Path(name).mkdir()
    Path("_toc.yml").write_text("root: notebooks/one")
    Path("_config.yml").write_text("title: t")
    Path("notebooks/one.py").write_text(
        f"import pathlib, time\npathlib.Path({str(tmp_path / 'events')!r}).write_text('start')\ntime.sleep(600)"
    )
    with started(*COMMAND, *arguments, stderr=subprocess.STDOUT, start_new_session=True) as process:
        wait_for(lambda: events("start"))
        children = psutil.Process(process.pid).children(recursive=True)
        kill(process.pid, number)
        assert process.wait(120) == 128 + number and children and all(map(is_gone, children))
        assert process.stdout.read() == "Stopped.\n"
    assert len(events("start")) == 1 and not [*Path().rglob("run.json"), *Path().rglob("failed-*")]


def test_a_job_waits_for_the_sweep_on_another_descriptor_than_stdin():
    """On Windows, importing NumPy hangs while a thread is reading stdin."""
    code = (
        "import os; from blmlib.runner.job_process import _take_stdin as take; print(take().readline(), os.read(0, 9))"
    )
    with started(sys.executable, "-c", code, stdin=subprocess.PIPE) as process:
        process.stdin.write("job\n")
        process.stdin.flush()
        assert process.wait(60) == 0 and process.stdout.read() == "b'job\\n' b''\n"


@contextmanager
def cluster_and_workers(**options):
    from distributed import LocalCluster

    settings = {"n_workers": 1, "threads_per_worker": 1, "processes": False, "protocol": "tcp://", "host": "127.0.0.1"}
    with LocalCluster(**settings, dashboard_address=None, silence_logs=60) as cluster:
        dask = DaskWorkers(cluster.scheduler_address, **options)
        with dask.ready([]):
            yield cluster, dask


def job(name):
    return Job.here(name, Path("toy.py"), {}, Path("runs/record"), Path("out.ipynb"))


@pytest.mark.slow
def test_a_sweep_says_that_its_last_worker_is_gone_and_goes_on_with_a_new_one_or_gives_up(monkeypatch):
    monkeypatch.setattr(workers, "run_job", lambda job, _: Outcome(job.name))
    with cluster_and_workers() as (cluster, dask):
        submit = dask._client.submit

        def lose_the_worker_and_submit(*arguments, **options):
            cluster.scale(0)
            wait_for(lambda: not dask._client.nthreads())
            return submit(*arguments, **options)

        monkeypatch.setattr(dask._client, "submit", lose_the_worker_and_submit)
        said = []
        with monkeypatch.context() as patch:
            patch.setattr(
                workers, "warnings", SimpleNamespace(warn=lambda text, **_: (said.append(text), cluster.scale(1)))
            )
            assert list(dask.run([job("one")])) == [Outcome("one")]
        assert len(said) == 1 and "has lost its last worker. Runs left to do: 1. The sweep waits" in said[0]
        dask.wait_minutes = 0
        with pytest.raises(BlmlibError, match=r"lost its last worker.*repeat the command"):
            list(dask.run([job("two")]))
        cluster.close()
        with pytest.raises(BlmlibError, match="is gone"):
            list(dask.run([job("three")]))


@pytest.mark.slow
def test_leaving_a_dask_sweep_stops_its_runs(monkeypatch):
    Path("hold-0").touch()
    before = set(psutil.Process().children(recursive=True))
    with cluster_and_workers() as (_, dask):
        children, has_workers = set(), dask._has_workers

        def interrupt_once_started():
            if events("start"):
                children.update(set(psutil.Process().children(recursive=True)) - before)
                raise KeyboardInterrupt
            return has_workers()

        monkeypatch.setattr(dask, "_has_workers", interrupt_once_started)
        with pytest.raises(KeyboardInterrupt):
            list(dask.run([job("held"), job("queued")]))
        assert len(children) == 2 and wait_for(lambda: all(map(is_gone, children)))
    assert len(events("start")) == 1
