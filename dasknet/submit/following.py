"""Following a run through its study, from any machine that has the study."""

import time
from dataclasses import dataclass

from dasknet.errors import InputError
from dasknet.store.status import Status, cancel, read_log, read_status
from dasknet.store.study import Study
from dasknet.submit import slurm
from dasknet.submit.record import console_output

CANCEL_SECONDS = 20


def is_queued(status: Status | None) -> bool:
    return status is not None and status.state == "submitted" and status.where == slurm.WHERE


def latest(study: Study) -> Status | None:
    """The latest run's status. A job that has left Slurm's queue without starting is dead."""
    status = read_status(study)
    if status is None or not is_queued(status):
        return status
    queued, status = slurm.in_queue(status), read_status(study)  # It may have run while Slurm was being asked.
    return queued if is_queued(status) else status


@dataclass(frozen=True)
class StudyRun:
    study: Study

    def status(self) -> Status:
        if (status := latest(self.study)) is None:
            raise InputError(f"{self.study.location}: the study has no record of a run.")
        return status

    def logs(self) -> str:
        status = read_status(self.study)
        return read_log(self.study) + (console_output(self.study, status.run) if status else "")

    def cancel(self, status: Status) -> bool:
        """Ask the run to stop, and return whether it soon did."""
        cancel(self.study, status.run)
        if status.state != "running":  # A running driver cancels its own workers.
            slurm.withdraw(self.study, status)
        deadline = time.monotonic() + CANCEL_SECONDS
        while self.status().state == "running" and time.monotonic() < deadline:
            time.sleep(0.2)
        return self.status().state != "running"
