"""Taking the reads of a block of chromosomes out of their libraries."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from dasknet.engine.cost import Cost
from dasknet.numerics.arrays import Integers
from dasknet.peaks.coverage import Block
from dasknet.peaks.library import Reads, on_axis
from dasknet.peaks.tasks import costs
from dasknet.peaks.tasks.reading import Library
from dasknet.store.records import Stored


@dataclass(frozen=True)
class LibraryOnBlock:
    """A library, and the position among its chromosomes of each of the block's, or -1."""

    library: Stored[Library]
    chromosomes: tuple[int, ...]
    count: int

    @classmethod
    def of(cls, library: Stored[Library], names: Mapping[str, str], block: Block) -> "LibraryOnBlock":
        """`names` says what the library's chromosomes are called in the block."""
        whole = library.read()
        numbers, counts = {names[name]: number for number, name in enumerate(whole.reached)}, whole.counts
        chromosomes = tuple(numbers.get(name, -1) for name in block.names)
        return cls(library, chromosomes, sum(counts[number] for number in chromosomes if number >= 0))

    def _keys(self, block: Block, are_pairs: bool) -> Integers:
        whole, numbers = self.library.read(), np.array(self.chromosomes)
        borders, is_held = np.array(whole.pair_offsets if are_pairs else whole.single_offsets), numbers >= 0
        begins, stops = borders[numbers[is_held]], borders[numbers[is_held] + 1]
        if not (stops - begins).any():
            return np.zeros(0, np.int64)
        part = self.library.read(slice(first := int(begins.min()), int(stops.max())))
        keys = part.pairs if are_pairs else part.singles
        return on_axis(keys, begins - first, stops - first, block.origins[:-1][is_held], are_pairs)

    def reads(self, block: Block) -> Reads:
        return Reads(self._keys(block, are_pairs=False), self._keys(block, are_pairs=True))


@dataclass(frozen=True)
class BlockReads:
    """A sample's reads, or its control's, on one block."""

    block: Block
    libraries: tuple[LibraryOnBlock, ...]
    fragment_length: int

    @property
    def count(self) -> int:
        return sum(library.count for library in self.libraries)

    @property
    def cost(self) -> Cost:
        return costs.on_reads(self.count, int(self.block.origins[-1]))

    def reads(self) -> Reads:
        """On the block's axis."""
        return Reads.pooled(library.reads(self.block) for library in self.libraries)

    def centres(self) -> Integers:
        return self.reads().centres(self.fragment_length)
