"""The scanning kernel: a vector filter that loses no hit, and an exact score for what passes it.

A *lane* is one strand of one motif. For every four positions of a lane, a table holds the loss of each of the 256
words of four bases as one byte, scaled so that the cut-off is 254 and rounded down. A few saturating vector
additions then rule out a position for `LANES` lanes at once.
"""

import numpy as np

from dasknet.numerics.arrays import Integers
from dasknet.numerics.compiled import kernel
from dasknet.numerics.simd import BYTE_LANES, SATURATED, lowest_bit, unsaturated_lanes

LANES = BYTE_LANES
WORD = 4
WORDS = 4**WORD
FAILED = SATURATED
STRIDE = 4
"""Positions that are ruled out with one test, since hits are rare."""

passing_in_stride, passing_at = unsaturated_lanes(STRIDE, WORD), unsaturated_lanes(1, WORD)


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
