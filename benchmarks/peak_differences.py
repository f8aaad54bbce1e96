"""Changes in peaks beside PyDESeq2, given the same size factors: agreement, error rates and time on 100,000 peaks.

    python -m benchmarks.peak_differences [--quick]

`--quick` runs the peer on a tenth of the peaks, and scales up its time beyond starting.
"""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import DATA, Cost, dasknet, measure, peer, show

PEAKS, CHANGED = 100_000, 0.1
PEER = """
import sys
import pandas as pd
from pydeseq2.dds import DeseqDataSet
from pydeseq2.ds import DeseqStats

counts, samples = (pd.read_csv(path, sep="\\t", index_col=0) for path in sys.argv[1:3])
cores = int(sys.argv[4])
data = DeseqDataSet(counts=counts.T, metadata=samples[["condition"]], design="~condition", n_cpus=cores, quiet=True)

def given_size_factors(*_, **__):
    data.obs["size_factors"] = samples["size_factor"]
    data.layers["normed_counts"] = data.X / samples[["size_factor"]].to_numpy()
    data.var["_normed_means"] = data.layers["normed_counts"].mean(axis=0)

data.fit_size_factors = given_size_factors
data.deseq2()
tests = DeseqStats(data, ["condition", "after", "before"], n_cpus=cores, quiet=True)
tests.summary()
tests.results_df.to_csv(sys.argv[3], sep="\\t")
"""


def beside_peer(label: str, study: Path, every: int = 1) -> tuple[pd.DataFrame, Cost]:
    """Run the peer on the study's counts and size factors; return both results by peak, and the peer's cost."""
    from dasknet import open_study

    results, files = open_study(study), [study / f"peer_{name}.tsv" for name in ("counts", "samples", "results")]
    samples = results.chip_samples.set_index("sample")
    results.peak_counts[samples.index][::every].astype(int).to_csv(files[0], sep="\t")
    samples.to_csv(files[1], sep="\t")
    cost = measure(peer("pydeseq2", "pydeseq2") / "python", "-c", PEER, *files, os.cpu_count())
    both = results.peak_differences.join(pd.read_csv(files[2], sep="\t", index_col=0), on="peak", how="inner")
    correlation = both["log2_fold_change"].corr(both["log2FoldChange"])
    ours, theirs = both["q_value"] < 0.05, both["padj"] < 0.05
    shared = (ours & theirs).sum() / (ours | theirs).sum()
    show(f"{label}: correlation of log2 fold changes", f"{correlation:.4f}", "0.98", correlation >= 0.98)
    show("Rank correlation of p-values", f"{both['p_value'].corr(both['pvalue'], 'spearman'):.3f}")
    show("Calls; PyDESeq2's; share in both", f"{ours.sum():,}; {theirs.sum():,}; {shared:.0%}", "85%", shared >= 0.85)
    return both, cost


def estradiol(folder: Path) -> None:
    groups = {"before": ["A0", "C0", "D0"], "after": ["A45", "B45", "B90", "C90"]}
    rows = [(name, group, DATA / f"er/reads_chr22/{name}_I.bam") for group, names in groups.items() for name in names]
    pd.DataFrame(rows, columns=["sample", "condition", "reads"]).to_csv(folder / "er.csv", index=False)
    dasknet("peaks", out=folder / "er", chip=folder / "er.csv", reference="before")
    beside_peer("ER after estradiol", folder / "er")


def simulated(folder: Path, every: int) -> None:
    """Three against three, with a tenth of the peaks up or down about threefold."""
    rng, names = np.random.default_rng(0), [f"s{number}" for number in range(6)]
    true = np.where(rng.random(PEAKS) < CHANGED, rng.choice([-1.5, 1.5], PEAKS), 0)
    means = (
        rng.lognormal(np.log(40), 0.9, (PEAKS, 1)) * rng.lognormal(0, 0.2, 6) * 2 ** np.outer(true, [0] * 3 + [1] * 3)
    )
    dispersions = rng.lognormal(np.log(0.04), 0.5, (PEAKS, 1))
    counts = pd.DataFrame(rng.poisson(means * rng.gamma(1 / dispersions, dispersions, means.shape)), columns=names)
    starts = 1000 * np.arange(PEAKS)
    pd.DataFrame({"chrom": "chr1", "start": starts, "end": starts + 400}).join(counts).to_csv(
        folder / "m.csv", index=False
    )
    pd.DataFrame({"sample": names, "condition": np.repeat(["before", "after"], 3)}).to_csv(
        folder / "s.csv", index=False
    )
    ours = dasknet(
        "peaks", out=folder / "sim", peak_matrix=folder / "m.csv", samples=folder / "s.csv", reference="before"
    )
    both, theirs = beside_peer(f"{PEAKS:,} simulated peaks", folder / "sim", every)
    is_changed = true[both["peak"].str.extract(r":(\d+)")[0].astype(int) // 1000] != 0
    for name, column in {"dasknet": "q_value", "PyDESeq2": "padj"}.items():
        is_called = (both[column] < 0.05).to_numpy()
        show(
            f"{name}: found; realised FDR", f"{is_called[is_changed].mean():.0%}; {(~is_changed[is_called]).mean():.1%}"
        )
    starting = measure(peer("pydeseq2", "pydeseq2") / "python", "-c", "import pydeseq2.ds").seconds
    ratio = (starting + every * (theirs.seconds - starting)) / ours.seconds
    show("The whole command, with its report", ours)
    show(f"PyDESeq2{f' on 1/{every} of the peaks' * (every > 1)}", theirs)
    show("Times faster", f"{ratio:.0f}", "5", ratio >= 5)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        if DATA.is_dir():
            estradiol(Path(name))
        simulated(Path(name), 10 if "--quick" in sys.argv else 1)


if __name__ == "__main__":
    main()
