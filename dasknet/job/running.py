"""Running a job."""

from dasknet import driver
from dasknet.job.file import Job
from dasknet.job.steps import steps_of


def run_job(job: Job, quiet: bool = False) -> list[str]:
    """Run every analysis of the job on one cluster, and return what they found."""
    return driver.run(job.settings, steps_of(job, job.data), quiet)
