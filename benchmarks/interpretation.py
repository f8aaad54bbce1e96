"""Enrichment beside GSEApy, and the random-signature test beside a scikit-learn and statsmodels loop.

    python -m benchmarks.interpretation [--long]

The peers do the same work for each module or signature. They are timed on a part and scaled up, unless `--long`.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import dasknet
from benchmarks import measure
from benchmarks.measure import DATA, Cost, best_seconds, peer, show
from dasknet.readers.sets.gmt import read_described_sets
from dasknet.simulate.cohort import write_cohort
from dasknet.sources.source import Source
from dasknet.survival.kmeans import STARTS, patient_groups
from dasknet.survival.random_signatures import start_draws

GO = DATA / "genesets/go_bp_human.gmt.gz"
MODULES, RANDOM = 500, 1000

# Each peer ends by saving the seconds that its loop took.
GSEAPY = """
import gzip, sys, time
import gseapy, pandas as pd
go, modules, background, count, out = sys.argv[1:]
def read(file):
    return {cells[0]: cells[2:] for cells in (line.rstrip("\\n").split("\\t") for line in file)}
sets, genes = read(gzip.open(go, "rt")), open(background).read().split()
start, tables = time.perf_counter(), {}
for name, members in list(read(open(modules)).items())[: int(count)]:
    tables[name] = gseapy.enrich(members, sets, background=genes, outdir=None, no_plot=True).results
open(out, "w").write(str(time.perf_counter() - start))
pd.concat(tables, names=["module"]).reset_index()[["module", "Term", "P-value", "Odds Ratio"]].to_csv(out + ".csv")
"""
LOOP = """
import json, sys, time
import numpy as np, pandas as pd
from sklearn.cluster import KMeans
from statsmodels.duration.survfunc import survdiff
cohort, clinical, duration, event, sizes, count, out = sys.argv[1:]
values = pd.read_csv(cohort, sep="\\t", index_col=0).T
patients = pd.read_csv(clinical, sep="\\t", index_col=0).reindex(values.index)
values = ((values - values.mean()) / values.std()).to_numpy(np.float32)
random, start = np.random.default_rng(0), time.perf_counter()
for size in json.loads(sizes) * int(count):
    groups = KMeans(4, n_init=10).fit_predict(values[:, random.choice(values.shape[1], size, replace=False)])
    survdiff(patients[duration].to_numpy(), patients[event].to_numpy(), groups)
