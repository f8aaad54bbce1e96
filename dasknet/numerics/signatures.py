"""Modules as named lists of genes, for enrichment, survival and export."""

import pandas as pd

MODULE = ["analysis", "module", "condition", "time"]
"""The columns of a `modules` table that together tell one module from another."""


def signature_name(module: str, condition: object, time: float) -> str:
    """A module's name, with its condition and time where it has them.

    >>> signature_name("ESR1", "all", float("nan")), signature_name("core 1", "treated", 45.0)
    ('ESR1', 'core 1 (treated, time 45)')
    """
    parts = [condition] if isinstance(condition, str) and condition != "all" else []
    parts += [] if pd.isna(time) else [f"time {time:.10g}"]
    return f"{module} ({', '.join(parts)})" if parts else module


def number_modules(members: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Split a `modules` table into the sorted modules, each with its `signature` name, and their members.

    The members are distinct, sorted rows of `number` (a module's position) and `gene`.
    """
    grouped = members.groupby(MODULE, dropna=False)
    modules = grouped.size().index.to_frame(index=False)
    names = [signature_name(*key) for key in modules[MODULE[1:]].itertuples(index=False)]
    modules["signature"] = pd.array(names, dtype="str")
    numbered = pd.DataFrame({"number": grouped.ngroup(), "gene": members["gene"]}).drop_duplicates()
    return modules, numbered.sort_values(["number", "gene"], ignore_index=True)
