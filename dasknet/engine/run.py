"""What a stage is given: the means to run tasks, store its inputs and read earlier results."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from dasknet.engine.order import Step
from dasknet.engine.task import Task, content_key
from dasknet.engine.threads import gather, in_background
from dasknet.notes import note
from dasknet.settings.base import AnalysisSettings
from dasknet.source import Source
from dasknet.store.bundle import Bundle
from dasknet.store.results import Result

if TYPE_CHECKING:
    from dasknet.engine.session import Session

BULK_BYTES = 1 << 25


class Run:
    """One analysis in progress. Each method does only what the study does not hold already."""

    def __init__(self, session: "Session", analysis: str, step: Step) -> None:
        self._session = session
        self._analysis = analysis
        self._step = step
        self._work = session.study.work(analysis)
        self.used: set[str] = set()
        self.reads: dict[str, dict[str, str]] = {}

    def _bundle(self, key: str) -> Bundle:
        self.used.add(key)
        return Bundle(str(self._work / key))

    def map(self, task: Task, calls: Iterable[Sequence[Any]], here: bool = False) -> list[Bundle]:
        """Run `task(*arguments)` for each of `calls` on the cluster, or `here`, and return their outputs in order.

        Arguments are bundles, sources, slices and small settings, never bulk data.
        """
        keyed = [(arguments, self._bundle(task.key(arguments))) for arguments in calls]
        distinct = {bundle.location: (arguments, bundle) for arguments, bundle in keyed}
        missing = [call for call in distinct.values() if call[1].read_record() is None]
        if missing:
            if not here:
                self._session.order.before_work(self._step)
            reused = len(distinct) - len(missing)
            with self._session.progress.stage(self._analysis, task.label, len(distinct), reused) as advance:
                if here:
                    finished: Iterable[Bundle] = (task.execute(*call) for call in missing)
                else:
                    finished = self._session.cluster.execute(task, missing)
                for _ in finished:
                    advance()
        for _, bundle in keyed:
            for text in bundle.record["notes"]:
                note(text)
        return [bundle for _, bundle in keyed]

    def one(self, task: Task, *arguments: Any) -> Bundle:
        """Run a single task, such as a reduction, on the cluster."""
        return self.map(task, [arguments])[0]

    def load(self, task: Task, *arguments: Any) -> Bundle:
        """Run a task that reads the sources among its arguments.

        Bulk files are read on a worker. Small files and DataFrames are read here, before any worker starts.
        """
        sources = [argument for argument in arguments if isinstance(argument, Source)]
        is_small = sum(source.size for source in sources) < BULK_BYTES
        return self.map(task, [arguments], here=is_small or any(source.frame is not None for source in sources))[0]

    def put(self, name: str, items: Mapping[str, Any], **dimensions: Sequence[str]) -> Bundle:
        """Store data that is in memory here, keyed by its content, for tasks to read."""
        bundle = self._bundle(f"{name}-{content_key(items)}")
        if bundle.read_record() is None:
            bundle.complete(bundle.write(items.items(), dimensions), notes=[])
        return bundle

    def together(self, *steps: Callable[[], Any]) -> list[Any]:
        """Do independent steps at once, so that their tasks share the cluster; return what each returns."""
        return gather([in_background(step) for step in steps], self._session.check)

    def include(self, analysis: str, stage: Callable[["Run", Any], Result], settings: AnalysisSettings) -> Result:
        """Run another analysis in the same study, publish it, and return its result."""
        return self._session.produce(Step(analysis, stage, settings), self._step)

    def replaced(self, name: str) -> pd.DataFrame | None:
        """A table of the result that this run is about to replace, if there is one."""
        study, analysis = self._session.study, self._work.name
        return study.read(name, analysis) if analysis in study.holders(name) else None

    def earlier(self, name: str) -> pd.DataFrame | None:
        """A table that other analyses published, if any did. When it changes, this analysis is withdrawn as stale."""
        self._session.order.before_reading(self._step)
        study = self._session.study
        records = study.records()
        self.reads[name] = {holder: records[holder]["digests"][name] for holder in study.holders(name)}
        return study.read(name) if self.reads[name] else None
