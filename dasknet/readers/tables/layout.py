"""Where a table's header is among its first rows, below any titles and comments."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from itertools import takewhile, zip_longest

from dasknet.errors import InputError
from dasknet.guards.notes import note
from dasknet.readers.tables.dialect import Row
from dasknet.readers.tables.numerals import NO_NUMBER, NUMBER, UNKNOWN, is_number
from dasknet.readers.tables.vocabulary import DESIGN, IDENTIFIER, WRAPPING

_PUNCTUATION = re.compile(rf"{WRAPPING}|[\s_.#'()\[\]%>|:-]")
_NUMBERS = re.compile(rf"(?:(?>{NUMBER})(?:\n|$))+")


@dataclass(frozen=True)
class Layout:
    names: list[str]
    """One for each column, empty where the header has none."""
    body: list[Row]
    """The rows below the header."""
    annotations: Collection[str] = ()
    """Columns that the format says are not samples."""


def name_key(name: str) -> str:
    """A column's name without case, spaces and punctuation."""
    return _PUNCTUATION.sub("", name.casefold())


def numeric_columns(rows: list[Row]) -> list[int]:
    """The columns that hold numbers and nothing else."""
    columns = zip_longest(*(row.fields for row in rows), fillvalue="")
    filled = ("\n".join(field for field in column if field and field not in NO_NUMBER) for column in columns)
    return [at for at, fields in enumerate(filled) if _NUMBERS.fullmatch(fields)]


def _header_position(rows: list[Row], known: Collection[str]) -> int:
    lower = rows[len(rows) // 2 :][-10:]
    used = len({column for row in lower for column, field in enumerate(row.fields) if field})
    named = [len({name_key(field) for field in row.fields} & set(known)) for row in rows[:30]] if known else [0]
    if max(named) > 1:  # One known name may be a value: there is a gene called TF, and a condition called control.
        return named.index(max(named))
    numeric = numeric_columns(lower)

    def is_words(row: Row) -> bool:
        fields = [row.fields[column] for column in numeric if column < len(row.fields)]
        return any(field and field not in NO_NUMBER for field in fields) and not any(map(is_number, fields))

    for at, row in enumerate(rows[:-1]):
        below = rows[at + 1]
        if row.filled < max(2, used / 2) and used > 1:
            is_named = named[0] and name_key(below.fields[0]) not in known
            is_short_header = used == 2 and (is_named or (numeric and below.filled == 2 and not is_words(below)))
            if is_short_header and not (below.line > row.line + 1 and below.fields[0] == ""):
                return at
            continue
        above_data = takewhile(lambda other: other.filled < used or is_words(other), rows[at + 1 : at + 10])
        set_off = below.line > row.line + 1
        if not any(is_words(other) and other.filled + set_off > row.filled for other in above_data):
            return at
    return 0


def _gct(rows: list[Row], name: object) -> Layout:
    """Below the version come the sizes: rows, samples and, from 1.3, annotation columns and annotation rows."""
    sizes = [int(field) for field in rows[1].fields if field.isdecimal()] if len(rows) > 3 else []
    if len(sizes) not in (2, 4):
        raise InputError(f"{name}: a GCT file needs its numbers of rows and columns on line 2, and rows of values.")
    columns, extra_rows = sizes[2:] or (1, 0)
    return Layout(rows[2].fields, rows[3 + extra_rows :], rows[2].fields[1 : 1 + columns])


def find_layout(rows: list[Row], name: object, header: bool, known: Collection[str]) -> Layout:
    """`known` holds the `name_key` of columns that the caller expects, which settle where the header is.

    A table that need not have a `header` has one if a line holds three of those.
    """
    if rows and rows[0].fields[0] in ("#1.2", "#1.3"):
        return _gct(rows, name)
    plain = [row for row in rows if not row.is_comment and not row.fields[0].startswith("sep=")]
    if not plain:
        raise InputError(f"{name}: no table in it, only comments or empty lines.")
    comments = [row for row in rows if row.line < plain[0].line and row.fields[0].startswith("#")]
    if not header and all(len({*map(name_key, row.fields)} & {*known}) < 3 for row in comments[-1:] + plain[:30]):
        if Counter(row.filled > 1 for row in plain).most_common(1)[0][0]:
            plain = plain[next(at for at, row in enumerate(plain) if row.filled > 1) :]
        return Layout([""] * max(len(row.fields) for row in plain), plain)

    def below(header: Row) -> list[Row]:
        return [row for row in rows if row.line > header.line and row.is_record(len(header.fields))]

    if comments and _is_commented_header(comments[-1], plain, known):
        return Layout([comments[-1].fields[0].lstrip("# "), *comments[-1].fields[1:]], below(comments[-1]))
    at = _header_position(plain, known)
    names, body = plain[at].fields, below(plain[at])
    if at and [not name for name in names] == list(map(bool, plain[at - 1].fields)):  # pandas names its index below.
        names = list(map(max, names, plain[at - 1].fields))
    longer = [row for row in body if len(row.fields) == len(names) + 1]
    if 2 * len(longer) > len(body) and any(row.fields[-1] for row in longer):
        names = ["", *names]  # R writes no name above the row names.
    numeric = numeric_columns(body[3:13])
    while body and _continues_header(body[0], names, numeric):
        more, *body = body
        note(f"{name}: took line {more.line} as part of the header.")
        if len({names[column] for column in numeric}) < len(numeric):
            joined = [f"{above} {below}".strip() for above, below in zip(names, more.fields, strict=True)]
            names = more.fields if len({more.fields[column] for column in numeric}) == len(numeric) else joined
    return Layout(names, body)


def _continues_header(row: Row, names: list[str], numeric: list[int]) -> bool:
    """A further line of units, groups or other names has words, and no number, where the rows below have numbers."""
    if not "".join(row.fields).strip("-"):
        return True
    if len(row.fields) != len(names) or max(numeric, default=0) >= len(names):
        return False
    if row.fields[0].startswith("CDE_ID:") or (len(names) > 1 and row.fields[:2] == names[:2]):  # As TCGA has them.
        return True
    fields = [row.fields[column] for column in numeric if row.fields[column]]
    if not fields or any(re.match(rf"[-+.]?\d|{UNKNOWN[4:]}$", field, re.I) or field in NO_NUMBER for field in fields):
        return False
    first = name_key(row.fields[0])
    return len(fields) > 2 or first in ("", name_key(names[0]), *IDENTIFIER, *DESIGN) or first.endswith("ref")


def _is_commented_header(comment: Row, plain: list[Row], known: Collection[str]) -> bool:
    """UCSC and others write the header as `#name  chrom`, directly above the data."""
    first = plain[0]
    if comment.filled < max(2, first.filled) or len(comment.fields) > max(len(row.fields) for row in plain):
        return False
    if any(name_key(field) in known for field in first.fields) or first.filled < 2:
        return False
    numeric = [column for column in numeric_columns(plain[1:11]) if column < len(first.fields)]
    if numeric:
        return any(is_number(first.fields[column]) for column in numeric)
    return not comment.fields[0].startswith("# ") or any(name_key(field) in known for field in comment.fields)
