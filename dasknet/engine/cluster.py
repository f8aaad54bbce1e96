"""The Dask cluster of a job. It starts when the first task needs it, so a finished study never waits for one."""

import logging
import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

from dasknet.engine.task import Task
from dasknet.engine.threads import single_threaded
from dasknet.errors import InputError, RunError
from dasknet.settings.base import Execution
from dasknet.store.bundle import Bundle, Damaged

if TYPE_CHECKING:
    from distributed import Client

ATTEMPTS = 3
LOOPBACK = "127.0.0.1"

type Call = tuple[Sequence[Any], Bundle]


def _execute(task: Task, call: Call) -> Exception | None:
    """Run on a worker. A failure is returned, not raised, so that it reaches the user once and without Dask's log."""
    single_threaded()
    try:
        task.execute(*call)
    except Exception as error:
        return error
    return None


class Cluster:
    def __init__(self, execution: Execution) -> None:
        self._execution = execution
        self._workers = execution.workers
        self._scheduler = execution.scheduler
        self._client: Client | None = None
        self._starting = threading.Lock()
        self._resources = ExitStack()

    def close(self) -> None:
        self._resources.close()

    @property
    def client(self) -> "Client":
        with self._starting:
            if self._client is None:
                self._client = self._resources.enter_context(self._connect())
            return self._client

    def _connect(self) -> "Client":
        from dask.system import CPU_COUNT
        from distributed import Client, LocalCluster, Security

        if self._scheduler:
            where = "scheduler_file" if os.path.isfile(self._scheduler) else "address"
            given = self._execution
            tls = {"tls_ca_file": given.tls_ca_file, "tls_client_cert": given.tls_cert, "tls_client_key": given.tls_key}
            security = Security(**{name: file for name, file in tls.items() if file})
            try:
                return Client(**{where: self._scheduler}, security=security, set_as_default=False, timeout=10)
            except (OSError, ValueError) as error:
                raise InputError(f"--scheduler {self._scheduler}: no Dask scheduler answers there.") from error
        # Kernels release the GIL, so threads use every core, and they start in a twentieth of a process's time.
        local = LocalCluster(
            n_workers=1,
            threads_per_worker=self._workers or CPU_COUNT,
            processes=False,
            protocol="inproc",  # No port that another user of the machine could send code to.
            worker_dashboard_address=f"{LOOPBACK}:0",
            dashboard_address=f"{LOOPBACK}:0",
            scheduler_kwargs={"dashboard": False},
            memory_limit=None,
            silence_logs=logging.ERROR,
        )
        return Client(self._resources.enter_context(local), set_as_default=False)

    def execute(self, task: Task, calls: Sequence[Call]) -> Iterator[Bundle]:
        """Run every call, and yield each bundle as it is finished."""
        from distributed import as_completed

        def submit(call: Call, attempt: int) -> Any:
            future = self.client.submit(_execute, task, call, pure=False)
            pending[future] = call, attempt
            return future

        pending: dict[Any, tuple[Call, int]] = {}
        finishing = as_completed([submit(call, 1) for call in calls], loop=self.client.loop)
        try:
            for future in finishing:
                call, attempt = pending.pop(future)
                error = future.exception() or future.result()
                if error is None:
                    yield call[1]
                elif isinstance(error, InputError | Damaged):
                    raise error
                elif attempt < ATTEMPTS:
                    finishing.add(submit(call, attempt + 1))
                else:
                    raise RunError(
                        f"{task.label}: task {call[1].path.name} failed {attempt} times: {error!r}"
                    ) from error
        finally:
            if pending:
                self.client.cancel(list(pending))
