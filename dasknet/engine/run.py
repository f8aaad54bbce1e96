"""What a stage is given: the means to run tasks, store its inputs and read earlier results."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any, overload

import pandas as pd

from dasknet.engine.graph import Graph
from dasknet.engine.order import Step
from dasknet.engine.provenance import request
from dasknet.engine.task import Call, Task, found_in
from dasknet.engine.threads import gather, in_background
from dasknet.settings.base import AnalysisSettings
from dasknet.sources.downloads import Downloaded
from dasknet.sources.source import Source
from dasknet.store.bundle import Bundle, Damaged
from dasknet.store.records import Stored, entries
from dasknet.store.results import Result, digests_of

if TYPE_CHECKING:
    from dasknet.engine.session import Session


class Run:
    """One analysis in progress, as part of the job's step `outer`. Each method does only what the study lacks."""

    def __init__(self, session: "Session", analysis: str, outer: Step) -> None:
        self._session = session
        self._analysis = analysis
        self._outer = outer
        self.graph = Graph(session.study, analysis, session.cluster, session.progress, self._check)
        self.reads: dict[str, dict[str, str]] = {}
        self.includes: list[str] = []

    def _check(self) -> None:
        self._session.check()
        self.graph.check()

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
        return self.graph.add(list(calls), partial(self._session.before_tasks, self._outer))

    @overload
    def load[R](self, call: Call[R], /) -> Stored[R]: ...
    @overload
    def load(self, task: Task[..., Any], /, *arguments: Any) -> Bundle: ...
    def load(self, call: Any, /, *arguments: Any) -> Any:
        """`submit` for a task that reads files. Small files, DataFrames and downloads are read in the driver."""
        if isinstance(call, Task):
            return self._waited([self.load(call(*arguments))])[0]
        sources = list(found_in(Source, call.arguments))
        is_small = sum(source.size for source in sources) < self._session.bulk_bytes
        is_here = is_small or any(source.frame is not None or isinstance(source, Downloaded) for source in sources)
        return self.graph.run_here(call) if is_here else self.submit(call)

    @overload
    def put[R](self, record: R, /) -> Stored[R]: ...
    @overload
    def put(self, name: str, items: Mapping[str, Any], /, **dimensions: Sequence[str]) -> Bundle: ...
    def put(self, record: Any, items: Any = None, /, **dimensions: Sequence[str]) -> Any:
        """Store a record that is in memory here, keyed by its content, for tasks to read."""
        if items is None:
            return self.graph.put(type(record).__name__, type(record), list(entries(record)))
        axes = {n: [f"{n}_{axis}" for axis in range(getattr(item, "ndim", 0))] for n, item in items.items()}
        return self.graph.put(record, dict, [(n, item, dimensions.get(n, axes[n])) for n, item in items.items()])

    def _waited(self, handles: Sequence[Stored[Any]]) -> list[Bundle]:
        for handle in handles:
            if handle.done:
                handle.done.result()
        return list(handles)

    def map(self, task: Task[..., Any], calls: Iterable[Sequence[Any]]) -> list[Bundle]:
        return self._waited(self.submit(task(*arguments) for arguments in calls))

    def map_groups(self, task: Task[..., Any], groups: Iterable[Sequence[Sequence[Any]]]) -> list[tuple[Bundle, ...]]:
        groups = list(groups)
        outputs = iter(self.map(task, [call for group in groups for call in group]))
        return [tuple(islice(outputs, len(group))) for group in groups]

    def one(self, task: Task[..., Any], *arguments: Any) -> Bundle:
        return self.map(task, [arguments])[0]

    def together(self, *steps: Callable[[], Any]) -> list[Any]:
        """Do independent steps at once, so that their tasks share the cluster; return what each returns."""
        return gather([in_background(step) for step in steps], self._check)

    def include(self, analysis: str, stage: Callable[["Run", Any], Result], settings: AnalysisSettings) -> Result:
        """Run another analysis in the same study, publish it, and return its result.

        If the job feeds this analysis from a step of that name, the result is that step's, and this one goes stale
        with it. If the name is taken by other settings, the result is only returned.
        """
        self.includes.append(analysis)
        included, order = Step(analysis, stage, settings), self._session.order
        owner = order.owner(included, self._outer)
        if analysis not in self._outer.after and request(owner.settings) != request(settings):
            return stage(self, settings)
        with order.turn(owner, self._outer):
            result = self._session.produce(owner, self._outer)
        if analysis in self._outer.after:
            records = self._session.study.records()
            for table in (f"{analysis}/{name}" for name in result.tables | result.matrices):
                self.reads[table] = digests_of(table, records, self._analysis)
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
        self._session.before_reading(self._outer)
        study = self._session.published
        with self._session.publishing:
            self.reads[name] = digests_of(name, study.records(), self._analysis)
            return study.read(name, self.reads[name]) if self.reads[name] else None
