"""The order of a job's analyses.

All of them start at once and check their inputs. None computes or publishes until all have got that far, and one
that reads other analyses' tables waits for them at that point.
"""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import takewhile
from typing import TYPE_CHECKING, Any

from dasknet.engine.threads import POLL_SECONDS
from dasknet.settings.base import AnalysisSettings

if TYPE_CHECKING:
    from dasknet.engine.run import Run
    from dasknet.store.results import Result


@dataclass(frozen=True)
class Step:
    """An analysis to run: the name of its result, and the steps whose tables it reads."""

    name: str
    stage: Callable[["Run", Any], "Result"]
    settings: AnalysisSettings
    after: tuple[str, ...] = ()


class Order:
    def __init__(self, steps: Sequence[Step], check: Callable[[], None]) -> None:
        self._check = check
        self._checked = {step.name: threading.Event() for step in steps}
        self._finished = {step.name: threading.Event() for step in steps}
        self._owners = {step.name: step for step in steps}
        self._producing: dict[str, threading.Lock] = {}

    def __contains__(self, name: str) -> bool:
        return name in self._finished

    def _wait(self, events: Iterable[threading.Event]) -> None:
        for event in events:
            while not event.wait(POLL_SECONDS):
                self._check()
        self._check()

    def before_work(self, step: Step) -> None:
        self._checked[step.name].set()
        self._wait(self._checked.values())

    def before_reading(self, step: Step, names: Iterable[str]) -> None:
        if events := [self._finished[name] for name in names]:
            self._checked[step.name].set()
            self._wait(events)

    def finish(self, step: Step) -> None:
        self._checked[step.name].set()
        self._finished[step.name].set()

    def owner(self, included: Step, outer: Step) -> Step:
        """Whose result gets the name of an included analysis: the job's own step, or else the first to include it."""
        if included.name not in self:
            self._wait(self._checked[name] for name in takewhile(outer.name.__ne__, self._checked))
        return self._owners.setdefault(included.name, included)

    @contextmanager
    def turn(self, included: Step, outer: Step) -> Iterator[None]:
        """Wait until no other step is at work on an included analysis."""
        self.before_reading(outer, [included.name] if included.name in self else [])
        lock = self._producing.setdefault(included.name, threading.Lock())
        while not lock.acquire(timeout=POLL_SECONDS):
            self._checked[outer.name].set()
            self._check()
        try:
            yield
        finally:
            lock.release()
