"""The order of a job's analyses.

All of them start at once and check their inputs. None computes or publishes until all have got that far, and one
that reads other analyses' tables waits for them at that point.
"""

import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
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
        self.checked = {step.name: threading.Event() for step in steps}
        self.finished = {step.name: threading.Event() for step in steps}

    def _wait(self, step: Step, events: Iterable[threading.Event]) -> None:
        self.checked[step.name].set()
        for event in events:
            while not event.wait(POLL_SECONDS):
                self._check()
        self._check()

    def before_work(self, step: Step) -> None:
        self._wait(step, self.checked.values())

    def before_reading(self, step: Step) -> None:
        self._wait(step, [self.finished[name] for name in step.after])

    def finish(self, step: Step) -> None:
        self.checked[step.name].set()
        self.finished[step.name].set()
