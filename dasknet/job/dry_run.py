"""A dry run: checking a job's inputs and estimating its cost, without writing to its study."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext

from dasknet.engine.clients import CORES
from dasknet.engine.cost import Estimate
from dasknet.engine.order import Step
from dasknet.engine.session import Session
from dasknet.engine.steps import run_steps
from dasknet.guards.memory import PROCESS_BYTES, gigabytes, machine_limit
from dasknet.job.estimates import estimates
from dasknet.job.file import Job
from dasknet.job.simulated import simulation
from dasknet.job.steps import steps_of
from dasknet.settings.base import Execution
from dasknet.store.status import clock
from dasknet.store.study import Study


def _check(study: Study, steps: Sequence[Step]) -> list[str]:
    """Take each analysis as far as its first task for a worker, and return the notes. The study is only read."""
    study.check_writable()
    with tempfile.TemporaryDirectory(prefix="dasknet-", ignore_cleanup_errors=True) as folder:
        session = Session(Execution.parse({"out": folder}), steps, quiet=True, dry_for=study)
        with session.opened():
            run_steps(session)
    return list(session.progress.notes)


def _table(costs: Mapping[str, Estimate]) -> Iterator[str]:
    width = max(map(len, [*costs, "analysis"]))
    yield f"{'analysis':<{width}}  {'tasks':>7}  {'on one core':>11}  {'largest task':>12}"
    for name, cost in costs.items():
        time = clock(cost.seconds + cost.serial_seconds)
        yield f"{name:<{width}}  {cost.tasks:>7,}  {time:>11}  {gigabytes(cost.task_memory):>12}"


def _needs(job: Job, whole: Estimate) -> Iterator[str]:
    driver, worker = PROCESS_BYTES + whole.driver_memory, PROCESS_BYTES + whole.task_memory
    yield f"On a cluster: about {gigabytes(worker)} for each one-core worker, and {gigabytes(driver)} for the driver."
    if job.settings.scheduler:
        return
    limit, least = machine_limit(job.settings.memory_limit), driver + whole.task_memory
    workers = min(job.settings.workers or CORES, max(int((limit - driver) / max(whole.task_memory, 1)), 1))
    yield (
        f"Here, with {workers} task{'s' * (workers > 1)} at once: about "
        f"{clock(whole.serial_seconds + whole.seconds / workers)}, and "
        f"{gigabytes(driver + workers * whole.task_memory)} of the {gigabytes(limit)} at hand."
    )
    if least > limit:
        yield f"That may not fit: the job needs about {gigabytes(least)} even with one task at a time."


def dry_run(job: Job) -> list[str]:
    """Raise an `InputError` for the first fault in the inputs, or else return lines for the user."""
    with simulation(job.simulate, job.settings.seed) if job.simulate else nullcontext(job.data) as data:
        steps = steps_of(job, str(data))
        notes = _check(Study(job.settings.out), steps)
        costs = estimates(job, steps)
    return [
        *notes,
        "The inputs passed their checks. Reads and very large files are checked in full only as the job runs.",
        "",
        "Estimates, for a new study. They are rough:",
        *_table(costs),
        *_needs(job, sum(costs.values(), Estimate())),
    ]
