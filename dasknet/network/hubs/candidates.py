"""Which genes each regulator may act on, and when."""

from dataclasses import dataclass, field, replace

import numpy as np

from dasknet.numerics.arrays import Flags, Floats, Integers

PAIRS = 2_000_000
FEWEST_REGULATORS = 200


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
    covered: Flags | None = None
    """The genes at which binding would have been seen, if not all."""
    is_measured: Flags | None = None
    """times x regulators: whether the binding was measured around then, or is carried over from another time."""

    @property
    def is_covered(self) -> Flags:
        return np.ones(len(self.binding), bool) if self.covered is None else self.covered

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
            is_measured=None if self.is_measured is None else self.is_measured[:, kept],
            occupancy={name: levels for name, levels in self.occupancy.items() if name in names},
        )


def most_regulators(genes: int) -> int:
    """How many genes are tried as regulators where none are named: up to `PAIRS` pairs, which take minutes."""
    return min(genes, max(PAIRS // genes, FEWEST_REGULATORS))
