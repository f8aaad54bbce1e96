"""A session: one writer, one study and one cluster, for any number of analyses."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any

import dasknet
from dasknet.engine.cluster import Cluster
from dasknet.engine.order import Order, Step
from dasknet.engine.progress import Progress
from dasknet.engine.run import Run
from dasknet.engine.task import code_version, content_key
from dasknet.engine.threads import gather, in_background, single_threaded
from dasknet.errors import RunError
from dasknet.notes import listening
from dasknet.settings.base import AnalysisSettings, Execution
from dasknet.source import Source
from dasknet.store.bundle import Bundle, Damaged, write_group
from dasknet.store.files import children
from dasknet.store.results import Result, publish
from dasknet.store.status import State, is_cancelled
from dasknet.store.study import Study

LIBRARIES = ("numpy", "scipy", "numba", "pandas", "scikit-learn", "dask", "zarr")
STATUS_SECONDS = 1


class Cancelled(KeyboardInterrupt):
    """`dasknet status --cancel` stopped the run."""


def _provenance(settings: AnalysisSettings, run: Run, notes: list[str]) -> dict[str, Any]:
    values = [item for _, value in settings for item in (value if isinstance(value, tuple) else [value])]
    return {
        "versions": {"dasknet": dasknet.__version__, "code": code_version(), **{n: version(n) for n in LIBRARIES}},
        "settings": settings.model_dump(mode="json"),
        "inputs": {source.name: source.fingerprint for source in values if isinstance(source, Source)},
        "tasks": content_key(sorted(run.used)),
        "reads": run.reads,
        "notes": notes,
    }


@dataclass
class Session:
    study: Study
    cluster: Cluster
    progress: Progress
    findings: list[str] = field(default_factory=list)
    stopped: BaseException | None = None
    order: Order = field(init=False)
    _publishing: threading.Lock = field(default_factory=threading.Lock)

    def check(self) -> None:
        """Raise whatever has stopped the session."""
        if self.stopped:
            raise self.stopped

    def analyse(self, analysis: str, stage: Callable[[Run, Any], Result], settings: AnalysisSettings) -> None:
        """Run one analysis."""
        self.run([Step(analysis, stage, settings)])

    def run(self, steps: Sequence[Step]) -> None:
        """Run analyses side by side. The calling thread only waits, so it answers Ctrl-C at once."""

        def take(step: Step) -> None:
            self.progress.status.analyses[step.name] = "unfinished"
            self.produce(step, step)
            self.progress.status.analyses[step.name] = "finished"
            self.order.finish(step)

        self.order = Order(steps, self.check)
        gather([in_background(take, step) for step in steps], self.check)

    def produce(self, step: Step, outer: Step) -> Result:
        """Run a stage and publish its result. Until that succeeds, the study keeps the analysis's earlier result."""
        analysis, stage, settings = step.name, step.stage, step.settings
        notes: list[str] = []

        def record(text: str) -> None:
            if text not in notes:
                notes.append(text)
                self.progress.say(text)

        work = self.study.work(analysis)
        for group in (work.parent, work):
            write_group(group)
        repaired: set[str] = set()
        while True:
            run = Run(self, analysis, outer)
            try:
                with listening(record):
                    result = stage(run, settings)
                self.order.before_work(outer)
                with self._publishing:
                    stale = publish(self.study, analysis, result, _provenance(settings, run, notes))
                break
            except Damaged as damage:
                bundle = Bundle(damage.args[0])
                if bundle.location in repaired or bundle.path.parent != work:
                    raise
                self.progress.say(f"The stored task {bundle.path.name} is damaged, and is being redone.")
                repaired.add(bundle.location)
                bundle.discard()
        for name in stale:
            self.progress.say(f"The {name} results rested on tables that have changed, and were removed. Run it again.")
        for child in children(work):
            if child.name not in run.used and child.name != "zarr.json":
                Bundle(str(child)).discard()
        self.findings += result.findings
        return result


def _watch(session: Session, lost: threading.Event, ended: threading.Event) -> None:
    """Keep the study's status current, and stop the session if it is cancelled or loses the study."""
    while not ended.wait(STATUS_SECONDS):
        if lost.is_set():
            session.stopped = RunError(f"{session.study.location}: another run took this study over.")
            return
        with suppress(Exception):  # A full disk or a lost connection is for the tasks to report.
            if is_cancelled(session.study, session.progress.status.run):
                session.stopped = Cancelled()
            session.progress.save()


@contextmanager
def open_session(execution: Execution, quiet: bool = False) -> Iterator[Session]:
    study = Study(execution.out)
    progress = Progress(study, quiet)
    with study.writing(progress.say) as lost, single_threaded(), closing(Cluster(execution)) as cluster:
        session, ended = Session(study, cluster, progress), threading.Event()
        try:
            progress.log(f"dasknet {dasknet.__version__} started as {progress.status.where}.")
            progress.save()
            if is_cancelled(study, progress.status.run):
                raise Cancelled
            in_background(_watch, session, lost, ended)
            yield session
            progress.close("finished", "")
        except BaseException as error:
            session.stopped = error
            state: State = "interrupted" if isinstance(error, KeyboardInterrupt) else "failed"
            progress.close("cancelled" if isinstance(error, Cancelled) else state, str(error))
            raise
        finally:
            ended.set()
            with suppress(OSError):
                progress.save()
