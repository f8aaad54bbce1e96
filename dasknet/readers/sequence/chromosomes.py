"""Chromosome names and sizes: the same chromosome under different names, and positions from another genome build."""

import re
from collections.abc import Collection, Iterable, Mapping

import pandas as pd

from dasknet.errors import InputError, listed
from dasknet.guards.notes import note
from dasknet.readers.tables.table import read_sizes
from dasknet.sources.source import Source

_MITOCHONDRION = {"m", "mt", "mito", "mitochondrion", "mitochondrion_genome"}
_UNITS = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
_ROMAN = {"x" * (number // 10) + _UNITS[number % 10]: str(number) for number in range(1, 30)}


def chromosome_key(name: str) -> str:
    """What all the usual spellings of a chromosome's name have in common.

    >>> [chromosome_key(name) for name in ("chr1", "01", "MT", "chrM", "chrmt", "chrIV", "IV")]
    ['1', '1', 'm', 'm', 'm', 'iv', 'iv']
    """
    key = re.sub(r"^(chromosome|chr)_?(?=.)", "", name.strip().lower())
    return "m" if key in _MITOCHONDRION else re.sub(r"^0+(?=\d+$)", "", key)


def in_natural_order(names: Iterable[str]) -> list[str]:
    """The distinct names, with chr2 before chr10."""

    def rank(name: str) -> tuple[str, str]:
        return re.sub(r"\d+", lambda digits: digits[0].zfill(12), chromosome_key(name)), name

    return sorted(set(names), key=rank)


def _keys(names: Iterable[str]) -> dict[str, str]:
    """Each name's key. Where chromosomes are numbered I, II, III, the keys are 1, 2, 3, and X is the tenth."""
    keys = {name: chromosome_key(name) for name in names}
    if any(key in _ROMAN for key in keys.values() if key != "x") and not any(map(str.isdigit, keys.values())):
        return {name: _ROMAN.get(key, key) for name, key in keys.items()}
    return keys


def same_chromosomes(names: Iterable[str], reference: Iterable[str]) -> dict[str, str]:
    """The name in `reference` of each of `names` that it has.

    >>> same_chromosomes(["1", "MT", "2"], ["chr1", "chrM"]), same_chromosomes(["chr10"], ["IX", "X"])
    ({'1': 'chr1', 'MT': 'chrM'}, {'chr10': 'X'})
    """
    known = _keys(reference)
    by_key = {key: name for name, key in known.items()} | {chromosome_key(name): name for name in known}
    found = {
        name: name if name in known else by_key.get(chromosome_key(name), by_key.get(key))
        for name, key in _keys(names).items()
    }
    return {name: match for name, match in found.items() if match is not None}


def match_chromosomes(names: Iterable[str], reference: Iterable[str], source: object, other: object) -> dict[str, str]:
    """`same_chromosomes`, where none in common is an error. `source` has the names and `other` the reference."""
    names, reference = in_natural_order(names), in_natural_order(reference)
    matches = same_chromosomes(names, reference)
    if names and not matches:
        raise InputError(
            f"{source} and {other} have no chromosome in common: the first has {listed(names, 3)}, and the second "
            f"{listed(reference, 3)}. Use files for the same genome, or rename the chromosomes in one of them."
        )
    return matches


def check_within(intervals: pd.DataFrame, sizes: Mapping[str, int], source: object, other: object) -> None:
    """Refuse `intervals` (chrom, end) that pass the end of their chromosome. Both use the same names."""
    beyond = intervals[intervals["end"] > intervals["chrom"].map(sizes).astype(float)]
    if len(beyond):
        chrom, end = beyond["chrom"].iloc[0], beyond["end"].iloc[0]
        raise InputError(
            f"{source} has positions past the end of {listed(in_natural_order(beyond['chrom']), 3)}: it reaches "
            f"{chrom}:{end:,}, but in {other} {chrom} is {sizes[chrom]:,} bases long. They seem to be from different "
            "genome builds. Use files from one build, or lift the positions over."
        )


def on_genome(intervals: pd.DataFrame, sizes: Mapping[str, int], source: object, other: object) -> pd.DataFrame:
    """`intervals` (chrom, end, ...) under the names of `sizes` and checked against them, with their index kept.

    Rows on other chromosomes are left out and counted.
    """
    chrom = intervals["chrom"].map(match_chromosomes(intervals["chrom"].unique(), sizes, source, other))
    if (absent := chrom.isna()).any():
        names = listed(in_natural_order(intervals["chrom"][absent]), 3)
        note(f"{source}: left out {absent.sum():,} of {len(chrom):,} rows, on chromosomes not in {other} ({names}).")
    placed = intervals.assign(chrom=chrom)[~absent].astype({"chrom": "str"})
    check_within(placed, sizes, source, other)
    return placed


def read_chromosome_sizes(source: Source) -> dict[str, int]:
    """Names and lengths from the first two columns of a chrom.sizes or .fai file, or of any table."""
    return {str(name): int(length) for name, length in read_sizes(source, "chromosomes").items()}


def check_style(names: Collection[str], reference: Collection[str], source: object, other: object) -> None:
    """Refuse names that cannot be of the same genome. Files with a few rows may well be on different chromosomes."""

    def styles(chromosomes: Iterable[str]) -> set[str]:
        return {re.sub(r"\d+[a-z]?|^[ivxymwz]+$", "", chromosome_key(name)) for name in chromosomes}

    if len(reference) and not styles(names) & styles(reference):
        match_chromosomes(names, reference, source, other)


def unite_chromosomes(
    declared: Mapping[Source, Mapping[str, int]], reached: Mapping[Source, Mapping[str, int]]
) -> tuple[dict[str, int], dict[Source, dict[str, str]]]:
    """One genome for several files, and what each file's chromosomes are called in it.

    `declared` holds the lengths that files state, and `reached` the last position that files use. A chromosome has
    the name of the first file with it, and its stated length or else its last position. Files must agree.
    """
    sizes: dict[str, int] = {}
    stated_by: dict[str, Source] = {}
    names: dict[Source, dict[str, str]] = {}
    files = [*((*item, True) for item in declared.items()), *((*item, False) for item in reached.items())]
    for source, lengths, is_stated in files:
        check_style(lengths, sizes, source, listed((other for other in names if names[other] and other != source), 2))
        matches, own = same_chromosomes(lengths, sizes), names.setdefault(source, {})
        for name, length in lengths.items():
            chrom = own.setdefault(name, matches.get(name, name))
            # Releases of one build differ in their mitochondrion: hg19 and GRCh37 do.
            if chrom in stated_by and chromosome_key(chrom) != "m":
                if is_stated and length != sizes[chrom]:
                    raise InputError(
                        f"{chrom} is {length:,} bases long in {source} but {sizes[chrom]:,} in {stated_by[chrom]}. "
                        "They seem to be from different genome builds. Use files from one build."
                    )
                if length > sizes[chrom]:
                    check_within(pd.DataFrame({"chrom": [chrom], "end": [length]}), sizes, source, stated_by[chrom])
            sizes[chrom] = max(length, sizes.get(chrom, 0))
            if is_stated:
                stated_by.setdefault(chrom, source)
    return {name: sizes[name] for name in in_natural_order(sizes)}, names
