"""A call leaves the process, and a user's workers, as it found them."""

import copy
import logging
import threading

import dask
import scipy.linalg  # noqa: F401  Its BLAS is one of those to be limited.
from distributed import Client
from threadpoolctl import threadpool_info, threadpool_limits

from dasknet.engine.clients import connected
from dasknet.engine.order import Step
from dasknet.engine.task import task
from dasknet.engine.threads import in_background
from dasknet.settings.base import Execution
from dasknet.store.results import Result
from tests.engine.toy import ToySettings, Value, run_steps


def blas_threads():
    return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}


def set_blas_threads(count):
    threadpool_limits(count, "blas")


@task("Counting threads")
def count_threads(number) -> Value:
    return Value(max(blas_threads()))


def test_calls_that_overlap_leave_dask_its_log_and_blas_as_they_were(tmp_path):
    started, ended = threading.Barrier(2), threading.Event()

    def state():
        return (
            copy.deepcopy(dask.config.config),
            [h.level for h in logging.getLogger("distributed").handlers],
            blas_threads(),
        )

    def call(is_first):
        def stage(run, _):
            counts = [run.submit(count_threads(0)).read().value]
            started.wait(60)
            assert dask.config.get("distributed.comm.require-encryption")
            assert is_first or ended.wait(60)
            return Result(findings=[str(max(*counts, run.submit(count_threads(1)).read().value))])

        found = run_steps(tmp_path / str(is_first), Step("toy", stage, ToySettings()))
        ended.set()
        return found

    with dask.config.set({"distributed.comm.require-encryption": True}), threadpool_limits(2, "blas"):
        before = state()
        assert [future.result() for future in [in_background(call, True), in_background(call, False)]] == [["1"]] * 2
        assert state() == before


def test_shared_workers_get_their_blas_threads_back(out, scheduler):
    def stage(run, _):
        return Result(findings=[str(part.read().value) for part in run.submit(map(count_threads, range(4)))])

    with Client(scheduler, set_as_default=False) as client:
        client.run(set_blas_threads, 2)
        assert run_steps(out, Step("toy", stage, ToySettings()), scheduler=scheduler) == ["1"] * 4
        assert list(client.run(blas_threads).values()) == [{2}, {2}]


def test_a_timer_that_fires_as_the_cluster_stops_prints_nothing(tmp_path, caplog):
    with connected(Execution.parse({"out": tmp_path})) as client:
        timer = client.loop.asyncio_loop.create_future()
    timer.set_exception(TimeoutError())
    del timer
    assert [record.message for record in caplog.records if record.name == "asyncio"] == []
