"""Genes from GTF and GFF3, a piece of the file at a time: only a gene's extent and names are kept."""

import re
from collections.abc import Iterator
from itertools import islice
from urllib.parse import unquote

import pandas as pd
import polars as pl

from dasknet.errors import InputError, listed
from dasknet.guards import limits
from dasknet.guards.notes import note
from dasknet.sources.source import Source

PIECE_BYTES = 1 << 24
_FEATURE = re.compile(rb'(?:[^\t]*\t){3}\d+\t\d+\t[^\t]*\t"?[-+.?]"?\t')
_COLUMNS = ["chrom", "origin", "type", "start", "end", "score", "strand", "phase", "attributes"]
# Which lines say where a gene starts, best first.
CANONICAL, GENE, TRANSCRIPT, PART = range(4)


def is_gff(source: Source) -> bool:
    """Whether one of the first lines below the comments is a GTF or GFF3 feature."""
    if source.frame is not None:
        return False
    with source.open() as file:
        lines = (line for line in iter(lambda: file.readline(1 << 20), b"") if not line.startswith(b"#"))
        return any(_FEATURE.match(line) for line in islice(lines, 20))


def _attribute(*keys: str) -> pl.Expr:
    """The value of the first of `keys` that a line has, as `key=value` or `key "value; more"`."""
    values = (pl.col("attributes").str.extract(rf'(?:^|;)[ "]*{key}[ =]+("+[^";][^"]*|[^";]+)') for key in keys)
    return pl.coalesce(values).str.strip_chars('" \r\t')


def _features(source: Source) -> Iterator[pl.DataFrame]:
    """The lines above any sequence, as columns."""
    first_line = 1
    with source.open() as file:
        while piece := file.read(PIECE_BYTES) + file.readline(limits.LINE_BYTES.most):
            limits.LINE_BYTES.check(len(piece) - piece.rfind(b"\n"), source)
            lines = pl.Series("text", [piece.decode("utf-8-sig", "replace").removesuffix("\n")]).str.split("\n")[0]
            sequence = lines.str.starts_with(">").arg_true()
            table = lines[: sequence[0] if len(sequence) else None].to_frame("text").with_row_index("line", first_line)
            fields = pl.col("text").str.splitn("\t", 9).struct.rename_fields(_COLUMNS).struct.unnest()
            table = (
                table.filter(
                    pl.col("text").str.contains(r"^\s*[^#\s]") & ~pl.col("text").str.contains('^("#|track |browser )')
                )
                .select("line", fields)
                .with_columns(pl.col("start", "end").cast(pl.Int64, strict=False))
            )
            is_sound = (pl.col("start") <= pl.col("end")) & pl.col("phase").is_not_null()
            for line in table.filter(~is_sound.fill_null(False))["line"][:1]:
                raise InputError(
                    f"{source}, line {line}: not a GTF or GFF3 feature, which has nine tab-separated columns and a "
                    "start that is not past its end. The file may be cut off."
                )
            yield table.with_columns(pl.col("chrom", "type", "strand").str.strip_chars('" '))
            if len(sequence):
                return
            first_line += len(lines)


