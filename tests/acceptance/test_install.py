"""The install page's commands, in a new environment and from a new clone."""

import os
import shutil
import sys
from importlib.metadata import distribution

import pytest
from documents import blocks, run_script
from packaging.requirements import Requirement
from support import ROOT

from blmlib import load_runs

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


def needed_by(name):
    found, waiting = set(), [(name, "")]
    while waiting:
        name, extra = waiting.pop()
        for each in map(Requirement, distribution(name).requires or []):
            if not each.marker or each.marker.evaluate({"extra": extra}):
                new = {(each.name, option) for option in ("", *each.extras)} - found
                found |= new
                waiting += new
    return {name for name, _ in found} - {"setuptools"}  # the new environment has its own


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    """A new one. To spare minutes, it starts with links to what blmlib declares, and to nothing else."""
    folder = tmp_path_factory.mktemp("venv")
    run_script(f"'{sys.executable}' -m venv .", folder, os.environ)
    [packages] = folder.glob("lib/*/site-packages")
    for needed in map(distribution, needed_by("blmlib")):
        for top in {file.parts[0] for file in needed.files} - {"..", "__pycache__"}:
            if not (packages / top).exists():
                (packages / top).symlink_to(needed.locate_file(top))
    inherited = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "BLMLIB_DATA")}
    limits = " ".join([os.environ.get("PIP_CONSTRAINT", ""), (ROOT / "constraints.txt").as_uri()]).strip()
    return inherited | {"PATH": f"{folder}/bin:{os.defpath}", "PIP_CONSTRAINT": limits, "PIP_COMPILE": "0"}


@pytest.fixture
def installed(clone, environment, tmp_path):
    """Install with a command, and give what runs a script in an empty folder."""

    def install(command):
        run_script(f"pip uninstall -y blmlib\n{command}", clone, environment)
        (tmp_path / "empty").mkdir()
        return lambda *lines: run_script("\n".join(lines), tmp_path / "empty", environment)

    return install


# This comes before the extras, and so shows that the package declares all that it needs.
def test_the_wheel_works_in_an_empty_folder(installed, bert, tmp_path):
    run, sweep, book = IN_AN_EMPTY_FOLDER.splitlines()
    (tmp_path / "small.yml").write_text(f"notebook: train\nparameters: {{encoder: '{bert}', epochs: 1, limit: 50}}")
    output = installed(FROM_A_WHEEL)(
        f"{run} -p encoder '{bert}' -p train agreement/I:72",
        f"{sweep} --dry-run",
        "blmlib sweep ../small.yml",
        f"{book} --chapter index",
    )
    assert "30 to run" in output and len(load_runs(tmp_path / "empty/runs")) == 2
    assert "RoBERTa-large" in (tmp_path / "empty/_build/html/notebooks/index.html").read_text("utf-8")


def test_an_install_from_git_gives_a_copy_to_edit(installed, tmp_path):
    copy, *rest = WITH_A_COPY.splitlines()
    installed(FROM_GIT)(copy, r"printf '\n# %%%%\nprint(6 * 7000)\n' >> mine/notebooks/matrices.py", *rest)
    assert "42000" in (tmp_path / "empty/_build/html/notebooks/matrices.html").read_text("utf-8")


def test_the_extras_bring_dask_and_jupyterlab(installed):
    assert "Usage: blmlib" in installed(WITH_EXTRAS)("dask --version", "jupyter-lab --version", "blmlib --help")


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
