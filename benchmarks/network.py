"""The network analysis: accuracy on simulated and real time courses, speed against a forest, and memory.

Name parts to run only those, as in `python -m benchmarks.network carroll partners`.
`--long` runs the forest on every gene, where the default scales it up from five, and adds the genome-sized study.
"""

import argparse
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import rankdata
from sklearn.metrics import average_precision_score

from benchmarks.measure import DATA, Cost, dasknet, measure, show
from dasknet import infer_network, open_study
from dasknet.simulate.time_course import score_time_course, simulate_time_course

REFSEQ = DATA / "human/hg19.refseq.tsv.gz"
FOREST = """
import argparse
import sys
import numpy as np, pandas as pd
from sklearn.ensemble import RandomForestRegressor

levels = pd.read_csv(sys.argv[1], sep="\\t", index_col=0).to_numpy().T.reshape(10, 21, -1)
before, after = levels[:, :-1].reshape(200, -1), levels[:, 1:].reshape(200, -1)
decay = np.log(levels.max(axis=1) / levels.min(axis=1).clip(1e-3)) / 50 / np.abs(levels.argmax(1) - levels.argmin(1))
synthesis = (after - before) / 50 + np.minimum(decay.max(axis=0), 0.05) * before
forest = RandomForestRegressor(1000, max_features="sqrt", random_state=0)
np.save(sys.argv[3], [forest.fit(before, y).feature_importances_ for y in synthesis.T[: int(sys.argv[2])]])
"""


def read(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, sep="\t", index_col=0)


def simulated(folder: Path) -> None:
    rows = []
    for seed, size in enumerate([{}, {}, {"times": 5, "replicates": 2}, {"hubs": 6, "times": 9, "peaks": 2000}]):
        inputs = folder / f"course{seed}"
        options = simulate_time_course(inputs, seed=seed, **size) | {"out": folder / f"study{seed}", "quiet": True}
        ours, paper = (
            score_time_course(infer_network(**options, method=method, min_probability=0), inputs)
            for method in ("calibrated", "published")
        )
        rows.append(ours | {"ratio": ours["aupr"] / paper["aupr"]})
    scores = pd.DataFrame(rows)
    for name, label, low, high in (
        ("hubs_found", "planted hubs found", 1, 1),
        ("signs_right", "confident edges that are true and of the right sign", 0.9, 1),
        ("coverage", "true strengths inside the 90% interval", 0.85, 0.95),
        ("aupr", "AUPR", 0, 1),
        ("ratio", "AUPR over that of the published model", 2, np.inf),
    ):
        figure = f"{scores[name].mean():.2f} ({scores[name].min():.2f} to {scores[name].max():.2f})"
        show(f"Four simulations: {label}", figure, f"{low} to {high}", low <= scores[name].mean() <= high)
    show(
        "Default simulation, from reads", dasknet("network", **simulate_time_course(folder / "in"), out=folder / "out")
    )


def dream4(folder: Path, number: int, forest_genes: int) -> None:
    path = DATA / f"simulated/dream4_net{number}_timeseries.tsv.gz"
    series, edges = read(path), pd.read_csv(DATA / f"simulated/dream4_net{number}_true_edges.tsv", sep="\t")
    samples = series.columns.str.extract(r"(?P<series>r\d+)_t(?P<time>\d+)").assign(sample=series.columns)
    samples.to_csv(folder / "samples.tsv", sep="\t", index=False)
    options = {"samples": folder / "samples.tsv", "expression_scale": "log", "min_probability": 0, "workers": 1}
    ours = dasknet("network", expression=path, out=folder / f"dream{number}", **options)
    genes, others = series.index, ~np.eye(len(series), dtype=bool)
    truth = (
        pd.crosstab(edges["target"], edges["tf"]).reindex(index=genes, columns=genes, fill_value=0).to_numpy()[others]
    )
    found = open_study(folder / f"dream{number}").network_edges.pivot_table("probability", "target", "source")
    show(
        f"DREAM4 network {number}: AUPR",
        f"{average_precision_score(truth, found.loc[genes, genes].to_numpy()[others]):.2f}",
    )

    def forest(count: int) -> Cost:
        return measure(sys.executable, "-c", FOREST, path, count, folder / "forest.npy")

    start = forest(0).cpu_seconds
    peer = start + (forest(forest_genes).cpu_seconds - start) * len(genes) / forest_genes
    if forest_genes == len(genes):
        show("The forest's AUPR", f"{average_precision_score(truth, np.load(folder / 'forest.npy')[others]):.2f}")
    ratio = peer / ours.cpu_seconds
    show(
        "Against 1000 trees a gene, on one core",
        f"{ratio:.0f}x less CPU ({peer:.0f} s; ours {ours})",
        "20x",
        ratio >= 20,
    )


