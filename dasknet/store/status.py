"""What a run says about itself in the study's `run/` folder, for any shell to read: its status and its log."""

import time
from contextlib import suppress
from datetime import timedelta
from typing import Literal
from uuid import uuid4

from pydantic import BaseModel, Field, ValidationError

from dasknet.store.files import replace_bytes
from dasknet.store.lock import holder
from dasknet.store.study import Study

RUN_VARIABLE = "DASKNET_RUN"
"""The environment variable through which a submitted job learns the identifier that `announce` gave it."""

type State = Literal["submitted", "running", "finished", "failed", "interrupted", "cancelled", "dead"]


def clock(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))


class Stage(BaseModel):
    """The tasks of one kind in an analysis. `reused` of those that are `done` come from an earlier run."""

    analysis: str
    label: str
    total: int
    done: int
    reused: int
    started: float = Field(default_factory=time.time)
    seconds: float = 0
    queued_seconds: float = 0
    """How much of `seconds` passed with none of its tasks running, as behind other stages."""

    @property
    def seconds_left(self) -> float | None:
        new = self.done - self.reused
        return max(self.seconds - self.queued_seconds, 0) * (self.total - self.done) / new if new else None

    def __str__(self) -> str:
        line = f"{self.label}: {self.done}/{self.total} tasks"
        if self.done == self.total:
            return f"{line} in {self.seconds:.1f} s"
        return line if self.seconds_left is None else f"{line}, {clock(self.seconds_left)} left"


class Status(BaseModel):
    run: str = Field(default_factory=lambda: uuid4().hex[:12])
    state: State
    where: str
    started: float = Field(default_factory=time.time)
    updated: float = Field(default_factory=time.time)
    message: str = ""
    """What the run is waiting for, or why it ended."""
    analyses: dict[str, str] = {}
    stages: list[Stage] = []
    failures: list[str] = []
    """Failed attempts at tasks, whether or not a later attempt succeeded."""


def write_status(study: Study, status: Status) -> None:
    replace_bytes(study.run / "status.json", status.model_dump_json(indent=1).encode())


def read_status(study: Study) -> Status | None:
    """The latest run's status. One that says it is running, but no longer holds the lock, is dead."""
    was_held = holder(study.folder) is not None  # Looking before and after allows for a run that starts or ends now.
    try:
        status = Status.model_validate_json((study.run / "status.json").read_bytes())
    except (FileNotFoundError, ValidationError):
        return None
    if status.state == "running" and not was_held and holder(study.folder) is None:
        status.state = "dead"
    if status.state == "submitted" and is_cancelled(study, status.run):
        status.state = "cancelled"
    return status


def announce(study: Study, where: str) -> str:
    """Create the study and record that a job is queued for it. Start the job with the result in `RUN_VARIABLE`."""
    status = Status(state="submitted", where=where)
    with study.writing():
        write_status(study, status)
    return status.run


def cancel(study: Study, run: str) -> None:
    """Ask a run to stop. It looks for the request every few seconds, and when it starts."""
    replace_bytes(study.run / f"cancel-{run}", b"")


def is_cancelled(study: Study, run: str) -> bool:
    return (study.run / f"cancel-{run}").exists()


def append_log(study: Study, text: str) -> None:
    with (study.run / "log.txt").open("ab") as log:
        log.write(text.encode(errors="replace"))


def read_log(study: Study) -> str:
    with suppress(FileNotFoundError):
        return (study.run / "log.txt").read_bytes().decode(errors="replace")
    return ""
