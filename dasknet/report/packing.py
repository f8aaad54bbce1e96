"""Data sets as JSON: by rows for one figure, and by compressed columns for the page."""

import json
from base64 import b64encode
from typing import Any

import pandas as pd
import polars as pl
import polars.selectors as kinds
from isal import isal_zlib

from dasknet.store.tsv import DIGITS


def _rounded(rows: pd.DataFrame) -> pl.DataFrame:
    return pl.from_pandas(rows).with_columns(kinds.float().cast(pl.Float64).round_sig_figs(DIGITS))


def records(rows: pd.DataFrame) -> list[dict[str, Any]]:
    """Whatever is missing or infinite becomes `None`."""
    return list(json.loads(_rounded(rows).write_json()))


def packed(rows: pd.DataFrame) -> str:
    """Base64 of the deflated `[labels, columns]`. A column that has labels holds positions in them; -1 is missing."""
    columns, labels = {}, {}
    for name, column in rows.items():
        if pd.api.types.is_numeric_dtype(column.dtype):
            columns[name] = column.array
        else:
            columns[name], distinct = pd.factorize(column)
            labels[name] = distinct.tolist()
    values = _rounded(pd.DataFrame(columns, copy=False)).select(pl.all().implode()).write_ndjson()
    return b64encode(isal_zlib.compress(f"[{json.dumps(labels)},{values}]".encode(), 3)).decode()
