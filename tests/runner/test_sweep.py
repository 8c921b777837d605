import sys
from contextlib import ExitStack
from pathlib import Path

import pandas as pd
import pytest
import torch
from support import COMMAND, run_command
from toy.driving import events, kill_alone, started, sweep_file, wait_for

from blmlib import load_runs
from blmlib.blm.experiment import Run
from blmlib.data.sources import blob_id
from blmlib.errors import InputError
from blmlib.experiments.runs import find_records
from blmlib.models import encoders
from blmlib.models.pooling import Pooler
from blmlib.runner import workers
from blmlib.runner.sweep import Sweep
from blmlib.runner.workers import DaskWorkers, LocalWorkers

pytestmark = pytest.mark.usefixtures("toy")


def test_a_grid_with_exclusions_compares_typed_values():
    text = "grid:\n- {number: [1, 2, 3], scale: [1e-3, 2]}\n- {number: 9}\nexclude:\n- {number: [1, 2], scale: 0.001}"
    cells = Sweep(sweep_file(text)).cells
    assert [(cell.config.number, cell.config.scale) for cell in cells] == [(1, 2), (2, 2), (3, 0.001), (3, 2), (9, 1)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("grid: {numbr: [1]}", "numbr is unknown. Did you mean 'number'"),
        ("grid: {number: [1, two]}", "Parameter number: .*'two'"),
        ("grid: {number: []}", "no value for number"),
        ("grids: {number: [1]}", "grids is unknown. Did you mean 'grid'"),
        ("parameters: {number: 1}\ngrid: {number: [2]}", "number cannot vary"),
        ("grid: {number: [1]}\nexclude: [{number: 5}]", "matches no run"),
        ("grid: {number: [1]}\nexclude: [{number: 1}]", "no run is left"),
        ("grid: {number: [1}", "line 2: not valid YAML"),
        ("format: 2", "format version 2"),
        ("checksums: {toy.py: abc}", "has the git blob id"),
        ("parameters: {device: 'cuda:1'}", "write cuda for cuda:1"),
    ],
)
def test_a_bad_sweep_is_refused_before_any_work(text, message):
    with pytest.raises(InputError, match=message):
        Sweep(sweep_file(text)).run(LocalWorkers())
    assert not events()


def test_bad_data_in_the_last_cell_stops_the_sweep_before_any_embedding(bert, tmp_path):
    path = sweep_file(f"parameters: {{encoder: {bert}}}\ngrid: {{train: ['agreement/I:30', gone.csv]}}", "train")
    with pytest.raises(InputError, match=r"study\.yml: gone\.csv: no such file"):
        Sweep(path).run(LocalWorkers())
    assert not (tmp_path / "cache").exists()


def test_a_dry_run_lists_and_does_nothing():
    path = sweep_file(f"grid: {{number: [1, 2, 02]}}\nchecksums: {{toy.py: {blob_id(Path('toy.py'))}}}")
    listing = Sweep(path).listing()
    assert "number=2" in listing and listing.endswith("2 to run, 0 already recorded.")
    assert not events() and not Path("runs").exists()


def test_a_dry_run_lists_a_sweep_whose_files_are_not_here():
    assert "2 runs, not compared" in Sweep(sweep_file("grid: {number: [1, 2]}\nchecksums: {far.csv: abc}")).listing()


def test_preparing_embeds_all_views_in_one_pass_and_the_runs_then_need_no_model(bert, monkeypatch):
    text = f"parameters: {{encoder: {bert}, train: 'agreement/I:30'}}\ngrid: {{layer: [1, 3], seed: [0, 1]}}"
    sweep, embedded, call = Sweep(sweep_file(text, "train")), [], Pooler.__call__
    monkeypatch.setattr(Pooler, "__call__", lambda self, ids: embedded.append(len(ids)) or call(self, ids))
    assert sweep.prepare() == 4 and sum(embedded) == len(sweep.cells[0].config.data.sentences)
    monkeypatch.setattr(encoders, "_load", lambda *_, **__: pytest.fail("loaded"))
    assert {len(Run(cell.config).vectors) for cell in sweep.cells} == {sum(embedded)}


def test_a_failed_run_does_not_stop_the_rest_and_only_it_is_redone():
    path = sweep_file("grid: {number: [1, 2]}")
    Path("fail-1").touch()
    result = run_command("sweep", path, "--threads", 3)
    assert result.returncode == 1 and "FAILED number=1: RuntimeError: it was told to fail" in result.stdout
    assert (
        "1 finished, 0 already recorded, 1 failed" in result.stdout
        and len(list(Path("runs/study/notebooks").iterdir())) == 2
    )
    Path("fail-1").unlink()
    assert str(Sweep(path).run(LocalWorkers(threads=1))).startswith("1 finished, 1 already recorded, 0 failed")
    assert events() == ["prepare 2", "start 1 threads=3", "start 2 threads=3", "prepare 1", "start 1 threads=1"]


def test_gpus_are_dealt_out_in_turn():
    assert [share["CUDA_VISIBLE_DEVICES"] for share in workers.shares(3, 2, ["4", "7"])] == ["4", "7", "4"]
    assert workers.shares(1, 2, []) == [workers.thread_limits(2)]


