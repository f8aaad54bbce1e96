"""Matching the names of genes and samples between files."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
import polars as pl

from dasknet.errors import InputError, listed
from dasknet.guards.notes import note
from dasknet.numerics.arrays import Integers
from dasknet.readers.genes.catalogue import identify

LEAST_OVERLAP = 0.1
"""The share of the shorter list that must match."""

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
DATE = rf"(?i)^(?:\d\d?[-. ]+{_MONTH}(?:-\d+)?|{_MONTH}-\d\d|\d{{4}}-\d\d-\d\d|\d\d?/\d\d?/\d{{2,4}})$"
_NAME = pl.col("name")
_UNVERSIONED = _NAME.str.replace(r"(?i)^(ENS[A-Z]*[0-9]{6,}|[NX][MR]_[0-9]+)\.[0-9]+$", "$1")
_BARE = _UNVERSIONED.str.to_lowercase()

type Aliases = Iterable[tuple[str, str]]
"""Pairs of names for one gene, such as an annotation's identifier and symbol."""


class _Rule(NamedTuple):
    """A name and a member of the reference match if their keys are equal, and the pair is `allowed`."""

    wording: str
    name_key: pl.Expr
    reference_key: pl.Expr
    allowed: pl.Expr | bool = True


def _partner(aliases: Aliases) -> pl.Expr:
    """The other name of a name that has exactly one."""
    given = [name for one, other in aliases if isinstance(one, str) and isinstance(other, str) for name in (one, other)]
    bare = texts(given).to_frame().select(_BARE).to_series()
    pairs = pl.DataFrame({"one": bare, "other": bare.gather(np.arange(len(bare)) ^ 1)}).unique()
    pairs = pairs.filter(pl.col("one") != pl.col("other")).filter(pl.col("one").is_unique())
    return _BARE.replace_strict(pairs["one"], pairs["other"], default=None)


def _rules(names: pl.Series, reference: pl.Series, aliases: Aliases | None) -> Iterator[_Rule]:
    """From the surest to the least sure. The table of human and mouse genes is read only if its turn comes."""
    yield _Rule("", _NAME, _NAME)
    yield _Rule("ignoring version numbers", _UNVERSIONED, _UNVERSIONED)
    if aliases:
        yield _Rule("through their other names", partner := _partner(aliases), _BARE)
        yield _Rule("through their other names", _BARE, partner)
    if not (ours := identify(names.to_list())) or not (theirs := identify(reference.to_list())):
        yield _Rule("ignoring case", _NAME.str.to_lowercase(), _NAME.str.to_lowercase())
        yield _Rule("ignoring case", _BARE, _BARE)
        return
    for key, wording in ("gene", "through their identifiers and former symbols"), ("family", "as orthologues"):
        for former in (False, True):
            yield _Rule(wording, ours.look_up(key, theirs, former), theirs.look_up(key, ours, former))
    # Human GSTM2 is the mouse's Gstm7, whose Gstm2 is another gene.
    one, other = (known.rows.filter("has_orthologue")["name"].implode() for known in (ours, theirs))
    yield _Rule("ignoring case", _BARE, _BARE, ~_NAME.is_in(one) & ~pl.col("name_right").is_in(other))


def texts(names: Iterable[str]) -> pl.Series:
    """Names as a column, for which patterns and joins are quick."""
    own = names if isinstance(names, pd.Index | pd.Series | pl.Series) else list(names)
    return pl.Series("name", own).cast(pl.String)


def _match(
    names: pl.Series, reference: pl.Series, aliases: Aliases | None, pooled: bool = False
) -> tuple[Integers, Counter[str]]:
    names = names.fill_null("")
    left = names.to_frame().with_row_index("row").filter(_NAME.is_first_distinct())
    free = reference.to_frame().with_row_index("at").filter(_NAME.is_first_distinct())
    first = names.to_frame().join(left, on="name", how="left", maintain_order="left")["row"].to_numpy()
    found, used, rules = np.full(len(names), -1), Counter[str](), _rules(names, reference, aliases)
    while len(left) and len(free) and (rule := next(rules, None)):
        pairs = left.with_columns(key=rule.name_key).join(free.with_columns(key=rule.reference_key), on="key")
        pairs = pairs.filter(pl.col("row").is_unique(), pl.col("at").is_unique() | pooled, rule.allowed)
        found[pairs["row"].to_numpy()] = pairs["at"].to_numpy()
        used += Counter({rule.wording: len(pairs)})
        left, free = left.join(pairs, on="row", how="anti"), free if pooled else free.join(pairs, on="at", how="anti")
    return found[first], used


