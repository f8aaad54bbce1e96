"""Consensus peaks over replicates and times."""

from collections.abc import Hashable, Mapping, Sequence

import numpy as np
import pandas as pd

from dasknet.errors import listed
from dasknet.guards.notes import note
from dasknet.motifs.regions import merged
from dasknet.numerics.arrays import Flags, Integers


def along_genome(intervals: pd.DataFrame, column: str, chromosomes: Sequence[str]) -> Integers:
    """Positions on one axis that holds `chromosomes` in order, far apart."""
    numbers = pd.Index(chromosomes).get_indexer(intervals["chrom"]).astype(np.int64)
    return np.asarray((numbers << 40) + intervals[column].to_numpy())


def overlapping(regions: pd.DataFrame, names: Sequence[str], chrom: Integers, start: Integers, end: Integers) -> Flags:
    """Which intervals overlap one of `regions`. `chrom` holds positions in `names`."""
    starts, ends = (np.sort(along_genome(regions, side, names)) for side in ("start", "end"))
    origin = chrom.astype(np.int64) << 40
    return np.searchsorted(starts, origin + end) > np.searchsorted(ends, origin + start, "right")


def with_scores(ready: Mapping[str, pd.DataFrame], factors: Mapping[str, str | None]) -> dict[str, pd.DataFrame]:
    """Ready-made peaks with positive scores. A factor's scores are compared over time, so all its files need them."""
    unscored = {factors[name] for name, peaks in ready.items() if len(peaks) and not (peaks["score"] > 0).any()}
    if names := [name for name in ready if factors[name] in unscored]:
        note(f"Not every peak file has scores, so each peak of {listed(names)} has a strength of 1.")
    positive = {name: peaks["score"].where(peaks["score"] > 0) for name, peaks in ready.items()}
    return {
        name: peaks.assign(score=1.0 if name in names else positive[name].fillna(positive[name].min()))
        for name, peaks in ready.items()
    }


def named(peaks: pd.DataFrame) -> pd.DataFrame:
    """The peaks with a first column `peak`, such as chr1:100-400."""
    names = peaks["chrom"].astype("str") + ":" + peaks["start"].astype("str") + "-" + peaks["end"].astype("str")
    return pd.concat([names.rename("peak"), peaks], axis=1)


def _note_outliers(present: Flags, samples: Sequence[str]) -> None:
    """Peaks from another genome build overlap the rest only by chance."""
    is_shared = present.sum(axis=1) > 1
    own, shared = present.sum(axis=0), present[is_shared].sum(axis=0)
    possible = np.minimum(own, len(present) - own + shared)
    if outliers := [name for name, n, most in zip(samples, shared, possible, strict=True) if most > max(100, 10 * n)]:
        note(f"{listed(outliers)}: under 10% of the peaks are in any other sample. Check the genome build and factor.")


def find_consensus(
    peaks: Mapping[str, pd.DataFrame],
    groups: Mapping[str, Hashable],
    chromosomes: Sequence[str],
    min_replicates: int | None,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Merge the samples' overlapping peaks, and keep the regions that enough replicates of any one group share.

    Each sample's `peaks` have chrom, start, end, summit and a positive score. Samples of equal `groups` are replicates.
    A region's summit is the median of its peaks' summits, weighted by score over the sample's median score.

    Returns the regions (peak, chrom, start, end, summit, n_samples), and each sample's best score in each of them
    (peak x sample, 0 where it has no peak).
    """
    every = pd.concat(
        [
            own[["chrom", "start", "end", "summit", "score"]].assign(
                sample=number, weight=own["score"] / own["score"].median()
            )
            for number, own in enumerate(peaks.values())
        ],
        ignore_index=True,
    )
    starts = np.sort(along_genome(merged(every), "start", chromosomes))
    every["region"] = np.searchsorted(starts, along_genome(every, "start", chromosomes), "right") - 1
    every = every.sort_values(["region", "summit", "sample", "weight"])
    by_region = every.groupby("region")
    regions = by_region.agg(chrom=("chrom", "first"), start=("start", "min"), end=("end", "max"))
    past_half = by_region["weight"].cumsum() >= by_region["weight"].transform("sum") / 2
    regions["summit"] = every[past_half].groupby("region")["summit"].first()

    scores = np.zeros((len(regions), len(peaks)))
    np.maximum.at(scores, (every["region"].to_numpy(), every["sample"].to_numpy()), every["score"].to_numpy())
    regions["n_samples"] = (scores > 0).sum(axis=1)
    kept = np.zeros(len(regions), bool)
    for group in set(groups.values()):
        present = scores[:, [groups[sample] == group for sample in peaks]] > 0
        replicates = present.shape[1]
        kept |= present.sum(axis=1) >= min(min_replicates or -(-replicates // 2), replicates)
    if not kept.all():
        note(f"Left {(~kept).sum():,} of {len(kept):,} regions out of the consensus: too few replicates share them.")
    _note_outliers(scores > 0, list(peaks))
    regions = named(regions[kept].reset_index(drop=True))
    return regions, pd.DataFrame(scores[kept], pd.Index(regions["peak"]), pd.Index(list(peaks), name="sample"))