def regulatory_potential(peaks: pd.DataFrame, genes: pd.DataFrame) -> pd.Series:
    """BETA's (Wang et al. 2013): the sum of exp(-0.5 - 4 distance / 100 kb) over the peaks within 100 kb."""
    parts = []
    for chrom, own in genes.groupby("chrom"):
        centres = ((peaks["start"] + peaks["end"]) // 2)[peaks["chrom"] == chrom].to_numpy()
        distance = np.abs(own["txStart"].where(own["strand"] == "+", own["txEnd"]).to_numpy()[:, None] - centres) / 1e5
        parts.append(pd.Series((np.exp(-0.5 - 4 * distance) * (distance <= 1)).sum(axis=1), own["name2"]))
    return pd.concat(parts).groupby(level=0).max()


def dzida(folder: Path) -> None:
    source, annotation = DATA / "er/dzida", REFSEQ
    replicates = (read(source / f"PolII_rep{k}_gene_counts.tsv.gz").filter(like="min") for k in (1, 2))
    counts = pd.concat([own.groupby(level=0).sum().add_suffix(f"_{k}") for k, own in enumerate(replicates)], axis=1)
    counts.to_csv(folder / "polii.tsv", sep="\t")
    sheet = pd.DataFrame({"sample": counts.columns, "time": counts.columns.str[:-2]})
    sheet.to_csv(folder / "polii_samples.tsv", sep="\t", index=False)
    cost = measure(
        *(sys.executable, "-m", "dasknet", "network", "--rates", "--root", "ESR1", "--min-probability", 0),
        *("--expression", folder / "polii.tsv", "--samples", folder / "polii_samples.tsv", "--annotation", annotation),
        *("--peak-matrix", source / "ER_peak_counts.tsv.gz", "--library-sizes", source / "library_sizes.tsv"),
        *("--out", folder / "dzida"),
    )
    show("Dzida's ER and Pol II course", cost)
    peaks = pd.read_csv(source / "ER_peak_counts.tsv.gz", sep="\t")
    potential = regulatory_potential(peaks, pd.read_csv(annotation, sep="\t")).reindex(counts.index).dropna()
    cube = np.log2(counts / counts.sum() * counts.sum().mean() + 2).loc[potential.index].to_numpy().reshape(-1, 2, 10)
    variance = cube.var(axis=1, ddof=1).mean(axis=1, keepdims=True)
    change = np.abs(cube.mean(axis=1)[:, 1:] - cube.mean(axis=1)[:, :1]) / np.sqrt(variance + np.median(variance))
    responsive = potential.index.isin(pd.read_csv(source / "GROseq_DE_genes_FDR0.001.txt.gz").iloc[:, 0])
    # BETA compares two samples, so it is given whichever time suits it best.
    beta = max(average_precision_score(responsive, -rankdata(-potential) * rankdata(-own)) for own in change.T)
    scores = open_study(folder / "dzida").network_edges.groupby("target")["probability"].max()
    ours = average_precision_score(responsive, scores.reindex(potential.index).fillna(0))
    label = f"AUPR for GRO-seq responsive genes ({responsive.mean():.0%} of {len(responsive):,})"
    show(label, f"{ours:.3f}", f"BETA's rank product, {beta:.3f}", ours >= beta)


def estrogen(folder: Path, chromosomes: list[str] | None = None, **options: object) -> pd.DataFrame:
    """The edges of Carroll's expression with Holding's ER peaks."""
    rows = []
    for name in (f"{replicate}{minutes}" for replicate in "ABCD" for minutes in (0, 45, 90)):
        peaks = pd.read_csv(DATA / f"er/peaks/{name}_peaks.bed.gz", sep="\t", header=None)
        peaks[peaks[0].isin(chromosomes or peaks[0])].to_csv(folder / name, sep="\t", header=False, index=False)
        rows.append((name, f"{name[1:]}min", str(folder / name)))
    return infer_network(
        DATA / "er/carroll/expression.tsv.gz",
        read(DATA / "er/carroll/samples.tsv").rename(columns={"hours": "time (h)"}),
        root="ESR1",
        chip=pd.DataFrame(rows, columns=["sample", "time", "peaks"]),
        annotation=REFSEQ,
        quiet=True,
        **options,
    ).network_edges


def carroll(folder: Path) -> None:
    """GRO-seq's list has no directions, so the activated targets are those of it whose Pol II rises."""
    values = read(DATA / "er/carroll/expression.tsv.gz").groupby(level=0).mean()
    peaks = pd.read_csv(DATA / "er/peaks/A45_peaks.bed.gz", sep="\t", header=None).iloc[:, :3]
    potential = regulatory_potential(peaks.set_axis(["chrom", "start", "end"], axis=1), pd.read_csv(REFSEQ, sep="\t"))
    potential = potential.reindex(values.index).dropna()
    cube = values.loc[potential.index].to_numpy().reshape(-1, 4, 3)
    variance = cube.var(axis=2, ddof=1).mean(axis=1)
    change = (cube[:, 3].mean(axis=1) - cube[:, 0].mean(axis=1)) / np.sqrt(variance + np.median(variance))
    beta = -rankdata(-potential) * rankdata(-change)
    activated = estrogen(folder, min_probability=0).query("weight > 0").groupby("target")["probability"].max()
    responsive = potential.index.isin(pd.read_csv(DATA / "er/dzida/GROseq_DE_genes_FDR0.001.txt.gz").iloc[:, 0])
    polymerase = read(DATA / "er/dzida/PolII_rep1_gene_counts.tsv.gz").filter(like="min").groupby(level=0).sum()
    logs = np.log2(polymerase / polymerase.mean() + 0.01).reindex(potential.index)
    rises = (logs.iloc[:, 3:8].mean(axis=1) > logs.iloc[:, :2].mean(axis=1)).to_numpy()
    for label, truth in (("respond in GRO-seq", responsive), ("also gain Pol II", responsive & rises)):
        ours = average_precision_score(truth, activated.reindex(potential.index).fillna(0))
        peer = average_precision_score(truth, beta)
        show(f"Carroll's course: AUPR for genes that {label}", f"{ours:.3f}", f"BETA's, {peer:.3f}", ours > peer)


def partners(folder: Path) -> None:
    genome, files = folder / "genome.fa.gz", ("chr20.fa.gz", "chr22_partial_from_reads.fa.gz")
    genome.write_bytes(b"".join((DATA / "human" / name).read_bytes() for name in files))
    motifs = DATA / "motifs/JASPAR2024_CORE_vertebrates_non-redundant_pfms_transfac.txt"
    found = (estrogen(folder, ["chr20", "chr22"], genome=genome, motifs=motifs, seed=seed) for seed in (0, 1))
    first, second = (set(zip(edges["source"], edges["target"], strict=True)) for edges in found)
    sources = sorted({source for source, _ in first & second})
    figure = f"{len(first & second)} of {len(first | second)}, from {', '.join(sources) or 'none'}"
    is_met = "ESR1" in sources and len(sources) > 1
    show("chr20 and chr22 with hubs: probable edges under both of two seeds", figure, "ESR1 and partners", is_met)


def genome_sized(folder: Path) -> None:
    options = simulate_time_course(folder / "large", genes=20_000, peaks=50_000, hubs=20, times=10)
    cost = dasknet("network", **options, max_hubs=20, out=folder / "large_study")
    show("20,000 genes, 50,000 peaks, 10 times and 20 hubs, from reads", cost, "3 GB", cost.gigabytes < 3)
    scores = score_time_course(open_study(folder / "large_study"), folder / "large")
    show("Its accuracy", ", ".join(f"{name} {value:.3g}" for name, value in scores.items() if name != "aupr"))
    right, coverage = scores["signs_right"], scores["coverage"]
    show("Its confident edges that are right", f"{right:.0%}", "92%", right >= 0.92)
    show("Its true strengths inside the 90% interval", f"{coverage:.0%}", "85 to 95%", 0.85 <= coverage <= 0.95)


def main() -> None:
    parts: dict[str, Callable[[Path], object]] = {
        "simulated": simulated,
        "dream4": lambda folder: [dream4(folder, number, 100 if options.long else 5) for number in (1, 2)],
        "dzida": dzida,
        "carroll": carroll,
        "partners": partners,
        "genome-sized": genome_sized,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=list(parts))
    parser.add_argument("--long", action="store_true")
    options = parser.parse_args()
    for part in options.parts or [part for part in parts if options.long or part != "genome-sized"]:
        with tempfile.TemporaryDirectory() as name:
            parts[part](Path(name))


if __name__ == "__main__":
    main()
