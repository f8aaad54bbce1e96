"""Each regulator's targets: for now, the genes that the prior says it binds."""

import pandas as pd

from dasknet.engine.run import Run
from dasknet.mlsvr.tasks.inputs import stored_binding
from dasknet.store.bundle import Bundle


def find_targets(
    run: Run, profiles: Bundle, binding: Bundle, seed: int, min_probability: float
) -> tuple[pd.DataFrame, pd.DataFrame]:
    pairs = stored_binding(binding).tocoo()
    names = {"source": binding.array("regulators")[pairs.col], "target": binding.array("genes")[pairs.row]}
    edges = pd.DataFrame({key: value.tolist() for key, value in names.items()})
    edges = edges.assign(weight=pairs.data, probability=1.0, votes=0.0, prior=pairs.data)
    return edges, pd.DataFrame({"regulator": binding.names("regulators")})
