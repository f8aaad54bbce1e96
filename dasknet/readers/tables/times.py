"""Times, as plain numbers or with units."""

import re
from unicodedata import normalize

import numpy as np
import pandas as pd

from dasknet.errors import InputError
from dasknet.numerics.arrays import Floats
from dasknet.readers.tables.grid import place
from dasknet.readers.tables.numerals import NUMBER
from dasknet.readers.tables.table import numbers
from dasknet.sources.source import Source

MINUTES = {
    unit: minutes
    for units, minutes in {
        "s sec secs second seconds": 1 / 60,
        "m min mins minute minutes '": 1.0,
        "h hr hrs hour hours": 60.0,
        "d day days": 1440.0,
        "w wk wks week weeks": 10080.0,
    }.items()
    for unit in units.split()
}
_TIME = re.compile(rf"(?:t\s*=?\s*|(?P<before>[a-z]+)[\s_]*)?(?P<number>{NUMBER})[\s_]*(?P<after>[a-z']+)?\.?")


def parse_times(fields: pd.Series, source: Source, unit: str | None = None) -> tuple[Floats, bool]:
    """Times, NaN where missing, and whether they had units. Those with units become minutes.

    `fields` is a column of `read_table`, or any Series of text. `unit` is that of its plain numbers, if known.

    >>> parse_times(pd.Series(["0", "45min", "1,5 h"]), Source("sheet"))
    (array([ 0., 45., 90.]), True)
    """
    column = str(fields.name or "time")
    amounts, units = [], []
    for line, field in fields.items():
        found = None if pd.isna(field) else _TIME.fullmatch(normalize("NFKC", str(field)).strip().casefold())
        stated = found and (found["after"] or found["before"])
        if not pd.isna(field) and (
            not found or (stated and stated not in MINUTES) or (found["after"] and found["before"])
        ):
            raise InputError(
                f"{place(source, line)}: {field!r} is not a time. Write a number, or one like 45min, 3h or 2d."
            )
        amounts.append(found and found["number"])
        units.append(MINUTES.get(stated or unit or "", np.nan))
    times, factors = numbers(pd.DataFrame({column: amounts}, fields.index), column, source), np.array(units)
    if np.isnan(factors).all():
        return times, False
    for at in np.flatnonzero(np.isnan(factors) & (np.abs(times) > 0))[:1]:
        raise InputError(
            f"{place(source, fields.index[at])}: the time {fields.iloc[at]} lacks the unit that others have. Add it."
        )
    # Rounding lets 0.1h and 6min be the same time.
    return np.round(times * np.nan_to_num(factors), 9), True
