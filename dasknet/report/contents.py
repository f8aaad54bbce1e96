"""What a report is made of. The page and the Python figures are both drawn from these descriptions."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

type Spec = dict[str, Any]

SUMMARY = "summary"
RANK = "rank"
MOST_TOP = 100
"""The page holds this many ranks of a figure."""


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
    """The views, with spaces between, that a click on a name or mark goes to."""
    top: int = 0
    """If given, only the rows up to this `rank` are drawn, unless the reader asks for more or fewer."""
    needs: str = ""
    """A column of flags. Only the rows that have it are drawn, so that the data set can be shared with a table."""

    @property
    def data(self) -> dict[str, pd.DataFrame]:
        return {"rows": self.rows, **self.more}

    @property
    def drawable(self) -> pd.DataFrame:
        return self.rows[self.rows[self.needs]] if self.needs else self.rows


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    caption: str
    rows: pd.DataFrame
    opens: str = ""
    """The views, with spaces between, that a click on a row's name goes to."""
    source: str = ""
    """The study's table that the rows are from, if that is not `name`. Its legend explains the columns."""
    left_out: str = ""
    """Where rows are missing: a sentence that says which, and where they are. It goes with every search."""
    key: str = ""
    """The column that a search looks at first. In a view without choices, links to the view search it."""
    hidden: tuple[str, ...] = ()
    """Columns that only links or figures use."""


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

    @property
    def subject(self) -> str:
        """The column that names what the view is about. A row or mark that has it can open the view."""
        keys = [item.key for item in self.items if isinstance(item, Table)]
        return next((name for name in (*self.controls, *keys) if name not in ("", "cohort")), "")


@dataclass(frozen=True)
class Section:
    name: str
    title: str
    views: list[View]


def with_rank(rows: pd.DataFrame, *within: str) -> pd.DataFrame:
    """For rows that come best first."""
    return rows.assign(
        rank=rows.groupby(list(within), sort=False).cumcount() + 1 if within else range(1, len(rows) + 1)
    )


def choices_of(rows: pd.DataFrame, *columns: str) -> pd.DataFrame:
    return rows[list(columns)].drop_duplicates()
