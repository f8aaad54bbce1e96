"""Files for other programs: narrowPeak, and coverage for a genome browser."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

from dasknet.peaks.coverage import STEP, fragment_depth
from dasknet.peaks.tasks import bigwig
from dasknet.peaks.tasks.samples import ReadSample
from dasknet.peaks.tasks.sweeping import Bins
from dasknet.store.records import Stored
from dasknet.store.tsv import write_tsv


def write_narrow_peak(sample: str, peaks: pd.DataFrame, path: Path) -> None:
    """ENCODE's ten columns. The score is 10 times -log10 q, up to 1000, and the signal is the fold enrichment."""
    label = re.sub(r"^[-+]|[^\w.+-]", "_", sample)
    columns = peaks[["chrom", "start", "end"]].assign(
        name=[f"{label}_peak_{number + 1}" for number in range(len(peaks))],
        score=np.minimum(10 * peaks["log_q"], 1000).astype(int),
        strand=".",
        signal=peaks["fold"],
        log_p=peaks["log_p"],
        log_q=peaks["log_q"],
        summit=peaks["summit"] - peaks["start"],
    )
    pl.from_pandas(columns).write_csv(path, separator="\t", include_header=False, float_precision=4)


def write_changed(peaks: pd.DataFrame, path: Path) -> None:
    """BED with five columns. The score is the size of the log2 fold change."""
    write_tsv(
        peaks[["chrom", "start", "end", "peak"]].assign(score=peaks["log2_fold_change"].abs()), path, header=False
    )


def _depth_runs(sample: ReadSample, binned: Sequence[Stored[Bins]]) -> Iterator[pl.DataFrame]:
    """For each chromosome, the stretches of equal, positive depth in fragments per million."""
    per_million = pl.col("depth") * (1e6 / sample.usable)
    for reads, bins in zip(sample.chip, binned, strict=True):
        block, depth = reads.block, fragment_depth(bins.read().counts, sample.fragment_length)
        for name, size, origin in zip(block.names, block.sizes, block.origins // STEP, strict=False):
            own = depth[origin : origin - (-size // STEP)]
            starts = np.flatnonzero(np.diff(own, prepend=-1))
            runs = {"start": starts * STEP, "end": np.append(starts[1:] * STEP, size), "depth": own[starts]}
            yield pl.DataFrame(runs).filter(pl.col("depth") > 0).select(pl.lit(name), "start", "end", per_million)


def write_bedgraph(sample: ReadSample, binned: Sequence[Stored[Bins]], path: Path) -> None:
    with path.open("wb") as file:
        for runs in _depth_runs(sample, binned):
            runs.write_csv(file, separator="\t", include_header=False, float_precision=4)


def write_bigwig(sample: ReadSample, binned: Sequence[Stored[Bins]], path: Path) -> None:
    sizes = {n: size for part in sample.chip for n, size in zip(part.block.names, part.block.sizes, strict=True)}
    bigwig.write(path, sizes, (row for runs in _depth_runs(sample, binned) for row in runs.iter_rows()))
