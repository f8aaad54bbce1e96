"""The design of a study: what each sample is compared with, and which conditions are compared with each other."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from dasknet.errors import InputError, listed, suggestion
from dasknet.guards.notes import note
from dasknet.numerics.arrays import Flags, Floats, blocks

REST = "rest"
_MOST_PAIRED = 6
_CONTROL_NAME = re.compile(r"control|ctrl|untreated|vehicle|veh|mock|dmso|wt|wild.?type|baseline|normal", re.IGNORECASE)


def _indicators(samples: pd.DataFrame, *columns: str) -> Floats:
    """Samples x the distinct combinations of those `columns` that the sheet has."""
    keys = [np.zeros(len(samples)), *(samples[name] for name in columns if name in samples)]
    groups = samples.groupby(keys, dropna=False).ngroup().to_numpy()
    return np.asarray(groups[:, None] == np.arange(groups.max() + 1), float)


def _mean(values: Floats) -> Floats:
    """Of each row, as a column; NaN where nothing was measured."""
    with np.errstate(invalid="ignore"):
        known = np.isfinite(values)
        sums = values.sum(axis=1, dtype=float, keepdims=True, where=known)
        return np.asarray(sums / np.count_nonzero(known, axis=1, keepdims=True), values.dtype)


@dataclass(frozen=True)
class Design:
    samples: pd.DataFrame
    """As `read_samples` gives it. Matrices here are features x these samples."""
    is_ratio: bool

    @classmethod
    def of(cls, samples: pd.DataFrame, is_ratio: bool, reference: str | None, sheet: object) -> "Design":
        """Check the sheet. Without a control column, the reference condition's samples are the controls."""
        conditions = sorted(set(samples.condition))
        has_controls = "control" in samples and samples.is_control.any()
        if reference is not None and reference not in conditions:
            hint = suggestion(reference, conditions)
            raise InputError(f"--reference {reference}: the conditions are {listed(conditions, 10)}.{hint}")
        if reference is not None and has_controls:
            raise InputError(f"{sheet} has a control column, which already says what to compare. Drop --reference.")
        named = [condition for condition in conditions if _CONTROL_NAME.fullmatch(condition)]
        if reference is None and not has_controls and not is_ratio and len(named) == 1 and len(conditions) > 1:
            reference = named[0]
            note(f"Took the condition {reference} as the reference; --reference names another.")
        if not has_controls:
            is_control = samples.condition == reference
            pool = tuple(samples.index[is_control])
            samples = samples.assign(control=[() if flag else pool for flag in is_control], is_control=is_control)
        design = cls(samples, is_ratio)
        if not design.conditions:
            raise InputError(f"{sheet}: every sample is a control, so there is nothing to compare.")
        uncompared = samples.index[~samples.is_control & ~samples.control.astype(bool)]
        if design.has_controls and len(uncompared):
            raise InputError(f"{sheet}: {listed(uncompared)} have no control, and are not one. Name their controls.")
        if not design.has_controls and not is_ratio and len(conditions) > 1:
            note("Each sample is compared with the mean of all; --reference or a control column names a baseline.")
        if "batch" in samples and design.batches is not None:
            note(f"Removed the differences between {samples.batch.nunique()} batches from each gene.")
        elif "batch" in samples and samples.batch.nunique() > 1 and not design.has_controls and not is_ratio:
            raise InputError(
                f"{sheet}: the batches ({listed(sorted(set(samples.batch)))}) cannot be told from the conditions "
                f"({listed(conditions)}). Drop the batch column, or name a control within each batch."
            )
        return design

    @property
    def has_controls(self) -> bool:
        return bool(self.samples.is_control.any())

    @cached_property
    def conditions(self) -> dict[str, Flags]:
        """The samples of each condition that is analysed: those that are compared with something."""
        compared = self.samples.control.astype(bool) | ~self.samples.is_control
        names = sorted(set(self.samples.condition[compared]))
        return {name: (compared & (self.samples.condition == name)).to_numpy() for name in names}

    @cached_property
    def batches(self) -> Floats | None:
        """Samples x batch terms that sum to zero, or `None` if there are none that can be told from the conditions."""
        batch, groups = _indicators(self.samples, "batch"), _indicators(self.samples, "condition", "is_control")
        terms = batch[:, :-1] - batch[:, -1:]
        gained = np.linalg.matrix_rank(np.hstack([groups, terms])) - groups.shape[1]
        return terms if 0 < gained == terms.shape[1] else None

    @cached_property
    def model(self) -> Floats | None:
        """Samples x terms of the fullest linear model that leaves replicates to estimate noise from, if any does."""
        cells, batch = ("condition", "is_control"), _indicators(self.samples, "batch")
        for terms in ([(*cells, "time")], [cells, ("time",)], [cells]):
            model = np.hstack([*(_indicators(self.samples, *term) for term in terms), batch])
            if len(model) - np.linalg.matrix_rank(model) >= 2:
                return model
        return None

    def levelled(self, values: Floats) -> Floats:
        """Without the batches' effects, and centred unless the values are log ratios."""
        if self.batches is not None:
            cells = _indicators(self.samples, "condition", "is_control", "time")
            if np.linalg.matrix_rank(np.hstack([cells, self.batches])) < cells.shape[1] + self.batches.shape[1]:
                cells = _indicators(self.samples, "condition", "is_control")
            fit = np.linalg.pinv(np.hstack([self.batches, cells]))[: self.batches.shape[1]].astype(np.float32)
            values = values - self.filled(values) @ fit.T @ self.batches.T.astype(np.float32)
        return values if self.is_ratio else values - _mean(values)

    def filled(self, values: Floats) -> Floats:
        """With each missing value replaced by the feature's mean in the sample's condition, or else in all samples."""
        if not np.isnan(values).any():
            return values
        filled, overall = values.copy(), np.nan_to_num(_mean(values))
        for members in _indicators(self.samples, "condition", "is_control").T > 0:
            mean = _mean(values[:, members])
            filled[:, members] = np.where(
                np.isnan(values[:, members]), np.where(np.isnan(mean), overall, mean), values[:, members]
            )
        return filled

    def changes(self, levelled: Floats) -> Floats:
        """Log ratios against each sample's controls. A control is compared with the controls that it is one of."""
        if not self.has_controls:
            return levelled
        pools = sorted({pool for pool in self.samples.control if pool})
        membership = {name: pool for pool in pools for name in pool}
        baselines = [pool or membership.get(name, (name,)) for name, pool in self.samples.control.items()]
        changes = levelled.copy()
        for pool in set(baselines):
            members = [baseline == pool for baseline in baselines]
            changes[:, members] -= _mean(levelled[:, self.samples.index.isin(pool)])
        return changes

    @cached_property
    def comparisons(self) -> dict[tuple[str, str], Floats]:
        """For each (condition, reference), the weights that take the difference in mean `changes`."""
        means = {name: members / members.sum() for name, members in self.conditions.items()}
        comparisons = {}
        if self.has_controls:
            for name, members in self.conditions.items():
                controls = sorted({control for pool in self.samples.control[members] for control in pool})
                labels = set(self.samples.condition[controls])
                label = labels.pop() if len(labels) == 1 and not labels & means.keys() else "controls"
                comparisons[name, label] = means[name]
        if len(means) <= _MOST_PAIRED:
            return comparisons | {(b, a): means[b] - means[a] for a, b in combinations(means, 2)}
        whole = np.sum(list(means.values()), axis=0)
        return comparisons | {(name, REST): mean - (whole - mean) / (len(means) - 1) for name, mean in means.items()}

    def on_samples(self, weights: Floats) -> Floats:
        """Weights on `changes` (samples x contrasts) as weights on the measured samples, whose noise is independent."""
        count = len(self.samples)
        units = (np.eye(block.stop - block.start, count, block.start, np.float32) for block in blocks(count, 1000))
        return np.vstack([self.changes(self.levelled(unit)) @ weights for unit in units])
