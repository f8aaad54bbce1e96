"""What each column of a table holds: by the user's `--columns`, or else by its name and its values."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import NamedTuple
from unicodedata import normalize

import pandas as pd
import polars as pl

from dasknet.errors import InputError, listed
from dasknet.guards.notes import note
from dasknet.readers.tables.layout import name_key
from dasknet.readers.tables.vocabulary import DEPENDENT, NEGATIVE, POSITIVE, QUANTITIES, RANKS, UNITS
from dasknet.sources.source import Source

PROBABILITIES = ("q_value", "p_value")
_WORD = re.compile(r"[^\W_]+?(?=[\W_]|$|(?<=[a-z])[A-Z]|(?<=\d)[A-Z][a-z])")


class Quantity(NamedTuple):
    role: str
    """One of the vocabulary's, or `sample` for a name that says nothing of what was measured."""
    label: str
    """The rest of the name: the sample or contrast that the column is about."""


def chosen(source: Source, role: str, names: Sequence[str]) -> list[str] | None:
    """The columns that the user gave this role, by name, pattern or number; None if the user said nothing of it."""
    wanted = [name for own, name in source.columns if own == role]
    found = []
    for text in filter(None, wanted):
        own = [name for name in names if name == text] or [name for name in names if fnmatchcase(name, text)]
        own = own or [name for at, name in enumerate(names, 1) if name_key(text) in (name_key(name), str(at))]
        if not own:
            raise InputError(f"--columns: {source} has no column {text}. Its columns are {listed(names, 12)}.")
        found += own
    return list(dict.fromkeys(found)) if wanted else None


def called(names: Collection[str], aliases: Iterable[str]) -> list[str]:
    """The names that `aliases` mean, whatever their case and punctuation, in the order of those."""
    keys = {name_key(name): name for name in list(names)[::-1]} | {name: name for name in names}
    return list(dict.fromkeys(filter(None, (keys.get(alias) or keys.get(name_key(alias)) for alias in aliases))))


def candidates(source: Source, role: str, names: Sequence[str], aliases: Iterable[str]) -> list[str]:
    """The user's choice for a role, or else the columns that `aliases` name."""
    return called(names, aliases) if (own := chosen(source, role, names)) is None else own


def find_roles(source: Source, names: Sequence[str], aliases: Mapping[str, Iterable[str]]) -> dict[str, str]:
    """The column of each role that has one."""
    return {role: found[0] for role, own in aliases.items() if (found := candidates(source, role, names, own))}


def say(source: Source, /, **columns: Iterable[str]) -> None:
    """Tell which columns were used as what, unless their names say so already."""
    used = {role: listed(names, 8) for role, names in columns.items()}
    if parts := [f"{names} as {role}" for role, names in used.items() if name_key(names) not in ("", name_key(role))]:
        note(f"{source}: used {'; '.join(parts)}.")


def doubt(source: Source, cause: str, role: str) -> InputError:
    """The error for a table that can be read in several ways."""
    table = (source.setting or "TABLE").replace("_", "-")
    what = "columns of values (* stands for any text)" if role == "values" else "right column"
    return InputError(f"{source}: {cause} Name the {what} with --columns {table}:{role}=NAME.")


def has_signs(fields: pl.Series) -> bool:
    """Words such as Activation and Down, or A and R. A dash without any plus is only a missing value."""
    distinct = fields.head(10_000).drop_nulls().unique()
    signs = distinct.filter(distinct.str.contains(f"{NEGATIVE}|{POSITIVE}"))
    if set(signs) <= {"R"}:  # Beside anything but A and D (dual), it may be a reverse strand.
        return set(distinct) - {"D"} == {"A", "R"}
    return 3 * len(signs) >= len(distinct) and bool(set(signs) - {"-", "--"})


@lru_cache(1 << 12)
def readings(name: str) -> list[Quantity]:
    """What a name may mean, likeliest first: `WT_1.conf_lo` is the summary `conf_lo` of `WT_1`."""
    words, found = list(_WORD.finditer(name)), {}
    for first, word in enumerate(words):
        key = ""
        for last in words[first : first + 4]:
            key += normalize("NFKC", last[0]).casefold()
            if role := QUANTITIES.get(key):
                rest = name[: word.start()], name[last.end() :]
                label = "_".join(filter(None, (part.strip(" _.:|-()") for part in rest)))
                label = inner.label if role in UNITS and (inner := readings(label)[0]).role in UNITS else label
                if len(key) > 1 or not label or (role == "statistic" and last[0].islower()):
                    found[frozenset(range(word.start(), last.end()))] = Quantity(role, label)
    order = sorted(found, key=lambda span: (any(span < other for other in found), RANKS.index(found[span].role)))
    return [*map(found.__getitem__, order), Quantity("sample", name)]


def quantities(matrix: pd.DataFrame, samples: Collection[str] = ()) -> dict[str, Quantity]:
    """What each column of numbers measures: the first meaning of its name that its values and its neighbours allow."""
    meanings = {name: readings(name)[-(name in samples) :] for name in matrix.columns}
    described = {label for own in meanings.values() for role, label in own if role not in DEPENDENT}

    def is_possible(name: str, role: str, label: str) -> bool:
        if role in PROBABILITIES:
            return "log" in name.casefold() or not ((matrix[name] < 0) | (matrix[name] > 1)).any(axis=None)
        return role not in DEPENDENT or label in described or (not label and (role == "companion" or len(name) > 2))

    return {name: next(one for one in own if is_possible(name, *one)) for name, own in meanings.items()}
