"""What a submitted job's driver is handed: the job as it was when submitted, whatever becomes of its file."""

import os
import sys
from dataclasses import replace
from typing import Self

from pydantic import BaseModel

from dasknet.errors import InputError
from dasknet.job.file import Job
from dasknet.settings.submit import SubmitSettings

VARIABLE = "DASKNET_TICKET"
TLS_FILES = ("tls_ca_file", "tls_cert", "tls_key")
LARGEST_BYTES = 120_000
"""Linux allows an environment variable 128 KiB."""


def driver_command(python: str = sys.executable) -> list[str]:
    """The command that runs the ticket in its environment. -P keeps the working folder's files from being imported."""
    return [python, "-P", "-m", "dasknet.cli.drive"]


class Ticket(BaseModel):
    job: Job
    target: SubmitSettings

    @classmethod
    def take(cls) -> Self:
        if VARIABLE not in os.environ:
            raise InputError("There is no job to drive. Start one with dasknet submit.")
        return cls.model_validate_json(os.environ.pop(VARIABLE))

    def environment(self) -> dict[str, str]:
        text = self.model_dump_json(exclude_unset=True)
        if len(text.encode()) > LARGEST_BYTES:
            raise InputError(f"{self.job.source}: too long to submit. List many files in a chip sheet instead.")
        return {VARIABLE: text}

    def job_on(self, scheduler: str) -> Job:
        """The job on a cluster that was started for it, whichever cluster its file names."""
        settings = self.job.settings.model_copy(update={"scheduler": scheduler, **dict.fromkeys(TLS_FILES)})
        return replace(self.job, settings=settings)
