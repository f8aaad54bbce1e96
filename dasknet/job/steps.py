"""A job's sections as steps for the engine: their settings, and which waits for which."""

from dataclasses import replace
from typing import Any

from dasknet.analyses import ANALYSES
from dasknet.engine.order import Step
from dasknet.engine.run import Run
from dasknet.errors import InputError
from dasknet.job import driver
from dasknet.job.feeds import check_early, fed_values, feeders
from dasknet.job.file import Job, Section, within
from dasknet.settings.base import to_list
from dasknet.store.results import Result


def _step(job: Job, section: Section, data: str) -> Step:
    values: dict[str, Any] = {"seed": job.settings.seed}
    columns = []  # What a feeder says of a table's columns goes with the table.
    with within(section.title):
        for feeder in feeders(section, job.sections):
            values |= (fed := fed_values(feeder))
            given = to_list(feeder.values.get("columns", []))
            columns += [entry for entry in given if str(entry).partition(":")[0].replace("-", "_") in fed]
        values |= section.values | {"columns": [*columns, *to_list(section.values.get("columns", []))]}
        settings = ANALYSES[section.kind].settings.parse(values, data)
    step = driver.step(section.kind, settings)

    def stage(run: Run, settings: Any) -> Result:
        with within(section.title):
            check_early(section.kind, settings)
            result: Result = step.stage(run, settings)
            return result

    return replace(step, stage=stage)


def steps_of(job: Job, data: str) -> list[Step]:
    """A step for each section, with its settings checked. Relative paths start from `data`."""
    steps = {section.title: _step(job, section, data) for section in job.sections}
    taken: set[str] = set()
    for title, step in steps.items():
        if step.name in taken:
            raise InputError(
                f"{title}: its result, {step.name}, would replace that of an earlier table. "
                "Give it another name if the analysis takes one, or else a job and a study of its own."
            )
        taken.add(step.name)
    return [
        replace(steps[section.title], after=tuple(steps[other.title].name for other in feeders(section, job.sections)))
        for section in job.sections
    ]
