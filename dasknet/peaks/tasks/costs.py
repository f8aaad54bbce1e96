"""What the tasks of peak calling take."""

from collections.abc import Sequence

from dasknet.engine.cost import Cost, Estimate, task_blocks
from dasknet.peaks.coverage import BLOCK_BASES, BLOCK_READS, STEP
from dasknet.peaks.motif_changes import HALF_WINDOW
from dasknet.readers.chip.reads import ReadFile
from dasknet.readers.chip.sheet import ChipSample, read_chip_sheet, samples_of_files
from dasknet.readers.sequence.motifs import read_motifs
from dasknet.settings.peaks import PeaksSettings
from dasknet.sources.source import Source

BYTES_PER_READ = 40
"""In a BAM or BED file of single reads."""
_TYPICAL_PEAKS, _TYPICAL_SAMPLES = 50_000, 6
_FEWEST_PART_BYTES = 1 << 17
"""Two blocks of a BAM file."""


def reading(file_bytes: float) -> Cost:
    """A part of a BAM file."""
    return Cost(1e-8 * file_bytes, 5e7 + 16 * file_bytes / BYTES_PER_READ, streams=True)


def sorting(key_bytes: float) -> Cost:
    """Joining the parts of a file, and removing duplicates."""
    return Cost(2e-8 * key_bytes, 5e7 + 2.5 * key_bytes, streams=True)


def on_reads(reads: float, bases: float) -> Cost:
    """Binning a block, calling its peaks, or counting in them."""
    return Cost(3e-8 * reads + 1e-8 * bases / STEP, 1e7 + 64 * reads + 16 * bases / STEP)


def sweeping(bases: float) -> Cost:
    return Cost(2e-8 * bases / STEP, 1e7 + 24 * bases / STEP)


def finding_summits(end_bytes: float) -> Cost:
    return Cost(1e-7 * end_bytes, 5e7 + 8 * end_bytes)


def joining(peaks: float) -> Cost:
    """The consensus of so many peaks, over all samples."""
    return Cost(2e-6 * peaks, 5e7 + 400 * peaks)


def comparing(counts: float, comparisons: int) -> Cost:
    """Of so many counts, over all of a factor's peaks and samples."""
    return Cost(counts * (8e-7 + 3e-7 * comparisons), 1e8 + counts * (64 + 40 * comparisons))


def testing_motifs(pairs: float, counts: float) -> Cost:
    """A pair is a peak and a motif with a site in it."""
    return Cost(2e-7 * pairs + 1e-7 * counts, 1e8 + 48 * pairs + 40 * counts)


SUMMING = Cost(0.02, 2e7)
"""Adding up the blocks' small results."""


def file_parts(file: ReadFile) -> list[slice]:
    """The spans of bytes that tasks read. There are none where one task reads the whole file."""
    size = file.source.size
    parts = task_blocks(size, reading) if file.can_be_split else []
    return parts if len(parts) > 1 and parts[0].stop >= _FEWEST_PART_BYTES else []


def _of_file(source: Source) -> list[Cost]:
    parts = [reading(part.stop - part.start) for part in file_parts(ReadFile(source))]
    return [*(parts or [Cost(reading(source.size).seconds, 1e8)]), sorting(4 * source.size / BYTES_PER_READ)]


def _of_sample(sample: ChipSample) -> list[Cost]:
    reads = sum(file.size for file in sample.reads) / BYTES_PER_READ
    blocks = 1 + int(reads // BLOCK_READS)
    each = on_reads(reads / blocks, BLOCK_BASES)
    per_block = [*[each] * (3 + bool(sample.controls)), sweeping(BLOCK_BASES), SUMMING]
    return [*per_block * blocks, *[SUMMING] * 3, finding_summits(0.4 * reads)]


def calling_estimate(samples: Sequence[ChipSample]) -> Estimate:
    files = {file for sample in samples for file in (*sample.reads, *sample.controls)}
    tasks = [cost for file in files for cost in _of_file(file)]
    tasks += [cost for sample in samples if sample.reads for cost in _of_sample(sample)]
    return Estimate.of([*tasks, joining(_TYPICAL_PEAKS * len(samples))], driver=Cost(0.2 * len(samples), 1e8))


def peaks_estimate(chip: Source | None, peak_matrix: Source | None) -> Estimate:
    """Of an analysis that includes this one."""
    if chip:
        return calling_estimate(read_chip_sheet(chip))
    return Estimate.of([], driver=Cost(0.5, 10 * peak_matrix.size if peak_matrix else 0))


def estimate(settings: PeaksSettings) -> Estimate:
    if settings.reads:
        return calling_estimate(samples_of_files(settings.reads, settings.control))
    whole = peaks_estimate(settings.chip, settings.peak_matrix)
    if settings.asks_for_comparison:
        whole += Estimate.of([comparing(_TYPICAL_SAMPLES * _TYPICAL_PEAKS, 1)], driver=Cost(0.5))
    if settings.genome and settings.motifs:
        from dasknet.motifs.tasks.costs import scan_estimate

        whole += scan_estimate(2 * HALF_WINDOW * _TYPICAL_PEAKS, len(read_motifs(settings.motifs)), settings.genome)
    return whole
