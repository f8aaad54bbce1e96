"""Running one analysis from a user's values, for the command line and the Python functions alike."""

from collections.abc import Mapping
from typing import Any

from dasknet.analyses import ANALYSES
from dasknet.settings.base import Execution


def analyse(name: str, values: Mapping[str, Any], quiet: bool = False) -> tuple[Execution, list[str]]:
    """Check the values, run the analysis, and return where it ran and what it found."""
    analysis = ANALYSES[name]
    execution = Execution.parse({key: value for key, value in values.items() if key in Execution.model_fields})
    settings = analysis.settings.parse({k: v for k, v in values.items() if k not in Execution.model_fields})

    from dasknet.engine.session import open_session

    with open_session(execution, quiet) as session:
        session.analyse(settings.result_name(name), analysis.stage, settings)
    return execution, session.findings
