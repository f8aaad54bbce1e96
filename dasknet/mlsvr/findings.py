"""What ml-SVR found, in plain sentences."""

from collections.abc import Iterator

import pandas as pd

from dasknet.errors import listed
from dasknet.numerics.fdr import SIGNIFICANT

_MOST_SENTENCES = 12
RECOVERED = 0.95


def about(tables: dict[str, pd.DataFrame], is_calibrated: bool) -> Iterator[str]:
    yield from _about_regulators(tables["regulators"], is_calibrated)
    if "recovery" in tables:
        yield _about_recovery(tables["recovery"])
    if "differences" in tables:
        yield from _about_differences(tables["differences"])
    if "cooperation" in tables:
        yield from _about_cooperation(tables["cooperation"])


def _about_regulators(regulators: pd.DataFrame, is_calibrated: bool) -> Iterator[str]:
    rule = f"at q < {SIGNIFICANT}" if is_calibrated else "at every level"
    for condition, rows in list(regulators.groupby("condition", observed=True))[:_MOST_SENTENCES]:
        where, active = "" if condition == "all" else f" in {condition}", rows[rows.active]
        if active.empty:
            nearest = f"{rows.regulator.iloc[0]} (p = {rows.p_value.iloc[0]:.2g})"
            yield f"None of {len(rows):,} regulators is active{where} {rule}; the nearest is {nearest}."
        else:
            top = ", ".join(f"{row.regulator} ({row.n_targets:,} targets)" for row in active.head(8).itertuples())
            verb = "is" if len(active) == 1 else "are"
            yield f"{len(active):,} of {len(rows):,} regulators {verb} active{where} {rule}. The strongest: {top}."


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
