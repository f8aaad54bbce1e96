"""The scanning kernel: a vector filter that loses no hit, and an exact score for what passes it.

A *lane* is one strand of one motif. For every four positions of a lane, a table holds the loss of each of the 256
words of four bases as one byte, scaled so that the cut-off is 254 and rounded down. A few saturating vector
additions then rule out a position for `LANES` lanes at once.
"""

from functools import reduce
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic

from dasknet.numerics.arrays import Integers
from dasknet.numerics.compiled import kernel

LANES = 64
WORD = 4
WORDS = 4**WORD
FAILED = 255
STRIDE = 4


def _filter(positions: int) -> Any:
    """Compile `passing(tables, first, count, words, start)`, a mask of the lanes that pass at any of a few positions.

    Lane l passes at p if the sum over t < count of tables[first + t, words[p + 4 t], l] is under 255. numba cannot
    keep sums of bytes in registers or turn them into a mask, so this is written in LLVM's portable vector operations.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        tables, words = (context.make_array(signature.args[i])(context, builder, arguments[i]).data for i in (0, 3))
        first, count, start = (arguments[i] for i in (1, 2, 4))
        vector, index = ir.VectorType(ir.IntType(8), LANES), count.type
        add, least = (
            cgutils.get_or_insert_function(builder.module, ir.FunctionType(vector, [vector] * 2), f"{name}.v{LANES}i8")
            for name in ("llvm.uadd.sat", "llvm.umin")
        )
        totals = [cgutils.alloca_once_value(builder, vector([0] * LANES)) for _ in range(positions)]
        rows = builder.bitcast(tables, vector.as_pointer())
        with cgutils.for_range(builder, count) as loop:
            table = builder.gep(rows, [builder.mul(builder.add(first, loop.index), index(WORDS))])
            ahead = builder.gep(words, [builder.add(start, builder.mul(loop.index, index(WORD)))])
            for offset, total in enumerate(totals):
                word = builder.zext(builder.load(builder.gep(ahead, [index(offset)])), index)
                row = builder.load(builder.gep(table, [word]), align=1)
                builder.store(builder.call(add, [builder.load(total), row]), total)
        lowest = reduce(lambda *pair: builder.call(least, pair), map(builder.load, totals))
        passing = builder.icmp_unsigned("!=", lowest, vector([FAILED] * LANES))
        return builder.zext(builder.bitcast(passing, ir.IntType(LANES)), ir.IntType(64))

    def passing(_context: Any, tables: Any, first: Any, count: Any, words: Any, start: Any) -> Any:
        return types.int64(tables, types.int64, types.int64, words, types.int64), generate

    return intrinsic(passing)


passing_in_stride, passing_at = _filter(STRIDE), _filter(1)
lowest_bit: Any = trailing_zeros


@kernel
def find_hits(
    bases: Integers,
    words: Integers,
    tables: Integers,
    first_tables: Integers,
    losses: Integers,
    lanes: Integers,
    hits: Integers,
) -> int:
    """Fill `hits` (position, lane, loss, loss in the core) as far as it has room, and return how many there are.

    bases: 0 to 3, or 4 where no hit may lie, and end with enough 4s for the widest lane and two strides
    words: the four bases from each position on
    tables: (tables, WORDS, LANES); lane group g has those from first_tables[g] up to first_tables[g + 1]
    losses: (lanes, width, 5); the last column exceeds every cut-off
    lanes: (lanes, 4), the width, the allowed loss, and the start and end of the core
    """
    found = 0
    for group in range(len(first_tables) - 1):
        first = first_tables[group]
        count = first_tables[group + 1] - first
        for start in range(0, len(words) - WORD * count - STRIDE, STRIDE):
            if not passing_in_stride(tables, first, count, words, start):
                continue
            for position in range(start, start + STRIDE):
                passing = passing_at(tables, first, count, words, position)
                while passing and bases[position] < 4:
                    lane = np.uint64(group * LANES + lowest_bit(passing))
                    passing &= passing - 1
                    loss = core_loss = 0
                    for i in range(lanes[lane, 0]):
                        step = losses[lane, np.uint64(i), bases[np.uint64(position + i)]]
                        loss += step
                        core_loss += step * ((lanes[lane, 2] <= i) & (i < lanes[lane, 3]))
                    if loss <= lanes[lane, 1]:
                        if found < len(hits):
                            hits[found, 0] = position
                            hits[found, 1] = lane
                            hits[found, 2] = loss
                            hits[found, 3] = core_loss
                        found += 1
    return found
