"""What `activities` found, in plain sentences."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import ndtr

from dasknet.errors import counted, listed
from dasknet.mlsvr.inputs.records import Binding
from dasknet.numerics.arrays import Floats
from dasknet.numerics.design import Design
from dasknet.numerics.fdr import SIGNIFICANT, q_values

MOST_ROWS = 5_000_000
"""Of the long table."""
_MOST_SENTENCES = 12
_MOST_NAMED = 5


def priors_table(binding: Binding, weights: Floats) -> pd.DataFrame:
    sizes = [(np.count_nonzero(np.diff(prior.indptr)), prior.nnz) for prior in binding.priors]
    table = pd.DataFrame({"prior": binding.prior_names, "weight": weights})
    return table.join(pd.DataFrame(sizes, columns=["n_regulators", "n_sites"]))


def _ends(z: pd.Series) -> str:
    sides = {"highest": z[z > 0].nlargest(_MOST_NAMED), "lowest": z[z < 0].nsmallest(_MOST_NAMED)}
    return "; ".join(f"{side}: {', '.join(own.index)}" for side, own in sides.items() if len(own))


def about_samples(z: pd.DataFrame, design: Design) -> Iterator[str]:
    """From samples x regulators."""
    stands_out = (q_values(2 * ndtr(-np.abs(z.to_numpy(float)))) < SIGNIFICANT).any(axis=0)
    yield (
        f"Estimated the activities of {counted(z.shape[1], 'regulator')} in {counted(len(z), 'sample')}; "
        f"{stands_out.sum():,} reach q < {SIGNIFICANT} in at least one."
    )
    if design.is_compared:
        for condition, members in list(design.conditions.items())[:_MOST_SENTENCES]:
            means = z.loc[design.samples.index[members]].mean()
            yield f"In {'the samples' if condition == 'all' else condition}, {_ends(means)}."
        yield "dasknet modules tests these differences."
    elif stands_out.any():
        yield f"The strongest: {listed(z.abs().max()[stands_out].nlargest(2 * _MOST_NAMED).index, 2 * _MOST_NAMED)}."


def about_cells(groups: pd.DataFrame, cells: int) -> Iterator[str]:
    """From the table `cell_groups`."""
    yield f"Estimated the activities of {counted(groups.regulator.nunique(), 'regulator')} in {counted(cells, 'cell')}."
    first = groups[(groups.column == groups.column.iloc[0]) & ~groups.unexpressed]
    if first.cell_group.nunique() > 1:
        each = list(first.groupby("cell_group", sort=False))
        lines = [f"{name}: {', '.join(own.nlargest(_MOST_NAMED, 'score').regulator)}" for name, own in each]
        more = [f"and {len(lines) - _MOST_SENTENCES} more"] * (len(lines) > _MOST_SENTENCES)
        yield "\n  ".join([f"The highest regulators by {first.column.iloc[0]}:", *lines[:_MOST_SENTENCES], *more])
    yield "Cells of one donor are not replicates: dasknet modules --replicate-column tests differences across donors."


def about_tables(tables: dict[str, pd.DataFrame]) -> Iterator[str]:
    if len(priors := tables["priors"]) > 1:
        weights = (f"{name} {weight:.2f}" for name, weight in zip(priors.prior, priors.weight, strict=True))
        yield f"The priors count as far as they fit the study: {', '.join(weights)}."
    if "activities" not in tables:
        yield (
            f"The table of activities would have over {MOST_ROWS:,} rows, and was not written. dasknet export gives "
            "the matrices as AnnData or Parquet, and dasknet.open_study in Python."
        )
