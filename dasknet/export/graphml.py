"""An edge table as GraphML, for Cytoscape, Gephi and NetworkX."""

from pathlib import Path

import pandas as pd
import polars as pl

_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\t": "&#9;", "\n": "&#10;", "\r": "&#13;"}
_NOT_IN_XML = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x{fffe}\x{ffff}]"
_OPENING = '<?xml version="1.0" encoding="UTF-8"?>\n<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'


def _text(column: str) -> pl.Expr:
    return pl.col(column).cast(pl.String).str.replace_all(_NOT_IN_XML, "\ufffd").str.replace_many(_ESCAPES)


def _kind(dtype: pl.DataType) -> str:
    if dtype.is_numeric():
        return "double" if dtype.is_float() else "int"
    return "boolean" if dtype == pl.Boolean else "string"


def _lines(table: pl.DataFrame, element: str, ends: dict[str, str], attributes: list[str]) -> pl.LazyFrame:
    """One XML element for each row. A missing value is left out."""
    opening = [pl.format(f' {name}="{{}}"', _text(column)) for name, column in ends.items()]
    data = [pl.format(f'<data key="{element}_{name}">{{}}</data>', _text(name)) for name in attributes]
    parts = [pl.lit(f"<{element}"), *opening, pl.lit(">"), *data, pl.lit(f"</{element}>")]
    return table.lazy().select(pl.concat_str(parts, ignore_nulls=True))


def write_graphml(table: pd.DataFrame, path: Path) -> None:
    """A directed graph with one edge for each row, so that a pair has one for each condition or time."""
    sign = pl.when(pl.col("weight") > 0).then(pl.lit("activates")).when(pl.col("weight") < 0).then(pl.lit("represses"))
    edges = pl.from_pandas(table).with_columns(interaction=sign.otherwise(pl.lit("regulates")))
    names = pl.concat([edges["source"], edges["target"]]).cast(pl.String).unique().sort()
    is_regulator = pl.col("name").is_in(edges["source"].cast(pl.String).unique().implode())
    role = pl.when(is_regulator).then(pl.lit("regulator")).otherwise(pl.lit("target"))
    nodes = pl.DataFrame({"name": names}).with_columns(role=role)
    measures = [name for name in edges.columns if name not in ("source", "target")]
    parts = [
        ("node", nodes, {"id": "name"}, nodes.columns),
        ("edge", edges, {"source": "source", "target": "target"}, measures),
    ]
    with path.open("wb", buffering=0) as file:
        file.write(_OPENING.encode())
        for element, rows, _, attributes in parts:
            for name in attributes:
                kind = _kind(rows.schema[name])
                key = f'<key id="{element}_{name}" for="{element}" attr.name="{name}" attr.type="{kind}"/>\n'
                file.write(key.encode())
        file.write(b'<graph id="dasknet" edgedefault="directed">\n')
        for element, rows, ends, attributes in parts:
            _lines(rows, element, ends, attributes).sink_csv(file, include_header=False, quote_style="never")
        file.write(b"</graph>\n</graphml>\n")
