"""What the model knows of each gene."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pandas as pd
from scipy.special import stdtr

from dasknet.mlsvr.comparisons.responses import directions, normal_scores
from dasknet.network.course.points import Points
from dasknet.network.course.replicates import Profiles
from dasknet.network.hubs.candidates import Candidates
from dasknet.network.model.activities import Activities, from_occupancy
from dasknet.network.model.priors import strata
from dasknet.numerics.arrays import Axes, Flags, Floats, Integers
from dasknet.numerics.streams import stream_key


def bound_at(bound: Flags | None, binding: Floats | Flags, times: int) -> Flags:
    """genes x times x regulators, also where the binding has no times."""
    return np.repeat(binding[:, None] != 0, times, axis=1) if bound is None else bound


def _moved(profiles: Profiles) -> Floats:
    """What `modules` would make of each gene in a comparison of each time with the first."""
    points = profiles.points
    averaging = points.by_time(np.eye(len(points.time)))
    contrasts = (averaging - averaging[:, :1])[:, 1:]
    error = np.sqrt(np.outer(profiles.squares / profiles.df, 1 / points.weight @ contrasts**2))
    t = profiles.means @ contrasts / error
    z = normal_scores(t, 2 * stdtr(profiles.df[:, None], -np.abs(t)))
    return np.column_stack([np.zeros(len(z)), *(directions(own, own) for own in z.T)]).astype(np.float32)


@dataclass(frozen=True)
class Genes:
    means: Annotated[Floats, Axes("gene", "point")]
    """About each gene's own mean."""
    squares: Annotated[Floats, Axes("gene")]
    df: Annotated[Floats, Axes("gene")]
    """As in `Profiles`."""
    binding: Annotated[Floats, Axes("gene", "regulator")]
    """Signed, with a mean size of 1 where a regulator binds."""
    stratum: Annotated[Integers, Axes("gene")]
    key: Annotated[Integers, Axes("gene")]
    """Of the gene's random stream."""
    moved: Annotated[Floats, Axes("gene", "time")]
    """The probability that the gene has changed since the start, signed as the change. See `_moved`."""
    bound: Annotated[Flags | None, Axes("gene", "time", "regulator")] = None
    occupancy: Annotated[Floats | None, Axes("gene", "factor", "point")] = None
    measured: tuple[int, ...] = ()
    """The regulators whose occupancy that is."""

    @classmethod
    def of(cls, names: pd.Index, profiles: Profiles, candidates: Candidates, rates: bool, seed: int) -> "Genes":
        level = profiles.means.mean(axis=1)
        occupancy = [
            from_occupancy(heights, times, profiles.points, rates) for times, heights in candidates.occupancy.values()
        ]
        return cls(
            profiles.means - level[:, None],
            profiles.squares,
            profiles.df,
            candidates.relative_binding,
            strata(profiles.abundance),
            np.array([stream_key(seed, "dynamics", name) for name in names]),
            _moved(profiles),
            candidates.bound,
            np.stack(occupancy, axis=1, dtype=np.float32) if occupancy else None,
            tuple(map(candidates.regulators.index, candidates.occupancy)),
        )

    def bound_at(self, times: int) -> Flags:
        return bound_at(self.bound, self.binding, times)

    def felt(self, shared: Activities, points: Points) -> Activities:
        """The `shared` activities as each gene feels them: genes (or one for all) x points x regulators.

        A hub acts only while it is bound, and a factor that was measured over time acts by its occupancy at the gene.
        """
        reach = np.ones((1, *shared.values.T.shape))
        if self.bound is not None:
            reach = reach * (self.bound[:, points.time_index] | (self.binding == 0)[:, None])
        if self.occupancy is not None:
            reach[:, :, self.measured] = self.occupancy.mT
        return Activities(reach * shared.values.T, np.abs(reach) * shared.error.T)

    def typical_activities(self, shared: Floats) -> Floats:
        """regulators x points: those of the average gene."""
        typical = shared.copy()
        if self.occupancy is not None:
            typical[list(self.measured)] *= self.occupancy.mean(axis=0)
        return typical
