"""A random genome with genes, motifs and planted sites, and writers of the files that users would bring."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from xopen import xopen

from dasknet.motifs.matrices import background
from dasknet.numerics.arrays import Floats, Integers

LETTERS = np.frombuffer(b"ACGTN", np.uint8)
LINE = 60


def random_bases(rng: np.random.Generator, length: int, gc: float = 0.42) -> Integers:
    """Independent bases, 0 to 3 for A, C, G and T."""
    shares = np.searchsorted(np.cumsum(background(gc)), (np.arange(256) + 0.5) / 256).astype(np.uint8)
    return np.asarray(shares[rng.integers(0, 256, length, np.uint8)])


def random_motif(rng: np.random.Generator, width: int) -> Floats:
    """(width, 4) frequencies with one favoured base at each position."""
    favoured = rng.uniform(0.7, 1, (width, 1))
    return np.asarray(favoured * np.eye(4)[rng.integers(0, 4, width)] + (1 - favoured) * rng.dirichlet([1] * 4, width))


@dataclass(frozen=True)
class Genome:
    chromosomes: dict[str, Integers]
    genes: pd.DataFrame
    """chrom, start, end, strand, tss, id and name, 0-based and half-open."""

    def plant(self, chrom: str, start: int, motif: Floats, reverse: bool = False) -> None:
        """Write the motif's best word into the sequence, from `start` on."""
        word = motif.argmax(axis=1)
        self.chromosomes[chrom][start : start + len(word)] = 3 - word[::-1] if reverse else word

    def plant_upstream(self, gene: int, distance: int, motif: Floats, reverse: bool = False) -> int:
        """Plant a site with `distance` bases between it and the start site of a row of `genes`; return its start."""
        chrom, strand, tss = self.genes.loc[gene, ["chrom", "strand", "tss"]]
        start = int(tss - distance - len(motif) if strand == "+" else tss + distance + 1)
        self.plant(chrom, start, motif, reverse)
        return start

    def write_fasta(self, path: Path) -> Path:
        """Compressed if the name ends in .gz."""
        with xopen(path, "wb", compresslevel=1, threads=0) as file:
            for name, bases in self.chromosomes.items():
                whole = len(bases) // LINE * LINE
                lines = np.full((whole // LINE, LINE + 1), ord("\n"), np.uint8)
                lines[:, :LINE] = LETTERS[bases[:whole]].reshape(-1, LINE)
                file.write(b">%b\n%b%b\n" % (name.encode(), lines.tobytes(), LETTERS[bases[whole:]].tobytes()))
        return path

    def write_gtf(self, path: Path) -> Path:
        lines = [
            f'{gene.chrom}\tdasknet\tgene\t{gene.start + 1}\t{gene.end}\t.\t{gene.strand}\t.\tgene_id "{gene.id}"; '
            f'gene_name "{gene.name}";\n'
            for gene in self.genes.itertuples()
        ]
        with xopen(path, "w", threads=0) as file:
            file.writelines(lines)
        return path


def simulate_genome(
    rng: np.random.Generator, names: list[str], spacing: int = 4000, chromosomes: int = 2, gc: float = 0.42
) -> Genome:
    """Each gene has `spacing` bases to itself, with its start site in the middle and a random strand."""
    number = np.arange(len(names))
    chromosome, forward = number * chromosomes // len(names), rng.random(len(names)) < 0.5
    tss = (number - np.searchsorted(chromosome, chromosome)) * spacing + spacing // 2
    genes = {
        "chrom": [f"chr{index + 1}" for index in chromosome],
        "start": np.where(forward, tss, tss + 1 - spacing // 4),
        "end": np.where(forward, tss + spacing // 4, tss + 1),
        "strand": np.where(forward, "+", "-"),
        "tss": tss,
        "id": [f"SIM{index + 1:06}" for index in number],
        "name": names,
    }
    sizes = (np.bincount(chromosome) * spacing).tolist()
    return Genome({f"chr{i + 1}": random_bases(rng, size, gc) for i, size in enumerate(sizes)}, pd.DataFrame(genes))


def write_motifs(motifs: Mapping[str, Floats], path: Path) -> Path:
    """In MEME's minimal format."""
    lines = ["MEME version 4", "", "ALPHABET= ACGT"]
    for name, frequencies in motifs.items():
        lines += ["", f"MOTIF {name}", f"letter-probability matrix: alength= 4 w= {len(frequencies)}"]
        lines += [" ".join(f"{value:.6f}" for value in row) for row in frequencies]
    path.write_text("\n".join(lines) + "\n")
    return path
