"""Activities in single cells: time beside decoupler's ULM, the same values on a cluster and after a kill, and scale.

    python -m benchmarks.cells [--long] [speed] [sameness]

`--long` adds 250,000 and a million cells x 20,000 genes, and needs 20 GB of temporary disk. Those repeat 50,000
simulated cells under new names, which saves simulating them and no work of the analysis.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import anndata
import h5py
import numpy as np
import pandas as pd

from benchmarks.measure import WORKER_BYTES, dasknet, measure, peer, show, worker_processes
from dasknet import open_study
from dasknet.simulate.cells import simulate_cells

CELLS, REGULATORS = 50_000, 700
ULM = """
import sys
import anndata, decoupler, numpy as np, pandas as pd
cells, net = anndata.read_h5ad(sys.argv[1]), pd.read_csv(sys.argv[2], sep="\\t")
totals = np.asarray(cells.X.sum(axis=1), np.float32).ravel()
cells.X.data = np.log1p(cells.X.data * np.repeat(1e4 / totals, np.diff(cells.X.indptr)))
decoupler.mt.ulm(cells, net, tmin=3)
np.save(sys.argv[3], cells.obsm["score_ulm"].to_numpy(np.float32))
"""


def simulate(folder: Path, genes: int) -> dict[str, Path]:
    study = simulate_cells(CELLS, genes, REGULATORS, types=10, reads=1200)
    inputs = {"expression": folder / f"{genes}.h5ad", "binding": folder / f"{genes}.tsv"}
    study.anndata().write_h5ad(inputs["expression"])
    study.binding.to_csv(inputs["binding"], sep="\t", index=False)
    return inputs


def repeated(path: Path, times: int) -> Path:
    """The same cells several times over, written without holding them all."""
    cells, target = anndata.read_h5ad(path), path.with_name("repeated.h5ad")
    obs = pd.concat([cells.obs.rename(index=f"{{}}-{copy}".format) for copy in range(times)])
    anndata.AnnData(obs=obs, var=cells.var).write_h5ad(target)
    with h5py.File(target, "a") as file:
        anndata.io.write_elem(file, "X", cells.X, dataset_kwargs={"indptr_dtype": np.int64})
        for _ in range(times - 1):
            anndata.io.sparse_dataset(file["X"]).append(cells.X)
    return target


def speed(folder: Path, inputs: dict[str, Path]) -> None:
    ours = dasknet("activities", **inputs, out=folder / "timed")
    theirs = measure(peer("decoupler", "decoupler") / "python", "-c", ULM, *inputs.values(), folder / "ulm.npy")
    show(f"decoupler's ULM, {CELLS:,} cells x 9,000 genes x {REGULATORS} regulators", theirs)
    show("dasknet activities", ours)
    show("Times faster", f"{theirs.seconds / ours.seconds:.1f}", "5", theirs.seconds >= 5 * ours.seconds)


def sameness(folder: Path, inputs: dict[str, Path]) -> None:
    with worker_processes(2) as address:
        dasknet("activities", **inputs, out=folder / "cluster", scheduler=address)
    words = [word for name, path in (inputs | {"out": folder / "killed"}).items() for word in (f"--{name}", path)]
    with subprocess.Popen([sys.executable, "-m", "dasknet", "activities", *words], stderr=subprocess.DEVNULL) as run:
        while run.poll() is None and not any(folder.glob("killed/study.zarr/work/*/score_block-*/zarr.json")):
            time.sleep(0.01)
        run.kill()
    assert run.returncode < 0, "the run ended before it could be killed"
    dasknet("activities", **inputs, out=folder / "killed")
    expected = open_study(folder / "first").activity_z
    for name, label in {"cluster": "on two worker processes", "killed": "after a kill"}.items():
        is_same = open_study(folder / name).activity_z.equals(expected)
        show(f"The same values {label}", is_same, "True", is_same)


def scale(folder: Path) -> None:
    inputs, rates = simulate(folder, 20_000), []
    for cells in (250_000, 1_000_000):
        expression = repeated(inputs["expression"], cells // CELLS)
        cost = dasknet("activities", **inputs | {"expression": expression}, out=folder / "large")
        show(f"{cells:,} cells x 20,000 genes", cost, "4 GB", 1e9 * cost.gigabytes < WORKER_BYTES)
        rates.append(cost.seconds / cells)
        shutil.rmtree(folder / "large")
    show("Time for each cell, over that at 250,000", f"{rates[1] / rates[0]:.2f}", "1.2", rates[1] < 1.2 * rates[0])


def main() -> None:
    parts = {"speed": speed, "sameness": sameness}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=parts)
    parser.add_argument("--long", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        inputs = simulate(folder, 9000)
        dasknet("activities", **inputs, out=folder / "first")  # This run also compiles the kernels.
        for name in options.parts or parts:
            parts[name](folder, inputs)
        if options.long:
            scale(folder)


if __name__ == "__main__":
    main()
