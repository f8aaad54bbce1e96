"""What the tasks of the survival analysis take."""

from dasknet.engine.cost import Cost, Estimate, task_blocks
from dasknet.readers.sets.signatures import read_signatures
from dasknet.settings.survival import SurvivalSettings
from dasknet.survival.random_signatures import null_size

TYPICAL_SIZES = (10, 15, 20, 30, 45, 65, 90, 135, 200, 300) * 5
"""Of the modules, which are not known before the run."""
_BYTES_PER_VALUE = 6
"""In a cohort's file."""


def standardising(cohort_bytes: float) -> Cost:
    return Cost(5e-9 * cohort_bytes, 5e7 + 4 * cohort_bytes)


def assessing(signatures: int, cohort_bytes: float) -> Cost:
    return Cost(0.01 * signatures, 5e7 + 2 * cohort_bytes)


def trying(replicates: int, size: int, patients: int, cohort_bytes: float) -> Cost:
    """k-means and a log-rank test on random signatures of one size."""
    return Cost(1e-8 * replicates * patients * (size + 50), 5e7 + cohort_bytes)


def signature_blocks(signatures: int) -> list[slice]:
    return task_blocks(signatures, lambda count: assessing(count, 0))


def replicate_blocks(replicates: int, size: int, patients: int) -> list[slice]:
    """Even a single signature's replicates are spread over a few cores."""
    return task_blocks(replicates, lambda count: trying(count, size, patients, 0), longer=2, most=500)


def estimate(settings: SurvivalSettings) -> Estimate:
    with settings.clinical.open() as file:
        patients = max(sum(1 for _ in file), 10)
    given = read_signatures(settings.signatures)["module"].value_counts() if settings.signatures else ()
    sizes, values = list(given) or TYPICAL_SIZES, settings.cohort.size // _BYTES_PER_VALUE
    tasks = [
        standardising(4 * values),
        *(assessing(b.stop - b.start, 4 * values) for b in signature_blocks(len(sizes))),
    ]
    for size in {null_size(size, values // patients) for size in sizes}:
        blocks = replicate_blocks(settings.random_signatures, size, patients)
        tasks += [trying(block.stop - block.start, size, patients, 4 * values) for block in blocks]
    return Estimate.of(tasks, driver=Cost(0.5 + 5e-8 * settings.cohort.size, 1e8))
