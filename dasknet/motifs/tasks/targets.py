"""The three ways to say which sequence belongs to which gene: promoters, ready promoter FASTA, and linked peaks."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from dasknet.engine.run import Run
from dasknet.engine.task import Output, task
from dasknet.errors import InputError, listed
from dasknet.guards.notes import note
from dasknet.motifs.composition import WORDS, word_counts
from dasknet.motifs.regions import link_regions, main_starts, merged, promoters, regulatory_reach
from dasknet.motifs.sharing import group_numbers, sharing_words
from dasknet.motifs.tasks.reading import load_annotation, load_promoters
from dasknet.motifs.tasks.scan import Sequences, cut_regions
from dasknet.numerics.arrays import Integers
from dasknet.readers.chip.intervals import read_intervals
from dasknet.readers.genes.annotation import check_build
from dasknet.readers.sequence.chromosomes import in_natural_order, match_chromosomes, on_genome, same_chromosomes
from dasknet.settings.binding import SequenceSettings
from dasknet.sources.source import Source
from dasknet.store.bundle import Bundle

_POSITION = ["chrom", "start", "end"]


@dataclass(frozen=True)
class Targets:
    genes: pd.DataFrame
    """The rows of the `promoters` table, sorted by gene."""
    regions: pd.DataFrame
    """The chrom, start and name of each scanned region."""
    sequences: Sequences
    weights: csr_array
    """Genes x regions: how much a region's sites count for a gene."""


def _linked(genes: pd.DataFrame, regions: pd.DataFrame, sequences: Sequences, links: pd.DataFrame) -> Targets:
    """`links` has gene, region and weight. Genes without a base to scan are left out."""
    rows = pd.Index(genes["gene"]).get_indexer(links["gene"])
    weights = csr_array((links["weight"].to_numpy(), (rows, links["region"])), shape=(len(genes), len(regions)))
    known, strong = weights @ sequences.known, weights @ sequences.bundle.array("strong")
    if (masked := (known == 0) & (np.diff(weights.indptr) > 0)).any():
        names = listed(genes["gene"][masked], 3)
        note(f"{sequences.source}: left out {masked.sum():,} genes with only N to scan ({names}).")
    kept = np.flatnonzero(known)
    genes = genes.iloc[kept].assign(bases=np.rint(known[kept]).astype(int), gc=(strong[kept] / known[kept]).round(4))
    return Targets(genes.reset_index(drop=True), regions, sequences, weights[kept].astype(np.float32))


def _each_its_own(names: pd.Series) -> pd.DataFrame:
    """Regions that share a gene are averaged."""
    return pd.DataFrame({"gene": names, "region": np.arange(len(names)), "weight": 1 / names.map(names.value_counts())})


def _from_fasta(run: Run, source: Source, key: str) -> Targets:
    """Headers may carry bedtools' `::chr1:1-100(+)`, UCSC's `_up_1000_chr1_...` or BioMart's `id|symbol`."""
    sequences = Sequences(run.load(load_promoters, source), source)
    headers = sequences.bundle.names("names")
    fields = [re.sub(r"::.*:\d+-\d+.*|\([-+.]\)$|_up_\d+_.*", "", header).split("|") for header in headers]
    records = pd.DataFrame([(f[0], f[-1] if len(f) == 2 and f[-1] else f[0]) for f in fields], columns=["id", "name"])
    if (records["id"] == "").any():
        raise InputError(f"{source}: a sequence has no name. Put its gene after the >.")
    records.insert(0, "gene", records[key])
    genes = records.sort_values(["gene", "id", "name"]).drop_duplicates("gene")
    if repeats := len(records) - len(genes):
        note(f"{source}: {repeats:,} sequences repeat a gene. Each gene has the mean strength of its sequences.")
    regions = pd.DataFrame({"chrom": headers, "start": 0, "name": records["gene"]})
    return _linked(genes, regions, sequences, _each_its_own(records["gene"]))


def _named_as(table: pd.DataFrame, sizes: dict[str, int]) -> pd.DataFrame:
    """With the genome's names for its chromosomes, and NaN for others."""
    return table.assign(chrom=table["chrom"].map(same_chromosomes(table["chrom"].unique(), sizes)))


