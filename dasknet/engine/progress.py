"""Progress: bars on a terminal or plain periodic lines, and the status and log that the study keeps."""

import os
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import TYPE_CHECKING

from dasknet.engine.secrets import redacted
from dasknet.store.bundle import Bundle
from dasknet.store.status import RUN_VARIABLE, Stage, State, Status, append_log, write_status
from dasknet.store.study import Study

if TYPE_CHECKING:
    from rich.progress import Progress as Bars

LINE_SECONDS = 10
PAUSE_SECONDS = 1
"""A longer gap between two tasks of a stage may have gone to other stages."""
FAILURES_KEPT = 20


def clock(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))


def describe(stage: Stage) -> str:
    """A stage's progress in one line."""
    line = f"{stage.label}: {stage.done}/{stage.total} tasks"
    if stage.done == stage.total:
        return f"{line} in {stage.seconds:.1f} s"
    return line if stage.seconds_left is None else f"{line}, {clock(stage.seconds_left)} left"


class Progress:
    def __init__(self, study: Study, quiet: bool = False) -> None:
        self._study = study
        self._quiet = quiet
        self._has_bars = not quiet and (sys.stderr.isatty() or "ipykernel" in sys.modules)
        self._lock = threading.RLock()
        self._saving = threading.Lock()
        self._unsaved: list[str] = []
        self._running: dict[int, tuple[Stage, float]] = {}
        self._last_lines = time.monotonic()
        self._is_closed = False
        self.status = Status(state="running", where=f"process {os.getpid()} on {socket.gethostname()}")
        self.status.run = os.environ.get(RUN_VARIABLE, self.status.run)

    @cached_property
    def _bars(self) -> "Bars":
        from rich import progress
        from rich.console import Console

        bars = progress.Progress(
            progress.TextColumn("{task.description:<34}", markup=False),
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TimeRemainingColumn(elapsed_when_finished=True),
            console=Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True),
            speed_estimate_period=600,
            refresh_per_second=4,
            redirect_stdout=False,
        )
        bars.start()
        return bars

    def log(self, text: str) -> None:
        with self._lock:
            self._unsaved.append(f"{datetime.now(UTC):%Y-%m-%d %H:%M:%SZ} {redacted(text)}\n")

    def say(self, text: str) -> None:
        """Tell the console and the log."""
        self.log(text)
        with self._lock:
            if self._quiet or self._is_closed:
                return
            if "_bars" in vars(self):
                self._bars.console.print(redacted(text))
            else:
                with suppress(OSError):  # The terminal or pipe has closed; the run need not.
                    print(redacted(text), file=sys.stderr, flush=True)

    def failed(self, summary: str, details: str) -> None:
        """Record a failed attempt at a task."""
        self.log(f"{summary}\n{details}".rstrip())
        with self._lock:
            self.status.failures = [*self.status.failures, redacted(summary)][-FAILURES_KEPT:]

    @contextmanager
    def stage(self, analysis: str, label: str, total: int, done: int) -> Iterator[Callable[[Bundle], None]]:
        """Show a stage of `total` tasks, `done` of them in an earlier run. Give what this yields each one that ends."""
        stage, start = Stage(analysis=analysis, label=label, total=total, done=done, reused=done), time.monotonic()
        with self._lock:
            self.status.stages.append(stage)
            self._running[id(stage)] = stage, start
            has_bar = self._has_bars and not self._is_closed
            bar = self._bars.add_task(label, total=total, completed=done) if has_bar else None

        last = start

        def advance(finished: Bundle) -> None:
            nonlocal last
            gap, last = time.monotonic() - last, time.monotonic()
            stage.seconds = last - start
            if stage.done == done or gap > PAUSE_SECONDS:
                stage.queued_seconds += max(gap - finished.record["seconds"], 0)
            stage.done += 1
            if bar is not None:
                self._bars.advance(bar)

        try:
            yield advance
        finally:
            with self._lock:
                del self._running[id(stage)]
                stage.seconds = time.monotonic() - start
        self._line(stage)

    def _line(self, stage: Stage) -> None:
        (self.log if self._has_bars else self.say)(describe(stage))

    def save(self) -> None:
        """Bring the study's status and log up to date, and print the periodic lines if they are due."""
        with self._saving:
            with self._lock:
                now = time.monotonic()
                if is_due := now - self._last_lines >= LINE_SECONDS:
                    self._last_lines = now
                for stage, start in self._running.values():
                    stage.seconds = now - start
                    if is_due:
                        self._line(stage)
                status, lines = self.status.model_copy(update={"updated": time.time()}, deep=True), self._unsaved[:]
            write_status(self._study, status)
            if lines:
                append_log(self._study, "".join(lines))
                with self._lock:
                    del self._unsaved[: len(lines)]

    def close(self, state: State, message: str) -> None:
        self.log(f"The run {'was ' if state in ('interrupted', 'cancelled') else ''}{state}. {message}".rstrip())
        with self._lock:
            self._is_closed = True
            self.status.state, self.status.message = state, redacted(message)
            if "_bars" in vars(self):
                self._bars.stop()
