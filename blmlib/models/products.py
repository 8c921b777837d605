"""Thousands of small matrix products in one call, in an order that keeps their operands in a core's own cache.

A plan is written once for each shape, as plain loops over NumPy views of empty arrays. Running it does the same
products on tensors of those shapes. Since a view lies inside its array, no step can reach outside a tensor.
"""

import ctypes
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from blmlib.models import machine_code
from blmlib.models.machine_code import WIDTH

# PyTorch's idle threads spin for some milliseconds, and would take the cores from any others. So we borrow its own.
_ON_TORCH_THREADS = getattr(ctypes.CDLL(torch._C.__file__), "GOMP_parallel", None)


def whole_vectors(count: int) -> int:
    """`count`, rounded up to a multiple of `WIDTH`."""
    return count + -count % WIDTH


class Plan:
    """Products of float32 or float64 arrays, in tasks. Tasks run at once, so no two may write to one place."""

    def __init__(self, dtype: torch.dtype) -> None:
        self._dtype, self._arrays = dtype, dict[str, np.ndarray]()
        self._steps: list[list[int]] = []
        self._first_steps: list[int] = []
        self.array("zeros", WIDTH)

    def array(self, name: str, *shape: int) -> np.ndarray:
        """A stand-in for the tensor of that name. It is never read or written, and so takes no memory."""
        self._arrays[name] = np.empty(shape, {torch.float32: np.float32, torch.float64: np.float64}[self._dtype])
        return self._arrays[name]

    def begin_task(self) -> None:
        """The products from here on are done in order, by one thread."""
        self._first_steps.append(len(self._steps))

    def multiply(
        self,
        out: np.ndarray,
        left: np.ndarray,
        right: np.ndarray,
        plus: np.ndarray | None = None,
        relu: bool = False,
        where_positive: np.ndarray | None = None,
    ) -> None:
        """`out = left @ right + plus`, for matrices or stacks of them. `relu` and `where_positive` then zero a part.

        `left` may have any strides. The rows of the others must be contiguous, and a multiple of `WIDTH` long.
        """
        stack, rows, columns = out.shape if out.ndim == 3 else (1, *out.shape)
        inner = left.shape[-1]
        if plus is None:
            plus = self.array("zeros", max(columns, len(self._arrays["zeros"])))[:columns]
        shapes = [(stack, *each) for each in ((rows, columns), (rows, inner), (inner, columns))]
        operands = out, left, right, plus, out if where_positive is None else where_positive
        views = [np.broadcast_to(*each) for each in zip(operands, [*shapes, shapes[0], shapes[0]], strict=True)]
        if columns % WIDTH or any(view.strides[2] != view.itemsize for view in (views[0], *views[2:])):
            raise ValueError(f"The rows of a product must be contiguous, and a multiple of {WIDTH} long.")
        ending = machine_code.RELU if relu else machine_code.AS_IT_IS if where_positive is None else machine_code.MASKED
        places = [number for view in views for number in self._place(view)]
        self._steps.append([stack, rows, inner, columns // WIDTH, ending, *places])

    def run(self, **given: Tensor) -> dict[str, Tensor]:
        """Do the products, and give every tensor by name. Those that are not `given` start with any content."""
        tensors = {name: tensor.contiguous() for name, tensor in given.items()}
        tensors["zeros"] = torch.zeros(self._arrays["zeros"].shape, dtype=self._dtype, device="cpu")
        for name, array in self._arrays.items():
            if name not in tensors:
                tensors[name] = torch.empty(array.shape, dtype=self._dtype, device="cpu")
            tensor = tensors[name]
            if (tensor.shape, tensor.dtype, tensor.is_cpu) != (array.shape, self._dtype, True):
                raise ValueError(f"{name} must be {self._dtype} {array.shape} on the CPU, and not {tensor.shape}.")
        addresses = np.array([tensors[name].data_ptr() for name in self._arrays], np.uint64)
        tables, tasks = (*self._tables, addresses), len(self._first_steps)
        order = np.array([0, tasks, *(table.ctypes.data for table in tables)], np.uint64)
        work, threads = machine_code.worker(self._dtype.itemsize), min(tasks, torch.get_num_threads())
        if threads == 1:
            work(order.ctypes.data)
        elif _ON_TORCH_THREADS:
            _ON_TORCH_THREADS(work, ctypes.c_void_p(order.ctypes.data), torch.get_num_threads(), 0)
        else:
            with ThreadPoolExecutor(threads) as pool:
                list(pool.map(work, [order.ctypes.data] * threads))
        return tensors

    @cached_property
    def _tables(self) -> tuple[np.ndarray, np.ndarray]:
        return np.array([*self._first_steps, len(self._steps)], np.int64), np.array(self._steps, np.int64)

    def _place(self, view: np.ndarray) -> list[int]:
        """Which array the view is of, where it starts in it, and its strides."""
        for number, array in enumerate(self._arrays.values()):
            if np.may_share_memory(view, array):
                return [number, view.ctypes.data - array.ctypes.data, *view.strides]
        raise ValueError("An operand is a copy, and no view of one of the plan's arrays.")
