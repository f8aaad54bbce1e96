"""The principal components of a condition's samples, which the regulators' test and the vote both start from."""

from dasknet.engine.cost import Cost
from dasknet.engine.task import task
from dasknet.mlsvr.components.decomposition import MOST_COMPONENTS, Components, components
from dasknet.mlsvr.inputs.records import Profiles
from dasknet.store.records import Stored


def decomposing(genes: int, samples: int) -> Cost:
    return Cost(genes * samples * (1e-8 + 2e-11 * min(samples, 6 * MOST_COMPONENTS)), 12 * genes * samples)


@task("Finding components", lambda profiles: decomposing(*profiles.read().shape))
def find_components(profiles: Stored[Profiles]) -> Components:
    return components(profiles.read().expression)
