"""The settings of `dasknet binding`."""

import re
from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PlainSerializer, PlainValidator, ValidationInfo, model_validator

from dasknet.settings.base import AnalysisSettings, Input, Settings, option, to_source
from dasknet.sources.source import Source


def _to_motifs(value: Any, info: ValidationInfo) -> Source | str:
    if isinstance(value, str) and re.match(r"jaspar\d*:", value, re.IGNORECASE):
        return value.lower()
    return to_source(value, info)


MotifsInput = Annotated[Source | str, PlainValidator(_to_motifs), PlainSerializer(str)]
_OF_CHIP = ("chip", "chip_reference", "chrom_sizes")
_OF_BOTH = ("annotation", "max_distance", "gene_key")


class Scoring(Settings):
    """What makes a site a hit."""

    motif_score: Literal["match", "log-odds"] = "match"
    """How a site is scored."""
    motif_p_value: float = Field(default=1e-4, gt=0, le=0.01)
    """The chance of a hit at one position of the background, which sets each motif's cut-off."""
    background_gc: float | None = Field(default=None, ge=0.1, le=0.9)
    """GC content of the background. The default is that of the scanned sequence."""


class SequenceSettings(Scoring):
    """How binding is found from ChIP-seq or predicted from sequence, for `binding` and for `modules`."""

    chip: Input | None = None
    """ChIP-seq in place of motifs: a sheet with the columns sample, factor, and reads or peaks. Needs --annotation."""
    chip_reference: str | None = None
    """With --chip, count only the peaks that change against this condition of its sheet, each by its change."""
    chrom_sizes: Input | None = None
    """With --chip, chromosome names and lengths. Reads and peaks on other chromosomes are left out."""
    genome: Input | None = None
    """Genome as FASTA (plain, gzip or bgzip) or 2bit."""
    annotation: Input | None = None
    """Genes as GTF, GFF3, BED or a refGene table."""
    motifs: MotifsInput | None = None
    """A motif file, or jaspar:GROUP, such as jaspar:vertebrates."""
    promoters: Input | None = None
    """Ready promoters as FASTA, named by gene, in place of --genome and --annotation."""
    peaks: Input | None = None
    """Open-chromatin or ChIP regions to scan in place of promoters. They count less with distance from a gene."""
    upstream: int = Field(1000, ge=0, le=100_000)
    """Bases of a promoter before the start site."""
    downstream: int = Field(200, ge=0, le=100_000)
    """Bases of a promoter from the start site on."""
    max_distance: int | None = Field(None, ge=1, le=10_000_000)
    """With --chip or --peaks, how far a peak may be from a gene. The default is 100 kb, or less in a compact genome."""
    gene_key: Literal["name", "id"] = "name"
    """Whether targets are called by the annotation's symbols or by its identifiers."""
    sites: bool = False
    """Also write every site to sites.bed."""

    def check_sequence(self) -> None:
        """Refuse a combination that describes no binding, or that holds an option without effect."""
        if self.chip is None:
            self._check_scan()
        elif self.annotation is None:
            raise ValueError("--chip needs --annotation, to find the genes near the peaks.")
        else:
            self._refuse_unused("chip", SequenceSettings.model_fields.keys() - {*_OF_CHIP, *_OF_BOTH})

    def _refuse_unused(self, mode: str, unused: Iterable[str]) -> None:
        for name in sorted(unused):
            if getattr(self, name) != SequenceSettings.model_fields[name].default:
                raise ValueError(f"{option(name)} has no effect with {option(mode)}. Leave one of them out.")

    def _check_scan(self) -> None:
        if self.motifs is None:
            raise ValueError(
                "--motifs is required: a motif file, or jaspar:GROUP, such as jaspar:vertebrates. "
                "For ChIP-seq peaks without motifs, give --chip."
            )
        self._refuse_unused("motifs", _OF_CHIP)
        if self.promoters is None and (self.genome is None or self.annotation is None):
            raise ValueError("Give both --genome and --annotation, or ready promoter sequences as --promoters.")
        window = {"upstream", "downstream"}
        for mode, unused in (("promoters", {"genome", "annotation", "peaks", *window}), ("peaks", window)):
            if getattr(self, mode) is not None:
                self._refuse_unused(mode, unused)
        if self.max_distance and self.peaks is None:
            raise ValueError("--max-distance applies to --peaks. For promoters, give --upstream and --downstream.")
        if not self.upstream + self.downstream:
            raise ValueError("--upstream and --downstream are both 0, so there is nothing to scan.")


class BindingSettings(SequenceSettings, AnalysisSettings):
    @model_validator(mode="after")
    def _describes_a_scan(self) -> Self:
        self.check_sequence()
        return self
