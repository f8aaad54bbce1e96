"""Vector instructions for kernels: all of the package's raw LLVM.

`Lanes` are sixteen single-precision numbers that kernels treat as one, held in vector registers.
Loops over short rows do not vectorise well by themselves: each pays for alias checks and keeps its sums in memory.
Arithmetic operators work on two `Lanes`. The operations exist only inside kernels.
"""

import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic, models, overload, register_model

from dasknet.numerics.arrays import Floats

WIDTH = 16
BYTE_LANES = 64
SATURATED = 255
_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)


class Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_LANES = Lanes()
register_model(Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def padded(values: Floats) -> Floats:
    """A matrix as `load` needs it: float32, C-ordered, with zero columns up to a multiple of the lane width.

    It starts on a cache line, so that no load of sixteen lanes takes two.
    """
    rows, columns = len(values), values.shape[1] + -values.shape[1] % WIDTH
    memory = np.zeros(rows * columns + WIDTH, np.float32)
    matrix = memory[-memory.ctypes.data // memory.itemsize % WIDTH :][: rows * columns].reshape(rows, columns)
    matrix[:, : values.shape[1]] = values
    return matrix


def _intrinsic(typer: Callable[..., Any]) -> Any:
    return intrinsic(typer)


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind = signature.args[0]
    array = context.make_array(kind)(context, builder, values[0])
    index = [context.cast(builder, values[i], signature.args[i], types.intp) for i in (1, 2)]
    return builder.bitcast(cgutils.get_item_pointer(context, builder, kind, array, index), _VECTOR.as_pointer())


def _shuffled(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(ir.IntType(32), WIDTH), order))


@_intrinsic
def load(_: Any, array: Any, row: Any, column: Any) -> Any:
    """`array[row, column : column + WIDTH]` of a C-ordered float32 matrix, unchecked."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=4, typ=_VECTOR)

    return (_LANES(array, row, column), emit) if array.dtype == types.float32 and array.layout == "C" else None


@_intrinsic
def store(_: Any, array: Any, row: Any, column: Any, lanes: Any) -> Any:
    """The reverse of `load`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[3], _address(context, builder, signature, values), align=4)

    return types.void(array, row, column, lanes), emit


@_intrinsic
def broadcast(_: Any, number: Any) -> Any:
    """The same number in every lane."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        single = context.cast(builder, values[0], number, types.float32)
        return _shuffled(builder, builder.insert_element(_VECTOR(ir.Undefined), single, ir.IntType(32)(0)), [0] * WIDTH)

    return _LANES(number), emit


@_intrinsic
def if_above(_: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    """In each lane, `then if left > right else otherwise`. NaN is above nothing and below nothing."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *values[:2]), *values[2:])

    return _LANES(left, right, then, otherwise), emit


@_intrinsic
def total(_: Any, lanes: Any) -> Any:
    """The sum of the lanes."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector, half = values[0], WIDTH // 2
        while half:
            vector = builder.fadd(vector, _shuffled(builder, vector, [lane ^ half for lane in range(WIDTH)]))
            half //= 2
        return builder.extract_element(vector, ir.IntType(32)(0))

    return types.float32(lanes), emit


def _define(operation: Callable[..., Any], instruction: str) -> None:
    @_intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return getattr(builder, instruction)(*values, flags=["contract"])

        return _LANES(left, right), emit

    overload(operation, strict=False)(
        lambda left, right: (lambda left, right: apply(left, right)) if left == right == _LANES else None
    )


for _name, _instruction in (("add", "fadd"), ("sub", "fsub"), ("mul", "fmul"), ("truediv", "fdiv")):
    _define(getattr(operator, _name), _instruction)
    _define(getattr(operator, "i" + _name), _instruction)


def unsaturated_lanes(positions: int, step: int) -> Any:
    """Compile `mask(tables, first, count, codes, start)`, for `tables` of bytes (tables x 256 codes x BYTE_LANES).

    Bit l of the mask is set if, at any of the `positions` p from `start` on, the sum over t < count of
    tables[first + t, codes[p + step t], l] is under 255. numba cannot keep sums of bytes in registers or turn them
    into a mask.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        tables, codes = (context.make_array(signature.args[i])(context, builder, arguments[i]).data for i in (0, 3))
        first, count, start = (arguments[i] for i in (1, 2, 4))
        vector, index = ir.VectorType(ir.IntType(8), BYTE_LANES), count.type
        binary = ir.FunctionType(vector, [vector] * 2)
        add, least = (
            cgutils.get_or_insert_function(builder.module, binary, f"{name}.v{BYTE_LANES}i8")
            for name in ("llvm.uadd.sat", "llvm.umin")
        )
        sums = [cgutils.alloca_once_value(builder, vector([0] * BYTE_LANES)) for _ in range(positions)]
        rows = builder.bitcast(tables, vector.as_pointer())
        with cgutils.for_range(builder, count) as loop:
            table = builder.gep(rows, [builder.mul(builder.add(first, loop.index), index(256))])
            ahead = builder.gep(codes, [builder.add(start, builder.mul(loop.index, index(step)))])
            for offset, running in enumerate(sums):
                code = builder.zext(builder.load(builder.gep(ahead, [index(offset)])), index)
                row = builder.load(builder.gep(table, [code]), align=1)
                builder.store(builder.call(add, [builder.load(running), row]), running)
        lowest = reduce(lambda *pair: builder.call(least, pair), map(builder.load, sums))
        unsaturated = builder.icmp_unsigned("!=", lowest, vector([SATURATED] * BYTE_LANES))
        return builder.zext(builder.bitcast(unsaturated, ir.IntType(BYTE_LANES)), ir.IntType(64))

    @_intrinsic
    def mask(_: Any, tables: Any, first: Any, count: Any, codes: Any, start: Any) -> Any:
        return types.int64(tables, types.int64, types.int64, codes, types.int64), emit

    return mask


lowest_bit: Any = trailing_zeros
"""The position of an integer's lowest set bit."""
