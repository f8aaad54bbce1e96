"""Hubs: the motif families that are enriched under the root's peaks.

A window on each summit is compared with flanking windows of like GC content, by the Cochran-Mantel-Haenszel test.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import ndtr

from dasknet.numerics.arrays import Flags, Floats, Integers
from dasknet.numerics.fdr import q_values

HALF_WINDOW = 125
"""Bases to each side of a summit: an enhancer's open core, where partners bind."""
FLANKS = (-2000, -1000, 1000, 2000)
FLANKED_PEAKS = 25_000
"""The flanks of this many peaks fix the background well enough, and more would only take longer to scan."""
GC_STRATA = 10
LEAST_KNOWN = 0.5
"""The share of a window that must not be N."""
MOST_Q = 0.01
LEAST_FOLD = 1.25
LEAST_FREQUENCY = 0.02
LEAST_OWN_Z = 3.0
"""How enriched a hub must still be once the sites of any better hub are allowed for."""
MOST_SHARED = 0.25
"""A motif with more of its sites in common with a better one is a variant of it."""
NEAR_BEST = 0.7
"""A motif with this share of its family's best score may name the hub."""


def windows(peaks: pd.DataFrame) -> pd.DataFrame:
    """chrom, start and end of a window on each summit, and then of the flanks of evenly spaced peaks."""
    flanked = peaks.iloc[:: -(-len(peaks) // FLANKED_PEAKS)]
    centres = pd.concat([peaks, *(flanked.assign(summit=flanked["summit"] + shift) for shift in FLANKS)])
    start = (centres["summit"] - HALF_WINDOW).clip(lower=0)
    return pd.DataFrame({"chrom": centres["chrom"], "start": start, "end": start + 2 * HALF_WINDOW})


def factors_of(motif: str) -> list[str]:
    """The factors in a motif's name, in one case.

    >>> factors_of("FOS::JUN(var.2)"), factors_of("Nkx2-5")
    (['fos', 'jun'], ['nkx2-5'])
    """
    return [name.strip() for name in re.split(r":+|\+", re.split(r"[(/]", motif.casefold())[0])]


@dataclass(frozen=True)
class Windows:
    """The windows whose sequence is mostly known."""

    hits: csr_array
    """windows x motifs, 1 where there is a site."""
    is_peak: Flags
    gc: Floats
    known: Floats
    """The share of a window that is not N, which is how much of a window it counts for."""

    @cached_property
    def _strata(self) -> Integers:
        return np.searchsorted(np.quantile(self.gc[self.is_peak], np.arange(1, GC_STRATA) / GC_STRATA), self.gc)

    def enrichment(self, given: int | None = None) -> tuple[Floats, Floats]:
        """Each motif's fold enrichment in peaks and its z, among windows alike in GC and in the motif `given`."""
        held = 0 if given is None else self.hits[:, [given]].toarray().ravel().astype(int)
        group = (self._strata * 2 + held) * 2 + self.is_peak
        members = csr_array((np.ones(len(group)), (group, np.arange(len(group)))), shape=(4 * GC_STRATA, len(group)))
        sizes, counts = (members @ self.known).reshape(-1, 2), (members @ self.hits).toarray()
        compared = (sizes >= 1).all(axis=1)
        flanks, peaks = sizes[compared].T
        in_flanks, in_peaks = counts[::2][compared], counts[1::2][compared]
        share = np.minimum((in_peaks + in_flanks) / (peaks + flanks)[:, None], 0.99)
        variance = peaks * flanks / (peaks + flanks - 1) @ (share * (1 - share))
        excess = in_peaks.sum(axis=0) - peaks @ share
        z = np.sign(excess) * np.maximum(np.abs(excess) - 0.5, 0) / np.sqrt(np.maximum(variance, 1e-12))
        return (in_peaks.sum(axis=0) + 1) / (peaks / flanks @ in_flanks + 1), z

    def shared_sites(self, motif: int) -> Floats:
        """How far each motif matches the same words as `motif`: the flanks with both, beyond chance, over the most."""
        flanks = self.hits[~self.is_peak]
        shares = flanks.sum(axis=0) / max(flanks.shape[0], 1)
        both = flanks[:, [motif]].toarray().ravel() @ flanks / max(flanks.shape[0], 1)
        chance = shares * shares[motif]
        return np.asarray((both - chance) / (np.minimum(shares, shares[motif]) - chance + 5 / max(flanks.shape[0], 1)))


def rank_families(motifs: pd.DataFrame, scanned: Windows, by_frequency: bool) -> pd.DataFrame:
    """`motifs` (label, name, id, family) with their statistics, best first. `rank` is that of the family."""
    fold, z = scanned.enrichment()
    frequency = scanned.is_peak @ scanned.hits / scanned.is_peak.sum()
    ranked = motifs.assign(frequency=frequency, enrichment=fold, z=z, q_value=q_values(ndtr(-z)))
    ranked = ranked.assign(score=frequency if by_frequency else z).sort_values("score", ascending=False, kind="stable")
    return ranked.assign(rank=pd.factorize(ranked["family"])[0] + 1)


def named_by(ranked: pd.DataFrame, name: str) -> pd.DataFrame:
    """The motifs that a user's name means: by label, identifier or name, or else as one factor of a dimer."""
    wanted = name.casefold()
    exact = ranked[ranked[["label", "name", "id"]].map(str.casefold).eq(wanted).any(axis=1)]
    return exact if len(exact) else ranked[[wanted in factors_of(motif) for motif in ranked["name"]]]


def is_enriched(ranked: pd.DataFrame) -> pd.Series:
    return (
        (ranked["q_value"] <= MOST_Q) & (ranked["enrichment"] >= LEAST_FOLD) & (ranked["frequency"] >= LEAST_FREQUENCY)
    )


def choose(eligible: list[int], required: Collection[int], most: int, scanned: Windows | None) -> list[int]:
    """The `required` motifs, and then the `eligible` ones in their order, up to `most` in all.

    With `scanned`, a motif is passed over if the sites of an earlier choice explain its enrichment, or if it matches
    many of the same words as any better motif, as the many motifs built on one half-site do.
    """
    chosen = list(required)
    copies: set[int] = set()
    explained: set[int] = set()
    for motif in dict.fromkeys([*required, *eligible]):
        if motif not in required and motif not in copies | explained and len(chosen) < most:
            chosen.append(motif)
        if scanned and motif in chosen:
            fold, z = scanned.enrichment(motif)
            explained.update(np.flatnonzero((z < LEAST_OWN_Z) | (fold < LEAST_FOLD)).tolist())
        if scanned:
            copies.update(np.flatnonzero(scanned.shared_sites(motif) > MOST_SHARED).tolist())
    return chosen


def name_families(ranked: pd.DataFrame, levels: pd.Series, given: dict[int, str]) -> dict[int, str]:
    """A distinct name for each family's rank: that `given`, or the most expressed factor among its best motifs.

    `levels` is the mean expression by gene. A family with no expressed factor takes the label of its best motif.
    """
    expressed = {str(gene).casefold(): (level, str(gene)) for gene, level in levels.items()}
    names, taken = dict(given), {name.casefold() for name in given.values()}
    for rank, family in ranked.groupby("rank"):
        if rank not in names:
            best = family["score"].iloc[0]
            near = family["name"][family["score"] >= min(best, NEAR_BEST * best)]
            factors = {factor for motif in near for factor in factors_of(motif)} - taken
            labels = [label for label in family["label"] if label.casefold() not in taken]
            fallback = 0, labels[0] if labels else f"{family['label'].iloc[0]} ({family['id'].iloc[0]})"
            name = max((expressed[factor] for factor in factors if factor in expressed), default=fallback)[1]
            names[int(family["rank"].iloc[0])] = name
            taken.add(name.casefold())
    return names
