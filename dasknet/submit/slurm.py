"""A job on Slurm: one Slurm job for the driver and its scheduler, which submits one more for each worker."""

import shlex
from contextlib import AbstractContextManager, suppress

from dasknet.errors import InputError
from dasknet.settings.submit import SubmitSettings
from dasknet.store.status import RUN_VARIABLE, Status, announce
from dasknet.store.study import Study
from dasknet.submit.programs import call
from dasknet.submit.record import console_folder, job_name, recording_failure
from dasknet.submit.ticket import Ticket, driver_command

WHERE = "Slurm"
_WORKER = "-worker"
_MEMORY = {"mem", "mem-per-cpu", "mem-per-gpu"}
"""sbatch takes only one of these."""


def _literal(folder: str) -> str:
    """A folder in Slurm's pattern of file names, where a backslash anywhere switches the % signs off."""
    return folder.replace("\\", "\\\\") if "\\" in folder else folder.replace("%", "%%")


def _extra(target: SubmitSettings) -> dict[str, str]:
    """The user's own options of sbatch, each with its name."""
    return {f"--{option.lstrip('-')}": option.lstrip("-").partition("=")[0] for option in target.sbatch}


def _sbatch(target: SubmitSettings, folder: str, name: str, cores: int) -> list[str]:
    extra = _extra(target)
    options = {
        "job-name": name,
        "output": f"{_literal(folder)}/{name}-%j.out",
        "open-mode": "append",
        "export": "ALL",
        "nodes": 1,
        "ntasks": 1,
        "cpus-per-task": cores,
        "mem": None if _MEMORY & set(extra.values()) else f"{target.mebibytes}M",
        "time": target.time,
        "partition": target.partition,
        "account": target.account,
    }
    own = [f"--{option}={value}" for option, value in options.items() if value]
    return ["sbatch", "--parsable", *(option for option in extra if option != "--mem="), *own]


def commands(target: SubmitSettings, folder: str, run: str) -> tuple[list[str], list[str]]:
    """The commands that submit the driver, and that submit a worker's script."""
    cores = target.cores if "mem-per-cpu" in _extra(target).values() else 1  # The driver needs a worker's memory.
    driver = [*_sbatch(target, folder, job_name(run), cores), f"--wrap=exec {shlex.join(driver_command())}"]
    return driver, _sbatch(target, folder, job_name(run) + _WORKER, target.cores)


def submit(ticket: Ticket, study: Study) -> str:
    target, folder, environment = ticket.target, str(console_folder(study)), ticket.environment()
    driver, worker = commands(target, folder, "RUN")
    if target.dry_run:
        return f"Driver: {shlex.join(driver)}\nEach of {target.workers} workers: {shlex.join(worker)} SCRIPT"
    try:
        call([*worker, "--test-only", "--wrap=true"])  # Otherwise a refusal shows only once the driver has started.
    except InputError as error:
        if "mem" in str(error).lower() and not _MEMORY & set(_extra(target).values()):
            way_out = "Lower --memory or, if your site refuses --mem, add --sbatch mem-per-cpu=2G or --sbatch mem=."
            raise InputError(f"{error}\n{way_out}") from None
        raise
    run = announce(study, WHERE)
    with recording_failure(study, run):
        reply = call(commands(target, folder, run)[0], environment=environment | {RUN_VARIABLE: run})
    return f"Submitted as Slurm job {reply.strip().partition(';')[0]}, called {job_name(run)}."


def _queue(name: str) -> dict[str, str] | None:
    """The state of each unfinished job of this name, or `None` if Slurm cannot be asked."""
    with suppress(InputError):
        lines = call(["squeue", "--noheader", "--all", f"--name={name}", "--format=%i %T (%r)"]).splitlines()
        return dict(line.split(" ", 1) for line in lines)
    return None


def scheduler(target: SubmitSettings, study: Study, run: str) -> AbstractContextManager[str]:
    """Start the job's cluster, from inside the driver's Slurm job."""
    from dasknet.engine.batch import slurm_scheduler

    def queued() -> set[str] | None:
        return None if (jobs := _queue(job_name(run) + _WORKER)) is None else set(jobs)

    return slurm_scheduler(target, commands(target, str(console_folder(study)), run)[1], queued)


def in_queue(status: Status) -> Status:
    """The status of a run whose driver has not started, with what Slurm says of it."""
    if (jobs := _queue(job_name(status.run))) is None:
        return status
    if not jobs:
        return status.model_copy(update={"state": "dead"})
    job, state = jobs.popitem()
    return status.model_copy(update={"message": f"Slurm job {job} is {state.lower().removesuffix(' (none)')}."})


def withdraw(study: Study, status: Status) -> None:
    """Cancel a run's Slurm jobs, if it has any. Where Slurm cannot be asked, they end soon after they start."""
    name = job_name(status.run)
    if status.where == WHERE or any(console_folder(study).glob(f"{name}-*.out")):
        with suppress(InputError):
            call(["scancel", f"--name={name}"])
            call(["scancel", f"--name={name}{_WORKER}"])
