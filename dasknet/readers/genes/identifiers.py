"""Matching the names of genes and samples between files."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator

import numpy as np
import pandas as pd

from dasknet.errors import InputError, listed
from dasknet.guards.notes import note
from dasknet.numerics.arrays import Integers

LEAST_OVERLAP = 0.1
"""The share of the shorter list that must match."""

_VERSION = re.compile(r"^(ENS[A-Z]*\d{6,}|[NX][MR]_\d+)\.\d+$", re.IGNORECASE)
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_DATE = re.compile(
    rf"\d\d?[-. ]+{_MONTH}(?:-\d+)?|{_MONTH}-\d\d|\d{{4}}-\d\d-\d\d|\d\d?/\d\d?/\d{{2,4}}", re.IGNORECASE
)

type Aliases = Iterable[tuple[str, str]]
"""Pairs of names for one gene, such as an annotation's identifier and symbol."""


def _bare(name: str) -> str:
    return (_VERSION.sub(r"\1", name) if "." in name else name).casefold()


def _rules(aliases: Aliases | None) -> Iterator[tuple[str, Callable[[str], str | None], Callable[[str], str | None]]]:
    """Each rule's wording, its key for a name and its key for a member of the reference."""
    yield "ignoring case", str.casefold, str.casefold
    yield "ignoring version numbers", _bare, _bare
    if aliases is not None:
        pairs = {
            (_bare(one), _bare(other)) for one, other in aliases if isinstance(one, str) and isinstance(other, str)
        }
        pairs |= {(other, one) for one, other in pairs}
        count = Counter(one for one, other in pairs if one != other)
        partner = {one: other for one, other in pairs if count[one] == 1 and one != other}
        yield "through their other names", lambda name: partner.get(_bare(name)), _bare
        yield "through their other names", _bare, lambda name: partner.get(_bare(name))


def _unambiguous(names: Iterable[str], key: Callable[[str], str | None]) -> dict[str, str]:
    keys = {name: key(name) for name in names}
    count = Counter(keys.values())
    return {key: name for name, key in keys.items() if key is not None and count[key] == 1}


def _texts(names: Iterable[str]) -> list[str]:
    return list(map(str, names.tolist() if isinstance(names, pd.Index | pd.Series) else names))


def _match(names: list[str], reference: list[str], aliases: Aliases | None) -> tuple[Integers, Counter[str]]:
    free = {name: at for at, name in reversed(list(enumerate(reference)))}
    found = {name: free.pop(name, -1) for name in dict.fromkeys(names)}
    used: Counter[str] = Counter()
    for wording, name_key, reference_key in _rules(aliases):
        left = [name for name, at in found.items() if at < 0]
        if not left or not free:
            break
        ours, theirs = _unambiguous(left, name_key), _unambiguous(free, reference_key)
        for key in ours.keys() & theirs.keys():
            found[ours[key]] = free.pop(theirs[key])
            used[wording] += 1
    return np.array([found[name] for name in names], np.int64), used


def positions(names: Iterable[str], reference: Iterable[str], aliases: Aliases | None = None) -> Integers:
    """As `match_genes`, but silent and content with any overlap.

    >>> positions(["Esr1", "ENSG00000141510.24", "x"], ["ENSG00000141510", "ESR1"]).tolist()
    [1, 0, -1]
    """
    return _match(_texts(names), _texts(reference), aliases)[0]


def match_genes(
    names: Iterable[str],
    reference: Iterable[str],
    names_source: object,
    reference_source: object,
    aliases: Aliases | None = None,
) -> Integers:
    """Each name's position in `reference`, or -1. Two different names never get the same position.

    Exact matches come first, then those that ignore case, then versions, then those through `aliases`, each only
    where it is unambiguous. Too little overlap is an error. The caller says what becomes of the unmatched genes.
    """
    ours, theirs = _texts(names), _texts(reference)
    found, used = _match(ours, theirs, aliases)
    shared, counts = len(np.unique(found[found >= 0])), (len(set(ours)), len(set(theirs)))
    if not shared or shared < LEAST_OVERLAP * min(counts):
        raise InputError(
            f"{names_source} and {reference_source} share {shared:,} of their {counts[0]:,} and {counts[1]:,} genes. "
            f"The first has {_examples(set(ours) - set(theirs))}; the second has {_examples(set(theirs) - set(ours))}. "
            "Use the same organism and kind of identifier in both; --gene-map translates those of an expression matrix."
        )
    for wording, count in used.items():
        note(f"Matched {count:,} genes of {names_source} to {reference_source} {wording}.")
    return found


def _examples(names: set[str]) -> str:
    return listed(sorted(names)[:: max(1, len(names) // 4)][:4]) or "none"


def match_samples(
    names: Iterable[str],
    reference: Iterable[str],
    names_source: object,
    reference_source: object,
    partial: bool = False,
) -> Integers:
    """Each sample's position in `reference`, by its exact name.

    A name without a match is an error. With `partial` it gets -1, unless none matches, or it looks like a respelling
    of an unmatched name on the other side.
    """
    ours, theirs = _texts(names), _texts(reference)
    position = {name: at for at, name in enumerate(theirs)}
    found = np.array([position.get(name, -1) for name in ours], np.int64)
    left = [name for name in ours if name not in position]
    spare = sorted(position.keys() - set(ours), key=position.__getitem__)
    spellings = {_letters(name): name for name in spare}
    alike = [f"{name} and {spellings[_letters(name)]}" for name in left if _letters(name) in spellings]
    if left and (not partial or alike or len(left) == len(ours)):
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
    if dates := sorted({name for name in names if _DATE.fullmatch(name)}):
        note(
            f"{source}: {len(dates)} gene names look like dates made by a spreadsheet ({listed(dates)}). "
            "They are kept as they are; restore the symbols for them to match."
        )
