"""The install page's commands, in a new environment and from a new clone."""

import os
import shutil
import sys

import pytest
from documents import blocks, run_script
from support import ROOT

from blmlib import load_runs

pytestmark = pytest.mark.xdist_group("install")

INSTALLING, IN_AN_EMPTY_FOLDER, WITH_A_COPY, _ = blocks(ROOT / "book/install.md")
*WITH_PIP, WITH_CONDA = INSTALLING.splitlines()


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """The files as they are now, less what git ignores."""
    folder = tmp_path_factory.mktemp("source")
    commit = "git -c user.name=test -c user.email=test@example.org commit -qm test"
    script = f"git init -q . && git --work-tree '{ROOT}' add -A && {commit} && git checkout -q -- ."
    run_script(script, folder, os.environ)
    return folder


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("venv")
    run_script(f"'{sys.executable}' -m venv .", folder, os.environ)
    inherited = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "BLMLIB_DATA")}
    limits = " ".join([os.environ.get("PIP_CONSTRAINT", ""), (ROOT / "constraints.txt").as_uri()]).strip()
    return inherited | {"PATH": f"{folder}/bin:{os.defpath}", "PIP_CONSTRAINT": limits, "PIP_QUIET": "1"}


# The first has no extras, and so shows that the package declares all that it needs.
@pytest.mark.parametrize("install", WITH_PIP[::-1], ids=["wheel", "git", "extras"])
def test_an_installed_blmlib_works_in_an_empty_folder(install, clone, environment, bert, tmp_path):
    run_script(f"pip uninstall -y blmlib\n{install}", clone, environment)
    (folder := tmp_path / "empty").mkdir()
    run, sweep, book = IN_AN_EMPTY_FOLDER.splitlines()
    small = f"{run} -p encoder '{bert}' -p train agreement/I:72"
    if "cluster" in install:
        run_script("dask --version && jupyter lab --version && blmlib --help", folder, environment)
        return
    (tmp_path / "small.yml").write_text(f"notebook: train\nparameters: {{encoder: '{bert}', epochs: 1, limit: 50}}")
    output = run_script(f"{small}\n{sweep} --dry-run\nblmlib sweep ../small.yml", folder, environment)
    assert "30 to run" in output and len(load_runs(folder / "runs")) == 2
    if "wheel" in install:
        run_script(f"{book} --chapter index", folder, environment)
        assert "RoBERTa-large" in (folder / "_build/html/notebooks/index.html").read_text("utf-8")
    else:
        copy, *rest = WITH_A_COPY.splitlines()
        edit = "echo 'print(6 * 7000)' >> mine/notebooks/matrices.py"
        run_script("\n".join([copy, edit, *rest]), folder, environment)
        assert "42000" in (folder / "_build/html/notebooks/matrices.html").read_text("utf-8")


def test_the_conda_environment_works(clone, bert, tmp_path):
    program = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    if not program:
        pytest.skip("neither conda nor mamba is installed")
    run_script(WITH_CONDA.replace("conda", f"'{program}'", 1) + f" -q -y -p '{tmp_path}/env'", clone, os.environ)
    (folder := tmp_path / "empty").mkdir()
    run = f"blmlib run train -p encoder '{bert}' -p train agreement/I:72 -p epochs 1"
    run_script(f"'{program}' run -p '{tmp_path}/env' {run}", folder, os.environ)
    assert len(load_runs(folder / "runs")) == 1


def test_make_sync_changes_no_text(clone):
    make = f"make sync VENV='{sys.prefix}' -o '{sys.prefix}/.ready'"
    run_script(f"{make}\ngit diff --exit-code -- . ':!*.png'", clone, os.environ | {"PYTHONPATH": str(clone)})
