"""What the tasks of a network take."""

from dasknet.engine.cost import Cost, Estimate, task_blocks
from dasknet.network.hubs.candidates import most_regulators
from dasknet.network.model import schedule
from dasknet.readers.expression.samples import sample_names
from dasknet.readers.expression.values import read_expression
from dasknet.readers.sets.binding import read_binding
from dasknet.readers.sets.gmt import read_gene_list
from dasknet.settings.network import NetworkSettings

TYPICAL_PEAKS = 20_000
"""For the dry run, which calls no peaks."""


def estimating(stored_bytes: float) -> Cost:
    """One fold's activities, from the genes' levels and binding."""
    return Cost(3e-7 * stored_bytes, 5e7 + 12 * stored_bytes)


def sampling(genes: int, regulators: int, points: int, sweeps: int) -> Cost:
    """The memory is that of the kinetic regimes' matrices, and of each gene's odds and moments."""
    seconds = 1e-7 * genes * sweeps * schedule.sweep_work(regulators, points)
    return Cost(seconds, 5e7 + 1600 * points**2 + genes * regulators * (4800 + 200 * points))


def updating(evidence_bytes: float) -> Cost:
    """Learning the prior from the pilot's evidence."""
    return Cost(0.1 + 5e-7 * evidence_bytes, 5e7 + 16 * evidence_bytes)


def conjugating(genes: int, regulators: int, points: int) -> Cost:
    return Cost(1e-7 * genes * regulators * points, 5e7 + 100 * genes * regulators * points)


def summarising(edges: float) -> Cost:
    return Cost(0.3 + 1e-6 * edges, 1e8 + 200 * edges)


def sampling_blocks(genes: int, regulators: int, points: int, sweeps: int) -> list[slice]:
    """At least two, so that a small study keeps two cores busy."""
    return task_blocks(genes, lambda count: sampling(count, regulators, points, sweeps), most=genes // 2 + 1)


def _regulators(settings: NetworkSettings, genes: int) -> int:
    if settings.has_chip:
        return settings.max_hubs if settings.genome else 1
    if settings.regulators:
        return len(read_gene_list(settings.regulators))
    if settings.binding:
        return len(read_binding(settings.binding, settings.binding_scale).regulators)
    return most_regulators(genes)


def _finding_hubs(settings: NetworkSettings) -> Estimate:
    if not (settings.genome and settings.motifs):
        return Estimate()
    # Motif code takes a while to import, and a study without a genome needs none.
    from dasknet.motifs.tasks.costs import scan_estimate
    from dasknet.network.hubs.families import FLANKS, HALF_WINDOW
    from dasknet.readers.sequence.motifs import read_motifs

    bases = TYPICAL_PEAKS * (1 + len(FLANKS)) * 2 * HALF_WINDOW
    return scan_estimate(bases, len(read_motifs(settings.motifs)), settings.genome)


def estimate(settings: NetworkSettings) -> Estimate:
    """As if every gene were bound, with two edges at each point, and every sample were a point of its own."""
    samples = sample_names(settings.samples)
    expression = read_expression(settings.expression, settings.expression_scale, None, samples, settings.gene_map)
    genes, points = expression.values.shape
    regulators = _regulators(settings, genes)
    pilot = min(genes, schedule.pilot_size(schedule.sweep_work(regulators, points)))
    tasks = [
        sampling(block.stop - block.start, regulators, points, sweeps)
        for count, sweeps in [*((pilot, sweeps) for sweeps in schedule.PILOT_SWEEPS), (genes, schedule.SWEEPS)]
        for block in sampling_blocks(count, regulators, points, sweeps)
    ]
    tasks += [updating(32 * pilot * regulators)] * len(schedule.PILOT_SWEEPS)
    if settings.has_chip or settings.binding:
        tasks += [estimating(genes * (8 * points + 4 * regulators))] * schedule.FOLDS
    driver = Cost(1 + 1e-4 * genes, 60 * genes * (regulators + points) + genes * regulators * points)
    return _finding_hubs(settings) + Estimate.of([*tasks, summarising(2 * genes * points)], driver)
