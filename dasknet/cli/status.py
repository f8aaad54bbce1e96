"""`dasknet status`: how a study's latest run is going, its log, and cancelling it."""

import argparse
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from dasknet.cli.options import add_options, add_study
from dasknet.settings.submit import ClusterChoice
from dasknet.sources.source import locate

if TYPE_CHECKING:
    from dasknet.store.status import Status

_RESUME = "Finished work is kept: run the same command to go on."


def configure(parser: argparse.ArgumentParser) -> None:
    add_study(parser)
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--logs", action="store_true", help="Print the log of every run of the study.")
    choice.add_argument("--cancel", action="store_true", help="Stop the run, wherever it is. Finished work is kept.")
    choice.add_argument("--json", action="store_true", help="Print the status as JSON.")
    add_options(parser, ClusterChoice, "for a study that only the pods can reach")


def _lines(status: "Status") -> Iterator[str]:
    from dasknet.store.status import clock

    is_active = status.state in ("submitted", "running")
    elapsed = clock((time.time() if is_active else status.updated) - status.started)
    started = time.strftime("%Y-%m-%d %H:%M:%S %Z", time.localtime(status.started))
    yield f"{status.state} ({status.where}; started {started}; {elapsed} elapsed)"
    if status.state == "dead":
        yield "The run ended without a word: it was killed, or ran out of memory or time."
    elif status.message:
        yield status.message
    for analysis in dict.fromkeys([*status.analyses, *(stage.analysis for stage in status.stages)]):
        yield f"{analysis}: {status.analyses.get(analysis, 'included')}"
        for stage in status.stages:
            if stage.analysis == analysis:
                yield f"  {stage if is_active else str(stage).partition(' tasks,')[0]}"
    if status.failures:
        yield "Failed attempts (--logs has the details):"
        yield from (f"  {failure}" for failure in status.failures)
    if not is_active and status.state != "finished":
        yield _RESUME


def main(values: dict[str, Any]) -> None:
    from dasknet.store.study import Study
    from dasknet.submit.following import StudyRun
    from dasknet.submit.kubernetes import KubernetesRun

    out = str(locate(values["out"]))
    cluster = ClusterChoice.parse({name: values[name] for name in ClusterChoice.model_fields})
    run = KubernetesRun(out, cluster) if cluster.model_fields_set else StudyRun(Study(out).required())
    if values["logs"]:
        with suppress(BrokenPipeError):  # As under `| head`.
            print(run.logs(), end="", flush=True)
        return
    status = run.status()
    if not values["cancel"]:
        print(status.model_dump_json(indent=1) if values["json"] else "\n".join(_lines(status)))
    elif status.state not in ("submitted", "running"):
        if status.state in ("dead", "interrupted"):  # Its workers may remain, or Slurm may have queued it again.
            run.cancel(status)
        print(f"Nothing to cancel: the latest run is {status.state}.")
    else:
        print("The run has stopped." if run.cancel(status) else "Asked the run to stop.", _RESUME)
