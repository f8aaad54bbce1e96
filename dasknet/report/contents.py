"""What a report is made of. The page and the Python figures are both drawn from these descriptions."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

type Spec = dict[str, Any]

SUMMARY = "summary"


@dataclass(frozen=True)
class Chart:
    """A Vega-Lite figure, with the rows for every choice of its view."""

    name: str
    title: str
    caption: str
    spec: Spec
    rows: pd.DataFrame
    """The data set `rows`. Where a choice leaves none, there is no figure."""
    more: dict[str, pd.DataFrame] = field(default_factory=dict)
    opens: str = ""
    """The view that a click on a mark goes to."""

    @property
    def data(self) -> dict[str, pd.DataFrame]:
        return {"rows": self.rows, **self.more}


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    caption: str
    rows: pd.DataFrame
    opens: str = ""
    """The view that a click on a row's name goes to."""


@dataclass(frozen=True)
class View:
    """Figures and tables under one set of controls."""

    name: str
    title: str
    items: list[Chart | Table]
    choices: pd.DataFrame = field(default_factory=pd.DataFrame)
    """A text column for each control and a row for each combination. A choice keeps the rows of each data set that
    agree with it in the columns that they share. A column `summary` describes the choice."""
    start: int = 0
    """The row of the default choice."""

    @property
    def controls(self) -> list[str]:
        return [name for name in self.choices if name != SUMMARY]


@dataclass(frozen=True)
class Section:
    name: str
    title: str
    views: list[View]


def choices_of(rows: pd.DataFrame, *columns: str) -> pd.DataFrame:
    return rows[list(columns)].drop_duplicates()
