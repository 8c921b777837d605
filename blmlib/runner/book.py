"""Build the book: execute every chapter with papermill in a staged copy, then make the HTML."""

import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import jupytext
import yaml

from blmlib.data.storage import require_writable, whole_or_nothing, write_file
from blmlib.errors import BlmlibError, InputError, StorageError, one_of
from blmlib.experiments.storable import usable_path
from blmlib.progress import announce
from blmlib.runner.disk import copy_folder, lack_of_room
from blmlib.runner.jobs import absolute_settings
from blmlib.runner.kernels import reusable_kernel, stop_kernels
from blmlib.runner.limits import MAX_WORKERS, require_within
from blmlib.runner.notebooks import Notebook, NotebookFailed, book_root
from blmlib.runner.published_pages import fit_for_download, fit_for_the_book
from blmlib.runner.workers import thread_limits

_MARK = ".blmlib-book"
# The chapters read the records from the installed library, and the two scripts are for `make sync`.
_NOT_SOURCE = shutil.ignore_patterns(
    "results", "cards", "headline.*", "parameter_tables.py", "runs", ".*", "__pycache__"
)


def build_book(out: Path, root: Path | None = None, only: Collection[str] = (), workers: int = 2) -> Path:
    """Build the HTML into `out`, with warnings as errors, and return its first page.

    With `only`, the other chapters are not executed. An earlier build in `out` is replaced only by one that succeeds,
    and no other folder is ever emptied.
    """
    require_within("workers", workers, MAX_WORKERS)
    root, out = usable_path(root or book_root()).resolve(), usable_path(out).resolve()
    if not (root / "_toc.yml").is_file():
        raise InputError(f"{root} has no _toc.yml. Give a folder that blmlib copy made.")
    is_a_build = (out / _MARK).exists() or all((out / name).exists() for name in (".buildinfo", "searchindex.js"))
    if not is_a_build:
        _require_empty(out, "other files than a built book")
    sources = {Path(name).name: Notebook.find(root / f"{name}.py") for name in chapters(root)}
    wanted = [sources[one_of(name, sources, "chapter")] for name in only or sources]
    require_writable(out.parent)
    # Always a fresh folder: after a failed build, Sphinx would pass the same pages the second time.
    with tempfile.TemporaryDirectory(prefix="blmlib-book-") as scratch:
        stage = Path(scratch)
        _stage(root, stage, sources)
        _execute_all(wanted, stage / "notebooks", out, workers)
        for chapter in (stage / "notebooks").glob("*.ipynb"):
            fit_for_the_book(chapter)
        _make_html(stage)
        for chapter in (stage / "_build/html/_sources").rglob("*.ipynb"):
            fit_for_download(chapter, stage / "book/references.bib")
        (stage / "_build/html" / _MARK).touch()
        with whole_or_nothing(out) as draft:
            copy_folder(stage / "_build/html", draft)
            if out.exists():
                shutil.rmtree(out)
    return out / "index.html"


def copy_book(folder: Path) -> None:
    """Write the book's sources into a new or empty folder."""
    _require_empty(folder := usable_path(folder), "files already")
    require_writable(folder)
    with ExitStack() as all_or_none:
        for name in ("_config.yml", "_toc.yml"):
            shutil.copyfile(book_root() / name, all_or_none.enter_context(whole_or_nothing(folder / name)))
        for name in ("notebooks", "book"):
            copy_folder(
                book_root() / name, all_or_none.enter_context(whole_or_nothing(folder / name)), ignore=_NOT_SOURCE
            )


def chapters(root: Path) -> list[str]:
    """The notebooks in the table of contents, in order, as `notebooks/NAME`."""

    def files(entry: dict[str, Any]) -> Iterator[str]:
        yield from (entry[key] for key in ("root", "file") if key in entry)
        for below in (each for key in ("parts", "chapters", "sections") for each in entry.get(key, [])):
            yield from files(below)

    contents = yaml.safe_load((root / "_toc.yml").read_text(encoding="utf-8"))
    return [name for name in files(contents) if name.startswith("notebooks/")]


def _require_empty(folder: Path, content: str) -> None:
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder} holds {content}. Give an empty or a new folder.")


def _stage(root: Path, stage: Path, sources: dict[str, Notebook]) -> None:
    copy_folder(root / "book", stage / "book", ignore=_NOT_SOURCE)
    shutil.copy(root / "_toc.yml", stage)
    config = yaml.safe_load((root / "_config.yml").read_text(encoding="utf-8"))
    config["execute"] = {"execute_notebooks": "off"}
    (stage / "_config.yml").write_text(yaml.safe_dump(config), encoding="utf-8")
    (stage / "notebooks").mkdir()
    for name, notebook in sources.items():
        jupytext.write(notebook.content, stage / "notebooks" / f"{name}.ipynb")


def _execute_all(notebooks: Sequence[Notebook], staged: Path, out: Path, workers: int) -> None:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    workers, waiting = min(workers, len(notebooks)), deque(notebooks)
    environment = absolute_settings() | thread_limits(max(1, cores // (workers or 1)))
    kernels: list[Any] = []
    stopping = threading.Event()

    def work(take: Callable[[], Notebook]) -> None:
        with reusable_kernel(staged, environment) as kernel:
            kernels.append(kernel)
            while not stopping.is_set():
                try:
                    notebook = take()
                except IndexError:
                    return
                name, started = notebook.path.stem, time.monotonic()
                try:
                    notebook.execute({}, copy := staged / f"{name}.ipynb", kernel)
                except NotebookFailed as error:
                    if stopping.is_set():
                        return
                    if words := lack_of_room(str(error)):
                        raise StorageError(f"The chapter {name} could not write a file: {words}.") from None
                    write_file(kept := out.with_name(f"failed-{copy.name}"), copy.read_bytes())
                    cause = str(error).replace(str(copy), str(kept))
                    raise BlmlibError(f"The chapter {name} failed. {cause}") from None
                announce(f"Executed {name} in {time.monotonic() - started:.0f} s")

    announce(f"Chapters to execute: {len(notebooks)}. The first build also downloads their models.")
    # From both ends, since neighbours embed the same sentences, and one would wait for the other.
    with ThreadPoolExecutor(workers or 1) as pool:
        working = []
        try:
            for number in range(workers):
                working.append(pool.submit(work, (waiting.popleft, waiting.pop)[number % 2]))
            for future in as_completed(working):
                future.result()
        finally:
            stopping.set()
            stop_kernels(kernels, working)


def _make_html(stage: Path) -> None:
    announce("Building the HTML")
    code = "import blmlib.startup; blmlib.startup.start_quickly(); from jupyter_book.cli.main import main; main()"
    built = subprocess.run(
        [sys.executable, "-c", code, "build", str(stage), "--warningiserror", "--keep-going", "--quiet"],
        capture_output=True,
        text=True,
        check=False,
    )
    if built.returncode:
        if words := lack_of_room(built.stderr + built.stdout):
            raise StorageError(f"Cannot build the HTML in {stage.parent}: {words}. Free some space, or set TMPDIR.")
        report = built.stderr.partition("Traceback (most recent call last)")[0].strip() or built.stderr + built.stdout
        raise BlmlibError(f"Jupyter Book gave warnings or errors:\n{report.replace(f'{stage}/', '')}")
