"""A cohort's survival table in plain words."""

import pandas as pd

from dasknet.errors import listed

LEVEL = 0.05
DESCRIBED = 3


def _described(row: pd.Series, is_adjusted: bool) -> str:
    sentence = (
        f"In the {row['cohort']} cohort, {row['signature']} ({row['n_genes']:,} of its {row['module_size']:,} genes) "
        f"separates patients' survival better than random genes do (p = {row['p_value']:.2g})."
    )
    if not row["cox_p"] <= LEVEL:
        return sentence
    return (
        f"{sentence} A higher signature score goes with {'a worse' if row['hazard_ratio'] > 1 else 'a better'} outcome "
        f"({'adjusted ' if is_adjusted else ''}hazard ratio {row['hazard_ratio']:.2f} for each SD, "
        f"95% interval {row['lower']:.2f} to {row['upper']:.2f})."
    )


def findings(survival: pd.DataFrame, cohort: str, is_adjusted: bool) -> list[str]:
    if survival.empty:
        return [f"There are no modules to test in the {cohort} cohort."]
    tested = survival.dropna(subset="p_value").sort_values(["p_value", "logrank_p"], kind="stable")
    passed = tested[tested["p_value"] <= LEVEL]
    said = [_described(row, is_adjusted) for _, row in passed.head(DESCRIBED).iterrows()]
    if len(tested) and passed.empty:
        said.append(
            f"In the {cohort} cohort, no signature separates patients' survival better than random genes do "
            f"({len(tested):,} tested; the best is {tested['signature'].iloc[0]}, p = {tested['p_value'].min():.2g})."
        )
    elif len(tested) > 1:
        said.append(
            f"Of the {len(tested):,} signatures tested in the {cohort} cohort, {len(passed):,} beat random genes at "
            f"p ≤ {LEVEL}, where chance would give {LEVEL * len(tested):.2g}; "
            f"{(tested['q_value'] <= LEVEL).sum():,} do so at a false discovery rate of {LEVEL:.0%}."
        )
    if misleading := ((tested["logrank_p"] <= LEVEL) & (tested["p_value"] > LEVEL)).sum():
        said.append(
            f"In the {cohort} cohort, the log-rank test alone would also have passed {misleading:,} "
            f"signature{'s' if misleading > 1 else ''} that random genes often equal."
        )
    for reason, names in survival.groupby("untested")["signature"]:
        said.append(f"In the {cohort} cohort there is no p-value for {listed(names)}: {reason}.")
    return said
