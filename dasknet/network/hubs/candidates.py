"""Which genes each regulator may act on, and when."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from dasknet.binding.factors import Factor
from dasknet.numerics.arrays import Flags, Floats, Integers

PAIRS = 2_000_000
FEWEST_REGULATORS = 200
BOUND_SHARE = 0.25
"""A gene is bound at the times when its peaks weigh more than this share of what they weigh at their most."""
TETHERED = 0.5
"""What a peak of the root counts for without the root's motif."""


@dataclass(frozen=True)
class Candidates:
    """The edges that the model may find."""

    regulators: list[str]
    binding: Floats
    """genes x regulators, signed, 0 where there can be no edge."""
    bound: Flags | None = None
    """genes x times x regulators, where binding changes over time."""
    occupancy: dict[str, tuple[Floats, Floats]] = field(default_factory=dict)
    """For factors with ChIP-seq at several times: those times, and genes x times."""
    second_layer: Flags | None = None
    """genes x times, where ChIP-seq decides it."""
    aliases: list[tuple[str, str]] | None = None
    """Pairs of names for one gene, by which to find a regulator's own."""
    own_gene: Integers = field(default_factory=lambda: np.zeros(0, int))
    """Each regulator's position among the genes, or -1."""
    root: str | None = None

    @property
    def relative_binding(self) -> Floats:
        """Each regulator's binding over its mean size where it binds."""
        typical = np.abs(self.binding).sum(axis=0) / np.count_nonzero(self.binding, axis=0)
        return np.asarray(self.binding / typical, np.float32)

    def only(self, kept: Flags) -> "Candidates":
        names = [name for name, is_kept in zip(self.regulators, kept, strict=True) if is_kept]
        return replace(
            self,
            regulators=names,
            binding=self.binding[:, kept],
            bound=None if self.bound is None else self.bound[:, :, kept],
            occupancy={name: levels for name, levels in self.occupancy.items() if name in names},
        )


def most_regulators(genes: int) -> int:
    """How many genes are tried as regulators where none are named: up to `PAIRS` pairs, which take minutes."""
    return min(genes, max(PAIRS // genes, FEWEST_REGULATORS))


def from_peaks(
    links: csr_array, factors: dict[str, Factor], motifs: dict[str, Flags], times: Floats, motif_only: bool
) -> Candidates:
    """`links` is genes x peaks, weighted by distance. The root is the first of `factors`.

    `motifs` says which peaks hold each hub's motif. A hub without its own ChIP-seq binds where such a peak of the root
    is present. With `motif_only`, so does the root.
    """
    root = next(iter(factors))
    regulators = list(dict.fromkeys([*factors, *motifs]))
    present = {name: factor.around(times) for name, factor in factors.items()}
    own_motif = motifs.get(root, np.ones(links.shape[1], bool))
    binding, bound, occupancy = [], [], {}
    for name in regulators:
        measured = name if name in factors else root
        counted = np.ones(links.shape[1]) if name in factors else motifs[name].astype(float)
        if name == root:
            counted = np.where(own_motif, 1, 0 if motif_only else TETHERED)
        factor = factors[measured]
        over_time = links @ (present[measured] * (factor.size * counted)[:, None])
        binding.append(over_time.max(axis=1))
        bound.append(over_time > BOUND_SHARE * binding[-1][:, None])
        if name in factors and factor.changes and binding[-1].any():
            occupancy[name] = factor.times, links @ (factor.strength * counted[:, None])
    second_layer = links @ (present[root] & own_motif[:, None]) > 0
    return Candidates(regulators, np.column_stack(binding), np.stack(bound, axis=2), occupancy, second_layer)


def hub_targets(bound: Flags, hubs: list[str], times: Floats) -> pd.DataFrame:
    """The paper's Table 1: how many genes each hub binds at each time, and at all of them."""
    return pd.DataFrame(
        {
            "hub": np.repeat(hubs, len(times)),
            "time": np.tile(times, len(hubs)),
            "n_targets": bound.sum(axis=0).T.ravel(),
            "n_common": bound.all(axis=1).sum(axis=0).repeat(len(times)),
        }
    )


def overlaps(members: dict[str, Flags], times: Floats) -> pd.DataFrame:
    """For each named set (items x times), the number of items that two times share."""
    pairs = {"time": np.repeat(times, len(times)), "other_time": np.tile(times, len(times))}
    tables = [
        pd.DataFrame({"of": name, **pairs, "n_shared": (own.T.astype(np.float64) @ own).ravel().astype(int)})
        for name, own in members.items()
    ]
    return pd.concat(tables, ignore_index=True)
