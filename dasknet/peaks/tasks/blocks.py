"""Taking the reads of a block of chromosomes out of their libraries."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from dasknet.engine.cost import Cost
from dasknet.numerics.arrays import Integers
from dasknet.peaks.coverage import Block
from dasknet.peaks.library import Reads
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

    def _keys(
        self, pick: Callable[[Library], Integers], offsets: Sequence[int], block: Block
    ) -> tuple[Integers, Integers]:
        """The keys, and the origin of each one's chromosome."""
        borders, numbers = np.array(offsets), np.array(self.chromosomes)
        is_held = numbers >= 0
        begins, stops = borders[numbers[is_held]], borders[numbers[is_held] + 1]
        origins = np.repeat(block.origins[:-1][is_held], stops - begins)
        if not len(origins):
            return origins, origins
        first = int(begins.min())
        stored = pick(self.library.read(slice(first, int(stops.max()))))
        return np.concatenate([stored[a:b] for a, b in zip(begins - first, stops - first, strict=True)]), origins

    def reads(self, block: Block) -> Reads:
        whole = self.library.read()
        singles, single_origins = self._keys(lambda own: own.singles, whole.single_offsets, block)
        pairs, pair_origins = self._keys(lambda own: own.pairs, whole.pair_offsets, block)
        return Reads(singles, pairs).moved(single_origins, pair_origins)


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