def positions(names: Iterable[str], reference: Iterable[str], aliases: Aliases | None = None) -> Integers:
    """As `match_genes`, but silent and content with any overlap.

    >>> positions(["Esr1", "ENSG00000141510.24", "x"], ["ENSG00000141510", "ESR1"]).tolist()
    [1, 0, -1]
    """
    return _match(texts(names), texts(reference), aliases)[0]


def match_genes(
    names: Iterable[str],
    reference: Iterable[str],
    names_source: object,
    reference_source: object,
    aliases: Aliases | None = None,
    pooled: bool = False,
    least_overlap: float = LEAST_OVERLAP,
) -> Integers:
    """Each name's position in `reference`, or -1.

    Exact matches come first; then those that ignore versions, that go through `aliases`, through the table of human
    and mouse genes, and that ignore case, each only where it is unambiguous. Two different names get the same position
    only if they are `pooled` from lists that may name a gene differently. Too little overlap is an error. The caller
    says what becomes of the unmatched genes.
    """
    ours, theirs = texts(names), texts(reference)
    found, used = _match(ours, theirs, aliases, pooled)
    shared, counts = len(np.unique(found[found >= 0])), (ours.n_unique(), theirs.n_unique())
    if len(ours) and shared < max(1, least_overlap * min(counts)):
        raise InputError(
            f"{names_source} and {reference_source} share {shared:,} of their {counts[0]:,} and {counts[1]:,} genes. "
            f"The first has {_examples(set(ours) - set(theirs))}; the second has {_examples(set(theirs) - set(ours))}. "
            "Human and mouse symbols, Ensembl and Entrez gene identifiers match each other. For other names, "
            "use the same kind in both, or translate those of the expression matrix with --gene-map."
        )
    for wording in filter(None, used):
        note(f"Matched {used[wording]:,} genes of {names_source} to {reference_source} {wording}.")
    return found


def _examples(names: set[str]) -> str:
    return listed(sorted(names)[:: max(1, len(names) // 4)][:4]) or "none"


def match_samples(
    names: Iterable[str], reference: Iterable[str], names_source: object, reference_source: object, nested: bool = False
) -> Integers:
    """Each sample's position in `reference`, by its exact name, or -1.

    It is an error if none matches, or if one looks like a respelling of an unmatched name on the other side. With
    `nested`, so it is if each side has names that the other lacks.
    """
    ours, theirs = list(names), list(reference)
    position = {name: at for at, name in enumerate(theirs)}
    found = np.array([position.get(name, -1) for name in ours], np.int64)
    left = [name for name in ours if name not in position]
    spare = sorted(position.keys() - set(ours), key=position.__getitem__)
    spellings = {_letters(name): name for name in spare}
    alike = [f"{name} and {spellings[_letters(name)]}" for name in left if _letters(name) in spellings]
    if left and ((nested and spare) or alike or len(left) == len(ours)):
        raise InputError(
            f"Sample names differ. Only in {names_source}: {listed(left, 8)}. "
            f"Only in {reference_source}: {listed(spare, 8) or 'none'}. "
            + (f"{alike[0]} look like one sample; R rewrites names unless check.names = FALSE. " if alike else "")
            + "Use the same names in both."
        )
    return found


def _letters(name: str) -> str:
    return re.sub(r"^x(?=\d)|[\W_]", "", name.casefold()).lstrip("0")


def note_dates(names: Iterable[str], source: object) -> None:
    """Name the gene symbols that a spreadsheet turned into dates. MARCH1 and MARC1 both become 1-Mar."""
    if dates := sorted(set(texts(names).to_frame().filter(_NAME.str.contains(DATE))["name"])):
        note(
            f"{source}: {len(dates)} gene names look like dates made by a spreadsheet ({listed(dates)}). "
            "They are kept as they are; restore the symbols for them to match."
        )
