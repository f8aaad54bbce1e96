"""`dasknet run`: the analyses of a job file."""

import argparse
from typing import Any

from dasknet.cli.analysis import summarise
from dasknet.cli.options import add_options
from dasknet.job.file import JobSettings, read_job


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("job", metavar="JOB.toml", help="The job file, local or s3://.")
    add_options(parser, JobSettings, "instead of the job file's keys", optional=True)


def main(values: dict[str, Any]) -> None:
    job = read_job(values.pop("job"), values)

    from dasknet.job.running import run_job

    summarise(job.settings.out, run_job(job))
