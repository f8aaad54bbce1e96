"""The order of a job's analyses.

All of them start at once and check their inputs. None computes or publishes until all have got that far, and one
that reads other analyses' tables waits for them at that point.
"""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, InvalidStateError, as_completed
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from dasknet.settings.base import AnalysisSettings


@dataclass(frozen=True)
class Step:
    """An analysis to run: the name of its result, its `analyse(run, settings)`, and the steps whose tables it reads."""

    name: str
    stage: Callable[[Any, Any], Any]
    settings: AnalysisSettings
    after: tuple[str, ...] = ()


class Order:
    def __init__(self, steps: Sequence[Step]) -> None:
        self.stopped: Future[None] = Future()
        self.finished = {step.name: Future[None]() for step in steps}
        self._checked = {step.name: Future[None]() for step in steps}
        self._owners = {step.name: step for step in steps}
        self._producing: dict[str, threading.Lock] = {}

    def stop(self, error: BaseException) -> None:
        """From now on, every wait raises `error`."""
        with suppress(InvalidStateError):
            self.stopped.set_exception(error)

    def check(self) -> None:
        if self.stopped.done():
            self.stopped.result()

    def wait(self, futures: Iterable[Future[None]]) -> None:
        """Wait for them all, or for the first failure."""
        futures = set(futures)
        for _, future in zip(futures, as_completed([*futures, self.stopped]), strict=False):
            future.result()
        self.check()

    def has_checked(self, step: Step) -> None:
        with suppress(InvalidStateError):
            self._checked[step.name].set_result(None)

    def before_work(self, step: Step) -> None:
        self.has_checked(step)
        self.wait(self._checked.values())

    def before_reading(self, step: Step, names: Sequence[str]) -> None:
        if names:
            self.has_checked(step)
            self.wait(self.finished[name] for name in names)

    def owner(self, included: Step, outer: Step) -> Step:
        """Whose result gets the name of an included analysis: the job's own step, or else the first to include it."""
        if included.name not in self.finished:
            self.wait(self._checked[name] for name in takewhile(outer.name.__ne__, self._checked))
        return self._owners.setdefault(included.name, included)

    @contextmanager
    def turn(self, included: Step, outer: Step) -> Iterator[None]:
        """Wait until no other step is at work on an included analysis."""
        self.before_reading(outer, [included.name] if included.name in self.finished else [])
        if not (lock := self._producing.setdefault(included.name, threading.Lock())).acquire(blocking=False):
            self.has_checked(outer)
            lock.acquire()
        try:
            yield
        finally:
            lock.release()
