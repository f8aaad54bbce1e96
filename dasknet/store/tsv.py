"""Plain tables with fixed float formatting, in which users' names stay text."""

from contextlib import nullcontext
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd
import polars as pl

DIGITS = 6
BLOCK_ROWS = 500_000
# What a spreadsheet would take for a formula. A lone sign and a signed number are harmless.
FORMULA = r"^([=@\t\r]|[+-].*[^0-9.])"


def _as_text(text: pl.Series) -> pl.Series:
    """Names repeat, so only the distinct ones are looked at unless one of them needs guarding."""
    is_plain = not text.unique().cast(pl.String).str.contains(FORMULA).any()
    return text if is_plain else text.cast(pl.String).str.replace(FORMULA, "'${1}")


def _formatted(column: pl.Series) -> pl.Series:
    if column.dtype.is_float():
        values = column.cast(pl.Float64).fill_nan(None)
        size = np.abs(column.to_numpy())
        if np.any(((size < 1e-30) & (size > 0)) | (size >= 10**DIGITS)):
            return pl.Series(column.name, [None if v is None else f"{v + 0.0:.{DIGITS}g}" for v in values], pl.String)
        # The shortest form of a single-precision number shows exactly the digits that it was rounded to.
        rounded = values.round_sig_figs(DIGITS).cast(pl.Float32).to_numpy() + np.float32(0)
        return pl.Series(column.name, rounded, nan_to_null=True)
    if column.dtype.is_numeric() or column.dtype == pl.Boolean:
        return column
    return _as_text(column if column.dtype in (pl.Categorical, pl.Enum) else column.cast(pl.String))


def write_tsv(table: pd.DataFrame, path: Path | IO[bytes], header: bool = True) -> None:
    """Write a table's columns, without its index. Text that starts like a formula gains a leading apostrophe."""
    names = _as_text(pl.Series([str(name) for name in table.columns], dtype=pl.String))
    table = table.set_axis(names.to_list(), axis=1)
    with path.open("wb") if isinstance(path, Path) else nullcontext(path) as file:
        for first in range(0, max(len(table), 1), BLOCK_ROWS):
            columns = map(_formatted, pl.from_pandas(table.iloc[first : first + BLOCK_ROWS]).iter_columns())
            pl.DataFrame(list(columns)).write_csv(file, separator="\t", include_header=header and not first)
