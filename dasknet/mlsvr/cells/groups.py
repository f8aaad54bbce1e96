"""The cells' annotations: which of them are kinds of cell, and which cells are summed into one sample."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from dasknet.errors import InputError, counted, listed, suggestion
from dasknet.guards.notes import note
from dasknet.mlsvr.comparisons.significance import discounted
from dasknet.numerics.arrays import Flags, Floats, Integers

MOST_KINDS = 100
_MOST_ANNOTATIONS = 4
_KINDS = ("cell.?type|annotation|label|^ident", "leiden|louvain|cluster", "condition|treatment|stim|genotype|disease")
_DONORS = re.compile("donor|patient|subject|individual|mouse|animal|replicate|sample|orig.ident", re.IGNORECASE)
_MISSING = ("", "nan", "NaN", "NA", "<NA>", "N/A")


def sums_by(labels: Integers, count: int) -> csr_array:
    """Groups x cells, from annotations x cells labels. A label of -1 is no group."""
    annotations, cells = np.nonzero(labels >= 0)
    return csr_array((np.ones(len(cells), np.float32), (labels[annotations, cells], cells)), (count, labels.shape[1]))


def sampled(names: pd.Index, most: int) -> Flags:
    """A sample of the cells that depends on their names, and not on their order."""
    order = np.argsort(pd.util.hash_array(names.to_numpy(object), categorize=False), kind="stable")
    return np.isin(np.arange(len(order)), order[:most])


def column_name(obs: pd.DataFrame, name: str, option: str, source: object) -> str:
    found = [name] if name in obs else [own for own in obs.columns if own.casefold() == name.casefold()]
    if not found:
        held = f"It has {listed(obs.columns, 20)}." if obs.shape[1] else "Give a table of the cells with --samples."
        raise InputError(f"{option} {name}: the obs of {source} has no such column. {held}{suggestion(name, obs)}")
    return found[0]


def labels_of(column: pd.Series) -> pd.Series:
    """A column as text, with whole numbers written as such, and NaN where nothing is known."""
    codes, values = pd.factorize(column)
    texts = pd.Series([f"{value:.15g}" if isinstance(value, float) else str(value).strip() for value in values])
    return pd.Series(
        texts.mask(texts.isin(_MISSING)).astype("str").array.take(codes, allow_fill=True), name=column.name
    )


def filled(obs: pd.DataFrame, name: str, option: str, source: object) -> pd.Series:
    labels = labels_of(obs[name := column_name(obs, name, option, source)])
    if (cells := obs.index[labels.isna()]).size:
        raise InputError(
            f"{option} {name}: in {source}, it is missing or nan for {counted(len(cells), 'cell')}: "
            f"{listed(cells, 3)}. Fill it in, or remove those cells."
        )
    return labels


def annotations(obs: pd.DataFrame, asked: Sequence[str]) -> pd.DataFrame:
    """The columns to show activities by: those `asked`, then cell types, clusters and conditions, or else the first."""
    few = [
        name
        for name, column in obs.items()
        if not pd.api.types.is_float_dtype(column) and 1 < column.nunique() <= min(MOST_KINDS, len(obs) // 3)
    ]
    known = [name for pattern in _KINDS for name in few if re.search(pattern, str(name), re.IGNORECASE)]
    names = list(dict.fromkeys([*asked, *known]))[: max(_MOST_ANNOTATIONS, len(asked))] or few[:1]
    return pd.DataFrame({name: labels_of(obs[name]) for name in names} or {"cells": ["all"] * len(obs)})


def numbered(labels: pd.DataFrame) -> tuple[pd.DataFrame, Integers]:
    """Every group of every annotation, with its `n_cells`; and annotations x cells positions among those, or -1."""
    kinds: list[tuple[str, str, int]] = []
    codes = np.full(labels.shape[::-1], -1, np.int32)
    for row, (name, column) in zip(codes, labels.items(), strict=True):
        names = sorted(column.dropna().unique(), key=lambda label: label.zfill(9) if label.isdigit() else label)
        own = pd.Index(names).get_indexer(pd.Index(column))
        row[own >= 0] = own[own >= 0] + len(kinds)
        kinds += [(str(name), *kind) for kind in zip(names, np.bincount(own[own >= 0]).tolist(), strict=True)]
    return pd.DataFrame(kinds, columns=["column", "cell_group", "n_cells"]), codes


def means_table(
    kinds: pd.DataFrame, totals: Floats, regulators: pd.Index, bound: Integers, is_unseen: Flags
) -> pd.DataFrame:
    """From groups x (activity, z) x regulators sums, and the regulators whose own gene no cell shows."""
    activity, z = (totals / kinds.n_cells.to_numpy()[:, None, None]).astype(np.float32).transpose(1, 0, 2)
    about = pd.DataFrame({"regulator": regulators, "n_bound": bound, "unexpressed": is_unseen})
    return kinds.merge(about, how="cross").assign(
        activity=activity.ravel(), z=z.ravel(), score=discounted(z, bound).ravel()
    )


class Pools(NamedTuple):
    """Which cells are summed into which samples."""

    labels: Integers
    """For each cell, its row of `sheet`."""
    sheet: pd.DataFrame
    """`sample`, the columns that define each sum, and those to adjust for."""


def pools(keys: pd.DataFrame, traits: pd.DataFrame) -> Pools:
    """A sum for each combination of the cells' `keys`. Each of the `traits` must be the same throughout a sum."""
    grouped = pd.concat([keys, traits], axis=1).groupby(list(keys.columns))
    for name in traits.columns:
        if (mixed := grouped[name].nunique().loc[lambda counts: counts > 1]).size:
            raise InputError(
                f"--adjust-for {name}: it differs among the cells that are summed into one sample, such as those of "
                f"{mixed.index[0]}. Adjust only for traits of whole samples."
            )
    sheet = grouped.size().rename("n_cells").to_frame().join(grouped[list(traits.columns)].first()).reset_index()
    names = sheet[list(keys.columns)].agg(" ".join, axis=1)
    names += (" #" + (names.groupby(names).cumcount() + 1).astype(str)).where(names.duplicated(keep=False), "")
    return Pools(grouped.ngroup().to_numpy(), sheet.assign(sample=names))


def is_paired(donors: pd.Series, conditions: pd.Series) -> bool:
    """Whether to compare within donors. That leaves out the donors with one condition, so most must have more."""
    several = conditions.groupby(donors).nunique() > 1
    return bool(several.sum() >= 2 and several.mean() >= 0.5)


def note_no_replicates(obs: pd.DataFrame) -> None:
    likely = [name for name in obs.columns if _DONORS.search(name)]
    note(
        "Summed the cells of each condition into one sample, as cells are not replicates. To test across donors or "
        f"animals, give --replicate-column{f', such as {listed(likely, 3)}' if likely else ''}."
    )
