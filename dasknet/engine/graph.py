"""An analysis's part of the Dask graph. What the study holds already is left out of it."""

import pickle
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from itertools import compress
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from dasknet.engine.session import Session
from dasknet.engine.task import Call, found_in
from dasknet.engine.worker import Failure
from dasknet.errors import RunError
from dasknet.store.bundle import Bundle, Damaged, read_records, write_group
from dasknet.store.files import names_in
from dasknet.store.records import Stored

if TYPE_CHECKING:
    import distributed


class Graph:
    def __init__(self, session: Session, analysis: str) -> None:
        self._session, self._analysis, self._work = session, analysis, session.study.work(analysis)
        self._present = set(names_in(self._work))  # One listing stands for a look at each task, which is slow on S3.
        for group in (self._work.parent, self._work):
            write_group(group)
        self._attempt = uuid4().hex[:8]  # The scheduler may remember a task that has since been discarded.
        self._lock = threading.Lock()
        self._error: Exception | None = None
        self._unfinished: dict[str, Future[None]] = {}
        self._futures: dict[str, distributed.Future[None]] = {}
        self.handles: dict[str, Stored[Any]] = {}
        session.order.stopped.add_done_callback(lambda _: self.stop(RunError("The run has ended.")))

    def missing(self, kinds: dict[str, type], label: str | None = None) -> list[Bundle]:
        """Make a handle for each key that has none, and return the bundles that the study lacks."""
        with self._lock:
            if self._error:
                raise self._error
            new = [Bundle(f"{self._work}/{key}") for key in kinds if key not in self.handles]
            for bundle in new:
                self._unfinished[bundle.key] = done = Future[None]()
                self.handles[bundle.key] = Stored(bundle, kinds[bundle.key], done)
        present = [bundle for bundle in new if bundle.key in self._present]
        held = set(compress(present, read_records(present)))
        for bundle in held:
            self.end(bundle)
        if label and len(held) < len(new):
            self._session.progress.add(self._analysis, label, len(new), len(held))
        return [bundle for bundle in new if bundle not in held]

    def end(self, bundle: Bundle, has_run: bool = False) -> None:
        record = bundle.record
        with self._lock:
            if done := self._unfinished.pop(bundle.key, None):
                if has_run:
                    self._session.progress.advance(self._analysis, record)
                done.set_result(None)

    def submit(self, calls: Sequence[tuple[Call[Any], Bundle]]) -> None:
        """Hand calls to the scheduler, where each depends on the tasks among its arguments."""
        nodes = {}
        for call, bundle in calls:
            inputs = {one.bundle.key for one in found_in(Stored, call.arguments)} & self._futures.keys()
            key = call.task.function.__name__, bundle.location, call.task.label, self._attempt
            nodes[key] = pickle.dumps((call, bundle)), {self._futures[name].key for name in inputs}
        for future, (_, bundle) in zip(self._session.cluster.submit(nodes), calls, strict=True):
            self._futures[bundle.key] = future
            future.add_done_callback(partial(self._on_end, bundle))

    def _on_end(self, bundle: Bundle, future: "distributed.Future[None]") -> None:
        try:
            if not self._error:
                self._session.cluster.confirm(future)
                self.end(bundle, has_run=True)
        except Failure as failure:
            message, attempts = failure.args
            self._session.progress.failed(attempts)
            (error := RunError(f"{message}. dasknet status --logs has the details.")).add_note(attempts[-1][1])
            self.stop(error)
        except Exception as error:
            self.stop(error)

    def stop(self, error: Exception) -> None:
        """Withdraw the tasks from the scheduler. Whoever waits for one that has not ended gets the first `error`."""
        with self._lock:
            self._error = self._error or error
            while self._unfinished:
                self._unfinished.popitem()[1].set_exception(self._error)
            while self._futures:
                self._futures.popitem()[1].release()

    def repair(self, damage: Damaged, repaired: set[str]) -> None:
        """Discard the damaged task, and any other of its kind that is damaged too: each attempt finds only one."""
        folder, _, found = damage.args[0].rpartition("/")
        if found in repaired or found not in self.handles or folder != str(self._work):
            raise damage
        self._session.progress.abandon(self._analysis)
        kind = found.rpartition("-")[0]
        for key, bundle in ((key, handle.bundle) for key, handle in self.handles.items()):
            if key == found or (key.startswith(kind) and bundle.read_record() and not bundle.is_intact()):
                self._session.progress.say(f"The stored task {key} is damaged, and is being redone.")
                repaired.add(key)
                bundle.discard()

    def remove_unused(self) -> None:
        for key in set(names_in(self._work)) - {*self.handles, "zarr.json"}:
            self._session.order.check()
            with suppress(OSError):  # Tidying can wait for the next run.
                Bundle(f"{self._work}/{key}").discard()
