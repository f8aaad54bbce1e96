"""Peak calling: reads are binned, the sweep picks each sample's parameters, and the peaks are joined in a matrix."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

import numpy as np
import pandas as pd

from dasknet.engine.run import Run
from dasknet.errors import InputError, listed
from dasknet.guards.notes import note
from dasknet.numerics.arrays import Floats
from dasknet.peaks import depth, optimum
from dasknet.peaks.consensus import along_genome, find_consensus, named
from dasknet.peaks.sweep import PERCENTILES
from dasknet.peaks.tasks import results, sweeping
from dasknet.peaks.tasks.calling import call_block, count_fragments, find_summits
from dasknet.peaks.tasks.results import Calls
from dasknet.peaks.tasks.samples import Filters, load_samples
from dasknet.readers.chip import sheet as chip
from dasknet.readers.sequence.chromosomes import in_natural_order
from dasknet.settings.peaks import PeaksSettings
from dasknet.sources.source import Source
from dasknet.store.results import Result


def analyse(run: Run, settings: PeaksSettings) -> Result:
    filters = Filters.read(settings)
    if settings.peak_matrix:
        return _from_matrix(settings.peak_matrix, filters)
    if settings.chip:
        samples = chip.read_chip_sheet(settings.chip)
    else:
        samples = chip.samples_of_files(settings.reads, settings.control)
    sequenced, ready, chromosomes = load_samples(run, samples, filters)

    called = [Calls(sample) for sample in sequenced]
    bounds = optimum.Bounds(
        settings.max_fdr,
        (settings.min_bin_size, settings.max_bin_size),
        (settings.min_percentile, settings.max_percentile),
    )
    _bin(run, called)
    _sweep(run, called, [PERCENTILES] * len(called), settings.min_fold)
    _sweep(run, called, [optimum.extension(calls.sweep, bounds) for calls in called], settings.min_fold)
    for calls in called:
        calls.sweep, calls.chosen = optimum.choose(calls.sweep, bounds)
    _call(run, [calls for calls in called if calls.chosen], settings.min_fold)

    peaks = _scored(ready, samples) | {c.sample.name: c.peaks.assign(score=c.peaks["log_p"]) for c in called}
    peaks = {sample.name: peaks[sample.name] for sample in samples}
    groups = {sample.name: sample.group for sample in samples}
    regions, strength = find_consensus(peaks, groups, chromosomes, settings.min_replicates)
    matrices = {"peak_matrix": strength, "peak_presence": strength > 0}
    quality: dict[str, dict[str, Any]] = {name: {"n_peaks": len(own)} for name, own in peaks.items()}
    if called:
        matrices["peak_counts"], shares = _count(run, called, regions)
        for calls, share in zip(called, shares, strict=True):
            name = calls.sample.name
            strength[name] = matrices["peak_counts"][name] * (1e6 / max(calls.sample.usable, 1))
            quality[name] |= calls.sample.quality() | calls.chosen | {"share_in_peaks": share}
    result = results.of_samples(samples, quality, regions, matrices, settings.max_fdr)
    if called:
        results.add_calls(result, called, bounds, settings.coverage)
    return result


def _bin(run: Run, called: Sequence[Calls]) -> None:
    tracks = [
        [(portion, is_chip) for portion in (calls.sample.chip if is_chip else calls.sample.control)]
        for calls in called
        for is_chip in (True, False)
    ]
    binned = [sweeping.with_tally(bundles) for bundles in run.map_groups(sweeping.bin_block, tracks)]
    for calls, own, control in zip(called, binned[::2], binned[1::2], strict=True):
        calls.binned = list(zip_longest(own, control))


def _sweep(run: Run, called: Sequence[Calls], percentiles: Sequence[Floats], min_fold: float) -> None:
    """Add the cells of each sample's `percentiles` to its sweep."""
    wanted = [(c, own, sweeping.thresholds(c.coverage, own)) for c, own in zip(called, percentiles, strict=True)]
    groups = ([(*pair, cutoffs, min_fold) for pair in calls.binned if cutoffs.size] for calls, _, cutoffs in wanted)
    for (calls, own, cutoffs), swept in zip(wanted, run.map_groups(sweeping.sweep_block, groups), strict=True):
        calls.sweep = pd.concat([calls.sweep, sweeping.sweep_table(swept, cutoffs, own)], ignore_index=True)


def _call(run: Run, called: Sequence[Calls], min_fold: float) -> None:
    groups = (
        [
            (portion, *pair, calls.chosen["bin_size"], calls.chosen["threshold"], min_fold)
            for portion, pair in zip(calls.sample.chip, calls.binned, strict=True)
        ]
        for calls in called
    )
    arguments = [
        (parts, [p.block for p in c.sample.chip], c.chosen["bin_size"], c.sample.fragment_length, c.chosen["fdr"])
        for c, parts in zip(called, run.map_groups(call_block, groups), strict=True)
    ]
    for calls, found in zip(called, run.map(find_summits, arguments), strict=True):
        calls.found = found


def _count(run: Run, called: Sequence[Calls], regions: pd.DataFrame) -> tuple[pd.DataFrame, list[float]]:
    """Fragments in each consensus peak (peak x sample), and the share of each sample's that are in its own peaks."""
    stored = run.put("consensus", {"regions": regions[["chrom", "start", "end"]]})
    counted = run.map(count_fragments, [(calls.sample.chip, stored, calls.found) for calls in called])
    names = pd.Index([calls.sample.name for calls in called], name="sample")
    counts = pd.DataFrame(np.column_stack([part.array("counts") for part in counted]), pd.Index(regions["peak"]), names)
    return counts, [part.value("in_peaks") / max(c.sample.usable, 1) for c, part in zip(called, counted, strict=True)]


def _scored(ready: dict[str, pd.DataFrame], samples: Sequence[chip.ChipSample]) -> dict[str, pd.DataFrame]:
    """Ready-made peaks with positive scores. A factor's scores are compared over time, so all its files need them."""
    factors = {sample.name: sample.factor for sample in samples}
    unscored = {factors[name] for name, peaks in ready.items() if len(peaks) and not (peaks["score"] > 0).any()}
    if names := [name for name in ready if factors[name] in unscored]:
        note(f"Not every peak file has scores, so each peak of {listed(names)} has a strength of 1.")
    positive = {name: peaks["score"].where(peaks["score"] > 0) for name, peaks in ready.items()}
    return {
        name: peaks.assign(score=1.0 if name in names else positive[name].fillna(positive[name].min()))
        for name, peaks in ready.items()
    }


def _from_matrix(source: Source, filters: Filters) -> Result:
    peaks, samples, counts = chip.read_peak_matrix(source)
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
    else:
        depths = depth.relative_depths(counts, np.array([sample.time == samples[0].time for sample in samples]))
        estimates = listed((f"{name} {value:.2f}" for name, value in zip(names, depths, strict=True)), 12)
        note(f"{source}: divided by depths estimated from the steadiest peaks ({estimates}). See --library-sizes.")
    raw = pd.DataFrame(counts, pd.Index(regions["peak"]), names)
    strength = raw / np.where(depths > 0, depths, 1)
    presence = pd.DataFrame(depth.present(strength.to_numpy()), raw.index, names)
    regions["n_samples"] = presence.to_numpy().sum(axis=1)
    quality = {name: {"n_peaks": count} for name, count in presence.sum().items()}
    matrices = {"peak_matrix": strength, "peak_presence": presence, "peak_counts": raw}
    return results.of_samples(samples, quality, regions, matrices, filters.settings.max_fdr)
