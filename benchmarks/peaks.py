"""Peak calling beside MACS3: accuracy on real and simulated reads, then time and memory on a human-sized genome.

    python -m benchmarks.peaks [--long]

MACS3 is compiled on first use, which takes minutes. `--long` adds 100 million reads a file, and needs 7 GB of disk.
"""

import gzip
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from isal import isal_zlib

from benchmarks.measure import DATA, Cost, dasknet, measure, peer, show
from dasknet.numerics.streams import stream
from dasknet.readers.chip.bgzf import END as BGZF_END
from dasknet.simulate.reads import READ_LENGTH, Chromatin, single_reads, write_bed

MEGABASES = (249, 243, 198, 191, 181, 171, 159, 146, 141, 136, 135, 134, 115, 107, 103, 90, 81, 78, 59, 63, 48, 51, 155)
GENOME = {f"chr{number + 1}": size * 1_000_000 for number, size in enumerate(MEGABASES)}
MILLION = 1_000_000
BGZF_BYTES = 0xFF00
RECORD = np.dtype(
    [
        *[(name, "<i4") for name in ("size", "chrom", "start")],
        *[("name_length", "u1"), ("mapq", "u1"), ("bin", "<u2"), ("operations", "<u2"), ("flag", "<u2")],
        *[(name, "<i4") for name in ("length", "mate_chrom", "mate_start", "template")],
        *[("name", "S32"), ("cigar", "<u4"), ("bases", "u1", READ_LENGTH // 2), ("quality", "u1", READ_LENGTH)],
    ]
)


def bgzf(content: bytes) -> bytes:
    blocks = []
    for at in range(0, len(content), BGZF_BYTES):
        part = content[at : at + BGZF_BYTES]
        packed = isal_zlib.compress(part, 2, wbits=-15)
        blocks += [BGZF_END[:16], struct.pack("<H", len(packed) + 25), packed]
        blocks.append(struct.pack("<II", isal_zlib.crc32(part), len(part)))
    return b"".join(blocks)


def write_bam(reads: pl.DataFrame, path: Path) -> Path:
    """With names, bases and qualities as varied as real ones, since unpacking them is most of the cost."""
    random = stream(0, "bam")
    records = np.zeros(MILLION // 4, RECORD)
    fixed = {"size": RECORD.itemsize - 4, "name_length": 32, "mapq": 37, "operations": 1, "length": READ_LENGTH}
    for name, value in (fixed | {"mate_chrom": -1, "mate_start": -1, "cigar": READ_LENGTH << 4}).items():
        records[name] = value
    records["name"] = [f"HISEQ:210:C6H5MANXX:{number:011d}" for number in random.integers(10**11, size=len(records))]
    records["bases"] = (16 << random.integers(4, size=records["bases"].shape)) + (
        1 << random.integers(4, size=records["bases"].shape)
    )
    records["quality"] = random.choice([38, 37, 35, 30, 15], records["quality"].shape, p=[0.7, 0.1, 0.1, 0.06, 0.04])
    header = [b"BAM\1", struct.pack("<ii", 0, len(GENOME))]
    header += [struct.pack(f"<i{len(c) + 1}si", len(c) + 1, c.encode(), size) for c, size in GENOME.items()]
    with path.open("wb") as file:
        file.write(bgzf(b"".join(header)))
        for rows in reads.iter_slices(len(records)):
            part = records[: len(rows)]
            part["chrom"], part["start"] = rows["chrom"].to_physical(), rows["start"]
            part["flag"] = 16 * (rows["strand"] == "-").to_numpy()
            file.write(bgzf(part.tobytes()))
        file.write(BGZF_END)
    return path


def write_library(folder: Path, name: str, millions: int, also_sorted: bool) -> None:
    """`name`.bed in no order, as an aligner writes reads, and the same reads in `name`.bam and `name`.sorted.bed."""
    chromatin, share = Chromatin.planted(GENOME, 20_000), 0.08 * (name == "chip")
    with (folder / f"{name}.bed").open("wb") as file:
        for part in range(millions // 10):
            reads = single_reads(chromatin.fragments(10 * MILLION, share, stream(0, name, part)))
            reads.write_csv(file, separator="\t", include_header=False)
    if also_sorted:
        reads = reads.sort("chrom", "start")
        write_bam(reads, folder / f"{name}.bam")
        write_bed(reads, folder / f"{name}.sorted.bed")


def both(folder: Path, reads: Path, control: Path | None, *macs_options: object) -> dict[str, tuple[Cost, Path]]:
    """Each caller's cost and narrowPeak file."""
    out = Path(tempfile.mkdtemp(dir=folder))
    ours = dasknet("peaks", out=out / "study", reads=reads, **({"control": control} if control else {}))
    files = ["-t", reads, *(["-c", control] if control else []), "--outdir", out]
    theirs = measure(peer("macs3", "macs3") / "macs3", "callpeak", *files, *macs_options)
    return {"dasknet": (ours, next(out.glob("study/peaks/*"))), "MACS3": (theirs, out / "NA_peaks.narrowPeak")}


def distances(peaks: Path, sites: np.ndarray) -> np.ndarray:
    """Peaks x sites, most significant peak first."""
    called = pd.read_csv(peaks, sep="\t", names=range(10)).sort_values(7, ascending=False, kind="stable")
    return np.abs((called[1] + called[9]).to_numpy(int)[:, None] - sites)


def response_elements() -> np.ndarray:
    """The centres of GGTCAnnnTGACC with at most one mismatch, on chr22."""
    lines = gzip.decompress((DATA / "human/chr22_partial_from_reads.fa.gz").read_bytes()).upper().split(b"\n")
    bases = np.frombuffer(b"".join(lines[1:]), np.uint8)
    matches = sum((bases[at : at - 13] == base).view(np.uint8) for at, base in enumerate(b"GGTCA...TGACC"))
    return np.flatnonzero(matches >= 9) + 6


def real_accuracy(folder: Path) -> None:
    motifs = pd.read_csv(DATA / "ctcf/CTCF_motif_sites_chr22.hg19.bed", sep="\t", header=None)
    ctcf, er = ((motifs[1] + motifs[2]) // 2).to_numpy(), response_elements()
    cases = [
        ("CTCF, single-end", "ctcf/CTCF_SE_{}_chr22_50k.bed.gz", ctcf, 500, []),
        ("CTCF, paired-end", "ctcf/CTCF_PE_{}_chr22_50k.bedpe.gz", ctcf, 500, ["-f", "BEDPE"]),
        ("ER, A45", "er/reads_chr22/A45_I.bam", er, 200, []),
        ("ER, B45", "er/reads_chr22/B45_I.bam", er, 200, []),
    ]
    for label, name, sites, top, options in cases:
        control = DATA / name.format("CTRL") if "{}" in name else None
        for caller, (_, peaks) in both(folder, DATA / name.format("ChIP"), control, "-g", 52e6, *options).items():
            nearest = distances(peaks, sites).min(axis=1)
            close = f"{(nearest[:top] <= 50).mean():.1%} of the top {top} within 50 bp of a motif"
            median = f"median {np.median(nearest[nearest <= 100]):g} bp"
            show(f"{label}, {caller}", f"{len(nearest)} peaks, {close}, {median}")


def simulated_accuracy(folder: Path) -> None:
    chromatin = Chromatin.planted({"chr1": 100 * MILLION}, 1500)
    chip, control = (
        write_bed(single_reads(chromatin.fragments(400_000, share, stream(0, name))), folder / f"small_{name}.bed")
        for name, share in (("chip", 0.08), ("control", 0))
    )
    for label, given in (("with a control", control), ("without", None)):
        for caller, (_, peaks) in both(folder, chip, given, "-g", 100e6, "--nomodel").items():
            is_near = distances(peaks, chromatin.sites) <= 300
            fdr = 1 - is_near.any(axis=1).mean()
            figure = f"realised FDR {fdr:.1%}, {is_near.any(axis=0).mean():.0%} of sites found"
            show(f"Planted sites and a 5-fold amplification, {label}, {caller}", figure, "FDR 5%", fdr <= 0.05)


def speed(folder: Path) -> Cost:
    """Returns dasknet's cost from BED."""
    for name in ("chip", "control"):
        write_library(folder, name, 10, also_sorted=True)
    for kind in ("bam", "sorted.bed", "bed"):
        (ours, _), (theirs, _) = both(folder, folder / f"chip.{kind}", folder / f"control.{kind}").values()
        ratio = theirs.seconds / ours.seconds
        show(f"10 M + 10 M reads from .{kind}, one MACS3 call", theirs)
        show("The whole sweep", ours, "under 1.5 GB", ours.gigabytes < 1.5)
        goal = 1.3 if kind == "bam" else 2  # Both spend most of their time on a BAM file in unpacking it.
        show("Times faster", f"{ratio:.2f}", f"{goal:g}", ratio >= goal)
    return ours


def scaling(folder: Path, small: Cost) -> None:
    for name in ("chip", "control"):
        write_library(folder, name, 100, also_sorted=False)
    cost = dasknet("peaks", out=folder / "deep", reads=folder / "chip.bed", control=folder / "control.bed")
    show("100 M + 100 M reads from BED", cost, "under 3 GB", cost.gigabytes < 3)
    show("Time over that of 10 M", f"{cost.seconds / small.seconds:.1f}", "10", cost.seconds <= 10 * small.seconds)


def main() -> None:
    show("Peer", subprocess.check_output([peer("macs3", "macs3") / "macs3", "--version"], text=True).strip())
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        simulated_accuracy(folder)  # Also compiles the kernels, before anything is timed.
        if DATA.is_dir():
            real_accuracy(folder)
        cost = speed(folder)
        if "--long" in sys.argv:
            scaling(folder, cost)


if __name__ == "__main__":
    main()
