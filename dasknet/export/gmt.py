"""Modules as a GMT file, for GSEA and its like."""

import re
from pathlib import Path

import pandas as pd

from dasknet.numerics.signatures import number_modules


def write_gmt(members: pd.DataFrame, path: Path) -> None:
    """One line for each module: its name with its condition and time, the analysis that found it, and its genes."""
    modules, numbered = number_modules(members)
    genes = numbered.groupby("number")["gene"].agg(list)
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for name, analysis, own in zip(modules["signature"], modules["analysis"], genes, strict=True):
            cells = (re.sub(r"[\t\r\n]", " ", cell) for cell in (name, f"dasknet {analysis}", *own))
            file.write("\t".join(cells) + "\n")
