"""Every regulator's activity in every sample."""

import pandas as pd

from dasknet.engine.run import Run
from dasknet.mlsvr.activities import activities
from dasknet.mlsvr.tasks.inputs import stored_binding
from dasknet.store.bundle import Bundle


def estimate_activities(run: Run, profiles: Bundle, binding: Bundle) -> tuple[pd.DataFrame, pd.DataFrame]:
    axes = pd.Index(profiles.names("samples"), name="sample"), pd.Index(binding.names("regulators"), name="regulator")
    activity, z = activities(profiles.array("expression"), stored_binding(binding))
    return pd.DataFrame(activity, *axes), pd.DataFrame(z, *axes)
