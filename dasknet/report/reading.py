"""A study's results as the report reads them: each once, and no more rows than a page can hold."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from dasknet.numerics.arrays import Floats, blocks
from dasknet.report.contents import MOST_TOP, RANK, Table, with_rank
from dasknet.report.design import Design
from dasknet.store.bundle import Bundle
from dasknet.store.study import Study

MOST_ROWS = 5000


class Reader:
    """`wanted` holds the choices of a figure that a user asked for. They are kept however low they rank."""

    def __init__(self, study: Study, wanted: Mapping[str, object] | None = None) -> None:
        self.records: dict[str, dict[str, Any]] = study.records()
        self._bundles = [study.bundle(analysis) for analysis in self.records]
        self._wanted = wanted or {}
        self.top = int(str(self._wanted.get("top") or 0))
        self._read: dict[str, pd.DataFrame] = {}

    @cached_property
    def _names(self) -> set[str]:
        return {name for record in self.records.values() for name in record["entries"]}

    def has(self, *names: str) -> bool:
        return self._names.issuperset(names)

    def __getitem__(self, name: str) -> pd.DataFrame:
        """A table, stacked over the analyses that have one."""
        if name not in self._read:
            tables = [bundle.table(name) for bundle in self._bundles if name in bundle]
            self._read[name] = pd.concat(tables, ignore_index=True) if len(tables) > 1 else tables[0]
        return self._read[name]

    def table_of(self, analysis: str, name: str) -> pd.DataFrame:
        return self._bundles[list(self.records).index(analysis)].table(name)

    @cached_property
    def design(self) -> Design | None:
        """What `modules` compared, if it ran."""
        if not self.has("regulators", "levels", "edges", "samples", "activity", "activity_z", "changes"):
            return None
        optional = [self[name] if self.has(name) else None for name in ("differences", "conditions")]
        return Design.of(
            self.records["modules"]["settings"], self["regulators"], self.table_of("modules", "samples"), *optional
        )

    def _holder(self, name: str) -> Bundle:
        return next(bundle for bundle in self._bundles if name in bundle)

    def matrix(self, name: str) -> pd.DataFrame:
        return self._holder(name).matrix(name)

    def axes(self, name: str) -> tuple[pd.Index, pd.Index]:
        return self._holder(name).axes(name)

    def row_blocks(self, name: str) -> Iterator[tuple[slice, Floats]]:
        """A matrix of every gene, a chunk at a time: the page needs only a few of its rows."""
        bundle, path = self._holder(name), f"{name}/values"
        return (
            (own, bundle.array(path, own)) for own in blocks(bundle.layouts[path].shape[0], bundle.layouts[path].rows)
        )

    def edges(self, name: str, least: float) -> pd.DataFrame:
        """The edges that are at least this probable. A study may list every pair, and the rest are never built."""
        bundle = self._holder(name)
        return bundle.table(name, np.flatnonzero(bundle.array(f"{name}/probability") >= least))

    def surest(self, wanted: pd.DataFrame, least: float, total: int) -> tuple[pd.DataFrame, int | None]:
        """Up to `total` probable edges of these regulators and conditions, surest first; and any limit for each.

        Regulators with few targets leave their share to the others. The rest of the edges are never built.
        """
        bundle = self._holder("edges")
        names = [pd.Index(bundle.names(f"edges/{column}_labels")) for column in ("source", "condition")]
        is_wanted = np.zeros([len(own) + 1 for own in names], bool)
        is_wanted[names[0].get_indexer(wanted["regulator"]), names[1].get_indexer(wanted["condition"])] = True
        groups = bundle.array("edges/source") * is_wanted.shape[1] + bundle.array("edges/condition")
        probability = bundle.array("edges/probability")
        rows = np.flatnonzero(is_wanted.ravel()[groups] & (probability >= least))
        rows = rows[np.argsort(2.0 * groups[rows] - probability[rows], kind="stable")]
        sizes = np.bincount(groups[rows])
        places = np.arange(len(rows)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        most = int(np.searchsorted(np.bincount(places).cumsum(), total, side="right"))
        edges = bundle.table("edges", np.sort(rows[places < most])).rename(columns={"source": "regulator"})
        order = np.lexsort([-edges["weight"].abs(), -edges["probability"]])
        return edges.iloc[order], most if len(edges) < len(rows) else None

    def first(self, choices: pd.DataFrame, most: int) -> pd.DataFrame:
        """The first rows of ranked choices, and those that were asked for."""
        asked = [choices[name] == str(value) for name, value in self._wanted.items() if name in choices]
        return choices[(np.arange(len(choices)) < most) | (np.all(asked, axis=0) if asked else False)]

    def best(self, rows: pd.DataFrame, *within: str) -> pd.DataFrame:
        """Of rows that come best first, those that a figure with a `top` may draw, with their `rank`."""
        ranked = with_rank(rows, *within)
        return ranked[ranked[RANK] <= max(MOST_TOP, self.top)]

    def listing(
        self, name: str, title: str, caption: str, by: str = "", opens: str = "", without: Sequence[str] = ()
    ) -> list[Table]:
        """A table of the study as it is, in rising order of `by`; nothing if the study has no row of it."""
        if not self.has(name) or self[name].empty:
            return []
        rows = self[name].sort_values(by, kind="stable") if by else self[name]
        return [excerpt(name, title, caption, rows[:MOST_ROWS].drop(columns=list(without)), len(rows), opens)]


def excerpt(name: str, title: str, caption: str, rows: pd.DataFrame, total: int, opens: str = "") -> Table:
    """Some or all of the `total` rows of the study's table `name`."""
    if len(rows) == total:
        return Table(name, title, f"{caption} From tables/{name}.tsv.".strip(), rows, opens)
    left_out = f"This page holds {len(rows):,} of the {total:,} rows. All are in tables/{name}.tsv."
    return Table(name, title, caption, rows, opens, left_out=left_out)


def time_labels(times: pd.Series, unit: str = "") -> pd.Series:
    return times.map({time: f"{time:.10g}{unit}" for time in times.unique()}).astype("str")
