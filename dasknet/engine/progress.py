"""Progress: bars on a terminal or periodic lines for long stages, and the status and log that the study keeps."""

import os
import socket
import sys
import threading
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import TYPE_CHECKING, Any

from dasknet.engine.secrets import redacted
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
        self.notes: dict[str, None] = {}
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
            progress.TimeRemainingColumn(),
            console=Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True),
            speed_estimate_period=600,
            refresh_per_second=4,
            redirect_stdout=False,
            transient=True,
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

    def tell(self, note: str, kept: dict[str, None] | None = None) -> None:
        """Say a note, unless it has been said, and add it to those `kept` for an analysis."""
        with self._lock:
            if note not in self.notes:
                self.say(note)
            for notes in (self.notes, {} if kept is None else kept):
                notes[note] = None

    def failed(self, attempts: Iterable[Sequence[str]]) -> None:
        """Record the summary and the traceback of failed attempts at a task."""
        for summary, details in attempts:
            self.log(f"{summary}\n{details}".rstrip())
            self.status.failures = [*self.status.failures, redacted(summary)][-FAILURES_KEPT:]

    def add(self, analysis: str, label: str, total: int, done: int) -> None:
        """Show `total` more tasks, `done` of them in an earlier run. They join any of that label that are under way."""
        with self._lock:
            if (running := self._running.get((analysis, label))) is None:
                bar = self._bars.add_task(label) if self._has_bars and not self._is_closed else None
                running = _Running(Stage(analysis=analysis, label=label, total=0, done=0, reused=0), bar)
                self._running[analysis, label] = running
                self.status.stages.append(running.stage)
            stage = running.stage
            stage.total, stage.done, stage.reused = stage.total + total, stage.done + done, stage.reused + done
            self._draw(running)

    def advance(self, analysis: str, record: Mapping[str, Any]) -> None:
        """Count a task that has ended with this completion record."""
        label, seconds = record["label"], record["seconds"]
        self.failed(record.get("failures", ()))
        for text in record["notes"]:
            self.tell(text)
        with self._lock:
            running, now = self._running[analysis, label], time.monotonic()
            stage, gap, running.last = running.stage, now - running.last, now
            if stage.done == stage.reused:  # Until its first task began, the stage waited for its inputs.
                running.start += max(gap - seconds, 0)
            elif gap > PAUSE_SECONDS:
                stage.queued_seconds += max(gap - seconds, 0)
            stage.seconds, stage.done = now - running.start, stage.done + 1
            self._draw(running)
            if stage.done == stage.total:
                self.log(describe(stage))
                self._drop((analysis, label))

    def abandon(self, analysis: str) -> None:
        """An analysis's unfinished tasks will not end."""
        with self._lock:
            for key in [key for key in self._running if key[0] == analysis]:
                self._drop(key)

    def _drop(self, key: tuple[str, str]) -> None:
        if (bar := self._running.pop(key).bar) is not None:
            self._bars.remove_task(bar)

    def _draw(self, running: _Running) -> None:
        if running.bar is not None:
            self._bars.update(running.bar, total=running.stage.total, completed=running.stage.done)

    def save(self) -> None:
        """Bring the study's status and log up to date, and print the periodic lines if they are due."""
        with self._saving:
            with self._lock:
                now = time.monotonic()
                if is_due := now - self._last_lines >= LINE_SECONDS:
                    self._last_lines = now
                begun = [running for running in self._running.values() if running.stage.done > running.stage.reused]
                for running in begun:
                    running.stage.seconds = now - running.start
                for running in (begun or list(self._running.values())[:1]) if is_due else ():
                    (self.log if self._has_bars else self.say)(describe(running.stage))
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
