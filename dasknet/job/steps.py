"""A job's sections as steps for the engine: their settings, and which waits for which."""

from dataclasses import replace
from typing import Any

from dasknet import driver
from dasknet.analyses import ANALYSES
from dasknet.engine.order import Step
from dasknet.engine.run import Run
from dasknet.errors import InputError
from dasknet.job.file import Job, Section, within
from dasknet.store.results import Result

# For each analysis: those whose tables it reads, unless it sets one of these keys.
FEEDS = {
    "modules": (("binding",), ("binding",)),
    "network": (("peaks",), ("chip", "peak_matrix")),
    "enrich": (("modules", "network"), ("signatures",)),
    "survival": (("modules", "network"), ("signatures",)),
}


def _step(job: Job, section: Section, data: str) -> Step:
    with within(section.title):
        settings = ANALYSES[section.kind].settings.parse({"seed": job.settings.seed} | section.values, data)
    step = driver.step(section.kind, settings)

    def stage(run: Run, settings: Any) -> Result:
        with within(section.title):
            return step.stage(run, settings)

    return replace(step, stage=stage)


def steps_of(job: Job, data: str) -> list[Step]:
    """Check every section's settings, with relative paths starting from `data`."""
    sections: dict[str, tuple[Section, Step]] = {}
    for section in job.sections:
        step = _step(job, section, data)
        if step.name in sections:
            raise InputError(
                f"{section.title}: its result, {step.name}, would replace that of an earlier table. "
                "Give it another name if the analysis takes one, or else a job and a study of its own."
            )
        sections[step.name] = section, step
    steps = []
    for section, step in sections.values():
        feeders, own_inputs = FEEDS.get(section.kind, ((), ()))
        after = tuple(name for name, (other, _) in sections.items() if other.kind in feeders)
        steps.append(step if section.values.keys() & own_inputs else replace(step, after=after))
    return steps