def _from_promoters(run: Run, annotated: pd.DataFrame, genome: Source, settings: SequenceSettings) -> Targets:
    key, annotation = settings.gene_key, settings.annotation
    genes = promoters(main_starts(annotated, key), settings.upstream, settings.downstream)
    if several := (annotated.drop_duplicates([key, "chrom", "tss"])[key].value_counts() > 1).sum():
        note(f"{annotation}: {several:,} genes have several start sites. Each takes the outermost of its main locus.")
    sequences = cut_regions(run, genes, genome)
    sizes = sequences.sizes
    check_build(annotated, sizes, annotation, genome)
    placed = _named_as(genes, sizes)
    if (absent := placed["chrom"].isna()).any():
        names = listed(in_natural_order(genes["chrom"][absent]), 3)
        note(
            f"{annotation}: left out {absent.sum():,} of {len(genes):,} genes, "
            f"on chromosomes not in {genome} ({names})."
        )
    placed = placed.assign(gene=placed[key], end=np.fmin(placed["end"], placed["chrom"].map(sizes)).astype(int))
    table = placed[["gene", "id", "name", *_POSITION, "strand", "tss"]][~absent]
    regions = placed[["chrom", "start"]].assign(name=placed["gene"])
    return _linked(table, regions, sequences, _each_its_own(placed["gene"])[~absent])


def _from_peaks(
    run: Run, annotated: pd.DataFrame, genome: Source, source: Source, settings: SequenceSettings
) -> Targets:
    key, annotation, given = settings.gene_key, settings.annotation, read_intervals(source)
    given = given[given["end"] > given["start"]]
    if given.empty:
        raise InputError(f"{source}: no regions in it.")
    match_chromosomes(given["chrom"].unique(), annotated["chrom"].unique(), source, annotation)
    peaks = merged(given)
    if joined := len(given) - len(peaks):
        note(f"{source}: joined {joined:,} regions to others that they overlap.")
    sequences = cut_regions(run, peaks, genome)
    sizes = sequences.sizes
    check_build(annotated, sizes, annotation, genome)
    placed, annotated = on_genome(peaks, sizes, source, genome), _named_as(annotated, sizes).dropna()
    reach = settings.max_distance or regulatory_reach(annotated)
    links = link_regions(placed, annotated, key, reach)
    if links.empty:
        raise InputError(
            f"{source}: no region is within {reach:,} bases of a gene of {annotation}. Raise --max-distance."
        )
    note(
        f"{source}: {links['region'].nunique():,} of {len(placed):,} regions are within {reach:,} bases of a gene. "
        f"{links['gene'].nunique():,} of {annotated[key].nunique():,} genes have such a region."
    )
    genes = main_starts(annotated, key)
    genes = genes.assign(gene=genes[key])[["gene", "id", "name", *_POSITION, "strand", "tss"]]
    regions = _named_as(peaks, sizes)[["chrom", "start"]].assign(name=".")
    return _linked(genes, regions, sequences, links.assign(region=placed.index[links["region"]]))


def find_targets(run: Run, settings: SequenceSettings) -> Targets:
    """The genes, the sequence to scan for them, and what links the two."""
    if settings.promoters:
        return _from_fasta(run, settings.promoters, settings.gene_key)
    assert settings.genome is not None
    annotated = run.load(load_annotation, settings.annotation).table("genes")
    if settings.peaks:
        return _from_peaks(run, annotated, settings.genome, settings.peaks, settings)
    return _from_promoters(run, annotated, settings.genome, settings)


@task("Comparing promoters", partner=("gene",))
def compare_promoters(sequences: Bundle, genes: Bundle) -> Output:
    return {"partner": sharing_words(sequences.array("bases"), sequences.array("offsets"), genes.array("gene"))}


def promoter_groups(run: Run, targets: Targets, from_peaks: bool) -> Integers:
    """Numbers the genes that share sequence: much of their promoters, or the region that counts most for them."""
    if from_peaks:
        return group_numbers(targets.weights.argmax(axis=1))
    links, gene = targets.weights.tocoo(), np.full(len(targets.regions), -1)
    gene[links.col] = links.row
    genes = run.put("genes", {"gene": gene}, gene=("region",))
    return group_numbers(run.one(compare_promoters, targets.sequences.bundle, genes).array("partner"))


@task("Counting words", counts=("region", "word"))
def count_words(sequences: Bundle) -> Output:
    return {"counts": word_counts(sequences.array("bases"), sequences.array("offsets"))}


def promoter_composition(run: Run, targets: Targets) -> pd.DataFrame:
    """`gene`, and how often each word of four bases occurs in 10,000 of its sequence."""
    counts = targets.weights @ run.one(count_words, targets.sequences.bundle).array("counts")
    shares = np.rint(10_000 * counts / counts.sum(axis=1, keepdims=True).clip(1e-9)).astype(np.int16)
    return targets.genes[["gene"]].join(pd.DataFrame(shares, columns=WORDS))
