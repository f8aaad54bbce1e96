"""What the tasks of the enrichment analysis take."""

from dasknet.engine.cost import Cost, Estimate, task_blocks
from dasknet.readers.sets.signatures import read_signatures
from dasknet.settings.enrich import EnrichSettings

TYPICAL_MODULES = 50


def testing(modules: int, sets_bytes: float) -> Cost:
    return Cost(0.004 * modules, 5e7 + 2e5 * modules + 4 * sets_bytes)


def module_blocks(modules: int) -> list[slice]:
    return task_blocks(modules, lambda count: testing(count, 0))


def estimate(settings: EnrichSettings) -> Estimate:
    modules = read_signatures(settings.signatures)["module"].nunique() if settings.signatures else TYPICAL_MODULES
    size = sum(source.size for source in settings.gene_sets)
    tasks = (testing(block.stop - block.start, size) for block in module_blocks(modules))
    return Estimate.of(tasks, driver=Cost(0.2 + 2e-7 * size, 30 * size))
