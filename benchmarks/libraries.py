"""Our k-means and principal components beside scikit-learn's, in seconds of one core.

python -m benchmarks.libraries

`modules` imports scikit-learn for nothing else, so its import counts, once, against the two together.
"""

import time
from collections.abc import Callable
from functools import partial
from importlib import import_module

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.measure import show
from dasknet.mlsvr.components.decomposition import MOST_COMPONENTS, components
from dasknet.mlsvr.regulators.levels import ITERATIONS, VIEWS, cluster, level_plan
from dasknet.numerics.arrays import Floats
from dasknet.simulate.expression import simulate_expression


def cpu_seconds(function: Callable[[], object]) -> float:
    start = time.process_time()
    with threadpool_limits(1):
        function()
    return time.process_time() - start


def their_components(changes: Floats) -> object:
    from sklearn.decomposition import PCA

    filled = np.where(np.isnan(changes), np.nanmean(changes, axis=0), changes)
    return PCA(min(changes.shape[1], MOST_COMPONENTS), svd_solver="covariance_eigh").fit_transform(filled)


def their_clusters(points: Floats, count: int) -> object:
    from sklearn.cluster import KMeans

    # It assigns the points once more after its last iteration.
    return KMeans(count, init="random", n_init=1, max_iter=ITERATIONS - 1, random_state=0).fit(points)


def compare(genes: int, samples: int, importing: float) -> None:
    values = simulate_expression(genes, samples).expression
    changes, generator = values.sub(values.mean(axis=1), axis=0).to_numpy(np.float32), np.random.default_rng(0)
    scores = components(changes).scores
    levels = [(VIEWS[view].of(scores), count) for count, view in level_plan(genes)]
    ours = cpu_seconds(partial(components, changes)), cpu_seconds(lambda: [cluster(*own, generator) for own in levels])
    theirs = (
        cpu_seconds(partial(their_components, changes)),
        cpu_seconds(lambda: [their_clusters(*own) for own in levels]),
    )
    for step, own, other in zip(("Components", "k-means, all levels"), ours, theirs, strict=True):
        show(f"{step}: {genes:,} x {samples}", f"{own:.2f} s; scikit-learn {other:.2f} s")
    ratio = (importing + sum(theirs)) / sum(ours)
    show("Both, with the import", f"{ratio:.1f} times faster", "2 times", ratio >= 2)


if __name__ == "__main__":
    for module in ("pandas", "scipy.special"):  # dasknet needs these anyway.
        import_module(module)
    seconds = cpu_seconds(lambda: [import_module(f"sklearn.{name}") for name in ("cluster", "decomposition")])
    show("Importing scikit-learn", f"{seconds:.2f} s")
    for size in ((6000, 77), (20_000, 200)):
        compare(*size, seconds)
