"""A prior's regulons, as the columns of a linear model of expression."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csc_array, diags_array

from dasknet.numerics.arrays import Floats
from dasknet.numerics.products import cross_products

CROWDING = 0.35
"""A site counts (1 + its gene's regulators)^-CROWDING: a gene that all regulators bind says little about any one."""
BACKGROUND_REGULATORS = 30
"""With this many regulators, half of the background is the prior's targets and half is all genes alike."""


@dataclass(frozen=True)
class Regulons:
    """The columns X = (S - b 1'S) / lengths, for the weighted sites S and a background b that sums to 1.

    Priors list well-studied genes, and such genes respond more than others. A regulon is therefore compared with the
    prior's other targets, which b stands for, and not with the whole genome.
    """

    sites: csc_array
    """Genes x regulators: S."""
    background: Floats
    """For each gene: b."""
    strengths: csc_array
    """Genes x regulators: the binding as given, in units of each regulator's typical site."""
    presence: Floats | float = 1.0
    """The length of each column. One of 0.1 has 100 times the ridge, and so yields its targets to the others."""

    @classmethod
    def of(cls, binding: Floats | csc_array, presence: Floats | float = 1.0, among_targets: bool = True) -> "Regulons":
        """From genes x regulators signed strengths. Without `among_targets`, the background is all genes alike."""
        given = csc_array(binding, dtype=np.float64)
        typical = np.sqrt(ratio(given.power(2).sum(axis=0), given.count_nonzero(axis=0)))
        strengths = csc_array(given @ diags_array(ratio(np.ones(len(typical)), typical)))
        sites = csc_array(diags_array((1 + abs(strengths).sum(axis=1)) ** -CROWDING) @ strengths)
        use = abs(sites).sum(axis=1) * among_targets
        return cls(sites, _towards_uniform(use, np.count_nonzero(typical)), strengths, presence)

    @cached_property
    def totals(self) -> Floats:
        return np.asarray(self.sites.sum(axis=0))

    @cached_property
    def _squares(self) -> Floats:
        return np.asarray(self.sites.power(2).sum(axis=0))

    @cached_property
    def inverse_lengths(self) -> Floats:
        """0 for a regulator that binds no gene, or all alike."""
        shared, b = self.sites.T @ self.background, self.background
        variation = self._squares - 2 * self.totals * shared + self.totals**2 * (b @ b)
        varies = self.strengths.sum(axis=0) ** 2 < (1 - 1e-9) * len(b) * self.strengths.power(2).sum(axis=0)
        return ratio(self.presence * (varies & (variation > 1e-9 * self._squares)), np.sqrt(variation.clip(0)))

    @cached_property
    def leverage(self) -> Floats:
        """Each gene's share in the variance of a regulon that is drawn at random from the prior's sites."""
        use = self.sites.power(2) @ ratio(np.ones(len(self._squares)), self._squares)
        return _towards_uniform(use, np.count_nonzero(self._squares))

    @cached_property
    def sizes(self) -> Floats:
        """How many equally weighted targets each regulon is worth, or non-targets if they are fewer."""
        targets = ratio(self._squares**2, self.sites.power(4).sum(axis=0)).clip(1)
        return np.asarray(np.minimum(targets, (len(self.background) - targets).clip(1)))

    def project(self, values: Floats) -> Floats:
        """(X'Y)': from genes x samples to samples x regulators."""
        centred = (self.sites.T @ values).T - np.outer(self.background @ values, self.totals)
        return np.asarray(centred * self.inverse_lengths)

    def products(self, other: "Regulons") -> Floats:
        """X'X of two priors on the same genes: the correlations between their regulons."""
        products = self._times(other.sites) - np.outer(self.project(other.background[:, None]), other.totals)
        return np.asarray(products * other.inverse_lengths)

    def responses(self) -> Floats:
        """Regulators x regulators: what each column of X sees when a regulator moves its typical target by 1."""
        return self._times(self.strengths)

    def _times(self, columns: csc_array) -> Floats:
        products = cross_products(self.sites, columns)
        products -= np.outer(self.totals, columns.T @ self.background)
        return np.asarray(products * self.inverse_lengths[:, None])


def _towards_uniform(use: Floats, regulators: int | np.integer) -> Floats:
    """Genes' shares of `use`, mixed with equal shares: a few regulators say little about the usual target."""
    shares = regulators**2 * ratio(use, use.sum()) + BACKGROUND_REGULATORS**2 / len(use)
    return np.asarray(shares / shares.sum())


def ratio(above: Floats, below: Floats | np.floating) -> Floats:
    """A quotient that is 0 where there is nothing to divide by."""
    return np.asarray(above / np.where(below > 0, below, np.inf))
