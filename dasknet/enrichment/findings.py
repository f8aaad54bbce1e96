"""Enrichment in plain words."""

import pandas as pd

from dasknet.numerics.signatures import signature_name

DESCRIBED = 3


def _term(row: pd.Series) -> str:
    return str(row["term"]) if row["description"] == row["term"] else f"{row['description']} ({row['term']})"


def findings(enrichment: pd.DataFrame, scores: pd.DataFrame, changes: pd.DataFrame, fdr: float) -> list[str]:
    if scores.empty:
        return ["There are no modules to test for enrichment."]
    tested = scores.dropna(subset="score")
    said = [
        f"{(tested['n_enriched'] > 0).sum():,} of {len(tested):,} modules are enriched in at least one gene set, at a "
        f"false discovery rate of {100 * fdr:g}%. The mean enrichment score is {tested['score'].mean():.2f}."
    ]
    enriched = enrichment[enrichment["q_value"] <= fdr].sort_values("p_value", kind="stable")
    for _, row in enriched.drop_duplicates("module").head(DESCRIBED).iterrows():
        said.append(
            f"{signature_name(row['module'], row['condition'], row['time'])} is most enriched in {_term(row)}: "
            f"{row['overlap']:,} genes where chance would give {row['expected']:.1f} (q = {row['q_value']:.2g})."
        )
    clear = changes[changes["change_q"] <= fdr]
    if len(clear):
        row = clear.loc[clear["change_p"].idxmin()]
        said.append(
            f"The enrichment of {clear['term'].nunique():,} of the gene sets changes over time. The clearest is "
            f"{_term(row)}, which goes from {row['overlap_before']:,} to {row['overlap']:,} genes of {row['module']} "
            f"between times {row['time_before']:g} and {row['time']:g} (q = {row['change_q']:.2g})."
        )
    return said
