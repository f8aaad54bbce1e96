"""A sequence's bases and words of four. They go with expression whatever binds there, so `modules` allows for them."""

from itertools import product

import numpy as np

from dasknet.numerics.arrays import Floats, Integers, blocks
from dasknet.numerics.compiled import kernel

_ALL = ["".join(word) for word in product("ACGT", repeat=4)]
_EITHER_STRAND = [min(word, word[::-1].translate(str.maketrans("ACGT", "TGCA"))) for word in _ALL]
WORDS = sorted(set(_EITHER_STRAND))


@kernel
def _count(bases: Integers, offsets: Integers, columns: Integers, counts: Floats) -> None:
    for region in range(len(offsets) - 1):
        word = run = 0
        for base in bases[offsets[region] : offsets[region + 1]]:
            word, run = (word << 2 | base & 3) & 255, run + 1 if base < 4 else 0
            counts[region, columns[word]] += run >= 4


def word_counts(bases: Integers, offsets: Integers) -> Floats:
    """Regions x `WORDS`, each counted together with its reverse complement.

    >>> counts = word_counts(np.array([0, 0, 0, 0, 0, 4, 3, 3, 3, 3], np.uint8), np.array([0, 10]))
    >>> int(counts[0, WORDS.index("AAAA")]), int(counts.sum())
    (3, 3)
    """
    counts = np.zeros((len(offsets) - 1, len(WORDS)), np.float32)
    _count(bases, offsets, np.searchsorted(WORDS, _EITHER_STRAND), counts)
    return counts


def word_frequencies(counts: Floats) -> Integers:
    """How often each word occurs in 10,000 bases."""
    return np.asarray(np.rint(10_000 * counts / counts.sum(axis=1, keepdims=True).clip(1e-9)), np.int16)


def base_counts(bases: Integers, offsets: Integers) -> tuple[Integers, Integers]:
    """Each region's number of known bases, and of G and C."""
    known, strong = np.zeros((2, len(offsets) - 1), np.int64)
    for block in blocks(len(known), 200):
        borders = offsets[block.start : block.stop + 1]
        part, filled = bases[borders[0] : borders[-1]], np.flatnonzero(np.diff(borders))
        for counts, flags in ((known, part < 4), (strong, (part == 1) | (part == 2))):
            counts[block.start + filled] = np.add.reduceat(flags, borders[filled] - borders[0], dtype=np.int32)
    return known, strong
