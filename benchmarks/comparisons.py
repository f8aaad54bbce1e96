"""Comparisons of conditions: time beside PyDESeq2 or limma with decoupler, known answers, and the null."""

import argparse
import shutil
import tempfile
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import csc_array

from benchmarks.measure import DATA, dasknet, measure, peer, show
from dasknet import find_modules
from dasknet.mlsvr.activities.priors import Model
from dasknet.mlsvr.comparisons import calls
from dasknet.mlsvr.comparisons.levels import levels
from dasknet.mlsvr.comparisons.responses import replicated
from dasknet.mlsvr.comparisons.significance import p_and_q
from dasknet.numerics import normalisation
from dasknet.numerics.design import Design
from dasknet.simulate.counts import CountStudy, simulate_counts

EXPERIMENTS, COLLECTRI = DATA / "experiments", DATA / "human/collectri.csv.gz"
ULM = """
import decoupler
net = pd.read_csv(sys.argv[3]).drop_duplicates(["source", "target"])
decoupler.mt.ulm(statistic.dropna().to_frame().T, net)[0].T.to_csv(sys.argv[4])
"""
PYDESEQ2 = """
import sys, pandas as pd
from pydeseq2.dds import DeseqDataSet
from pydeseq2.ds import DeseqStats
counts, samples = (pd.read_csv(path, sep="\\t", index_col=0) for path in sys.argv[1:3])
counts = counts[counts.sum(axis=1) >= 10]
data = DeseqDataSet(counts=counts.T, metadata=samples, design="~cell_line + condition", quiet=True)
data.deseq2()
tests = DeseqStats(data, contrast=["condition", "dex", "control"], quiet=True)
tests.summary()
statistic = tests.results_df["stat"]
"""
LIMMA = """
library(edgeR)
paths <- commandArgs(TRUE)
samples <- read.delim(paths[2], row.names = 1)
design <- model.matrix(~ cell_line + condition, samples)
counts <- DGEList(read.delim(paths[1], row.names = 1, check.names = FALSE))
counts <- calcNormFactors(counts[filterByExpr(counts, design), ])
write.table(eBayes(lmFit(voom(counts, design), design))$t[, ncol(design), drop = FALSE], paths[3], sep = "\\t")
"""
READ_LIMMA = 'import sys, pandas as pd; statistic = pd.read_csv(sys.argv[1], sep="\\t").iloc[:, 0]'


def symbols() -> pd.Series:
    table = pd.read_csv(DATA / "priors/human_mouse_biomart.csv.gz").dropna(subset="Gene name")
    return table.drop_duplicates("Gene stable ID").set_index("Gene stable ID")["Gene name"]


def speed(folder: Path) -> None:
    """The peers are given counts by symbol. dasknet starts from the Ensembl identifiers."""
    counts, samples = EXPERIMENTS / "airway/counts.tsv.gz", EXPERIMENTS / "airway/samples.tsv"
    table = pd.read_csv(counts, sep="\t", index_col=0)
    table.groupby(table.index.map(symbols())).sum().to_csv(folder / "counts.tsv", sep="\t")
    python, ends = peer("deseq-decoupler", "pydeseq2", "decoupler") / "python", [COLLECTRI, folder / "ulm.csv"]
    options = {"expression": counts, "samples": samples, "adjust_for": "cell_line", "binding": COLLECTRI}
    ours = min((dasknet("modules", **options, out=folder / f"{n}") for n in range(3)), key=lambda cost: cost.seconds)
    show("Airway, the whole command", ours, "1 GB", ours.gigabytes < 1)
    runs = [measure(python, "-c", PYDESEQ2 + ULM, folder / "counts.tsv", samples, *ends) for _ in range(2)]
    ratio = (theirs := min(runs, key=lambda cost: cost.seconds)).seconds / ours.seconds
    show("PyDESeq2, then decoupler's ULM", f"{theirs}: dasknet is {ratio:.1f} times faster", "8 times", ratio >= 8)
    if shutil.which("Rscript"):
        (folder / "limma.R").write_text(LIMMA)
        fit = measure("Rscript", folder / "limma.R", folder / "counts.tsv", samples, folder / "t.tsv")
        seconds = fit.seconds + measure(python, "-c", READ_LIMMA + ULM, folder / "t.tsv", "", *ends).seconds
        show(
            "limma-voom, then decoupler's ULM", f"{seconds:.1f} s: dasknet is {seconds / ours.seconds:.1f} times faster"
        )

    costs = []
    for treatments in (1, 10):
        study, files = simulate_counts(3, 15_000, 700, treatments=treatments, responding=0.02), {}
        for name, own in {"expression": study.counts, "binding": study.binding, "samples": study.samples}.items():
            own.to_csv(files.setdefault(name, folder / f"{name}.tsv"), sep="\t", index=name == "expression")
        costs.append(dasknet("modules", **files, out=folder / f"of{treatments}"))
    ratio = costs[1].seconds / costs[0].seconds
    show("15,000 genes, 700 regulators: one treatment", costs[0])
    show("Ten treatments", f"{costs[1]}: {ratio:.1f} times one", "3 times", ratio < 3)


