"""Numbers as people and spreadsheets write them."""

import re
from collections.abc import Callable

import polars as pl

from dasknet.errors import InputError
from dasknet.numerics.arrays import Floats

MISSING = ("NA", "NaN", "nan", "N/A", "n/a", "#N/A", "#NA", "<NA>", "null", "NULL")
NO_NUMBER = (*MISSING, "na", "NAN", "None", "none", "Null", ".", "-", "--", "#DIV/0!", "#VALUE!", "#NUM!", "#NV")
UNKNOWN = r"(?i)\[?(unknown|not (available|applicable|evaluated|reported)|na|n/a|\?|\.|'?--?)\]?"
NUMBER = r"[+\-\u2212]?(?:(?:\d[\d.,]*|[.,]\d+)(?:[eE][+\-\u2212]?\d+)?|[iI]nf)"
_GROUPED = {mark: rf"^[+-]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+(\{other}\d*)?$" for mark, other in (",.", ".,")}
_EITHER = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"
_WHOLE = r"^[+-]?[1-9]\d{1,2}$"
_NUMBER = re.compile(NUMBER)

type Place = Callable[[int], str]


def _decimal_mark(fields: pl.Series, separator: str, place: Place) -> str:
    """The mark that the fields prove to be decimal. 1,234 proves nothing; 1,23 and 1,234.5 and 1.234.567 do."""
    marked = fields.filter(fields.str.contains("[.,]") & fields.str.contains(f"^{NUMBER}$"))
    proofs = marked.filter(~marked.str.contains(_EITHER))
    if len(proofs):
        commas = proofs.str.contains(r"^[^,]*,[^.,]*$|^[^,]*\.[^,]*\.[^,]*$")
        return "," if 2 * commas.sum() > len(commas) else "."
    commas = marked.str.contains(",", literal=True)
    # Whole numbers among them, as in 824 and 5.598, are what thousands separators would leave.
    has_whole = fields.str.contains(_WHOLE).any()
    if marked.is_empty() or not (commas.any() or (separator and has_whole)):
        return "."
    if commas.all() and separator == ";" and not has_whole:
        return ","
    at = (fields == marked[commas.arg_max() or 0]).arg_true()[0]
    raise InputError(
        f"{place(at)}: {fields[at]} is ambiguous, as its mark may set off decimals or thousands. Save the file "
        "without thousands separators; if the marks are decimal, add a 0 to the end of this number."
    )


def plain_mark(fields: list[str]) -> str | None:
    """The decimal mark of a file with these first fields, unless they may have thousands separators."""
    numerals = [field for field in fields if is_number(field)]
    dotted, with_commas = ([field for field in numerals if mark in field] for mark in ".,")
    if with_commas:
        is_proved = not dotted and any(not re.match(_GROUPED[","], field) for field in with_commas)
        return "," if is_proved else None
    may_group = dotted and all(re.match(_GROUPED["."], field) for field in dotted)
    return None if may_group and any(re.match(_WHOLE, field) for field in numerals) else "."


def is_number(field: str) -> bool:
    return bool(_NUMBER.fullmatch(field))


def is_text(fields: pl.Series) -> bool:
    """A stray word does not make a column text: it must be reported, not lose a sample."""
    if fields.dtype != pl.String:
        return False
    fields = fields.gather_every(max(1, len(fields) // 200)).drop_nulls()
    fields = fields.filter(~fields.is_in(NO_NUMBER))
    return 4 * fields.str.contains(f"^{NUMBER}$").sum() < len(fields)


def parse_numbers(fields: pl.Series, place: Place, separator: str = "") -> Floats:
    """Text fields as floats, NaN where missing.

    `place` words a field's position for a message. `separator` is that of the text file that the fields come from.

    >>> parse_numbers(pl.Series(["1,5", "NA", "1.234,5"]), str).tolist()
    [1.5, nan, 1234.5]
    """
    values = fields.cast(pl.Float64, strict=False)
    sample = fields.gather_every(max(1, len(fields) // 5000)).drop_nulls().to_list()
    if not faults(fields, values).any() and plain_mark(sample) == ".":
        return values.to_numpy(writable=True)
    plain = fields.str.normalize("NFKC").str.replace_all("\u2212", "-", literal=True)
    plain = plain.str.replace_all(r"[ '\u2019](\d{3})\b", "${1}")
    decimal = _decimal_mark(plain, separator, place)
    group = "." if decimal == "," else ","
    if plain.str.contains(group, literal=True).any():
        joined = plain.str.replace_all(group, "", literal=True)
        plain = joined.zip_with(plain.str.contains(_GROUPED[group]), plain.str.replace(f"[{group}]", "?"))
    values = plain.str.replace(decimal, ".", literal=True).cast(pl.Float64, strict=False)
    for at in faults(fields, values).arg_true()[:1]:
        advice = (
            " written like the others. Use one decimal mark" if is_number(fields[at]) else ". Correct it or empty it"
        )
        raise InputError(f"{place(at)}: {fields[at][:60]!r} is not a number{advice}.")
    return values.to_numpy(writable=True)


def faults(fields: pl.Series, values: pl.Series) -> pl.Series:
    """The fields that gave no value although they are not missing."""
    return (values.is_null() & ~fields.is_in(NO_NUMBER)).fill_null(False)
