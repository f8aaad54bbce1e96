"""Settings of `dasknet peaks`."""

from typing import Literal, Self

from pydantic import Field, model_validator

from dasknet.errors import InputError
from dasknet.settings.base import Input, Inputs
from dasknet.settings.binding import MotifsInput
from dasknet.settings.design import DesignSettings


class PeaksSettings(DesignSettings):
    reads: Inputs = ()
    """ChIP-seq reads as BAM, SAM, BED, tagAlign or BEDPE. Each file is one sample."""
    control: Inputs = ()
    """Control reads: one file for each of --reads, in the same order, or any other number to be pooled for all."""
    chip: Input | None = None
    """A sheet with the column sample, any of condition, time and factor, and reads (with optional control) or peaks."""
    peak_matrix: Input | None = None
    """Ready-made counts: chrom, start, end, then a column for each time or sample."""
    samples: Input | None = None
    """For --peak-matrix: a sheet with the column sample, and any of condition, time, factor and traits."""
    library_sizes: Input | None = None
    """For --peak-matrix: a table with each column's name and then its total reads. The default is an estimate."""
    chrom_sizes: Input | None = None
    """Chromosome names and lengths. Reads and peaks on other chromosomes are left out."""
    blacklist: Input | None = None
    """Regions whose reads and ready-made peaks are left out."""
    min_mapq: int = Field(10, ge=0, le=255)
    """Lowest mapping quality of a usable read."""
    max_duplicates: int | None = Field(None, ge=1)
    """Reads to keep at one position and strand. The default is as many as the depth explains, usually 1."""
    fragment_length: int | None = Field(None, ge=1, le=2000)
    """Fragment length of single-end reads. The default is estimated from strand cross-correlation."""
    max_fdr: float = Field(0.05, gt=0, le=1)
    """Highest false discovery rate of the chosen cell of the sweep."""
    min_bin_size: int = Field(100, ge=100, le=500, multiple_of=50)
    """Smallest bin size of the chosen cell."""
    max_bin_size: int = Field(500, ge=100, le=500, multiple_of=50)
    """Largest bin size of the chosen cell."""
    min_percentile: float = Field(0, ge=0, le=1)
    """Lowest percentile of the chosen cell."""
    max_percentile: float = Field(1, ge=0.5, le=1)
    """Highest percentile of the chosen cell."""
    min_fold: float = Field(2, ge=1)
    """Lowest enrichment of a peak over its local background."""
    min_replicates: int | None = Field(None, ge=1)
    """Replicates of one time that must share a consensus peak. The default is half of them, rounded up."""
    coverage: Literal["none", "bigwig", "bedgraph"] = "none"
    """Also write each sample's coverage for a genome browser."""
    genome: Input | None = None
    """With --motifs: the genome as FASTA or 2bit."""
    motifs: MotifsInput | None = None
    """Say which of these motifs' peaks open or close between conditions: a file, or such as jaspar:vertebrates."""

    @property
    def asks_for_comparison(self) -> bool:
        """Conditions are compared wherever they can be. With these options, it is an error if they cannot."""
        return any((self.reference, self.condition_column, self.adjust_for, self.contrast, self.motifs))

    @model_validator(mode="after")
    def _check(self) -> Self:
        if bool(self.reads) + (self.chip is not None) + (self.peak_matrix is not None) != 1:
            raise InputError("Give exactly one of --reads, --chip and --peak-matrix.")
        if self.control and not self.reads:
            raise InputError(
                "--control goes with --reads. In a --chip sheet, name controls in a column called control."
            )
        if (self.library_sizes or self.samples) and not self.peak_matrix:
            raise InputError(f"{'--samples' if self.samples else '--library-sizes'} goes with --peak-matrix.")
        if bool(self.genome) != bool(self.motifs):
            raise InputError("Give both --genome and --motifs, or neither.")
        if self.asks_for_comparison and not (self.chip or self.samples):
            raise InputError("Comparing needs each sample's condition: give --chip, or --peak-matrix with --samples.")
        if self.min_bin_size > self.max_bin_size:
            raise InputError("--min-bin-size is above --max-bin-size.")
        if self.min_percentile > self.max_percentile:
            raise InputError("--min-percentile is above --max-percentile.")
        return self
