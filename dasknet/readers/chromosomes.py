"""Chromosome names and sizes: the same chromosome under different names, and positions from another genome build."""

import re
from collections.abc import Iterable, Mapping

import pandas as pd

from dasknet.errors import InputError, listed
from dasknet.notes import note
from dasknet.source import Source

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

    def place(name: str) -> tuple[str, str]:
        return re.sub(r"\d+", lambda digits: digits[0].zfill(12), chromosome_key(name)), name

    return sorted(set(names), key=place)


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
    """Names and lengths from the first two columns of a chrom.sizes or .fai file."""
    with source.open() as file:
        rows = [line.split() for line in file.read().decode("utf-8-sig", "replace").splitlines()]
    sizes = {row[0]: int(row[1]) for row in rows if len(row) > 1 and row[1].isdigit()}
    if not sizes:
        raise InputError(f"{source}: no chromosome sizes. Each line needs a name and a length.")
    return sizes
