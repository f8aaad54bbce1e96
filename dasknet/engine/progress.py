"""Progress on standard error: bars on a terminal, plain periodic lines in a log."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich import progress
from rich.console import Console

LINE_SECONDS = 10


class Progress:
    def __init__(self, quiet: bool = False) -> None:
        self._console = Console(stderr=True, quiet=quiet, markup=False, emoji=False, highlight=False, soft_wrap=True)
        self._has_bars = self._console.is_terminal and not quiet
        self._bars = progress.Progress(
            progress.TextColumn("{task.description:<34}", markup=False),
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TimeRemainingColumn(elapsed_when_finished=True),
            console=self._console,
            speed_estimate_period=600,
        )

    def close(self) -> None:
        if self._has_bars:
            self._bars.stop()

    def say(self, text: str) -> None:
        self._console.print(text)

    @contextmanager
    def stage(self, label: str, total: int, done: int) -> Iterator[Callable[[], None]]:
        """Show a stage of `total` tasks, `done` of them in an earlier run. Call what this yields as each one ends."""
        if self._has_bars:
            self._bars.start()
            bar = self._bars.add_task(label, total=total, completed=done)
            yield lambda: self._bars.advance(bar)
            return

        start, count, ended = time.monotonic(), done, threading.Event()

        def advance() -> None:
            nonlocal count
            count += 1

        def report() -> None:
            while not ended.wait(LINE_SECONDS):
                left = (time.monotonic() - start) * (total - count) / max(count - done, 1)
                estimate = f", {timedelta(seconds=round(left))} left" if count > done else ""
                self.say(f"{label}: {count}/{total} tasks{estimate}")

        threading.Thread(target=report, daemon=True).start()
        try:
            yield advance
        finally:
            ended.set()
        self.say(f"{label}: {total}/{total} tasks in {time.monotonic() - start:.1f} s")
