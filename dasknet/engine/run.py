"""What a stage is given, and how it becomes a published result."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import Any, overload

import pandas as pd

from dasknet.engine.graph import Graph
from dasknet.engine.order import Step
from dasknet.engine.provenance import provenance, request
from dasknet.engine.session import Session
from dasknet.engine.task import Call, content_key, found_in
from dasknet.engine.threads import single_threaded
from dasknet.errors import RunError
from dasknet.guards.notes import listening, note
from dasknet.settings.base import AnalysisSettings
from dasknet.sources.downloads import Downloaded
from dasknet.sources.source import Source, tracking
from dasknet.store.bundle import Damaged
from dasknet.store.records import Stored, entries
from dasknet.store.results import Result, digests_of, is_stale, publish

BULK_BYTES, DRY_BULK_BYTES = 1 << 25, 1 << 28
"""Files of this size and more are read on a worker, and so not at all in a dry run."""


class Checked(Exception):
    """In a dry run, the analysis has checked all that it can without computing."""


class Run:
    """One analysis in progress, as part of the job's step `outer`. Each method does only what the study lacks."""

    def __init__(self, session: Session, analysis: str, outer: Step) -> None:
        self._session, self._analysis, self._outer = session, analysis, outer
        self.graph = Graph(session, analysis)
        self._reads: dict[str, dict[str, str]] = {}
        self._includes: list[str] = []

    @overload
    def submit[R](self, calls: Call[R], /) -> Stored[R]: ...
    @overload
    def submit[R](self, calls: Iterable[Call[R]], /) -> list[Stored[R]]: ...
    def submit[R](self, calls: Call[R] | Iterable[Call[R]], /) -> Stored[R] | list[Stored[R]]:
        """Hand a call, or many calls of one task, to the cluster, and return their handles without waiting.

        Each runs once the tasks among its arguments have ended. It may read only the files that are among its
        arguments, since those alone decide whether it is redone.
        """
        if isinstance(calls, Call):
            return self.submit([calls])[0]
        calls = list(calls)
        by_key = {call.key: call for call in calls}
        if calls and (missing := self.graph.missing(dict.fromkeys(by_key, calls[0].task.returns), calls[0].task.label)):
            if self._session.is_dry:
                raise Checked
            self._session.order.before_work(self._outer)
            self.graph.submit([(by_key[bundle.key], bundle) for bundle in missing])
        return [self.graph.handles[call.key] for call in calls]

    def load[R](self, call: Call[R]) -> Stored[R]:
        """`submit` for a task that reads files. Small files, DataFrames and downloads are read in the driver."""
        sources = list(found_in(Source, call.arguments))
        is_bulk = sum(source.size for source in sources) >= (DRY_BULK_BYTES if self._session.is_dry else BULK_BYTES)
        if is_bulk and not any(source.frame is not None or isinstance(source, Downloaded) for source in sources):
            return self.submit(call)
        for bundle in self.graph.missing({call.key: call.task.returns}, call.task.label):
            for earlier in found_in(Stored, call.arguments):
                earlier.wait()
            call.execute(bundle)
            self.graph.end(bundle, has_run=True)
        return _noted(self.graph.handles[call.key])

    def put[R](self, record: R) -> Stored[R]:
        """Store a record that is in memory here, keyed by its content, for tasks to read."""
        content = list(entries(record))
        key = f"{type(record).__name__}-{content_key(content)}"
        for bundle in self.graph.missing({key: type(record)}):
            bundle.complete(bundle.write(content), notes=[])
            self.graph.end(bundle)
        return self.graph.handles[key]

    def include(self, analysis: str, stage: Callable[["Run", Any], Result], settings: AnalysisSettings) -> Result:
        """Run another analysis in the same study, publish it, and return its result.

        If the job feeds this analysis from a step of that name, the result is that step's, and this one goes stale
        with it. If the name is taken by other settings, the result is only returned.
        """
        self._includes.append(analysis)
        owner = self._session.order.owner(Step(analysis, stage, settings), self._outer)
        if analysis not in self._outer.after and request(owner.settings) != request(settings):
            return stage(self, settings)
        with self._session.order.turn(owner, self._outer):
            result = produce(self._session, owner, self._outer)
        if analysis in self._outer.after:
            records = self._session.study.records()
            for table in (f"{analysis}/{name}" for name in result.tables | result.matrices):
                self._reads[table] = digests_of(table, records, self._analysis)
        return result

    def replaced(self, name: str) -> pd.DataFrame | None:
        """A table of the result that this run is about to replace, if there is one."""
        study, analysis = self._session.published, self._analysis
        with self._session.publishing, suppress(Damaged):
            return study.read(name, analysis) if analysis in study.holders(name) else None
        return None

    def earlier(self, name: str) -> pd.DataFrame | None:
        """A table that other analyses published, if any did. When it changes, this analysis is withdrawn as stale.

        In a job this waits for those analyses, so check every other input first.
        """
        if self._session.is_dry and self._outer.after:
            raise Checked
        for handle in self.graph.handles.values():  # What they find wrong must not wait for those analyses.
            handle.wait()
        self._session.order.before_reading(self._outer, self._outer.after)
        with self._session.publishing:
            self._reads[name] = read = digests_of(name, self._session.published.records(), self._analysis)
            return self._session.published.read(name, read) if read else None

    def attempt(self, step: Step) -> Result | None:
        """The published result, or `None` if a table that the stage read was replaced meanwhile."""
        session, notes = self._session, dict[str, None]()
        for source in found_in(Source, step.settings):
            source.check_unchanged()  # From now on.
        with listening(partial(session.progress.tell, kept=notes)), tracking() as named:
            result: Result = step.stage(self, step.settings)
            for handle in self.graph.handles.values():
                _noted(handle)
        made_from = provenance(step.settings, named) | {"tasks": content_key(sorted(self.graph.handles))}
        made_from |= {"reads": self._reads, "includes": self._includes, "notes": list(notes)}
        session.order.before_work(self._outer)
        with session.publishing:
            session.order.check()
            if is_stale(step.name, self._reads, session.published.records()):
                return None
            stale = publish(session.study, step.name, result, made_from)
        for name in (name for name in stale if name not in session.order.finished):
            session.progress.tell(
                f"The {name} results rested on tables that have changed, and were removed. Run it again."
            )
        return result


def _noted[R](handle: Stored[R]) -> Stored[R]:
    """Wait for a task, and pass its notes on."""
    handle.wait()
    for text in handle.bundle.record["notes"]:
        note(text)
    return handle


def produce(session: Session, step: Step, outer: Step) -> Result:
    """Run a stage and publish its result. Until that succeeds, the study keeps the analysis's earlier result."""
    result, repaired = None, set[str]()
    while result is None:
        run = Run(session, step.name, outer)
        try:
            with single_threaded():
                result = run.attempt(step)
        except Damaged as damage:
            run.graph.stop(damage)
            run.graph.repair(damage, repaired)
        finally:
            run.graph.stop(RunError("Another part of the analysis failed."))
    run.graph.remove_unused()
    session.findings[step.name] = result.findings
    return result
