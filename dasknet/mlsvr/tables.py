"""The tables of ml-SVR, put together from what the steps found."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, hstack
from scipy.special import ndtr

from dasknet.mlsvr.inputs.records import Binding
from dasknet.numerics.fdr import q_values

MEMBER = 0.5
"""A target is an edge at least this probable."""
ABSENT = 0.2
"""A target is gained or lost only if it is less probable than this in the other condition."""
_COLUMNS = [
    *("regulator", "score", "p_value", "q_value", "active", "n_targets", "n_bound", "permutations"),
    *("indistinguishable_from", "direction", "difference", "expressed", "group", "stability"),
]


class Modules(NamedTuple):
    """What a method found in one condition, with regulators and genes by position."""

    regulators: pd.DataFrame
    """A row for each, in order."""
    levels: pd.DataFrame
    edges: pd.DataFrame
    recovery: pd.DataFrame | None = None
    cooperation: pd.DataFrame | None = None


type Pending = Callable[[], Modules]
"""Waits for a condition's tasks, and gives what they found."""


class Condition(NamedTuple):
    """What was found in one condition. The matrices are regulators x genes, with a 1 for each such pair."""

    tables: dict[str, pd.DataFrame]
    """By name, before they are labelled and stacked."""
    members: csr_array
    possible: csr_array
    """The pairs that are not `ABSENT`."""


def _pairs(edges: pd.DataFrame, kept: pd.Series) -> csr_array:
    ends = [edges[name].cat for name in ("source", "target")]
    places = tuple(end.codes.to_numpy()[kept] for end in ends)
    return csr_array((np.ones(kept.sum(), np.int32), places), shape=[len(end.categories) for end in ends])


def _evidence(edges: pd.DataFrame, binding: Binding) -> pd.Categorical:
    """The priors that list each pair."""
    names, ends = binding.prior_names, tuple(edges[end].cat.codes.to_numpy() for end in ("target", "source"))
    if len(names) == 1 or edges.empty:
        return pd.Categorical.from_codes((edges.prior != 0).to_numpy(np.int8), pd.Index(["-", names[0]]))
    listing = np.column_stack([prior[ends] != 0 for prior in binding.priors])
    codes, kinds = pd.factorize(listing @ 2 ** np.arange(len(names)))
    labels = [", ".join(name for bit, name in enumerate(names) if kind >> bit & 1) or "-" for kind in kinds]
    return pd.Categorical.from_codes(codes, pd.Index(labels))


def condition_tables(modules: Modules, binding: Binding, least: float) -> Condition:
    """Name the regulators and genes, mark the modules, and list the edges from probability `least`."""
    found, levels, edges, recovery, cooperation = modules
    ends = {"source": binding.regulators, "target": binding.genes}
    edges = edges.assign(**{end: pd.Categorical.from_codes(edges[end], own) for end, own in ends.items()})
    names, is_target = binding.regulators, edges.probability >= MEMBER
    twins = pd.Series(names).groupby(binding.twins).agg(list)
    others = (
        [other for other in twins[twin] if other != name] for name, twin in zip(names, binding.twins, strict=True)
    )
    table = found.assign(
        regulator=names,
        n_targets=np.bincount(edges.source.cat.codes[is_target], minlength=len(names)),
        n_bound=binding.n_bound,
        expressed=pd.array(binding.expressed, dtype="boolean"),
        group=names[found.group],
        indistinguishable_from=[", ".join(own) or "-" for own in others],
    )
    table = table.reindex(columns=[name for name in _COLUMNS if name in table or name != "permutations"])
    edges = edges.assign(in_module=is_target & found.active.to_numpy()[edges.source.cat.codes])
    listed = edges[edges.probability >= least]
    own = np.where(np.isin(np.arange(len(names)), levels.twin), np.arange(len(names)), binding.twins)
    levels = pd.DataFrame({"regulator": names, "twin": own}).merge(levels).drop(columns="twin")
    tables = {
        "regulators": table.astype({"direction": "str"}).sort_values(["score", "regulator"], ascending=[False, True]),
        "levels": levels.sort_values(["regulator", "level"]),
        "edges": listed.assign(evidence=_evidence(listed, binding)),
    }
    if cooperation is not None:
        tables["cooperation"] = cooperation
    if recovery is not None:
        tables["recovery"] = pd.DataFrame({"regulator": names}).join(recovery)
    return Condition(tables, _pairs(edges, edges.in_module), _pairs(edges, edges.probability >= ABSENT))


def stacked(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Tables by condition as one, with `condition` first."""
    whole = pd.concat(tables.values(), ignore_index=True)
    codes = np.repeat(np.arange(len(tables), dtype=np.int32), [len(table) for table in tables.values()])
    whole.insert(0, "condition", pd.Categorical.from_codes(codes, pd.Index(list(tables))))
    return whole


def modules_table(conditions: dict[str, Condition], regulators: pd.Index, genes: pd.Index) -> pd.DataFrame:
    """By the names of module, condition and gene. The `genes` are sorted."""
    labels, order = pd.Index(sorted(conditions)), regulators.argsort()
    members = csr_array(hstack([conditions[label].members for label in labels], "csr")[order]).sorted_indices()
    condition, gene = np.divmod(members.indices, len(genes))
    columns = {
        "module": pd.Categorical.from_codes(np.repeat(order, np.diff(members.indptr)), regulators),
        "analysis": pd.Categorical.from_codes(np.zeros(len(gene), np.int8), pd.Index(["modules"])),
        "condition": pd.Categorical.from_codes(condition, labels),
        "time": np.full(len(gene), np.nan),
        "gene": pd.Categorical.from_codes(gene, genes),
    }
    return pd.DataFrame(columns, copy=False)


def activities_table(activity: pd.DataFrame, z: pd.DataFrame) -> pd.DataFrame:
    """From samples x regulators. q-values are over the regulators of each sample."""
    places = zip(("sample", "regulator"), np.indices(z.shape, np.int32), activity.axes, strict=True)
    pairs = pd.DataFrame({axis: pd.Categorical.from_codes(codes.ravel(), names) for axis, codes, names in places})
    q = q_values(2 * ndtr(-np.abs(z.to_numpy(float))))
    return pairs.assign(activity=activity.to_numpy().ravel(), z=z.to_numpy().ravel(), q_value=q.ravel())
