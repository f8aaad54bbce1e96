"""A cohort's survival table in plain words."""

import pandas as pd

from dasknet.errors import listed
from dasknet.numerics.fdr import SIGNIFICANT

DESCRIBED = 3


def _described(row: pd.Series, is_adjusted: bool) -> str:
    doubt = f"; q = {row['q_value']:.2g}, so this may be chance" if row["q_value"] > SIGNIFICANT else ""
    sentence = (
        f"In the {row['cohort']} cohort, {row['signature']} ({row['n_genes']:,} of its {row['module_size']:,} genes) "
        f"separates patients' survival better than random genes do (p = {row['p_value']:.2g}{doubt})."
    )
    if not row["cox_p"] <= SIGNIFICANT:
        return sentence
    return (
        f"{sentence} A higher signature score goes with {'a worse' if row['hazard_ratio'] > 1 else 'a better'} outcome "
        f"({'adjusted ' if is_adjusted else ''}hazard ratio {row['hazard_ratio']:.2f} for each SD, "
        f"95% interval {row['lower']:.2f} to {row['upper']:.2f})."
    )


def _overview(tested: pd.DataFrame, cohort: str) -> str:
    passed, by_log_rank = ((tested[column] <= SIGNIFICANT).sum() for column in ("p_value", "logrank_p"))
    if passed:
        sentence = (
            f"In the {cohort} cohort, {passed:,} of {len(tested):,} signatures beat random genes at the {SIGNIFICANT} "
            f"level, where chance would give {SIGNIFICANT * len(tested):.2g}, and "
            f"{(tested['q_value'] <= SIGNIFICANT).sum():,} at a false discovery rate of {SIGNIFICANT:.0%}."
        )
    else:
        sentence = (
            f"In the {cohort} cohort, no signature separates patients' survival better than random genes do "
            f"({len(tested):,} tested; the best is {tested['signature'].iloc[0]}, p = {tested['p_value'].min():.2g})."
        )
    return sentence + (f" The log-rank test alone would pass {by_log_rank:,}." if by_log_rank > passed else "")


def findings(survival: pd.DataFrame, cohort: str, is_adjusted: bool) -> list[str]:
    if survival.empty:
        return [f"There are no modules to test in the {cohort} cohort."]
    tested = survival.dropna(subset="p_value").sort_values(["p_value", "logrank_p"], kind="stable")
    # Of those that do not stand up to the number tested, only the best is named.
    most = min(max((tested["q_value"] <= SIGNIFICANT).sum(), 1), DESCRIBED)
    said = [_described(row, is_adjusted) for _, row in tested[tested["p_value"] <= SIGNIFICANT].head(most).iterrows()]
    if len(tested) > len(said):
        said.append(_overview(tested, cohort))
    for reason, names in survival.groupby("untested")["signature"]:
        said.append(f"In the {cohort} cohort there is no p-value for {listed(names)}: {reason}.")
    return said
