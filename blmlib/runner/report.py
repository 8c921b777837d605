"""A user's own report: a sweep, and then a notebook on its records, as one HTML file with its exports."""

import html
import json
import math
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from blmlib.data.storage import file_checksum, find_data, names_in, require_writable, write_file
from blmlib.data.textfiles import read_json
from blmlib.display.prose import counted
from blmlib.errors import BlmlibError, InputError
from blmlib.experiments.integrity import SUMMARY, set_aside_if_damaged
from blmlib.experiments.runs import Record, read_record
from blmlib.experiments.storable import usable_path
from blmlib.progress import warnings_in
from blmlib.runner.apart import call_apart, may_use_gpu
from blmlib.runner.notebooks import Notebook, book_root, without_widgets
from blmlib.runner.sweep import Summary, Sweep
from blmlib.runner.workers import LocalWorkers

FORMAT = 1
MANIFEST = ".blmlib-report"  # lists what the last report wrote, so that the next removes nothing else
_EXECUTED = "runs/notebooks/report.ipynb"
SECONDS_TO_START = 12  # of a kernel, with its imports: first the workers', and then the page's
SECONDS_A_NOTEBOOK = 2  # for its figures and its record


@dataclass(frozen=True)
class Page:
    """The notebook that reports on the runs, and its parameters besides `runs`, `only` and `export`."""

    notebook: str
    title: str
    values: Mapping[str, Any]


class ReportFolder:
    """Where a report goes. It must be new, empty or a report's, and an earlier page stays until a new one is whole."""

    def __init__(self, out: Path) -> None:
        self.out = usable_path(out)
        if self.out.exists() and not (self.out / MANIFEST).exists() and (self.out.is_file() or any(self.out.iterdir())):
            raise InputError(f"{out} holds other files than a report. Give an empty or a new folder with --out.")

    def begin(self) -> None:
        """Mark the folder as a report's."""
        require_writable(self.out)
        self._note(self._listed())

    @contextmanager
    def draft(self) -> Iterator[Path]:
        """A folder for the new files. It is inside the report's, so that putting them in place takes no more room."""
        with tempfile.TemporaryDirectory(prefix=".draft-", dir=self.out) as scratch:
            yield self.out / Path(scratch).name

    def write_page(self, page: Page, values: Mapping[str, Any], draft: Path) -> None:
        """Execute the page's notebook with `values` besides its own, and write it and its exports into `draft`."""
        executed, values = self.out / _EXECUTED, {**values, "export": draft, **page.values}
        Notebook.find(page.notebook).run({name: str(value) for name, value in values.items()}, executed)
        write_file(draft / "index.html", as_html(executed, page.title).encode(errors="replace"))

    def publish(self, draft: Path) -> Path:
        """Put the draft's files in place of the earlier report's, and return the HTML file."""
        earlier = self._listed()
        files = sorted(path.relative_to(draft).as_posix() for path in draft.rglob("*") if path.is_file())
        self._note(sorted({*earlier, *files}))
        for name in files:
            (self.out / name).parent.mkdir(exist_ok=True)
        for name in files:
            (draft / name).replace(self.out / name)
        outdated = set(earlier) - set(files)
        for path in [path for path in self.out.rglob("*") if path.relative_to(self.out).as_posix() in outdated]:
            path.unlink()
        self._note(files)
        return self.out / "index.html"

    def _listed(self) -> list[str]:
        return read_json(self.out / MANIFEST)["files"] if (self.out / MANIFEST).is_file() else []

    def _note(self, files: list[str]) -> None:
        write_file(self.out / MANIFEST, json.dumps({"format": FORMAT, "files": files}).encode())


