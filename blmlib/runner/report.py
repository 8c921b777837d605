"""A user's own report: a sweep, and then a notebook on its records, as one HTML file with its exports."""

import html
import json
import math
import shutil
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import yaml

from blmlib.data.storage import require_writable, write_file
from blmlib.data.textfiles import read_json
from blmlib.errors import BlmlibError, InputError
from blmlib.runner.notebooks import Notebook, book_root, without_widgets
from blmlib.runner.sweep import Sweep
from blmlib.runner.workers import LocalWorkers

FORMAT = 1
MANIFEST = ".blmlib-report"  # lists what the last report wrote, so that the next removes nothing else
SECONDS_TO_START = 12  # of a notebook: its kernel, its imports and its figures


@dataclass(frozen=True)
class Page:
    """The notebook that reports on the runs, and its parameters besides `runs`, `only` and `export`."""

    notebook: str
    title: str
    values: Mapping[str, Any]


class Report:
    """Making one checks every parameter, file and model, and writes nothing."""

    def __init__(self, sweep: Mapping[str, Any], page: Page, out: Path, workers: int = 1) -> None:
        self.content, self.page, self.out, self.workers = sweep, page, out.expanduser(), workers
        if self.out.exists() and not (self.out / MANIFEST).exists() and (self.out.is_file() or any(self.out.iterdir())):
            raise InputError(f"{out} holds other files than a report. Give an empty or a new folder with --out.")
        file = self.out / "sweep.yml"
        try:
            self.sweep = Sweep(file, self.out / "runs", sweep)
            self.planned = self.sweep.plan()
        except InputError as error:  # the file is not written yet, and is no concern of the user's
            raise type(error)(str(error).removeprefix(str(file)).lstrip(":, ")) from None

    def forecast(self, seconds_for: Callable[[Sequence[Any]], float]) -> str:
        """How long it will take. `seconds_for` times a sample of the work of the configs that it is given."""
        pending = [cell.config for cell in self.sweep.pending(self.planned).values()]
        if not pending:
            return f"All {len(self.planned)} runs are recorded, so only the page is made."
        threads = torch.get_num_threads()
        torch.set_num_threads(max(1, threads // self.workers))
        try:
            seconds = (seconds_for(pending) + SECONDS_TO_START * len(pending)) / min(self.workers, len(pending))
        finally:
            torch.set_num_threads(threads)
        return (
            f"{len(pending)} of {len(self.planned)} runs are to do. That will take about "
            f"{duration(seconds + SECONDS_TO_START)}. If you stop it, the same command goes on where it was."
        )

    def make(self) -> Path:
        """Do the runs that have no record, and return the HTML file."""
        require_writable(self.out)
        earlier = read_json(self.out / MANIFEST)["files"] if (self.out / MANIFEST).is_file() else []
        self._note(earlier)
        unshared = json.loads(json.dumps(self.content))  # YAML would write a repeated list as a reference
        text = yaml.safe_dump(unshared, sort_keys=False, allow_unicode=True, default_flow_style=None)
        write_file(self.out / "sweep.yml", text.encode())
        if (summary := self.sweep.run(LocalWorkers(self.workers))).failed:
            raise BlmlibError(f"No report was made, since some runs failed.\n{summary}")
        with tempfile.TemporaryDirectory() as scratch:
            made, executed = Path(scratch), self.out / "runs/notebooks/report.ipynb"
            values = {"runs": self.sweep.folder, "only": ",".join(self.planned), "export": made, **self.page.values}
            Notebook.find(self.page.notebook).run({name: str(value) for name, value in values.items()}, executed)
            (made / "index.html").write_text(as_html(executed, self.page.title), encoding="utf-8")
            files = sorted(path.relative_to(made).as_posix() for path in made.rglob("*") if path.is_file())
            for path in self.out.rglob("*"):
                if path.relative_to(self.out).as_posix() in set(earlier) - set(files):
                    path.unlink()
            self._note(files)
            for name in files:
                (self.out / name).parent.mkdir(exist_ok=True)
                shutil.copyfile(made / name, self.out / name)
        return self.out / "index.html"

    def _note(self, files: list[str]) -> None:
        write_file(self.out / MANIFEST, json.dumps({"format": FORMAT, "files": files}).encode())


def duration(seconds: float) -> str:
    """As in `7 minutes` or `2.5 hours`."""
    if (minutes := math.ceil(seconds / 60)) < 100:
        return f"{minutes} minutes" if minutes > 1 else f"{minutes} minute"
    return f"{minutes / 60:.2g} hours" if minutes < 48 * 60 else f"{minutes / (24 * 60):,.0f} days"


def as_html(executed: Path, title: str) -> str:
    """The prose and the results of a notebook, in a page that needs no other file and no network."""
    from nbconvert import HTMLExporter

    notebook = without_widgets(executed)
    notebook.cells = [cell for cell in notebook.cells if "book-only" not in cell.metadata.get("tags", [])]
    for cell in notebook.cells:
        if "outputs" in cell:
            cell.outputs = [output for output in cell.outputs if output.output_type != "stream"]
            for output in cell.outputs:
                output.metadata.setdefault("image/png", {})["alt"] = "A figure of the results in this section"
    exporter = HTMLExporter(
        template_name="basic", exclude_input=True, exclude_output_prompt=True, exclude_anchor_links=True
    )
    style, name = (book_root() / "book/_static/report.css").read_text(encoding="utf-8"), html.escape(title)
    return (
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{name}</title>\n<style>\n{style}</style>\n<h1>{name}</h1>\n"
        f"{exporter.from_notebook_node(notebook)[0]}\n</html>\n"
    )
