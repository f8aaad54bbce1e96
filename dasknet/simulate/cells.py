"""Single cells of several types, from donors with and without a treatment, with known regulators."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, vstack

from dasknet.numerics.arrays import Floats, blocks
from dasknet.numerics.streams import stream

_CELLS_AT_ONCE = 5000


@dataclass(frozen=True)
class SimulatedCells:
    """The regulator `markers[t]` is active in the cell type t, and `responder` in the treated cells of the first."""

    obs: pd.DataFrame
    """`cell_type`, `donor` and `condition`."""
    genes: pd.Index
    binding: pd.DataFrame
    markers: dict[str, str]
    responder: str
    profiles: Floats
    """Kinds of cell x genes: the cumulative shares of a cell's reads."""
    reads: int
    seed: int

    def counts(self, cells: slice) -> csr_array:
        """Some of the cells. They can be made a block at a time, and each block has its own random stream."""
        kinds = self.obs.groupby(list(self.obs.columns), observed=False).ngroup().to_numpy()[cells]
        generator = stream(self.seed, "cells", str(cells.start))
        depths = np.rint(self.reads * generator.lognormal(0, 0.3, len(kinds))).astype(np.int64)
        owners = np.repeat(np.arange(len(kinds), dtype=np.int32), depths)
        genes, of_read = np.empty(len(owners), np.int32), kinds[owners]
        for kind in np.unique(kinds):
            own = np.flatnonzero(of_read == kind)
            genes[own] = self.profiles[kind].searchsorted(generator.random(len(own)))
        return csr_array((np.ones(len(genes), np.float32), (owners, genes)), (len(kinds), len(self.genes)))

    def anndata(self) -> Any:
        import anndata

        counts = vstack([self.counts(cells) for cells in blocks(len(self.obs), _CELLS_AT_ONCE)], format="csr")
        return anndata.AnnData(counts, self.obs.copy(), pd.DataFrame(index=self.genes))


def simulate_cells(
    cells: int = 2000,
    genes: int = 1000,
    regulators: int = 30,
    types: int = 3,
    donors: int = 6,
    reads: int = 800,
    seed: int = 0,
) -> SimulatedCells:
    """Each regulator has about 40 targets, which double where it is active. Donors differ in every regulon."""
    generator = stream(seed, "cell study")
    names = pd.Index([f"G{number:05}" for number in range(genes)])
    factors = pd.Index([f"TF{number:03}" for number in range(1, regulators + 1)])
    sites = (generator.random((genes, regulators)) < 40 / genes) * generator.choice([1, 1, 1, -1], (genes, regulators))
    levels = {
        "cell_type": [f"type {number}" for number in range(1, types + 1)],
        "donor": [f"donor {number}" for number in range(1, donors + 1)],
        "condition": ["control", "treated"],
    }
    activity = np.zeros((types, donors, 2, regulators)) + generator.normal(0, 0.12, (donors, 1, regulators))
    activity[np.arange(types), :, :, np.arange(types)] += 1
    activity[0, :, 1, types] += 1
    rates = np.exp2(activity.reshape(-1, regulators) @ sites.T + generator.normal(0, 1.8, genes)).cumsum(axis=1)
    obs = pd.DataFrame(
        {
            name: pd.Categorical.from_codes(generator.integers(len(own), size=cells), pd.Index(own))
            for name, own in levels.items()
        },
        [f"cell {number}" for number in range(cells)],
    )
    targets, sources = np.nonzero(sites)
    binding = pd.DataFrame({"source": factors[sources], "target": names[targets], "weight": sites[targets, sources]})
    markers = dict(zip(levels["cell_type"], factors, strict=False))
    return SimulatedCells(obs, names, binding, markers, factors[types], rates / rates[:, -1:], reads, seed)
