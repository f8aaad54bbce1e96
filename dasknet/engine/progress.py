"""Progress: bars on a terminal or plain periodic lines, and the status and log that the study keeps."""

import os
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import cached_property, partial
from typing import TYPE_CHECKING

from dasknet.engine.secrets import redacted
from dasknet.store.bundle import Bundle
from dasknet.store.status import RUN_VARIABLE, Stage, State, Status, append_log, write_status
from dasknet.store.study import Study

if TYPE_CHECKING:
    from rich.progress import Progress as Bars
    from rich.progress import TaskID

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


@dataclass
class _Running:
    stage: Stage
    bar: "TaskID | None"
    start: float = field(default_factory=time.monotonic)
    last: float = field(default_factory=time.monotonic)
    """When its latest task ended."""
    users: int = 0


class Progress:
    def __init__(self, study: Study, quiet: bool = False) -> None:
        self._study = study
        self._quiet = quiet
        self._has_bars = not quiet and (sys.stderr.isatty() or "ipykernel" in sys.modules)
        self._lock = threading.RLock()
        self._saving = threading.Lock()
        self._unsaved: list[str] = []
        self._running: dict[tuple[str, str], _Running] = {}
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
        """Show a stage of `total` tasks, `done` of them in an earlier run. Give what this yields each one that ends.

        Stages of one label that run at once, as those of several conditions do, are shown as one.
        """
        with self._lock:
            if (running := self._running.get((analysis, label))) is None:
                bar = self._bars.add_task(label) if self._has_bars and not self._is_closed else None
                running = _Running(Stage(analysis=analysis, label=label, total=0, done=0, reused=0), bar)
                self._running[analysis, label] = running
                self.status.stages.append(running.stage)
            stage = running.stage
            running.users += 1
            stage.total, stage.done, stage.reused = stage.total + total, stage.done + done, stage.reused + done
            self._draw(running)
        try:
            yield partial(self._advance, running)
        finally:
            with self._lock:
                running.users -= 1
                stage.seconds = time.monotonic() - running.start
                if is_last := not running.users:
                    del self._running[analysis, label]
        if is_last:
            self._line(stage)

    def _advance(self, running: _Running, finished: Bundle) -> None:
        stage, now = running.stage, time.monotonic()
        gap, running.last = now - running.last, now
        has_waited = stage.done == stage.reused or gap > PAUSE_SECONDS
        queued = max(gap - finished.record["seconds"], 0) if has_waited else 0
        with self._lock:
            stage.seconds, stage.queued_seconds = now - running.start, stage.queued_seconds + queued
            stage.done += 1
            self._draw(running)

    def _draw(self, running: _Running) -> None:
        if running.bar is not None:
            self._bars.update(running.bar, total=running.stage.total, completed=running.stage.done)

    def _line(self, stage: Stage) -> None:
        (self.log if self._has_bars else self.say)(describe(stage))

    def save(self) -> None:
        """Bring the study's status and log up to date, and print the periodic lines if they are due."""
        with self._saving:
            with self._lock:
                now = time.monotonic()
                if is_due := now - self._last_lines >= LINE_SECONDS:
                    self._last_lines = now
                for running in self._running.values():
                    running.stage.seconds = now - running.start
                    if is_due:
                        self._line(running.stage)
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