@pytest.mark.slow
def test_two_sweeps_at_once_do_each_run_once():
    path = sweep_file("grid: {number: [1, 2]}")
    Path("hold-1").touch()
    with started(*COMMAND, "sweep", path) as one, started(*COMMAND, "sweep", path) as two:
        wait_for(lambda: len(events("prepare")) == 2 and events("start"))
        Path("hold-1").unlink()
        assert (one.wait(120), two.wait(120)) == (0, 0)
    assert sorted(line.split()[1] for line in events("start")) == ["1", "2"] and len(load_runs("runs")) == 2


@pytest.mark.slow
def test_a_sweep_killed_while_embedding_and_while_training_ends_as_an_undisturbed_one(bert, tmp_path, monkeypatch):
    # Every Python started below saves after each batch and epoch, and waits there while the file "pause" exists.
    (tmp_path / "hooks").mkdir()
    (tmp_path / "hooks/sitecustomize.py").write_text(
        "import os, sys, time\n"
        "def hook(event, arguments):\n"
        "    if event == 'open' and str(arguments[0]).endswith(('.lock', 'json')):\n"
        "        for name, setting in (('models.embedding', 'SAVE'), ('models.training', 'CHECKPOINT')):\n"
        "            if f'blmlib.{name}' in sys.modules:\n"
        "                setattr(sys.modules[f'blmlib.{name}'], f'{setting}_EVERY_SECONDS', 0)\n"
        "    if event == 'os.rename' and str(arguments[1]).endswith('.safetensors'):\n"
        "        if '.controls' in str(arguments[1]): return\n"
        "        open('saves', 'a').write('checkpoint\\n' if 'checkpoints' in str(arguments[1]) else 'shard\\n')\n"
        "        if os.path.exists('pause') and open('saves').read().count(open('pause').read()) == 3:\n"
        "            open('paused', 'w').close()\n"
        "            time.sleep(300)\n"
        "sys.addaudithook(hook)\n"
    )
    text = (
        f"parameters: {{encoder: {bert}, train: 'agreement/I:150', pooling: mean, epochs: 6}}\ngrid: {{seed: [0, 1]}}"
    )
    path = sweep_file(text, "train")
    sweep = [*COMMAND, "sweep", path, "--threads", torch.get_num_threads()]
    for cell in Sweep(path, Path("calm")).cells:
        Run(cell.config).record()

    monkeypatch.setenv("BLMLIB_CACHE", str(tmp_path / "other-cache"))
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "hooks"))
    for stage in ("shard", "checkpoint"):
        Path("pause").write_text(stage)
        with started(*sweep) as process:
            wait_for(Path("paused").exists)
            kill_alone(process.pid)
        Path("paused").unlink()
    Path("pause").unlink()
    Path("saves").unlink()
    assert run_command(*sweep[len(COMMAND) :], "--workers", 2).returncode == 0

    assert Path("saves").read_text().split() == ["checkpoint"] * (4 + 6)  # two epochs were kept, and all the vectors
    for calm, killed in zip(find_records("calm"), find_records("runs"), strict=True):
        for key in ("identity", "metrics", "history", "kl_per_unit"):
            assert calm.summary[key] == killed.summary[key]
        pd.testing.assert_frame_equal(calm.predictions, killed.predictions, check_exact=True)
    assert not list(Path("runs/study/.checkpoints").glob("[!.]*"))


@pytest.mark.slow
def test_a_dask_cluster_finishes_a_sweep_though_a_worker_is_killed(tmp_path):
    from distributed import Client

    dask = [sys.executable, "-m", "dask"]
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as running:
        running.enter_context(started(*dask, "scheduler", *local, "--port", 0, "--scheduler-file", "scheduler.json"))
        wait_for(Path("scheduler.json").exists)
        client = running.enter_context(Client(scheduler_file="scheduler.json", set_as_default=False))
        address = client.scheduler.address
        pair = [
            running.enter_context(started(*dask, "worker", address, *local, "--nthreads", 1, "--no-nanny"))
            for _ in "ab"
        ]
        client.wait_for_workers(2)
        for number in (1, 2):
            Path(f"hold-{number}").touch()
        sweep = running.enter_context(
            started(*COMMAND, "sweep", sweep_file("grid: {number: [1, 2]}"), "--scheduler", address)
        )
        wait_for(lambda: len(events("start")) == 2)
        kill_alone(pair[0].pid)
        for number in (1, 2):
            Path(f"hold-{number}").unlink()
        assert sweep.wait(120) == 0 and "2 finished" in sweep.stdout.read()
    assert len(events("start")) == 3 and sorted(load_runs("runs")["f1"]) == [1, 2]


def test_a_scheduler_that_does_not_answer_is_named_before_any_work(monkeypatch):
    from support import serving

    with serving(None) as (address, _):
        closed = address.replace("http", "tcp")
    monkeypatch.setattr(workers, "CONNECT_SECONDS", 0.2)
    with pytest.raises(InputError, match=f"No Dask scheduler answers at {closed}"):
        Sweep(sweep_file("grid: {number: [1]}")).run(DaskWorkers(closed))
    assert not events()
