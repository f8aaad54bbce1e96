"""Numbers as people and spreadsheets write them."""

import re
from collections.abc import Callable

import polars as pl

from dasknet.errors import InputError
from dasknet.numerics.arrays import Floats

MISSING = ("NA", "NaN", "nan", "N/A", "n/a", "#N/A", "#NA", "<NA>", "null", "NULL")
NO_NUMBER = (*MISSING, "na", "NAN", "None", "none", "Null", ".", "-", "--", "#DIV/0!", "#VALUE!", "#NUM!", "#NV")
UNKNOWN = r"(?i)\[?(unknown|not (available|applicable|evaluated|reported)|na|n/a|\?|\.|'?--?)\]?"
NUMBER = r"[+\-\u2212]?(?:(?:\d[\d.,\uff0e]*|[.,]\d+)(?:[eE][+\-\u2212]?\d+)?|[iI]nf)"
_GROUPED = {mark: rf"^[+-]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+(\{other}\d*)?$" for mark, other in (",.", ".,")}
_EITHER = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"
_WHOLE = r"^[+-]?[1-9]\d{1,2}$"
_NUMBER = re.compile(NUMBER)


def _decimal_mark(fields: pl.Series, separator: str) -> str | None:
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
    return "," if commas.all() and separator == ";" and not has_whole else None


def plain_mark(fields: pl.Series) -> str | None:
    """The decimal mark of a file with these first fields, unless they may have thousands separators."""
    numerals = fields.filter(fields.str.contains(f"^{NUMBER}$"))
    mark = _decimal_mark(numerals, "\t")
    return None if numerals.str.contains("," if mark == "." else ".", literal=True).any() else mark


def is_number(field: str) -> bool:
    return bool(_NUMBER.fullmatch(field))


def is_text(fields: pl.Series) -> bool:
    """A stray word does not make a column text: it must be reported, not lose a sample."""
    if fields.dtype != pl.String:
        return False
    fields = fields.gather_every(max(1, len(fields) // 200)).drop_nulls()
    fields = fields.filter(~fields.is_in(NO_NUMBER))
    return 4 * fields.str.contains(f"^{NUMBER}$").sum() < len(fields)


def parse_numbers(fields: pl.Series, place: Callable[[int], str], separator: str = "") -> Floats:
    """Text fields as floats, NaN where missing.

    `place` words a field's position for a message. `separator` is that of the text file that the fields come from.

    >>> parse_numbers(pl.Series(["1,5", "NA", "1.234,5"]), str).tolist()
    [1.5, nan, 1234.5]
    """
    values = fields.cast(pl.Float64, strict=False)
    if not faults(fields, values).any() and plain_mark(fields.gather_every(max(1, len(fields) // 5000))) == ".":
        return values.to_numpy(writable=True)
    plain = fields.str.normalize("NFKC").str.replace_all("\u2212", "-", literal=True)
    plain = plain.str.replace_all(r"[ '\u2019](\d{3})\b", "${1}")
    if not (decimal := _decimal_mark(plain, separator)):
        at = plain.str.contains(_EITHER).arg_max() or 0
        raise InputError(
            f"{place(at)}: {plain[at]} is ambiguous, as its mark may set off decimals or thousands. Save the file "
            "without thousands separators; if the marks are decimal, add a 0 to the end of this number."
        )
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
