"""Every regulator's activity in every sample, from one joint fit of a prior's regulators.

For a sample y (genes) and regulons X (genes x regulators, each column centred and of unit length), the ridge fit is

    a = W y,  W = (X'X + ridge I)^-1 X'.

A regulator's activity is its entry of a with the shrinkage undone. Its z is that entry over its standard deviation
when the prior's sites are shuffled.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, NamedTuple

import numpy as np
from scipy.sparse import csc_array

from dasknet.mlsvr.activities.calibration import centred, independent_samples, swing, with_normal_tails
from dasknet.mlsvr.activities.regulons import Regulons, ratio
from dasknet.numerics.arrays import Axes, Floats

RIDGES = np.geomspace(1, 1000, 31)
"""In units of a regulon's own length. The least is enough to share credit between any number of copies of a motif."""
CAUTION = 2.0
"""Times the likeliest ridge. The likelihood takes genes for independent, and so overrates what a fit can tell apart."""


class Activities(NamedTuple):
    """`activity` is the log change of a target of typical binding strength."""

    activity: Annotated[Floats, Axes("sample", "regulator")]
    z: Annotated[Floats, Axes("sample", "regulator")]


class Spectrum(NamedTuple):
    """The part of the fit that depends on the prior alone: the eigenvalues and eigenvectors V of X'X."""

    values: Annotated[Floats, Axes("component")]
    vectors: Annotated[Floats, Axes("regulator", "component")]
    responses: Annotated[Floats, Axes("regulator", "component")]
    """V'X' times each regulator's binding."""

    @classmethod
    def of(cls, regulons: Regulons) -> "Spectrum":
        values, vectors = np.linalg.eigh(regulons.products(regulons))
        return cls(values.clip(0), vectors, regulons.responses().T @ vectors)


@dataclass(frozen=True)
class JointFit:
    regulons: Regulons
    spectrum: Spectrum
    ridge: float

    @classmethod
    def learn(cls, expression: Floats, regulons: Regulons, spectrum: Spectrum | None = None) -> "JointFit":
        """Choose the ridge by the marginal likelihood of genes x samples changes.

        It is the ratio of the noise to the variance of the activities, so a prior that explains little is fitted
        almost one regulator at a time.
        """
        spectrum = spectrum or Spectrum.of(regulons)
        changes, _ = centred(expression)
        explained = (regulons.project(ratio(changes, np.linalg.norm(changes, axis=0))) @ spectrum.vectors) ** 2
        likeliest = RIDGES / CAUTION
        residual = (1 - explained @ (1 / np.add.outer(spectrum.values, likeliest))).clip(1e-9)
        complexity = np.log1p(np.outer(spectrum.values, 1 / likeliest)).sum(axis=0)
        deviance = len(changes) * np.log(residual).mean(axis=0) + complexity
        return cls(regulons, spectrum, float(RIDGES[deviance.round(6).argmin()]))

    @cached_property
    def _inverse(self) -> Floats:
        return 1 / (self.spectrum.values + self.ridge)

    @cached_property
    def lengths(self) -> Floats:
        """Of the rows of W; 0 for a regulator that the prior says nothing about."""
        squares = self.spectrum.vectors**2 @ (self.spectrum.values * self._inverse**2)
        return np.asarray(np.sqrt(squares) * (self.regulons.inverse_lengths > 0))

    @cached_property
    def units(self) -> Floats:
        """The score of a regulator whose activity is 1."""
        return ratio((self.spectrum.vectors * self.spectrum.responses) @ self._inverse, self.lengths)

    def unmixing(self) -> Floats:
        """Regulators x regulators: takes X'y to the scores."""
        return ratio(self.spectrum.vectors * self._inverse @ self.spectrum.vectors.T, self.lengths[:, None])

    def scores(self, values: Floats) -> Floats:
        """W, with rows of unit length, applied to genes x samples values. Returns samples x regulators."""
        return self._scores(self.regulons.project(values) @ self.spectrum.vectors)

    def _scores(self, projected: Floats) -> Floats:
        return ratio(projected * self._inverse @ self.spectrum.vectors.T, self.lengths)

    def standardised(self, changes: Floats) -> tuple[Floats, Floats]:
        """The scores of centred samples, and each sample's noise: the standard deviation of a shuffled regulon's."""
        projected = self.regulons.project(changes) @ self.spectrum.vectors
        inverse, squares = self._inverse, changes**2
        residual = squares.sum(axis=0) - projected**2 @ (inverse + self.ridge * inverse**2)
        freedom = max(len(changes) - 1 - (1 - (self.ridge * inverse) ** 2).sum(), 1e-9)
        at_targets = ratio(self.regulons.leverage @ squares, squares.mean(axis=0))
        return self._scores(projected), np.sqrt(residual.clip(0) / freedom * at_targets)

    def apply(self, expression: Floats) -> Activities:
        """Activities of a block of samples, each on its own, with z not yet divided by its `swing`."""
        changes, observed_share = centred(expression)
        scores, noise = self.standardised(changes)
        z = with_normal_tails(ratio(scores, noise[:, None]), changes, self.regulons.leverage, self.regulons.sizes)
        return Activities(ratio(scores, np.outer(observed_share, self.units)), z)


def activities(expression: Floats, binding: Floats | csc_array) -> Activities:
    """Activities from genes x samples log changes (NaN where missing) and genes x regulators signed strengths.

    A regulator that binds no gene, or all alike, gets zeros.
    """
    activity, z = JointFit.learn(expression, Regulons.of(binding)).apply(expression)
    return Activities(activity, z / swing(z, independent_samples(expression)))
