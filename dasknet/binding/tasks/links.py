"""Linking peaks to the genes near them, once they are seen to be of one genome build."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from dasknet.errors import InputError
from dasknet.motifs.regions import link_regions, regulatory_reach
from dasknet.readers.sequence.chromosomes import check_within, match_chromosomes

WHOLE_ANNOTATION = 10_000
OVERHANG = 1_000_000
STRAY_PEAKS = 5


def link_peaks(
    peaks: pd.DataFrame, genes: pd.DataFrame, count: int, source: object, annotation: object, *,
    has_sizes: bool, reach: int | None = None,
) -> csr_array:  # fmt: skip
    """genes x peaks, weighted by distance.

    `genes` is the whole annotation, with each gene's `row` among the `count` rows of the result, or -1.
    `has_sizes` says that the peaks are checked against their chromosomes' lengths elsewhere.
    """
    names = match_chromosomes(peaks["chrom"].unique(), genes["chrom"].unique(), source, annotation)
    peaks = peaks.assign(chrom=peaks["chrom"].map(names).fillna(peaks["chrom"]))
    stated = genes[genes["chrom_length"] > 0].groupby("chrom")["chrom_length"].max()
    check_within(peaks, stated.to_dict(), source, annotation)
    if not (has_sizes or len(stated)):
        _check_overhang(peaks, genes, source, annotation)
    pairs = link_regions(peaks, genes[genes["row"] >= 0], "row", reach or regulatory_reach(genes))
    if pairs.empty:
        raise InputError(f"{source}: no peak is near a gene of {annotation}. Check the genome build.")
    return csr_array((pairs["weight"], (pairs["gene"], pairs["region"])), shape=(count, len(peaks)))


def _check_overhang(peaks: pd.DataFrame, genes: pd.DataFrame, source: object, annotation: object) -> None:
    """Without chromosome sizes, another build shows in peaks far past the last gene of a gene-rich chromosome."""
    if genes["name"].nunique() < WHOLE_ANNOTATION:
        return
    ends = genes.groupby("chrom")["end"]
    widest_gaps = ends.apply(lambda own: np.quantile(np.diff(np.sort(own), prepend=0), 0.995))
    beyond = peaks["chrom"][peaks["start"] > peaks["chrom"].map(ends.max() + OVERHANG + widest_gaps)].value_counts()
    if len(beyond) and beyond.iloc[0] >= STRAY_PEAKS:
        raise InputError(
            f"{source} has {beyond.iloc[0]:,} peaks over a megabase past the last gene of {beyond.index[0]} in "
            f"{annotation}. They seem to be from different genome builds. Use files from one build; if they are, "
            "give --chrom-sizes."
        )
