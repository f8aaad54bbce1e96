"""Peak calling: reads are binned, a sweep picks each sample's parameters, and the peaks are joined in a matrix."""

from itertools import zip_longest

from dasknet.engine.run import Run
from dasknet.peaks.optimum import Bounds
from dasknet.peaks.tasks import results
from dasknet.peaks.tasks.calling import call_block, find_summits
from dasknet.peaks.tasks.joining import GivenPeaks, SamplePeaks, count_fragments, join_peaks
from dasknet.peaks.tasks.matrix import read_matrix
from dasknet.peaks.tasks.results import Called, PeakMatrix
from dasknet.peaks.tasks.samples import Filters, ReadSample, load_samples
from dasknet.peaks.tasks.sweeping import BlockBins, bin_block, choose_cell, extend_grid, standard_grid, sweep_block
from dasknet.readers.chip.sheet import ChipSample, read_chip_sheet, samples_of_files
from dasknet.settings.peaks import PeaksSettings
from dasknet.store.results import Result


def analyse(run: Run, settings: PeaksSettings) -> Result:
    filters = Filters.read(settings)
    if settings.peak_matrix:
        return results.of_matrix(read_matrix(settings.peak_matrix, filters), settings.max_fdr)
    samples = read_chip_sheet(settings.chip) if settings.chip else samples_of_files(settings.reads, settings.control)
    sequenced, given, chromosomes = load_samples(run, samples, filters)
    called = [_call_peaks(run, sample, settings) for sample in sequenced]

    peaks: SamplePeaks = {name: run.put(GivenPeaks(own)) for name, own in given.items()}
    peaks |= {one.sample.name: one.peaks for one in called}
    matrix = _join(run, samples, peaks, called, chromosomes, settings.min_replicates)
    result = results.of_matrix(matrix, settings.max_fdr)
    results.add_calls(result, called, settings.coverage)
    return result


def _call_peaks(run: Run, sample: ReadSample, settings: PeaksSettings) -> Called:
    """One sample's branch of the graph. Nothing here waits."""
    min_fold = settings.min_fold
    bin_sizes = settings.min_bin_size, settings.max_bin_size
    bounds = Bounds(settings.max_fdr, bin_sizes, (settings.min_percentile, settings.max_percentile))

    chip = run.submit(bin_block(reads, is_chip=True) for reads in sample.chip)
    control = run.submit(bin_block(reads, is_chip=False) for reads in sample.control)
    bins = [BlockBins(*pair) for pair in zip_longest(chip, control)]

    grid = run.submit(standard_grid(bins))
    swept = run.submit(sweep_block(block, grid, min_fold) for block in bins)
    extension = run.submit(extend_grid(bins, grid, swept, bounds))
    swept = run.submit(sweep_block(block, extension, min_fold) for block in bins)
    choice = run.submit(choose_cell(extension, swept, bounds))

    regions = run.submit(call_block(*block, grid, choice, min_fold) for block in zip(sample.chip, bins, strict=True))
    blocks = [reads.block for reads in sample.chip]
    return Called(sample, chip, choice, run.submit(find_summits(regions, blocks, grid, choice, sample.fragment_length)))


def _join(
    run: Run, samples: list[ChipSample], peaks: SamplePeaks, called: list[Called], chromosomes: list[str],
    min_replicates: int | None,
) -> PeakMatrix:  # fmt: skip
    groups = {sample.name: repr(sample.group) for sample in samples}
    joining = join_peaks({name: peaks[name] for name in groups}, groups, chromosomes, min_replicates)
    consensus = run.submit(joining) if called else run.load(joining)  # Peak files alone need no cluster.
    counts = run.submit(count_fragments(one.sample.chip, consensus, one.peaks) for one in called)
    return PeakMatrix.of(samples, peaks, consensus.read(), called, [own.read() for own in counts])
