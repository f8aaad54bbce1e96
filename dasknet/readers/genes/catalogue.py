"""The shipped table of human and mouse genes: which gene a name means, and its orthologue. See CREDITS.md."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import polars as pl

IDENTIFIER = r"^(ENS(MUS)?G[0-9]{11}(\.\w+)?|[0-9]+)$"
"""What Ensembl and Entrez identifiers look like."""
LEAST_KNOWN = 0.4
"""The share of a list that must be one organism's genes. Other organisms' symbols coincide with fewer."""
_PREFIXES = {"human": "ENSG", "mouse": "ENSMUSG"}
_SYMBOL, _IDENTIFIER, _FORMER = range(3)
_KINDS = {"symbol": _SYMBOL, "ensembl": _IDENTIFIER, "entrez": _IDENTIFIER, "former": _FORMER}
_NUMBER = r"^[0-9]+$"


@cache
def _genes() -> pl.DataFrame:
    """`gene` numbers the rows. Two orthologues share a `family`, and any other gene has its own."""
    genes = pl.read_parquet(Path(__file__).with_name("genes.parquet")).with_row_index("gene")
    genes = genes.with_columns(family=pl.coalesce("human_row", "gene"))
    return genes.with_columns(has_orthologue=pl.col("family").is_duplicated())


@cache
def _spellings(column: str) -> pl.DataFrame:
    """The genes by one kind of name: its `spelling`, and that in capitals as the `key`."""
    genes = _genes() if column == "symbol" else _genes().drop_nulls(column).explode(column)
    spelling = pl.col(column).cast(pl.String)
    if column == "ensembl":
        spelling = pl.col("organism").replace(_PREFIXES) + spelling.str.zfill(11)
    genes = genes.select("gene", "family", "has_orthologue", "organism", kind=_KINDS[column], spelling=spelling)
    is_symbol = _KINDS[column] != _IDENTIFIER
    return genes.with_columns(key=pl.col("spelling").str.to_uppercase() if is_symbol else "spelling")


def _candidates(given: pl.DataFrame) -> pl.DataFrame:
    """Every gene that each `name` may mean. Only the kinds of name that occur are looked up."""
    given = given.with_columns(bare=pl.col("name").str.replace(r"(?i)^(ENS[A-Z]*\d{11})\.\w+$", "$1"))
    given = given.with_columns(key=pl.col("bare").str.to_uppercase())
    is_ensembl, is_entrez = given["key"].str.contains(r"^ENS[A-Z]*\d{11}$"), given["name"].str.contains(_NUMBER)
    is_symbol = ~is_ensembl & ~is_entrez
    kinds = {"ensembl": is_ensembl, "entrez": is_entrez, "symbol": is_symbol, "former": is_symbol}
    found = pl.concat(given.filter(rows).join(_spellings(kind), on="key") for kind, rows in kinds.items() if rows.any())
    return found.with_columns(is_exact=pl.col("bare") == pl.col("spelling"))


@dataclass(frozen=True)
class Known:
    """The names of a list that the table knows, and the organism that most of them belong to."""

    organism: str
    rows: pl.DataFrame

    def look_up(self, key: str, other: "Known", former: bool) -> pl.Expr:
        """The `gene` or `family` of each `name` that may match one of `other`, with or without `former` symbols."""
        rows = self.rows.filter((pl.col("kind") != _FORMER) | former).join(other.rows, on=key, how="semi")
        return pl.col("name").replace_strict(rows["name"], rows[key], default=None, return_dtype=pl.Int64)

    def symbols(self, organism: str, respelt: bool = False) -> dict[str, str]:
        """That organism's symbol for each identifier, and for each gene of the other organism that has an orthologue.

        Its own symbols, current or former, are left alone, unless they are in the wrong case and `respelt`.
        """
        is_foreign = pl.col("organism") != organism
        wanted = self.rows.filter(is_foreign | (pl.col("kind") == _IDENTIFIER) | (~pl.col("is_exact") & respelt))
        named = wanted.select("name", "family").join(_genes().filter(organism=organism), on="family")
        return dict(zip(named["name"].to_list(), named["symbol"].to_list(), strict=True))


def _are_entrez(numbers: pl.Series, known: pl.Series) -> bool:
    """Half of all small numbers are Entrez identifiers, so row numbers, probe numbers and counts can pass for them.

    Few large numbers are, and yet nearly any real list has some.
    """
    numbers, known = numbers.cast(pl.Float64), known.cast(pl.Float64)
    if len(known) >= 0.9 * len(numbers):
        return not (numbers.sort().diff().drop_nulls() == 1).all() or len(numbers) == 1
    return bool((known > 100_000).sum() >= 0.05 * len(numbers))


def identify(names: Sequence[str], organism: str | None = None) -> Known | None:
    """What the table knows of these names, or `None` unless they are human or mouse genes.

    Letter case tells the organism of symbols. A stated `organism` settles it for symbols that are all in capitals.
    """
    return _identify(tuple(names), organism)


@lru_cache(maxsize=4)  # Readers ask about the same lists for each candidate column, and for each axis.
def _identify(names: tuple[str, ...], organism: str | None) -> Known | None:
    given = pl.DataFrame({"name": pl.Series(names, dtype=pl.String)}).unique()
    if given.is_empty():
        return None
    found = _candidates(given)
    current = found.filter("is_exact", pl.col("kind") != _FORMER)
    votes = {name: current.filter(organism=name) for name in _PREFIXES}
    likeliest = max(votes, key=lambda name: len(votes[name]))
    if len(current.unique("name")) < max(LEAST_KNOWN * len(given), 1):
        return None
    is_number = pl.col("name").str.contains(_NUMBER)
    numbers = given.filter(is_number)["name"]
    if 2 * len(numbers) <= len(given):
        found = found.filter(~is_number)
    elif not _are_entrez(numbers, votes[likeliest].filter(is_number)["name"]):
        return None
    if organism == "mouse" and likeliest == "human" and 2 * (current["kind"] == _SYMBOL).sum() > len(current):
        capitals = found.filter(pl.col("kind") != _IDENTIFIER, organism="mouse")
        if (capitals["kind"] == _SYMBOL).sum() >= len(votes["human"]):
            return Known("mouse", capitals.sort("kind", "gene").unique("name", keep="first"))
    found = found.filter(pl.col("is_exact") | (pl.col("kind") != _FORMER))
    found = found.sort(~pl.col("is_exact"), pl.col("organism") != likeliest, "kind", "gene")
    return Known(likeliest, found.unique("name", keep="first"))
