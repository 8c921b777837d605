"""Input that is too large or cannot be written down is refused before any work, with one short message."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from toy.driving import events, sweep_file

from blmlib import read_problems, solve, write_problems
from blmlib.errors import InputError
from blmlib.runner import grid
from blmlib.runner.notebooks import Notebook
from blmlib.runner.report import Page, Report
from blmlib.runner.sweep import Sweep

pytestmark = pytest.mark.usefixtures("toy")
LONG, NOT_UTF8 = "n" * 300, os.fsdecode(b"caf\xe9")
DEEP = "[" * 2000 + "]" * 2000
ALIASES = "".join(f"  a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 10}]\n" for n in range(9))  # 10^9 values


def test_a_huge_grid_is_counted_and_not_expanded(monkeypatch):
    monkeypatch.setattr(grid, "product", lambda *_: pytest.fail("expanded"))
    values = list(range(10**4))
    with pytest.raises(InputError, match="more than 100,000 runs"):
        Sweep(Path("study.yml"), content={"notebook": "toy.py", "grid": {"number": values, "scale": values}})


def test_huge_counts_are_refused_and_parameters_listed_without_importing_torch():
    huge = {name: [*range(100)] for name in ("seed", "epochs", "limit", "data_seed")}
    sweep_file(f"grid: {huge}", "train")
    script = (
        "import contextlib, sys; from blmlib.cli import main\n"
        "for line in sys.argv[1:]:\n"
        "    sys.argv = ['blmlib', *line.split()]\n"
        "    with contextlib.suppress(SystemExit): main()\n"
        "assert 'torch' not in sys.modules"
    )
    lines = ["sweep study.yml", *(f"sweep study.yml --{name} {10**9}" for name in ("workers", "threads"))]
    lines += [f"book --workers {10**9}", "run train -p seed 1 --help"]
    result = subprocess.run([sys.executable, "-c", script, *lines], capture_output=True, text=True, check=True)
    assert result.stderr.count("must be from 1 to 1,024") == 3 and "100,000 runs" in result.stderr
    assert '  pooling = "cls"  # cls, mean or last' in result.stdout


def test_a_report_refuses_too_many_workers():
    with pytest.raises(InputError, match="workers must be from 1 to 1,024"):
        Report({"notebook": "toy.py"}, Page("toy_page.py", "", {}), Path("report"), 10**9)


def test_exclusions_add_a_check_only_for_each_new_spelling(monkeypatch):
    checked, cell = [], Sweep._cell
    monkeypatch.setattr(Sweep, "_cell", lambda self, varied: checked.append(varied) or cell(self, varied))
    rules = [{"number": number, "scale": ["1e-3", 2]} for number in range(50)]
    content = {"notebook": "toy.py", "grid": {"number": [*range(100)], "scale": [0.001, 2, 3]}, "exclude": rules}
    assert len(Sweep(Path("study.yml"), content=content).cells) == 200 and len(checked) == 301


def test_an_exclusion_may_name_a_value_that_only_some_runs_allow():
    text = "grid:\n- {folds: 2, fold: [0, 1]}\n- {folds: 5, fold: [0, 4]}\nexclude: [{fold: 04}, {folds: 2, seed: 0}]"
    assert list(map(str, Sweep(sweep_file(text, "train")).cells)) == ["folds=5 fold=0"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "toy.py", "-p", "number", "9" * 5000], "Parameter number"),
        (["run", "toy.py", "-p", "number", "9" * 4000], "more than 40 digits"),
        (["run", "toy.py", "-p", "data", "\ud800"], "not valid UTF-8"),
        (["run", "toy.py", "-p", "data", f"{NOT_UTF8}.csv"], "not valid UTF-8"),
        (["run", "toy.py", "-p", NOT_UTF8, 1], "not valid UTF-8"),
        (["run", "toy.py", "-p", "runs", LONG], "at most 255 bytes"),
        (["run", f"{LONG}.py"], "at most 255 bytes"),
        (["run", "toy.py", "--out", f"{LONG}.ipynb"], "at most 255 bytes"),
        (["run", "toy.py", "--out", "mine.pdf"], "ends in .ipynb or .html"),
        (["sweep", f"{LONG}.yml"], "at most 255 bytes"),
        (["sweep", "study.yml", "--runs", LONG], "at most 255 bytes"),
        (["sweep", "study.yml", "--runs", NOT_UTF8], "not valid UTF-8"),
        (["sweep", "long.yml"], "at most 255 bytes"),
        (["book", "--out", LONG], "at most 255 bytes"),
        (["copy", LONG], "at most 255 bytes"),
    ],
    ids=lambda value: value if isinstance(value, str) else value[0],
)
def test_a_value_or_a_name_that_cannot_be_stored(arguments, message, command):
    sweep_file("", LONG).rename("long.yml")
    sweep_file("")
    status, output = command(*arguments)
    assert status == 2 and message in output and output.count("\n") == 1 and len(output) < 300 and not events()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"parameters:\n  a0: &a0 [1]\n{ALIASES}", "past the limit of 500,000 values"),
        ("grid: &itself {number: [*itself]}", "recursive"),
        (f"grid: {{number: {DEEP}}}", "limit of 100 levels"),
        ("grid:\n  number:\n  " + "- " * 2000 + "1", "limit of 100 levels"),
        ("grid: {data: [[[a, b]]]}", "only names and numbers"),
        ('parameters: {data: "\\ud800"}', "lone surrogate"),
        ('parameters: {runs: "a\\0b"}', "no file name can have"),
        (f"parameters: {{number: {'9' * 5000}}}", "Parameter number"),
        (f"format: {'9' * 5000}", "not a whole number"),
        (f"exclude: [{{number: {'9' * 5000}}}]", "Parameter number"),
    ],
    ids=lambda value: value[:20],
)
def test_a_sweep_file_that_multiplies_or_cannot_be_stored(text, message, command):
    status, output = command("sweep", sweep_file(text))
    assert status == 2 and message in output and output.count("\n") == 1 and len(output) < 300 and not events()


def test_a_value_on_the_command_line_is_text_and_never_yaml(command):
    assert Notebook.find("toy.py").check({"data": ALIASES + DEEP}).data == ALIASES + DEEP
    status, output = command("run", "toy.py", "-p", "number", DEEP)
    assert status == 2 and "Parameter number" in output and len(output) < 300


def test_a_notebook_that_is_nested_too_deep(command):
    Path("deep.ipynb").write_text(DEEP)
    status, output = command("run", "deep.ipynb")
    assert status == 2 and "not a readable notebook" in output


def test_from_python_too_a_huge_number_is_refused_before_training(small_run):
    with pytest.raises(InputError, match="more than 40 digits"):
        solve(**small_run, seed=10**50)
    assert not Path("cache").exists()


def test_a_run_on_a_file_whose_name_is_not_utf8_is_recorded(small_run):
    write_problems(read_problems("agreement/I:30"), "mine.csv")
    Path("mine.csv").rename(f"{NOT_UTF8}.csv")
    Path("mine.csv").symlink_to(f"{NOT_UTF8}.csv")
    assert solve(**small_run | {"train": "mine.csv"}).test.endswith("caf\\xe9.csv")


def test_a_notebook_runs_in_a_folder_and_into_a_file_whose_names_are_not_utf8(monkeypatch):
    Path(NOT_UTF8).mkdir()
    monkeypatch.chdir(NOT_UTF8)
    Path("mine.py").write_text("import os\nprint(os.getcwd())")
    Notebook.find("mine.py").run({}, out := Path(f"{NOT_UTF8}.ipynb"))
    assert "/caf" in out.read_text("utf-8")
