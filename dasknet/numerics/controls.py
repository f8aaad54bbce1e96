"""Which samples are the controls of which."""

import re

import pandas as pd

from dasknet.errors import InputError, listed, suggestion
from dasknet.guards.notes import note

_CONTROL_WORD = (
    "control|ctrl|ctl|untreated|unstim(ulated)?|uninfected|naive|vehicle|veh|mock|dmso|pbs|sham|scrambled?"
    "|wt|wild.?type|baseline|normal|healthy"
)
_CONTROL_NAME = re.compile(f"({_CONTROL_WORD})(_({_CONTROL_WORD}))*", re.IGNORECASE)


def with_controls(samples: pd.DataFrame, reference: str | None, may_guess: bool, sheet: object) -> pd.DataFrame:
    """Without a control column, the reference condition's samples are the controls."""
    conditions = sorted(set(samples.condition))
    if reference is not None and reference not in conditions:
        hint = suggestion(reference, conditions)
        raise InputError(f"--reference {reference}: the conditions are {listed(conditions, 10)}.{hint}")
    if "control" in samples and samples.is_control.any():
        if reference is not None:
            raise InputError(f"{sheet} has a control column, which already says what to compare. Drop --reference.")
        if (uncompared := samples.index[~samples.is_control & ~samples.control.astype(bool)]).size:
            raise InputError(f"{sheet}: {listed(uncompared)} have no control, and are not one. Name their controls.")
        return samples
    named = [condition for condition in conditions if _CONTROL_NAME.fullmatch(condition)]
    if reference is None and may_guess and len(named) == 1 and len(conditions) > 1:
        reference = named[0]
        note(f"Took the condition {reference} as the reference; --reference names another.")
    is_control = samples.condition == reference
    pool = tuple(samples.index[is_control])
    return samples.assign(control=[() if flag else pool for flag in is_control], is_control=is_control)
