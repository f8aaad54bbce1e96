"""From the p-values of the distinct bindings to a call for every regulator."""

import numpy as np
import pandas as pd

from dasknet.numerics.arrays import Flags, Integers
from dasknet.numerics.fdr import SIGNIFICANT, q_values


def called(found: pd.DataFrame, twins: Integers, is_absent: Flags) -> pd.DataFrame:
    """From a row for each `twin` to one for each regulator. A factor that is not expressed is never called."""
    each = found.set_index("twin").loc[twins].reset_index(drop=True)
    tested = each.p_value.mask(is_absent).groupby(twins).min()
    each["q_value"] = pd.Series(q_values(tested.to_numpy()), tested.index)[twins].to_numpy()
    each["active"] = each.get("active", each.q_value < SIGNIFICANT) & ~is_absent
    each.loc[is_absent, ["score", "p_value", "q_value"]] = 0, 1, 1
    return each.assign(group=twins)


def leading(calls: pd.DataFrame, most: int) -> list[int]:
    """The positions of the most active regulators that lead their `group`, in order of position."""
    return sorted(calls.score[calls.active & (calls.group == np.arange(len(calls)))].nlargest(most).index)
