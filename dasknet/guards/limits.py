"""The stated limits on input, far above any real study, so that a wrong or hostile file is refused quickly."""

from dataclasses import dataclass

from dasknet.errors import InputError


@dataclass(frozen=True)
class Limit:
    most: int
    unit: str

    def check(self, count: int, source: object) -> None:
        """Refuse `source` if it holds too much, as in `limits.GENES.check(len(genes), source)`."""
        if count > self.most:
            raise InputError(
                f"{source}: more than the limit of {self.most:,} {self.unit}. "
                "Check that this is the right file, or keep only the part that you need."
            )


GENES = Limit(1_000_000, "genes")
SAMPLES = Limit(100_000, "samples")
SINGLE_CELLS = Limit(20_000_000, "cells")
NETWORK_REGULATORS = Limit(3_000, "regulators in a network")
POINTS = Limit(1_000, "times, over all the series of a time course")
REGULATORS = Limit(50_000, "regulators")
MOTIFS = Limit(15_000, "motifs")
MOTIF_WIDTH = Limit(200, "positions in a motif")
CHROMOSOMES = Limit(1_000_000, "chromosomes or contigs with reads")
MOTIF_BYTES = Limit(1 << 26, "bytes of motifs")
SCANNED_BASES = Limit(2_000_000_000, "bases to scan")
COLUMNS = Limit(250_000, "columns")
CELLS = Limit(1_000_000_000, "values in a table")
LINE_BYTES = Limit(1 << 24, "bytes in a line")
TABLE_BYTES = Limit(1 << 32, "bytes in an unpacked table")
