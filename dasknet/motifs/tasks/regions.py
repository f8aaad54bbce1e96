"""The three ways to say which sequence belongs to which gene: promoters, ready promoter FASTA, and linked peaks."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from dasknet.engine.run import Run
from dasknet.errors import InputError, listed
from dasknet.guards.notes import note
from dasknet.motifs.regions import link_regions, main_starts, merged, promoters, regulatory_reach
from dasknet.motifs.tasks.reading import Sequences, cut_regions, load_annotation, load_promoters
from dasknet.readers.chip.intervals import read_intervals
from dasknet.readers.genes.annotation import check_build
from dasknet.readers.sequence.chromosomes import in_natural_order, match_chromosomes, on_genome, same_chromosomes
from dasknet.settings.binding import SequenceSettings
from dasknet.sources.source import Source
from dasknet.store.records import Stored

_POSITION = ["chrom", "start", "end"]


@dataclass(frozen=True)
class GeneRegions:
    genes: pd.DataFrame
    """The rows of the `promoters` table, sorted by gene."""
    regions: pd.DataFrame
    """The chrom, start and name of each scanned region."""
    sequences: Stored[Sequences]
    weights: csr_array
    """Genes x regions: how much a region's sites count for a gene."""


def _linked(
    genes: pd.DataFrame, regions: pd.DataFrame, sequences: Stored[Sequences], links: pd.DataFrame
) -> GeneRegions:
    """`links` has gene, region and weight. Genes without a base to scan are left out."""
    rows = pd.Index(genes["gene"]).get_indexer(links["gene"])
    weights = csr_array((links["weight"].to_numpy(), (rows, links["region"])), shape=(len(genes), len(regions)))
    read = sequences.read()
    known, strong = weights @ read.known, weights @ read.strong
    if (masked := (known == 0) & (np.diff(weights.indptr) > 0)).any():
        names = listed(genes["gene"][masked], 3)
        note(f"{read.origin}: left out {masked.sum():,} genes with only N to scan ({names}).")
    kept = np.flatnonzero(known)
    genes = genes.iloc[kept].assign(bases=np.rint(known[kept]).astype(int), gc=(strong[kept] / known[kept]).round(4))
    return GeneRegions(genes.reset_index(drop=True), regions, sequences, weights[kept].astype(np.float32))


def _each_its_own(names: pd.Series) -> pd.DataFrame:
    """Regions that share a gene are averaged."""
    return pd.DataFrame({"gene": names, "region": np.arange(len(names)), "weight": 1 / names.map(names.value_counts())})


def _from_fasta(run: Run, source: Source, key: str) -> GeneRegions:
    """Headers may carry bedtools' `::chr1:1-100(+)`, UCSC's `_up_1000_chr1_...` or BioMart's `id|symbol`."""
    sequences = run.load(load_promoters(source))
    headers = sequences.read().names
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


def _from_promoters(run: Run, annotated: pd.DataFrame, genome: Source, settings: SequenceSettings) -> GeneRegions:
    key, annotation = settings.gene_key, settings.annotation
    genes = promoters(main_starts(annotated, key), settings.upstream, settings.downstream)
    if several := (annotated.drop_duplicates([key, "chrom", "tss"])[key].value_counts() > 1).sum():
        note(f"{annotation}: {several:,} genes have several start sites. Each takes the outermost of its main locus.")
    sequences = cut_regions(run, genes, genome)
    sizes = sequences.read().sizes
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
) -> GeneRegions:
    key, annotation, given = settings.gene_key, settings.annotation, read_intervals(source)
    given = given[given["end"] > given["start"]]
    if given.empty:
        raise InputError(f"{source}: no regions in it.")
    match_chromosomes(given["chrom"].unique(), annotated["chrom"].unique(), source, annotation)
    peaks = merged(given)
    if joined := len(given) - len(peaks):
        note(f"{source}: joined {joined:,} regions to others that they overlap.")
    sequences = cut_regions(run, peaks, genome)
    sizes = sequences.read().sizes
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


def find_regions(run: Run, settings: SequenceSettings) -> GeneRegions:
    """The genes, the sequence to scan for them, and what links the two."""
    if settings.promoters:
        return _from_fasta(run, settings.promoters, settings.gene_key)
    assert settings.genome
    assert settings.annotation
    annotated = run.load(load_annotation(settings.annotation)).read().genes
    if settings.peaks:
        return _from_peaks(run, annotated, settings.genome, settings.peaks, settings)
    return _from_promoters(run, annotated, settings.genome, settings)
