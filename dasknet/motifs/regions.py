"""Where a gene's regulators bind: in its promoter, or in regions that count less the farther away they are.

Genes are a table with chrom, start, end, strand, tss, id and name, as `readers.annotation` gives it.
"""

import logging

import numpy as np
import pandas as pd

# Unless the root logger has a handler, importing pyranges makes it print the INFO lines of every library.
logging.root.addHandler(_placeholder := logging.NullHandler())
import pyranges1 as pr  # noqa: E402

logging.root.removeHandler(_placeholder)

FARTHEST = 100_000
DECAY = 4
GENOME_WIDE = 1000


def _ranges(chrom: pd.Series, start: pd.Series, end: pd.Series, **columns: object) -> pr.PyRanges:
    frame = pd.DataFrame({"Chromosome": chrom, "Start": start, "End": end, **columns}).reset_index(drop=True)
    return pr.PyRanges(frame.astype({"Start": np.int64, "End": np.int64}))


def main_starts(genes: pd.DataFrame, key: str) -> pd.DataFrame:
    """One row for each value of the column `key`, sorted by it: the one with the outermost start site.

    A gene with several loci takes the chromosome with the most genes, so X before Y and chr6 before its haplotypes.
    """
    ranked = genes.assign(
        minor=-genes.groupby("chrom")["chrom"].transform("size"),
        inward=genes["tss"].where(genes["strand"] == "+", -genes["tss"]),
    ).sort_values([key, "minor", "chrom", "strand", "inward", "id", "name", "start", "end"])
    return ranked.drop_duplicates(key)[genes.columns].reset_index(drop=True)


def promoters(genes: pd.DataFrame, upstream: int, downstream: int) -> pd.DataFrame:
    """`genes` with the start and end of their promoters. The start site is the first base downstream."""
    sites = _ranges(genes["chrom"], genes["tss"], genes["tss"] + 1, Strand=genes["strand"])
    extended = sites.extend_ranges(ext_5=upstream, ext_3=downstream, use_strand=True).sort_index()
    on_plus = (genes["strand"] == "+").to_numpy()
    start, end = extended["Start"].to_numpy() + ~on_plus, extended["End"].to_numpy() - on_plus
    return genes.assign(start=np.maximum(start, 0), end=end)


def merged(regions: pd.DataFrame) -> pd.DataFrame:
    """The chrom, start and end of the regions, sorted, with overlapping ones joined so that no site counts twice."""
    joined = _ranges(regions["chrom"], regions["start"], regions["end"]).merge_overlaps()
    table = pd.DataFrame(joined).set_axis(["chrom", "start", "end"], axis=1).astype({"chrom": "str"})
    return table.sort_values(["chrom", "start"], ignore_index=True)


def regulatory_reach(genes: pd.DataFrame) -> int:
    """How far from a gene its regulators may bind: 100 kb, or in a compact genome twice the spacing of its genes."""
    count = genes["name"].nunique()
    if count < GENOME_WIDE:
        return FARTHEST
    starts = genes.groupby("chrom")["tss"]
    return int(np.clip(round(2 * (starts.max() - starts.min()).sum() / count, -2), 1000, FARTHEST))


def link_regions(regions: pd.DataFrame, genes: pd.DataFrame, key: str = "name", reach: int = FARTHEST) -> pd.DataFrame:
    """The pairs of a region and a gene within `reach`: region (its position in `regions`), gene, distance, weight.

    weight = exp(-4 distance / reach), from the region's summit, or else its middle, to the nearest start site of the
    rows that share a value of `key`. Both tables use the same names for chromosomes.
    """
    centre = regions["summit"] if "summit" in regions else (regions["start"] + regions["end"]) // 2
    points = _ranges(regions["chrom"], centre, centre + 1, region=np.arange(len(regions)))
    tss = genes["tss"]
    windows = _ranges(genes["chrom"], (tss - reach).clip(lower=0), tss + reach + 1, gene=genes[key], tss=tss)
    pairs = pd.DataFrame(points.join_overlaps(windows))
    pairs["distance"] = (pairs["Start"] - pairs["tss"]).abs()
    links = pairs.groupby(["region", "gene"], as_index=False)["distance"].min()
    return links.assign(weight=np.exp(-DECAY * links["distance"] / reach))