def _condensed(features: pl.DataFrame) -> pl.DataFrame:
    """One row for the parts of each transcript, and one for every other feature."""
    kind = pl.col("type").str.to_lowercase()
    is_transcript = kind.str.contains("(rna|transcript|gene_segment)$")
    rank = (
        pl.when(kind.str.contains("(^|_|pseudo)gene$"))
        .then(GENE)
        .when(is_transcript & pl.col("attributes").str.contains("Ensembl_canonical|(MANE|RefSeq)[_ ]Select"))
        .then(CANONICAL)
        .when(is_transcript)
        .then(TRANSCRIPT)
        .when(kind.str.contains("^(exon|cds)$|utr$"))
        .then(PART)
    )
    parent = _attribute("Parent").str.split(",").list.first()
    keyed = features.with_columns(rank=rank, parent=parent, gene=_attribute("gene_id")).with_columns(
        own=pl.when((pl.col("rank") != PART).fill_null(True) | pl.col("parent").is_null()).then(_attribute("ID")),
        other=pl.when(pl.col("gene").is_null()).then(
            _attribute("locus_tag", "geneID", "aggregate_gene_id", "Name", "transcript_id")
        ),
    )
    return (
        keyed.group_by("chrom", "strand", "rank", "parent", "gene", "own", "other")
        .agg(pl.col("start").min() - 1, pl.col("end").max(), pl.col("attributes").first())
        .with_columns(
            gene=pl.coalesce(
                "gene",
                _attribute("locus_tag", "geneID", "aggregate_gene_id"),
                pl.when(pl.col("rank") != GENE).then("parent"),
                "own",
                "other",
            ).str.replace("^gene[:-]", ""),
            name=pl.coalesce(
                _attribute("gene_name", "gene_symbol", "gene"),
                pl.when((pl.col("rank") == GENE) | pl.col("parent").is_null()).then(_attribute("Name")),
            ),
        )
        .drop("attributes", "other")
    )


def _chromosomes(features: pl.DataFrame) -> pl.DataFrame:
    """The lengths that the file states."""
    is_region = (pl.col("type") == "region") & pl.col("attributes").str.contains("mol_type=|Is_circular=true")
    whole = features.filter(((pl.col("type") == "chromosome") | is_region) & (pl.col("start") == 1))
    return whole.select("chrom", chrom_length="end", circular=pl.col("attributes").str.contains("Is_circular=true"))


def _genes(rows: pl.DataFrame) -> pl.DataFrame:
    """A gene spans its canonical transcripts, or else its own line, or else its transcripts, or else their parts."""
    parents = rows.filter(pl.col("rank") == GENE).select("chrom", "strand", parent="own", of="gene").unique()
    is_child = pl.col("parent").is_in(rows["own"].drop_nulls().implode()).fill_null(False) & (pl.col("rank") != GENE)
    is_used = (~is_child | (pl.col("rank") == CANONICAL) & pl.col("of").is_not_null()) & pl.col("rank").is_not_null()
    rows = rows.join(parents, on=["chrom", "strand", "parent"], how="left").filter(is_used)
    best = pl.col("rank") == pl.col("rank").min()
    return rows.group_by("chrom", "strand", id=pl.coalesce("of", "gene")).agg(
        pl.col("start").filter(best).min(),
        pl.col("end").filter(best).max(),
        pl.col("name").sort_by("rank", "name").drop_nulls().first(),
        pl.col("rank").min(),
    )


def read_gff(source: Source) -> pd.DataFrame:
    """Each gene's chrom, start, end (0-based, half-open), strand, id and name, and any stated chrom_length."""
    rows, chromosomes, kinds = [], [], set()
    for features in _features(source):
        rows.append(_condensed(features))
        chromosomes.append(_chromosomes(features))
        kinds |= set(features["type"].unique())
    genes = _genes(pl.concat(rows))
    if genes.is_empty():
        raise InputError(
            f"{source}: no genes, transcripts or exons, only {listed(sorted(kinds))}. Give a gene annotation."
        )
    if canonical := (genes["rank"] == CANONICAL).sum():
        note(f"{source}: {canonical:,} genes start where their canonical transcript does.")
    genes = genes.join(pl.concat(chromosomes).sort("chrom_length").unique("chrom", keep="last"), on="chrom", how="left")
    # A gene across the origin of a circular chromosome keeps the side that has its start site.
    crosses, forward = pl.col("circular") & (pl.col("end") > pl.col("chrom_length")), pl.col("strand") == "+"
    genes = genes.with_columns(
        start=pl.when(crosses & ~forward).then(0).otherwise("start"),
        end=pl.when(crosses & forward)
        .then("chrom_length")
        .when(crosses)
        .then(pl.col("end") - pl.col("chrom_length"))
        .otherwise("end"),
    )
    table: pd.DataFrame = genes.drop("rank", "circular").to_pandas()
    return table.assign(
        **{column: table[column].map(unquote, na_action="ignore") for column in ("chrom", "id", "name")}
    )
