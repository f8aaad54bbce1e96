"""Numbers as people and spreadsheets write them."""

from collections.abc import Callable

import polars as pl

from dasknet.arrays import Floats
from dasknet.errors import InputError

MISSING = ("NA", "NaN", "nan", "N/A", "n/a", "#N/A", "#NA", "<NA>", "null", "NULL")
NO_NUMBER = (*MISSING, "na", "NAN", "None", "none", "Null", ".", "-", "--", "#DIV/0!", "#VALUE!", "#NUM!", "#NV")
NUMBER = r"[+\-\u2212]?(?:(?:\d[\d.,]*|[.,]\d+)(?:[eE][+\-\u2212]?\d+)?|[iI]nf)"
_GROUPED = {mark: rf"^[+-]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+(\{other}\d*)?$" for mark, other in (",.", ".,")}
_EITHER = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"

type Place = Callable[[int], str]


def _decimal_mark(cells: pl.Series, semicolons: bool, place: Place) -> str:
    """The mark that the cells prove to be decimal. 1,234 proves nothing; 1,23 and 1,234.5 and 1.234.567 do."""
    marked = cells.filter(cells.str.contains("[.,]") & cells.str.contains(f"^{NUMBER}$"))
    proofs = marked.filter(~marked.str.contains(_EITHER))
    if len(proofs):
        commas = proofs.str.contains(r"^[^,]*,[^.,]*$|^[^,]*\.[^,]*\.[^,]*$")
        return "," if 2 * commas.sum() > len(commas) else "."
    if marked.is_empty():
        return "."
    commas = marked.str.contains(",", literal=True)
    has_whole = cells.str.contains(r"^[+-]?[1-9]\d*$").any()
    if semicolons and not has_whole and commas.n_unique() == 1:
        return "," if commas[0] else "."
    at = (cells == marked[commas.arg_max() or 0]).arg_true()[0]
    raise InputError(
        f"{place(at)}: {cells[at]} is ambiguous, as its mark may set off decimals or thousands. "
        "Save the file with decimal points and without thousands separators."
    )


def parse_numbers(cells: pl.Series, place: Place, semicolons: bool = False) -> Floats:
    """Text cells as floats, NaN where missing. `place` words a cell's position for a message.

    >>> parse_numbers(pl.Series(["1,5", "NA", "1.234,5"]), str).tolist()
    [1.5, nan, 1234.5]
    """
    values = cells.cast(pl.Float64, strict=False)
    if semicolons or not cells.filter(values.is_null()).drop_nulls().is_in(NO_NUMBER).all():
        plain = cells.str.replace_all("\u2212", "-", literal=True)
        plain = plain.str.replace_all(r"(\d)[ \u00a0\u202f'\u2019](\d{3})", "${1}${2}")
        if semicolons or plain.str.contains(",", literal=True).any():
            decimal = _decimal_mark(plain, semicolons, place)
            group = "." if decimal == "," else ","
            grouped = plain.str.contains(group, literal=True)
            if grouped.any():
                joined = plain.str.replace_all(group, "", literal=True)
                plain = joined.zip_with(plain.str.contains(_GROUPED[group]), plain.str.replace(f"[{group}]", "?"))
            plain = plain.str.replace(decimal, ".", literal=True)
        values = plain.cast(pl.Float64, strict=False)
        faults = (values.is_null() & ~cells.is_in(NO_NUMBER)).arg_true()
        if len(faults):
            cell = cells[faults[0]]
            mixed = cells[faults[:1]].str.contains(f"^{NUMBER}$")[0]
            raise InputError(
                f"{place(faults[0])}: {cell[:60]!r} is not a number"
                + (" written like the others. Use one decimal mark." if mixed else ". Correct it, or leave it empty.")
            )
    return values.to_numpy(writable=True)