def known_answers() -> None:
    mouse = {"condition_column": ["genotype", "treatment"], "contrast": "WT_DEX - WT_PBS"}
    studies = {
        "nutlin": (["TP53"], {}),
        "airway": (["NR3C1"], {"adjust_for": "cell_line"}),
        "interferon": (["IRF1", "STAT1"], {"adjust_for": "donor"}),
        "mouse_dex": (["Nr3c1"], mouse),
    }
    for name, (factors, options) in studies.items():
        folder = EXPERIMENTS / name
        found = find_modules(folder / "counts.tsv.gz", COLLECTRI, samples=folder / "samples.tsv", quiet=True, **options)
        table = found.regulators.assign(place=lambda rows: np.arange(1, len(rows) + 1)).set_index("regulator")
        ranks = [f"{one}: rank {table.place[one]}, q = {table.q_value[one]:.1g}" for one in factors]
        show(name, f"{'; '.join(ranks)}; {table.active.sum()} called")


def _tested(study: CountStudy) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each regulator's p and q, and its smallest p at the finer levels, times their number."""
    counts, samples = study.counts.to_numpy(np.float32), study.samples.set_index("sample")
    samples.attrs["traits"] = ["donor"] * ("donor" in samples)
    values, design = (
        normalisation.log_counts(counts, normalisation.size_factors(counts)),
        Design.of(samples, False, None, ""),
    )
    ends = (
        study.counts.index.get_indexer(study.binding.target),
        study.differences.columns.get_indexer(study.binding.source),
    )
    binding = csc_array((study.binding.weight, ends), (len(counts), study.differences.shape[1]))
    bound, absent, genes = (
        np.diff(binding.indptr),
        np.zeros(binding.shape[1], bool),
        calls.Genes(np.ones(len(counts), bool), None),
    )
    responses, noise = replicated(values, design)
    model = Model.learn(genes.tested(responses.statistic), [binding])
    p, q = p_and_q(calls.with_replicates(model, design, values, noise, genes, bound, absent).z[0], bound, absent)
    finer = levels(responses.statistic[:, 0], binding, p).query("level > 1").groupby("twin").p_value
    return p, q, (finer.min() * finer.size()).to_numpy()


def null(studies: int) -> None:
    """Half of the studies of each design have no responding regulator, so that any call in them is false."""
    for number, (replicates, is_paired) in enumerate(product((2, 3, 6, 20), (False, True))):
        rows = []
        for seed, responding in enumerate([0, 0.05] * (studies // 2), 1000 * (number + 1)):
            study = simulate_counts(replicates, 3000, 150, responding=responding, is_paired=is_paired, seed=seed)
            (p, q, finer), true = _tested(study), study.differences.to_numpy()[0] != 0
            false = (q[~true] < 0.05).sum() / max((q < 0.05).sum(), 1)
            power = (q[true] < 0.05).mean() if responding else np.nan
            rows.append(((p[~true] < 0.05).mean(), false, power, (finer[~true] < 0.05).mean()))
        small, false, power, finer = np.nanmean(rows, axis=0)
        figure = f"{small:.1%} of null p under 0.05; FDR {false:.1%}; power {power:.0%}; the finer levels: {finer:.1%}"
        show(f"{replicates} a side{', paired' * is_paired}", figure, "5%; 5%", small < 0.06 and false <= 0.05)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--null", type=int, metavar="STUDIES", help="simulate this many studies of each design")
    parser.add_argument("--answers", action="store_true")
    chosen = parser.parse_args()
    if chosen.null:
        null(chosen.null)
    elif chosen.answers:
        known_answers()
    else:
        with tempfile.TemporaryDirectory() as temporary:
            speed(Path(temporary))
