"""Running a job."""

from dasknet.job import driver
from dasknet.job.file import Job
from dasknet.job.simulated import simulate_into
from dasknet.job.steps import steps_of
from dasknet.store.study import Study


def run_job(job: Job, quiet: bool = False) -> list[str]:
    """Run every analysis of the job on one cluster, and return what they found."""
    data = simulate_into(Study(job.settings.out), job.simulate, job.settings.seed) if job.simulate else job.data
    return driver.run(job.settings, steps_of(job, data), quiet)
