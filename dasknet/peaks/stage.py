"""Peaks: reads are binned, a sweep picks each sample's parameters, the peaks are joined, and conditions compared."""

from itertools import zip_longest

from dasknet.engine.run import Run
from dasknet.peaks.optimum import Bounds
from dasknet.peaks.tasks import changes, results
from dasknet.peaks.tasks.calling import call_block, find_summits
from dasknet.peaks.tasks.comparing import compare_factors
from dasknet.peaks.tasks.designs import read_design
from dasknet.peaks.tasks.joining import GivenPeaks, SamplePeaks, count_fragments, join_peaks
from dasknet.peaks.tasks.matrix import read_matrix
from dasknet.peaks.tasks.results import Called, PeakMatrix
from dasknet.peaks.tasks.samples import Filters, ReadSample, load_samples
from dasknet.peaks.tasks.sweeping import (
    Bins,
    BlockBins,
    bin_block,
    choose_cell,
    extend_grid,
    standard_grid,
    sweep_block,
)
from dasknet.readers.chip.sheet import ChipSample
from dasknet.settings.peaks import PeaksSettings
from dasknet.store.records import Stored
from dasknet.store.results import Result


def analyse(run: Run, settings: PeaksSettings) -> Result:
    filters, (samples, designs) = Filters.read(settings), read_design(settings)
    if settings.motifs:
        from dasknet.motifs.tasks.reading import load_motifs  # Motif code takes a while to import.
        from dasknet.peaks.tasks.motifs import scan_and_compare

        motifs = run.load(load_motifs(settings.motifs))

    if settings.peak_matrix:
        matrix = read_matrix(settings.peak_matrix, samples, filters)
        result = results.of_matrix(matrix, settings.max_fdr)
    else:
        matrix, result = _from_samples(run, samples, filters, settings)

    factors, of_motifs = compare_factors(run, matrix, designs, settings.asks_for_comparison), {}
    if factors and settings.genome:
        source = settings.chip or settings.peak_matrix
        of_motifs = scan_and_compare(run, matrix.regions, factors, motifs, settings.genome, source)
    changes.add_changes(result, factors, of_motifs)
    return result


def _from_samples(
    run: Run, samples: list[ChipSample], filters: Filters, settings: PeaksSettings
) -> tuple[PeakMatrix, Result]:
    sequenced, given, chromosomes = load_samples(run, samples, filters)
    bins = {one.name: run.submit(bin_block(reads, is_chip=True) for reads in one.chip) for one in sequenced}
    called = [_call_peaks(run, one, bins[one.name], settings) for one in sequenced if one.name not in given]
    peaks: SamplePeaks = {name: run.put(GivenPeaks(own)) for name, own in given.items()}
    peaks |= {one.sample.name: one.peaks for one in called}

    groups = {sample.name: repr(sample.group) for sample in samples}
    joining = join_peaks({name: peaks[name] for name in groups}, groups, chromosomes, settings.min_replicates)
    consensus = run.submit(joining) if sequenced else run.load(joining)  # Peak files alone need no cluster.
    counts = run.submit(count_fragments(one.chip, consensus, peaks[one.name]) for one in sequenced)

    matrix = PeakMatrix.of(samples, peaks, consensus.read(), sequenced, [own.read() for own in counts], called)
    result = results.of_matrix(matrix, settings.max_fdr)
    results.add_calls(result, called)
    results.add_coverage(result, sequenced, bins, settings.coverage)
    return matrix, result


def _call_peaks(run: Run, sample: ReadSample, chip: list[Stored[Bins]], settings: PeaksSettings) -> Called:
    """One sample's branch of the graph. Nothing here waits."""
    min_fold = settings.min_fold
    bin_sizes = settings.min_bin_size, settings.max_bin_size
    bounds = Bounds(settings.max_fdr, bin_sizes, (settings.min_percentile, settings.max_percentile))

    control = run.submit(bin_block(reads, is_chip=False) for reads in sample.control)
    bins = [BlockBins(*pair) for pair in zip_longest(chip, control)]

    grid = run.submit(standard_grid(bins))
    swept = run.submit(sweep_block(block, grid, min_fold) for block in bins)
    extension = run.submit(extend_grid(bins, grid, swept, bounds))
    swept = run.submit(sweep_block(block, extension, min_fold) for block in bins)
    choice = run.submit(choose_cell(extension, swept, bounds))

    regions = run.submit(call_block(*block, grid, choice, min_fold) for block in zip(sample.chip, bins, strict=True))
    blocks = [reads.block for reads in sample.chip]
    return Called(sample, choice, run.submit(find_summits(regions, blocks, grid, choice, sample.fragment_length)))
