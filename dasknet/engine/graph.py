"""An analysis's part of the Dask graph. What the study holds already is left out of it."""

import pickle
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import partial
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from dasknet.engine.cluster import Cluster, Key
from dasknet.engine.progress import Progress
from dasknet.engine.task import Call, content_key, found_in
from dasknet.engine.worker import Failure
from dasknet.errors import InputError, RunError
from dasknet.guards.notes import note
from dasknet.sources.source import Source
from dasknet.store.bundle import read_records, write_group
from dasknet.store.files import names_in, stamp
from dasknet.store.records import Stored
from dasknet.store.study import Study

if TYPE_CHECKING:
    import distributed


class Graph:
    def __init__(
        self, study: Study, analysis: str, cluster: Cluster, progress: Progress, check: Callable[[], None]
    ) -> None:
        self._study, self.analysis, self._cluster, self._progress = study, analysis, cluster, progress
        self._check = check
        self._work = study.work(analysis)
        self._present = set(names_in(self._work))  # One listing stands for a look at each task, which is slow on S3.
        for group in (self._work.parent, self._work):
            write_group(group)
        self._attempt = uuid4().hex[:8]  # The scheduler may remember a task that has since been discarded.
        self._adding, self._ending = threading.RLock(), threading.Lock()
        self._error: Exception | None = None
        self._futures: dict[str, distributed.Future[None]] = {}
        self._stamps: dict[Source, str | None] = {}
        self.handles: dict[str, Stored[Any]] = {}

    @property
    def sources(self) -> list[Source]:
        """The files that its tasks were given."""
        return list(self._stamps)

    def check(self) -> None:
        if self._error:
            raise self._error

    def _missing(self, kinds: dict[str, type]) -> list[Stored[Any]]:
        """Make a handle for each key that has none, and return those whose record the study lacks."""
        self._check()
        new = [
            Stored[Any](f"{self._work}/{key}", kind, Future()) for key, kind in kinds.items() if key not in self.handles
        ]
        present = [handle for handle in new if handle.key in self._present]
        held = {handle for handle, record in zip(present, read_records(present), strict=True) if record}
        with self._ending:
            self.check()
            for handle in new:
                assert handle.done
                handle.done.set_running_or_notify_cancel()
                self.handles[handle.key] = handle
        for handle in new:
            if handle in held:
                self._end(handle)
        return [handle for handle in new if handle not in held]

    def _tell(self, handle: Stored[Any]) -> None:
        for text in handle.record["notes"]:
            note(text)

    def _end(self, handle: Stored[Any], label: str | None = None) -> None:
        record = handle.record
        with self._ending:
            if handle.done and not self._error:
                if label:
                    for summary, details in record.get("failures", ()):
                        self._progress.failed(summary, details)
                    self._progress.advance(self.analysis, label, record["seconds"])
                for text in record["notes"]:
                    self._progress.tell(text)
                handle.done.set_result(None)

    def _begin(self, calls: Sequence[Call[Any]]) -> list[tuple[Call[Any], Stored[Any]]]:
        """The calls that have to run, each with its handle."""
        by_key = {call.key: call for call in calls if call.key not in self.handles}
        missing = self._missing({key: call.task.returns for key, call in by_key.items()})
        for call in by_key.values():
            if sources := {source for source in found_in(Source, call.arguments) if source.location}:
                self._stamps |= {source: stamp(source.path) for source in sources - self._stamps.keys()}
        if missing:
            self._progress.add(self.analysis, calls[0].task.label, len(by_key), len(by_key) - len(missing))
        return [(by_key[handle.key], handle) for handle in missing]

    def put[R](self, name: str, kind: type[R], entries: list[tuple[str, Any, Sequence[str]]]) -> Stored[R]:
        key = f"{name}-{content_key(entries)}"
        with self._adding:
            for handle in self._missing({key: kind}):
                handle.complete(handle.write_entries(entries), notes=[])
                self._end(handle)
        return self.handles[key]

    def run_here[R](self, call: Call[R]) -> Stored[R]:
        with self._adding:
            missing = self._begin([call])
        for _, handle in missing:
            for earlier in found_in(Stored, call.arguments):
                if earlier.done:
                    earlier.done.result()
            call.execute(handle)
            self._end(handle, call.task.label)
        if done := self.handles[call.key].done:
            done.result()
        self._tell(self.handles[call.key])
        return self.handles[call.key]

    def add[R](self, calls: Sequence[Call[R]], before_tasks: Callable[[], None]) -> list[Stored[R]]:
        """Hand calls of one task to the scheduler. `before_tasks` is called first, unless the study holds them all."""
        with self._adding:
            if missing := self._begin(calls):
                before_tasks()
                label = calls[0].task.label
                nodes = {
                    self._key(call): (pickle.dumps((call, handle)), self._inputs(call)) for call, handle in missing
                }
                for future, (_, handle) in zip(self._cluster.submit(nodes, self._check), missing, strict=True):
                    self._futures[handle.key] = future
                    future.add_done_callback(partial(self._on_end, handle, label))
        return [self.handles[call.key] for call in calls]

    def _key(self, call: Call[Any]) -> Key:
        name, address = call.task.function.__name__, f"{self.analysis}/{call.key}"
        return name, self._study.location, call.task.label, address, self._attempt

    def _inputs(self, call: Call[Any]) -> list[Any]:
        keys = {handle.key: None for handle in found_in(Stored, call.arguments)}
        return [self._futures[key].key for key in keys if key in self._futures]

    def _on_end(self, handle: Stored[Any], label: str, future: "distributed.Future[None]") -> None:
        try:
            self.check()
            self._cluster.confirm(future)
            self._end(handle, label)
        except Failure as failure:
            message, attempts = failure.args
            for summary, details in attempts:
                self._progress.failed(summary, details)
            error = RunError(f"{message}. dasknet status --logs has the details.")
            error.add_note(attempts[-1][1])
            self.stop(error)
        except Exception as error:
            self.stop(error)

    def finish(self) -> None:
        """Wait for every task, and pass on the notes that they made."""
        for handle in list(self.handles.values()):
            assert handle.done
            handle.done.result()
            self._tell(handle)
        self._refuse_changed()

    def _refuse_changed(self) -> None:
        """What was read from a file that changed meanwhile is stored under the key of its old content."""
        for source, known in self._stamps.items():
            if stamp(source.path) != known:
                for handle in self.handles.values():
                    handle.discard()
                raise InputError(f"{source}: the file changed during the run. Run again once it is complete.")

    def stop(self, error: Exception) -> None:
        """Withdraw the tasks from the scheduler. Whoever waits for one that has not ended gets `error`."""
        with self._ending:
            if self._error:
                return
            self._error = error
            self._progress.abandon(self.analysis)
            for handle in self.handles.values():
                if handle.done and not handle.done.done():
                    handle.done.set_exception(error)
        for future in list(self._futures.values()):
            future.release()
