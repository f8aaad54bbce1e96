"""What the tasks of a motif scan take."""

from dasknet.engine.cost import Cost, Estimate, task_blocks
from dasknet.readers.chip.intervals import read_intervals
from dasknet.readers.genes.annotation import read_annotation
from dasknet.readers.sequence.motifs import read_motifs
from dasknet.settings.binding import Scoring, SequenceSettings
from dasknet.sources.source import Source

MOST_BASES = 1 << 25
"""In one task of the scan."""
_USUAL_P_VALUE = Scoring().motif_p_value


def reading_genome(file_bytes: int, bases: float) -> Cost:
    return Cost(1e-8 * file_bytes, 5e7 + bases)


def scanning(bases: float, motifs: int, p_value: float, keep_sites: bool = False) -> Cost:
    """Above the usual p-value, the hits take longer than the search."""
    hits = 2 * bases * motifs * p_value
    return Cost(
        2e-10 * bases * motifs * max(1, p_value / _USUAL_P_VALUE), 5e7 + 3 * bases + hits * (250 if keep_sites else 60)
    )


def comparing(bases: float) -> Cost:
    """Counting the words of all the sequence, or finding those that genes share."""
    return Cost(1e-8 * bases, 5e7 + 3 * bases)


def summing(pairs: float) -> Cost:
    """From the strengths of pairs of a region and a motif to those of genes."""
    return Cost(5e-8 * pairs, 5e7 + 40 * pairs)


def scan_blocks(bases: int, motifs: int, p_value: float) -> list[slice]:
    return task_blocks(bases, lambda count: scanning(count, motifs, p_value), most=MOST_BASES)


def scan_estimate(bases: float, motifs: int, genome: Source, p_value: float = _USUAL_P_VALUE) -> Estimate:
    """Reading some regions and scanning them."""
    scans = [scanning(block.stop - block.start, motifs, p_value) for block in scan_blocks(int(bases), motifs, p_value)]
    preparing = [Cost(1e-3 * motifs, 1e8)] * 3
    return Estimate.of([reading_genome(genome.size, bases), *preparing, *scans], driver=Cost(0.5))


def scanned(settings: SequenceSettings) -> tuple[float, float]:
    """The number of genes, and of bases to scan for them."""
    width = settings.upstream + settings.downstream
    if settings.promoters:
        return settings.promoters.size / width, settings.promoters.size
    assert settings.annotation
    genes = read_annotation(settings.annotation)[settings.gene_key].nunique()
    if not settings.peaks:
        return genes, genes * width
    peaks = read_intervals(settings.peaks)
    return genes, float((peaks["end"] - peaks["start"]).sum())


def estimate(settings: SequenceSettings) -> Estimate:
    sequence = settings.promoters or settings.genome
    assert sequence
    assert settings.motifs
    bases, motifs = scanned(settings)[1], len(read_motifs(settings.motifs))
    pairs = 2 * bases * motifs * settings.motif_p_value
    tables = Estimate.of([comparing(bases), comparing(bases), summing(pairs)], driver=Cost(1e-6 * pairs, 40 * pairs))
    return scan_estimate(bases, motifs, sequence, settings.motif_p_value) + tables
