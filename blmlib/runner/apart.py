"""Work on a GPU in a process that then ends. A process holds some of a GPU's memory for as long as it lives."""

import os
import pickle
import subprocess
import sys
import warnings
from collections.abc import Callable, Collection
from typing import Any, TypeVar

from blmlib.errors import BlmlibError, InputError, StorageError, Unavailable

Result = TypeVar("Result")


def may_use_gpu(devices: Collection[str]) -> bool:
    """Whether work for any of these values of `device` could go to a GPU of this machine."""
    from blmlib.models.devices import pick_device

    return any(device != "cpu" for device in devices) and pick_device("auto").type != "cpu"


def call_apart(function: Callable[..., Result], *arguments: Any) -> Result:
    """`function(*arguments)` in a new process, with its progress, its warnings and its message if it fails.

    Only the two processes ever see what is pickled here.
    """
    done = subprocess.run(
        [sys.executable, "-P", "-m", __name__],
        input=pickle.dumps((function, arguments)),
        stdout=subprocess.PIPE,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},  # a user's own classes may be among the arguments
        check=False,
    )
    if done.returncode:
        raise BlmlibError(f"The process that was using the GPU ended with status {done.returncode}.")
    result, heard = pickle.loads(done.stdout)
    for message in heard:
        warnings.warn(message, stacklevel=2)
    if isinstance(result, BlmlibError):
        raise result
    return result


def _main() -> None:
    answer = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # nothing else may write into the answer
    with warnings.catch_warnings(record=True) as heard, answer:
        function, arguments = pickle.load(sys.stdin.buffer)
        try:
            result = function(*arguments)
        except BlmlibError as error:  # a subclass may need other arguments than its message
            kind = next(
                each for each in (Unavailable, InputError, StorageError, BlmlibError) if isinstance(error, each)
            )
            result = kind(str(error))
        pickle.dump((result, [str(each.message) for each in heard]), answer)


if __name__ == "__main__":
    try:
        _main()
    except KeyboardInterrupt:  # Ctrl-C reaches the caller too, which says so
        sys.exit(130)
