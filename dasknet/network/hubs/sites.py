"""From the peaks at which each regulator sits to the genes that it may act on, and when."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from dasknet.binding.factors import Factor
from dasknet.binding.potential import relative_heights
from dasknet.network.course.points import Points
from dasknet.network.hubs.candidates import Candidates
from dasknet.numerics.arrays import Flags, Floats

OPEN_CHROMATIN = "open chromatin"
"""What the samples without a factor are of, where there is no root."""
BOUND_SHARE = 0.25
"""A gene is bound at the times when its peaks weigh more than this share of what they weigh at their most."""
TETHERED = 0.5
"""What a peak of the root counts for without the root's motif."""
STEEPNESS = (1, 0.5, 2, 4)
"""The powers of the distance that are tried."""
LEAST_FOLD = 1.5
_LEAST_GAIN = 2, 0.1
"""In log likelihood, and as a share of that which the binding explains, for which the first power is given up."""


@dataclass(frozen=True)
class Sites:
    """Where one regulator sits."""

    peaks: Factor
    counted: Floats
    """What each peak counts for: 0 where the regulator is not."""
    is_followed: bool
    """Whether the peaks' course is the regulator's own."""

    def is_measured(self, times: Floats) -> Flags:
        """Whether each time lies within the ChIP-seq's. A lone time of 0 is what peaks without a time have."""
        first, last = self.peaks.times[[0, -1]]
        return np.asarray((times >= first) & (times <= last) & bool(first or last))

    def heights(self, start: float) -> Floats:
        """Each peak's weight. Where the course is seen from its `start`, what moves a gene is the peak's change."""
        strength = self.peaks.strength
        from_start = self.peaks.changes and self.peaks.times[0] <= start
        return relative_heights(np.abs(strength - strength[:, :1] * from_start).max(axis=1)) * self.counted


def changing(regions: Factor) -> Factor:
    """The open regions that change `LEAST_FOLD`, or else the tenth that change most. The others are emptied."""
    padded = regions.strength + np.median(regions.height) / 10
    fold = padded.max(axis=1) / padded.min(axis=1)
    kept = (fold >= min(LEAST_FOLD, np.quantile(fold, 0.9)))[:, None]
    return Factor(regions.times, regions.strength * kept, regions.present & kept)


def in_open_chromatin(regions: Factor, motifs: dict[str, Flags]) -> dict[str, Sites]:
    """Each hub sits in the regions that hold its motif, and their opening and closing stand for its occupancy."""
    return {hub: Sites(regions, held * 1.0, True) for hub, held in motifs.items()}


def under_root(factors: dict[str, Factor], motifs: dict[str, Flags], motif_only: bool) -> dict[str, Sites]:
    """The root is the first of `factors`, and `motifs` says which peaks hold each hub's motif.

    A hub without its own ChIP-seq binds at such peaks of the root. With `motif_only`, so does the root.
    """
    root = next(iter(factors))
    sites = {name: Sites(factor, np.ones(len(factor.strength)), True) for name, factor in factors.items()}
    if root in motifs:
        sites[root] = Sites(factors[root], np.where(motifs[root], 1, 0 if motif_only else TETHERED), True)
    return sites | {hub: Sites(factors[root], held * 1.0, False) for hub, held in motifs.items() if hub not in factors}


def steepness(links: csr_array, sites: Iterable[Sites], means: Floats, points: Points) -> float:
    """The power of the `links` (genes x peaks) with which binding best explains the genes' `means` (genes x points).

    Factors that act from promoters and those that act from far enhancers differ, and so do genomes.
    """
    heights = np.column_stack([own.heights(points.times[0]) for own in sites])
    changes = (means - means.mean(axis=1, keepdims=True)) * np.sqrt(points.weight)
    changes -= changes.mean(axis=0)

    def log_likelihood(binding: Floats) -> float:
        design = binding - binding.mean(axis=0)
        left = changes - design @ np.linalg.lstsq(design.T @ design, design.T @ changes)[0]
        return float(-len(changes) / 2 * np.log((left**2).sum() + 1e-300))

    potentials = (links.power(power) @ heights for power in STEEPNESS)
    fits = np.array([max(log_likelihood(potential), log_likelihood(np.sqrt(potential))) for potential in potentials])
    fits[0] += _LEAST_GAIN[0] + _LEAST_GAIN[1] * (fits[0] - log_likelihood(np.zeros((len(changes), 1))))
    return STEEPNESS[fits.argmax()]


def candidates_of(links: csr_array, sites: dict[str, Sites], times: Floats) -> Candidates:
    """`links` is genes x peaks, weighted by distance."""
    binding, bound, occupancy = [], [], {}
    for name, own in sites.items():
        over_time = links @ (own.peaks.around(times) * own.heights(times[0])[:, None])
        binding.append(over_time.max(axis=1))
        bound.append(over_time > BOUND_SHARE * binding[-1][:, None])
        if own.is_followed and own.peaks.changes and binding[-1].any():
            occupancy[name] = own.peaks.times, links @ (own.peaks.strength * own.counted[:, None])
    is_measured = np.column_stack([own.is_measured(times) for own in sites.values()])
    return Candidates(
        list(sites), np.column_stack(binding), np.stack(bound, axis=2), occupancy, is_measured=is_measured
    )


def second_layer(links: csr_array, root: Factor, has_motif: Flags | None, times: Floats) -> Flags:
    """genes x times: those near a peak of the root that holds its motif, or near any where no motif is known."""
    return np.asarray(links @ (root.around(times) & (True if has_motif is None else has_motif[:, None])) > 0)


def hub_targets(bound: Flags, is_measured: Flags, hubs: list[str], times: Floats) -> pd.DataFrame:
    """The paper's Table 1: how many genes each hub binds at each time, and at all of them."""
    return pd.DataFrame(
        {
            "hub": np.repeat(hubs, len(times)),
            "time": np.tile(times, len(hubs)),
            "n_targets": bound.sum(axis=0).T.ravel(),
            "n_common": bound.all(axis=1).sum(axis=0).repeat(len(times)),
            "binding": np.where(is_measured.T.ravel(), "measured", "carried"),
        }
    )


def overlaps(members: dict[str, Flags], times: Floats) -> pd.DataFrame:
    """For each named set (items x times), the number of items that two times share."""
    pairs = {"time": np.repeat(times, len(times)), "other_time": np.tile(times, len(times))}
    tables = [
        pd.DataFrame({"of": name, **pairs, "n_shared": (own.T.astype(np.float64) @ own).ravel().astype(int)})
        for name, own in members.items()
    ]
    return pd.concat(tables, ignore_index=True)
