"""A worker keeps its kernel, data and vectors, and its runs are what they would be in new ones."""

import json
import os
import warnings
from pathlib import Path

import nbformat
import pandas as pd
import psutil
import pytest
import torch
from toy.driving import events, sweep_file, wait_for

from blmlib.blm.experiment import Run
from blmlib.errors import BlmlibError, InputError, one_of
from blmlib.experiments import keeping
from blmlib.experiments.runs import find_records
from blmlib.runner import jobs
from blmlib.runner.apart import call_apart
from blmlib.runner.sweep import Sweep
from blmlib.runner.workers import LocalWorkers, in_companies

pytestmark = pytest.mark.usefixtures("toy")
NOTE_THE_KERNEL = """
# %%
import os, toy_experiment
toy_experiment.note(f"kernel {os.getpid()} {'left' in globals()}")
left = True
"""


def noting_sweep(numbers):
    Path("toy.py").write_text(Path("toy.py").read_text().replace("\n# %%\n", f"{NOTE_THE_KERNEL}\n# %%\n"))
    return Sweep(sweep_file(f"grid: {{number: {numbers}}}"))


@pytest.mark.slow
def test_a_kernel_serves_until_a_run_fails_and_each_run_has_its_warnings():
    for number in (1, 2):
        Path(f"warn-{number}").write_text("3 rows were left out.")
    Path("fail-3").touch()
    before = set(psutil.Process().children())
    with pytest.warns(UserWarning) as heard:
        summary = noting_sweep([1, 2, 3, 4]).run(LocalWorkers(), reuse_kernels=True)
    _, kernels, variables = zip(*map(str.split, events("kernel")), strict=True)
    assert kernels[0] == kernels[1] == kernels[2] != kernels[3] and set(variables) == {"False"}
    assert (summary.finished, list(summary.failed)) == (3, ["number=3"])
    assert [each.message.run for each in heard if "3 rows" in str(each.message)] == ["number=1", "number=2"]
    assert set(psutil.Process().children()) <= before


@pytest.mark.slow
def test_a_users_own_notebook_gets_a_new_kernel_for_each_run():
    assert noting_sweep([1, 2]).run(LocalWorkers()).finished == 2 == len(set(events("kernel")))


@pytest.mark.slow
def test_a_worker_that_is_killed_or_left_idle_is_replaced(monkeypatch):
    sweep = noting_sweep([1, 2, 3])
    first, second, third = jobs.with_tickets(sweep._job(*each, True) for each in sweep.plan().items())
    assert not jobs.run_job(first, {}).error
    psutil.Process(int(events("kernel")[0].split()[1])).parent().kill()
    wait_for(jobs._idle[0].has_ended)
    monkeypatch.setattr(jobs, "IDLE_SECONDS", 0)
    for job in (second, third):
        assert not jobs.run_job(job, {}).error
        wait_for(lambda: not psutil.pid_exists(int(events("kernel")[-1].split()[1])))
    assert len(set(events("kernel"))) == 3


@pytest.mark.slow
def test_the_records_of_warm_workers_are_those_of_new_kernels(command, bert):
    grid = {"system": [5, "ffnn"], "fold": [0, 1], "layer": [1, 2]}
    parameters = {"encoder": bert, "train": "agreement/I:60", "pooling": "mean", "epochs": 2}
    exclude = [{"system": "ffnn", "layer": 1}, {"system": 5, "fold": 0, "layer": 2}, {"system": "ffnn", "fold": 0}]
    Path("study.yml").write_text(
        json.dumps({"notebook": "train", "parameters": parameters, "grid": grid, "exclude": exclude})
    )
    assert command("sweep", "study.yml", "--runs", "warm", "--workers", 1)[0] == 0
    for point in Sweep(Path("study.yml"), Path("alone")).cells:
        Run(point.config).record()
        for control in Path("alone/.controls").iterdir():
            control.unlink()
    for warm, alone in zip(find_records("warm"), find_records("alone"), strict=True):
        assert warm.summary.keys() - alone.summary.keys() == {"sweep"}
        for key in alone.summary.keys() - {"seconds", "finished", "record_checksum"}:
            assert warm.summary[key] == alone.summary[key], key
        pd.testing.assert_frame_equal(warm.predictions, alone.predictions, check_exact=True)
        cells = nbformat.read(f"warm/notebooks/{warm.folder.name}.ipynb", 4).cells
        counts = [cell.execution_count for cell in cells if cell.cell_type == "code"]
        assert counts == list(range(1, len(counts) + 1)) and warm.folder.name in str(cells)


def test_only_a_worker_keeps_and_only_the_latest_with_its_warnings(monkeypatch):
    made = []

    def make():
        warnings.warn("A row was left out.", stacklevel=1)
        made.append(object())
        return made[-1]

    monkeypatch.setattr(keeping, "_kept", {})
    with pytest.warns(UserWarning) as heard:
        found = [keeping.kept("data", 1, make) for _ in "ab"]
        monkeypatch.setenv(keeping.VARIABLE, "1")
        found += [keeping.kept("data", key, make) for key in (1, 1, 2, 1)]
    assert [made.index(each) for each in found] == [0, 1, 2, 2, 3, 4] and len(heard) == 6


@pytest.mark.parametrize(
    ("changes", "cores", "threads", "workers"),
    [
        ("", 16, None, 4),
        ("", 2, None, 2),
        ("", 4, 2, 2),
        ("", 1, 8, 1),
        (", system: matcher, pooling: tokens", 16, None, 1),
    ],
)
def test_light_runs_get_a_worker_for_each_core(changes, cores, threads, workers, monkeypatch):
    monkeypatch.setattr(torch, "get_num_threads", lambda: cores)
    sweep = Sweep(sweep_file(f"parameters: {{device: cpu{changes}}}\ngrid: {{seed: [0, 1, 2, 3, 4]}}", "train"))
    assert sweep.usual_workers(threads) == workers


def test_only_the_seeds_of_one_encoder_decoder_are_a_company():
    sweep = Sweep(sweep_file("grid: {seed: [3, 4], system: [5, 7, ffnn]}", "train"))
    companies = list(in_companies([sweep._job(str(number), point) for number, point in enumerate(sweep.cells)]))
    assert [[job.values["system"] for job in company] for company in companies] == [
        ["5", "5"],
        ["7", "7"],
        ["ffnn"],
        ["ffnn"],
    ]
    assert [job.environment["BLMLIB_LATER_SEEDS"] for job in companies[0]] == ["[4]", "[]"]


def test_work_done_apart_gives_its_result_its_warning_or_its_message():
    assert call_apart(os.getppid) == os.getpid()
    with pytest.warns(UserWarning, match="Mind the gap"):
        call_apart(warnings.warn, "Mind the gap")
    with pytest.raises(InputError, match="'a' is unknown"):
        call_apart(one_of, "a", ["b"])
    with pytest.raises(BlmlibError, match="ended with status 9"):
        call_apart(os._exit, 9)
