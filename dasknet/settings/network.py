"""Settings of `dasknet network`."""

from typing import Literal, Self

from pydantic import Field, model_validator

from dasknet.errors import InputError
from dasknet.settings.base import Input, Names, option
from dasknet.settings.binding import MotifsInput
from dasknet.settings.expression import ExpressionSettings
from dasknet.settings.published import Prior

_WITH_CHIP = ("annotation", "genome", "motifs", "chrom_sizes")


class NetworkSettings(ExpressionSettings):
    samples: Input
    """A sheet with the columns sample and time, and any of condition, series, batch and control."""
    rates: bool = False
    """The values are transcription rates already, such as Pol II or nascent RNA."""
    root: str | None = Field(None, min_length=1)
    """The factor at the top of the network, which ChIP-seq measured. Open chromatin has none."""
    chip: Input | None = None
    """A sheet with the columns sample, time, optionally factor, and either reads (with optional control) or peaks."""
    peak_matrix: Input | None = None
    """Counts of the root or of open chromatin: chrom, start, end, a column for each time, and any for motifs."""
    library_sizes: Input | None = None
    """For --peak-matrix: a table with each column's name and then its total reads. The default is an estimate."""
    chrom_sizes: Input | None = None
    """Chromosome names and lengths, against which reads and peaks are checked."""
    annotation: Input | None = None
    """Genes' positions as GTF, GFF3, BED or a refGene table."""
    genome: Input | None = None
    """The genome as FASTA or 2bit, to find hubs from the motifs under the peaks."""
    motifs: MotifsInput | None = None
    """A file of motifs, or jaspar:GROUP."""
    max_hubs: int = Field(15, ge=1, le=100)
    """Most hubs to choose from their motifs, the root included."""
    add_hubs: Names = ()
    """Factors or motifs to make hubs, enriched or not."""
    remove_hubs: Names = ()
    """Factors or motifs whose families are not to be hubs."""
    binding: Prior | None = None
    """Instead of ChIP-seq: which regulators bind which genes, as a file or the name collectri or dorothea."""
    binding_scale: Literal["strength", "pvalue"] | None = None
    """What the binding values are."""
    regulators: Input | None = None
    """A list of the genes that may regulate others. The default is every gene, or every regulator of --binding."""
    method: Literal["calibrated", "published"] = "calibrated"
    """The calibrated model, or the paper's conjugate model on mRNA."""
    min_probability: float = Field(0.5, ge=0, le=1)
    """Lowest probability of a listed edge."""

    @property
    def has_chip(self) -> bool:
        return bool(self.chip or self.peak_matrix)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if sum(source is not None for source in (self.chip, self.peak_matrix, self.binding)) > 1:
            raise InputError("Give only one of --chip, --peak-matrix and --binding.")
        if self.has_chip and not self.annotation:
            raise InputError("Peaks need --annotation, to find their genes.")
        if self.has_chip and self.regulators:
            raise InputError("--regulators does not go with ChIP-seq. Choose hubs with --add-hubs and --remove-hubs.")
        for name in _WITH_CHIP:
            if getattr(self, name) and not self.has_chip:
                raise InputError(f"{option(name)} goes with --chip or --peak-matrix.")
        if bool(self.genome) != bool(self.motifs):
            raise InputError("--genome and --motifs go together: hubs are found from the motifs under the peaks.")
        if (self.add_hubs or self.remove_hubs) and not self.genome:
            raise InputError("--add-hubs and --remove-hubs need --genome and --motifs.")
        if self.library_sizes and not self.peak_matrix:
            raise InputError("--library-sizes goes with --peak-matrix.")
        return self
