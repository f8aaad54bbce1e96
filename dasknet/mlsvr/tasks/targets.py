"""Each regulator's targets: calibrate the ranks of the votes, and list the edges."""

import numpy as np
import pandas as pd

from dasknet.engine.run import Run
from dasknet.engine.shared import shared
from dasknet.engine.task import Output, task
from dasknet.guards import memory
from dasknet.mlsvr.inputs.tasks.preparing import stored_binding
from dasknet.mlsvr.tables import MEMBER
from dasknet.mlsvr.targets import edges as targets
from dasknet.mlsvr.targets.probabilities import Curves, fit_curves, ranks
from dasknet.mlsvr.targets.similarity import directions
from dasknet.mlsvr.targets.vote import Votes, binding_sites
from dasknet.mlsvr.tasks.votes import edges_bytes, vote
from dasknet.numerics.arrays import Floats
from dasknet.store.bundle import Bundle, joined

_CURVE = ("regulator", "bin")
_DRIVER_COPIES = 3


@task(
    "Calibrating the votes",
    memory=lambda _, binding, voted: 5e7 + 5e4 * binding.value("shape")[1],
    active=("regulator",),
    resemblance=("regulator",),
    bound=_CURVE,
    unbound=_CURVE,
)
def calibrate_votes(components: Bundle, binding: Bundle, voted: list[Bundle]) -> Output:
    genes = binding.value("shape")[0]
    curves = fit_curves(joined(voted, "counts"), genes, components.value("shape")[1])
    return curves._asdict() | {
        "effects": targets.trait_effects(curves, joined(voted, "sites"), genes).tolist(),
        "resemblance": targets.resemblances(joined(voted, "sketch"), curves.active),
    }


@task(
    "Listing targets",
    memory=lambda binding, regulators, *_: 1.5 * edges_bytes(binding, regulators),
    pairs=("edge", "end"),
    values=("edge", "field"),
)
def list_targets(
    binding: Bundle,
    regulators: slice,
    profiles: Floats,
    activities: Bundle,
    voted: Bundle,
    calibration: Bundle,
    min_probability: float,
) -> Output:
    prior = stored_binding(binding, regulators)
    sites = binding_sites(prior)
    found = Votes(*(voted.array(name) for name in Votes._fields))
    curves = Curves(*(calibration.array(name, regulators) for name in Curves._fields))
    places = ranks(found.votes)
    resemblance = calibration.array("resemblance", regulators)
    probability = targets.edge_probabilities(found, places, sites, curves, calibration.value("effects"), resemblance)
    weight = targets.edge_weights(profiles, activities.array("activity", regulators))

    listed = [np.flatnonzero(row >= min_probability) for row in probability]
    genes = np.concatenate(
        [kept[np.argsort(-row[kept], stable=True)] for row, kept in zip(probability, listed, strict=True)]
    )
    sources = np.repeat(np.arange(len(listed)), [len(kept) for kept in listed])
    values = (weight, probability, found.votes, prior.T.toarray())
    return {
        "pairs": np.column_stack([sources + regulators.start, genes]).astype(np.int32),
        "values": np.column_stack([matrix[sources, genes] for matrix in values]),
        "recovery": targets.recovery(places, sites, curves, probability, MEMBER).assign(resemblance=resemblance),
    }


def _profiles(components: Bundle) -> Floats:
    return directions(components.array("scores"), 1)


def find_targets(
    run: Run, components: Bundle, binding: Bundle, activity: pd.DataFrame, min_probability: float
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The edges, by regulator and falling probability; and how well each regulator's hidden sites were recovered.

    `activity` is the samples of `components` x regulators.
    """
    genes, regulators = (pd.Index(binding.names(name)) for name in ("genes", "regulators"))
    voted = vote(run, components, binding)
    calibration = run.one(calibrate_votes, components, binding, voted.parts)
    blocks = zip(voted.groups, voted.parts, strict=True)
    projected = {"activity": activity.to_numpy(np.float32).T @ components.array("axes")}
    moving = shared(_profiles, components), run.put("activity", projected, activity=("regulator", "component"))
    listed = run.map(
        list_targets, [(binding, group, *moving, part, calibration, min_probability) for group, part in blocks]
    )

    size = _DRIVER_COPIES * sum(part.nbytes for part in listed)
    memory.require(size, "The table of edges", "raise --min-probability")
    sources, ends = joined(listed, "pairs").T
    names = {"source": pd.Categorical.from_codes(sources, regulators), "target": pd.Categorical.from_codes(ends, genes)}
    values = dict(zip(("weight", "probability", "votes", "prior"), joined(listed, "values").T, strict=True))
    recovery = pd.concat([part.table("recovery") for part in listed], ignore_index=True)
    recovery.insert(0, "regulator", regulators)
    return pd.DataFrame(names | values, copy=False), recovery.assign(power=voted.power, opposing=voted.opposing)
