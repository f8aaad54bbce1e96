"""The regulators' small p-values, from 1,000 permutations and a tail model, against long runs of permutations.

python -m benchmarks.tail [--replicates 100000]

A figure is the share of the long run that would get a p-value under the level, over that level. Up to 1 is valid.
"""

import argparse
from collections.abc import Callable, Sequence

import numpy as np
from scipy.optimize import brentq

from benchmarks import accuracy_studies as studies
from dasknet.mlsvr.components.decomposition import components
from dasknet.mlsvr.regulators import null
from dasknet.mlsvr.regulators.levels import VIEWS, cluster, level_plan
from dasknet.mlsvr.regulators.strata import regulator_of, strongest
from dasknet.mlsvr.regulators.tail import tail_p_value
from dasknet.numerics.arrays import Floats

PERMUTATIONS = 1000
LEVELS = (1e-3, 1e-4, 1e-5)
SIZES = (3, 8, 25, 100)

type Tests = Callable[[int], null.PermutationTest]


def null_tests(changes: Floats) -> Tests:
    """The test of a regulator that binds so many random genes of this study."""
    scores, generator = components(changes).scores[:, : null.WIDTH], np.random.default_rng(0)
    genes, points = len(scores), null.stack_views(scores)
    views, plan = np.split(points, len(VIEWS)), level_plan(genes)
    clusters = np.array([cluster(views[view][:, : VIEWS[view].components], count, generator) for count, view in plan])
    levels = null.levels_of(points, [view for _, view in plan], clusters, scores.shape[1])

    def test(bound: int) -> null.PermutationTest:
        chosen, strengths = generator.choice(genes, bound, replace=False), generator.lognormal(0, 0.5, bound)
        regulator = regulator_of(*strongest(chosen, strengths, np.arange(genes)), np.zeros(genes, int), bound)
        return null.PermutationTest(levels, regulator)

    return test


def null_statistics(tests: Tests, bound: int, replicates: int) -> Floats:
    return tests(bound).replicates(0, replicates)[:, 0]


def error_rates(statistics: Floats, levels: Sequence[float], runs: int = 20) -> Floats:
    """For each level, the share of all `statistics` that short runs of them would call, over the level."""

    def called(run: Floats, level: float) -> float:
        critical = brentq(lambda value: np.log(tail_p_value(value, run) / level), 0, 1e4, xtol=0.01)
        return float(np.mean(statistics >= critical))

    short = statistics[: runs * PERMUTATIONS].reshape(runs, PERMUTATIONS)
    return np.array([np.mean([called(run, level) for run in short]) / level for level in levels])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--replicates", type=int, default=100_000)
    replicates = parser.parse_args().replicates
    expression = {
        "Yeast, 77 samples": studies.matrix("yeast/spellman_expression.tsv.gz"),
        "B. subtilis, 3 samples": studies.bsubtilis(0.5, 4, 0, samples=3).expression,
        "Estrogen, 12 samples": studies.centred(studies.matrix("er/carroll/expression.tsv.gz")),
    }
    print(f"| Study | Bound genes | {' | '.join(f'p < {level:g}' for level in LEVELS)} |\n|{'---|' * 5}")
    for label, changes in expression.items():
        tests = null_tests(changes.to_numpy())
        for size in SIZES:
            rates = error_rates(null_statistics(tests, size, replicates), LEVELS)
            print(f"| {label} | {size} | {' | '.join(f'{rate:.2f}' for rate in rates)} |", flush=True)
