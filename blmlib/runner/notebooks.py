"""Find a notebook, check its parameters, and run it with papermill."""

import ast
import logging
import os
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from subprocess import DEVNULL
from typing import Any

import jupytext
import nbformat
from jupyter_client import AsyncKernelManager, KernelManager
from jupyter_client.kernelspec import KernelSpecManager
from nbformat import NotebookNode
from pydantic import create_model
from traitlets.config import Config

from blmlib.data.storage import require_writable
from blmlib.errors import BlmlibError, InputError, suggest
from blmlib.experiments.parameters import Parameters, assigned_values, import_class

PATIENCE_SECONDS = 300  # papermill gives a kernel 60 to start and 4 to deliver an output, too few on a busy cluster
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
        path = Path(name).expanduser()
        if path.suffix not in (".py", ".ipynb") or not path.is_file():
            if str(name).removesuffix(".ipynb") not in ours:
                raise InputError(f"There is no notebook {str(name)!r}. {suggest(path.stem, ours)}")
            path = ours[path.stem]
        try:
            return cls(path, jupytext.read(path))
        except ValueError as error:
            raise InputError(f"{path} is not a readable notebook: {error}") from None

    @property
    def defaults(self) -> dict[str, Any]:
        """The values in the `parameters` cell."""
        cells = [cell.source for cell in self.content.cells if "parameters" in cell.metadata.get("tags", [])]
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
        return self.schema.check({**self.defaults, **values})

    def run(self, values: Mapping[str, Any], out: Path) -> None:
        """Check `values`, and execute with them."""
        checked = self.check(values)
        self.execute({name: getattr(checked, name) for name in values}, out)

    def execute(self, values: Mapping[str, Any], out: Path, kernel: KernelManager | None = None) -> None:
        """Execute a copy into `out`, which is kept even if a cell fails. `kernel` is from `reusable_kernel`."""
        import papermill
        from nbclient.exceptions import DeadKernelError

        if out.suffix != ".ipynb" or out.resolve().with_suffix("") == self.path.resolve().with_suffix(""):
            raise InputError(f"{out}: the executed copy needs a name of its own that ends in .ipynb.")
        require_writable(out.parent)
        content = jupytext.reads(jupytext.writes(self.content, "ipynb"), "ipynb")
        content.metadata.pop("jupytext", None)  # unpaired, so that saving the copy cannot overwrite a source
        if kernel:
            _forget_variables(kernel)
        logging.getLogger("papermill").setLevel(logging.ERROR)
        try:
            with _kernel_settings() as settings:
                papermill.execute_notebook(
                    content,
                    str(out.resolve()).replace("{", "{{").replace("}", "}}"),  # papermill fills in braces
                    parameters=dict(values),
                    kernel_name="python3",
                    language="python",
                    progress_bar=False,
                    request_save_on_cell_execute=False,
                    config=settings,
                    kernel_manager_class=_OwnKernel,
                    km=kernel,
                    start_timeout=PATIENCE_SECONDS,
                    iopub_timeout=PATIENCE_SECONDS,
                )
        except papermill.PapermillExecutionError as error:
            raise NotebookFailed(f"{error.ename}: {error.evalue} (see {out})") from None
        except DeadKernelError:
            raise NotebookFailed(f"The kernel died, perhaps for lack of memory (see {out}).") from None


@contextmanager
def reusable_kernel(folder: Path, environment: Mapping[str, str]) -> Iterator[KernelManager]:
    """For notebooks that run one after another, and so import PyTorch once. Each starts without variables."""
    with _kernel_settings() as settings:
        kernel = KernelManager(
            config=settings,
            kernel_spec_manager=KernelSpecManager(kernel_dirs=[]),
            client_class="jupyter_client.asynchronous.AsyncKernelClient",  # the kind that papermill needs
        )
        kernel.start_kernel(
            cwd=str(folder),
            env={**os.environ, **environment},
            extra_arguments=["--HistoryManager.hist_file=:memory:"],
            stdout=DEVNULL,
            stderr=DEVNULL,
        )
        try:
            yield kernel
        finally:
            kernel.shutdown_kernel(now=True)


def without_widgets(executed: Path) -> NotebookNode:
    """A notebook for a still page. A model's download leaves widgets, which would load scripts from other hosts."""
    content: NotebookNode = nbformat.read(executed, 4)
    content.metadata.pop("widgets", None)
    for cell in content.cells:
        if "outputs" in cell:
            cell.outputs = [output for output in cell.outputs if _WIDGET not in output.get("data", {})]
    return content


def _forget_variables(kernel: KernelManager) -> None:
    client = kernel.blocking_client()
    client.start_channels()
    try:
        client.wait_for_ready(PATIENCE_SECONDS)
        client.execute("get_ipython().reset(); __import__('gc').collect()", silent=True, reply=True)
    finally:
        client.stop_channels()


class _OwnKernel(AsyncKernelManager):
    """Runs this very Python. Jupyter would take any kernel named python3 that the user has installed."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options, kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))


@contextmanager
def _kernel_settings() -> Iterator[Config]:
    """Talk to the kernel through files where we can: kernels that start together cannot then pick one port."""
    with tempfile.TemporaryDirectory() as folder:
        usable = sys.platform != "win32" and len(folder) < 80  # a socket's path has about 100 bytes
        yield Config({"KernelManager": {"transport": "ipc", "ip": f"{folder}/kernel"}} if usable else {})
