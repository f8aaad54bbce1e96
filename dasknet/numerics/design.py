"""The design of a study: what is compared with what, and the linear model that tells a change from noise."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from dasknet.errors import InputError, counted, listed
from dasknet.guards.notes import note
from dasknet.numerics.arrays import Flags, Floats, Integers
from dasknet.numerics.contrasts import parse_contrast
from dasknet.numerics.controls import with_controls
from dasknet.numerics.linear import estimator, indicators

REST, ZERO = "rest", "no change"
"""The references that are no condition: the mean of the other conditions, and zero."""
_MOST_PAIRED = 6
_FEWEST_TIMES = 3


class Comparison(NamedTuple):
    condition: str
    reference: str
    weights: Floats
    """On the samples: `values @ weights` is the difference, adjusted for the sheet's other traits."""
    is_main: bool
    """Whether this is the condition's own comparison, and not a further one between conditions."""


def _row_means(values: Floats) -> Floats:
    """As a column; NaN where nothing was measured."""
    with np.errstate(invalid="ignore"):
        known = np.isfinite(values)
        sums = values.sum(axis=1, dtype=float, keepdims=True, where=known)
        return np.asarray(sums / np.count_nonzero(known, axis=1, keepdims=True), values.dtype)


@dataclass(frozen=True, eq=False)
class Design:
    samples: pd.DataFrame
    """As `read_samples` gives it, with `control` and `is_control`. Matrices here are features x these samples."""
    is_ratio: bool
    """Whether the values are changes already."""
    traits: tuple[str, ...] = ()
    """The columns to adjust for: factors as text, and continuous traits as numbers."""
    contrasts: tuple[str, ...] = ()
    is_contrasts: bool = False
    """Whether each condition is the result of a comparison already, as in a table of differential expression."""

    @classmethod
    def of_contrasts(cls, samples: pd.DataFrame) -> Self:
        """Each of several columns is a condition."""
        conditions = samples[["condition"]] if len(samples) == 1 else samples[[]].assign(condition=samples.index)
        return cls(with_controls(conditions, None, False, ""), True, is_contrasts=True)

    @classmethod
    def of(
        cls, samples: pd.DataFrame, is_ratio: bool, reference: str | None, sheet: object, contrasts: Sequence[str] = ()
    ) -> Self:
        """Check that the sheet's comparisons can be made, and say what they are."""
        traits = tuple(samples.attrs.get("traits", ()))
        design = cls(with_controls(samples, reference, not contrasts, sheet), is_ratio, traits, tuple(contrasts))
        if not design.conditions:
            raise InputError(f"{sheet}: every sample is a control, so there is nothing to compare.")
        confounded = [one for one in design._wanted if np.isnan(one.weights).any()]
        names = listed(f"{one.condition} against {one.reference}" for one in confounded)
        main = [one for one in confounded if one.is_main]
        if main and (contrasts or len(main) == sum(one.is_main for one in design._wanted)):
            raise InputError(
                f"{sheet}: {names} cannot be told from {' and '.join(traits) or 'the controls'}. Adjust only for "
                "traits that vary within the conditions' samples, or name a control within each batch."
            )
        if confounded:
            note(f"Did not compare {names}, which cannot be told from {' and '.join(traits) or 'the controls'}.")
        return design

    @property
    def has_controls(self) -> bool:
        return bool(self.samples.is_control.any())

    @cached_property
    def conditions(self) -> dict[str, Flags]:
        """The samples of each condition that is analysed: all but those that are only controls."""
        compared = self.samples.control.astype(bool) | ~self.samples.is_control
        names = sorted(set(self.samples.condition[compared]))
        return {name: (compared & (self.samples.condition == name)).to_numpy() for name in names}

    @property
    def is_compared(self) -> bool:
        """Whether the study asks what differs, and not, as a compendium or time course does, what varies."""
        return any(comparison.is_main for comparison in self.comparisons)

    def _labels(self, *columns: str) -> Integers:
        """The distinct combinations of those `columns` that the sheet has."""
        keys = [np.zeros(len(self.samples)), *(self.samples[name] for name in columns if name in self.samples)]
        return np.asarray(self.samples.groupby(keys, dropna=False).ngroup())

    @cached_property
    def groups(self) -> Integers:
        """Each sample's group: its condition, with the controls apart."""
        return self._labels("condition", "is_control")

    @cached_property
    def _baselines(self) -> list[tuple[str, ...]]:
        """Each sample's controls. A control is compared with the controls that it is one of."""
        pools = {name: pool for pool in sorted(set(self.samples.control)) for name in pool}
        return [pool or pools.get(name, (name,)) for name, pool in self.samples.control.items()]

    @cached_property
    def _factors(self) -> list[Integers]:
        """The traits that are labels. Samples that share their own controls are a block too, as a donor's are."""
        factors = [self._labels(name) for name in self.traits if self.samples[name].dtype != float]
        pools = set(self._baselines) if self.has_controls else set()
        if len(pools) > 1 and sum(map(len, pools)) == len({name for pool in pools for name in pool}):
            factors.append(pd.factorize(pd.Series(self._baselines))[0])
        return factors

    @cached_property
    def _adjustments(self) -> Floats:
        """Samples x the centred terms of the traits."""
        numbers = self.samples[list(self.traits)].select_dtypes(float)
        scaled = (numbers / numbers.std().where(numbers.std() > 0, 1)).to_numpy(float)
        terms = np.hstack([scaled, *map(indicators, self._factors)])
        return np.asarray(terms - terms.mean(axis=0))

    @cached_property
    def _means(self) -> Floats:
        """Samples x the terms of conditions and times: the fullest that leave replicates to estimate noise from."""
        groups = indicators(self.groups)
        each_time = indicators(self._labels("condition", "is_control", "time"))
        for means in (each_time, np.hstack([groups, indicators(self._labels("time"))])):
            ranks = [np.linalg.matrix_rank(np.hstack([terms, self._adjustments])) for terms in (means, groups)]
            gained = np.linalg.matrix_rank(means) - groups.shape[1]
            if len(means) - ranks[0] >= 2 and (ranks[0] - ranks[1] == gained or not self.traits):
                return means
        return groups

    @cached_property
    def model(self) -> Floats:
        """Samples x terms."""
        return np.hstack([self._means, self._adjustments])

    @cached_property
    def replicates(self) -> Integers:
        """Each sample's unit of replication: its donor, where a factor pairs the conditions, or else itself."""
        cells = self._labels("condition", "is_control", "time")
        for labels in sorted(self._factors, key=lambda labels: -len(set(labels))):
            if 1 < len(set(labels)) < len(labels) == len(set(zip(labels, cells, strict=True))):
                return labels
        return np.arange(len(self.samples))

    def _against_controls(self, members: Flags) -> Floats:
        weights = members / members.sum()
        for pool, count in pd.Series(self._baselines)[members].value_counts().items():
            weights = weights - self.samples.index.isin(pool) * count / members.sum() / len(pool)
        return np.asarray(weights)

    def _control_label(self, members: Flags) -> str:
        controls = sorted({control for pool in self.samples.control[members] for control in pool})
        labels = set(self.samples.condition[controls])
        return str(labels.pop()) if len(labels) == 1 and not labels & self.conditions.keys() else "controls"

    def _unadjusted(self) -> list[Comparison]:
        if self.is_contrasts:
            return [Comparison(name, ZERO, members / members.sum(), True) for name, members in self.conditions.items()]
        found = []
        if self.contrasts:
            names = sorted(set(self.samples.condition))
            means = (members := indicators(pd.Index(names).get_indexer(self.samples.condition))) / members.sum(axis=0)
            parsed = [parse_contrast(text, names, self.is_ratio) for text in self.contrasts]
            found = [Comparison(label, ZERO, means @ weights, True) for label, weights in parsed]
        if self.has_controls:
            own = {name: self._against_controls(members) for name, members in self.conditions.items()}
            found += [Comparison(name, self._control_label(self.conditions[name]), own[name], True) for name in own]
        else:
            own = {name: members / members.sum() for name, members in self.conditions.items()}
        if len(own) < 2 or self.contrasts:
            return found
        times = self.samples.groupby("condition").time.nunique().min() if "time" in self.samples else 0
        is_main = not self.has_controls and times < _FEWEST_TIMES
        if is_main and len(own) == 2:
            return [Comparison(one, other, own[one] - own[other], True) for one, other in (own, reversed(own))]
        if is_main or len(own) > _MOST_PAIRED:
            whole = np.sum(list(own.values()), axis=0)
            found += [
                Comparison(name, REST, one - (whole - one) / (len(own) - 1), is_main) for name, one in own.items()
            ]
        if len(own) <= _MOST_PAIRED:
            found += [Comparison(later, first, own[later] - own[first], False) for first, later in combinations(own, 2)]
        return found

    @cached_property
    def _wanted(self) -> list[Comparison]:
        if not (found := self._unadjusted()):
            return []
        labels = [one.condition for one in found if one.is_main]
        if len(set(labels)) < len(labels):
            raise InputError(f"--contrast: the comparisons are called {listed(labels, 10)}. Give each its own name.")
        of_means = self._means.T @ np.column_stack([one.weights for one in found])
        weights = estimator(self.model, np.pad(of_means, ((0, self._adjustments.shape[1]), (0, 0))))
        return [one._replace(weights=column) for one, column in zip(found, weights.T, strict=True)]

    @cached_property
    def comparisons(self) -> list[Comparison]:
        """Contrasts, each condition against its controls or else the rest, and then conditions with each other."""
        return [one for one in self._wanted if not np.isnan(one.weights).any()]

    @cached_property
    def weights(self) -> Floats:
        """Samples x comparisons."""
        return np.column_stack([one.weights for one in self.comparisons])

    def filled(self, values: Floats) -> Floats:
        """With each missing value replaced by the feature's mean in the sample's group, or else in all samples."""
        if not np.isnan(values).any():
            return values
        filled, overall = values.copy(), np.nan_to_num(_row_means(values))
        for members in indicators(self.groups).T > 0:
            own, mean = values[:, members], _row_means(values[:, members])
            filled[:, members] = np.where(np.isnan(own), np.where(np.isnan(mean), overall, mean), own)
        return filled

    def changes(self, values: Floats) -> Floats:
        """Without the traits' effects, and against each sample's controls, or else against each feature's mean."""
        if self.traits:
            apart = self._adjustments - self._means @ np.linalg.pinv(self._means) @ self._adjustments
            fit = np.linalg.pinv(np.where(np.abs(apart) < 1e-10, 0, apart), rtol=1e-10).T.astype(values.dtype)
            values = values - self.filled(values) @ fit @ self._adjustments.T.astype(values.dtype)
        if not self.has_controls:
            return values if self.is_ratio else values - _row_means(values)
        changes = values.copy()
        for pool in set(self._baselines):
            members = [baseline == pool for baseline in self._baselines]
            changes[:, members] -= _row_means(values[:, self.samples.index.isin(pool)])
        return changes

    @property
    def lack_of_replicates(self) -> str:
        sizes = self.samples.condition.value_counts().sort_index()
        return f"too few samples to estimate the noise: {listed((f'{name} has {n}' for name, n in sizes.items()), 10)}"

    def summary(self) -> list[str]:
        """What was read, for the user to check: each condition's samples, and what is compared and adjusted for."""
        if self.is_contrasts:
            return [f"Design: the results of {counted(len(self.samples), 'comparison')}, without replicates."]
        by_condition = self.samples.groupby("condition").groups
        lines = [
            f"{'Samples' if name == 'all' else name} ({len(names):,}): {listed(names, 8)}"
            for name, names in by_condition.items()
        ]
        kinds = [
            f"{name} ({'continuous' if column.dtype == float else f'{column.nunique()} levels'})"
            for name, column in self.samples[list(self.traits)].items()
        ]
        main = [
            one.condition if one.reference == ZERO else f"{one.condition} against {one.reference}"
            for one in self.comparisons
            if one.is_main
        ]
        adjusted = f", adjusted for {' and '.join(kinds)}" if kinds else ""
        return [f"{listed(lines, 12, '; ')}.", f"Design: {listed(main, 8, '; ') or 'no comparison'}{adjusted}."]
