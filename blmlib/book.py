"""Build the book: execute every chapter with papermill in a staged copy, then make the HTML."""

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import yaml

from blmlib.errors import BlmlibError, InputError
from blmlib.notebooks import Notebook, book_root
from blmlib.progress import announce
from blmlib.storage import require_writable

_MARK = ".blmlib-book"


def build_book(out: Path, root: Path | None = None) -> Path:
    """Build the HTML into `out`, with warnings as errors, and return its first page.

    An earlier build in `out` is replaced only by one that succeeds, and no other folder is ever emptied.
    """
    root, out = root or book_root(), out.expanduser().resolve()
    is_a_build = (out / _MARK).exists() or all((out / name).exists() for name in (".buildinfo", "searchindex.js"))
    if out.exists() and not is_a_build and (out.is_file() or any(out.iterdir())):
        raise InputError(f"{out} holds other files than a built book. Give an empty or a new folder.")
    require_writable(out.parent)
    # Always a fresh folder: after a failed build, Sphinx would pass the same pages the second time.
    with tempfile.TemporaryDirectory(prefix="blmlib-book-") as scratch:
        stage = Path(scratch)
        _stage(root, stage)
        for name in chapters(root):
            started = time.monotonic()
            announce(f"Executing {name}")
            _execute(Notebook.find(root / f"{name}.py"), stage / f"{name}.ipynb", out)
            announce(f"Executed {name} in {time.monotonic() - started:.0f} s")
        _make_html(stage)
        (stage / "_build/html" / _MARK).touch()
        if out.exists():
            shutil.rmtree(out)
        shutil.move(stage / "_build/html", out)
    return out / "index.html"


def chapters(root: Path) -> list[str]:
    """The notebooks in the table of contents, in order, as `notebooks/NAME`."""
    contents = yaml.safe_load((root / "_toc.yml").read_text(encoding="utf-8"))
    files = [chapter["file"] for part in contents["parts"] for chapter in part["chapters"]]
    return [name for name in files if name.startswith("notebooks/")]


def _stage(root: Path, stage: Path) -> None:
    shutil.copytree(root / "book", stage / "book")
    shutil.copy(root / "_toc.yml", stage)
    config = yaml.safe_load((root / "_config.yml").read_text(encoding="utf-8"))
    config["execute"] = {"execute_notebooks": "off"}
    (stage / "_config.yml").write_text(yaml.safe_dump(config), encoding="utf-8")
    (stage / "notebooks").mkdir()


def _execute(notebook: Notebook, staged: Path, out: Path) -> None:
    try:
        notebook.run({}, staged, cwd=staged.parent)
    except BlmlibError as error:
        if not staged.exists():
            raise
        kept = shutil.copy(staged, out.with_name(f"failed-{staged.name}"))
        raise BlmlibError(f"The chapter {staged.stem} failed. {str(error).replace(str(staged), str(kept))}") from None


def _make_html(stage: Path) -> None:
    announce("Building the HTML")
    jupyter_book = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()"]
    built = subprocess.run(
        [*jupyter_book, "build", str(stage), "--warningiserror", "--keep-going", "--quiet"],
        capture_output=True,
        text=True,
        check=False,
    )
    if built.returncode:
        report = built.stderr.partition("Traceback (most recent call last)")[0].strip() or built.stderr + built.stdout
        raise BlmlibError(f"Jupyter Book gave warnings or errors:\n{report.replace(f'{stage}/', '')}")
