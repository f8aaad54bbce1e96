"""Which column, or which part of its fields, names the genes or samples as the other inputs do."""

import re
from collections.abc import Collection, Iterable, Mapping

import pandas as pd
import polars as pl

from dasknet.readers.genes.identifiers import DATE, positions, texts

# ID|SYMBOL, ID_SYMBOL, SYMBOL_ID, SYMBOL (7105), and SYMBOL::chr1:5-9 as bedtools writes it.
_JOINED: tuple[str, ...] = (r"^(ENS[A-Z]*\d{6,}(?:\.\d+)?)[_:; -]+(.+)$", r"^(.+?)[_:; (-]+(ENS[A-Z]*\d{6,}[.\d]*)\)?$")
_JOINED += (r"^(\S+) \((\d+)\)$", r"^(.+)::(\w+:\d+-\d+.*)$")
_ACCESSION = r"^(ENS[A-Z]*\d|[NX][MR]_|MSTRG|[\d.]+$)"
_WORDS = re.compile(r"[^\W_]+?(?=Aligned|ReadsPer|[\W_]|$|(?<=-\d\d)[A-Za-z]\b)")
NORMAL_TISSUE = re.compile(r"TCGA\W\w\w\W\w{4}\W1\d")
"""TCGA's sample types 10 to 19."""


def _parts(name: str, fields: pl.Series) -> dict[str, pl.Series]:
    """The column, after the parts that its fields are joined from, with symbols first."""
    if (top := fields.head(200).drop_nulls()).str.contains(r"^\d+\.0$").any():  # pandas' Entrez identifiers.
        fields = fields.str.strip_suffix(".0")
    pattern = next((own for own in (r"\|", *_JOINED) if 3 * top.str.contains(own).sum() > len(top)), None)
    if pattern is None:
        return {name: fields}
    split = (fields if pattern == r"\|" else fields.str.replace(pattern, "${1}|${2}")).str.split("|")
    parts = {}
    for at in range(min(8, max(split.head(200).list.len().fill_null(0)))):
        part = split.list.get(at, null_on_oob=True).str.strip_chars()
        parts[f"{name}, part {at + 1}"] = part.zip_with(part.str.contains(r"\w").fill_null(False), fields)
    symbols = {name: part.filter(~part.str.contains(_ACCESSION)).n_unique() for name, part in parts.items()}
    return {name: parts[name] for name in sorted(parts, key=lambda name: -symbols[name])} | {name: fields}


def best_names(columns: Mapping[str, pl.Series], known: Collection[str] | None) -> tuple[str, pl.Series]:
    """Of the columns and their parts, the earliest that has the most rows among the `known` names.

    One that holds few of those names, however often, is about something else, such as a gene's family.
    """
    forms = {form: part for name, fields in columns.items() for form, part in _parts(name, fields).items()}
    if len(forms) == 1 or known is None:
        return next(iter(forms.items()))
    distinct = {form: part.drop_nulls().unique() for form, part in forms.items()}
    found = {form: names.filter(positions(names, known) >= 0) for form, names in distinct.items()}
    most = max(map(len, found.values()))
    best = max(forms, key=lambda form: (2 * len(found[form]) >= most, forms[form].is_in(found[form].implode()).sum()))
    return best, forms[best]


def dates_apart(genes: pd.Index) -> pd.Index:
    """Rows that a spreadsheet gave one date are different genes, such as MARCH1 and MARC1, so each gets a number."""
    names = genes.to_series(index=range(len(genes)))
    same = names[genes.duplicated(keep=False)].loc[lambda own: own.str.contains(DATE)]
    names[same.index] = same + " (" + (same.groupby(same).cumcount() + 1).astype(str) + ")"
    return pd.Index(names).rename(None)


def count_known(names: Iterable[str], known: Collection[str] | None) -> int:
    """How many of the distinct `names` are among the `known` genes."""
    return 0 if known is None else int((positions(texts(names).drop_nulls().unique(), known) >= 0).sum())


def has_genes_in_columns(matrix: pd.DataFrame, genes: Collection[str] | None, samples: Collection[str] = ()) -> bool:
    """Whether more of a matrix's labels match the other inputs' `genes` and `samples` that way round."""

    def matches(names: pd.Index, others: pd.Index) -> int:
        found = count_known(names, genes) or count_known(best_names({"": texts(names)}, None)[1], genes)
        return found + int(others.isin(samples).sum())

    return bool((turned := matches(matrix.columns, matrix.index)) and turned > matches(matrix.index, matrix.columns))


def _words(name: str) -> tuple[str, ...]:
    return tuple(word.casefold() for word in _WORDS.findall(name))


def bare_names(names: Iterable[str], known: Collection[str]) -> dict[str, str]:
    """The longest of the `known` names that each name holds amid a path, a barcode or the like, if none is equal.

    >>> bare_names(["bam/wt_1.sorted.bam", "wt_10Aligned.out.bam", "ko"], ["wt", "wt_1", "wt_10"])
    {'bam/wt_1.sorted.bam': 'wt_1', 'wt_10Aligned.out.bam': 'wt_10'}
    """
    if not set(known).isdisjoint(names := list(names)):
        return {}
    spelt = {_words(name): name for name in known if re.search(r"[^\W\d]|\d{4}", name)}
    found: dict[str, str] = {}
    for name in names:
        words = _words(name)
        for size in range(min(len(words) - 1, 12), 0, -1):
            if held := {spelt[run] for at in range(len(words)) if (run := words[at : at + size]) in spelt}:
                found |= {name: held.pop()} if len(held) == 1 else {}
                break
    return found


def best_samples(columns: pd.DataFrame, names: Collection[str]) -> tuple[str, pd.DataFrame]:
    """The earliest column that holds most of the samples' `names`, and all the columns with those names bare."""
    spelt = columns.apply(lambda own: own.replace(bare_names(own.dropna(), names)))
    exact, held = (table.where(table.isin(names)).nunique() for table in (columns, spelt))
    return max(columns.columns, key=lambda name: (exact[name], held[name])), spelt