open(out, "w").write(str(time.perf_counter() - start))
"""


def write_gmt(path: Path, sets: dict[str, list[str]]) -> Path:
    path.write_text("".join("\t".join([name, "na", *genes]) + "\n" for name, genes in sets.items()))
    return path


def peer_seconds(python: object, script: str, *arguments: object, scale: float, out: Path) -> float:
    """The whole run, with only its loop scaled up."""
    cost = measure.measure(python, "-c", script, *arguments, out)
    return cost.seconds + (scale - 1) * float(out.read_text())


def compare(label: str, theirs: float, command: Cost, function: float) -> None:
    for way, seconds, figure in (("command", command.seconds, command), ("Python", function, f"{function:.1f} s")):
        speed = f"{figure}; peer {theirs:.0f} s; {theirs / seconds:.0f} times faster"
        met = theirs / seconds >= 10 and command.gigabytes < 2
        show(f"{label}, {way}", speed, "10 times, under 2 GB", met)


def enrichment(folder: Path, long: bool) -> None:
    sets, _ = read_described_sets(Source.file(GO))
    terms, genes = list(sets.values()), sorted(set().union(*sets.values()))
    random, modules = np.random.default_rng(0), {}
    for module in range(MODULES):
        size = int(np.exp(random.uniform(np.log(30), np.log(600))))
        own = random.permutation(terms[random.integers(len(terms))])[: size // 3]
        modules[f"module{module}"] = sorted({*own, *random.choice(genes, size - len(own), replace=False)})
    background = folder / "background.txt"
    background.write_text("\n".join(genes) + "\n")
    options = {"signatures": write_gmt(folder / "modules.gmt", modules), "background": background}

    count, python = MODULES if long else 15, peer("gseapy", "gseapy") / "python"
    theirs = peer_seconds(python, GSEAPY, GO, *options.values(), count, scale=MODULES / count, out=folder / "gseapy")
    command = measure.dasknet("enrich", gene_sets=GO, out=folder / "enrich", **options)
    function = best_seconds(lambda: dasknet.enrich_modules(GO, quiet=True, **options), 2)
    compare(f"{MODULES} modules x {len(sets):,} terms, against GSEApy", theirs, command, function)

    expected = pd.read_csv(folder / "gseapy.csv").rename(columns={"Term": "term"})
    both = dasknet.open_study(folder / "enrich").enrichment.merge(expected, on=["module", "term"])
    error = np.abs(both[["p_value", "odds_ratio"]].to_numpy() / both[["P-value", "Odds Ratio"]].to_numpy() - 1).max()
    show(
        f"Largest relative difference from GSEApy in {len(both):,} p-values and odds ratios",
        f"{error:.0e}",
        "1e-08",
        error < 1e-8,
    )


def survival(folder: Path, files: tuple[Path, Path], columns: dict[str, str], sizes: list[int], long: bool) -> None:
    genes = pd.read_csv(files[0], sep="\t", usecols=[0]).iloc[:, 0]
    patients = len(pd.read_csv(files[0], sep="\t", nrows=0).columns) - 1
    random = np.random.default_rng(0)
    signatures = write_gmt(folder / "sizes.gmt", {f"s{n}": list(random.choice(genes, n, replace=False)) for n in sizes})
    options = {"cohort": files[0], "clinical": files[1], "signatures": signatures, **columns}

    count = RANDOM if long else max(10, 100 // len(sizes))
    arguments = *files, *columns.values(), json.dumps(sizes), count
    theirs = peer_seconds(sys.executable, LOOP, *arguments, scale=RANDOM / count, out=folder / "loop")
    function = best_seconds(lambda: dasknet.assess_survival(quiet=True, **options), 2)
    command = measure.dasknet("survival", out=tempfile.mkdtemp(dir=folder), **options)
    label = f"{len(sizes)} x {RANDOM:,} random signatures, {patients:,} patients, against the loop"
    compare(label, theirs, command, function)


def k_means(cohort: Path) -> None:
    """The grouping alone, on one thread: the reason for not leaving it to scikit-learn."""
    from sklearn.cluster import KMeans
    from threadpoolctl import threadpool_limits

    values = pd.read_csv(cohort, sep="\t", index_col=0).T
    values = ((values - values.mean()) / values.std()).fillna(0).to_numpy(np.float32).T
    random, draws = np.random.default_rng(0), start_draws(0, 4)
    for size in (10, 63, 317):
        signatures = [values[random.choice(len(values), size, replace=False)] for _ in range(20)]
        with threadpool_limits(1):
            ours = best_seconds(lambda own=signatures: [patient_groups(one, draws) for one in own], 3)
            theirs = best_seconds(lambda own=signatures: [KMeans(4, n_init=STARTS).fit(one.T) for one in own], 3)
        show(
            f"k-means on {size} genes, against scikit-learn",
            f"{theirs / ours:.0f} times faster",
            "2 times",
            theirs > 2 * ours,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--long", action="store_true", help="run the peers in full, and add a large cohort")
    long = parser.parse_args().long
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        enrichment(folder, long)
        nki = DATA / "cohorts/nki/expression.tsv.gz", DATA / "cohorts/nki/clinical.tsv"
        k_means(nki[0])
        for sizes in ([63], [10, 15, 20, 29, 43, 63, 92, 135, 197, 317]):
            survival(folder, nki, {"time_column": "t.os", "event_column": "e.os"}, sizes, long)
        if long:
            large = write_cohort(folder / "large", [f"G{i}" for i in range(20_000)], [], patients=2000)
            survival(folder, large, {"time_column": "time", "event_column": "event"}, [20, 63, 197], long)


if __name__ == "__main__":
    main()
