"""The inner loop of `products.Plan`, compiled by LLVM for this very processor when it is first needed.

It multiplies small matrices where they lie. A BLAS would first copy them into a layout of its own, which costs as
much as the product when the inner size is 10 or 30, and MKL leaves half of an AMD processor's width unused.
"""

import ctypes
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from llvmlite import binding, ir

WIDTH = 16  # numbers in a vector: one register with AVX-512, two with AVX2, four on ARM
MOST_ROWS = 6  # of the result at a time. Their sums stay in registers, of which AVX2 has sixteen

# A step is a row of whole numbers: the sizes, and then a place for each operand. Offsets and strides are in bytes.
SIZES = ("stack", "rows", "inner", "vectors", "ending")
OPERANDS = ("out", "left", "right", "plus", "mask")
PLACE = ("array", "offset", "stack", "row", "column")
FIELDS = (*SIZES, *(f"{operand} {part}" for operand in OPERANDS for part in PLACE))
AS_IT_IS, RELU, MASKED = range(3)  # the endings
# An order is a few whole numbers too. Each thread that gets it takes the next task, until none is left.
ORDER = ("next task", "tasks", "first steps", "steps", "arrays")

_WHOLE, _LANE = ir.IntType(64), ir.IntType(32)
_compiling = threading.Lock()


def worker(bytes_a_number: int) -> Callable[[int], None]:
    """A C function that takes the address of an order, for numbers of 4 or 8 bytes."""
    with _compiling:
        return _compiled(bytes_a_number)[0]


@cache
def _compiled(bytes_a_number: int) -> tuple[Any, Any]:
    """The function, and the engine that holds its code."""
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    processor = {"cpu": binding.get_host_cpu_name(), "features": binding.get_host_cpu_features().flatten()}
    machine = binding.Target.from_default_triple().create_target_machine(**processor, opt=2)
    module = binding.parse_assembly(str(_Writer(bytes_a_number).module))
    engine = binding.create_mcjit_compiler(module, machine)
    passes = binding.create_pass_builder(machine, binding.create_pipeline_tuning_options(speed_level=1))
    passes.getModulePassManager().run(module, passes)
    engine.finalize_object()
    return ctypes.CFUNCTYPE(None, ctypes.c_void_p)(engine.get_function_address("work")), engine


