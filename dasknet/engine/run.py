"""What a stage is given: the means to run tasks, store its inputs and read earlier results."""

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING, Any

import pandas as pd

from dasknet.engine.cluster import Call
from dasknet.engine.order import Step
from dasknet.engine.provenance import request
from dasknet.engine.task import Task, content_key, found_in
from dasknet.engine.threads import gather, in_background
from dasknet.errors import InputError, RunError
from dasknet.guards.notes import note
from dasknet.settings.base import AnalysisSettings
from dasknet.sources.source import Source
from dasknet.store.bundle import Bundle, Damaged, read_records, write_group
from dasknet.store.files import names_in, stamp
from dasknet.store.results import Result, digests_of

if TYPE_CHECKING:
    from dasknet.engine.session import Session


class Run:
    """One analysis in progress, as part of the job's step `outer`. Each method does only what the study lacks."""

    def __init__(self, session: "Session", analysis: str, outer: Step) -> None:
        self._session = session
        self._analysis = analysis
        self._outer = outer
        self._work = work = session.study.work(analysis)
        self._present = set(names_in(work))  # One listing stands for a look at each task, which is slow on S3.
        for group in (work.parent, work):
            write_group(group)
        self._stamps: dict[Source, str | None] = {}
        self._turns: dict[tuple[Bundle, ...], threading.Lock] = {}
        self.bundles: dict[str, Bundle] = {}
        self.reads: dict[str, dict[str, str]] = {}
        self.includes: list[str] = []
        self.is_abandoned = False

    @property
    def sources(self) -> list[Source]:
        """The files that its tasks were given."""
        return list(self._stamps)

    def _check(self) -> None:
        self._session.check()
        if self.is_abandoned:
            raise RunError("Another part of the analysis failed.")

    def _bundle(self, key: str) -> Bundle:
        return self.bundles.setdefault(key, Bundle(f"{self._work}/{key}"))

    def _turn(self, *bundles: Bundle) -> threading.Lock:
        """Of two steps that ask for the same work at once, the second waits and then finds it done."""
        return self._turns.setdefault(bundles, threading.Lock())

    def _missing(self, bundles: Sequence[Bundle]) -> set[Bundle]:
        present = [bundle for bundle in bundles if bundle.key in self._present]
        self._present.update(bundle.key for bundle in bundles)
        return set(bundles) - {bundle for bundle, record in zip(present, read_records(present), strict=True) if record}

    def _here(self, task: Task, calls: Sequence[Call]) -> Iterator[Bundle]:
        for call in calls:
            self._check()
            yield task.execute(*call)

    def _execute(self, task: Task, calls: Sequence[Call], total: int, here: bool) -> None:
        if not here:
            self._session.before_tasks(self._outer)
        finished = self._here(task, calls) if here else self._session.cluster.execute(task, calls, self._check)
        with self._session.progress.stage(self._analysis, task.label, total, total - len(calls)) as advance:
            for bundle in finished:
                advance(bundle)

    def _refuse_changed(self, sources: Iterable[Source], calls: Sequence[Call]) -> None:
        """What was read from a file that changed meanwhile is stored under the key of its old content."""
        for source in sources:
            if stamp(source.path) != self._stamps[source]:
                for _, bundle in calls:
                    bundle.discard()
                raise InputError(f"{source}: the file changed during the run. Run again once it is complete.")

    def map(self, task: Task, calls: Iterable[Sequence[Any]], here: bool = False) -> list[Bundle]:
        """Run `task(*arguments)` for each of `calls` on the cluster, or `here`, and return their outputs in order.

        Arguments are bundles, sources, slices and small settings, never bulk data. A task may read only the files
        that are among its arguments, since those alone decide whether it is redone.
        """
        self._check()
        calls = list(calls)
        sources = {source for source in found_in(Source, calls) if source.location}
        self._stamps |= {source: stamp(source.path) for source in sources - self._stamps.keys()}
        bundles = [self._bundle(task.key(arguments)) for arguments in calls]
        distinct = dict(zip(bundles, calls, strict=True))
        with self._turn(*distinct):
            absent = self._missing(list(distinct))
            if missing := [(arguments, bundle) for bundle, arguments in distinct.items() if bundle in absent]:
                try:
                    self._execute(task, missing, len(distinct), here)
                finally:
                    self._refuse_changed(sources, missing)
                read_records(list(absent))
        for bundle in distinct:
            for text in bundle.record["notes"]:
                note(text)
        return bundles

    def map_groups(self, task: Task, groups: Iterable[Sequence[Sequence[Any]]]) -> list[tuple[Bundle, ...]]:
        """Run the calls of all groups as one stage, and return each group's outputs."""
        groups = list(groups)
        outputs = iter(self.map(task, [call for group in groups for call in group]))
        return [tuple(islice(outputs, len(group))) for group in groups]

    def one(self, task: Task, *arguments: Any) -> Bundle:
        """Run a single task, such as a reduction, on the cluster."""
        return self.map(task, [arguments])[0]

    def load(self, task: Task, *arguments: Any) -> Bundle:
        """Run a task that reads the sources among its arguments.

        Bulk files are read on a worker. Small files and DataFrames are read here, before any worker starts.
        """
        sources = list(found_in(Source, arguments))
        is_small = sum(source.size for source in sources) < self._session.bulk_bytes
        return self.map(task, [arguments], here=is_small or any(source.frame is not None for source in sources))[0]

    def put(self, name: str, items: Mapping[str, Any], **dimensions: Sequence[str]) -> Bundle:
        """Store data that is in memory here, keyed by its content, for tasks to read."""
        self._check()
        bundle = self._bundle(f"{name}-{content_key(items, dimensions)}")
        with self._turn(bundle):
            if self._missing([bundle]):
                bundle.complete(bundle.write(items.items(), dimensions), notes=[])
        return bundle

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
