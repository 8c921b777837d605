"""Find a notebook, check its parameters, and run it with papermill."""

import ast
import os
import warnings
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import jupytext
import nbformat
from jupyter_client import KernelManager
from nbformat import NotebookNode
from pydantic import create_model

from blmlib.data.storage import require_writable, write_file
from blmlib.errors import BlmlibError, InputError, StorageError, shorten, suggest
from blmlib.experiments.parameters import Parameters, assigned_values, import_class
from blmlib.experiments.storable import require_storable, usable_path
from blmlib.runner.kernels import PATIENCE_SECONDS as PATIENCE_SECONDS
from blmlib.runner.kernels import execute_in_kernel
from blmlib.runner.kernels import reusable_kernel as reusable_kernel

Schema = TypeVar("Schema", bound=Parameters)
_WIDGET = "application/vnd.jupyter.widget-view+json"


class NotebookFailed(BlmlibError):
    """A cell raised an error, or the kernel died."""


def book_root() -> Path:
    """The folder with `notebooks/`, `book/` and the book's configuration: in the wheel, or else the checkout."""
    package = Path(__file__).parents[1]
    return package / "_book" if (package / "_book" / "_toc.yml").is_file() else package.parent


def book_results() -> Path:
    """The folder of the book's own run records."""
    return book_root() / "book/results"


@dataclass(frozen=True)
class Notebook:
    """A notebook file, paired .py or .ipynb."""

    path: Path
    content: NotebookNode

    @classmethod
    def find(cls, name: str | Path) -> "Notebook":
        """A path, or the name of one of the book's notebooks, such as `train`."""
        ours = {path.stem: path for path in sorted((book_root() / "notebooks").glob("*.py"))}
        path = usable_path(Path(name))
        if path.suffix in (".py", ".ipynb") and os.path.isfile(path):  # noqa: PTH113  (Path's raises on a long path)
            notebook = cls(path, _read(path))
            notebook._warn_if_twin_differs()
            return notebook
        if str(name).removesuffix(".ipynb") not in ours:
            raise InputError(f"There is no notebook {shorten(str(name), 200)}. {suggest(path.stem, ours)}")
        return cls(ours[path.stem], _read(ours[path.stem]))

    @property
    def parameter_cells(self) -> list[str]:
        """The source of the cells that are tagged `parameters`."""
        return [cell.source for cell in self.content.cells if "parameters" in cell.metadata.get("tags", [])]

    @property
    def defaults(self) -> dict[str, Any]:
        """The values in the `parameters` cell."""
        cells = self.parameter_cells
        try:
            return {name: ast.literal_eval(value) for cell in cells for name, value in assigned_values(cell).items()}
        except (ValueError, SyntaxError):
            raise InputError(
                f"{self.path}: the parameters cell may only give plain values, such as epochs = 30."
            ) from None

    @property
    def schema(self) -> type[Parameters]:
        """The class named in the metadata as `blmlib: {config: module.Class}`, or one made from the defaults."""
        name = self.content.metadata.get("blmlib", {}).get("config")
        if name is None:
            fields: dict[str, Any] = {
                key: (Any if value is None else type(value), value) for key, value in self.defaults.items()
            }
            return create_model("NotebookParameters", __base__=Parameters, **fields)
        module, _, attribute = name.rpartition(".")
        try:
            schema = import_class(module, attribute)
        except (ImportError, AttributeError, ValueError) as error:
            raise InputError(f"{self.path}: its config class {name} cannot be imported: {error}") from None
        if not (isinstance(schema, type) and issubclass(schema, Parameters)):
            raise InputError(f"{self.path}: its config class {name} is not a blmlib.experiments.parameters.Parameters.")
        return schema

    def check(self, values: Mapping[str, Any]) -> Parameters:
        """The notebook's defaults with `values` over them, with names and types checked."""
        return checked_parameters(self.schema, {**self.defaults, **values})

    def run(self, values: Mapping[str, Any], out: Path) -> None:
        """Check `values`, and execute with them."""
        checked = self.check(values)
        self.execute({name: getattr(checked, name) for name in values}, out)

    @property
    def is_the_books(self) -> bool:
        """Whether this is one of blmlib's own notebooks, and no copy."""
        return self.path.resolve().parent == (book_root() / "notebooks").resolve()

    def execute(
        self,
        values: Mapping[str, Any],
        out: Path,
        kernel: KernelManager | None = None,
        environment: Mapping[str, str] | None = None,
    ) -> None:
        """Execute a copy into `out`, which is kept even if a cell fails.

        `kernel` is from `reusable_kernel`, and `environment` has further variables for it.
        """
        out = usable_path(out)
        if (
            out.suffix != ".ipynb"
            or out.is_dir()
            or out.resolve().with_suffix("") == self.path.resolve().with_suffix("")
        ):
            raise InputError(f"{out}: the executed copy needs a name of its own that ends in .ipynb.")
        require_writable(out.parent)
        content = jupytext.reads(jupytext.writes(self.content, "ipynb"), "ipynb")
        content.metadata.pop("jupytext", None)  # unpaired, so that saving the copy cannot overwrite a source
        if values:  # such a cell gives the answer for the notebook's defaults
            content.cells = [cell for cell in content.cells if "conclusion" not in cell.metadata.get("tags", [])]
        executed, failure = execute_in_kernel(content, values, kernel, environment)
        try:
            write_file(out.resolve() if out.is_symlink() else out, nbformat.writes(executed).encode(errors="replace"))
        except StorageError:
            if failure:
                raise NotebookFailed(failure) from None
            raise
        if failure:
            raise NotebookFailed(f"{failure} (see {out})")

    def _warn_if_twin_differs(self) -> None:
        """An editor changes one file of a pair, and the other then holds the old code."""
        twin = self.path.with_suffix(".py" if self.path.suffix == ".ipynb" else ".ipynb")
        if not self.content.metadata.get("jupytext", {}).get("formats") or not os.path.isfile(twin):  # noqa: PTH113
            return
        if self.path.suffix == ".py" and self.path.stat().st_mtime > twin.stat().st_mtime:
            return  # the source was edited, and is what runs
        with suppress(InputError):  # a twin that is no notebook is not the one that was meant
            if _sources(_read(twin)) != _sources(self.content):
                warnings.warn(
                    f"{self.path} is the file that runs, but {twin.name} beside it has other cells. "
                    f"If your edits are there, run {twin} instead.",
                    stacklevel=3,
                )


def checked_parameters(schema: type[Schema], values: Mapping[str, Any]) -> Schema:
    """`values` as `schema`, if a notebook and a record can hold them."""
    require_storable(values)
    checked = schema.check(values)
    require_storable(vars(checked))  # a text may have become a number
    return checked


def without_widgets(executed: Path) -> NotebookNode:
    """A notebook for a still page. A model's download leaves widgets, which would load scripts from other hosts."""
    content: NotebookNode = nbformat.read(executed, 4)
    content.metadata.pop("widgets", None)
    for cell in content.cells:
        if "outputs" in cell:
            cell.outputs = [output for output in cell.outputs if _WIDGET not in output.get("data", {})]
    return content


def _read(path: Path) -> NotebookNode:
    try:
        return jupytext.read(path)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not a readable notebook: {error}") from None


def _sources(content: NotebookNode) -> list[str]:
    return [source for cell in content.cells if (source := cell.source.strip())]
