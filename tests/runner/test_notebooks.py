import os
import shutil
import subprocess
import sys
import warnings
from pathlib import Path

import nbformat
import pairing
import pytest
from documents import blocks
from support import ROOT, run_cells

from blmlib import load_runs
from blmlib.errors import BlmlibError, InputError
from blmlib.runner.book import build_book, chapters, copy_book
from blmlib.runner.notebooks import Notebook, reusable_kernel
from blmlib.runner.report import as_html
from blmlib.runner.single import metric_lines

DOWNLOAD = "from huggingface_hub.utils import tqdm\nlist(tqdm(range(3), desc='config.json', disable=False))\n"


def flags(values):
    return [str(part) for name, value in values.items() for part in ("-p", name, value)]


def papermill(values, out):
    program, notebook, _, *more = blocks(ROOT / "book/install.md")[3].split()
    command = [sys.executable, "-m", program, ROOT / notebook, out, *more, *flags(values)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300)


@pytest.mark.parametrize("source", pairing.SOURCES, ids=lambda path: path.stem)
def test_each_ipynb_is_its_py_without_outputs(source):
    def cells(text):
        notebook = nbformat.reads(text, 4)
        return notebook.metadata.get("blmlib"), [
            (cell.cell_type, cell.source, cell.metadata.get("tags"), cell.get("outputs")) for cell in notebook.cells
        ]

    assert cells(source.with_suffix(".ipynb").read_text("utf-8")) == cells(pairing.paired_text(source)), (
        "run: make sync"
    )


def test_every_notebook_is_paired_and_a_chapter():
    names = sorted(f"notebooks/{path.stem}" for path in pairing.SOURCES)
    assert sorted(chapters(ROOT)) == names == sorted(f"notebooks/{p.stem}" for p in ROOT.glob("notebooks/*.ipynb"))


@pytest.mark.slow
def test_plain_papermill_trains_and_records(small_run, tmp_path):
    """This is the install page's command."""
    values = {"system": 5, "patience": "null", "standardise": "true"}
    values |= {"test": "agreement/I:72,agreement/II:50"}
    assert papermill(small_run | values, tmp_path / "out.ipynb").returncode == 0
    assert load_runs(tmp_path / "runs")[["system", "standardise", "seed", "test", "problems"]].values.tolist() == [
        ["5", True, 1, "agreement/I:72", 8],
        ["5", True, 1, "agreement/II:50", 5],
    ]


def test_plain_papermill_stops_on_a_misspelt_parameter_with_one_message(small_run, tmp_path):
    result = papermill(small_run | {"epocs": 2}, tmp_path / "out.ipynb")
    message = "InputError: Parameter epocs is unknown. Did you mean 'epochs'?"
    assert result.returncode and message in result.stderr.strip().splitlines()[-1]
    assert not (tmp_path / "cache").exists() and not (tmp_path / "runs").exists()


def test_a_mistyped_parameter_stops_the_notebook_before_any_work(small_run, tmp_path):
    with pytest.raises(InputError, match="Parameter lr: input should"):
        run_cells(Notebook.find("train"), small_run | {"lr": "fast"})
    assert not (tmp_path / "cache").exists() and not (tmp_path / "runs").exists()


def test_a_notebook_without_a_config_is_checked_against_its_defaults():
    with pytest.raises(InputError, match=r"Parameter dta is unknown\. Did you mean 'data'"):
        Notebook.find("auditing").check({"dta": "x"})


def test_a_source_notebook_is_never_overwritten():
    with pytest.raises(InputError, match="a name of its own"):
        Notebook.find("train").run({}, ROOT / "notebooks/train.ipynb")


@pytest.fixture
def small_book(tmp_path):
    root = tmp_path / "root"
    for name, text in {
        "_config.yml": "title: t\nonly_build_toc_files: true\n",
        "_toc.yml": "format: jb-book\nroot: book/index\nparts:\n- caption: c\n  chapters:\n  - file: notebooks/one\n",
        "book/index.md": "# Start\n",
        "notebooks/one.py": f"# %% [markdown]\n# # One\n\n# %%\n{DOWNLOAD}from blmlib.display.pages import say\n"
        "say(f'[{6 * 7000}](one.ipynb)')\n",
    }.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root


@pytest.mark.slow
def test_the_book_holds_executed_chapters_and_a_warning_fails_the_build(small_book, tmp_path):
    build_book(out := tmp_path / "html", small_book)
    page = (out / "notebooks/one.html").read_text()
    assert 'href="one.html">42000<' in page
    assert "jupyter.widget" not in page and "embed-amd" not in page
    (small_book / "book/index.md").write_text("# Start\n\n[gone](gone.md)\n")
    with pytest.raises(BlmlibError, match=r"index\.md.*gone"):
        build_book(out, small_book)
    assert (out / "notebooks/one.html").is_file()


