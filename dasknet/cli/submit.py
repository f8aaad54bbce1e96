"""`dasknet submit`: a job file, sent to a cluster."""

import argparse
from typing import Any

from dasknet.cli.options import add_options
from dasknet.job.file import JobSettings
from dasknet.settings.submit import SubmitSettings


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("job", metavar="JOB.toml", help="The job file, local or s3://.")
    add_options(parser, JobSettings, "instead of the job file's keys", optional=True, skip=("workers", "memory_limit"))
    add_options(parser, SubmitSettings, "a cluster for this job alone")


def main(values: dict[str, Any]) -> None:
    from dasknet.submit.sending import submit

    print(submit(values.pop("job"), values))
