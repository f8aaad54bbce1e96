"""A job on an existing scheduler. Its driver is a process of this machine that belongs to no terminal."""

import os
import socket
import subprocess
import time

from dasknet.engine.threads import POLL_SECONDS, in_background
from dasknet.errors import InputError, RunError
from dasknet.store.status import RUN_VARIABLE, announce, read_status
from dasknet.store.study import Study
from dasknet.submit.record import console_folder, console_output, job_name, recording_failure
from dasknet.submit.ticket import Ticket, driver_command


def submit(ticket: Ticket, study: Study) -> str:
    """Start the driver, and return once it holds the study."""
    from dasknet.engine.clients import connected

    environment = os.environ | ticket.environment()
    with connected(ticket.job.settings):
        run = announce(study, f"starting on {socket.gethostname()}")
    with recording_failure(study, run):
        with (console_folder(study) / f"{job_name(run)}.out").open("wb") as console:
            driver = subprocess.Popen(
                driver_command(),
                env=environment | {RUN_VARIABLE: run},
                stdin=subprocess.DEVNULL,
                stdout=console,
                stderr=console,
                start_new_session=True,
            )
        ending = in_background(driver.wait)
        while not ending.done() and (status := read_status(study)) and status.state == "submitted":
            time.sleep(POLL_SECONDS)
        if ending.done() and driver.returncode:
            kind = InputError if driver.returncode == 2 else RunError
            raise kind(f"The job ended at once.{console_output(study, run).rstrip()}")
    return f"Started as process {driver.pid} on {socket.gethostname()}."