def test_a_download_leaves_no_trace_in_a_report(small_book, tmp_path):
    Notebook.find(small_book / "notebooks/one.py").execute({}, out := tmp_path / "out.ipynb")
    assert "jupyter.widget-view" in out.read_text("utf-8")
    page = as_html(out, "A report")
    assert "42000" in page and "jupyter.widget" not in page and "config.json" not in page


def test_the_book_never_empties_a_users_folder(small_book):
    with pytest.raises(InputError, match="holds other files"):
        build_book(small_book / "book", small_book)


def test_a_notebook_runs_in_this_python_and_into_a_folder_with_braces(tmp_path, monkeypatch):
    (other := tmp_path / "jupyter/kernels/python3").mkdir(parents=True)
    (other / "kernel.json").write_text('{"argv": ["no-such-python"], "display_name": "other", "language": "python"}')
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path / "jupyter"))
    (source := tmp_path / "mine.py").write_text("# %%\nimport sys\nprint(sys.executable)\n")
    Notebook.find(source).run({}, out := tmp_path / "{seed} {0}/out.ipynb")
    assert nbformat.read(out, 4).cells[-1].outputs[0].text.strip() == sys.executable


def test_a_failed_chapter_is_named_and_kept(small_book, tmp_path):
    (small_book / "notebooks/one.py").write_text("# %%\n1 / 0\n")
    with pytest.raises(BlmlibError, match=r"chapter one failed\. ZeroDivisionError.*failed-one\.ipynb"):
        build_book(tmp_path / "html", small_book)
    assert (tmp_path / "failed-one.ipynb").is_file() and not (tmp_path / "html").exists()
    with pytest.raises(InputError, match="Did you mean 'one'"):
        build_book(tmp_path / "html", small_book, ["ones"])


def test_a_reused_kernel_keeps_its_imports_and_no_variable(tmp_path):
    (first := tmp_path / "first.py").write_text("# %%\nimport wave\nleft = 1\n")
    (second := tmp_path / "second.py").write_text(
        "# %%\nimport os, sys\nprint('wave' in sys.modules, 'left' in dir(), os.environ['GIVEN'], len(In))\n"
    )
    with reusable_kernel(tmp_path, {"GIVEN": "yes"}) as kernel:
        for source in (first, second):
            Notebook.find(source).execute({}, out := tmp_path / "out.ipynb", kernel)
    assert nbformat.read(out, 4).cells[-1].outputs[0].text.split() == ["True", "False", "yes", "2"]


def test_importing_the_library_hides_no_module_from_a_users_process():
    code = "import sys, blmlib.cli, blmlib.runner.jobs; assert 'rfc3987_syntax' not in sys.modules"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_copy_has_every_chapter_and_never_lands_on_a_users_files(tmp_path):
    copy_book(tmp_path / "mine")
    assert all((tmp_path / f"mine/{name}.ipynb").is_file() for name in chapters(tmp_path / "mine"))
    assert (tmp_path / "mine/book/studies/agrf.yml").is_file() and not (tmp_path / "mine/book/results").exists()
    with pytest.raises(InputError, match="holds files already"):
        copy_book(tmp_path / "mine")


def test_running_one_file_of_a_pair_warns_if_the_other_was_edited(tmp_path):
    source, twin = (shutil.copy(ROOT / f"notebooks/train.{suffix}", tmp_path) for suffix in ("py", "ipynb"))

    def messages(path):
        with warnings.catch_warnings(record=True, action="always") as caught:
            Notebook.find(path)
        return [str(each.message) for each in caught if "beside it" in str(each.message)]

    def edit(path, epochs):
        Path(path).write_text(Path(path).read_text("utf-8").replace("epochs = 120", f"epochs = {epochs}"), "utf-8")
        os.utime(path, (epochs, 2 * 10**9 + epochs))

    assert messages(source) == messages(twin) == []
    edit(source, 5)
    assert not messages(source) and f"run {source} instead" in messages(twin)[0]
    edit(twin, 9)
    assert f"run {twin} instead" in messages(source)[0]


def test_a_run_can_be_saved_as_a_page(command):
    code = "import sys, warnings\nprint(6 * 7000)\nprint('a bar', file=sys.stderr)\nwarnings.warn('Take care.')"
    Path("mine.py").write_text(f"# %% [markdown]\n# # Mine\n\n# %%\n{code}\n")
    assert command("run", "mine.py", "--out", "out/x.html")[0] == 0 and Path("runs/notebooks/mine.ipynb").is_file()
    page = Path("out/x.html").read_text("utf-8")
    assert "42000" in page and page.count("<h1") == 1 and "Warning: Take care." in page and "a bar" not in page


def test_metrics_are_printed_one_a_line_with_their_intervals():
    metrics = {"problems": 12345, "f1": 0.5, "f1_low": 0.25, "f1_high": 2 / 3, "p": None, "p_low": None, "p_high": None}
    assert metric_lines(metrics) == ["  problems  12345", "  f1        0.5  (0.25 to 0.6667)"]