class _Writer:
    """Writes the function. Each method emits the instructions that its name says, and computes nothing itself."""

    def __init__(self, bytes_a_number: int) -> None:
        self.number = ir.FloatType() if bytes_a_number == 4 else ir.DoubleType()
        self.vector, self.alignment = ir.VectorType(self.number, WIDTH), bytes_a_number
        self.module = ir.Module()
        signature = ir.FunctionType(self.vector, [self.vector] * 3)
        self.multiply_add = ir.Function(self.module, signature, f"llvm.fmuladd.v{WIDTH}f{8 * bytes_a_number}")
        function = ir.Function(self.module, ir.FunctionType(ir.VoidType(), [_WHOLE.as_pointer()]), "work")
        self.code = ir.IRBuilder(function.append_basic_block())
        self.sums = [self.code.alloca(self.vector) for _ in range(MOST_ROWS)]
        self.do_tasks(function.args[0])
        self.code.ret_void()

    def do_tasks(self, counter: Any) -> None:
        code = self.code
        order = self.read_row(code.ptrtoint(counter, _WHOLE), ORDER)
        with self.counting(_WHOLE(0), order["tasks"]):
            task = code.atomic_rmw("add", counter, _WHOLE(1), "monotonic")
            with code.if_then(code.icmp_signed("<", task, order["tasks"])):
                span = self.read_row(self.moved(order["first steps"], task, _WHOLE(8)), ("first", "end"))
                with self.counting(span["first"], span["end"]) as number:
                    step = self.read_row(self.moved(order["steps"], number, _WHOLE(8 * len(FIELDS))), FIELDS)
                    self.do_step(step, order["arrays"])

    def do_step(self, step: dict[str, Any], arrays: Any) -> None:
        code, starts = self.code, {}
        for name in OPERANDS:
            array = code.load(self.pointer(self.moved(arrays, step[f"{name} array"], _WHOLE(8)), _WHOLE))
            starts[name] = code.add(array, step[f"{name} offset"])
        tiles = code.sdiv(code.add(step["rows"], _WHOLE(MOST_ROWS - 1)), _WHOLE(MOST_ROWS))
        # The rows are dealt out evenly, since a tile of one or two would leave the processor waiting.
        least, spare = code.sdiv(step["rows"], tiles), code.srem(step["rows"], tiles)
        with self.counting(_WHOLE(0), step["stack"]) as matrix, self.counting(_WHOLE(0), tiles) as tile:
            is_taller = code.icmp_signed("<", tile, spare)
            first = code.add(code.mul(tile, least), code.select(is_taller, tile, spare))
            height = code.add(least, code.zext(is_taller, _WHOLE))
            at = {name: self.moved(start, matrix, step[f"{name} stack"]) for name, start in starts.items()}
            at |= {name: self.moved(at[name], first, step[f"{name} row"]) for name in at if name != "right"}
            for rows in range(1, MOST_ROWS + 1):
                has_those_rows = code.icmp_signed("==", height, _WHOLE(rows))
                with code.if_then(has_those_rows), self.counting(_WHOLE(0), step["vectors"]) as column:
                    across = code.mul(column, _WHOLE(WIDTH * self.alignment))
                    self.do_tile(
                        step, {name: at[name] if name == "left" else code.add(at[name], across) for name in at}, rows
                    )

    def do_tile(self, step: dict[str, Any], corner: dict[str, Any], rows: int) -> None:
        """out[r] = plus[r] + the sum over k of left[r, k] * right[k], for a few rows r of one vector each."""
        code, sums, zeros = self.code, self.sums[:rows], self.vector(None)

        def row_of(name: str, row: Any) -> Any:
            return self.pointer(self.moved(corner[name], row, step[f"{name} row"]), self.vector)

        for row, total in enumerate(sums):
            code.store(code.load(row_of("plus", _WHOLE(row)), align=self.alignment), total)
        with self.counting(_WHOLE(0), step["inner"]) as k:
            right = code.load(row_of("right", k), align=self.alignment)
            column = self.moved(corner["left"], k, step["left column"])
            for row, total in enumerate(sums):
                left = code.load(self.pointer(self.moved(column, _WHOLE(row), step["left row"]), self.number))
                code.store(code.call(self.multiply_add, [self.repeated(left), right, code.load(total)]), total)
        for ending in (RELU, MASKED):
            with code.if_then(code.icmp_signed("==", step["ending"], _WHOLE(ending))):
                for row, total in enumerate(sums):
                    sign = code.load(total if ending == RELU else row_of("mask", _WHOLE(row)), align=self.alignment)
                    # Asked this way round, NaN stays NaN, as in PyTorch.
                    code.store(code.select(code.fcmp_ordered("<=", sign, zeros), zeros, code.load(total)), total)
        for row, total in enumerate(sums):
            code.store(code.load(total), row_of("out", _WHOLE(row)), align=self.alignment)

    @contextmanager
    def counting(self, first: Any, end: Any) -> Iterator[Any]:
        """`for n in range(first, end)`."""
        code, before = self.code, self.code.block
        test, body, after = (code.append_basic_block() for _ in range(3))
        code.branch(test)
        code.position_at_end(test)
        count = code.phi(_WHOLE)
        count.add_incoming(first, before)
        code.cbranch(code.icmp_signed("<", count, end), body, after)
        code.position_at_end(body)
        yield count
        count.add_incoming(code.add(count, _WHOLE(1)), code.block)
        code.branch(test)
        code.position_at_end(after)

    def read_row(self, address: Any, names: tuple[str, ...]) -> dict[str, Any]:
        places = (self.pointer(self.code.add(address, _WHOLE(8 * place)), _WHOLE) for place in range(len(names)))
        return {name: self.code.load(place) for name, place in zip(names, places, strict=True)}

    def moved(self, address: Any, steps: Any, stride: Any) -> Any:
        return self.code.add(address, self.code.mul(steps, stride))

    def pointer(self, address: Any, kind: Any) -> Any:
        return self.code.inttoptr(address, kind.as_pointer())

    def repeated(self, number: Any) -> Any:
        first = self.code.insert_element(self.vector(None), number, _LANE(0))
        return self.code.shuffle_vector(first, first, ir.VectorType(_LANE, WIDTH)(None))