class Report:
    """Making one checks every parameter, file and model, and writes nothing."""

    def __init__(self, sweep: Mapping[str, Any], page: Page, out: Path, workers: int = 1) -> None:
        self.content, self.page, self.out, self.workers = sweep, page, usable_path(out), workers
        self._workers = LocalWorkers(workers)
        self._checksums = self._checksums_now()  # before the plan, so that no edit can fall between the two
        self._folder, file = ReportFolder(out), self.out / "sweep.yml"
        try:
            self.sweep = Sweep(file, self.out / "runs", sweep)
            self.planned = self.sweep.plan()
        except InputError as error:  # the file is not written yet, and is no concern of the user's
            raise type(error)(str(error).removeprefix(str(file)).lstrip(":, ")) from None

    def forecast(self, seconds_for: Callable[[Sequence[Any]], float]) -> str:
        """How long it will take. `seconds_for` times a sample of the work of the configs that it is given."""
        import torch

        pending = [cell.config for cell in self.sweep.pending(self.planned).values()]
        planned = counted(len(self.planned), "run")
        if not pending:
            recorded = "The run is" if len(self.planned) == 1 else f"All {planned} are"
            return f"{recorded} recorded, so only the page is made."
        threads = torch.get_num_threads()
        torch.set_num_threads(max(1, threads // self.workers))
        try:
            on_gpu = may_use_gpu({config.device for config in pending})
            seconds = call_apart(seconds_for, pending) if on_gpu else seconds_for(pending)
        finally:
            torch.set_num_threads(threads)
        seconds = (seconds + SECONDS_A_NOTEBOOK * len(pending)) / min(self.workers, len(pending)) + SECONDS_TO_START
        return (
            f"{len(pending):,} of {planned} {'is' if len(pending) == 1 else 'are'} to do. That will take about "
            f"{duration(seconds + SECONDS_TO_START)}. If you stop it, the same command goes on where it was."
        )

    def records(self) -> list[Record]:
        """Do the runs that have no record, and write no page. This is for runs that decide a report's further ones."""
        if (summary := self._run()).failed:
            raise BlmlibError(f"No report was made, since some runs failed.\n{summary}")
        return [read_record(self.sweep.folder / name) for name in self.planned]

    def make(self) -> Path:
        """Do the runs that have no record, and return the HTML file. A failure leaves an earlier page as it was."""
        summary = self._run()
        with self._folder.draft() as draft:
            with self._unchanged_input():
                if not summary.failed:
                    self._write_page(draft)
            if summary.failed:
                raise BlmlibError(f"No report was made, since some runs failed.\n{summary}")
            return self._folder.publish(draft)

    def _run(self) -> Summary:
        self._folder.begin()
        write_file(self.out / "sweep.yml", sweep_as_yaml(self.content))
        for record in list(self.sweep.folder.glob(f"[!.]*/{SUMMARY}")):
            if record.parent.name not in self.planned:  # no run will replace it, and the page could not read past it
                set_aside_if_damaged(record.parent)
        return self.sweep.run(self._workers)

    def _write_page(self, folder: Path) -> None:
        self._folder.write_page(self.page, {"runs": self.sweep.folder, "only": ",".join(self.planned)}, folder)

    @contextmanager
    def _unchanged_input(self) -> Iterator[None]:
        """The page reads the data again, for its audit and its checksum. That must be the data that the runs had."""

        def times() -> list[int]:
            return [path.stat().st_mtime_ns for path in self._page_files()]

        before = times()
        try:
            yield
        except BlmlibError:  # the edit may be its cause
            self._require_unchanged(before == times())
            raise
        self._require_unchanged(before == times())

    def _require_unchanged(self, page_saw_one_content: bool) -> None:
        try:
            same_runs = Sweep(self.sweep.path, self.sweep.folder, self.content).plan().keys() == self.planned.keys()
        except InputError:
            same_runs = False
        if not (page_saw_one_content and same_runs and self._checksums_now() == self._checksums):
            (self.out / _EXECUTED).unlink(missing_ok=True)  # it may describe the new data
            raise BlmlibError(
                "No report was made, since the data or a model changed while the command ran. "
                "Repeat it to report on them as they are now."
            )

    def _page_files(self) -> list[Path]:
        names = [name for value in self.page.values.values() for name in names_in(str(value))]
        return [path for name in names if (path := find_data(name)) and path.is_file()]

    def _checksums_now(self) -> dict[Path, str]:
        return {path: file_checksum(path) for path in self._page_files()}


def sweep_as_yaml(content: Mapping[str, Any]) -> bytes:
    """A sweep file."""
    unshared = json.loads(json.dumps(content))  # YAML would write a repeated list as a reference
    return yaml.safe_dump(unshared, sort_keys=False, allow_unicode=True, default_flow_style=None).encode()


def duration(seconds: float) -> str:
    """As in `7 minutes` or `2.5 hours`."""
    if (minutes := math.ceil(seconds / 60)) < 100:
        return counted(minutes, "minute")
    return f"{minutes / 60:.2g} hours" if minutes < 48 * 60 else f"{minutes / (24 * 60):,.0f} days"


def as_html(executed: Path, title: str, printed: bool = False) -> str:
    """The prose and the results of a notebook, in a page that needs no other file and no network.

    With `printed`, what the cells print counts among the results, and so do their warnings.
    """
    from nbconvert import HTMLExporter

    notebook, hidden = without_widgets(executed), [] if printed else ["stderr", "stdout"]
    notebook.cells = [cell for cell in notebook.cells if "book-only" not in cell.metadata.get("tags", [])]
    for cell in notebook.cells:
        if "outputs" in cell:
            for output in (output for output in cell.outputs if output.get("name") == "stderr"):
                output.text = "".join(f"Warning: {text}\n" for text in warnings_in(output.text))
            cell.outputs = [output for output in cell.outputs if output.get("text") != ""]
            cell.outputs = [output for output in cell.outputs if output.get("name") not in hidden]
            for output in (output for output in cell.outputs if "metadata" in output):
                output.metadata.setdefault("image/png", {})["alt"] = "A figure of the results in this section"
    exporter = HTMLExporter(
        template_name="basic", exclude_input=True, exclude_output_prompt=True, exclude_anchor_links=True
    )
    style, name = (book_root() / "book/_static/report.css").read_text(encoding="utf-8"), html.escape(title)
    body = exporter.from_notebook_node(notebook)[0]
    heading = "" if "<h1" in body else f"<h1>{name}</h1>\n"
    return (
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{name}</title>\n<style>\n{style}</style>\n{heading}{body}\n</html>\n"
    )
