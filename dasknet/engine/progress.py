"""Progress: bars on a terminal or periodic lines for long stages, and the status and log that the study keeps."""

import os
import socket
import sys
import threading
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any

from dasknet.guards.secrets import redacted
from dasknet.store.status import RUN_VARIABLE, Stage, State, Status, append_log, write_status
from dasknet.store.study import Study

if TYPE_CHECKING:
    from rich.live import Live
    from rich.table import Table

LINE_SECONDS = 10
PAUSE_SECONDS = 1
"""A longer gap between two tasks of a stage may have gone to other stages."""
FAILURES_KEPT = 20


@dataclass
class _Running:
    stage: Stage
    start: float = field(default_factory=time.monotonic)
    last: float = field(default_factory=time.monotonic)
    """When its latest task ended."""


class Progress:
    def __init__(self, study: Study, quiet: bool = False) -> None:
        self._study, self._quiet, self._is_closed = study, quiet, False
        self._has_bars = not quiet and (sys.stderr.isatty() or "ipykernel" in sys.modules)
        self._lock, self._saving = threading.RLock(), threading.Lock()
        self._unsaved: list[str] = []
        self._running: dict[tuple[str, str], _Running] = {}
        self._last_lines = time.monotonic()
        self.notes: dict[str, None] = {}
        self.status = Status(state="running", where=f"process {os.getpid()} on {socket.gethostname()}")
        self.status.run = os.environ.get(RUN_VARIABLE, self.status.run)

    def _bars(self) -> "Table":
        from rich.progress_bar import ProgressBar
        from rich.table import Table

        table = Table.grid(padding=(0, 1))
        for running in list(self._running.values()):
            table.add_row(ProgressBar(running.stage.total, running.stage.done, width=30), str(running.stage))
        return table

    @cached_property
    def _screen(self) -> "Live":
        from rich.console import Console
        from rich.live import Live

        console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)
        return Live(console=console, get_renderable=self._bars, transient=True, redirect_stdout=False)

    def log(self, text: str) -> None:
        with self._lock:
            self._unsaved.append(f"{datetime.now(UTC):%Y-%m-%d %H:%M:%SZ} {redacted(text)}\n")

    def say(self, text: str) -> None:
        """Tell the console and the log."""
        self.log(text)
        with self._lock:
            if self._quiet or self._is_closed:
                return
            if "_screen" in vars(self):
                self._screen.console.print(redacted(text))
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
            if self._has_bars and not self._is_closed:
                self._screen.start()
            if (analysis, label) not in self._running:
                self.status.stages.append(Stage(analysis=analysis, label=label, total=0, done=0, reused=0))
                self._running[analysis, label] = _Running(self.status.stages[-1])
            stage = self._running[analysis, label].stage
            stage.total, stage.done, stage.reused = stage.total + total, stage.done + done, stage.reused + done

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
            if stage.done == stage.total:
                self.log(str(stage))
                del self._running[analysis, label]

    def abandon(self, analysis: str) -> None:
        """An analysis's unfinished tasks will not end."""
        with self._lock:
            self._running = {key: running for key, running in self._running.items() if key[0] != analysis}

    def save(self) -> None:
        """Bring the study's status and log up to date, and print the periodic lines if they are due."""
        with self._saving:
            with self._lock:
                now = time.monotonic()
                if is_due := now - self._last_lines >= LINE_SECONDS:
                    self._last_lines = now
                begun = [running for running in self._running.values() if running.stage.done > running.stage.reused]
                for running in (begun or list(self._running.values())[:1]) if is_due else ():
                    (self.log if self._has_bars else self.say)(str(running.stage))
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
            if "_screen" in vars(self):
                self._screen.stop()
