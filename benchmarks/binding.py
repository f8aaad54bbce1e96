"""`dasknet binding` beside lightmotif: JASPAR's 879 vertebrate motifs of 2024 on both strands of 50 Mb of promoters.

    python -m benchmarks.binding [--genes N] [--long] [--yeast]

`--long` also takes the resulting dense prior through `dasknet modules`. `--yeast` measures only accuracy: the motifs
that are active in the cell cycle, and how many seem so once their columns are scrambled.
"""

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

from benchmarks.measure import DATA, dasknet, peer, show
from dasknet import find_modules, scan_promoters
from dasknet.motifs.matrices import Matrices, prepare, weights
from dasknet.motifs.regions import promoters
from dasknet.motifs.scanner import Scanner, strengths
from dasknet.readers.sequence.genome import read_regions
from dasknet.readers.sequence.motifs import read_motifs
from dasknet.simulate.genome import LETTERS, simulate_genome, write_motifs
from dasknet.sources.source import Source

MOTIFS = "jaspar2024:vertebrates"
WINDOW = {"upstream": 1800, "downstream": 200}
GC = 0.42

# Only the scan is timed: not reading, striping or setting thresholds.
LIGHTMOTIF = """
import json, sys, time
import lightmotif
sequence = lightmotif.stripe(open(sys.argv[1]).read())
matrices = [(lightmotif.ScoringMatrix(scores), threshold) for scores, threshold in json.load(open(sys.argv[2]))]
matrices += [(matrix.reverse_complement(), threshold) for matrix, threshold in matrices]
start = time.process_time()
hits = sum(1 for matrix, threshold in matrices for _ in lightmotif.scan(matrix, sequence, threshold=threshold))
print(time.process_time() - start, hits)
"""


def our_scan(matrices: Matrices, bases: np.ndarray, offsets: np.ndarray) -> tuple[float, int]:
    """CPU seconds on one core, from the matrices to the summed strengths, and the number of sites."""
    list(Scanner(matrices).sites(bases, offsets[:2]))
    start, hits = time.process_time(), 0
    for sites in Scanner(matrices).sites(bases, offsets):
        strengths(sites, len(matrices.widths))
        hits += len(sites.start)
    return time.process_time() - start, hits


def peer_scan(folder: Path, motifs: list[np.ndarray], cutoffs: np.ndarray, bases: np.ndarray) -> tuple[float, int]:
    """The same log-odds matrices and cut-offs in lightmotif."""
    matrices = []
    for frequencies, cutoff in zip(motifs, cutoffs, strict=True):
        scores = weights(frequencies, "log-odds", GC)
        low, high = scores.min(axis=1).sum(), scores.max(axis=1).sum()
        columns = [*scores.T.tolist(), scores.min(axis=1).tolist()]
        matrices.append((dict(zip("ACGTN", columns, strict=True)), low + cutoff * (high - low) - 1e-3))
    (folder / "matrices.json").write_text(json.dumps(matrices))
    (folder / "promoters.txt").write_bytes(LETTERS[bases].tobytes())
    words = [peer("lightmotif", "lightmotif") / "python", "-c", LIGHTMOTIF, "promoters.txt", "matrices.json"]
    seconds, hits = subprocess.run(words, cwd=folder, check=True, capture_output=True).stdout.split()
    return float(seconds), int(hits)


def simulated_expression(binding: Path, genes: pd.Series, path: Path) -> list[str]:
    """Write 200 samples in which 20 motifs are active, and return those motifs."""
    rng, pairs = np.random.default_rng(1), pl.read_csv(binding, separator="\t")
    active = rng.choice(pairs["source"].unique().sort(), 20, replace=False).tolist()
    bound = pairs.filter(pl.col("source").is_in(active)).to_pandas()
    strength = bound.pivot(index="target", columns="source", values="weight").reindex(genes).fillna(0)
    responds = strength * (rng.random(strength.shape) < 0.2)
    values = responds @ rng.normal(size=(20, 200)) + rng.normal(size=(len(genes), 200))
    values.add_prefix("sample").to_csv(path, sep="\t", float_format="%.3f")
    return active


def dense_prior(folder: Path, genes: pd.Series) -> None:
    yeast = {
        "expression": DATA / "yeast/spellman_expression.tsv.gz",
        "binding": DATA / "yeast/lee_binding_pvalues.tsv.gz",
        "binding_scale": "pvalue",
    }
    small = min(dasknet("modules", **yeast, out=folder / name).seconds for name in ("cold", "warm"))
    binding, expression = folder / "scan/tables/binding.tsv", folder / "expression.tsv"
    active = simulated_expression(binding, genes, expression)
    cost = dasknet("modules", expression=expression, expression_scale="log", binding=binding, out=folder / "dense")
    ratio = cost.seconds / small
    figure = f"{cost}: {ratio:.1f} times the yeast run"
    show("`modules`, that prior, 200 samples", figure, "30 times, 4 GB", ratio <= 30 and cost.gigabytes < 4)
    called = pd.read_csv(folder / "dense/tables/regulators.tsv", sep="\t").query("active")
    planted, groups = called[called.regulator.isin(active)], called.group.nunique()
    show("Active motifs called", f"{len(planted)} of {len(active)}, among {len(called)} calls")
    figure = f"{groups}, of which {planted.group.nunique()} hold an active motif"
    show("Groups called", figure, f"about {len(active)}", abs(groups - len(active)) <= len(active) / 4)


