"""The driver of a submitted job: it gets the job's cluster ready, and runs the job on it."""

import os
import socket
import time
from contextlib import AbstractContextManager, nullcontext, suppress
from urllib.parse import urlsplit

from dasknet.job.running import run_job
from dasknet.store.status import RUN_VARIABLE, announce
from dasknet.store.study import Study
from dasknet.submit import slurm
from dasknet.submit.record import recording_failure
from dasknet.submit.ticket import Ticket


def _await_scheduler(address: str) -> None:
    """The operator starts all pods at once, and the scheduler's may wait long for a node."""
    parts = urlsplit(address)
    while True:
        with suppress(OSError), socket.create_connection((parts.hostname, parts.port or 0), timeout=2):
            return
        time.sleep(1)


def drive(ticket: Ticket) -> list[str]:
    """Run the job, and return what it found."""
    study, target = Study(ticket.job.settings.out), ticket.target
    if target.kubernetes:
        os.environ[RUN_VARIABLE] = announce(study, f"pod {socket.gethostname()}")
    run = os.environ[RUN_VARIABLE]
    with recording_failure(study, run):
        cluster: AbstractContextManager[str | None] = nullcontext()
        if target.slurm:
            cluster = slurm.scheduler(target, study, run)
        elif target.kubernetes:
            _await_scheduler(address := os.environ["DASK_SCHEDULER_ADDRESS"])
            cluster = nullcontext(address)
        with cluster as scheduler:
            return run_job(ticket.job_on(scheduler) if scheduler else ticket.job, quiet=not target.kubernetes)
