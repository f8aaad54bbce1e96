"""Genes and their start sites, from GTF, GFF3, BED, refGene and similar tables."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from dasknet.errors import InputError, listed
from dasknet.guards import limits
from dasknet.guards.notes import note
from dasknet.readers.chip.intervals import COLUMNS, PLACE, positions_of, read_located
from dasknet.readers.genes.gff import is_gff, read_gff
from dasknet.readers.sequence.chromosomes import check_within, in_natural_order, match_chromosomes
from dasknet.readers.tables.grid import place
from dasknet.readers.tables.layout import name_key
from dasknet.readers.tables.vocabulary import ONE_BASED
from dasknet.sources.source import Source

_TSS = ("tss", "Transcription start site (TSS)", "transcription_start_site")
_STARTS, _ENDS = ((f"Transcript {side} (bp)", f"Gene {side} (bp)") for side in ("start", "end"))
_ALIASES = {
    "chrom": (*COLUMNS["chrom"], "chromosome_name", "Chromosome/scaffold name"),
    "start": ("txStart", "start", "chromStart", "transcript_start", "start_position", *_STARTS, *_TSS),
    "end": ("txEnd", "end", "chromEnd", "stop", "transcript_end", "end_position", *_ENDS, *_TSS),
    "tss": _TSS,
    "strand": ("strand",),
    "id": ("gene_id", "Gene stable ID", "ensembl_gene_id", "id", "name", "transcript_id"),
    "name": ("name2", "gene_name", "symbol", "gene_symbol", "external_gene_name", "hgnc_symbol", "gene", "name"),
}
_SAF = ["geneid", "chr", "start", "end", "strand"]  # featureCounts' annotation, which counts from 1.
_STRANDS = {"+": "+", "1": "+", "+1": "+", "-": "-", "-1": "-"}
_FORMATS = "Give GTF, GFF3, BED with six columns, refGene, or a table with chrom, start, end, strand and name."


def _unnamed_columns(fields: pd.DataFrame, source: Source) -> dict[str, int]:
    """Where the strand is tells BED from genePred, from refGene with its leading bin, and from refFlat."""
    at = next((column for column in fields if fields[column].isin(["+", "-"]).any()), None)
    if at == 6 and fields.shape[1] >= 9:
        raise InputError(f"{source}: GTF and GFF3 must be UTF-8 text with tabs and line feeds. Save it that way.")
    if at in (2, 3) and fields.shape[1] > at + 2:
        texts = (column for column in (at + 9, 0, at + 3) if column in fields and column != at - 2)
        name = next((column for column in texts if fields[column].str.contains("[A-Za-z]").any()), at - 2)
        return {"id": at - 2, "chrom": at - 1, "strand": at, "start": at + 1, "end": at + 2, "name": name}
    return {"chrom": 0, "start": 1, "end": 2, "id": 3, "name": 3} | ({"strand": 5} if at == 5 else {})


def _read_table(source: Source) -> pd.DataFrame:
    fields, named = read_located(source, _ALIASES)
    one_based = bool(fields.columns.str.contains(ONE_BASED).any()) or list(map(name_key, fields.columns[:5])) == _SAF
    columns = {role: fields.columns.get_loc(name) for role, name in named.items()}
    fields.columns = range(fields.shape[1])
    columns = columns if columns.keys() >= {*PLACE} else _unnamed_columns(fields, source) | columns
    genes = fields.reindex(columns=[columns.get(role, -1) for role in _ALIASES]).set_axis(list(_ALIASES), axis=1)
    genes = genes.astype("str")
    start, end, tss = (pd.Series(positions_of(genes[side]), genes.index) for side in ("start", "end", "tss"))
    start, end = start - one_based, end + (columns["start"] == columns["end"] and not one_based)
    if (bad := ~((start >= 0) & (end >= start) & (end < 2**62) & genes["chrom"].notna())).any():
        text = " ".join(fields[bad].iloc[0].dropna())[:60]
        raise InputError(
            f"{place(source, bad.idxmax())}: '{text}' is not a gene with a start and a later end. {_FORMATS}"
        )
    end, forward = np.maximum(end, start + 1), genes["strand"].map(_STRANDS) == "+"
    tss = (tss - one_based).clip(start, end - 1)
    start, end = tss.where(forward).fillna(start), (tss + 1).mask(forward).fillna(end)
    names = {role: genes[role].mask(genes[role] == ".") for role in ("id", "name")}
    return genes.assign(start=start, end=end, chrom_length=0, **names)


def read_annotation(source: Source) -> pd.DataFrame:
    """The columns chrom, start, end, strand, tss, id, name and chrom_length, sorted by name.

    A row is a gene of GTF or GFF3, or a row of a table, so names may repeat. Positions are 0-based and half-open, and
    `tss` is the first transcribed base. Where a gene has only an id or only a name, that serves as both.
    `chrom_length` is 0 where the file does not state it.
    """
    genes = read_gff(source) if is_gff(source) else _read_table(source)
    genes = genes.astype(dict.fromkeys(("chrom", "strand", "id", "name"), "str"))
    genes = genes.assign(
        strand=genes["strand"].map(_STRANDS),
        id=genes["id"].fillna(genes["name"]),
        name=genes["name"].fillna(genes["id"]),
        chrom_length=genes["chrom_length"].fillna(0),
    )
    for column in ("strand", "name"):
        if (lacking := genes[column].isna()).all():
            raise InputError(f"{source}: no gene in it has a {column}. {_FORMATS}")
        if lacking.any():
            note(f"{source}: left out {lacking.sum():,} genes without a {column}.")
        genes = genes[~lacking]
    genes = genes.astype(dict.fromkeys(("start", "end", "chrom_length"), np.int64)).drop_duplicates()
    limits.GENES.check(len(genes), source)
    genes["tss"] = genes["start"].where(genes["strand"] == "+", genes["end"] - 1)
    columns = ["chrom", "start", "end", "strand", "tss", "id", "name", "chrom_length"]
    return genes[columns].sort_values(["name", "id", *columns[:4]], ignore_index=True)


def check_build(genes: pd.DataFrame, sizes: Mapping[str, int], annotation: object, genome: object) -> None:
    """Refuse an annotation of another genome: other chromosomes, other lengths, or genes past a chromosome's end."""
    placed = genes.assign(
        chrom=genes["chrom"].map(match_chromosomes(genes["chrom"].unique(), sizes, annotation, genome))
    )
    found = placed["chrom"].dropna()
    if 4 * len(found) < len(genes) and 4 * sum(sizes[chrom] for chrom in found.unique()) < sum(sizes.values()):
        ours, theirs = genes["chrom"][placed["chrom"].isna()], sizes.keys() - set(found)
        raise InputError(
            f"{annotation} and {genome} name most chromosomes differently: the first has "
            f"{listed(in_natural_order(ours), 3)}, and the second {listed(in_natural_order(theirs), 3)}. "
            "Use files for the same genome, or rename the chromosomes in one of them."
        )
    check_within(placed, sizes, annotation, genome)
    stated = placed[placed["chrom_length"] > 0].groupby("chrom")["chrom_length"].max()
    differing = [
        f"{chrom} {length:,} against {sizes[chrom]:,}" for chrom, length in stated.items() if length != sizes[chrom]
    ]
    if 2 * len(differing) > len(stated):
        raise InputError(
            f"{annotation} and {genome} differ in the lengths of their chromosomes ({listed(differing, 3)}). "
            "They seem to be from different genome builds. Use files from one build."
        )
