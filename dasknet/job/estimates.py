"""Rough costs of a job's analyses, from the sizes of their inputs and the costs that their tasks declare."""

from collections.abc import Sequence
from typing import Any

from dasknet.analyses import ANALYSES
from dasknet.engine.cost import Estimate
from dasknet.engine.order import Step
from dasknet.guards.notes import listening
from dasknet.job.file import Job


def estimates(job: Job, steps: Sequence[Step]) -> dict[str, Estimate]:
    """The cost of each step from scratch, with that of any analysis which it includes and no other step feeds it."""
    found = {}
    with listening(lambda _: None):
        for section, step in zip(job.sections, steps, strict=True):
            settings: Any = step.settings
            kinds = [section.kind]
            if not step.after and section.kind == "modules" and settings.is_scanned:
                kinds.append("binding")
            if not step.after and section.kind == "network" and settings.has_chip:
                kinds.append("peaks")
            found[step.name] = sum((ANALYSES[kind].estimate(settings) for kind in kinds), Estimate())
    return found
