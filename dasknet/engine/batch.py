"""Clusters that exist for one job: their keys, and workers that are Slurm jobs."""

import logging
import os
import shlex
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import dask
from distributed import Security

from dasknet.engine.clients import LOOPBACK
from dasknet.engine.threads import in_background
from dasknet.errors import RunError
from dasknet.settings.submit import SubmitSettings

NO_DASHBOARD = ("--no-dashboard", "--dashboard-address", f"{LOOPBACK}:0")
REPLACEMENTS = 2
"""Lost workers are replaced until this many times the number asked for have been."""
ROLL_CALL_SECONDS = 15


def private_environment() -> dict[str, str]:
    """Dask's configuration for a cluster that only those who hold it can join, with a new key and no web pages.

    Whoever can talk to a scheduler can run code on its workers. As variables, the key need not be on a shared disk.
    """
    keys = Security.temporary()
    values = {"comm.require_encryption": "True", "comm.tls.ca_file": keys.tls_ca_file}
    for role in ("client", "scheduler", "worker"):
        values |= {f"comm.tls.{role}.cert": keys.tls_client_cert, f"comm.tls.{role}.key": keys.tls_client_key}
    values |= {"scheduler.http.routes": "[]", "worker.http.routes": "[]"}
    return {f"DASK_DISTRIBUTED__{name.upper().replace('.', '__')}": value for name, value in values.items()}


def _cluster(settings: SubmitSettings, sbatch: Sequence[str]) -> Any:
    from dask_jobqueue.slurm import SLURMCluster, SLURMJob

    class WorkerJob(SLURMJob):
        submit_command = shlex.join(sbatch)  # dask-jobqueue would paste options into the script unquoted.

        def __init__(self, *arguments: Any, **keywords: Any) -> None:
            super().__init__(*arguments, **keywords)  # type: ignore[no-untyped-call]
            self.job_header = ""

    interface = {"interface": settings.interface} if settings.interface else {}
    return SLURMCluster(
        job_cls=WorkerJob,  # type: ignore[arg-type]
        protocol="tls",
        cores=settings.cores,
        processes=1,
        memory=f"{settings.memory}B",
        python=shlex.join([sys.executable, "-P"]),
        worker_extra_args=[*NO_DASHBOARD, *(shlex.quote(f"--interface={name}") for name in interface.values())],
        scheduler_options={"dashboard": False, "dashboard_address": f"{LOOPBACK}:0", **interface},
        silence_logs=logging.CRITICAL + 1,
    )


def _keep_workers(cluster: Any, wanted: int, queued: Callable[[], set[str] | None], ended: threading.Event) -> None:
    """Submit the workers, and replace those whose jobs end. Raises once there are none and none may be added."""
    allowance = wanted * (1 + REPLACEMENTS)
    alive: set[str] | None = set()
    refusal = ""

    async def top_up(alive: set[str]) -> None:
        nonlocal allowance, refusal
        for name in [name for name, job in cluster.workers.items() if job.job_id not in alive]:
            del cluster.workers[name], cluster.worker_spec[name]
        added = min(wanted - len(cluster.workers), allowance)
        if not added and not cluster.workers:
            raise RunError(
                f"All of the workers' Slurm jobs ended early. dasknet status --logs has their output.{refusal}"
            )
        allowance -= added
        cluster.worker_spec.update(item for _ in range(added) for item in cluster.new_worker_spec().items())
        try:
            await cluster
        except RuntimeError as error:  # A site's limit on jobs may admit only some of them.
            refusal = f" sbatch said: {str(error).rpartition('stderr:')[2].strip()}"

    while True:
        if alive is not None:
            cluster.sync(top_up, alive)
        if ended.wait(ROLL_CALL_SECONDS):
            return
        alive = queued()


@contextmanager
def slurm_scheduler(
    settings: SubmitSettings, sbatch: Sequence[str], queued: Callable[[], set[str] | None]
) -> Iterator[str]:
    """The address of a private scheduler in this process, whose workers are submitted with the `sbatch` command.

    `queued` gives the identifiers of the workers' jobs that Slurm still holds, or `None` if Slurm does not answer.
    """
    os.environ.update(private_environment(), DASK_LOGGING__DISTRIBUTED="warning")
    dask.config.refresh()
    ended = threading.Event()
    with _cluster(settings, sbatch) as cluster:
        keeping = in_background(_keep_workers, cluster, settings.workers, queued, ended)
        keeping.add_done_callback(lambda done: done.exception() and cluster.close())
        try:
            yield cluster.scheduler_address
        except Exception:
            if keeping.done():
                keeping.result()
            raise
        finally:
            ended.set()
