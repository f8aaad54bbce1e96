"""What the tasks on cells take, by the number of values that are not zero."""

from dasknet.engine.cost import Cost, Estimate
from dasknet.numerics.arrays import blocks
from dasknet.readers.cells.matrix import VALUES_AT_ONCE

MOST_CELLS_AT_ONCE = 20_000
MOST_TEACHERS = 10_000
"""The cells that the programs are learnt from. A type of one cell in a thousand has ten among them."""


def cell_blocks(cells: int, stored: int) -> list[slice]:
    return blocks(cells, min(max(VALUES_AT_ONCE * cells // max(stored, 1), 1), MOST_CELLS_AT_ONCE))


def storing(values: float) -> Cost:
    return Cost(3e-8 * values, 2e7 + 24 * values)


def learning(values: float, cells: int, genes: int, regulators: int) -> Cost:
    return Cost(0.3 + 1e-7 * values, 1e8 + 36 * values + 3000 * genes + 16 * cells * regulators + 80 * regulators**2)


def scoring(values: float, cells: int, regulators: int) -> Cost:
    return Cost(4e-8 * values + 2e-8 * cells * regulators, 5e7 + 24 * values + 20 * cells * regulators)


def of_cells(cells: int, genes: int, stored: int, regulators: int) -> Estimate:
    """The activities of every cell."""
    count, teachers = len(cell_blocks(cells, stored)), min(cells, MOST_TEACHERS)
    each = [storing(stored / count), scoring(stored / count, cells // count, regulators)]
    tasks = [*each * count, learning(stored * teachers / cells, teachers, genes, regulators)]
    return Estimate.of(tasks, Cost(1 + 3e-8 * cells * regulators, 500 * cells + 30 * MOST_CELLS_AT_ONCE * regulators))
