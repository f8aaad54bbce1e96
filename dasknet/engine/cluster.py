"""The Dask cluster of a job. It starts when the first task needs it, so a finished study never waits for one."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any, cast
from uuid import uuid4

from dasknet.engine import worker
from dasknet.engine.progress import Progress
from dasknet.engine.shared import forget_shared
from dasknet.engine.threads import POLL_SECONDS
from dasknet.errors import InputError, RunError
from dasknet.settings.base import Execution
from dasknet.store.files import remove, replace_bytes
from dasknet.store.study import Study

if TYPE_CHECKING:
    from distributed import Client, Future

QUIET_SECONDS = 5
"""How long no task may finish before the scheduler is asked whether it has any workers."""
_WAITING = "Waiting for workers: the scheduler has none."
_LOST = "The connection to the Dask scheduler was lost."

type Key = tuple[str, str, str, str]
"""A task in the scheduler: its function, its address in the study, its label, and the attempt at its analysis."""


@contextmanager
def _talking() -> Iterator[None]:
    """Dask has many errors for a client whose scheduler has gone."""
    try:
        yield
    except Exception as error:
        raise RunError(_LOST) from error


class Cluster:
    def __init__(self, execution: Execution, progress: Progress, check: Callable[[], None]) -> None:
        """`check` raises to give up waiting for the cluster."""
        self._execution, self._progress, self._check = execution, progress, check
        self._client: Client | None = None
        self._heard = time.monotonic()
        self._starting, self._resources = threading.Lock(), ExitStack()
        self._probe = Study(execution.out).run / f"probe-{uuid4().hex}" if execution.scheduler else None
        limit = None if execution.scheduler else execution.memory_limit
        self._required = worker.Requirements(worker.version(), str(self._probe) if self._probe else None, limit)

    def close(self) -> None:
        self._resources.close()
        forget_shared()

    def connect(self) -> "Client":
        """The client, once the cluster has workers that can serve this study."""
        with self._starting:
            if self._client is None:
                from dasknet.engine.clients import connected

                with ExitStack() as opened:
                    self._check()
                    client = opened.enter_context(connected(self._execution))
                    if self._probe:
                        replace_bytes(self._probe, b"")
                        opened.callback(remove, self._probe)
                        self._admit_workers(client)
                    self._check()
                    self._resources.push(opened.pop_all())
                self._client = client
            return self._client

    def _has_workers(self, client: "Client") -> bool:
        with _talking():
            message = "" if client.nthreads() else _WAITING
        if message and self._progress.status.message != message:
            self._progress.say(message)
        self._progress.status.message = message
        return not message

    def _admit_workers(self, client: "Client") -> None:
        """Check the workers that are there now. One that joins later checks itself before its first task."""
        while not self._has_workers(client):
            self._check()
            time.sleep(POLL_SECONDS)
        with _talking():
            answers = client.run(worker.admit, self._required, on_error="return")
        for address, answer in answers.items():
            if isinstance(answer, InputError | RunError):
                raise answer
            if isinstance(answer, ImportError | AttributeError | TypeError):
                raise InputError(f"The worker {address} lacks dasknet {worker.version()} ({answer}). Install it there.")

    def look_for_workers(self) -> None:
        """Say so while the scheduler has none."""
        if self._probe and self._client and time.monotonic() - self._heard > QUIET_SECONDS:
            self._heard = time.monotonic()
            self._has_workers(self._client)

    def submit(self, nodes: Mapping[Key, tuple[bytes, set[Any]]]) -> "list[Future[None]]":
        """Add packed calls to the scheduler's graph, each with the tasks that it depends on."""
        client = self.connect()
        from dask.task_spec import List, Task, TaskRef

        # Workers fetch each input's empty result from one another, so the inputs that all calls share pass one gate.
        common = set.intersection(*(inputs for _, inputs in nodes.values()))
        gate = ("wait", *next(iter(nodes))[1:])
        graph = {gate: Task(gate, len, List(*map(TaskRef, common)))} if min(len(common), len(nodes)) > 1 else {}
        # The scheduler queues a "data producer" for whichever worker is free. It would put any other task beside the
        # results of its inputs, which is pointless here, where the data are in the study.
        for key, (packed, inputs) in nodes.items():
            after = map(TaskRef, inputs - common | {gate} if gate in graph else inputs)
            graph[key] = Task(key, worker.execute, packed, self._required, *after, _data_producer=True)
        with _talking():  # Short stages go first. Others wait for them, and a long one keeps the other workers busy.
            return list(client.get(graph, list(nodes), sync=False, priority=-len(nodes), fifo_timeout="0 s"))

    def confirm(self, future: "Future[None]") -> None:
        """Raise, in dasknet's words, whatever ended a task or one that it depends on."""
        from distributed import KilledWorker

        self._heard, self._progress.status.message = time.monotonic(), ""
        if future.status == "cancelled":
            raise RunError(_LOST)
        if future.status == "error":
            with _talking():
                error = future.exception()
            if isinstance(error, KilledWorker):  # Dask has already tried it on several workers.
                _, address, label, _ = cast(Key, error.task)
                lost = f"{label}: task {address.rpartition('/')[2]} lost {error.allowed_failures + 1} workers"
                raise worker.Failure(f"{lost} in a row. They may need more memory", [(f"{lost}.", "")])
            raise error
