"""Execute a notebook with papermill in a kernel of this very Python, hear its warnings, and stop it cleanly."""

import logging
import os
import signal
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from pathlib import Path
from queue import Empty
from subprocess import DEVNULL
from typing import Any

from jupyter_client import AsyncKernelManager, KernelManager
from jupyter_client.kernelspec import KernelSpecManager
from nbformat import NotebookNode
from traitlets.config import Config

from blmlib.progress import warnings_in

PATIENCE_SECONDS = 300  # papermill gives a kernel 60 to start and 4 to deliver an output, too few on a busy cluster
_SECONDS_TO_TIDY = 2  # for an interrupted cell to remove its drafts
_KERNEL_ARGUMENTS = (
    "--HistoryManager.hist_file=:memory:",
    "--IPKernelApp.log_level=CRITICAL",  # Jupyter interrupts a kernel to end it, and a busy one logs that as an error
    "--IPKernelApp.exec_lines=__import__('blmlib.startup').startup.shorten_warnings()",
)


def execute_in_kernel(
    content: NotebookNode,
    values: Mapping[str, Any],
    kernel: KernelManager | None = None,
    environment: Mapping[str, str] | None = None,
) -> tuple[NotebookNode, str | None]:
    """The notebook as far as it was executed, and why it failed if it did. Its warnings are raised again here.

    A `kernel` that is reused first forgets its variables, and takes on `environment`.
    """
    import papermill
    from nbclient.exceptions import DeadKernelError

    logging.getLogger("papermill").setLevel(logging.CRITICAL)
    stages, own_kernels = [content], []

    class OwnKernel(AsyncKernelManager):
        """Runs this very Python. Jupyter would take any kernel named python3 that the user has installed."""

        def __init__(self, **options: Any) -> None:
            super().__init__(**options, kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
            own_kernels.append(self)

    def execute() -> None:
        if kernel:
            _forget_variables(kernel, environment or {})
        papermill.execute_notebook(
            content,
            None,  # papermill would leave half a file on a full disk
            on_notebook_start=lambda notebook: stages.append(notebook),
            parameters=dict(values),
            kernel_name="python3",
            language="python",
            progress_bar=False,
            config=settings,
            kernel_manager_class=OwnKernel,
            km=kernel,
            extra_arguments=list(_KERNEL_ARGUMENTS),
            stderr_file=_WarningRelay(),
            start_timeout=PATIENCE_SECONDS,
            iopub_timeout=PATIENCE_SECONDS,
        )

    # In a thread of its own, since a KeyboardInterrupt inside papermill's event loop leaves tasks that complain.
    with _kernel_settings() as settings, ThreadPoolExecutor(1) as pool:
        execution = pool.submit(execute)
        try:
            while wait([execution], timeout=1).not_done:  # Windows cannot interrupt an endless wait
                pass
        finally:
            stop_kernels([kernel] if kernel else own_kernels, [execution], gently=len(stages) > 1)
    try:
        execution.result()
    except papermill.PapermillExecutionError as error:
        return stages[-1], f"{error.ename}: {error.evalue}"
    except DeadKernelError:
        return stages[-1], "The kernel died, perhaps for lack of memory"
    except RuntimeError as error:
        return stages[-1], f"The kernel did not answer: {error}"
    return stages[-1], None


def stop_kernels(kernels: Sequence[Any], work: Collection[Future[None]], gently: bool = True) -> None:
    """End the `work` that other threads do in these kernels, unless it is done. `kernels` may still grow.

    A kernel that is starting must not be stopped `gently`: it would print a traceback.
    """

    def tell(order: Callable[[Any], None]) -> None:
        for kernel in list(kernels):
            if process := getattr(kernel.provisioner, "process", None):
                with suppress(OSError, ValueError):  # it has ended, or Windows lacks the signal
                    order(process)

    if gently and wait(work, timeout=0).not_done:
        tell(lambda process: process.send_signal(signal.SIGINT))
        wait(work, timeout=_SECONDS_TO_TIDY)
    while wait(work, timeout=0.1).not_done:
        tell(lambda process: process.kill())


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
            extra_arguments=list(_KERNEL_ARGUMENTS),
            stdout=DEVNULL,
            stderr=DEVNULL,
        )
        try:
            yield kernel
        finally:
            kernel.shutdown_kernel(now=True)


class _WarningRelay:
    """papermill writes here what the cells write to stderr."""

    def write(self, text: str) -> None:
        for message in warnings_in(text):
            warnings.warn(message, stacklevel=1)

    def flush(self) -> None:
        pass


def _forget_variables(kernel: KernelManager, environment: Mapping[str, str]) -> None:
    client = kernel.blocking_client()
    client.start_channels(iopub=False, stdin=False, hb=False, control=False)
    try:
        code = f"get_ipython().reset(); __import__('blmlib.startup').startup.start_anew({dict(environment)!r})"
        client.execute(code, silent=True, allow_stdin=False)
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            with suppress(Empty):
                if client.get_shell_msg(timeout=0.2)["content"]["status"] == "ok":
                    return
                raise RuntimeError("it could not forget its variables")
            if not kernel.is_alive() or time.monotonic() > deadline:
                raise RuntimeError("it has died, or is stuck")
    finally:
        client.stop_channels()


@contextmanager
def _kernel_settings() -> Iterator[Config]:
    """Talk to the kernel through files where we can: kernels that start together cannot then pick one port."""
    with tempfile.TemporaryDirectory() as folder:
        usable = sys.platform != "win32" and len(folder) < 80  # a socket's path has about 100 bytes
        yield Config({"KernelManager": {"transport": "ipc", "ip": f"{folder}/kernel"}} if usable else {})
