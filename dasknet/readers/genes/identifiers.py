"""Matching the names of genes and samples between files."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from dasknet.errors import InputError, listed
from dasknet.guards.notes import note
from dasknet.numerics.arrays import Integers
from dasknet.readers.genes.catalogue import identify

LEAST_OVERLAP = 0.1
"""The share of the shorter list that must match."""

_VERSION = re.compile(r"^(ENS[A-Z]*\d{6,}|[NX][MR]_\d+)\.\d+$", re.IGNORECASE)
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
DATE = re.compile(rf"\d\d?[-. ]+{_MONTH}(?:-\d+)?|{_MONTH}-\d\d|\d{{4}}-\d\d-\d\d|\d\d?/\d\d?/\d{{2,4}}", re.IGNORECASE)

type Aliases = Iterable[tuple[str, str]]
"""Pairs of names for one gene, such as an annotation's identifier and symbol."""
type Key = Callable[[str], object]


def _unversioned(name: str) -> str:
    return _VERSION.sub(r"\1", name) if "." in name else name


def _bare(name: str) -> str:
    return _unversioned(name).casefold()


@dataclass(frozen=True)
class _Rule:
    """A name and a member of the reference match if their keys are equal."""

    wording: str
    name_key: Key
    reference_key: Key
    allows: Callable[[str, str], bool] = lambda name, member: True


def _rules(names: list[str], reference: list[str], aliases: Aliases | None) -> Iterator[_Rule]:
    """From the surest to the least sure. The table of human and mouse genes is read only if its turn comes."""
    yield _Rule("ignoring version numbers", _unversioned, _unversioned)
    aliases = [(one, other) for one, other in aliases or () if isinstance(one, str) and isinstance(other, str)]
    if aliases and not {_bare(one) for one, _ in aliases}.isdisjoint(map(_bare, [*names, *reference])):
        pairs = {(_bare(one), _bare(other)) for one, other in aliases}
        pairs |= {(other, one) for one, other in pairs}
        count = Counter(one for one, other in pairs if one != other)
        partner = {one: other for one, other in pairs if count[one] == 1 and one != other}
        yield _Rule("through their other names", lambda name: partner.get(_bare(name)), _bare)
        yield _Rule("through their other names", _bare, lambda name: partner.get(_bare(name)))
    if not (ours := identify(names)) or not (theirs := identify(reference)):
        yield _Rule("ignoring case", str.casefold, str.casefold)
        yield _Rule("ignoring case", _bare, _bare)
        return
    for orthologues, wording in (False, "through their identifiers and former symbols"), (True, "as orthologues"):
        for former in (False, True):
            if keys := ours.keys(theirs, orthologues, former):
                yield _Rule(wording, keys.get, theirs.keys(ours, orthologues, former).get)

    def may_be_one_gene(name: str, member: str) -> bool:
        """Human GSTM2 is the mouse's Gstm7, whose Gstm2 is another gene."""
        return name not in ours.with_orthologues and member not in theirs.with_orthologues

    yield _Rule("ignoring case", _bare, _bare, may_be_one_gene)


def _pairs(names: list[str], members: list[str], rule: _Rule, pooled: bool) -> Iterator[tuple[str, str]]:
    """The matches that are unambiguous."""
    keys, member_keys = list(map(rule.name_key, names)), list(map(rule.reference_key, members))
    if shared := set(keys).intersection(member_keys) - {None}:
        count, member_count = Counter(keys), Counter(member_keys)
        member_of = dict(zip(member_keys, members, strict=True))
        for name, key in zip(names, keys, strict=True):
            is_single = key in shared and member_count[key] == 1 and (pooled or count[key] == 1)
            if is_single and rule.allows(name, member_of[key]):
                yield name, member_of[key]


def _texts(names: Iterable[str]) -> list[str]:
    return list(map(str, names.tolist() if isinstance(names, pd.Index | pd.Series) else names))


def _match(
    names: list[str], reference: list[str], aliases: Aliases | None, pooled: bool = False
) -> tuple[Integers, Counter[str]]:
    free = {name: at for at, name in reversed(list(enumerate(reference)))}
    take = free.get if pooled else free.pop
    found = {name: take(name, -1) for name in dict.fromkeys(names)}
    used: Counter[str] = Counter()
    rules = _rules(names, reference, aliases)
    while free and (left := [name for name, at in found.items() if at < 0]) and (rule := next(rules, None)):
        for name, member in _pairs(left, list(free), rule, pooled):
            found[name] = take(member, -1)
            used[rule.wording] += 1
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
    pooled: bool = False,
    least_overlap: float = LEAST_OVERLAP,
) -> Integers:
    """Each name's position in `reference`, or -1.

    Exact matches come first; then those that ignore versions, that go through `aliases`, through the table of human
    and mouse genes, and that ignore case, each only where it is unambiguous. Two different names get the same position
    only if they are `pooled` from lists that may name a gene differently. Too little overlap is an error. The caller
    says what becomes of the unmatched genes.
    """
    ours, theirs = _texts(names), _texts(reference)
    found, used = _match(ours, theirs, aliases, pooled)
    shared, counts = len(np.unique(found[found >= 0])), (len(set(ours)), len(set(theirs)))
    if not shared or shared < least_overlap * min(counts):
        raise InputError(
            f"{names_source} and {reference_source} share {shared:,} of their {counts[0]:,} and {counts[1]:,} genes. "
            f"The first has {_examples(set(ours) - set(theirs))}; the second has {_examples(set(theirs) - set(ours))}. "
            "Human and mouse symbols, Ensembl and Entrez gene identifiers match each other. For other names, "
            "use the same kind in both, or translate those of the expression matrix with --gene-map."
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
    if dates := sorted({name for name in names if DATE.fullmatch(name)}):
        note(
            f"{source}: {len(dates)} gene names look like dates made by a spreadsheet ({listed(dates)}). "
            "They are kept as they are; restore the symbols for them to match."
        )
