"""Running analyses from a user's values, for the command line, the Python functions and job files alike."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from dasknet.analyses import ANALYSES
from dasknet.engine.order import Step
from dasknet.errors import InputError
from dasknet.guards.notes import listening
from dasknet.settings.base import AnalysisSettings, Execution
from dasknet.sources.source import Source, tracking

if TYPE_CHECKING:
    from dasknet.engine.run import Run
    from dasknet.store.results import Result


def step(name: str, settings: AnalysisSettings) -> Step:
    """An analysis as a step. Its code is imported only if the study does not hold its result already."""

    def stage(run: "Run", settings: AnalysisSettings) -> "Result":
        return ANALYSES[name].stage(run, settings)

    return Step(settings.result_name(name), stage, settings)


def run(execution: Execution, steps: Sequence[Step], quiet: bool = False, report: bool = True) -> list[str]:
    """Run the steps in one study and on one cluster, write its report, and return what they found."""
    from dasknet.engine.session import Session
    from dasknet.engine.steps import run_steps
    from dasknet.engine.task import found_in
    from dasknet.report.file import write_report

    inputs = found_in(Source, [step.settings for step in steps])
    session = Session(execution, steps, quiet)
    with session.opened(), tracking(inputs), listening(session.progress.say):
        if {"modules", "activities"} <= {*session.study.records(), *(step.name for step in steps)}:
            raise InputError(
                f"{execution.out}: a study holds modules or activities, as modules gives the activities too. "
                "Keep one of them, or give the other its own --out."
            )
        run_steps(session)
        if report:
            write_report(session.study)
    return [finding for findings in session.findings.values() for finding in findings]


def analyse(
    name: str, values: Mapping[str, Any], quiet: bool = False, report: bool = True
) -> tuple[Execution, list[str]]:
    """Check the values, run the analysis, and return where it ran and what it found."""
    execution = Execution.parse({key: value for key, value in values.items() if key in Execution.model_fields})
    settings = ANALYSES[name].settings.parse({k: v for k, v in values.items() if k not in Execution.model_fields})
    return execution, run(execution, [step(name, settings)], quiet, report)
