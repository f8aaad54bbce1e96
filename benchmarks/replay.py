"""A projection to workers that this machine lacks: a finished study is run again, and its tasks only take their time.

The command, its driver and the Dask scheduler and workers are the real ones, so the order of stages, their overlap
and all overheads are too. A task sleeps as long as it took, and then links its earlier output into the new study. A
worker also sleeps for each shared value that it would have to load. The store is taken to keep up with any number.
"""

import gc
import logging
import os
import pickle
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean
from typing import Any
from unittest.mock import patch

import dask
from distributed import LocalCluster, get_worker

import dasknet.mlsvr.stage  # noqa: F401  The workers have loaded their code.
from dasknet.engine import worker
from dasknet.engine.shared import KEPT, Shared
from dasknet.store.bundle import Bundle, read_records

_LEAST_LOAD = 0.005
"""A task that waited less found its shared value loaded."""
# All the workers share one process here. These would have each of them watch it, many times a second.
_QUIET = {
    "distributed.worker.profile.enabled": False,
    "distributed.admin.system-monitor.gil.enabled": False,
    "distributed.admin.system-monitor.interval": "60s",
    "distributed.admin.tick.interval": "1s",
    "distributed.worker.http.routes": [],
}


def finished_tasks(study: Path) -> dict[str, dict[str, Any]]:
    """The record of each task that ran, by its key."""
    bundles = [Bundle(str(path)) for path in study.glob("study.zarr/work/modules/*-*")]
    return {bundle.key: record for bundle, record in zip(bundles, read_records(bundles), strict=True) if record}


def working_seconds(record: dict[str, Any]) -> float:
    return record.get("seconds", 0) - record.get("loading_seconds", 0)


@contextmanager
def replaying(study: Path, workers: int) -> Iterator[str]:
    """The address of a scheduler whose one-thread workers replay the tasks of `study`."""
    records = finished_tasks(study)
    loads: dict[str, list[float]] = defaultdict(list)
    for record in records.values():
        if record.get("loading_seconds", 0) > _LEAST_LOAD:
            loads[record["label"]].append(record["loading_seconds"])
    loading = defaultdict(float, {label: fmean(seconds) for label, seconds in loads.items()})
    held: dict[str, list[Shared]] = defaultdict(list)

    def execute(parcel: bytes, _: worker.Terms) -> None:
        task, arguments, bundle, _ = pickle.loads(parcel)
        seconds, own = working_seconds(records[bundle.key]), held[get_worker().address]
        for value in (argument for argument in arguments if isinstance(argument, Shared)):
            seconds += loading[task.label] * (value not in own)
            own[:] = [*(other for other in own if other != value), value][-KEPT:]
        time.sleep(seconds)
        if not os.path.lexists(bundle.location):
            os.symlink(study / "study.zarr/work/modules" / bundle.key, bundle.location)

    options = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0", "memory_limit": None}
    with (
        patch.object(worker, "_execute", execute),
        dask.config.set(_QUIET),
        LocalCluster(
            n_workers=workers, threads_per_worker=1, processes=False, silence_logs=logging.ERROR, **options
        ) as cluster,
    ):
        gc.freeze()  # Real workers do not stop for each other's garbage collection.
        yield cluster.scheduler_address
    gc.unfreeze()
