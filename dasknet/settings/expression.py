"""The settings that say how to read an expression matrix."""

from typing import Literal

from dasknet.settings.base import AnalysisSettings, Input

Scale = Literal["auto", "counts", "intensity", "log", "log-ratio"]
Organism = Literal["human", "mouse", "none"]


class ExpressionSettings(AnalysisSettings):
    expression: Input
    """Matrix of genes and samples."""
    expression_scale: Scale = "auto"
    """What the values are. Counts and intensities are normalised and logged; log ratios are not centred."""
    normalise: Literal["auto", "quantile", "none"] = "auto"
    """Between samples. auto is by library size for counts, by quantiles for intensities, and none for logs."""
    gene_map: Input | None = None
    """Table that gives the gene of each probe or identifier, or a GTF or GFF3 file."""
    organism: Organism | None = None
    """Whose genes the matrix has. The default is told from their names. none keeps Ensembl and Entrez identifiers."""