def yeast_accuracy(folder: Path) -> None:
    def regulators(motifs: Path) -> pd.DataFrame:
        files = {"genome": DATA / "yeast/sacCer3.fa.gz", "annotation": DATA / "yeast/sacCer3.gff.gz", "motifs": motifs}
        expression = DATA / "yeast/spellman_expression.tsv.gz"
        return find_modules(expression, **files, upstream=600, downstream=0, max_set_size=1, quiet=True).regulators

    cisbp, known = DATA / "yeast/cisbp.meme", ["MBP1", "SWI4", "FKH1", "FKH2", "MCM1", "ACE2", "SWI5"]
    called = regulators(cisbp).query("q_value < 0.05")["regulator"]
    found = [name for name in known if called.str.startswith(name).any()]
    figure = f"{len(found)} ({', '.join(found)}), among {len(called)} calls"
    show("Of seven cell-cycle factors, called from sequence", figure, "5", len(found) >= 5)
    for seed in range(2):
        rng = np.random.default_rng(seed)
        scrambled = {motif.label: rng.permutation(motif.frequencies) for motif in read_motifs(Source.file(cisbp))}
        tested = regulators(write_motifs(scrambled, folder / "scrambled.meme"))
        share, calls = (tested["p_value"] < 0.05).mean(), (tested["q_value"] < 0.05).sum()
        figure = f"{share:.1%} of {len(tested)}; {calls} at q < 0.05"
        show(f"Scrambled CIS-BP motifs with p < 0.05, seed {seed}", figure, "about 10%", share < 0.11)


def speed(folder: Path, genes: int, long: bool) -> None:
    genome = simulate_genome(np.random.default_rng(0), [f"G{i}" for i in range(genes)], chromosomes=20, gc=GC)
    fasta, gtf = genome.write_fasta(folder / "genome.fa.gz"), genome.write_gtf(folder / "genes.gtf.gz")
    _, bases, offsets = read_regions(Source.file(fasta), promoters(genome.genes, **WINDOW))
    motifs = [motif.frequencies for motif in read_motifs(MOTIFS)]
    matrices = {score: prepare(motifs, score, GC, 1e-4) for score in ("log-odds", "match")}

    theirs, hits = peer_scan(folder, motifs, matrices["log-odds"].cutoffs, bases)
    show(f"lightmotif, scan of {len(bases) / 1e6:g} Mb", f"{theirs:.1f} s on one core, {hits:,} sites")
    for score, prepared in matrices.items():
        ours, hits = our_scan(prepared, bases, offsets)
        figure = f"{ours:.1f} s on one core, {hits:,} sites: {theirs / ours:.1f} times faster"
        show(f"Scan, {score}", figure, "4 times", theirs / ours >= 4)

    options = {"genome": fasta, "annotation": gtf, "motifs": MOTIFS, **WINDOW}
    cost = dasknet("binding", **options, out=folder / "scan")
    ratio = theirs / cost.seconds
    figure = f"{cost}: {ratio:.1f} times faster than lightmotif's scan"
    show("`binding`, gzip to table", figure, "3 times, 2 GB", ratio >= 3 and cost.gigabytes < 2)
    start = time.perf_counter()
    pairs = len(scan_promoters(**options, quiet=True).binding)
    show("`scan_promoters`, gzip to DataFrame", f"{time.perf_counter() - start:.1f} s, {pairs:,} pairs")

    tiny = simulate_genome(np.random.default_rng(0), [f"G{i}" for i in range(100)])
    files = {"genome": tiny.write_fasta(folder / "tiny.fa"), "annotation": tiny.write_gtf(folder / "tiny.gtf")}
    cost = dasknet("binding", **files, motifs=MOTIFS, out=folder / "tiny")
    show("`binding`, 100 genes", cost, "5 s", cost.seconds <= 5)
    if long:
        dense_prior(folder, genome.genes["name"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--genes", type=int, default=25_000, help="each has a promoter of 2 kb")
    parser.add_argument("--long", action="store_true")
    parser.add_argument("--yeast", action="store_true")
    chosen = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        if chosen.yeast:
            yeast_accuracy(Path(temporary))
        else:
            speed(Path(temporary), chosen.genes, chosen.long)
