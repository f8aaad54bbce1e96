"""Building one table from many small pieces, without a DataFrame for each."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

type Schema = Mapping[str, type]
"""A table's columns, in order, and their types."""
type Rows = tuple[str, Mapping[str, Any]]
"""A table's name, and one or more of its rows, by column."""


def gather(pieces: Iterable[Mapping[str, Any]], schema: Schema) -> pd.DataFrame:
    """Stack pieces that give each column as a sequence, or as one value for all of the piece's rows.

    >>> gather([{"a": "x", "b": [1, 2]}, {"a": "y", "b": 3}], {"a": str, "b": int}).to_dict("list")
    {'a': ['x', 'x', 'y'], 'b': [1, 2, 3]}
    """
    kinds = {name: object if kind is str else kind for name, kind in schema.items()}
    parts = [np.broadcast_arrays(*(np.array(piece[n], kind, ndmin=1) for n, kind in kinds.items())) for piece in pieces]
    columns = zip(*parts, strict=True) if parts else [[np.empty(0)]] * len(schema)
    return pd.DataFrame(dict(zip(schema, map(np.concatenate, columns), strict=True))).astype(dict(schema))
