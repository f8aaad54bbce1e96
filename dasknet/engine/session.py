"""A session: one writer, one study and one cluster, for any number of analyses."""

import threading
from collections.abc import Sequence
from contextlib import ExitStack, suppress

from dasknet.engine.cluster import Cluster
from dasknet.engine.memory import machine_limit
from dasknet.engine.order import Order, Step
from dasknet.engine.progress import Progress
from dasknet.engine.provenance import answers, provenance, request
from dasknet.engine.run import Run
from dasknet.engine.task import content_key
from dasknet.engine.threads import gather, in_background, single_threaded
from dasknet.errors import RunError
from dasknet.guards import memory
from dasknet.guards.notes import listening
from dasknet.settings.base import Execution
from dasknet.sources.source import tracking
from dasknet.store.bundle import Bundle, Damaged
from dasknet.store.files import names_in
from dasknet.store.outputs import unwritten, write_tables
from dasknet.store.results import Result, is_stale, publish
from dasknet.store.study import Study


class Session:
    bulk_bytes = 1 << 25
    """Files of this size and more are read on a worker."""

    def __init__(self, execution: Execution, quiet: bool = False) -> None:
        self.study = self.published = Study(execution.out)  # In a dry run, earlier results come from another study.
        self.progress = Progress(self.study, quiet)
        self.cluster = Cluster(execution, self.progress)
        self._memory_limit = machine_limit(execution.memory_limit)
        self.order = Order([], self.check)
        self.publishing = threading.Lock()
        self.stopped: BaseException | None = None
        self.resources = ExitStack()
        self._findings: dict[str, list[str]] = {}
        self._runs: list[Run] = []

    @property
    def findings(self) -> list[str]:
        return [finding for findings in self._findings.values() for finding in findings]

    def check(self) -> None:
        """Raise whatever has stopped the session."""
        if self.stopped:
            raise self.stopped

    def close(self) -> None:
        for run in self._runs:
            run.graph.stop(RunError("The run has ended."))
        self.cluster.close()

    def before_tasks(self, step: Step) -> None:
        self.order.before_work(step)

    def before_reading(self, step: Step) -> None:
        self.order.before_reading(step, step.after)

    def run(self, steps: Sequence[Step]) -> None:
        """Run analyses side by side. The calling thread only waits, so it answers Ctrl-C at once."""
        self.order = Order(steps, self.check)
        for step in steps:
            self._findings[step.name] = []
            self.progress.status.analyses[step.name] = "unfinished"
        with memory.within(self._memory_limit, "this run"):
            gather([in_background(self._take, step) for step in steps], self.check)
        write_tables(self.study)

    def _take(self, step: Step) -> None:
        self.produce_step(step)
        self.progress.status.analyses[step.name] = "finished"
        self.order.finish(step)

    def produce_step(self, step: Step) -> None:
        if not self._reuse(step):
            self.produce(step, step)

    def _reuse(self, step: Step) -> bool:
        """Whether the study holds this very result, whole and with its files. Then no code of the stage is loaded."""
        bundle = self.study.bundle(step.name)
        if (record := bundle.read_record()) is None or not answers(record, step.settings):
            return False
        self.before_reading(step)
        with self.publishing:
            records = self.study.records()
            if step.name not in records or is_stale(step.name, record["reads"], records):
                return False
            if unwritten(self.study, records) & set(record["files"]) or not bundle.is_intact():
                return False
        for text in record["notes"]:
            self.progress.tell(text)
        self.progress.say(f"{step.name}: the study holds this result already.")
        self._findings[step.name] = record["findings"]
        return True

    def produce(self, step: Step, outer: Step) -> Result:
        """Run a stage and publish its result. Until that succeeds, the study keeps the analysis's earlier result."""
        with self.publishing:
            self.resources.enter_context(single_threaded())
        repaired: set[str] = set()
        while True:
            run = Run(self, step.name, outer)
            self._runs.append(run)
            try:
                if (result := self._attempt(run, step, outer)) is not None:
                    break
            except Damaged as damage:
                self._repair(run, damage, repaired)
            finally:
                run.graph.stop(RunError("Another part of the analysis failed."))
        work = self.study.work(step.name)
        for key in set(names_in(work)) - {*run.graph.handles, "zarr.json"}:
            self.check()
            with suppress(OSError):  # Tidying can wait for the next run.
                Bundle(f"{work}/{key}").discard()
        self._findings[step.name] = result.findings
        return result

    def _attempt(self, run: Run, step: Step, outer: Step) -> Result | None:
        """The published result, or `None` if a table that the stage read was replaced meanwhile."""
        notes: dict[str, None] = {}

        def record(text: str) -> None:
            notes[text] = None
            self.progress.tell(text)

        request(step.settings)  # Files are hashed before they are read, so a change in between shows in the next run.
        with listening(record), tracking() as named:
            result = step.stage(run, step.settings)
            run.graph.finish()
        made_from = provenance(step.settings, [*named, *run.graph.sources])
        made_from |= {"tasks": content_key(sorted(run.graph.handles)), "reads": run.reads, "includes": run.includes}
        self.order.before_work(outer)
        with self.publishing:
            self.check()
            if is_stale(step.name, run.reads, self.published.records()):
                return None
            stale = publish(self.study, step.name, result, made_from | {"notes": list(notes)})
        for name in stale:
            if name not in self.order:
                self.progress.tell(
                    f"The {name} results rested on tables that have changed, and were removed. Run it again."
                )
        return result

    def _repair(self, run: Run, damage: Damaged, repaired: set[str]) -> None:
        """Discard the damaged task, and any other of its kind that is damaged too: each attempt finds only one."""
        found = Bundle(damage.args[0])
        if (
            found.key in repaired
            or found.key not in run.graph.handles
            or found.path.parent != self.study.work(run.graph.analysis)
        ):
            raise damage
        kind = found.key.rpartition("-")[0]
        for key, bundle in list(run.graph.handles.items()):
            if key == found.key or (key.startswith(kind) and bundle.read_record() and not bundle.is_intact()):
                self.progress.say(f"The stored task {key} is damaged, and is being redone.")
                repaired.add(key)
                bundle.discard()
