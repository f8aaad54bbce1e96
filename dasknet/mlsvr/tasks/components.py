"""The principal components of a condition's samples, which the regulators' test and the vote both start from."""

from dasknet.engine.task import Output, task
from dasknet.mlsvr.components import components
from dasknet.store.bundle import Bundle


@task("Finding components", memory=lambda profiles: 3 * profiles.nbytes, scores=("gene", "component"))
def find_components(profiles: Bundle) -> Output:
    scores, axes = components(profiles.array("expression"))
    return {"scores": scores, "axes": axes, "shape": scores.shape}
