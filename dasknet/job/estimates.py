"""Rough costs of a job's analyses, from the sizes of their inputs.

Each model counts the work that dominates at scale, at rates measured on one core of an ordinary server. Early
stopping, the number of peaks and the number of modules are not known before the run, so typical values stand in.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np

from dasknet.analyses import ANALYSES
from dasknet.engine.order import Step
from dasknet.guards.notes import listening
from dasknet.job.feeds import expression_of
from dasknet.job.file import Job
from dasknet.readers.chip.intervals import read_intervals
from dasknet.readers.chip.sheet import read_chip_sheet, samples_of_files
from dasknet.readers.expression.samples import read_samples
from dasknet.readers.genes.annotation import read_annotation
from dasknet.readers.sequence.motifs import read_motifs
from dasknet.readers.sets.binding import read_binding
from dasknet.readers.sets.gmt import read_described_sets, read_gene_list
from dasknet.sources.source import Source

TYPICAL_MODULES = 50
TYPICAL_PEAKS = 30_000
PEAK_BASES = 300
BYTES_PER_READ = 40


@dataclass(frozen=True)
class Estimate:
    tasks: float
    seconds: float
    """Of all the tasks, on one core."""
    serial_seconds: float
    """Of the driver, and of the tasks that cannot be divided."""
    task_bytes: float
    driver_bytes: float

    def __add__(self, other: "Estimate") -> "Estimate":
        """One after the other."""
        times = self.seconds + other.seconds, self.serial_seconds + other.serial_seconds
        sizes = max(self.task_bytes, other.task_bytes), self.driver_bytes + other.driver_bytes
        return Estimate(self.tasks + other.tasks, *times, *sizes)


NOTHING = Estimate(0, 0, 0, 0, 0)


def _scan(bases: float, motifs: int, genome: Source) -> Estimate:
    work = bases * motifs
    return Estimate(4 + work / 5e9, 2e-10 * work, 0.5 + 1e-8 * genome.size + 2e-10 * work, 3e8 + 2 * bases, 8e-3 * work)


def _scanned(settings: Any) -> tuple[float, float]:
    """The genes, and the bases to scan for them."""
    width = settings.upstream + settings.downstream
    if settings.promoters:
        return settings.promoters.size / width, settings.promoters.size
    genes = read_annotation(settings.annotation)[settings.gene_key].nunique()
    if not settings.peaks:
        return genes, genes * width
    peaks = read_intervals(settings.peaks)
    return genes, float((peaks["end"] - peaks["start"]).sum())


def _binding(settings: Any) -> Estimate:
    if settings.chip:
        return _peaks(settings)
    return _scan(_scanned(settings)[1], len(read_motifs(settings.motifs)), settings.promoters or settings.genome)


def _modules(settings: Any) -> Estimate:
    expression = expression_of(settings)
    genes, samples = expression.shape
    conditions = read_samples(settings.samples, expression.columns)["condition"].nunique()
    if settings.binding:
        bound = np.diff(read_binding(settings.binding[0], settings.binding_scale, expression.index).weights.indptr)
    elif settings.chip:
        bound = np.full(len({sample.factor for sample in read_chip_sheet(settings.chip)}), genes / 2)
    else:
        annotated, bases = _scanned(settings)
        share = 1 - np.exp(-2 * settings.motif_p_value * bases / annotated)
        bound = np.full(len(read_motifs(settings.motifs)), share * genes)
    permuted = float((np.minimum(bound, 1500) + 50).sum()) * (settings.permutations + 500)
    cells, pairs, voters = genes * samples, genes * len(bound), np.minimum(bound, 2000.0)
    products = genes**2 * (min(samples / conditions, 256) + 150)
    weighed, votes = float(np.square(voters).sum()), genes * float(voters.sum())
    tasks = 30 + permuted / 4.5e6 + 2 * max(products / 6e10, votes / 6e9) + weighed / 2e8 + 2 * pairs / 3e6
    voting = 4e-11 * products + 1e-8 * weighed + 2e-10 * votes + 3e-7 * pairs
    seconds = 1.3e-7 * permuted + voting + 2.5e-4 * genes + 3e-3 * len(bound)
    serial = 1 + 2e-7 * cells + 1e-5 * genes * conditions
    task_bytes = 3e8 + 12 * cells / conditions
    return Estimate(conditions * tasks, conditions * seconds + 3e-7 * cells, serial, task_bytes, 20 * cells + 2 * pairs)


def _peaks(settings: Any) -> Estimate:
    if getattr(settings, "peak_matrix", None):
        return Estimate(0, 0, 0.5, 0, 10 * settings.peak_matrix.size)
    reads, control = getattr(settings, "reads", ()), getattr(settings, "control", ())
    samples = read_chip_sheet(settings.chip) if settings.chip else samples_of_files(reads, control)
    files = [file.size / BYTES_PER_READ for file in {f for one in samples for f in (*one.reads, *one.controls)}]
    blocks = sum(1 + sum(file.size for file in one.reads) / BYTES_PER_READ // 4e6 for one in samples if one.reads)
    largest = max(files, default=0)
    task_bytes = 3e8 + 16 * largest if files else 0
    return Estimate(
        3 * len(files) + 4 * blocks, 2e-6 * sum(files), 0.2 * len(samples) + 1e-6 * largest, task_bytes, 1e8
    )


def _network(settings: Any) -> Estimate:
    genes, samples = expression_of(settings).shape
    hubs = NOTHING
    if settings.has_chip:
        regulators = settings.max_hubs if settings.genome else 1
        if settings.genome:
            hubs = _scan(2 * TYPICAL_PEAKS * PEAK_BASES, len(read_motifs(settings.motifs)), settings.genome)
    elif settings.regulators:
        regulators = len(read_gene_list(settings.regulators))
    elif settings.binding:
        regulators = len(read_binding(settings.binding, settings.binding_scale).regulators)
    else:
        regulators = min(genes, max(2_000_000 // genes, 200))
    sweeps = 100 * genes + 60 * min(genes, 2400)
    work = sweeps * (80 + regulators * (3 + samples // 70) + samples**2 // 100)
    return hubs + Estimate(18 + work / 6e6, 5e-8 * work, 1 + 1e-4 * genes, 2e8, 60 * genes * regulators * samples)


def _signatures(settings: Any) -> int:
    return len(read_described_sets(settings.signatures)[0]) if settings.signatures else TYPICAL_MODULES


def _enrich(settings: Any) -> Estimate:
    size = sum(source.size for source in settings.gene_sets)
    return Estimate(3 + _signatures(settings) / 250, 0.005 * _signatures(settings), 0.2 + 2e-7 * size, 2e8, 30 * size)


def _survival(settings: Any) -> Estimate:
    with settings.clinical.open() as file:
        patients = max(sum(1 for _ in file), 10)
    tried = min(_signatures(settings), 10) * settings.random_signatures
    size = settings.cohort.size
    return Estimate(5 + tried / 500, 1e-6 * tried * patients, 0.5 + 5e-8 * size, 1e8 + 3 * size, 1e8)


_MODELS: dict[str, Callable[[Any], Estimate]] = {
    "modules": _modules,
    "binding": _binding,
    "peaks": _peaks,
    "network": _network,
    "enrich": _enrich,
    "survival": _survival,
}


def _estimate(kind: str, settings: Any) -> Estimate:
    costs = f"dasknet.{ANALYSES[kind].package}.tasks.costs"
    if not find_spec(costs.rpartition(".")[0]) or not find_spec(costs):
        return _MODELS[kind](settings)
    own = import_module(costs).estimate(settings)
    return Estimate(own.tasks, own.seconds, own.serial_seconds, own.task_memory, own.driver_memory)


def estimates(job: Job, steps: Sequence[Step]) -> dict[str, Estimate]:
    """The cost of each step from scratch, with that of any analysis which it includes and no other step feeds it."""
    found = {}
    with listening(lambda _: None):
        for section, step in zip(job.sections, steps, strict=True):
            settings: Any = step.settings
            found[step.name] = _estimate(section.kind, settings)
            if not step.after and section.kind == "modules" and not settings.binding:
                found[step.name] += _estimate("binding", settings)
            if not step.after and section.kind == "network" and settings.has_chip:
                found[step.name] += _estimate("peaks", settings)
    return found
