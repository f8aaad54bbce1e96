"""A session: one writer, one study and one cluster. It keeps the study's status, and stops cleanly for any cause."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

import dasknet
from dasknet.engine.cluster import Cluster
from dasknet.engine.order import Order, Step
from dasknet.engine.progress import Progress
from dasknet.engine.threads import in_background
from dasknet.errors import RunError
from dasknet.settings.base import Execution
from dasknet.store.files import explained
from dasknet.store.status import State, is_cancelled
from dasknet.store.study import Study

STATUS_SECONDS = 1
PUBLISHING_SECONDS = 2
"""How long a run that is stopping lets a result finish being published."""


class Cancelled(KeyboardInterrupt):
    """`dasknet status --cancel` stopped the run."""


class Session:
    def __init__(self, execution: Execution, steps: Sequence[Step], quiet: bool, dry_for: Study | None = None) -> None:
        """A dry run works in a study that is thrown away, and reads earlier results from `dry_for`."""
        self.execution, self.steps, self.study = execution, steps, Study(execution.out)
        self.is_dry, self.published = dry_for is not None, dry_for or self.study
        self.progress = Progress(self.study, quiet)
        self.progress.status.analyses = {step.name: "unfinished" for step in steps}
        self.order = Order(steps)
        self.cluster = Cluster(execution, self.progress, self.order.check)
        self.publishing = threading.Lock()
        self.findings: dict[str, list[str]] = {step.name: [] for step in steps}

    def _watch(self, lost: threading.Event, ended: threading.Event) -> None:
        """Keep the study's status current, and stop if the run is cancelled or loses the study."""
        while not ended.wait(STATUS_SECONDS):
            if lost.is_set():
                self.order.stop(RunError(f"{self.study.location}: another run took this study over."))
                break
            with suppress(Exception):  # A full disk or a lost connection is for the tasks to report.
                if is_cancelled(self.study, self.progress.status.run):
                    self.order.stop(Cancelled())
                self.progress.save()
                self.cluster.look_for_workers()

    @contextmanager
    def _reporting(self, lost: threading.Event) -> Iterator[None]:
        """Keep the status and the log, to the very end."""
        progress, ended = self.progress, threading.Event()
        try:
            progress.log(f"dasknet {dasknet.__version__} started as {progress.status.where}.")
            progress.save()
            if is_cancelled(self.study, progress.status.run):
                raise Cancelled
            in_background(self._watch, lost, ended)
            yield
            progress.close("finished", "")
        except BaseException as error:
            state: State = "interrupted" if isinstance(error, KeyboardInterrupt) else "failed"
            progress.close("cancelled" if isinstance(error, Cancelled) else state, str(error))
            raise
        finally:
            ended.set()
            if not lost.is_set():
                with suppress(Exception):
                    progress.save()

    @contextmanager
    def opened(self) -> Iterator[None]:
        """Hold the study."""
        out = self.study.location
        with explained(out), self.study.writing(self.progress.say) as lost, self._reporting(lost), explained(out):
            try:
                yield
            finally:
                self.order.stop(RunError("The run has ended."))
                if self.publishing.acquire(timeout=PUBLISHING_SECONDS):
                    self.publishing.release()
                self.cluster.close()
