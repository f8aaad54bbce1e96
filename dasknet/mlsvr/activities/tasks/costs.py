"""What the tasks of `activities` take."""

from typing import NamedTuple

from dasknet.engine.cost import Cost, Estimate, task_blocks
from dasknet.mlsvr.cells.tasks import costs as cell_costs
from dasknet.mlsvr.cells.tasks.reading import describe_cells
from dasknet.readers.expression.values import read_expression
from dasknet.readers.sets.binding import read_binding
from dasknet.settings.activities import ActivitiesSettings

MOST_REGULATORS_TOGETHER = 4000
VALUES_AT_ONCE = 10_000_000
_MOST_TEACHERS = 500
_TYPICAL_PRIOR = 800, 500_000
"""Regulators and sites, where the prior is yet to be made."""


class Size(NamedTuple):
    genes: int
    regulators: int
    sites: int
    priors: int


def decomposing(size: Size) -> Cost:
    genes, regulators, sites, _ = size
    products = min(4e-9 * sites**2 / genes, 1e-10 * genes * regulators**2)
    return Cost(0.02 + products + 3e-10 * regulators**3, 2e7 + 90 * sites + 48 * regulators * (regulators + 700))


def fitting(size: Size, samples: int) -> Cost:
    genes, regulators, sites, priors = size
    seconds = 1e-7 * sites + samples * (1e-9 * sites + priors * (8e-8 * genes + 2e-10 * regulators**2))
    memory = (
        40 * genes * samples + 4 * VALUES_AT_ONCE + 80 * sites + priors * regulators * (32 * regulators + 60 * samples)
    )
    return Cost(seconds, memory)


def sample_blocks(size: Size, samples: int) -> tuple[slice, list[slice]]:
    """The evenly spaced samples that the model is learnt from, and the blocks in which all are fitted."""
    most = max(min(_MOST_TEACHERS, VALUES_AT_ONCE // size.genes), 1)
    return slice(0, samples, -(-samples // most)), task_blocks(samples, lambda count: fitting(size, count), 2, most)


def of_samples(size: Size, samples: int) -> list[Cost]:
    """Every task."""
    teachers, rows = sample_blocks(size, samples)
    counts = [len(range(samples)[own]) for own in (teachers, *rows)]
    return [*[decomposing(size)] * size.priors, *(fitting(size, count) for count in counts)]


def estimate(settings: ActivitiesSettings) -> Estimate:
    priors = [read_binding(source, settings.binding_scale).weights for source in settings.binding]
    sizes = [(prior.shape[1], prior.nnz) for prior in priors] + [_TYPICAL_PRIOR] * settings.is_scanned
    regulators, sites = max(own for own, _ in sizes), sum(own for _, own in sizes)
    if cells := describe_cells(settings):
        return cell_costs.of_cells(len(cells.obs), len(cells.genes), cells.stored, regulators)
    genes, samples = read_expression(settings.expression, settings.expression_scale).values.shape
    driver = Cost(1e-7 * genes * samples + 1e-6 * regulators * samples, 20 * genes * samples)
    return Estimate.of(of_samples(Size(genes, regulators, sites, len(sizes)), samples), driver)
