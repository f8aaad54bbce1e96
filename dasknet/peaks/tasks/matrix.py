"""A ready-made matrix of counts in place of reads."""

import numpy as np
import pandas as pd

from dasknet.errors import InputError, listed
from dasknet.guards.notes import note
from dasknet.peaks import depth
from dasknet.peaks.consensus import along_genome, named
from dasknet.peaks.tasks.results import PeakMatrix
from dasknet.peaks.tasks.samples import Filters
from dasknet.readers.chip import sheet as chip
from dasknet.readers.chip.sheet import ChipSample
from dasknet.readers.sequence.chromosomes import in_natural_order
from dasknet.sources.source import Source


def read_matrix(source: Source, described: list[ChipSample], filters: Filters) -> PeakMatrix:
    """Without `described` samples, they come from the columns' names."""
    peaks, samples, counts = chip.read_peak_matrix(source, described)
    peaks = filters.apply(peaks, source)[["chrom", "start", "end", "summit"]]
    if (repeated := peaks.duplicated()).any():
        where = named(peaks[repeated])["peak"]
        raise InputError(f"{source}: several rows are the same peak: {listed(where)}. Keep one row for each.")
    order = np.lexsort((peaks["end"], along_genome(peaks, "start", in_natural_order(peaks["chrom"].unique()))))
    regions, counts = named(peaks.iloc[order].reset_index(drop=True)), counts[peaks.index[order]]
    names = pd.Index([sample.name for sample in samples], name="sample")
    if filters.settings.library_sizes:
        depths = chip.read_library_sizes(filters.settings.library_sizes, list(names)) / 1e6
    elif (counts % 1).any():
        note(f"{source}: the values are not whole counts, so they are taken to be normalised for depth already.")
        depths = np.ones(len(names))
    elif len({sample.condition for sample in samples}) > 1 or np.isnan(samples[0].time):
        depths = depth.median_of_ratios(counts)
        note(
            f"{source}: took most peaks to be unchanged, to estimate the depths. A change that most peaks share "
            "cannot be seen without --library-sizes."
        )
    else:
        depths = depth.relative_depths(counts, np.array([sample.time == samples[0].time for sample in samples]))
        estimates = listed((f"{name} {value:.2f}" for name, value in zip(names, depths, strict=True)), 12)
        note(f"{source}: divided by depths estimated from the steadiest peaks ({estimates}). See --library-sizes.")
    raw = pd.DataFrame(counts, pd.Index(regions["peak"]), names)
    strength = raw / np.where(depths > 0, depths, 1)
    presence = pd.DataFrame(depth.present(strength.to_numpy()), raw.index, names)
    regions["n_samples"] = presence.to_numpy().sum(axis=1)
    quality = {str(name): {"n_peaks": count} for name, count in presence.sum().items()}
    return PeakMatrix(samples, regions, strength, presence, raw, pd.Series(depths, names), quality)
