"""ml-SVR: the kernel beside scikit-learn, the yeast study, and a large simulated one.

python -m benchmarks.modules
"""

import tempfile
import warnings
from pathlib import Path

import numpy as np
from sklearn.svm import LinearSVR

from benchmarks.measure import DATA, best_seconds, dasknet, show
from dasknet.mlsvr.regulators.svr import TOLERANCE, fit_columns
from dasknet.numerics.simd import padded
from dasknet.simulate.expression import simulate_expression

SAMPLES = 77
CALLS = 200


def kernel(genes: int) -> None:
    """Stage 1 on one cluster: every sample fitted on one regulator's binding."""
    generator = np.random.default_rng(genes)
    x = generator.uniform(0.5, 2, genes)
    y = 0.3 * np.outer(x, generator.normal(size=SAMPLES)) + generator.normal(size=(genes, SAMPLES))
    arguments = padded(y), padded(x[None]), genes, SAMPLES, padded(y[:1]), 0.1, TOLERANCE
    ours = best_seconds(lambda: [fit_columns(*arguments) for _ in range(CALLS)]) / CALLS
    peer = LinearSVR(epsilon=0.1, fit_intercept=False, max_iter=10_000, random_state=0)
    with warnings.catch_warnings(action="ignore"):
        theirs = best_seconds(lambda: [peer.fit(x[:, None], column) for column in y.T])
    figure = f"{ours * 1e6:,.0f} µs; LinearSVR {theirs * 1e3:,.0f} ms; {theirs / ours:,.0f} times faster"
    show(f"SVR kernel, {genes:,} genes x {SAMPLES} samples", figure, "2,000 times", theirs / ours >= 2000)


def studies(folder: Path) -> None:
    inputs = {
        "expression": DATA / "yeast/spellman_expression.tsv.gz",
        "binding": DATA / "yeast/lee_binding_pvalues.tsv.gz",
        "binding_scale": "pvalue",
    }
    dasknet("modules", out=folder / "compiling", **inputs)
    yeast = dasknet("modules", out=folder / "yeast", **inputs)
    show("Yeast, 6,100 genes x 77 samples x 113 regulators", yeast, "1 GB", yeast.gigabytes < 1)
    show("The same, finished and run again", dasknet("modules", out=folder / "yeast", **inputs))

    simulate_expression(20_000, 200, 800).write(folder)
    large = dasknet(
        "modules", out=folder / "large", expression=folder / "expression.tsv", binding=folder / "binding.tsv"
    )
    ratio = large.seconds / yeast.seconds
    figure, met = f"{large}; {ratio:.1f} times yeast", ratio <= 25 and large.gigabytes < 4
    show("Simulated, 20,000 x 200 x 800, 5% bound", figure, "25 times yeast, 4 GB", met)


if __name__ == "__main__":
    for size in (60, 600, 6000):
        kernel(size)
    with tempfile.TemporaryDirectory() as scratch:
        studies(Path(scratch))
