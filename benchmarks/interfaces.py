"""Every command and function on a tiny study, and what ten times the genes, samples, regulators or peaks costs.

python -m benchmarks.interfaces
"""

import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import dasknet as package
from benchmarks.measure import best_seconds, dasknet, measure, show
from dasknet.simulate.expression import simulate_expression
from dasknet.simulate.time_course import simulate_time_course

COMMAND = sys.executable, "-m", "dasknet"
FUNCTIONS = {
    "modules": package.find_modules,
    "activities": package.infer_activities,
    "binding": package.scan_promoters,
    "peaks": package.call_peaks,
    "network": package.infer_network,
    "enrich": package.enrich_modules,
    "survival": package.assess_survival,
}


def tiny_inputs(folder: Path) -> dict[str, dict[str, Any]]:
    dasknet("simulate", out=folder, genes=300, samples=12, regulators=10, peaks=200, times=4, noise=0.5)
    course, signatures = folder / "time_course", {"signatures": folder / "signatures.gmt"}
    signatures["signatures"].write_text("".join((folder / "gene_sets.gmt").read_text().splitlines(True)[:3]))
    sequence = {"genome": course / "genome.fa", "annotation": course / "genes.gtf", "motifs": course / "motifs.meme"}
    return {
        "modules": {name: folder / f"{name}.tsv" for name in ("expression", "binding")},
        "activities": {name: folder / f"{name}.tsv" for name in ("expression", "binding")},
        "binding": sequence,
        "peaks": {"chip": course / "chip.tsv"},
        "network": {name: course / f"{name}.tsv" for name in ("expression", "samples", "chip")}
        | sequence
        | {"root": "ROOT"},
        "enrich": {"gene_sets": folder / "gene_sets.gmt"} | signatures,
        "survival": {"cohort": folder / "cohort/expression.tsv", "clinical": folder / "cohort/clinical.tsv"}
        | signatures,
    }


def tiny(folder: Path) -> None:
    seconds = measure(*COMMAND, "--help").seconds
    show("`--help`", f"{seconds:.2f} s", "0.3 s", seconds <= 0.3)
    for name, options in tiny_inputs(folder / "inputs").items():
        function = best_seconds(partial(FUNCTIONS[name], **options, quiet=True), 2)  # The first call compiles.
        first, again = (dasknet(name, **options, out=folder / name).seconds for _ in range(2))
        show(f"`{name}`", f"{first:.1f} s; run again {again:.1f} s; function {function:.1f} s", "5 s", first <= 5)
    job = folder / "inputs/job.toml"
    first, again = (measure(*COMMAND, "run", job, "--out", folder / "job").seconds for _ in range(2))
    show("`run`, all of them", f"{first:.1f} s; run again {again:.1f} s")
    for name in ("status", "report", "export"):
        show(f"`{name}` of that study", f"{measure(*COMMAND, name, folder / 'job').seconds:.1f} s")


def first_run(folder: Path) -> None:
    """The demo with no kernel compiled yet, as after installing."""
    cache = "env", f"NUMBA_CACHE_DIR={folder / 'kernels'}"
    cold, warm = (measure(*cache, *COMMAND, "demo", "--out", folder / name).seconds for name in ("cold", "warm"))
    show("`demo`", f"{warm:.1f} s, and {cold - warm:.1f} s more the first time")


def tenfold(folder: Path) -> None:
    base = {"genes": 2000, "samples": 40, "regulators": 40}
    for axis in (None, *base):
        sizes = base | ({axis: 10 * base[axis]} if axis else {})
        simulate_expression(**sizes).write(folder)
        cost = dasknet(
            "modules", expression=folder / "expression.tsv", binding=folder / "binding.tsv", out=folder / str(axis)
        )
        show("`modules`, {genes:,} genes x {samples} samples x {regulators} regulators".format(**sizes), cost)
    for peaks in (1200, 12_000):
        options = simulate_time_course(folder / f"course{peaks}", genes=4000, peaks=peaks)
        show(
            f"`network` from reads, 4,000 genes and {peaks:,} peaks",
            dasknet("network", **options, out=folder / str(peaks)),
        )


if __name__ == "__main__":
    for part in (tiny, first_run, tenfold):
        with tempfile.TemporaryDirectory() as scratch:
            part(Path(scratch))
