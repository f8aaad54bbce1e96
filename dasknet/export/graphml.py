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
    data = [pl.format(f'<data key="{element}{key}">{{}}</data>', _text(name)) for key, name in enumerate(attributes)]
    parts = [pl.lit(f"<{element}"), *opening, pl.lit(">"), *data, pl.lit(f"</{element}>")]
    return table.lazy().select(pl.concat_str(parts, ignore_nulls=True))


def _by_condition(rows: pd.DataFrame, node: str, columns: dict[str, str]) -> pd.DataFrame:
    """Nodes x these `columns`, renamed. With several conditions, each has its own, as in `change (dex)`."""
    rows = rows.astype({node: "str", "condition": "str"}).drop_duplicates([node, "condition"])
    wide = rows.set_index([node, "condition"])[list(columns)].unstack()
    several = rows["condition"].nunique() > 1
    return wide.set_axis([columns[name] + f" ({condition})" * several for name, condition in wide], axis=1)


def write_modules(edges: pd.DataFrame, regulators: pd.DataFrame, path: Path) -> None:
    """The edges of the modules alone, with each gene's change and each regulator's call on the nodes."""
    members = edges[edges["in_module"]]
    calls = {name: name for name in ("score", "direction", "difference", "stability") if name in regulators}
    calls = {name: name for name in calls if regulators[name].notna().any()} | {"q_value": "activity_q_value"}
    parts = [_by_condition(regulators, "regulator", calls)]
    if "change" in edges:
        parts.append(_by_condition(edges, "target", {"change": "change", "q_value": "q_value"}))
    write_graphml(members, path, pd.concat(parts, axis=1))


def write_graphml(table: pd.DataFrame, path: Path, traits: pd.DataFrame | None = None) -> None:
    """A directed graph with one edge for each row, so that a pair has one for each condition or time.

    `traits` has further attributes of nodes, by name.
    """
    sign = pl.when(pl.col("weight") > 0).then(pl.lit("activates")).when(pl.col("weight") < 0).then(pl.lit("represses"))
    edges = pl.from_pandas(table).with_columns(interaction=sign.otherwise(pl.lit("regulates")))
    names = pl.concat([edges["source"], edges["target"]]).cast(pl.String).unique().sort()
    is_regulator = pl.col("name").is_in(edges["source"].cast(pl.String).unique().implode())
    role = pl.when(is_regulator).then(pl.lit("regulator")).otherwise(pl.lit("target"))
    nodes = pl.DataFrame({"name": names}).with_columns(role=role)
    if traits is not None:
        nodes = nodes.hstack(pl.from_pandas(traits.reindex(names.to_list())))
    measures = [name for name in edges.columns if name not in ("source", "target")]
    parts = [
        ("node", nodes, {"id": "name"}, nodes.columns),
        ("edge", edges, {"source": "source", "target": "target"}, measures),
    ]
    with path.open("wb", buffering=0) as file:
        file.write(_OPENING.encode())
        for element, rows, _, attributes in parts:
            titles = pl.DataFrame({"name": attributes}).select(_text("name")).to_series()
            for key, (name, title) in enumerate(zip(attributes, titles, strict=True)):
                kind = _kind(rows.schema[name])
                file.write(
                    f'<key id="{element}{key}" for="{element}" attr.name="{title}" attr.type="{kind}"/>\n'.encode()
                )
        file.write(b'<graph id="dasknet" edgedefault="directed">\n')
        for element, rows, ends, attributes in parts:
            _lines(rows, element, ends, attributes).sink_csv(file, include_header=False, quote_style="never")
        file.write(b"</graph>\n</graphml>\n")
