"""The Dask cluster of a job. It starts when the first task needs it, so a finished study never waits for one."""

import pickle
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from dasknet.engine import worker
from dasknet.engine.memory import estimate
from dasknet.engine.progress import Progress
from dasknet.engine.shared import forget_shared
from dasknet.engine.task import Task
from dasknet.engine.threads import POLL_SECONDS
from dasknet.errors import InputError, RunError
from dasknet.settings.base import Execution
from dasknet.store.bundle import Bundle
from dasknet.store.files import remove, replace_bytes
from dasknet.store.study import Study

if TYPE_CHECKING:
    from distributed import Client, Future

ATTEMPTS = 3
QUIET_SECONDS = 5
"""How long no task may finish before the scheduler is asked whether it has any workers."""
_WAITING = "Waiting for workers: the scheduler has none."

type Call = tuple[Sequence[Any], Bundle]


def _lost() -> RunError:
    return RunError("The connection to the Dask scheduler was lost.")


@contextmanager
def _talking() -> Iterator[None]:
    """Dask has many errors for a client whose scheduler has gone."""
    try:
        yield
    except (InputError, RunError):
        raise
    except Exception as error:
        raise _lost() from error


class Cluster:
    def __init__(self, execution: Execution, progress: Progress) -> None:
        self._execution = execution
        self._progress = progress
        self._client: Client | None = None
        self._starting = threading.Lock()
        self._resources = ExitStack()
        self._probe = Study(execution.out).run / f"probe-{uuid4().hex}" if execution.scheduler else None
        limit = None if execution.scheduler else execution.memory_limit
        self._terms = worker.Terms(worker.version(), str(self._probe) if self._probe else None, limit)

    def close(self) -> None:
        self._resources.close()
        forget_shared()

    def connect(self, check: Callable[[], None]) -> "Client":
        """The client, once the cluster has workers that can serve this study."""
        with self._starting:
            if self._client is None:
                from dasknet.engine.clients import connected

                with ExitStack() as opened:
                    check()
                    client = opened.enter_context(connected(self._execution))
                    if self._probe:
                        replace_bytes(self._probe, b"")
                        opened.callback(remove, self._probe)
                        self._admit_workers(client, check)
                    check()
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

    def _admit_workers(self, client: "Client", check: Callable[[], None]) -> None:
        """Check the workers that are there now. One that joins later checks itself before its first task."""
        while not self._has_workers(client):
            check()
            time.sleep(POLL_SECONDS)
        with _talking():
            answers = client.run(worker.admit, self._terms, on_error="return")
        for address, answer in answers.items():
            if isinstance(answer, InputError | RunError):
                raise answer
            if isinstance(answer, ImportError | AttributeError | TypeError):
                raise InputError(f"The worker {address} lacks dasknet {worker.version()} ({answer}). Install it there.")

    def _judge(self, future: "Future[None]", task: Task, bundle: Bundle, attempt: int) -> None:
        """Return if a failed task deserves another attempt."""
        from distributed import KilledWorker

        if future.status == "cancelled":
            raise _lost()
        error = future.exception()
        if isinstance(error, InputError | RunError):
            raise error
        name = f"{task.label}: task {bundle.key}"
        if isinstance(error, KilledWorker):  # Dask has already tried it on several workers.
            self._progress.failed(f"{name} lost {error.allowed_failures + 1} workers.", "")
            raise RunError(f"{name} lost {error.allowed_failures + 1} workers in a row. They may need more memory.")
        summary, details = error.args if isinstance(error, worker.Failure) else (repr(error), "")
        self._progress.failed(f"{name}, attempt {attempt}: {summary}", details)
        if attempt == ATTEMPTS:
            failure = RunError(f"{name} failed {attempt} times: {summary}. dasknet status --logs has the details.")
            failure.add_note(details)
            raise failure

    def execute(self, task: Task, calls: Sequence[Call], check: Callable[[], None]) -> Iterator[Bundle]:
        """Run every call, and yield each bundle as it is finished. `check` raises to give up."""
        client = self.connect(check)
        pending: dict[Any, tuple[Future[None], Call, int]] = {}
        ended: SimpleQueue[Future[None]] = SimpleQueue()

        def submit(batch: Sequence[Call], attempt: int) -> None:
            parcels = [pickle.dumps((task, *call, estimate(task, call[0]))) for call in batch]
            keys = [f"{task.function.__name__}-{uuid4().hex}" for _ in batch]
            with _talking():
                # Short stages go first. Others wait for them, and a long one keeps the remaining workers busy.
                order: dict[str, Any] = {"priority": -len(batch), "fifo_timeout": "0 s"}
                futures = client.map(worker.execute, parcels, key=keys, terms=self._terms, **order)
                for future, call in zip(futures, batch, strict=True):
                    pending[future.key] = future, call, attempt
                    future.add_done_callback(ended.put)

        submit(calls, 1)
        heard = time.monotonic()
        try:
            while pending:
                check()
                try:
                    future, call, attempt = pending.pop(ended.get(timeout=POLL_SECONDS).key)
                except Empty:
                    if self._probe and time.monotonic() - heard > QUIET_SECONDS:
                        self._has_workers(client)
                        heard = time.monotonic()
                    continue
                heard, self._progress.status.message = time.monotonic(), ""
                if future.status in ("error", "cancelled"):
                    self._judge(future, task, call[1], attempt)
                    submit([call], attempt + 1)
                else:
                    yield call[1]
                future.release()
        finally:
            for future, _, _ in pending.values():
                future.release()
