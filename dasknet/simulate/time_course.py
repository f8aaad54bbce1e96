"""A whole time-course study with a known changing network, and scoring a result against it."""

from pathlib import Path
from typing import Any, Protocol

import numpy as np
import pandas as pd

from dasknet.errors import InputError
from dasknet.motifs.regions import GENOME_WIDE
from dasknet.network.model.edges import scaled
from dasknet.numerics.arrays import Floats, Integers
from dasknet.numerics.streams import stream
from dasknet.simulate.genome import Genome, random_motif, simulate_genome, write_motifs
from dasknet.simulate.kinetics import Sites, plan_sites, respond
from dasknet.simulate.reads import Chromatin, single_reads, write_bed

ROOT = "ROOT"
DECOYS = 12
READS_AT_PEAK = 40
CONFIDENT = 0.9


class Tables(Protocol):
    def __getitem__(self, name: str, /) -> pd.DataFrame: ...


def simulate_time_course(
    folder: Path,
    genes: int = 1200,
    peaks: int = 1200,
    hubs: int = 4,
    times: int = 7,
    replicates: int = 3,
    seed: int = 0,
) -> dict[str, Any]:
    """Write a study into `folder`, and return the options with which `infer_network` analyses it.

    `hubs` counts the root. The truth goes into `true_hubs.tsv` and `true_edges.tsv`.
    """
    if not (1 <= hubs < min(genes, peaks) and times >= 3 and replicates >= 1):
        raise InputError("A time course needs a hub, more genes and peaks than hubs, three times and a replicate.")
    rng = stream(seed, "time course")
    factors = [ROOT, *(f"HUB{k}" for k in range(1, hubs))]
    names = [*factors, *(f"G{k:0{len(str(genes))}}" for k in range(hubs, genes))]
    minutes = np.concatenate([[0], np.cumsum(np.geomspace(30, 240, times - 1).round(-1))])
    sites = plan_sites(rng, genes, peaks, hubs, times)
    changes, edges = respond(rng, sites, genes, minutes)

    folder.mkdir(parents=True, exist_ok=True)
    motifs = {name: random_motif(rng, 12) for name in [*factors, *(f"DECOY{k + 1}" for k in range(DECOYS))]}
    # With few genes the analysis assumes a mammal's distances.
    spacing = max(4000, 3000 * peaks // genes) if genes >= GENOME_WIDE else 50_000
    order = rng.permutation(genes)
    genome = simulate_genome(rng, [names[gene] for gene in order], spacing)
    summits = _plant(rng, genome, np.argsort(order)[sites.gene], sites, [motifs[name] for name in factors])
    options = {
        "root": ROOT,
        "genome": genome.write_fasta(folder / "genome.fa"),
        "annotation": genome.write_gtf(folder / "genes.gtf"),
        "motifs": write_motifs(motifs, folder / "motifs.meme"),
        "chip": _write_chip(rng, folder, genome, summits, sites.height, minutes),
        **_write_expression(rng, folder, pd.DataFrame(changes, pd.Index(names, name="gene"), minutes), replicates),
    }
    truth = {
        "time": minutes[edges["time"]],
        "source": np.array(names)[edges["source"]],
        "target": np.array(names)[edges["target"]],
        "weight": scaled(edges["strength"].to_numpy()).round(4),
    }
    _save(pd.DataFrame(truth).sort_values(["time", "source", "target"]), folder / "true_edges.tsv")
    _save(pd.DataFrame({"hub": factors}), folder / "true_hubs.tsv")
    return options


def _save(table: pd.DataFrame, path: Path) -> Path:
    table.to_csv(path, sep="\t", index=False)
    return path


def _plant(
    rng: np.random.Generator, genome: Genome, rows: Integers, sites: Sites, motifs: list[Floats]
) -> pd.DataFrame:
    """Put each peak beside its gene's start site, apart from the gene's other peaks, and its motifs under it."""
    rank = pd.Series(rows).groupby(rows).cumcount().to_numpy()
    genes = genome.genes.iloc[rows]
    offset = (-1) ** rank * (400 + 800 * (rank // 2))
    length = genes["chrom"].map({name: len(bases) for name, bases in genome.chromosomes.items()})
    summits = pd.DataFrame({"chrom": genes["chrom"], "summit": (genes["tss"] + offset).clip(300, length - 300)})
    for (chrom, summit), held in zip(summits.itertuples(index=False), sites.motifs, strict=True):
        for place, hub in enumerate(np.flatnonzero(held)):
            genome.plant(chrom, summit + (-1) ** place * 14 * ((place + 1) // 2), motifs[hub], rng.random() < 0.5)
    return summits.reset_index(drop=True)


def _write_chip(
    rng: np.random.Generator, folder: Path, genome: Genome, summits: pd.DataFrame, heights: Floats, minutes: Floats
) -> Path:
    sizes = {name: len(bases) for name, bases in genome.chromosomes.items()}
    origins = dict(zip(sizes, np.cumsum([0, *sizes.values()]), strict=False))
    sites = (summits["chrom"].map(origins) + summits["summit"]).to_numpy()
    depth, rows = 2 * heights.sum(axis=0).max(), []
    for time, height in zip(minutes, heights.T, strict=True):
        name = f"chip_{time:g}min"
        # Libraries are equally deep, so whatever is not in peaks is background.
        fragments = Chromatin(sizes, sites, height, 1).fragments(
            round(READS_AT_PEAK * depth), height.sum() / depth, rng
        )
        rows.append((name, f"{time:g}min", write_bed(single_reads(fragments), folder / f"{name}.bed").name))
    return _save(pd.DataFrame(rows, columns=["sample", "time", "reads"]), folder / "chip.tsv")


def _write_expression(
    rng: np.random.Generator, folder: Path, changes: pd.DataFrame, replicates: int
) -> dict[str, Path]:
    minutes = np.repeat(changes.columns, replicates)
    names = [f"t{time:g}_{k % replicates + 1}" for k, time in enumerate(minutes)]
    noise = rng.lognormal(np.log(0.2), 0.25, (len(changes), 1)) * rng.normal(size=(len(changes), len(names)))
    values = changes[minutes].set_axis(names, axis=1) + rng.normal(9, 1.5, (len(changes), 1)) + noise
    samples = pd.DataFrame({"sample": names, "time": [f"{time:g}min" for time in minutes]})
    return {
        "expression": _save(values.round(3).reset_index(), folder / "expression.tsv"),
        "samples": _save(samples, folder / "samples.tsv"),
    }


def score_time_course(tables: Tables, folder: Path) -> dict[str, float]:
    """Compare a result's `hubs` and `network_edges` with the truth in `folder`.

    A confident edge has a probability of at least 0.9, and one that is not true counts as a wrong sign. Coverage is
    over the true edges that are listed, and AUPR takes unlisted ones as missed: `min_probability=0` lists them all.
    """
    planted, truth = set(pd.read_csv(folder / "true_hubs.tsv")["hub"]), pd.read_csv(folder / "true_edges.tsv", sep="\t")
    chosen = set(tables["hubs"].query("selected")["hub"])
    edges = tables["network_edges"].merge(
        truth.astype({"time": float}), "left", on=["time", "source", "target"], suffixes=("", "_true")
    )
    edges = edges.sort_values("probability", ascending=False, kind="stable")
    is_true, confident = edges["weight_true"].notna(), edges[edges["probability"] >= CONFIDENT]
    precision = is_true.cumsum() / np.arange(1, len(edges) + 1)
    return {
        "hubs_found": len(planted & chosen) / len(planted),
        "false_hubs": len(chosen - planted),
        "confident_edges": len(confident),
        "signs_right": float((confident["weight"] * confident["weight_true"] > 0).mean()),
        "coverage": float(edges["weight_true"].between(edges["lower"], edges["upper"])[is_true].mean()),
        "aupr": float(precision[is_true].sum() / len(truth)),
    }
