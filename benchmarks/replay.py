"""A projection to workers that this machine lacks: a finished study is run again, and its tasks only take their time.

The command, its driver and the Dask scheduler and workers are the real ones, so the graph, the order of its tasks
and all overheads are too. A task sleeps as long as it took, and then links its earlier output into the new study. A
worker also sleeps for each shared value that it would have to load. The store is taken to keep up with any number.
"""

import gc
import logging
import os
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple
from unittest.mock import patch

import dask
from distributed import LocalCluster, get_worker

import dasknet.mlsvr.stage  # noqa: F401  The workers have loaded their code.
from dasknet.engine import worker
from dasknet.engine.shared import KEPT, Shared
from dasknet.engine.task import Call
from dasknet.mlsvr.regulators import strata
from dasknet.mlsvr.regulators.tasks.permutations import permute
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


class Span(NamedTuple):
    """When a task ran in a replay."""

    label: str
    start: float
    end: float


def sample_permutations(one_in: int) -> None:
    """Have this one-thread worker do in full only a sample of the tasks that permute, which are most of the work.

    The others test their regulators on a tenth of the bound genes, so the tasks after them still get calls to work on.
    """
    execute = Call.execute

    def sampled(call: Call[Any], bundle: Bundle, **about: Any) -> None:
        is_abridged = call.task is permute and int(call.key[-8:], 16) % one_in > 0
        with patch.object(strata, "MOST_BOUND", strata.MOST_BOUND // (10 if is_abridged else 1)):
            execute(call, bundle, is_abridged=is_abridged, **about)

    patch.object(Call, "execute", sampled).start()


def finished_tasks(study: Path) -> dict[str, dict[str, Any]]:
    """The record of each task that ran, by its key. Abridged ones take, in turn, the times of those done in full."""
    bundles = [Bundle(str(path)) for path in sorted(study.glob("study.zarr/work/modules/*-*"))]
    records = {bundle.key: record for bundle, record in zip(bundles, read_records(bundles), strict=True) if record}
    permuting = [record for record in records.values() if record.get("label") == permute.label]
    measured = cycle([working_seconds(record) for record in permuting if not record.get("is_abridged")])
    for record in permuting:
        if record.get("is_abridged"):
            record["seconds"] = record["loading_seconds"] + next(measured)
    return records


def working_seconds(record: dict[str, Any]) -> float:
    return record.get("seconds", 0) - record.get("loading_seconds", 0)


@contextmanager
def replaying(study: Path, workers: int, spans: list[Span]) -> Iterator[str]:
    """The address of a scheduler whose one-thread workers replay the tasks of `study`, and note them in `spans`."""
    records = finished_tasks(study)
    loads: dict[str, list[float]] = defaultdict(list)
    for record in records.values():
        if record.get("loading_seconds", 0) > _LEAST_LOAD:
            loads[record["label"]].append(record["loading_seconds"])
    loading = defaultdict(float, {label: fmean(seconds) for label, seconds in loads.items()})
    held: dict[str, list[Shared]] = defaultdict(list)

    def attempt(call: Call[Any], bundle: Bundle, *_: object) -> None:
        seconds, own = working_seconds(records[bundle.key]), held[get_worker().address]
        for value in (argument for argument in call.arguments if isinstance(argument, Shared)):
            seconds += loading[call.task.label] * (value not in own)
            own[:] = [*(other for other in own if other != value), value][-KEPT:]
        spans.append(Span(call.task.label, start := time.time(), start + seconds))
        time.sleep(seconds)
        if not os.path.lexists(bundle.location):
            os.symlink(study / "study.zarr/work/modules" / bundle.key, bundle.location)

    options = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0", "memory_limit": None}
    with (
        patch.object(worker, "_attempt", attempt),
        dask.config.set(_QUIET),
        LocalCluster(
            n_workers=workers, threads_per_worker=1, processes=False, silence_logs=logging.ERROR, **options
        ) as cluster,
    ):
        gc.freeze()  # Real workers do not stop for each other's garbage collection.
        yield cluster.scheduler_address
    gc.unfreeze()
