"""The test of one module against every term."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from dasknet.enrichment.hypergeometric import upper_tail
from dasknet.numerics.arrays import Array, Axes, Flags, Floats, Integers
from dasknet.numerics.fdr import q_values


@dataclass(frozen=True)
class GeneSets:
    """Which genes each term has."""

    genes: Annotated[list[str], Axes("gene")]
    members: Annotated[sparse.csr_array, Axes("gene", "term")]

    @cached_property
    def sizes(self) -> Integers:
        return np.bincount(self.members.indices, minlength=self.members.shape[1])

    @cached_property
    def gene_names(self) -> pa.Array:
        return pa.array(self.genes, pa.string())


class Enrichment:
    """A module of n genes shares k with a term of K, in a background of N. Arrays run over the terms.

    p = P(X >= k) for a hypergeometric X. The q-value is Benjamini and Hochberg's over all the terms, with or
    without an overlap: leaving out those without would make it too small.
    """

    def __init__(self, terms: GeneSets, genes: Integers) -> None:
        self.terms, self.genes = terms, genes
        self._members = terms.members[genes]
        self.overlap = np.bincount(self._members.indices, minlength=len(terms.sizes))
        base = len(genes) + 1
        distinct, inverse = np.unique(terms.sizes * base + self.overlap, return_inverse=True)
        self.p_value = upper_tail(distinct % base, distinct // base, len(genes), len(terms.genes))[inverse]
        self.q_value = q_values(self.p_value)

    def ranked(self, wanted: Flags) -> Integers:
        """Some terms, most significant first."""
        found = np.flatnonzero(wanted)
        return found[np.argsort(self.p_value[found], kind="stable")]

    def _odds_ratio(self, chosen: Integers) -> Floats:
        """With Haldane's half added to each cell, so that it is always finite."""
        k, size, n = self.overlap[chosen], self.terms.sizes[chosen], len(self.genes)
        neither = len(self.terms.genes) - size - n + k
        return np.asarray((k + 0.5) * (neither + 0.5) / ((size - k + 0.5) * (n - k + 0.5)))

    def _shared_genes(self, chosen: Integers) -> Array:
        shared = self._members.tocsc()[:, chosen]
        names = self.terms.gene_names.take(self.genes[shared.indices])
        return np.asarray(pc.binary_join(pa.ListArray.from_arrays(shared.indptr.astype(np.int32), names), ";"))

    def columns(self, chosen: Integers) -> dict[str, Array]:
        """The results for some terms."""
        return {
            "term": chosen,
            "overlap": self.overlap[chosen],
            "term_size": self.terms.sizes[chosen],
            "expected": self.terms.sizes[chosen] * len(self.genes) / len(self.terms.genes),
            "odds_ratio": self._odds_ratio(chosen),
            "p_value": self.p_value[chosen],
            "q_value": self.q_value[chosen],
            "genes": self._shared_genes(chosen),
        }
