"""A dry run: each analysis goes as far as its first task for a worker, in a study that is thrown away."""

import tempfile
from collections.abc import Sequence
from contextlib import suppress

from dasknet.engine.order import Step
from dasknet.engine.session import Session
from dasknet.settings.base import Execution
from dasknet.store.study import Study


class _Enough(Exception):
    """The analysis has checked all that it can without computing."""


class _Rehearsal(Session):
    bulk_bytes = 1 << 28

    def before_tasks(self, step: Step) -> None:
        raise _Enough

    def before_reading(self, step: Step) -> None:
        if step.after:
            raise _Enough

    def produce_step(self, step: Step) -> None:
        with suppress(_Enough):
            self.produce(step, step)


def rehearse(execution: Execution, steps: Sequence[Step]) -> list[str]:
    """Raise what the steps' own checks of their inputs raise, and return their notes. The study is only read."""
    study = Study(execution.out)
    study.check_writable()
    with tempfile.TemporaryDirectory(prefix="dasknet-", ignore_cleanup_errors=True) as folder:
        session = _Rehearsal(Execution.parse({"out": folder}), quiet=True)
        session.published = study
        with session.resources:
            session.run(steps)
    return list(session.progress.notes)
