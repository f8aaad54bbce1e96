"""`dasknet run`: the analyses of a job file."""

import argparse
from typing import Any

from dasknet.cli.analysis import summarise
from dasknet.cli.options import add_options
from dasknet.job.file import JobSettings, read_job


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("job", metavar="JOB.toml", help="The job file, local or s3://.")
    parser.add_argument("--dry-run", action="store_true", help="Only check the inputs, and estimate the cost.")
    add_options(parser, JobSettings, "instead of the job file's keys", optional=True)


def main(values: dict[str, Any]) -> None:
    is_dry = values.pop("dry_run")
    job = read_job(values.pop("job"), values)
    if is_dry:
        from dasknet.job.dry_run import dry_run

        print(*dry_run(job), sep="\n")
    else:
        from dasknet.job.running import run_job

        summarise(job.settings.out, run_job(job))
