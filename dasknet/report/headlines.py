"""The report's first lines: each comparison, and the regulators that it calls."""

from typing import NamedTuple

import pandas as pd

from dasknet.errors import counted, listed
from dasknet.numerics.fdr import SIGNIFICANT
from dasknet.report.design import Design

MOST_NAMED = 8
MOST_HEADLINES = 100


class Side(NamedTuple):
    label: str
    names: list[str]
    more: int


class Headline(NamedTuple):
    condition: str
    title: str
    design: str
    verdict: str
    sides: list[Side]


def _samples(design: Design, condition: str) -> str:
    if design.is_results:
        return "From a table of changes"
    samples = design.beside(condition)
    sizes = samples["condition"].value_counts()
    own = condition.removesuffix(f": {samples['cell_group'].iloc[0]}") if "cell_group" in samples else condition
    sides = [sizes[name] for name in (own, design.references.get(condition)) if name in sizes]
    said = f"{sides[0]:,} against {counted(sides[1], 'sample')}" if len(sides) == 2 else counted(sum(sides), "sample")
    return (said if sides else "A contrast" if design.is_compared else "Chosen genes") + (
        f", adjusted for {listed(design.traits)}" if design.traits else ""
    )


def _verdict(design: Design, rows: pd.DataFrame) -> str:
    active = int(rows["active"].sum())
    tested = int(rows["expressed"].fillna(True).sum()) if "expressed" in rows else len(rows)
    count, rule = f"{f'{active:,}' if active else 'None'} of {counted(tested, 'regulator')}", f"q < {SIGNIFICANT}"
    if "group" in rows and (groups := rows["group"][rows["active"]].nunique()) < active:
        count += f", in {counted(groups, 'group')},"
    if not design.is_compared:
        rule = "at every level" if design.is_published else rule
        return f"{count} {'vary' if active > 1 else 'varies'} in activity across the samples ({rule})."
    caveat = "" if design.has_replicates else ", against chance sets of genes only, as there are no replicates"
    return f"{count} {'differ' if active > 1 else 'differs'} in activity ({rule}{caveat})."


def headlines(design: Design) -> list[Headline]:
    found, tested = [], design.ranked.groupby("condition")
    called = design.leading[design.leading["active"]]
    labels = called["direction"].str.title() if design.is_compared else "Strongest"
    names = called.assign(label=labels).groupby(["condition", "label"])["regulator"].agg(list)
    for condition, title in list(design.titles.items())[:MOST_HEADLINES]:
        named = {label: names.get((condition, label)) for label in ("Up", "Down", "Strongest")}
        sides = [Side(label, own[:MOST_NAMED], len(own[MOST_NAMED:])) for label, own in named.items() if own]
        verdict = _verdict(design, tested.get_group(condition))
        title = "All samples" if title == "all" else title
        found.append(Headline(condition, title, _samples(design, condition), verdict, sides))
    return found
