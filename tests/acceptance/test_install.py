"""The install page's commands, in a new environment and from a new clone."""

import os
import shlex
import shutil
import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path

import nbformat
import pytest
from documents import blocks, run_script
from packaging.requirements import Requirement
from support import ROOT

from blmlib import load_runs, read_problems, write_problems

pytestmark = pytest.mark.xdist_group("install")

INSTALLING, IN_AN_EMPTY_FOLDER, WITH_A_COPY, _ = blocks(ROOT / "book/install.md")
WITH_EXTRAS, FROM_GIT, FROM_A_WHEEL, WITH_CONDA = INSTALLING.splitlines()


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """The files as they are now, less what git ignores."""
    folder = tmp_path_factory.mktemp("source")
    commit = "git -c user.name=test -c user.email=test@example.org commit -qm test"
    script = f"git init -q . && git --work-tree '{ROOT}' add -A && {commit} && git checkout -q -- ."
    run_script(script, folder, os.environ)
    return folder


def needed_by(name, *extras):
    found, waiting = set(), [(name, extra) for extra in ("", *extras)]
    while waiting:
        name, extra = waiting.pop()
        for each in map(Requirement, distribution(name).requires or []):
            if not each.marker or each.marker.evaluate({"extra": extra}):
                new = {(each.name, option) for option in ("", *each.extras)} - found
                found |= new
                waiting += new
    return {name for name, _ in found} - {"setuptools"}  # the new environment has its own


def link(names, folder):
    [packages] = folder.glob("lib/*/site-packages")
    for needed in map(distribution, names):
        for top in {file.parts[0] for file in needed.files} - {"..", "__pycache__"}:
            if not (packages / top).exists():
                (packages / top).symlink_to(needed.locate_file(top))


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    """A new one. To spare minutes, it starts with links to what blmlib declares, and to nothing else."""
    folder = tmp_path_factory.mktemp("venv")
    run_script(f"'{sys.executable}' -m venv .", folder, os.environ)
    link(needed_by("blmlib"), folder)
    inherited = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "BLMLIB_DATA")}
    limits = " ".join([os.environ.get("PIP_CONSTRAINT", ""), (ROOT / "constraints.txt").as_uri()]).strip()
    return inherited | {
        "VIRTUAL_ENV": str(folder),
        "PATH": f"{folder}/bin:{os.defpath}",
        "PIP_CONSTRAINT": limits,
        "PIP_COMPILE": "0",
    }


@pytest.fixture
def installed(clone, environment, tmp_path):
    """Install with a command, and give what runs a script in an empty folder."""

    def install(command):
        run_script(f"pip uninstall -y blmlib\n{command}", clone, environment)
        (tmp_path / "empty").mkdir()
        return lambda *lines: run_script("\n".join(lines), tmp_path / "empty", environment)

    return install


# This comes before the extras, and so shows that the package declares all that it needs.
def test_the_wheel_works_in_an_empty_folder_and_gives_a_copy_to_edit(installed, bert, tmp_path):
    """The book is built once, from the copy, which holds the wheel's own pages."""
    (run, sweep, _), (copy, run_copy, build_copy) = IN_AN_EMPTY_FOLDER.splitlines(), WITH_A_COPY.splitlines()
    write_problems(read_problems("agreement/I:30"), mine := tmp_path / 'it\'s "$\\frac$" <b>, ok.csv')
    parameters = f"{{encoder: '{bert}', epochs: 1, train: 'agreement/I:50', system: 'my_solver:Recurrent'}}"
    (tmp_path / "small.yml").write_text(f"notebook: train\nparameters: {parameters}")
    output = installed(FROM_A_WHEEL)(
        f"{run} -p encoder '{bert}' -p train {shlex.quote(str(mine))}",
        f"{sweep} --dry-run",
        copy,
        "cp mine/book/examples/my_solver.py . && blmlib sweep ../small.yml",
        r"printf '\n# %%%%\nprint(6 * 7000)\n' >> mine/notebooks/matrices.py",
        run_copy,
        f"{build_copy} --chapter index",
    )
    folder = tmp_path / "empty"
    found = dict(load_runs(folder / "runs")[["system", "test"]].values)
    assert "30 to run" in output and found == {"7": mine.name, "my_solver:Recurrent": "agreement/I:50"}
    [executed] = (path for path in (folder / "runs/notebooks").iterdir() if path.stem != "matrices")
    outputs = [output for cell in nbformat.read(executed, 4).cells for output in cell.get("outputs", [])]
    kinds = ("text/markdown", "text/html")
    prose = " ".join(output.get("data", {}).get(kind, "") for output in outputs for kind in kinds)
    assert "&lt;b&gt;" in prose and "<b>" not in prose, "a user's text must stay text"
    assert "We did not reproduce" in (folder / "_build/html/notebooks/index.html").read_text("utf-8")
    assert "42000" in (folder / "_build/html/notebooks/matrices.html").read_text("utf-8")


def test_an_install_from_git_has_every_file_of_the_library_and_the_book(installed, clone, environment):
    assert "The copy is in" in installed(FROM_GIT)("blmlib copy mine")
    [package] = Path(environment["VIRTUAL_ENV"]).glob("lib/*/site-packages/blmlib")
    listed = subprocess.check_output(["git", "ls-files", "blmlib", "notebooks", "book", "_*.yml"], cwd=clone, text=True)
    for name in (
        name for name in listed.splitlines() if not name.startswith(("book/headline.", "book/parameter_tables."))
    ):
        there = package.parent / name if name.startswith("blmlib/") else package / "_book" / name
        assert there.read_bytes() == (clone / name).read_bytes()


def test_the_extras_bring_dask_and_jupyterlab(installed, environment):
    link(needed_by("blmlib", "cluster", "lab"), Path(environment["VIRTUAL_ENV"]))
    lines = "python -m dask --version", "python -m jupyterlab --version", "blmlib --help"
    assert "Usage: blmlib" in installed(WITH_EXTRAS)(*lines)


@pytest.fixture
def conda(clone, tmp_path):
    """The program, and what creates the environment with it."""
    if not (program := next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)):
        pytest.skip("neither conda nor mamba is installed")
    command = WITH_CONDA.replace("conda", f"'{program}'", 1) + f" -y -p '{tmp_path}/env'"
    return program, lambda flag: run_script(f"{command} {flag}", clone, os.environ)


def test_the_conda_environment_can_be_solved(conda):
    assert "pytorch" in conda[1]("--dry-run")


@pytest.mark.skipif(not os.environ.get("TEST_CONDA"), reason="it takes minutes: set TEST_CONDA=1")
def test_the_conda_environment_works(conda, bert, tmp_path):
    program, create = conda
    create("--quiet")
    (folder := tmp_path / "empty").mkdir()
    run = f"blmlib run train -p encoder '{bert}' -p train agreement/I:72 -p epochs 1"
    run_script(f"'{program}' run -p '{tmp_path}/env' {run}", folder, os.environ)
    assert len(load_runs(folder / "runs")) == 1


def test_make_sync_changes_no_text(clone):
    make = f"make sync VENV='{sys.prefix}' -o '{sys.prefix}/.ready'"
    run_script(f"{make}\ngit diff --exit-code -- . ':!*.png'", clone, os.environ | {"PYTHONPATH": str(clone)})
