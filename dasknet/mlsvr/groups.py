"""Groups of regulators that the data cannot tell apart, such as the members of a family with like motifs.

This is the conditional analysis of association studies (Yang et al. 2012). Going down the ranking, a regulator leads a
group of its own unless the leaders before it explain most of its targets' response, and leave nothing significant.
"""

import numpy as np
from scipy.sparse import csc_array
from scipy.special import chdtrc

from dasknet.mlsvr.activities.regulons import Regulons
from dasknet.numerics.arrays import Flags, Floats, Integers
from dasknet.numerics.fdr import SIGNIFICANT

MOST_CANDIDATES = 4000
_RIDGE = 1e-3


def grouped(
    points: Floats, binding: csc_array, responds: Flags, score: Floats, expressed: Floats, twins: Integers
) -> Integers:
    """Each regulator's leader. `points` is genes x components of the response.

    The regulators whose targets respond are grouped, and so are `twins`. Absent ones come last.
    """
    order = np.lexsort([-score, expressed == 0])
    first_twin = np.empty(len(order), int)
    first_twin[twins[order[::-1]]] = order[::-1]
    candidates = order[responds[order]][:MOST_CANDIDATES]
    return _leaders(points, binding, candidates, int((expressed[candidates] != 0).sum()))[first_twin[twins]]


def _leaders(points: Floats, binding: csc_array, candidates: Integers, may_lead: int) -> Integers:
    """The `candidates` come best first, and only the first `may_lead` of them can have others follow."""
    leader = np.arange(binding.shape[1])
    if len(candidates) < 2:
        return leader
    regulons = Regulons.of(binding[:, candidates], among_targets=False)
    z = regulons.project(points / points.std(axis=0).clip(1e-12)).T
    correlations, components = regulons.products(regulons), points.shape[1]
    # What the leaders so far leave of each regulon's z, and each regulon's coordinates in the leaders' basis.
    left, axes, leading = z.copy(), np.zeros((0, len(z))), list[int]()
    for place, regulator in enumerate(candidates):
        shared = np.square(axes[:, place]).sum()
        is_distinct = chdtrc(components, left[place] @ left[place] / (1 + _RIDGE - shared)) < SIGNIFICANT / len(leader)
        explained = np.square(z[place] - left[place]).sum()
        signal = max(z[place] @ z[place] - components, np.sqrt(2 * components))
        if leading and not is_distinct and (shared > 1 / 2 or explained > signal / 4):
            pull = np.abs(correlations[place, leading]) * np.sqrt(np.abs(z[leading] @ z[place]) + 1)
            leader[regulator] = candidates[leading[pull.argmax()]]
        elif place < may_lead:
            length = np.sqrt(1 + _RIDGE - shared)
            axis = (correlations[place] - axes[:, place] @ axes) / length
            left -= np.outer(axis, left[place] / length)
            axes = np.vstack([axes, axis])
            leading.append(place)
    return leader
