"""ChIP-seq and control reads with planted binding sites and an amplified region."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

from dasknet.numerics.arrays import Floats, Integers
from dasknet.numerics.streams import stream

READ_LENGTH = 50
EDGE = 2000
"""No fragment or site is this near a chromosome's end."""
SITE_SPACING = 4000
AMPLIFIED = (0.4, 0.5)
"""The stretch of the genome, as shares of its length, that has `copies` copies."""


@dataclass(frozen=True)
class Chromatin:
    """A genome and a factor's sites in it. Positions are on one axis that holds the chromosomes end to end."""

    sizes: Mapping[str, int]
    sites: Integers
    affinities: Floats
    copies: float

    @classmethod
    def planted(cls, sizes: Mapping[str, int], sites: int, seed: int = 0, copies: float = 5) -> "Chromatin":
        """Sites at least 2 kb apart, with log-normal affinities."""
        random = stream(seed, "sites")
        slots = np.concatenate(
            [
                origin + np.arange(EDGE, size - SITE_SPACING - EDGE, SITE_SPACING)
                for origin, size in zip(np.cumsum([0, *sizes.values()]), sizes.values(), strict=False)
            ]
        )
        positions = np.sort(random.choice(slots, sites, replace=False)) + random.integers(SITE_SPACING // 2, size=sites)
        return cls(sizes, positions, random.lognormal(0, 0.7, sites), copies)

    def _located(self, positions: Integers) -> tuple[Integers, Integers]:
        origins = np.cumsum([0, *self.sizes.values()])
        numbers = np.searchsorted(origins, positions, "right") - 1
        return numbers, positions - origins[numbers]

    def site_table(self) -> pd.DataFrame:
        numbers, positions = self._located(self.sites)
        columns = {"chrom": np.array(list(self.sizes))[numbers], "start": positions, "end": positions + 1}
        return pd.DataFrame(columns | {"affinity": self.affinities.round(3)})

    def fragments(self, count: int, bound_share: float, random: np.random.Generator, length: int = 200) -> pl.DataFrame:
        """Fragments (chrom, start, end, strand) in no order. `bound_share` of them hold a site; 0 gives a control."""
        genome = sum(self.sizes.values())
        low, high = (int(share * genome) for share in AMPLIFIED)
        extra = (self.copies - 1) * (high - low)
        bound = round(count * bound_share)
        amplified = random.binomial(count - bound, extra / (genome + extra))
        points = [random.integers(genome, size=count - bound - amplified), random.integers(low, high, amplified)]
        if bound:
            weights = self.affinities * np.where((self.sites >= low) & (self.sites < high), self.copies, 1)
            points.append(random.choice(self.sites, bound, p=weights / weights.sum()))
        numbers, positions = self._located(random.permutation(np.concatenate(points)))
        lengths = np.clip(random.normal(length, length / 6, count), READ_LENGTH, EDGE).astype(int)
        start = positions - random.integers(lengths)
        is_inside = (start >= 0) & (start + lengths <= np.array(list(self.sizes.values()))[numbers])
        columns = {
            "chrom": pl.Series(list(self.sizes), dtype=pl.Enum(list(self.sizes))).gather(numbers),
            "start": start,
            "end": start + lengths,
            "strand": pl.Series(["+", "-"], dtype=pl.Enum(["+", "-"])).gather(random.integers(2, size=count)),
        }
        return pl.DataFrame(columns).filter(is_inside)


def single_reads(fragments: pl.DataFrame) -> pl.DataFrame:
    """One end of each fragment, in BED's six columns."""
    is_forward = pl.col("strand") == "+"
    start = pl.when(is_forward).then("start").otherwise(pl.col("end") - READ_LENGTH)
    return fragments.select(
        "chrom", start=start, end=start + READ_LENGTH, name=pl.lit("."), score=pl.lit(0), strand="strand"
    )


def write_bed(rows: pl.DataFrame, path: Path) -> Path:
    rows.write_csv(path, separator="\t", include_header=False)
    return path


def write_reads(folder: Path, seed: int = 0, reads: int = 60_000) -> Path:
    """Write a small time course, and return its sheet, `chip.tsv`.

    There are two replicates at 0 and 45 minutes (`t45_a.bed` and so on), `control.bed`, `chrom.sizes`, and the planted
    `sites.bed`. The factor binds 200 sites after the stimulus, and hardly any before.
    """
    chromatin = Chromatin.planted({"chr1": 12_000_000, "chr2": 8_000_000}, 200, seed)
    folder.mkdir(parents=True, exist_ok=True)
    shares = {f"t{time}_{replicate}": share for time, share in ((0, 0.005), (45, 0.12)) for replicate in "ab"}
    for name, share in (shares | {"control": 0}).items():
        write_bed(single_reads(chromatin.fragments(reads, share, stream(seed, "reads", name))), folder / f"{name}.bed")
    write_bed(pl.from_pandas(chromatin.site_table()), folder / "sites.bed")
    write_bed(pl.DataFrame(list(chromatin.sizes.items()), orient="row"), folder / "chrom.sizes")
    rows = [(name, f"{name[1:-2]}min", f"{name}.bed", "control.bed") for name in shares]
    pd.DataFrame(rows, columns=["sample", "time", "reads", "control"]).to_csv(
        folder / "chip.tsv", sep="\t", index=False
    )
    return folder / "chip.tsv"
