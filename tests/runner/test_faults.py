"""Damaged records, edited data, warnings and full disks, under sweeps, single runs and reports."""

import errno
import os
import shutil
from pathlib import Path

import pytest
from toy.driving import InThisProcess, events, sweep_file

from blmlib import load_runs, read_problems, write_problems
from blmlib.blm.config import TrainConfig
from blmlib.blm.experiment import Run
from blmlib.errors import BlmlibError, InputError, StorageError
from blmlib.experiments.planned import planned_environment
from blmlib.runner import book, job_process, report
from blmlib.runner.report import Page, Report
from blmlib.runner.sweep import Sweep

pytestmark = pytest.mark.usefixtures("toy")
FULL = os.strerror(errno.ENOSPC)


def files_in(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def numbers_started():
    return sorted(int(line.split()[1]) for line in events("start"))


@pytest.fixture
def make_report(monkeypatch):
    monkeypatch.setattr(report, "LocalWorkers", InThisProcess)
    Path("mine.txt").write_text("old")

    def make(numbers=(1,)):
        content = {"notebook": "toy.py", "parameters": {"data": "mine.txt"}, "grid": {"number": list(numbers)}}
        return Report(content, Page("toy_page.py", "Toy", {"data": "mine.txt"}), Path("report"))

    return make


def fill_the_disk_for(monkeypatch, suffix):
    write = Path.write_bytes

    def write_half(path, content):
        if path.suffix != suffix:
            return write(path, content)
        write(path, content[:10])
        raise OSError(errno.ENOSPC, FULL)

    monkeypatch.setattr(Path, "write_bytes", write_half)


@pytest.mark.slow
def test_a_sweep_redoes_a_truncated_a_flipped_and_a_half_deleted_record_and_nothing_else(command):
    sweep = Sweep(path := sweep_file("grid: {number: [1, 2, 3, 4, 5]}"))
    sweep.run(InThisProcess())
    truncated, flipped, halved, shared, _ = (sweep.folder / name for name in sweep.plan())
    (truncated / "run.json").write_bytes((truncated / "run.json").read_bytes()[:100])
    content = bytearray((flipped / "predictions.parquet").read_bytes())
    content[30] ^= 1
    (flipped / "predictions.parquet").write_bytes(content)
    (halved / "predictions.parquet").unlink()
    (shared / "weights.safetensors").unlink()
    before = files_in("runs")
    Path("events").unlink()

    assert command("sweep", path, "--dry-run")[1].count("damaged") == 3 and files_in("runs") == before
    status, output = command("sweep", path, "--workers", 2)
    assert status == 0 and "3 finished, 2 already recorded" in output and output.count("Warning: number=") == 3, output
    assert numbers_started() == [1, 2, 3] and sorted(load_runs("runs")["f1"]) == [1, 2, 3, 4, 5]
    for file, content in before.items():
        if file.parent in (truncated, flipped, halved):
            file = sweep.folder / ".damaged" / f"{file.parent.name}-1" / file.name
        assert file.read_bytes() == content


def test_a_record_of_a_later_blmlib_is_neither_moved_nor_redone():
    sweep = Sweep(sweep_file("grid: {number: [1]}"))
    (folder := sweep.folder / next(iter(sweep.plan()))).mkdir(parents=True)
    (folder / "run.json").write_text('{"format": 4}')
    assert sweep.run(InThisProcess()).skipped == 1 and list(sweep.folder.iterdir()) == [folder]


def test_a_single_run_redoes_a_damaged_record_and_shows_each_warning_once(command):
    sweep = Sweep(sweep_file("grid: {number: [1]}"), Path("runs"))
    sweep.run(InThisProcess())
    next(Path("runs").glob("*/predictions.parquet")).unlink()
    Path("warn-1").write_text("3 rows were\nleft out.")
    status, output = command("run", "toy.py", "-p", "number", 1)
    assert status == 0 and "earlier run" not in output and output.count("Warning: ") == 2
    assert "Warning: 3 rows were left out.\n" in output and "predictions.parquet is missing" in output
    assert not sweep.pending(sweep.plan())


@pytest.mark.slow
def test_a_warning_of_several_runs_is_shown_once_with_their_names(command):
    for number in (1, 2):
        Path(f"warn-{number}").write_text("3 rows were left out.")
    status, output = command("sweep", sweep_file("grid: {number: [1, 2]}"))
    assert status == 0 and output.count("3 rows") == 1 and "Warning: number=1: 3 rows were left out.\n" in output
    assert "The warning of number=1 also came from: number=2." in output


def test_a_report_redoes_its_damaged_runs_and_reads_past_any_other(make_report):
    first = make_report([1, 2])
    first.sweep.run(InThisProcess())
    Path("report/.blmlib-report").write_text('{"format": 1, "files": []}')
    for path in Path("report/runs").glob("*/run.json"):
        path.write_text("{")
    with pytest.warns(UserWarning, match="not valid JSON"):
        make_report([1]).make()
    assert Path("report/methods.txt").read_text() == "1 runs on old" and numbers_started() == [1, 1, 2]
    assert len(list(Path("report/runs/.damaged").iterdir())) == 2


@pytest.mark.parametrize("edit", ["new", "old ", "old"], ids=["other data", "other bytes", "edited and restored"])
def test_no_report_is_made_if_the_data_is_edited_after_the_runs(edit, make_report):
    Path("edit").write_text(edit)
    with pytest.raises(BlmlibError, match="changed while the command ran"):
        make_report().make()
    assert not [path for path in files_in("report") if path.suffix in (".txt", ".html", ".ipynb")]


def test_no_report_is_made_if_the_data_is_edited_after_the_plan(make_report):
    planned = make_report()
    Path("mine.txt").write_text("new")
    with pytest.raises(BlmlibError, match="changed while the command ran"):
        planned.make()


def test_a_run_whose_data_has_changed_since_the_plan_stops_before_its_work(small_run, monkeypatch):
    write_problems(read_problems("agreement/I:30"), "mine.csv")
    planned = TrainConfig.check(values := small_run | {"train": "mine.csv"})
    environment = planned_environment(planned, planned.identity())
    write_problems(read_problems("agreement/I:31"), "mine.csv")
    monkeypatch.setattr(os, "environ", {**os.environ, **environment})
    with pytest.raises(InputError, match="has changed since this run was planned"):
        Run(TrainConfig.check(values))


@pytest.mark.slow
def test_a_sweep_tells_its_runs_what_it_planned(command, monkeypatch):
    Path("mine.txt").write_text("old")
    path = sweep_file("parameters: {data: mine.txt}")
    monkeypatch.setattr(Sweep(path).schema, "prepare", lambda _: Path("mine.txt").write_text("new"))
    status, output = command("sweep", path)
    assert status == 1 and "has changed since this run was planned" in output and not events("start")


@pytest.mark.slow
def test_a_full_disk_stops_a_sweep_with_one_message(command):
    Path("fail-1").write_text(FULL)
    Path("hold-2").touch()
    status, output = command("sweep", sweep_file("grid: {number: [1, 2, 3]}"))
    assert status == 1 and output.count("\n") == 1 and FULL in output and 3 not in numbers_started()


def test_a_full_disk_leaves_no_part_of_an_executed_notebook(command, monkeypatch):
    fill_the_disk_for(monkeypatch, ".ipynb")
    status, output = command("run", "toy.py", "--out", "out/mine.ipynb")
    assert status == 1 and output.count("\n") == 1 and FULL in output and not files_in("out")


def test_a_full_disk_leaves_an_earlier_report_as_it_was(make_report, monkeypatch):
    make_report().make()
    before = {path.name: path.read_bytes() for path in Path("report").iterdir() if path.is_file()}
    fill_the_disk_for(monkeypatch, ".html")
    with pytest.raises(StorageError, match=FULL):
        make_report([1, 2]).make()
    after = {path.name: path.read_bytes() for path in Path("report").iterdir() if path.name != "runs"}
    assert after | {"sweep.yml": b""} == before | {"sweep.yml": b""}


def test_a_full_disk_leaves_an_earlier_book_as_it_was_and_no_part_of_a_copy(monkeypatch):
    for name in ("root/book", "html"):
        Path(name).mkdir(parents=True)
    Path("root/_toc.yml").write_text("root: book/index")
    Path("root/_config.yml").write_text("title: t")
    Path("html/.blmlib-book").touch()
    copy = shutil.copyfile

    def make_html(stage):
        (stage / "_build/html").mkdir(parents=True)
        (stage / "_build/html/index.md").touch()

    def copy_or_fail(source, target, **options):
        if str(target).endswith(".md"):
            raise OSError(errno.ENOSPC, FULL)
        return copy(source, target, **options)

    monkeypatch.setattr(book, "_make_html", make_html)
    monkeypatch.setattr(shutil, "copyfile", copy_or_fail)
    with pytest.raises(StorageError, match=f"html: {FULL}"):
        book.build_book(Path("html"), Path("root"))
    with pytest.raises(StorageError, match=f"notebooks: {FULL}"):
        book.copy_book(Path("mine"))
    assert Path("html/.blmlib-book").exists() and not [*Path().glob(".draft*"), *Path("mine").iterdir()]


def test_a_disk_without_locks_does_not_stop_a_run(monkeypatch):
    def refuse(_):
        raise OSError(errno.ENOLCK, "No locks available")

    sweep = Sweep(sweep_file("grid: {number: [1]}"))
    sweep.run(InThisProcess())
    monkeypatch.setattr(job_process, "FileLock", refuse)
    outcome = job_process.do_job(sweep._job(*sweep.plan().popitem()), job_process.Kernel())
    assert outcome.skipped and "allows no file locks" in outcome.warnings[0]
