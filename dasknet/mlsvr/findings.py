"""What `modules` found, in plain sentences."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import pandas as pd

from dasknet.errors import counted, listed
from dasknet.numerics.design import ZERO, Design
from dasknet.numerics.fdr import SIGNIFICANT

_MOST_SENTENCES = 12
_MOST_NAMED = 8
_FRAGILE = 0.5
RECOVERED = 0.95


class Test(NamedTuple):
    method: str
    is_compared: bool
    has_replicates: bool


def about(tables: dict[str, pd.DataFrame], test: Test, design: Design) -> Iterator[str]:
    conditions = islice(tables["regulators"].groupby("condition", observed=True, sort=False), _MOST_SENTENCES)
    if test.is_compared:
        references = tables["differences"].drop_duplicates("condition").set_index("condition").reference
        for condition, rows in conditions:
            yield from _about_comparison(rows, _where(str(condition), references[condition]))
        yield from _about_roles(tables["edges"])
    else:
        yield from (_about_variation(rows, str(condition), test.method) for condition, rows in conditions)
        if "recovery" in tables:
            yield _about_recovery(tables["recovery"])
        if "differences" in tables:
            yield from _about_differences(tables["differences"])
    if "differences" in tables and not test.has_replicates:
        reason = "The input holds no replicates" if design.is_contrasts else f"There are {design.lack_of_replicates}"
        yield (
            f"{reason}. Regulators were therefore tested only against chance sets of genes, and one whose targets "
            "merely vary together between samples can be called."
        )
    if "cooperation" in tables:
        yield from _about_cooperation(tables["cooperation"])


def _where(condition: str, reference: str) -> str:
    if reference == ZERO:
        return "In this comparison" if condition == "all" else f"In {condition}"
    return f"In {'the treated samples' if condition == 'all' else condition} against {reference}"


def _groups(active: pd.DataFrame) -> str:
    """The strongest groups, each under its first member."""
    names = []
    for _, members in active.groupby("group", sort=False):
        first, others = members.iloc[0], members.regulator.iloc[1:]
        remarks = [counted(first.n_targets, "target")] + [f"like {listed(others, 3)}"] * (len(others) > 0)
        names.append(f"{first.regulator} ({'; '.join(remarks)})")
    return listed(names, _MOST_NAMED)


def _count(rows: pd.DataFrame) -> str:
    active, tested = rows[rows.active], counted(int(rows.expressed.fillna(True).sum()), "regulator")
    groups = f", in {counted(active.group.nunique(), 'group')}," if active.group.nunique() < len(active) else ""
    return f"{len(active):,} of {tested}{groups}" if len(active) else f"none of {tested}"


def _nearest(rows: pd.DataFrame) -> str:
    nearest = rows.loc[rows.p_value.idxmin()]
    return f"; the nearest is {nearest.regulator} (p = {nearest.p_value:.2g})"


def _about_comparison(rows: pd.DataFrame, where: str) -> Iterator[str]:
    active = rows[rows.active]
    verb, nearest = "differ" if len(active) > 1 else "differs", "" if len(active) else _nearest(rows)
    lines = [f"{where}, {_count(rows)} {verb} in activity at q < {SIGNIFICANT}{nearest}."]
    for side in ("up", "down"):
        if len(own := active[active.direction == side]):
            lines.append(f"{side.title()}: {_groups(own)}.")
    if len(fragile := active.regulator[active.stability < _FRAGILE]):
        lines.append(f"Usually lost when one replicate is left out: {listed(fragile)}.")
    yield "\n  ".join(lines)


def _about_roles(edges: pd.DataFrame) -> Iterator[str]:
    """Peaks have no signs, so the response of a factor's targets is all that tells an activator from a repressor."""
    members = edges[edges.in_module & edges.evidence.str.contains("ChIP-seq")]
    for (condition, factor), changes in islice(
        members.groupby(["condition", "source"], observed=True).change, _MOST_NAMED
    ):
        up, down = int((changes > 0).sum()), int((changes < 0).sum())
        role, other = ("activates", "represses") if up > down else ("represses", "activates")
        yield (
            f"Of {factor}'s targets{'' if condition == 'all' else f' in {condition}'}, {up:,} rise and {down:,} fall: "
            f"it mainly {role} if the condition switches it on, and mainly {other} if the condition removes it."
        )


def _about_variation(rows: pd.DataFrame, condition: str, method: str) -> str:
    rule = f"at q < {SIGNIFICANT}" if method == "calibrated" else "at every level"
    where, active = "" if condition == "all" else f" of {condition}", rows[rows.active]
    sentence = f"The activity of {_count(rows)} varies across the samples{where} {rule}"
    return f"{sentence}. The strongest: {_groups(active)}." if len(active) else f"{sentence}{_nearest(rows)}."


def _about_recovery(recovery: pd.DataFrame) -> str:
    best = recovery.sort_values("recovered", kind="stable").drop_duplicates("regulator", keep="last")
    good = best[best.recovered >= RECOVERED]
    if good.empty:
        return "Expression could not recover hidden binding sites for any regulator, so targets rest on the binding."
    rest = " The other regulators' targets rest mostly on the binding." if len(good) < len(best) else ""
    return (
        f"Expression recovered hidden binding sites for {len(good):,} of {len(best):,} regulators (median AUC "
        f"{good.auc.median():.2f}, and {good.enrichment.median():.1f} times as many as by chance among the top 5% of "
        f"genes).{rest}"
    )


def _about_differences(differences: pd.DataFrame) -> Iterator[str]:
    for (condition, reference), rows in list(differences.groupby(["condition", "reference"], sort=False))[
        :_MOST_SENTENCES
    ]:
        changed = rows[rows.q_value < SIGNIFICANT]
        sides = {"more": changed.regulator[changed.difference > 0], "less": changed.regulator[changed.difference < 0]}
        parts = [f"{side} active: {listed(names)}" for side, names in sides.items() if len(names)]
        yield f"In {condition} against {reference}, {'; '.join(parts) or 'no regulator differs in activity'}."


def _about_cooperation(sets: pd.DataFrame) -> Iterator[str]:
    if (names := sets.regulators[sets.q_value < SIGNIFICANT].unique()).size:
        yield f"Genes bound by these regulators together respond beyond the sum of their effects: {listed(names)}."
